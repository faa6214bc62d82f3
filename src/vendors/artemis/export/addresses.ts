import { checkFilter } from '../filter/filter.ts';
import type { RoutingType } from '../inventory/model.ts';
import { whyNotAttribute, whyNotContent } from '../settings/text.ts';

/** A durable queue, as far as broker.xml can hold one. 64-bit numbers are decimal strings. */
export interface XmlQueue {
  name: string;
  routingType: RoutingType;
  filter: string | null;
  maxConsumers: number;
  ringSize: string;
  purgeOnNoConsumers: boolean;
  enabled: boolean;
  exclusive: boolean;
  lastValue: boolean;
  lastValueKey: string | null;
  groupRebalance: boolean;
  groupRebalancePauseDispatch: boolean;
  groupBuckets: number;
  groupFirstKey: string | null;
  consumersBeforeDispatch: number;
  delayBeforeDispatch: string;
}

export interface XmlAddress {
  name: string;
  routingTypes: readonly RoutingType[];
  queues: XmlQueue[];
}

/** The attributes of `<queue>`. The JSON of `createQueue` has the same keys, and takes the same text. */
export function queueFields(queue: XmlQueue): Record<string, string> {
  const fields = {
    name: queue.name,
    'max-consumers': queue.maxConsumers,
    'ring-size': queue.ringSize,
    'purge-on-no-consumers': queue.purgeOnNoConsumers,
    enabled: queue.enabled,
    exclusive: queue.exclusive,
    'last-value': queue.lastValue,
    'last-value-key': queue.lastValueKey,
    'group-rebalance': queue.groupRebalance,
    'group-rebalance-pause-dispatch': queue.groupRebalancePauseDispatch,
    'group-buckets': queue.groupBuckets,
    'group-first-key': queue.groupFirstKey,
    'consumers-before-dispatch': queue.consumersBeforeDispatch,
    'delay-before-dispatch': queue.delayBeforeDispatch,
  };
  return Object.fromEntries(
    Object.entries(fields).flatMap(([key, value]) => (value === null ? [] : [[key, `${value}`]])),
  );
}

function textObstacle(label: string, text: string | null): string | null {
  const why = text === null ? null : whyNotContent(text);
  return why && `Its ${label} ${why}.`;
}

export function addressObstacle(name: string): string | null {
  return textObstacle('name', name);
}

export function filterObstacle(filter: string | null): string | null {
  if (filter === null) return null;
  const why = whyNotAttribute(filter);
  if (why) return `Its filter ${why}.`;
  const checked = checkFilter(filter);
  return 'problem' in checked ? `The broker may refuse its filter. ${checked.problem}` : null;
}

export function queueObstacle({ name, filter, lastValueKey, groupFirstKey }: XmlQueue): string | null {
  return (
    textObstacle('name', name) ??
    textObstacle('last-value key', lastValueKey) ??
    textObstacle("group's first key", groupFirstKey) ??
    filterObstacle(filter)
  );
}
