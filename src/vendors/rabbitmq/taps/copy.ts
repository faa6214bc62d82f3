import type { Message as AmqpMessage } from 'amqplib';
import type { Envelope, Header, Message } from '../../../model/message.ts';
import type { Properties } from './headers.ts';

const LATEST_DATE_MS = 8.64e15;
const ADDED_BY_BROKER = /^x-(?:death$|(?:first|last)-death-|delivery-count$|received-from$|shovelled|tapline-)/;
const SAME_NAMES = ['messageId', 'correlationId', 'replyTo', 'priority', 'contentType', 'contentEncoding'] as const;

/** Properties that have no field of their own. */
function otherProperties(exchange: string, properties: Properties): Header[] {
  const headers: Header[] = [];
  const add = (name: string, value: unknown): void => {
    if (value !== undefined) headers.push({ name, type: 'STRING', value: String(value) });
  };
  add('exchange', exchange);
  add('expiration', properties.expiration);
  add('user-id', properties.userId);
  add('app-id', properties.appId);
  return headers;
}

/** It runs for every message, so it assigns where spreading would cost several times as much. */
export function messageFrom(delivery: AmqpMessage, maxBodyBytes: number): Message {
  const { content, fields } = delivery;
  const properties = delivery.properties as unknown as Properties;
  const envelope: Envelope = {
    durable: properties.deliveryMode === 2,
    routingKey: fields.routingKey,
    headers: [],
    brokerHeaders: otherProperties(fields.exchange, properties),
    bodyKind: content.length > 0 ? 'BYTES' : 'EMPTY',
    bodySize: content.length,
  };
  for (const header of properties.headers)
    envelope[ADDED_BY_BROKER.test(header.name) ? 'brokerHeaders' : 'headers'].push(header);
  for (const name of SAME_NAMES) if (properties[name] !== undefined) envelope[name] = properties[name] as never;
  if (properties.type !== undefined) envelope.subject = properties.type;
  const sentAt = (properties.timestamp ?? Number.NaN) * 1000;
  if (sentAt <= LATEST_DATE_MS) envelope.sentAt = sentAt;
  if (content.length > maxBodyBytes) envelope.truncated = true;
  // The broker gives a message no id, so nothing can show whether this one was stored before.
  if (fields.redelivered) envelope.possibleDuplicate = true;
  // A copy, since a view would keep the whole of a large body, or of the socket's buffer, in memory.
  return { envelope, body: Buffer.from(content.subarray(0, maxBodyBytes)) };
}
