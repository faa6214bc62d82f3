import type { Message as Delivery } from 'amqplib';
import { originOf } from '../../../message/origin.ts';
import type { Header } from '../../../model/message.ts';
import { KEPT_PREFIX } from '../../../model/tap.ts';
import type { QueuedMessage } from '../../../port/queues.ts';
import { lastDeath } from '../death.ts';
import { messageFrom } from '../taps/copy.ts';

const ROUTING_HEADERS = ['CC', 'BCC'];

/** An AMQP 1.0 client can set these to anything, but the broker takes only a list over AMQP 0-9-1. */
export const isUnsendable = ({ name, type }: Header): boolean => ROUTING_HEADERS.includes(name) && type !== 'LIST';

export function queuedFrom(delivery: Delivery, maxBodyBytes: number): QueuedMessage {
  const { envelope, body } = messageFrom(delivery, maxBodyBytes);
  // A look marks every message as redelivered.
  if (envelope.possibleDuplicate) delete envelope.possibleDuplicate;
  // A copy has them under other names, and has to read as its original did.
  for (const name of ROUTING_HEADERS) {
    const kept = envelope.brokerHeaders.find((each) => each.name === KEPT_PREFIX + name);
    if (kept) envelope.headers.push({ ...kept, name });
  }
  const death = lastDeath(envelope.brokerHeaders);
  const { routingKey, redelivered } = delivery.fields;
  const mark = JSON.stringify([routingKey, death?.queue, death?.reason, death?.at]);
  return {
    envelope,
    body,
    id: null,
    mark,
    glimpse: null,
    origin: originOf(envelope, death),
    redelivered,
    expiresAt: null,
  };
}
