import type { Message as AmqpMessage } from 'amqplib';
import { valueIn } from '../../../message/header-values.ts';
import { FieldReader, type Properties } from './headers.ts';
import { FIREHOSE } from './spec.ts';

/** A record has no property but its headers, so they follow the flags. */
const HEADERS_AT = 2;

/**
 * The delivery as a tap on the default exchange itself would have got it. The firehose's record has the message's body,
 * and its keys and properties as headers. It takes a connection that keeps the properties' bytes.
 */
export function unwrapped(delivery: AmqpMessage): AmqpMessage {
  if (delivery.fields.exchange !== FIREHOSE) return delivery;
  const { headers, bytes } = delivery.properties as unknown as Required<Properties>;
  const own = new FieldReader(bytes, HEADERS_AT).tableAt('properties');
  const text = (name: string): string | undefined => {
    const header = own.find((each) => each.name === name);
    return header?.type === 'BINARY'
      ? Buffer.from(`${header.value}`, 'base64').toString()
      : (header?.value ?? undefined);
  };
  // The broker writes every number as 32 bits with a sign, a timestamp too.
  const number = (name: string): number | undefined =>
    text(name) === undefined ? undefined : Number(text(name)) >>> 0;
  const properties = {
    contentType: text('content_type'),
    contentEncoding: text('content_encoding'),
    headers: new FieldReader(bytes, HEADERS_AT).tableAt('properties', 'headers'),
    deliveryMode: number('delivery_mode'),
    priority: number('priority'),
    correlationId: text('correlation_id'),
    replyTo: text('reply_to'),
    expiration: text('expiration'),
    messageId: text('message_id'),
    timestamp: number('timestamp'),
    type: text('type'),
    userId: text('user_id'),
    appId: text('app_id'),
  };
  // Those of CC and BCC follow.
  const [routingKey = ''] = JSON.parse(valueIn(headers, 'routing_keys') ?? '[]') as string[];
  return {
    ...delivery,
    fields: { ...delivery.fields, exchange: '', routingKey },
    properties,
  } as unknown as AmqpMessage;
}
