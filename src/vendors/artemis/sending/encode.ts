import { readValue } from '../../../message/amqp/reader.ts';
import { type AmqpEntry, type AmqpValue, CODE, unlessMalformed } from '../../../message/amqp/value.ts';
import { sized, writeValue } from '../../../message/amqp/writer.ts';
import { misspelt, valueOfHeader } from '../../../message/header-values.ts';
import type { Envelope, Header, IdType, Message } from '../../../model/message.ts';
import { UNTYPED } from '../copy/converted.ts';
import { JAVA_OBJECT } from '../copy/copy.ts';
import { find } from '../copy/origin.ts';
import type { RoutingType } from '../inventory/model.ts';

const SECTION = { header: 0x70, annotations: 0x72, properties: 0x73, application: 0x74, data: 0x75, value: 0x77 };
/** They tell a JMS client how to read the body and the reply address. Other annotations can steer the broker. */
const KEPT_ANNOTATIONS = ['x-opt-jms-msg-type', 'x-opt-jms-reply-to'];
export const NULL: AmqpValue = { type: 'NULL', value: null };

export function section(kind: keyof typeof SECTION, content: Buffer): Buffer {
  return Buffer.concat([Buffer.from([CODE.DESCRIBED, CODE.SMALL_ULONG, SECTION[kind]]), content]);
}

function optional(type: Header['type'], value: string | number | boolean | undefined): AmqpValue {
  return (value !== undefined && valueOfHeader({ name: '', type, value: String(value) })) || NULL;
}

function id(text: string | undefined, type: IdType | undefined): AmqpValue {
  return type === 'BINARY' ? { type, value: Buffer.from(text ?? '', 'hex') } : optional(type ?? 'STRING', text);
}

function propertiesOf(envelope: Envelope, address: string): AmqpValue[] {
  return [
    id(envelope.messageId, envelope.messageIdType),
    NULL,
    optional('STRING', address),
    optional('STRING', envelope.subject),
    optional('STRING', envelope.replyTo),
    id(envelope.correlationId, envelope.correlationIdType),
    optional('SYMBOL', envelope.contentType),
    optional('SYMBOL', envelope.contentEncoding),
    NULL,
    optional('TIMESTAMP', envelope.sentAt),
    optional('STRING', envelope.groupId),
    optional('UINT', envelope.groupSequence),
  ];
}

function table(keyType: 'STRING' | 'SYMBOL', headers: readonly Header[]): Buffer {
  const value = headers.map((each): AmqpEntry => [{ type: keyType, value: each.name }, valueOfHeader(each) ?? NULL]);
  return writeValue({ type: 'MAP', value });
}

function isEncodedValue({ bodyKind, contentType }: Envelope): boolean {
  return bodyKind === 'MAP' || bodyKind === 'LIST' || (bodyKind === 'OBJECT' && contentType !== JAVA_OBJECT);
}

/** A null value is a text message without text to a JMS consumer, so a message with no body has no section for one. */
function emptyBody({ brokerHeaders }: Envelope): Buffer {
  const isPlain = find(brokerHeaders, 'x-opt-jms-msg-type')?.value === UNTYPED;
  return isPlain ? Buffer.alloc(0) : section('value', writeValue(NULL));
}

export function bodyOf({ envelope, body }: Message): Buffer {
  if (isEncodedValue(envelope)) return section('value', body);
  if (envelope.bodyKind === 'EMPTY') return emptyBody(envelope);
  return envelope.bodyKind === 'TEXT'
    ? section('value', sized(CODE.STRING32, body))
    : section('data', sized(CODE.BINARY32, body));
}

function isOneValue(bytes: Buffer): boolean {
  return unlessMalformed(() => readValue(bytes)) !== null;
}

export function obstacleTo({ envelope, body }: Message): string | null {
  const bad = envelope.headers.find((header) => valueOfHeader(header) === null);
  if (bad) return misspelt(bad);
  if (/[^\x20-\x7e]/.test(`${envelope.contentType ?? ''}${envelope.contentEncoding ?? ''}`)) {
    return 'The content type and encoding must be printable ASCII.';
  }
  return isEncodedValue(envelope) && !isOneValue(body) ? 'The body is not one AMQP value.' : null;
}

/** As AMQP 1.0, with no expiry. Check `obstacleTo` first. */
export function encodeMessage(message: Message, address: string, routingType: RoutingType): Buffer {
  const { envelope } = message;
  const annotations = envelope.brokerHeaders.filter(({ name }) => KEPT_ANNOTATIONS.includes(name));
  // On 2.40 the link's capability is not enough: an address with both types would route to both.
  annotations.push({ name: 'x-opt-routing-type', type: 'BYTE', value: routingType === 'ANYCAST' ? '1' : '0' });
  const header = [optional('BOOLEAN', envelope.durable), optional('UBYTE', envelope.priority)];
  return Buffer.concat([
    section('header', writeValue({ type: 'LIST', value: header })),
    section('annotations', table('SYMBOL', annotations)),
    section('properties', writeValue({ type: 'LIST', value: propertiesOf(envelope, address) })),
    section('application', table('STRING', envelope.headers)),
    bodyOf(message),
  ]);
}
