import type { Options } from 'amqplib';
import type { AmqpValue } from '../../../message/amqp/value.ts';
import { misspelt, valueIn, valueOfHeader } from '../../../message/header-values.ts';
import type { Envelope, Header, Message } from '../../../model/message.ts';

const TAGS: Partial<Record<AmqpValue['type'], string>> = {
  ...{ BYTE: 'int8', UBYTE: 'uint8', SHORT: 'int16', USHORT: 'uint16', INT: 'int32', UINT: 'uint32' },
  ...{ LONG: 'int64', FLOAT: 'float', DOUBLE: 'double' },
};
const SHORT_TEXTS = ['messageId', 'correlationId', 'replyTo', 'subject', 'contentType', 'contentEncoding'] as const;
export const MAX_SHORT_TEXT = 255;
/** They have to fit one frame, and amqplib's buffer. */
const MAX_HEADER_BYTES = 60 * 1024;

/** In amqplib's notation; undefined for what AMQP 0-9-1 has no type for. */
function fieldOf(item: AmqpValue): unknown {
  switch (item.type) {
    case 'NULL':
    case 'BOOLEAN':
    case 'STRING':
    case 'BINARY':
      return item.value;
    case 'TIMESTAMP':
      return item.value >= 0n ? { '!': 'timestamp', value: item.value / 1000n } : undefined;
    case 'LIST':
      return item.value.map(fieldOf);
    case 'MAP':
      return { '!': 'table', value: Object.fromEntries(item.value.map(([key, each]) => [key.value, fieldOf(each)])) };
    default: {
      // The broker closes the connection of whoever sends NaN or an infinity.
      const isCarried = TAGS[item.type] && Number.isFinite(Number(item.value));
      return isCarried ? { '!': TAGS[item.type], value: item.value } : undefined;
    }
  }
}

function decimalOf(text: string | null): unknown {
  const [, whole, fraction = ''] = /^(-?\d{1,10})(?:\.(\d{1,255}))?$/.exec(text ?? '') ?? [];
  const digits = Number(`${whole}${fraction}`);
  return digits === (digits | 0)
    ? { '!': 'decimal', value: { places: fraction.length, digits: digits >>> 0 } }
    : undefined;
}

function hasLongKey(item: AmqpValue): boolean {
  if (item.type === 'LIST') return item.value.some(hasLongKey);
  return item.type === 'MAP' && item.value.some(([key, each]) => isLong(String(key.value)) || hasLongKey(each));
}

export function headerField(header: Header): unknown {
  if (header.type === 'DECIMAL') return decimalOf(header.value);
  const value = valueOfHeader(header);
  return value && !isLong(header.name) && !hasLongKey(value) ? fieldOf(value) : undefined;
}

export function isLong(text: string | undefined): boolean {
  return Buffer.byteLength(text ?? '') > MAX_SHORT_TEXT;
}

const appIdOf = ({ brokerHeaders }: Envelope): string | undefined => valueIn(brokerHeaders, 'app-id') ?? undefined;

export function obstacleTo({ envelope }: Message): string | null {
  const bad = envelope.headers.find((header) => headerField(header) === undefined);
  if (bad) return misspelt(bad);
  if (Buffer.byteLength(JSON.stringify(envelope.headers)) > MAX_HEADER_BYTES) return 'The headers are over 60 KiB.';
  if (envelope.groupId !== undefined) return 'RabbitMQ has no `groupId`.';
  if (isLong(envelope.routingKey)) return `The routing key is over ${MAX_SHORT_TEXT} bytes.`;
  if (isLong(appIdOf(envelope))) return `\`app-id\` is over ${MAX_SHORT_TEXT} bytes.`;
  if (envelope.sentAt !== undefined && envelope.sentAt < 0) return 'RabbitMQ has no time before 1970.';
  const long = SHORT_TEXTS.find((field) => isLong(envelope[field]));
  return long ? `\`${long}\` is over ${MAX_SHORT_TEXT} bytes.` : null;
}

/** With no expiry. Check `obstacleTo` first. */
export function publishOptions(envelope: Envelope): Options.Publish {
  const { messageId, correlationId, replyTo, contentType, contentEncoding, priority, sentAt } = envelope;
  return {
    ...{ messageId, correlationId, replyTo, contentType, contentEncoding, priority },
    type: envelope.subject,
    appId: appIdOf(envelope),
    timestamp: sentAt === undefined ? undefined : Math.floor(sentAt / 1000),
    persistent: envelope.durable === true,
    headers: Object.fromEntries(envelope.headers.map((header) => [header.name, headerField(header)])),
    mandatory: true,
  };
}
