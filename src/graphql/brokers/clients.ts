import type { ObjectFieldBuilder } from '@pothos/core';
import type { Broker } from '../../port/broker.ts';
import type { ClientKind } from '../../port/clients.ts';
import type { Attached, ClientRow } from '../../queues/listing/clients.ts';
import { builder, entityId, type Types } from '../builder.ts';
import { Node } from '../node.ts';
import { listingOf } from '../paging/listing.ts';
import { QueueInterface, queueOf } from '../queues/queue.ts';
import { findableOnBroker, following } from './live.ts';

const UNREPORTED = 'Null on RabbitMQ.';
const CONSUMER_COUNTERS = {
  deliveringCount: `Messages that it has, and has not yet acknowledged. ${UNREPORTED}`,
  messagesAcknowledged: `Messages that it has acknowledged. ${UNREPORTED}`,
};
const PRODUCER_COUNTERS = { messagesSent: 'Messages that it has sent.' };

const ConnectionType = builder.objectRef<ClientRow<'connections'>>('ClientConnection');
const ConsumerType = builder.objectRef<ClientRow<'consumers'>>('Consumer');
export const ProducerType = builder.objectRef<ClientRow<'producers'>>('Producer');

function commonFields<Row extends ClientRow<ClientKind>>(
  t: ObjectFieldBuilder<Types, Row>,
  type: { name: string },
  name: string,
  counters: Record<string, string> = {},
) {
  const counterOf = (key: string, description: string) =>
    t.field({ type: 'BigInt', nullable: true, description, resolve: (row) => row.counters[key as never] });
  return {
    id: t.id({ description: 'Opaque and unique.', resolve: ({ broker, key }) => entityId(type.name, broker, key) }),
    name: t.string({ description: name, resolve: (row) => row.name }),
    node: t.string({ description: 'The configured node that reported it.', resolve: ({ node }) => node }),
    vhostName: t.string({ nullable: true, description: 'Its vhost; null on Artemis.', resolve: ({ vhost }) => vhost }),
    ...Object.fromEntries(Object.entries(counters).map(([key, meaning]) => [key, counterOf(key, meaning)])),
  };
}

function attachedFields(t: ObjectFieldBuilder<Types, Attached>) {
  return {
    createdAt: t.expose('createdAt', {
      type: 'DateTime',
      nullable: true,
      description: `When it attached. ${UNREPORTED}`,
    }),
    connection: t.field({
      type: ConnectionType,
      nullable: true,
      description: 'Its connection; null if that is not listed.',
      resolve: following(async ({ connectionKey }: Attached, _args, { clients }) =>
        connectionKey === null ? null : (await clients.list('connections', { key: connectionKey })).rows[0],
      ),
    }),
  };
}

const connectionList = listingOf(ConnectionType, {
  kind: 'connections',
  filters: (t) => ({
    user: t.string({ description: 'Its whole `user`.' }),
    clientId: t.string({ description: 'Its whole `clientId`.' }),
    protocol: t.string({ description: 'Its whole `protocol`.' }),
  }),
});
export const consumerList = listingOf(ConsumerType, { kind: 'consumers', counters: CONSUMER_COUNTERS });
export const producerList = listingOf(ProducerType, { kind: 'producers', counters: PRODUCER_COUNTERS });

ConnectionType.implement({
  interfaces: [Node],
  description: "A client's connection to a broker. What the broker does not tell is null.",
  fields: (t) => ({
    ...commonFields(t, ConnectionType, "The broker's name or id for it."),
    protocol: t.exposeString('protocol', { nullable: true, description: "In the broker's words." }),
    remoteAddress: t.exposeString('remoteAddress', { nullable: true, description: "The client's host and port." }),
    user: t.exposeString('user', { nullable: true, description: 'Its broker user; several are split by commas.' }),
    clientId: t.exposeString('clientId', { nullable: true, description: 'What the client calls itself.' }),
    connectedAt: t.expose('connectedAt', { type: 'DateTime', nullable: true, description: 'When it was opened.' }),
    consumers: consumerList(t, 'Its consumers.', ({ key }, { clients }) =>
      clients.list('consumers', { connectionKey: key }),
    ),
    producers: producerList(t, 'Its producers.', ({ key }, { clients }) =>
      clients.list('producers', { connectionKey: key }),
    ),
  }),
});

ConsumerType.implement({
  interfaces: [Node],
  description: 'A consumer of a queue.',
  fields: (t) => ({
    ...commonFields(t, ConsumerType, "The broker's number for it, or on RabbitMQ its tag.", CONSUMER_COUNTERS),
    ...attachedFields(t as never),
    queueName: t.exposeString('queue', { description: "Its queue's name." }),
    queue: t.field({
      type: QueueInterface,
      nullable: true,
      description: 'Its queue.',
      resolve: following((consumer: ClientRow<'consumers'>, _args, live) => queueOf(consumer, live)),
    }),
    filter: t.exposeString('filter', { nullable: true, description: 'It takes only messages that match.' }),
    browseOnly: t.exposeBoolean('browseOnly', { description: 'Whether it only looks at messages.' }),
    prefetch: t.exposeInt('prefetch', {
      nullable: true,
      description: 'How many it may hold unacknowledged; 0 for any number. Null on Artemis.',
    }),
    lastAcknowledgedAt: t.expose('lastAcknowledgedAt', {
      type: 'DateTime',
      nullable: true,
      description: `When it last acknowledged a message, if it has. ${UNREPORTED}`,
    }),
  }),
});

ProducerType.implement({
  interfaces: [Node],
  description: 'A producer on Artemis, or a RabbitMQ channel that has published.',
  fields: (t) => ({
    ...commonFields(t, ProducerType, "The broker's name for it.", PRODUCER_COUNTERS),
    ...attachedFields(t as never),
    addressName: t.exposeString('address', {
      nullable: true,
      description: 'Where it sends. Null if each message names its own, as on RabbitMQ.',
    }),
  }),
});

for (const [kind, { name }] of Object.entries({
  connections: ConnectionType,
  consumers: ConsumerType,
  producers: ProducerType,
}))
  findableOnBroker(name, null, async (key, { clients }) => (await clients.list(kind as ClientKind, { key })).rows[0]);

/** `note` ends each description. */
export function addClientFields(type: PothosSchemaTypes.ObjectRef<Types, Broker>, note = ''): void {
  builder.objectFields(type, (t) => ({
    connections: connectionList(t, `Its clients' connections.${note}`, (_, { clients }) => clients.list('connections')),
    consumers: consumerList(t, `Its consumers.${note}`, (_, { clients }) => clients.list('consumers')),
    producers: producerList(t, `Its producers.${note}`, (_, { clients }) => clients.list('producers')),
  }));
}
