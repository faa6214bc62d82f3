import { RESERVED_PREFIX } from '../../../model/tap.ts';
import { read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import type { QueueItem, TopicSubscriptionItem, Usage } from './model.ts';
import { pooling } from './pooling.ts';
import { queueFrom, queueRows } from './queues.ts';
import { subscriberOf, UNKNOWN_SUBSCRIBER } from './subscriber-names.ts';

const NOT_OF_CLIENTS = [RESERVED_PREFIX, '$.artemis.internal', '$sys.', '$ACTIVEMQ_', 'activemq.management'];
/** Its prefix can be configured. */
const RETROACTIVE = /\.queue\.(?:multi|any)cast\.retro$/;
/** The filter of the dead-letter and expiry queues that the broker makes for each address. They are multicast. */
const DEAD_LETTERS = /^_AMQ_ORIG_ADDRESS = '.*'$/s;
/** `destroyQueue` takes what follows `::` for the name, and Jolokia takes the other two for empty values. */
const MISREAD = /::|^(?:\[null\]|"")$/;

interface Found extends QueueItem {
  instance: string;
  user: string | null;
}

/** What `listQueues` lacks. */
interface Details {
  PersistentSize: number | bigint;
  ConfigurationManaged: boolean;
}

function isSubscription({ name, address, routingType, durable, temporary, internal, filter }: QueueItem): boolean {
  if (routingType !== 'MULTICAST' || !durable || temporary || internal) return false;
  if (RETROACTIVE.test(name) || DEAD_LETTERS.test(filter ?? '')) return false;
  return !NOT_OF_CLIENTS.some((prefix) => name.startsWith(prefix) || address.startsWith(prefix));
}

async function find(node: ArtemisNode, name?: string): Promise<Found[]> {
  const [rows, { facts }] = await Promise.all([
    queueRows(node, name ? { field: 'name', value: name } : { field: 'routingType', value: 'MULTICAST' }),
    node.query(() => ({})),
  ]);
  return rows
    .map((row) => ({ ...queueFrom(row), instance: `${facts.NodeID}/${row.id}`, user: row.user || null }))
    .filter(isSubscription);
}

export async function listUsage(node: ArtemisNode): Promise<Usage[]> {
  return (await find(node)).map(({ name, instance, counters }) => ({ name, instance, counters }));
}

function subscriptionFrom(found: Found, details: Details | null): TopicSubscriptionItem {
  const { name, instance, address, filter, user, counters } = found;
  return {
    ...{ name, instance, address, filter, user },
    // No client chose the name of a queue that is in broker.xml.
    ...(details?.ConfigurationManaged ? UNKNOWN_SUBSCRIBER : subscriberOf(name, address, filter)),
    configurationManaged: details?.ConfigurationManaged ?? null,
    isMisread: MISREAD.test(name),
    counters: details ? { ...counters, sizeBytes: BigInt(details.PersistentSize) } : counters,
  };
}

export async function listSubscriptions(node: ArtemisNode, name?: string): Promise<TopicSubscriptionItem[]> {
  const pooled = pooling(node);
  return Promise.all(
    (await find(node, name)).map(async (found) => {
      const { answers } = await pooled.query((mbeans) => ({
        details: read(mbeans.multicastQueue(found.address, found.name), ['PersistentSize', 'ConfigurationManaged']),
      }));
      return subscriptionFrom(found, answers.details.optional<Details>());
    }),
  );
}
