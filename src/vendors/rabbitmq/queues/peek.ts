import { type Hazard, hazard } from '../../../model/hazard.ts';
import type { QueuedMessage } from '../../../port/queues.ts';
import type { Line } from '../taps/dialer.ts';
import { readPropertiesExactly } from '../taps/headers.ts';
import { countsReturns, type QueueDetails } from './details.ts';
import { queuedFrom } from './queued.ts';

/** A look ends early once it holds this much. */
const MAX_HELD_BYTES = 16 * 1024 * 1024;

export function peekHazards(queue: QueueDetails, version: string): Hazard[] {
  const it = JSON.stringify(queue.name);
  if (countsReturns(queue, version)) {
    const message = `Quorum queue ${it} has a delivery limit, or its policy is not known yet. A peek counts against the limit, and could drop a message. Use summariseQueue or queueMessages.`;
    return [hazard('BLOCKING', 'DELIVERY_LIMIT', message)];
  }
  const order = queue.type === 'classic' ? '' : ' A quorum queue may put them back behind the others.';
  const message = `RabbitMQ cannot browse. Tapline takes the messages of ${it} and gives them back, so consumers can overtake them meanwhile, and get them marked as redelivered.${order}`;
  return [hazard('HARMFUL', 'MARKS_REDELIVERED', message)];
}

/** Nothing is acknowledged, so the broker takes all back when the channel ends, however it ends. */
export async function peek(
  { model, channel }: Line,
  queue: string,
  size: number,
  maxBodyBytes: number,
): Promise<{ messages: QueuedMessage[]; hasMore: boolean }> {
  readPropertiesExactly(model);
  const messages: QueuedMessage[] = [];
  let waiting = (await channel.checkQueue(queue)).messageCount;
  for (let held = 0; waiting > 0 && messages.length < size && held < MAX_HELD_BYTES; ) {
    const delivery = await channel.get(queue, { noAck: false });
    if (!delivery) return { messages, hasMore: false };
    const message = queuedFrom(delivery, maxBodyBytes);
    messages.push(message);
    held += message.envelope.bodySize;
    waiting = delivery.fields.messageCount;
  }
  return { messages, hasMore: waiting > 0 };
}
