import { randomUUID } from 'node:crypto';
import { fromBase64 } from '../../message/header-values.ts';
import { invalid, type Maybe } from '../../model/input.ts';
import type { Envelope, Header, HeaderType, Message } from '../../model/message.ts';

export const TEXT_PROPERTIES = {
  messageId: 'Its id; a new UUID unless given.',
  correlationId: 'The correlation id.',
  replyTo: 'Where replies go.',
  subject: "The AMQP subject, the JMS type, or RabbitMQ's `type`.",
  groupId: 'The message group, on Artemis.',
  contentType: "The body's media type.",
  contentEncoding: "The body's encoding, such as gzip.",
} as const;

type TextProperty = keyof typeof TEXT_PROPERTIES;

export interface MessageInput extends Partial<Record<TextProperty, Maybe<string>>> {
  body: { text?: Maybe<string>; base64?: Maybe<string> };
  headers?: Maybe<readonly { name: string; type?: Maybe<HeaderType>; value?: Maybe<string> }[]>;
  priority?: Maybe<number>;
  durable?: Maybe<boolean>;
}

function wellFormed(field: string, text: string): string {
  if (/\p{Cs}/u.test(text)) throw invalid(field, 'holds half a surrogate pair, which is not text');
  return text;
}

function headersFrom(given: NonNullable<MessageInput['headers']>): Header[] {
  const names = new Set<string>();
  return given.map(({ name, type, value }, index) => {
    const field = `message.headers.${index}.name`;
    if (!name || names.has(name)) throw invalid(field, 'must be neither empty nor repeated');
    names.add(wellFormed(field, name));
    return { name, type: type ?? 'STRING', value: value ?? null };
  });
}

/** The message that a caller describes. */
export function composed(input: MessageInput): Message {
  const { text, base64 } = input.body;
  const isText = typeof text === 'string';
  const body = isText ? Buffer.from(wellFormed('message.body.text', text)) : fromBase64(base64 ?? '');
  if (!body) throw invalid('message.body.base64', 'is not base64');
  const envelope: Envelope = {
    messageId: randomUUID(),
    sentAt: Date.now(),
    durable: input.durable ?? true,
    headers: headersFrom(input.headers ?? []),
    brokerHeaders: [],
    bodyKind: isText ? 'TEXT' : 'BYTES',
    bodySize: body.length,
  };
  for (const key of Object.keys(TEXT_PROPERTIES) as TextProperty[]) {
    const value = input[key];
    if (typeof value === 'string') envelope[key] = wellFormed(`message.${key}`, value);
  }
  if (typeof input.priority === 'number') {
    if (input.priority < 0 || input.priority > 255) throw invalid('message.priority', 'must be from 0 to 255');
    envelope.priority = input.priority;
  }
  return { envelope, body };
}
