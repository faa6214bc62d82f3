import { originOf } from '../../../message/origin.ts';
import type { Envelope, Header, HeaderType } from '../../../model/message.ts';
import type { QueuedMessage } from '../../../port/queues.ts';
import { isBookkeeping } from '../copy/converted.ts';
import { addressPart } from '../places.ts';
import { bodyFrom, type ShownBody, uncut } from './shown-body.ts';

const TABLES = {
  StringProperties: 'STRING',
  BooleanProperties: 'BOOLEAN',
  ByteProperties: 'BYTE',
  ShortProperties: 'SHORT',
  IntProperties: 'INT',
  LongProperties: 'LONG',
  FloatProperties: 'FLOAT',
  DoubleProperties: 'DOUBLE',
} as const satisfies Record<string, HeaderType>;

/** One message of `browse`. */
export interface ShownMessage extends ShownBody, Partial<Record<keyof typeof TABLES, Record<string, unknown> | null>> {
  messageID: string;
  userID: string;
  durable: boolean;
  priority: number;
  redelivered: boolean;
  timestamp: number | bigint;
  expiration: number | bigint;
  persistentSize: number;
}

/** As management shows it, with what is needed to ask for the whole of it. */
export interface ListedMessage extends QueuedMessage {
  id: string;
  listing: {
    isAmqp: boolean;
    /** Whether the broker is sure to deliver it over AMQP. If that fails, it dead-letters the message. */
    isConvertible: boolean;
    /** As a selector's `AMQUserID` has it. */
    userId: string | null;
    originalId: string | null;
    originalQueue: string | null;
    timestamp: string;
    size: number;
  };
}

/** The names of the properties that have a field of their own: on an AMQP message, and on any other. */
const FIELDS = {
  correlationId: ['properties.correlationId', 'JMSCorrelationID'],
  replyTo: ['properties.replyTo', 'JMSReplyTo'],
  subject: ['properties.subject', 'JMSType'],
  groupId: ['properties.groupId', '_AMQ_GROUP_ID'],
  contentType: ['properties.contentType', '_AMQ_CONTENT_TYPE'],
  contentEncoding: ['properties.contentEncoding', 'JMS_AMQP_ContentEncoding'],
} as const;

const PRODUCERS = 'applicationProperties.';
const LATEST_DATE_MS = 8.64e15;

const timeOf = (ms: number | bigint): number | null => (ms > 0 && ms <= LATEST_DATE_MS ? Number(ms) : null);

const IN_PART = 'Only management could show this message. It leaves out binary headers, and cuts long values.';
const [UNTYPED, OBJECT, TEXT, BYTES, MAP] = [0, 2, 3, 4, 5];

/**
 * Conversion fails for a stream with bytes in it, an object message with no object, and a body that is not of its type.
 * A JMS client, which gives each message an id, writes none of the last sort, and management has read a small text.
 */
function isConvertible({ type, userID, largeMessage, BodyPreview }: ShownMessage): boolean {
  if (type === BYTES || type === UNTYPED || (type === TEXT && !largeMessage)) return true;
  return [TEXT, MAP, OBJECT].includes(type) && userID !== '' && (largeMessage || Boolean(BodyPreview?.length));
}

export function messageFrom(shown: ShownMessage, limit: number): ListedMessage {
  const isAmqp = shown.protocol === 'AMQP';
  const envelope: Envelope = {
    bodyKind: 'BYTES',
    bodySize: 0,
    damage: IN_PART,
    headers: [],
    brokerHeaders: [],
    durable: shown.durable,
    priority: shown.priority,
  };
  const cutHeaders: string[] = [];
  const whole = new Map<string, string>();
  for (const [table, type] of Object.entries(TABLES)) {
    for (const [key, given] of Object.entries(shown[table as keyof typeof TABLES] ?? {})) {
      const { text: value, isCut } = uncut(String(given), limit);
      const field = (Object.keys(FIELDS) as (keyof typeof FIELDS)[]).find(
        (each) => FIELDS[each][isAmqp ? 0 : 1] === key,
      );
      const header: Header = { name: field ?? (isAmqp ? key.slice(key.indexOf('.') + 1) : key), type, value };
      if (isCut) cutHeaders.push(header.name);
      else whole.set(key, value);
      if (field) envelope[field] = value;
      else if (isAmqp ? key.startsWith(PRODUCERS) : !isBookkeeping(key)) envelope.headers.push(header);
      else envelope.brokerHeaders.push(header);
    }
  }
  for (const list of [envelope.headers, envelope.brokerHeaders]) list.sort((a, b) => (a.name < b.name ? -1 : 1));
  // Management puts `ID:` before each id. Only a CORE message's has it when it is delivered.
  const givenId = whole.get('__HDR_MESSAGE_ID') ?? shown.userID.slice(isAmqp ? 'ID:'.length : 0);
  if (givenId) envelope.messageId = givenId;
  const sentAt = timeOf(shown.timestamp);
  if (sentAt !== null) envelope.sentAt = sentAt;

  // These are what the broker retries by. An AMQP producer's properties of the same names count for nothing.
  const marker = (name: string): string | null =>
    whole.get(isAmqp ? `messageAnnotations.x-opt-ORIG-${name}` : `_AMQ_ORIG_${name}`) ?? null;
  const [address, queue] = [marker('ADDRESS'), marker('QUEUE')];
  const hasExpired = whole.has(`${isAmqp ? 'extraProperties.' : ''}_AMQ_ACTUAL_EXPIRY`);
  const hints = { isCompressed: whole.has('_AMQ_LARGE_COMPRESSED'), hasContentType: 'contentType' in envelope };
  const { kind, bytes, rendering, size, isCut } = bodyFrom(shown, hints, limit);
  Object.assign(
    envelope,
    { bodyKind: kind ?? 'BYTES', bodySize: size ?? bytes?.length ?? 0 },
    isCut && { truncated: true },
  );
  const marked =
    address === null && queue === null
      ? null
      : { address: address && addressPart(address), queue, reason: hasExpired ? 'expired' : null };
  return {
    id: shown.messageID,
    mark: null,
    envelope,
    body: bytes ?? Buffer.alloc(0),
    glimpse: { kind, hasBytes: bytes !== null, rendering, size, cutHeaders },
    origin: originOf(envelope, marked),
    listing: {
      isAmqp,
      isConvertible: isAmqp || isConvertible(shown),
      userId: shown.userID.replace(/^ID:(?=ID:)/, '') || null,
      originalId: marker(isAmqp ? 'MESSAGE-ID' : 'MESSAGE_ID'),
      originalQueue: queue,
      timestamp: String(shown.timestamp),
      size: shown.persistentSize,
    },
    redelivered: shown.redelivered,
    expiresAt: timeOf(shown.expiration),
  };
}
