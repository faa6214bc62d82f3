import type { ConsumerItem } from '../../port/clients.ts';
import { type Item, QUEUE_COUNTERS } from '../../port/inventory.ts';
import type { Live } from '../brokers/live.ts';
import { builder } from '../builder.ts';
import { UNREAD_NODES } from '../paging/listing.ts';
import { OwnedResource } from '../resources/owned.ts';

type Queue = Item & { broker: string };
type FindQueue = (consumer: ConsumerItem, live: Live) => Promise<Queue | null>;

/** By the kind of broker. */
const queueTypes = new Map<string, { name: string; find: FindQueue }>();

/** Names a vendor's type that implements `Queue`, and how to find the one that a consumer takes from. */
export function addQueueType(kind: string, { name }: { name: string }, find: FindQueue): void {
  queueTypes.set(kind, { name, find });
}

export const queueOf: FindQueue = async (consumer, live) =>
  queueTypes.get(live.broker.kind)?.find(consumer, live) ?? null;

export const DURABLE = 'Whether it outlives a restart of the broker.';
export const TAKES_DEAD_LETTERS = "Whether the broker's configuration sends dead letters to it.";

export const QueueInterface = builder.interfaceRef<Queue>('Queue').implement({
  description: 'A queue, as far as brokers of every kind have it.',
  resolveType: ({ broker }, { fleet }) => queueTypes.get(fleet.require(broker).kind)?.name,
  fields: (t) => ({
    id: t.id({ description: 'Opaque and unique.' }),
    name: t.string({ description: 'Its name on the broker.' }),
    durable: t.boolean({ description: DURABLE }),
    ...Object.fromEntries(
      Object.entries(QUEUE_COUNTERS).map(([key, meaning]) => [
        key,
        t.field({
          type: 'BigInt',
          nullable: true,
          description: `${meaning} Null while the broker has not reported it.`,
          resolve: ({ counters }) => counters[key],
        }),
      ]),
    ),
    takesDeadLetters: t.boolean({ nullable: true, description: TAKES_DEAD_LETTERS }),
    nodes: t.stringList({ description: 'The active nodes that have it.' }),
    unreadNodes: t.stringList({ description: UNREAD_NODES }),
    ownership: t.field({ type: OwnedResource, nullable: true, description: "Tapline's record, if there is one." }),
  }),
});
