import { matchesAddress } from '../../../access/address-pattern.ts';
import { remember } from '../../../model/memo.ts';
import { hasWildcard, type Wildcards } from '../../../model/wildcards.ts';
import { indexBy } from '../../../queues/listing/index-by.ts';
import { addressPart } from '../places.ts';
import { byName, type DivertRow } from './read-diverts.ts';

type Link = Pick<DivertRow, 'Address' | 'ForwardingAddress'>;

export function targetsIn({ ForwardingAddress }: Link): string[] {
  return ForwardingAddress.split(',').map((target) => addressPart(target.trim()));
}

/** Finds those that take from an address, patterns included. */
function bySource<One extends Link>(links: readonly One[], wildcards: Wildcards): (address: string) => One[] {
  const isPattern = ({ Address }: Link): boolean => hasWildcard(Address, wildcards);
  const patterns = links.filter(isPattern);
  const plain = indexBy(links, (link) => (isPattern(link) ? [] : [link.Address]));
  return remember((address: string) => [
    ...plain(address),
    ...patterns.filter(({ Address }) => matchesAddress(Address, address, wildcards)),
  ]);
}

/** A node's diverts, so that a question about one of them costs no pass over all. */
export class DivertIndex {
  readonly rows: readonly DivertRow[];
  readonly from: (address: string) => DivertRow[];
  readonly to: (address: string) => DivertRow[];
  readonly exclusiveOn = remember((address: string) => this.from(address).filter(({ Exclusive }) => Exclusive));
  readonly withRoutingName: (name: string) => DivertRow[];
  readonly #wildcards: Wildcards;

  constructor(rows: readonly DivertRow[], wildcards: Wildcards) {
    this.rows = rows;
    this.#wildcards = wildcards;
    this.from = bySource(rows, wildcards);
    this.to = indexBy(rows, targetsIn);
    this.withRoutingName = indexBy(rows, ({ RoutingName }) => [RoutingName]);
  }

  named(name: string): DivertRow | undefined {
    return byName(this.rows).get(name);
  }

  /** The targets from which a message could get into a loop, if these were added. Only they are worth a search. */
  leadingToLoops(added: readonly Link[]): Set<string> {
    const links = [...this.rows, ...added];
    const from = bySource(links, this.#wildcards);
    const onward = new Map(
      [...new Set(links.flatMap(targetsIn))].map((at) => [at, new Set(from(at).flatMap(targetsIn))]),
    );
    const before = indexBy([...onward], ([, next]) => [...next]);
    const deadEnds = [...onward].filter(([, next]) => next.size === 0).map(([at]) => at);
    for (const end of deadEnds) {
      onward.delete(end);
      for (const [at, next] of before(end)) if (next.delete(end) && next.size === 0) deadEnds.push(at);
    }
    return new Set(onward.keys());
  }
}
