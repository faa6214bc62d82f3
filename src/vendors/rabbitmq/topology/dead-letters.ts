import { remember } from '../../../model/memo.ts';
import { indexBy } from '../../../queues/listing/index-by.ts';
import { topicCovers } from '../taps/routes.ts';
import type { BindingItem, ExchangeItem, RabbitQueueItem } from './model.ts';

export interface VhostContents {
  queues: readonly RabbitQueueItem[];
  exchanges: readonly ExchangeItem[];
  bindings: readonly BindingItem[];
}

/** Null stands for each message's own key, which may be any. */
type Key = string | null;

const settingOf = (queue: RabbitQueueItem, name: string): unknown =>
  queue.arguments.value[`x-${name}`] ?? queue.effectivePolicy?.value[name];
const isSource = (queue: RabbitQueueItem): boolean => settingOf(queue, 'dead-letter-exchange') !== undefined;
const isConsumed = ({ counters }: RabbitQueueItem): boolean => Boolean(counters.consumerCount);
/** It is there to hold messages back until they expire. */
const isDelay = (queue: RabbitQueueItem): boolean =>
  settingOf(queue, 'message-ttl') !== undefined && !isConsumed(queue);

/** Tells whether what the sources dead-letter can be routed to a queue. */
function reachOf(sources: RabbitQueueItem[], { exchanges, bindings }: VhostContents): (queue: string) => boolean {
  const sourcesOf = indexBy(sources, (source) => [String(settingOf(source, 'dead-letter-exchange'))]);
  const bindingsTo = indexBy(bindings, ({ destinationType, destination }) => [`${destinationType} ${destination}`]);
  const types = new Map(exchanges.map(({ name, type }) => [name, type]));
  const arriving = new Map<string, Set<Key>>();

  function keysAt(exchange: string): Set<Key> {
    const known = arriving.get(exchange);
    if (known) return known;
    const keys = new Set(
      sourcesOf(exchange).map((each) => (settingOf(each, 'dead-letter-routing-key') ?? null) as Key),
    );
    // Before its bindings are followed, since they may run in a circle.
    arriving.set(exchange, keys);
    for (const key of bindingsTo(`EXCHANGE ${exchange}`).flatMap(keysThrough)) keys.add(key);
    return keys;
  }

  function keysThrough({ name, routingKey }: BindingItem): Key[] {
    const [keys, type] = [keysAt(name), types.get(name)];
    if (type !== 'direct' && type !== 'topic') return [...keys];
    if (type === 'topic' && /[#*]/.test(routingKey))
      return [...keys].filter((key) => key === null || topicCovers(routingKey, key));
    // Every queue is bound to the default exchange, so there only a named key tells.
    return keys.has(routingKey) || (keys.has(null) && name !== '') ? [routingKey] : [];
  }

  return remember((queue) => bindingsTo(`QUEUE ${queue}`).some((binding) => keysThrough(binding).length > 0));
}

/** Tells a vhost's dead-letter queues from the work queues that a retry or a delay sends messages back to. */
export function deadLetterTest(contents: VhostContents): (queue: RabbitQueueItem) => boolean {
  const sources = contents.queues.filter(isSource);
  const getsAny = reachOf(sources, contents);
  const getsFailures = reachOf(
    sources.filter((source) => !isDelay(source)),
    contents,
  );
  return (queue) => {
    if (isSource(queue) && isConsumed(queue)) return false;
    return isSource(queue) || isConsumed(queue) ? getsFailures(queue.name) : getsAny(queue.name);
  };
}
