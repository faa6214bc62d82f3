import { Failure, messageOf } from '../../../model/failure.ts';
import type { RabbitNode } from '../node.ts';
import { Dialer } from '../taps/dialer.ts';
import { type Entry, entryOf, keyOf, needsOf } from './entry.ts';
import { scoped } from './export.ts';
import { type Fields, parseQuickly } from './json.ts';

const LIST_TIMEOUT_MS = 120_000;

interface QueueUse {
  vhost: string;
  name: string;
  exclusive?: boolean;
  /** Absent until the broker has counted. */
  messages?: number;
}

async function listOf<Item>(node: RabbitNode, list: string, vhost: string | null, query = {}): Promise<Item[]> {
  const reply = await node.management.call({
    method: 'GET',
    path: scoped(list, vhost),
    query,
    timeoutMs: LIST_TIMEOUT_MS,
  });
  return parseQuickly(reply.bytes.toString()) as Item[];
}

/** Asked in this way, a classic queue's count does not lag. */
export function listQueues(node: RabbitNode, vhost: string | null): Promise<QueueUse[]> {
  const columns = 'vhost,name,exclusive,messages';
  return listOf(node, 'queues', vhost, { disable_stats: 'true', enable_queue_totals: 'true', columns });
}

/** With `properties_key` among their fields, and with those of exclusive queues. */
export async function listBindings(node: RabbitNode, vhost: string | null): Promise<Entry[]> {
  const bindings = await listOf<Fields>(node, 'bindings', vhost);
  return bindings.filter(({ source }) => source !== '').map((each) => entryOf('bindings', each, String(each.vhost)));
}

/** The keys of the queues that hold nothing and serve nobody, and of what exclusive queues rest on. */
export async function readUsage(
  node: RabbitNode,
  vhost: string | null,
): Promise<{ idle: Set<string>; needed: string[] }> {
  const [queues, consumers, bindings] = await Promise.all([
    listQueues(node, vhost),
    listOf<{ queue: QueueUse }>(node, 'consumers', vhost),
    listBindings(node, vhost),
  ]);
  const queueKey = (queue: QueueUse): string => keyOf('queues', queue.vhost, queue.name);
  const idle = new Set(queues.filter(({ messages }) => messages === 0).map(queueKey));
  for (const { queue } of consumers) idle.delete(queueKey(queue));
  const exclusive = queues.filter((queue) => queue.exclusive);
  const exclusiveKeys = new Set(exclusive.map(queueKey));
  const ofTheirBindings = bindings.map(needsOf).filter((needs) => needs.some((key) => exclusiveKeys.has(key)));
  return { idle, needed: [...exclusive.map((queue) => keyOf('vhosts', null, queue.vhost)), ...ofTheirBindings.flat()] };
}

/** Whether it has no ready message and no consumer, from the queue itself and not from the statistics. */
export async function isIdleNow(node: RabbitNode, vhost: string, queue: string): Promise<boolean> {
  try {
    const line = await new Dialer(node).open(vhost);
    const { messageCount, consumerCount } = await line.channel.checkQueue(queue).finally(line.close);
    return messageCount + consumerCount === 0;
  } catch (cause) {
    throw new Failure('REFUSED', `It was kept, because it could not be counted: ${messageOf(cause)}`, { cause });
  }
}
