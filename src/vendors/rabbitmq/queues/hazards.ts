import type { Replies } from 'amqplib';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { counted } from '../../../model/plural.ts';
import { dropsHead, limitOf, type QueueDetails, settingsOf } from './details.ts';

export function readingHazards(queue: QueueDetails, republishes: boolean, found: Replies.AssertQueue): Hazard[] {
  const { messageCount, consumerCount } = found;
  const it = `Queue ${JSON.stringify(queue.name)}`;
  if (consumerCount > 0 && queue.arguments?.['x-single-active-consumer']) {
    const message = `${it} has a single active consumer, which gets all its messages. Stop its consumers first.`;
    return [hazard('BLOCKING', 'MARKS_REDELIVERED', message)];
  }
  if (republishes && !dropsHead(queue) && messageCount > limitOf(queue, 'max-length')) {
    const message = `${it} is over its length limit, so it would not take back what is read. Raise \`max-length\` first.`;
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
  const message = `${it} drops a message that is given back too often. So each is copied to the back of the queue, and removed once the copy is confirmed. The order is kept, but new arrivals mix in. A message's age and delivery count start anew, one from AMQP 1.0 becomes AMQP 0-9-1, and a crash can leave a batch there twice.`;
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
