import { builder } from '../../../graphql/builder.ts';
import { listingOf } from '../../../graphql/paging/listing.ts';
import { addQueueType, DURABLE, QueueInterface } from '../../../graphql/queues/queue.ts';
import { addOwnership } from '../../../graphql/resources/owned.ts';
import { ARTEMIS_QUEUE_COUNTERS, type Listed, type QueueItem } from '../inventory/model.ts';
import { RoutingType } from './address.ts';
import { addListedFields, counterFields, inventoryOf } from './listed.ts';

export const ArtemisQueue = builder
  .objectRef<Listed<QueueItem>>('ArtemisQueue')
  .implement({ description: 'A queue of an Artemis address.', interfaces: [QueueInterface] });

addListedFields<QueueItem>(ArtemisQueue, (t) => ({
  addressName: t.exposeString('address', { description: "Its address's name." }),
  routingType: t.expose('routingType', { type: RoutingType, description: 'How its address hands messages to it.' }),
  filter: t.exposeString('filter', { nullable: true, description: 'It takes only messages that match.' }),
  durable: t.exposeBoolean('durable', { description: DURABLE }),
  temporary: t.exposeBoolean('temporary', { description: "Whether it ends with a client's connection." }),
  autoDelete: t.exposeBoolean('autoDelete', { description: 'Whether the broker deletes it once it is unused.' }),
  internal: t.exposeBoolean('internal', { description: 'Whether the broker has it for its own use.' }),
  exclusive: t.exposeBoolean('exclusive', { description: 'Whether one consumer at a time gets all its messages.' }),
  paused: t.exposeBoolean('paused', { description: 'Whether delivery is paused.' }),
  enabled: t.exposeBoolean('enabled', { description: 'Whether messages are routed to it.' }),
  purgeOnNoConsumers: t.exposeBoolean('purgeOnNoConsumers', {
    description: 'Whether it drops its messages while it has no consumer.',
  }),
  lastValueKey: t.exposeString('lastValueKey', {
    nullable: true,
    description: 'It keeps only the last message for each value of this property.',
  }),
  maxConsumers: t.exposeInt('maxConsumers', { nullable: true, description: 'Null for any number.' }),
  ringSize: t.expose('ringSize', {
    type: 'BigInt',
    nullable: true,
    description: 'Past this many messages it drops the oldest; null if it never does.',
  }),
  ...counterFields(t, ARTEMIS_QUEUE_COUNTERS),
}));
addOwnership(
  ArtemisQueue,
  ({ name }, owners) => owners.of({ kind: 'ARTEMIS_QUEUE', name }) ?? owners.of({ kind: 'QUEUE', name }),
);
addQueueType('ARTEMIS', ArtemisQueue, ({ queue }, live) => inventoryOf(live).find('queues', queue));

export const queueList = listingOf(ArtemisQueue, {
  kind: 'queues',
  counters: ARTEMIS_QUEUE_COUNTERS,
  filters: (t) => ({
    address: t.string({ description: "Its address's whole name." }),
    routingType: t.field({ type: RoutingType, description: 'Its routing type.' }),
    durable: t.boolean({ description: DURABLE }),
    internal: t.boolean({ description: 'Whether the broker has it for its own use.' }),
    hasConsumers: t.boolean({ description: 'Whether it has a consumer on any node.' }),
    minMessageCount: t.field({ type: 'BigInt', description: 'The least `messageCount`.' }),
  }),
});
