import { describedEnum } from '../../../graphql/builder.ts';
import { DURABLE, QueueInterface } from '../../../graphql/queues/queue.ts';
import { QUEUE_COUNTERS } from '../../../port/inventory.ts';
import { DESTINATION_TYPES } from '../topology/model.ts';
import { BY_TAG, NAME, tableFields, topologyType } from './topology-type.ts';

// Vhosts, and what routes and holds messages in them.

const READY = 'Messages that wait for a consumer.';
const EXCHANGE_TYPE = 'Such as `direct`, `topic`, `fanout` or `headers`.';
const QUEUE_TYPE = 'Such as `classic`, `quorum` or `stream`.';
const POLICY_NAME = 'The one policy that applies to it; null if none does.';
const LAGGING = "comes from the broker's statistics, which are some seconds behind";

const DestinationType = describedEnum('RabbitMQDestinationType', 'What a binding leads to.', DESTINATION_TYPES);

export const vhosts = topologyType({
  kind: 'vhosts',
  name: 'RabbitMQVhost',
  description: 'A virtual host: a namespace of exchanges, queues and policies.',
  fields: (t) => ({
    name: t.exposeString('name', { description: NAME }),
    description: t.exposeString('description', { nullable: true, description: 'What its maker wrote about it.' }),
    tags: t.exposeStringList('tags', { description: 'Its tags.' }),
    defaultQueueType: t.exposeString('defaultQueueType', {
      nullable: true,
      description: 'The type of a queue that is declared without one; null if the broker names none.',
    }),
    tracing: t.exposeBoolean('tracing', { description: 'Whether the firehose is on.' }),
  }),
  ...BY_TAG,
});

export const exchanges = topologyType({
  kind: 'exchanges',
  name: 'RabbitMQExchange',
  description: 'An exchange, which routes messages along its bindings.',
  fields: (t) => ({
    name: t.exposeString('name', { description: `${NAME} The default exchange's is empty.` }),
    type: t.exposeString('type', { description: EXCHANGE_TYPE }),
    durable: t.exposeBoolean('durable', { description: DURABLE }),
    autoDelete: t.exposeBoolean('autoDelete', { description: 'Whether it goes with its last binding.' }),
    internal: t.exposeBoolean('internal', { description: 'Whether only other exchanges may publish to it.' }),
    ...tableFields(t, 'arguments', 'What it was declared with.'),
    policyName: t.exposeString('policy', { nullable: true, description: POLICY_NAME }),
  }),
  filters: (t) => ({
    type: t.string({ description: EXCHANGE_TYPE }),
    durable: t.boolean({ description: DURABLE }),
    internal: t.boolean({ description: 'Whether only other exchanges may publish to it.' }),
  }),
});

export const queues = topologyType({
  kind: 'queues',
  name: 'RabbitMQQueue',
  description: `A queue or stream of a vhost. \`consumerCount\` ${LAGGING}.`,
  interfaces: [QueueInterface],
  counters: { ...QUEUE_COUNTERS, readyCount: READY },
  fields: (t) => ({
    name: t.exposeString('name', { description: NAME }),
    type: t.exposeString('type', { nullable: true, description: QUEUE_TYPE }),
    state: t.exposeString('state', { nullable: true, description: "The broker's word, such as `running` or `down`." }),
    durable: t.exposeBoolean('durable', { description: DURABLE }),
    autoDelete: t.exposeBoolean('autoDelete', { description: 'Whether it goes with its last consumer.' }),
    exclusive: t.exposeBoolean('exclusive', { description: 'Whether it belongs to one connection, and ends with it.' }),
    ...tableFields(t, 'arguments', 'What it was declared with.'),
    readyCount: t.field({
      type: 'BigInt',
      nullable: true,
      description: `${READY} Null while the broker has not reported it.`,
      resolve: ({ counters }) => counters.readyCount,
    }),
    policyName: t.exposeString('policy', { nullable: true, description: POLICY_NAME }),
    effectivePolicy: t.field({
      type: 'JSON',
      nullable: true,
      description: `What its policy and operator policy come to. It ${LAGGING}; null until they have the queue.`,
      resolve: ({ effectivePolicy }) => effectivePolicy?.value,
    }),
    nodes: t.stringList({ description: 'The configured node that was asked.', resolve: ({ node }) => [node] }),
    unreadNodes: t.stringList({ description: 'Empty: one node answers for the whole cluster.', resolve: () => [] }),
  }),
  filters: (t) => ({
    type: t.string({ description: QUEUE_TYPE }),
    durable: t.boolean({ description: DURABLE }),
    hasConsumers: t.boolean({ description: 'Whether it has a consumer. An unknown count meets neither value.' }),
    minMessageCount: t.field({ type: 'BigInt', description: 'The least `messageCount`. An unknown one fails it.' }),
  }),
});

export const bindings = topologyType({
  kind: 'bindings',
  name: 'RabbitMQBinding',
  description: "A route from an exchange to a queue or another exchange. Lists sort and filter by its source's name.",
  fields: (t) => ({
    sourceName: t.exposeString('name', { description: "Its exchange's name; empty for the default exchange." }),
    destinationName: t.exposeString('destination', { description: 'The name of what it leads to.' }),
    destinationType: t.expose('destinationType', { type: DestinationType, description: 'What it leads to.' }),
    routingKey: t.exposeString('routingKey', { description: 'The key, or for a topic exchange the pattern.' }),
    ...tableFields(t, 'arguments', 'For a headers exchange, what it matches.'),
  }),
  filters: (t) => ({
    destination: t.string({ description: 'The whole name of what it leads to.' }),
    destinationType: t.field({ type: DestinationType, description: 'What it leads to.' }),
    routingKey: t.string({ description: 'Its whole key.' }),
  }),
});
