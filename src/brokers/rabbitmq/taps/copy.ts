import type { ConsumeMessage } from 'amqplib';
import type { Envelope, Header, Message } from '../../../model/message.ts';

const LATEST_DATE_MS = 8.64e15;
const ADDED_BY_BROKER = /^x-(?:death$|(?:first|last)-death-|delivery-count$|received-from$|shovelled)/;

/** Properties that have no field of their own. */
function otherProperties({ fields, properties }: ConsumeMessage): Header[] {
  const { expiration, userId, appId } = properties;
  return Object.entries({ exchange: fields.exchange, expiration, 'user-id': userId, 'app-id': appId })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ({ name, type: 'STRING', value: String(value) }));
}

export function messageFrom(delivery: ConsumeMessage, headers: readonly Header[], maxBodyBytes: number): Message {
  const { content, fields, properties } = delivery;
  const { messageId, correlationId, replyTo, priority, contentType, contentEncoding, timestamp } = properties;
  const optional = {
    messageId,
    correlationId,
    replyTo,
    priority,
    contentType,
    contentEncoding,
    subject: properties.type,
  };
  const sentAt = timestamp * 1000;
  const envelope: Envelope = {
    ...Object.fromEntries(Object.entries(optional).filter(([, value]) => value !== undefined)),
    ...(sentAt <= LATEST_DATE_MS && { sentAt }),
    durable: properties.deliveryMode === 2,
    routingKey: fields.routingKey,
    headers: headers.filter(({ name }) => !ADDED_BY_BROKER.test(name)),
    brokerHeaders: [...otherProperties(delivery), ...headers.filter(({ name }) => ADDED_BY_BROKER.test(name))],
    bodyKind: content.length > 0 ? 'BYTES' : 'EMPTY',
    bodySize: content.length,
    ...(content.length > maxBodyBytes && { truncated: true }),
    // The broker gives a message no id, so nothing can show whether this one was stored before.
    ...(fields.redelivered && { possibleDuplicate: true }),
  };
  // A copy, since a view would keep the whole of a large body, or of the socket's buffer, in memory.
  return { envelope, body: Buffer.from(content.subarray(0, maxBodyBytes)) };
}
