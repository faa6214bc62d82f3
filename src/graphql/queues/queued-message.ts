import { sharedView } from '../../message/decode/shared.ts';
import type { MessageOrigin } from '../../model/message.ts';
import type { PlacedMessage } from '../../queues/reading/choice.ts';
import { keyOf } from '../../queues/reading/key.ts';
import { builder, entityId } from '../builder.ts';
import { BodyKind, propertyFields, viewFields } from '../messages/message.ts';

const hasBytes = ({ glimpse }: PlacedMessage): boolean => glimpse?.hasBytes ?? true;

export const QueuedBodyType = builder.objectRef<PlacedMessage>('QueuedBody').implement({
  description: 'A waiting body. If its message has `damage`, what the broker does not tell is null.',
  fields: (t) => ({
    kind: t.field({
      type: BodyKind,
      nullable: true,
      description: 'What was sent.',
      resolve: ({ glimpse, envelope }) => (glimpse ? glimpse.kind : envelope.bodyKind),
    }),
    ...viewFields(t, (message) => (hasBytes(message) ? sharedView(message, message.decode) : null)),
    base64: t.string({
      nullable: true,
      description: 'The bytes as they were sent, unless the body is cut.',
      resolve: (message) => (hasBytes(message) ? message.body.toString('base64') : null),
    }),
    rendering: t.string({
      nullable: true,
      description: "A map or list that could not be read whole, in Artemis's own words.",
      resolve: ({ glimpse }) => glimpse?.rendering,
    }),
    sizeBytes: t.field({
      type: 'BigInt',
      nullable: true,
      description: 'The size before any cut.',
      resolve: ({ glimpse, envelope }) => (glimpse ? glimpse.size : envelope.bodySize),
    }),
    truncated: t.boolean({
      description: 'Whether there is, or may be, more than is shown. The message in the queue is whole.',
      resolve: ({ envelope }) => envelope.truncated === true,
    }),
  }),
});

const OriginType = builder.objectRef<MessageOrigin>('MessageOrigin').implement({
  description:
    "Where a message last was, by the broker's markers or a framework's headers. A producer can set those too.",
  fields: (t) => ({
    address: t.exposeString('address', { nullable: true, description: 'The address, or the exchange.' }),
    queue: t.exposeString('queue', { nullable: true, description: 'The queue; for a diverted message, the divert.' }),
    reason: t.exposeString('reason', {
      nullable: true,
      description: "RabbitMQ's or the framework's word, such as `rejected`. Artemis tells only `expired`.",
    }),
    routingKey: t.exposeString('routingKey', {
      nullable: true,
      description: 'On RabbitMQ, the key that it had there.',
    }),
    error: t.exposeString('error', {
      nullable: true,
      description: 'The exception, from the headers of Spring AMQP, MassTransit or NServiceBus.',
    }),
    at: t.expose('at', {
      type: 'DateTime',
      nullable: true,
      description: 'When it failed. Artemis tells only of expiry.',
    }),
  }),
});

export const QueuedMessageType = builder.objectRef<PlacedMessage>('QueuedMessage').implement({
  description: 'A message that waits in a queue.',
  fields: (t) => ({
    id: t.id({
      nullable: true,
      description: 'Opaque and unique; null where the broker gives messages no id.',
      resolve: ({ broker, node, queue, id }) => id && entityId('QueuedMessage', broker, node, queue, id),
    }),
    brokerId: t.exposeString('id', {
      nullable: true,
      description:
        "The node's number for it, which `messageIds` takes. `browseQueue` always has it, and RabbitMQ never.",
    }),
    key: t.string({
      nullable: true,
      description:
        'What `ids` knows it by, even without a `messageId`. Messages that are alike in all share one. Null if it was cut.',
      resolve: (message) => (message.envelope.truncated && message.mark !== null ? null : keyOf(message)),
    }),
    ...propertyFields(t as never),
    origin: t.expose('origin', {
      type: OriginType,
      nullable: true,
      description: 'Where it was before it was dead-lettered, expired, moved or diverted; null if it has no markers.',
    }),
    redelivered: t.exposeBoolean('redelivered', { description: 'Whether the broker marks it as delivered before.' }),
    expiresAt: t.expose('expiresAt', { type: 'DateTime', nullable: true, description: 'On Artemis, when it expires.' }),
    cutHeaders: t.stringList({
      description: 'The names of the headers and properties of which the broker shows only the start.',
      resolve: ({ glimpse }) => glimpse?.cutHeaders ?? [],
    }),
    body: t.field({ type: QueuedBodyType, description: 'The body.', resolve: (message) => message }),
  }),
});
