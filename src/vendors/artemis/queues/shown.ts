import type { Header, HeaderType } from '../../../model/message.ts';
import type { QueuedMessage } from '../../../port/queues.ts';
import { isBookkeeping } from '../copy/converted.ts';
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

export function messageFrom(shown: ShownMessage, limit: number): QueuedMessage {
  const isAmqp = shown.protocol === 'AMQP';
  const envelope: QueuedMessage['envelope'] = {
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
  if (shown.userID) envelope.messageId = shown.userID;
  const sentAt = timeOf(shown.timestamp);
  if (sentAt !== null) envelope.sentAt = sentAt;

  // These are what the broker retries by. An AMQP producer's properties of the same names count for nothing.
  const marker = (name: string): string | null =>
    whole.get(isAmqp ? `messageAnnotations.x-opt-ORIG-${name}` : `_AMQ_ORIG_${name}`) ?? null;
  const [address, queue] = [marker('ADDRESS'), marker('QUEUE')];
  const hasExpired = whole.has(`${isAmqp ? 'extraProperties.' : ''}_AMQ_ACTUAL_EXPIRY`);
  const hints = { isCompressed: whole.has('_AMQ_LARGE_COMPRESSED'), hasContentType: 'contentType' in envelope };
  return {
    id: shown.messageID,
    envelope,
    cutHeaders,
    body: bodyFrom(shown, hints, limit),
    origin: address === null && queue === null ? null : { address, queue, reason: hasExpired ? 'expired' : null },
    redelivered: shown.redelivered,
    expiresAt: timeOf(shown.expiration),
  };
}
