import { Failure, messageOf } from '../../../model/failure.ts';
import type { RabbitNode } from '../node.ts';
import { Dialer } from '../taps/dialer.ts';

/** Whether it has no ready message and no consumer, from the queue itself and not from the statistics. */
export async function isIdleNow(node: RabbitNode, vhost: string, queue: string): Promise<boolean> {
  try {
    const line = await new Dialer(node).open(vhost);
    const { messageCount, consumerCount } = await line.channel.checkQueue(queue).finally(line.close);
    return messageCount + consumerCount === 0;
  } catch (cause) {
    throw new Failure('REFUSED', `It was kept, because it could not be counted: ${messageOf(cause)}`, { cause });
  }
}
