import { Failure } from '../../../model/failure.ts';
import { read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import type { QueueItem, RoutingType } from './model.ts';
import { type Pattern, readPattern, readView, shortList, type View } from './patterns.ts';

/** The keys of `listQueues`, and the attributes of a queue's MBean that say the same. */
const ATTRIBUTES = {
  id: 'ID',
  name: 'Name',
  user: 'User',
  address: 'Address',
  routingType: 'RoutingType',
  filter: 'Filter',
  durable: 'Durable',
  temporary: 'Temporary',
  autoDelete: 'AutoDelete',
  internalQueue: 'InternalQueue',
  exclusive: 'Exclusive',
  paused: 'Paused',
  enabled: 'Enabled',
  purgeOnNoConsumers: 'PurgeOnNoConsumers',
  lastValue: 'LastValue',
  lastValueKey: 'LastValueKey',
  maxConsumers: 'MaxConsumers',
  ringSize: 'RingSize',
  groupRebalance: 'GroupRebalance',
  groupRebalancePauseDispatch: 'GroupRebalancePauseDispatch',
  groupBuckets: 'GroupBuckets',
  groupFirstKey: 'GroupFirstKey',
  consumersBeforeDispatch: 'ConsumersBeforeDispatch',
  delayBeforeDispatch: 'DelayBeforeDispatch',
  messageCount: 'MessageCount',
  deliveringCount: 'DeliveringCount',
  consumerCount: 'ConsumerCount',
  scheduledCount: 'ScheduledCount',
  messagesAdded: 'MessagesAdded',
  messagesAcked: 'MessagesAcknowledged',
  messagesExpired: 'MessagesExpired',
  messagesKilled: 'MessagesKilled',
} as const;

/** `listQueues` gives every value as a string, and an empty one for none. */
export type QueueRow = Record<keyof typeof ATTRIBUTES, string>;

/** The broker may leave out the rows that have another value. */
interface Only {
  field: 'name' | 'address' | 'routingType';
  value: string;
}

const UNLIMITED = '-1';
/** The broker always sorts. By a field that nearly all queues share, the call takes a tenth less time. */
const CHEAPEST_SORT = { sortField: 'temporary', sortOrder: 'asc' };

export function queueFrom(row: QueueRow): QueueItem {
  return {
    name: row.name,
    address: row.address,
    routingType: row.routingType as RoutingType,
    filter: row.filter || null,
    durable: row.durable === 'true',
    temporary: row.temporary === 'true',
    autoDelete: row.autoDelete === 'true',
    internal: row.internalQueue === 'true',
    exclusive: row.exclusive === 'true',
    paused: row.paused === 'true',
    enabled: row.enabled === 'true',
    purgeOnNoConsumers: row.purgeOnNoConsumers === 'true',
    lastValueKey: row.lastValueKey || null,
    maxConsumers: row.maxConsumers === UNLIMITED ? null : Number(row.maxConsumers),
    ringSize: row.ringSize === UNLIMITED ? null : BigInt(row.ringSize),
    counters: {
      messageCount: BigInt(row.messageCount),
      deliveringCount: BigInt(row.deliveringCount),
      consumerCount: BigInt(row.consumerCount),
      scheduledCount: BigInt(row.scheduledCount),
      messagesAdded: BigInt(row.messagesAdded),
      messagesAcknowledged: BigInt(row.messagesAcked),
      messagesExpired: BigInt(row.messagesExpired),
      messagesKilled: BigInt(row.messagesKilled),
    },
  };
}

async function rowsFromList(node: ArtemisNode, only: Only | null): Promise<QueueRow[]> {
  const options = { ...(only && { ...only, operation: 'EQUALS' }), ...CHEAPEST_SORT };
  const { answers } = await node.query((mbeans) => ({ list: readView(mbeans, 'listQueues', options) }));
  const { data, count } = answers.list.json<View<QueueRow>>();
  if (data.length < count) throw shortList(node, 'queues', count - data.length);
  return data;
}

export function queuesOfAddressesStarting(prefix: string, attributes: readonly string[]): Pattern {
  return {
    what: 'queues',
    rows: (mbeans) => read(mbeans.queuesOfAddressesStarting(prefix), attributes),
    key: 'Name',
    names: 'QueueNames',
  };
}

async function rowsFromMBeans(node: ArtemisNode): Promise<QueueRow[]> {
  const found = await readPattern<Record<string, unknown>>(
    node,
    queuesOfAddressesStarting('', Object.values(ATTRIBUTES)),
  );
  const pairs = Object.entries(ATTRIBUTES);
  return found.map(
    (mbean) => Object.fromEntries(pairs.map(([key, name]) => [key, String(mbean[name] ?? '')])) as QueueRow,
  );
}

/** The list may be short, and on 2.40 it fails if a queue is deleted meanwhile. The MBeans are slower, but allow for that. */
export function queueRows(node: ArtemisNode, only: Only | null): Promise<QueueRow[]> {
  return rowsFromList(node, only).catch((error) => {
    if (error instanceof Failure && error.code === 'REFUSED') return rowsFromMBeans(node);
    throw error;
  });
}

export async function listQueues(node: ArtemisNode, name?: string): Promise<QueueItem[]> {
  return (await queueRows(node, name ? { field: 'name', value: name } : null)).map(queueFrom);
}
