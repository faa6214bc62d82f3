import { toHeader, toText } from '../../../message/amqp/spelling.ts';
import type { AmqpValue } from '../../../message/amqp/value.ts';
import type { Envelope } from '../../../model/message.ts';

const DEFAULT_PRIORITY = 4;
/** The range of a JavaScript date. */
const MAX_TIME = 8_640_000_000_000_000n;

/**
 * Fills the envelope from the fields of the AMQP header and properties.
 * `to`, `ttl` and `absolute-expiry-time` are left out: on a copy they are the tap's, not the producer's.
 */
export function setProperties(envelope: Envelope, header: AmqpValue[], properties: AmqpValue[]): void {
  const [durable, priority] = header;
  envelope.durable = durable?.value === true;
  envelope.priority = priority?.type === 'UBYTE' ? priority.value : DEFAULT_PRIORITY;

  const [messageId, userId, , subject, replyTo, correlationId, contentType, contentEncoding, , created] = properties;
  const [groupId, groupSequence, replyToGroupId] = properties.slice(10);
  if (isSet(messageId)) setId(envelope, 'messageId', messageId);
  if (isSet(correlationId)) setId(envelope, 'correlationId', correlationId);
  if (isSet(subject)) envelope.subject = toText(subject);
  if (isSet(replyTo)) envelope.replyTo = toText(replyTo);
  if (isSet(contentType)) envelope.contentType = toText(contentType);
  if (isSet(contentEncoding)) envelope.contentEncoding = toText(contentEncoding);
  if (isSet(groupId)) envelope.groupId = toText(groupId);
  if (groupSequence?.type === 'UINT') envelope.groupSequence = groupSequence.value;
  if (isSet(userId)) envelope.brokerHeaders.push(toHeader('user-id', userId));
  if (isSet(replyToGroupId)) envelope.brokerHeaders.push(toHeader('reply-to-group-id', replyToGroupId));
  if (created?.type === 'TIMESTAMP' && created.value >= -MAX_TIME && created.value <= MAX_TIME) {
    envelope.sentAt = Number(created.value);
  } else if (isSet(created)) {
    envelope.brokerHeaders.push(toHeader('creation-time', created));
  }
}

export function setId(envelope: Envelope, field: 'messageId' | 'correlationId', id: AmqpValue): void {
  envelope[field] = id.type === 'BINARY' ? id.value.toString('hex') : toText(id);
  if (id.type === 'BINARY' || id.type === 'UUID' || id.type === 'ULONG') envelope[`${field}Type`] = id.type;
}

function isSet(field: AmqpValue | undefined): field is AmqpValue {
  return field !== undefined && field.type !== 'NULL';
}
