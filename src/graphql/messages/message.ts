import type { FieldMap, ObjectFieldBuilder } from '@pothos/core';
import type { Decoded } from '../../message/decode/decoded.ts';
import { sharedView } from '../../message/decode/shared.ts';
import { DECODE_ERRORS, type DecodeError } from '../../model/decoding.ts';
import type { LoggedMessage } from '../../model/log.ts';
import {
  BODY_KINDS,
  type Envelope,
  HEADER_TYPES,
  type Header,
  type Message,
  WITHHELD_REASONS,
} from '../../model/message.ts';
import type { Tap } from '../../model/resource.ts';
import { sourceAddress } from '../../port/registry.ts';
import { encodeCursor } from '../../store/log/cursor.ts';
import { eraOf } from '../../store/log/forks.ts';
import { builder, describedEnum, entityId, type Types } from '../builder.ts';
import { findable, Node } from '../node.ts';

export interface TappedMessage extends LoggedMessage {
  tap: Tap;
}

/** After a failover of the store, a sequence number may have been another message's. */
function placeOf(tap: Tap, sequence: number): string {
  const era = eraOf(tap, sequence);
  return era ? `${sequence}.${era}` : String(sequence);
}

type TextKey = { [Key in keyof Envelope]-?: Required<Envelope>[Key] extends string ? Key : never }[keyof Envelope];

export const HeaderTypeEnum = describedEnum(
  'HeaderType',
  "A header's type, which says how to read its value.",
  HEADER_TYPES,
);
export const BodyKind = describedEnum('BodyKind', 'What the producer sent as the body.', BODY_KINDS);

const WithheldReason = describedEnum(
  'WithheldReason',
  "Why a tap's mask kept a body out of the store.",
  WITHHELD_REASONS,
);

const HeaderObject = builder.objectRef<Header>('Header').implement({
  description: 'A typed property of a message.',
  fields: (t) => ({
    name: t.exposeString('name', { description: 'Its name.' }),
    type: t.expose('type', { type: HeaderTypeEnum, description: 'Its type.' }),
    value: t.exposeString('value', { nullable: true, description: 'Its value as text; null for the type `NULL`.' }),
  }),
});

const DecodeErrorType = builder.objectRef<DecodeError>('DecodeError').implement({
  description: 'Why a body could not be decoded.',
  fields: (t) => ({
    code: t.expose('code', {
      type: describedEnum('DecodeErrorCode', 'What kept a body from being decoded.', DECODE_ERRORS),
      description: 'The kind of cause.',
    }),
    message: t.exposeString('message', { description: 'The cause. It may quote the body.' }),
  }),
});

/** What captured and waiting bodies have in common. */
export function viewFields<Source>(
  t: ObjectFieldBuilder<Types, Source>,
  viewOf: (source: Source) => Decoded | null,
): FieldMap {
  return {
    text: t.string({
      nullable: true,
      description: 'The body inflated, and read in its charset; of a binary format, its JSON. Null if it has no text.',
      resolve: (source) => viewOf(source)?.text,
    }),
    json: t.field({
      type: 'JSON',
      nullable: true,
      description: 'The body parsed, whatever its format; null if it has none, or with a `decodeError`.',
      resolve: (source) => viewOf(source)?.json,
    }),
    decodeError: t.field({
      type: DecodeErrorType,
      nullable: true,
      description: 'Why `text` or `json` is missing or in doubt. Text that declares no format needs no `json`.',
      resolve: (source) => viewOf(source)?.error,
    }),
  };
}

const PREVIEW_LENGTH = 200;

function previewOf(view: Decoded): string | null {
  const text = view.text ?? view.jsonText;
  if (text === null || text.length <= PREVIEW_LENGTH) return text;
  return `${text.slice(0, PREVIEW_LENGTH).replace(/[\ud800-\udbff]$/, '')}…`;
}

export const Body = builder.objectRef<TappedMessage>('Body').implement({
  description: 'A body is bytes; `text` and `json` are decoded views of them.',
  fields: (t) => ({
    kind: t.field({ type: BodyKind, description: 'What was sent.', resolve: ({ envelope }) => envelope.bodyKind }),
    ...viewFields(t, (message) => sharedView(message, message.tap.spec.decode)),
    preview: t.string({
      nullable: true,
      description: `For lists: \`text\`, or else \`json\` as text, cut with "…" after ${PREVIEW_LENGTH} characters. Null if it has neither.`,
      resolve: (message) => previewOf(sharedView(message, message.tap.spec.decode)),
    }),
    base64: t.string({
      description: 'The bytes as they were sent, unless the body is cut or masked.',
      resolve: ({ body }) => body.toString('base64'),
    }),
    sizeBytes: t.field({
      type: 'BigInt',
      description: 'The size before any cut or mask.',
      resolve: ({ envelope }) => envelope.bodySize,
    }),
    truncated: t.boolean({
      description: 'Whether only the first `capture.maxBodyBytes` were stored.',
      resolve: ({ envelope }) => envelope.truncated === true && !envelope.withheld,
    }),
    masked: t.boolean({
      description: "Whether the tap's mask replaced a value in it.",
      resolve: ({ envelope }) => envelope.maskedBody === true,
    }),
    withheld: t.field({
      type: WithheldReason,
      nullable: true,
      description: "Why the tap's mask kept all of it out of the store; null if it did not.",
      resolve: ({ envelope }) => envelope.withheld,
    }),
    damaged: t.boolean({
      description: "Whether the copy differs from what was sent; the message's `damage` says how.",
      resolve: ({ envelope }) => envelope.damage !== undefined,
    }),
  }),
});

/** What captured and waiting messages have in common. */
export function propertyFields(t: ObjectFieldBuilder<Types, Pick<Message, 'envelope'>>): FieldMap {
  const text = (key: TextKey, description: string) =>
    t.string({ nullable: true, description, resolve: ({ envelope }) => envelope[key] });
  const idType = (key: 'messageId' | 'correlationId') =>
    t.field({
      type: HeaderTypeEnum,
      nullable: true,
      description: `\`UUID\`, \`ULONG\` or \`BINARY\` for a \`${key}\` that is not text. A binary one is in hexadecimal.`,
      resolve: ({ envelope }) => envelope[`${key}Type`],
    });
  return {
    routingKey: text('routingKey', 'On RabbitMQ, the key that it was routed by.'),
    messageId: text('messageId', "The producer's own id, if it set one."),
    correlationId: text('correlationId', 'The correlation id.'),
    replyTo: text('replyTo', 'Where replies go.'),
    subject: text('subject', 'The AMQP subject, or the JMS type.'),
    groupId: text('groupId', 'The message group.'),
    contentType: text('contentType', "The body's media type."),
    contentEncoding: text('contentEncoding', "The body's encoding, such as gzip."),
    messageIdType: idType('messageId'),
    correlationIdType: idType('correlationId'),
    damage: t.string({
      nullable: true,
      description: 'How it differs from what was sent, where the broker damaged it or showed only a part.',
      resolve: ({ envelope }) => envelope.damage,
    }),
    groupSequence: t.field({
      type: 'BigInt',
      nullable: true,
      description: 'Its place in its group.',
      resolve: ({ envelope }) => envelope.groupSequence,
    }),
    sentAt: t.field({
      type: 'DateTime',
      nullable: true,
      description: "When it was sent, by the producer's clock.",
      resolve: ({ envelope }) => envelope.sentAt,
    }),
    priority: t.int({ nullable: true, description: 'Its priority.', resolve: ({ envelope }) => envelope.priority }),
    durable: t.boolean({
      nullable: true,
      description: 'Whether it was sent as durable.',
      resolve: ({ envelope }) => envelope.durable,
    }),
    headers: t.field({
      type: [HeaderObject],
      description: 'The properties that the producer set.',
      resolve: ({ envelope }) => envelope.headers,
    }),
    brokerHeaders: t.field({
      type: [HeaderObject],
      description: 'Message annotations, and what the broker or a client library added.',
      resolve: ({ envelope }) => envelope.brokerHeaders,
    }),
  };
}

export const CapturedMessage = builder.objectRef<TappedMessage>('CapturedMessage').implement({
  interfaces: [Node],
  description: 'A copy of a message that was sent to the tapped address, whether or not the address then took it.',
  fields: (t) => ({
    id: t.id({
      description: 'Opaque and unique.',
      resolve: ({ tap, position }) => entityId('CapturedMessage', tap.id, placeOf(tap, position.sequence)),
    }),
    cursor: t.string({
      description: 'The place just after this message.',
      resolve: ({ tap, position }) => encodeCursor(tap, position),
    }),
    capturedAt: t.expose('capturedAt', { type: 'DateTime', description: 'When Tapline stored it.' }),
    node: t.exposeString('node', { description: 'The node that it was copied on.' }),
    address: t.string({
      description: 'The tapped address or exchange.',
      resolve: ({ tap }) => sourceAddress(tap.spec),
    }),
    ...propertyFields(t as never),
    possibleDuplicate: t.boolean({
      description: 'True when it came again after an interruption, and Tapline cannot tell whether it had stored it.',
      resolve: ({ envelope }) => envelope.possibleDuplicate === true,
    }),
    masked: t.boolean({
      description: "Whether the tap's mask replaced a header, a property or a value in the body.",
      resolve: ({ envelope }) => envelope.maskedHeaders === true || envelope.maskedBody === true,
    }),
    body: t.field({ type: Body, description: 'The body.', resolve: (message) => message }),
  }),
});

findable(CapturedMessage.name, {
  rule: 'messagesById',
  async find([tapId = '', place = ''], { owned, history }) {
    const sequence = Number(/^\d{1,15}/.exec(place)?.[0]);
    const tap = sequence ? await owned.find(tapId) : undefined;
    const message = tap?.kind === 'TAP' && placeOf(tap, sequence) === place && (await history.message(tap, sequence));
    return message ? { ...message, tap } : null;
  },
});
