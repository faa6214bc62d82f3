import type { Message as Delivery } from 'amqplib';
import { Alarm } from '../../../model/waiting.ts';
import type { Line } from '../taps/dialer.ts';

/** Takes up to so many from the head, unacknowledged. None means that the queue is empty. */
export type Fetch = (count: number) => Promise<Delivery[]>;

const QUIET_MS = 250;

/** Slow, but it is no consumer: the last one to leave deletes an auto-delete queue. */
export function singly({ channel }: Line, queue: string): Fetch {
  return async (count) => {
    const deliveries: Delivery[] = [];
    while (deliveries.length < count) {
      const delivery = await channel.get(queue, { noAck: false });
      if (!delivery) break;
      deliveries.push(delivery);
    }
    return deliveries;
  };
}

/** Each batch has a consumer of its own, whose prefetch is the count. So no message comes that was not asked for. */
export function inBatches({ channel }: Line, queue: string): Fetch {
  let prefetch = 0;
  return async (count) => {
    const [deliveries, alarm] = [[] as Delivery[], new Alarm()];
    if (prefetch !== count) await channel.prefetch(count);
    prefetch = count;
    const { consumerTag } = await channel.consume(queue, (delivery) => {
      if (!delivery || deliveries.push(delivery) === count) alarm.ring();
    });
    // Fewer come if others have expired or been taken. A delivery can be on its way while the queue is empty.
    for (let emptyAt = -1; deliveries.length < count; ) {
      await alarm.wait(QUIET_MS);
      if (deliveries.length === count || deliveries.length === emptyAt) break;
      if ((await channel.checkQueue(queue)).messageCount === 0) emptyAt = deliveries.length;
    }
    await channel.cancel(consumerTag);
    return deliveries;
  };
}
