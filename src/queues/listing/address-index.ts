import { matchesAddress } from '../../access/address-pattern.ts';
import { remember } from '../../model/memo.ts';

export function isPattern(match: string): boolean {
  return /(?:^|\.)[*#](?:\.|$)/.test(match);
}

/** Finds the things that have a key. */
export function indexBy<Thing>(
  things: readonly Thing[],
  keysOf: (thing: Thing) => readonly string[],
): (key: string) => Thing[] {
  const index = new Map<string, Thing[]>();
  for (const thing of things) {
    for (const key of new Set(keysOf(thing))) {
      const found = index.get(key);
      if (found) found.push(thing);
      else index.set(key, [thing]);
    }
  }
  return (key) => index.get(key) ?? [];
}

/** Finds the things that have a match which covers an address. Only those with wildcards are tried one by one. */
export function indexByMatch<Thing>(
  things: readonly Thing[],
  matchesOf: (thing: Thing) => readonly string[],
): (address: string) => Thing[] {
  const having = indexBy(things, matchesOf);
  const patterns = [...new Set(things.flatMap(matchesOf))].filter(isPattern);
  return remember((address) => {
    const covering = patterns.filter((pattern) => matchesAddress(pattern, address));
    return [...new Set([address, ...covering].flatMap(having))];
  });
}
