import { sharedView } from '../../message/decode/shared.ts';
import { remember } from '../../model/memo.ts';
import type { Message } from '../../model/message.ts';
import type { MessageOrigin, QueuedBody } from '../../port/queues.ts';
import type { BrowsedPage } from '../../queues/queues.ts';
import { builder, entityId } from '../builder.ts';
import { BodyKind, propertyFields, viewFields } from '../messages/message.ts';

type Browsed = BrowsedPage['messages'][number];
type Body = QueuedBody & { message: Message | null };

/** As a captured message, once, so that aliases share its decoding. */
const bodyOf = remember(({ envelope, body }: Browsed): Body => {
  const { truncated: _, ...sent } = envelope;
  const shown = {
    ...sent,
    bodyKind: body.kind ?? 'BYTES',
    bodySize: 0,
    ...(body.isCut && { truncated: true as const }),
  };
  return { ...body, message: body.bytes && { envelope: shown, body: body.bytes } };
}, new WeakMap());

const QueuedBodyType = builder.objectRef<Body>('QueuedBody').implement({
  description: 'As much of a waiting body as the broker shows. What it does not tell is null.',
  fields: (t) => ({
    kind: t.expose('kind', { type: BodyKind, nullable: true, description: 'What was sent.' }),
    ...viewFields(t, ({ message }) => message && sharedView(message, undefined)),
    base64: t.string({
      nullable: true,
      description: 'The bytes that the broker shows.',
      resolve: ({ bytes }) => bytes?.toString('base64'),
    }),
    rendering: t.exposeString('rendering', { nullable: true, description: "A map or list in Artemis's own words." }),
    sizeBytes: t.expose('size', { type: 'BigInt', nullable: true, description: 'The size before any cut.' }),
    truncated: t.exposeBoolean('isCut', {
      description: 'Whether there is, or may be, more than is shown. The message in the queue is whole.',
    }),
  }),
});

const OriginType = builder.objectRef<MessageOrigin>('MessageOrigin').implement({
  description: 'Where a message last was, by its markers. A producer can set those too.',
  fields: (t) => ({
    address: t.exposeString('address', { nullable: true, description: 'The address, or the exchange.' }),
    queue: t.exposeString('queue', { nullable: true, description: 'The queue; for a diverted message, the divert.' }),
    reason: t.exposeString('reason', {
      nullable: true,
      description: "RabbitMQ's word, such as `rejected`. Artemis tells only `expired`.",
    }),
  }),
});

export const QueuedMessageType = builder.objectRef<Browsed>('QueuedMessage').implement({
  description: 'A message that waits in a queue.',
  fields: (t) => ({
    id: t.id({
      nullable: true,
      description: 'Opaque and unique; null where the broker gives messages no id.',
      resolve: ({ broker, node, queue, id }) => id && entityId('QueuedMessage', broker, node, queue, id),
    }),
    brokerId: t.exposeString('id', {
      nullable: true,
      description: "The node's number for it, which `messageIds` takes. Null on RabbitMQ.",
    }),
    ...propertyFields(t as never),
    origin: t.expose('origin', {
      type: OriginType,
      nullable: true,
      description: 'Where it was before it was dead-lettered, expired, moved or diverted; null if it has no markers.',
    }),
    redelivered: t.exposeBoolean('redelivered', { description: 'Whether the broker marks it as delivered before.' }),
    expiresAt: t.expose('expiresAt', { type: 'DateTime', nullable: true, description: 'On Artemis, when it expires.' }),
    cutHeaders: t.exposeStringList('cutHeaders', {
      description: 'The names of the headers and properties of which the broker shows only the start.',
    }),
    body: t.field({ type: QueuedBodyType, description: 'The body.', resolve: (message) => bodyOf(message) }),
  }),
});
