import { matchesAddress } from '../../../access/address-pattern.ts';
import { remember } from '../../../model/memo.ts';
import { toStock, type Wildcards } from '../../../model/wildcards.ts';
import { indexBy } from '../../../queues/listing/index-by.ts';

export function isPattern(match: string, wildcards: Wildcards): boolean {
  return /(?:^|\.)[*#](?:\.|$)/.test(toStock(match, wildcards));
}

/** Finds the things that have a match which covers an address. Only those with wildcards are tried one by one. */
export function indexByMatch<Thing>(
  things: readonly Thing[],
  matchesOf: (thing: Thing) => readonly string[],
  wildcards: Wildcards,
): (address: string) => Thing[] {
  const having = indexBy(things, matchesOf);
  const patterns = [...new Set(things.flatMap(matchesOf))].filter((match) => isPattern(match, wildcards));
  return remember((address) => {
    const covering = patterns.filter((pattern) => matchesAddress(pattern, address, wildcards));
    return [...new Set([address, ...covering].flatMap(having))];
  });
}
