import type { Replies } from 'amqplib';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { counted } from '../../../model/plural.ts';
import { dropsHead, limitOf, type QueueDetails, settingsOf } from './details.ts';

/** Each costs the messages at the head one of their 20 deliveries. */
const MAX_FAILED_READINGS = 4;

/** Why its messages may not go back in as copies. */
function whyNoCopies(queue: QueueDetails, messageCount: number, failedReadings: number): string | false {
  if (failedReadings >= MAX_FAILED_READINGS)
    return `could not be read to its end ${failedReadings} times in a row, so this gateway tries no more until it restarts`;
  const maxBytes = limitOf(queue, 'max-length-bytes');
  const isOver =
    messageCount > limitOf(queue, 'max-length') ||
    (messageCount > 0 && (queue.message_bytes_ready || Infinity) > maxBytes);
  return (
    isOver &&
    !dropsHead(queue) &&
    'is over its length limit, or not known to be under it, so it would not take back what is read'
  );
}

export function readingHazards(
  queue: QueueDetails,
  republishes: boolean,
  found: Replies.AssertQueue,
  failedReadings: number,
): Hazard[] {
  const { messageCount, consumerCount } = found;
  const it = `Queue ${JSON.stringify(queue.name)}`;
  if (consumerCount > 0 && queue.arguments?.['x-single-active-consumer']) {
    const message = `${it} has a single active consumer, which gets all its messages. Stop its consumers first.`;
    return [hazard('BLOCKING', 'MARKS_REDELIVERED', message)];
  }
  const obstacle = republishes && whyNoCopies(queue, messageCount, failedReadings);
  if (obstacle) {
    const message = `${it} ${obstacle}. Give it a policy with \`delivery-limit\` -1, so that a look needs no copies.`;
    return [hazard('BLOCKING', 'DELIVERY_LIMIT', message)];
  }
  const severity = consumerCount > 0 ? 'HARMFUL' : 'NOTICE';
  const others =
    consumerCount > 0
      ? ` It has ${counted(consumerCount, 'consumer')}. They may get messages out of order, and what they hold is not read.`
      : '';
  if (!republishes) {
    const order = queue.type === 'classic' ? 'in their order' : 'perhaps in another order';
    const message = `${it} cannot be browsed. Its messages are taken, and given back ${order}, marked as redelivered.`;
    return [hazard(severity, 'MARKS_REDELIVERED', message + others)];
  }
  const message = `${it} drops a message that is given back too often. So each is copied to the back of the queue, and removed once the copy is confirmed. The order is kept, but new arrivals mix in. A copy's age and delivery count start anew, and its exchange and user id move to headers. A message from AMQP 1.0 becomes one of AMQP 0-9-1: it loses its subject, the types of its ids, and its milliseconds. A crash can leave a batch there twice.`;
  return [hazard(severity, 'REPUBLISHES', message + others)];
}

export function targetHazards(queue: QueueDetails): Hazard[] {
  const has = (key: string): boolean => settingsOf(queue, key).length > 0;
  const dropsForGood = !has('dead-letter-exchange');
  const risks = [
    (!queue.durable || queue.auto_delete) && 'is not durable, or deletes itself, and the messages end with it',
    has('expires') && 'is deleted when nobody uses it, and the messages with it',
    has('message-ttl') && dropsForGood && 'drops messages that wait too long',
    has('max-length-bytes') && dropsHead(queue) && 'drops its oldest messages when it is full of bytes',
  ];
  const it = `Queue ${JSON.stringify(queue.name)}`;
  const hazards = risks.flatMap((risk) => (risk ? hazard('HARMFUL', 'TARGET_MAY_DROP', `${it} ${risk}.`) : []));
  if (!has('max-length') && !has('max-length-bytes')) return hazards;
  const effect = dropsHead(queue) ? "its producers' messages push the oldest out" : 'it refuses its producers';
  const message = `${it} has a length limit. If these messages fill it, the job stops, and ${effect}.`;
  return [...hazards, hazard('HARMFUL', 'TARGET_CAN_BLOCK', message)];
}
