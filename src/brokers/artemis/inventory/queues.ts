import type { QueueItem, RoutingType } from '../../../model/inventory.ts';
import { exec } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';

type Flag = 'durable' | 'temporary' | 'autoCreated' | 'autoDelete' | 'internalQueue' | 'exclusive' | 'paused';
type Setting = 'enabled' | 'purgeOnNoConsumers' | 'lastValueKey' | 'maxConsumers' | 'ringSize' | 'filter';
type Level = `${'message' | 'delivering' | 'consumer' | 'scheduled'}Count`;
type Total = `messages${'Added' | 'Acked' | 'Expired' | 'Killed'}`;

/** `listQueues` gives every value as a string, and an empty one for none. */
type QueueRow = Record<'name' | 'address' | 'routingType' | Flag | Setting | Level | Total, string>;

const ALL = -1;
const UNLIMITED = '-1';

function queueFrom(row: QueueRow): QueueItem {
  return {
    name: row.name,
    address: row.address,
    routingType: row.routingType as RoutingType,
    filter: row.filter || null,
    durable: row.durable === 'true',
    temporary: row.temporary === 'true',
    autoCreated: row.autoCreated === 'true',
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

/** In one page: the broker sorts afresh for each, so several would be no snapshot. */
export async function listQueues(node: ArtemisNode, name?: string): Promise<QueueItem[]> {
  const options = name ? JSON.stringify({ field: 'name', operation: 'EQUALS', value: name }) : '';
  const { answers } = await node.query(({ broker }) => ({ list: exec(broker, 'listQueues', options, ALL, ALL) }));
  return answers.list.json<{ data: QueueRow[] }>().data.map(queueFrom);
}
