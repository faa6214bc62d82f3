import { isUtf8 } from 'node:buffer';
import type { Envelope, Header, Message } from '../../../model/message.ts';
import { find } from './origin.ts';
import { setId } from './properties.ts';

const BOOKKEEPING = /^(?:__?AMQ_|__HDR_|JMS_AMQP_|NATIVE_MESSAGE_ID$|JMSXDeliveryCount$)/;
const MQTT_USER_PROPERTY = /^mqtt\.ordered\.user\.property\.(\d+)\.(.*)$/s;
/** `x-opt-jms-msg-type` of a CORE message that is neither text, bytes, map, stream nor object. */
export const UNTYPED = '0';

/** Whether a property of this name is the broker's or a client library's. */
export function isBookkeeping(name: string): boolean {
  return BOOKKEEPING.test(name);
}

/** Undoes what the broker did to a CORE, OpenWire, STOMP or MQTT message to deliver it over AMQP. */
export function undoConversion(message: Message): void {
  const { envelope } = message;
  const isMqtt = find(envelope.headers, 'mqtt.qos.level') !== undefined;
  const properties = envelope.headers;
  envelope.headers = [];
  // On a converted copy this annotation describes the tap's address.
  envelope.brokerHeaders = envelope.brokerHeaders.filter(({ name }) => name !== 'x-opt-jms-dest');
  for (const header of properties) {
    const { name } = header;
    if (name.startsWith('_AMQ_ORIG_')) continue;
    const isAdded = isBookkeeping(name) || (isMqtt && name.startsWith('mqtt.'));
    (isAdded ? envelope.brokerHeaders : envelope.headers).push(header);
  }

  const damage = conversionDamage(message);
  if (damage) envelope.damage = envelope.damage ? `${envelope.damage} ${damage}` : damage;

  const stompContentType = find(envelope.brokerHeaders, '_AMQ_CONTENT_TYPE')?.value;
  if (stompContentType) envelope.contentType ??= stompContentType;
  const openWireId = find(envelope.brokerHeaders, '__HDR_MESSAGE_ID');
  if (openWireId?.type === 'STRING' && openWireId.value) envelope.messageId = openWireId.value;
  // The broker gives every OpenWire message a sequence of 0.
  if (envelope.groupId === undefined && envelope.groupSequence === 0) delete envelope.groupSequence;
  if (isMqtt) undoMqttConversion(envelope);
}

function undoMqttConversion(envelope: Envelope): void {
  const userProperties: [position: number, header: Header][] = [];
  const flags: Header[] = [];
  for (const header of envelope.brokerHeaders) {
    const { name, value } = header;
    const [, position, userName] = MQTT_USER_PROPERTY.exec(name) ?? [];
    if (userName !== undefined) userProperties.push([Number(position), { ...header, name: userName }]);
    else flags.push(header);

    if (value === null) continue;
    if (name === 'mqtt.content.type') envelope.contentType = value;
    else if (name === 'mqtt.response.topic') envelope.replyTo = value;
    else if (name === 'mqtt.correlation.data') setCorrelationData(envelope, Buffer.from(value, 'base64'));
    else if (name === 'mqtt.payload.format.indicator' && value === '1' && envelope.bodyKind === 'BYTES') {
      envelope.bodyKind = 'TEXT';
    }
  }
  envelope.brokerHeaders = flags;
  for (const [, header] of userProperties.sort(([a], [b]) => a - b)) envelope.headers.push(header);
}

/** MQTT has only bytes for it, and most producers put text there. */
function setCorrelationData(envelope: Envelope, data: Buffer): void {
  if (isUtf8(data) && !/\p{Cc}/u.test(data.toString())) envelope.correlationId = data.toString();
  else setId(envelope, 'correlationId', { type: 'BINARY', value: data });
}

function conversionDamage({ envelope, body }: Message): string | null {
  const { brokerHeaders, bodyKind } = envelope;
  const sentSize = Number(find(brokerHeaders, '_AMQ_LARGE_SIZE')?.value ?? 0);
  const compressed = find(brokerHeaders, '_AMQ_LARGE_COMPRESSED')?.value === 'true';
  if (compressed && bodyKind === 'BYTES' && sentSize > 0 && sentSize !== envelope.bodySize) {
    return `The producer sent ${sentSize} bytes, compressed. The broker cut or padded them to ${envelope.bodySize}.`;
  }
  if (find(brokerHeaders, '__HDR_MESSAGE_ID') && hasReplacedCharacters(envelope, body)) {
    return 'A header or map value has U+FFFD, which the broker puts for NUL and characters above U+FFFF from OpenWire.';
  }
  if (find(brokerHeaders, 'x-opt-jms-msg-type')?.value !== UNTYPED) return null;
  if (body.toString('latin1', 0, 32).startsWith('Conversion to AMQP error')) {
    return 'The broker could not convert the body of this untyped CORE message, and put its error in its place.';
  }
  // A plain JMS Message is untyped too, but it has an id and never a body.
  if (envelope.messageId !== undefined && bodyKind === 'EMPTY' && sentSize === 0) return null;
  return 'The CORE message has no type, so the broker passed on at most a leading string of any body that it had.';
}

/** OpenWire writes these strings in Java's modified UTF-8, and the broker reads them as plain UTF-8. */
function hasReplacedCharacters({ headers, bodyKind }: Envelope, body: Buffer): boolean {
  return headers.some(({ value }) => value?.includes('\uFFFD')) || (bodyKind === 'MAP' && body.includes('\uFFFD'));
}
