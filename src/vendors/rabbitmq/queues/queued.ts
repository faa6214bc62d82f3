import type { Message as Delivery } from 'amqplib';
import { originOf } from '../../../message/origin.ts';
import type { QueuedMessage } from '../../../port/queues.ts';
import { lastDeath } from '../death.ts';
import { messageFrom } from '../taps/copy.ts';

export function queuedFrom(delivery: Delivery, maxBodyBytes: number): QueuedMessage {
  const { envelope, body } = messageFrom(delivery, maxBodyBytes);
  // A look marks every message as redelivered.
  if (envelope.possibleDuplicate) delete envelope.possibleDuplicate;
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
