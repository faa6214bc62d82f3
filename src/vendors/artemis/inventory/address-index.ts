import { matchesAddress } from '../../../access/address-pattern.ts';
import { remember } from '../../../model/memo.ts';
import { indexBy } from '../../../queues/listing/index-by.ts';

export function isPattern(match: string): boolean {
  return /(?:^|\.)[*#](?:\.|$)/.test(match);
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
