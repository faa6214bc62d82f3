import type { Item } from '../../../port/inventory.ts';
import { hasName, is, type NameFilter, type Optional } from '../../../queues/listing/filters.ts';

/** Any other condition is the value of the item's field of that name. */
export type TopologyFilter = NameFilter &
  Optional<{ vhost: string; hasConsumers: boolean; minMessageCount: bigint; tag: string }>;

/** A count that is unknown meets no condition. */
export function passesTopology(filter: TopologyFilter, item: Item): boolean {
  const { nameContains, nameStartsWith, hasConsumers, minMessageCount, tag, ...fields } = filter;
  const { messageCount, consumerCount } = item.counters;
  return (
    hasName({ nameContains, nameStartsWith }, item) &&
    is(hasConsumers, ...(consumerCount === undefined ? [] : [consumerCount > 0n])) &&
    (typeof minMessageCount !== 'bigint' || (messageCount !== undefined && messageCount >= minMessageCount)) &&
    is(tag, ...('tags' in item ? (item.tags as string[]) : [])) &&
    Object.entries(fields).every(([field, wanted]) => is<unknown>(wanted, item[field as keyof Item]))
  );
}
