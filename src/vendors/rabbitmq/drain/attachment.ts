import type { Dialer, Line } from '../taps/dialer.ts';
import type { TapQueue } from '../taps/queues.ts';
import { Witness } from '../taps/witness.ts';
import { Receiver } from './receiver.ts';

/** An auto-delete queue is to go with a gateway that is frozen or cut off, too. */
const AUTO_DELETE_HEARTBEAT_SECONDS = 2;

/** One queue, and the connection that consumes from it. */
export interface Attachment {
  queue: TapQueue;
  line: Line;
  receiver: Receiver;
  witness: Witness;
}

export async function attach(
  { dialer, maxBodyBytes }: { dialer: Dialer; maxBodyBytes: number },
  queue: TapQueue,
): Promise<Attachment> {
  const line = await dialer.open(queue.vhost, queue.settings.auto_delete ? AUTO_DELETE_HEARTBEAT_SECONDS : undefined);
  try {
    const receiver = new Receiver(line, maxBodyBytes);
    await receiver.consume(queue);
    return { queue, line, receiver, witness: new Witness(line) };
  } catch (error) {
    await line.close();
    throw dialer.failureOf(error);
  }
}
