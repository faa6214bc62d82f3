import { builder, describedEnum, type InputFields } from '../../../graphql/builder.ts';
import { guardFields } from '../../../graphql/guards.ts';
import { Node } from '../../../graphql/node.ts';
import { installed, installMutation, removed, removeMutation } from '../../../graphql/resources/changes.ts';
import { OwnedResource } from '../../../graphql/resources/owned.ts';
import { addQueues } from '../../../graphql/resources/queue.ts';
import { DriftPolicy } from '../../../graphql/resources/status.ts';
import { exchangeRequest, namedInVhost, queueRequest } from '../routing/input.ts';
import { type OwnedEnd, type OwnedExchange, type OwnedQueue, QUEUE_TYPES } from '../routing/model.ts';
import { ON_DRIFT } from './routing.ts';
import { installFields, placeFields, RECORDED } from './routing-changes.ts';

// Exchanges and queues that Tapline owns.

const QueueTypeEnum = describedEnum('RabbitMQQueueType', 'How a RabbitMQ queue keeps its messages.', QUEUE_TYPES);

function specType<Spec extends OwnedEnd['spec']>(name: string) {
  const type = builder.objectRef<OwnedEnd['spec']>(name).implement({
    description: 'What was asked for, with the defaults filled in.',
    fields: (t) => ({
      vhost: t.exposeString('vhost', { description: 'Its vhost.' }),
      name: t.exposeString('name', { description: 'Its name there.' }),
      durable: t.exposeBoolean('durable', { description: 'Whether it outlasts a restart.' }),
      autoDelete: t.exposeBoolean('autoDelete', {
        description: 'Whether the broker deletes it once it is out of use.',
      }),
      arguments: t.expose('arguments', { type: 'JSON', description: 'Its arguments.' }),
      onDrift: t.expose('onDrift', { type: DriftPolicy, description: ON_DRIFT }),
    }),
  });
  return type as unknown as ReturnType<typeof builder.objectRef<Spec>>;
}

const ExchangeSpec = specType<OwnedExchange['spec']>('ExchangeSpec');
builder.objectFields(ExchangeSpec, (t) => ({
  type: t.exposeString('type', { description: 'How it routes.' }),
  internal: t.exposeBoolean('internal', { description: 'Whether only other exchanges can send to it.' }),
}));

const QueueSpec = specType<OwnedQueue['spec']>('RabbitMQQueueSpec');
builder.objectFields(QueueSpec, (t) => ({
  type: t.expose('type', { type: QueueTypeEnum, nullable: true, description: "Null for the vhost's default." }),
}));

const OwnedExchangeType = builder.objectRef<OwnedExchange>('OwnedExchange').implement({
  description: 'The record of a RabbitMQ exchange that Tapline made or adopted.',
  interfaces: [Node, OwnedResource],
  fields: (t) => ({ spec: t.expose('spec', { type: ExchangeSpec, description: 'What was asked for.' }) }),
});

builder.objectRef<OwnedQueue>('OwnedRabbitMQQueue').implement({
  description: 'The record of a RabbitMQ queue that Tapline made or adopted.',
  interfaces: [Node, OwnedResource],
  fields: (t) => ({ spec: t.expose('spec', { type: QueueSpec, description: 'What was asked for.' }) }),
});

addQueues('rabbitmq', {
  placeFields: (t) => ({ vhost: t.string({ description: 'RabbitMQ: the vhost; `/` unless given.' }) }),
  specFields: (t) => ({
    type: t.field({ type: QueueTypeEnum, description: "RabbitMQ: the vhost's default type unless given." }),
    autoDelete: t.boolean({ description: 'RabbitMQ: deletes it, with its messages, once its last consumer has left.' }),
    arguments: t.field({ type: 'JSON', description: 'RabbitMQ: an object such as `{ "x-max-length": 1000 }`.' }),
  }),
  recorded: ['vhost', 'type', 'autoDelete'],
  request: queueRequest,
  named: (input) => namedInVhost('RABBITMQ_QUEUE', input),
});

function exchangeFields(t: InputFields) {
  return { ...placeFields(t), name: t.string({ required: true, description: "The exchange's name." }) };
}

installMutation('installExchange', {
  description: 'Creates a RabbitMQ exchange. To change one makes it anew, which has to be accepted.',
  argument: 'The exchange.',
  input: {
    description: "An exchange's whole spec. What is left out goes back to its default.",
    fields: (t) => ({
      ...exchangeFields(t),
      type: t.string({ description: "`direct` unless given; `topic`, `fanout`, `headers` or a plugin's." }),
      durable: t.boolean({ description: 'Whether it outlasts a restart; true unless given.' }),
      autoDelete: t.boolean({ description: 'Deletes it once its last binding has gone.' }),
      internal: t.boolean({ description: 'Lets only other exchanges send to it.' }),
      arguments: t.field({ type: 'JSON', description: 'An object such as `{ "alternate-exchange": "spare" }`.' }),
      ...installFields(t),
    }),
  },
  read: (input) => exchangeRequest(input),
  success: installed(OwnedExchangeType, RECORDED),
  recorded: ['type', 'durable', 'autoDelete', 'internal', 'adopt'],
});

removeMutation('removeExchange', {
  description: 'Deletes an exchange that Tapline owns. Bindings or taps on it are a hazard.',
  argument: 'Which exchange.',
  input: {
    description: 'Which exchange to delete.',
    fields: (t) => ({ ...exchangeFields(t), ...guardFields(t) }),
  },
  read: (input) => namedInVhost('EXCHANGE', input),
  success: removed(),
});
