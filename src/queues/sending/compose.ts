import { randomUUID } from 'node:crypto';
import { fromBase64, valueOfHeader } from '../../message/header-values.ts';
import { invalid, type Maybe } from '../../model/input.ts';
import type { BodyKind, Envelope, Header, HeaderType, IdType, Message } from '../../model/message.ts';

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

/** All that a recording has of a message. */
export interface RecordedInput extends MessageInput {
  /** What its replay names it by. */
  reference: string;
  bodyKind: BodyKind;
  brokerHeaders?: MessageInput['headers'];
  routingKey?: Maybe<string>;
  messageIdType?: Maybe<HeaderType>;
  correlationIdType?: Maybe<HeaderType>;
  groupSequence?: Maybe<bigint>;
  sentAt?: Maybe<Date>;
}

function wellFormed(field: string, text: string): string {
  if (/\p{Cs}/u.test(text)) throw invalid(field, 'holds half a surrogate pair, which is not text');
  return text;
}

function headersFrom(given: NonNullable<MessageInput['headers']>, at: string): Header[] {
  const names = new Set<string>();
  return given.map(({ name, type, value }, index) => {
    const field = `${at}.headers.${index}.name`;
    if (!name || names.has(name)) throw invalid(field, 'must be neither empty nor repeated');
    names.add(wellFormed(field, name));
    return { name, type: type ?? 'STRING', value: value ?? null };
  });
}

/** The message that a caller describes. */
export function composed(input: MessageInput, at = 'message'): Message {
  const { text, base64 } = input.body;
  const isText = typeof text === 'string';
  const body = isText ? Buffer.from(wellFormed(`${at}.body.text`, text)) : fromBase64(base64 ?? '');
  if (!body) throw invalid(`${at}.body.base64`, 'is not base64');
  const envelope: Envelope = {
    messageId: randomUUID(),
    sentAt: Date.now(),
    durable: input.durable ?? true,
    headers: headersFrom(input.headers ?? [], at),
    brokerHeaders: [],
    bodyKind: isText ? 'TEXT' : 'BYTES',
    bodySize: body.length,
  };
  for (const key of Object.keys(TEXT_PROPERTIES) as TextProperty[]) {
    const value = input[key];
    if (typeof value === 'string') envelope[key] = wellFormed(`${at}.${key}`, value);
  }
  if (typeof input.priority === 'number') {
    if (input.priority < 0 || input.priority > 255) throw invalid(`${at}.priority`, 'must be from 0 to 255');
    envelope.priority = input.priority;
  }
  return { envelope, body };
}

function isSpelled(type: HeaderType, id: string): type is IdType {
  if (type === 'BINARY') return /^(?:[\da-f]{2})*$/i.test(id);
  return (type === 'UUID' || type === 'ULONG') && valueOfHeader({ name: '', type, value: id }) !== null;
}

/** As it was recorded: it gets no id or time that it did not have. */
export function recomposed(input: RecordedInput, at: string): Message {
  const { envelope, body } = composed(input, at);
  const { bodyKind, routingKey, groupSequence, sentAt } = input;
  if (bodyKind === 'EMPTY' && body.length > 0) throw invalid(`${at}.body`, 'must be empty, for the kind EMPTY');
  if (typeof groupSequence === 'bigint' && BigInt.asUintN(32, groupSequence) !== groupSequence)
    throw invalid(`${at}.groupSequence`, 'must fit 32 bits, unsigned');
  Object.assign(envelope, {
    bodyKind,
    messageId: input.messageId ?? undefined,
    sentAt: sentAt?.getTime(),
    routingKey: typeof routingKey === 'string' ? wellFormed(`${at}.routingKey`, routingKey) : undefined,
    groupSequence: typeof groupSequence === 'bigint' ? Number(groupSequence) : undefined,
    brokerHeaders: (input.brokerHeaders ?? []).map(({ name, type, value }) => ({
      name,
      type: type ?? 'STRING',
      value: value ?? null,
    })),
  });
  for (const key of ['messageId', 'correlationId'] as const) {
    const type = input[`${key}Type`];
    if (!type) continue;
    if (!isSpelled(type, envelope[key] ?? '?')) throw invalid(`${at}.${key}`, `is no id of the type ${type}`);
    envelope[`${key}Type`] = type;
  }
  return { envelope, body };
}
