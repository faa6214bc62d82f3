import { builder } from '../../../graphql/builder.ts';
import type { ShovelEnd } from '../topology/model.ts';
import { NAME, tableFields, topologyType } from './topology-type.ts';

// What RabbitMQ keeps as a vhost's runtime parameters.

const URIS =
  'Without passwords, and without query parameters that are not known to be harmless. One that is malformed reads `(withheld)`.';
const APPLY_TO = 'Such as `queues`, `exchanges` or `all`.';
const ACK_MODE = "When a message is acknowledged at its source; null for the broker's default.";

export const policies = topologyType({
  kind: 'policies' as 'policies' | 'operatorPolicies',
  name: 'RabbitMQPolicy',
  description: 'A policy or an operator policy. Of each sort, only the matching one of highest priority applies.',
  fields: (t) => ({
    name: t.exposeString('name', { description: NAME }),
    operator: t.exposeBoolean('isOperator', { description: 'Whether it is an operator policy.' }),
    pattern: t.exposeString('pattern', { description: 'The regular expression for the names that it matches.' }),
    applyTo: t.exposeString('applyTo', { description: APPLY_TO }),
    priority: t.expose('priority', { type: 'BigInt', description: 'The greatest wins.' }),
    ...tableFields(t, 'definition', 'The keys that it sets.'),
  }),
  filters: (t) => ({ applyTo: t.string({ description: APPLY_TO }) }),
});

const ShovelEndType = builder.objectRef<ShovelEnd>('RabbitMQShovelEnd').implement({
  description: 'Where a shovel takes messages from, or puts them.',
  fields: (t) => ({
    protocol: t.exposeString('protocol', { description: 'Such as `amqp091` or `amqp10`.' }),
    uris: t.exposeStringList('uris', { description: `The brokers that it tries. ${URIS}` }),
    queue: t.exposeString('queue', { nullable: true, description: "The queue's name there." }),
    exchange: t.exposeString('exchange', { nullable: true, description: "The exchange's name there." }),
    routingKey: t.exposeString('routingKey', { nullable: true, description: 'The key used with that exchange.' }),
    address: t.exposeString('address', { nullable: true, description: 'The AMQP 1.0 address there.' }),
  }),
});

export const shovels = topologyType({
  kind: 'shovels',
  name: 'RabbitMQShovel',
  description: 'A dynamic shovel, which moves messages from one place to another.',
  fields: (t) => ({
    name: t.exposeString('name', { description: NAME }),
    source: t.expose('source', { type: ShovelEndType, description: 'Where it takes them from.' }),
    destination: t.expose('destination', { type: ShovelEndType, description: 'Where it puts them.' }),
    ackMode: t.exposeString('ackMode', { nullable: true, description: ACK_MODE }),
    deleteAfter: t.exposeString('deleteAfter', {
      nullable: true,
      description: 'When it deletes itself: `never`, `queue-length` or a number of messages.',
    }),
    state: t.exposeString('state', {
      nullable: true,
      description: 'Such as `running`; null if the broker does not tell, as without `rabbitmq_shovel_management`.',
    }),
  }),
});

export const federationUpstreams = topologyType({
  kind: 'federationUpstreams',
  name: 'RabbitMQFederationUpstream',
  description: 'A broker from which federated exchanges and queues get messages. What it does not set is null.',
  fields: (t) => {
    const number = (key: 'maxHops' | 'prefetchCount' | 'expiresMs' | 'messageTtlMs', description: string) =>
      t.expose(key, { type: 'BigInt', nullable: true, description });
    return {
      name: t.exposeString('name', { description: NAME }),
      uris: t.exposeStringList('uris', { description: `Its addresses. ${URIS}` }),
      exchange: t.exposeString('exchange', { nullable: true, description: "The exchange's name there." }),
      queue: t.exposeString('queue', { nullable: true, description: "The queue's name there." }),
      ackMode: t.exposeString('ackMode', { nullable: true, description: ACK_MODE }),
      maxHops: number('maxHops', 'How many links a message may cross.'),
      prefetchCount: number('prefetchCount', 'How many messages a link may hold unacknowledged.'),
      expiresMs: number('expiresMs', "How long a link's queue there outlasts the link."),
      messageTtlMs: number('messageTtlMs', 'How long a message waits in that queue.'),
    };
  },
});
