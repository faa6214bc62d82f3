import { hasName, is, type NameFilter, type Optional } from '../../../queues/listing/filters.ts';
import { sourceOf, targetsOf } from '../places.ts';
import type { Items, RoutingType } from './model.ts';

/** A row must meet every condition that is given. */
export interface Filters {
  diverts: NameFilter & Optional<{ address: string; forwardingAddress: string; exclusive: boolean }>;
  bridges: NameFilter;
  addresses: NameFilter & Optional<{ routingType: RoutingType; internal: boolean; minMessageCount: bigint }>;
  queues: NameFilter &
    Optional<{
      routingType: RoutingType;
      internal: boolean;
      minMessageCount: bigint;
      address: string;
      durable: boolean;
      hasConsumers: boolean;
    }>;
  topicSubscriptions: NameFilter &
    Optional<{
      address: string;
      clientId: string;
      hasConsumers: boolean;
      minMessageCount: bigint;
      unattendedFor: number;
    }>;
}

function isAtLeast(least: bigint | null | undefined, count: bigint): boolean {
  return count >= (least ?? count);
}

function hasLasted(leastMs: number | null | undefined, since: Date | null | undefined): boolean {
  return typeof leastMs !== 'number' || (since instanceof Date && Date.now() - since.getTime() >= leastMs);
}

export const PASSES: { [Kind in keyof Items]: (filter: Filters[Kind], item: Items[Kind]) => boolean } = {
  bridges: hasName,
  diverts: (filter, divert) =>
    hasName(filter, divert) &&
    is(filter.address, divert.address, sourceOf(divert)) &&
    is(filter.forwardingAddress, divert.forwardingAddress, ...targetsOf(divert)) &&
    is(filter.exclusive, divert.exclusive),
  addresses: (filter, address) =>
    hasName(filter, address) &&
    is(filter.routingType, ...address.routingTypes) &&
    is(filter.internal, address.internal) &&
    isAtLeast(filter.minMessageCount, address.counters.messageCount),
  queues: (filter, queue) =>
    hasName(filter, queue) &&
    is(filter.routingType, queue.routingType) &&
    is(filter.internal, queue.internal) &&
    isAtLeast(filter.minMessageCount, queue.counters.messageCount) &&
    is(filter.address, queue.address) &&
    is(filter.durable, queue.durable) &&
    is(filter.hasConsumers, queue.counters.consumerCount > 0n),
  topicSubscriptions: (filter, subscription) =>
    hasName(filter, subscription) &&
    is(filter.address, subscription.address) &&
    is(filter.clientId, subscription.clientId) &&
    is(filter.hasConsumers, subscription.counters.consumerCount > 0n) &&
    isAtLeast(filter.minMessageCount, subscription.counters.messageCount) &&
    hasLasted(filter.unattendedFor, subscription.unattendedSince),
};
