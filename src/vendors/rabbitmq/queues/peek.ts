import { type Hazard, hazard } from '../../../model/hazard.ts';
import type { QueuedMessage } from '../../../port/queues.ts';
import { messageFrom, originOf } from '../taps/copy.ts';
import type { Line } from '../taps/dialer.ts';
import { readPropertiesExactly } from '../taps/headers.ts';

/** As the management API has it. The policy is missing until the statistics have the queue. */
export interface QueueDetails {
  name: string;
  type?: string;
  arguments?: Record<string, unknown>;
  effective_policy_definition?: Record<string, unknown>;
}

/** A look ends early once it holds this much. */
const MAX_HELD_BYTES = 16 * 1024 * 1024;

/** From 4.0 on, a quorum queue has a limit unless it is switched off with a negative one. */
function mayHaveDeliveryLimit(queue: QueueDetails, version: string): boolean {
  if (!queue.effective_policy_definition) return true;
  const limits = [queue.arguments?.['x-delivery-limit'], queue.effective_policy_definition['delivery-limit']].filter(
    (limit) => limit !== undefined,
  );
  return limits.length === 0 ? Number.parseInt(version, 10) >= 4 : limits.some((limit) => Number(limit) >= 0);
}

export function peekHazards(queue: QueueDetails, version: string): Hazard[] {
  const it = JSON.stringify(queue.name);
  if (queue.type !== 'classic' && mayHaveDeliveryLimit(queue, version)) {
    const message = `Quorum queue ${it} has a delivery limit, or its policy is not known yet. A look counts against the limit, and could drop a message. Tap its exchange, or set \`delivery-limit\` to -1.`;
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
    const { envelope, body } = messageFrom(delivery, maxBodyBytes);
    const { bodyKind: kind, bodySize, truncated = false } = envelope;
    messages.push({
      ...{ id: null, envelope, cutHeaders: [], expiresAt: null },
      body: { kind, bytes: body, rendering: null, size: bodySize, isCut: truncated },
      origin: originOf(delivery),
      redelivered: delivery.fields.redelivered,
    });
    held += bodySize;
    waiting = delivery.fields.messageCount;
  }
  return { messages, hasMore: waiting > 0 };
}
