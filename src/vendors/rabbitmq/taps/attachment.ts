import type { Dialer, Line } from './dialer.ts';
import { Inbox } from './inbox.ts';
import type { TapQueue } from './queues.ts';
import { Witness } from './witness.ts';

/** An auto-delete queue is to go with a gateway that is frozen or cut off, too. */
const AUTO_DELETE_HEARTBEAT_SECONDS = 2;

/** One queue, and the connection that consumes from it. */
export interface Attachment {
  queue: TapQueue;
  line: Line;
  inbox: Inbox;
  witness: Witness;
}

export async function attach(
  { dialer, maxBodyBytes }: { dialer: Dialer; maxBodyBytes: number },
  queue: TapQueue,
): Promise<Attachment> {
  const line = await dialer.open(queue.vhost, queue.settings.auto_delete ? AUTO_DELETE_HEARTBEAT_SECONDS : undefined);
  try {
    const inbox = new Inbox(line, maxBodyBytes);
    await inbox.consume(queue);
    return { queue, line, inbox, witness: new Witness(line) };
  } catch (error) {
    await line.close();
    throw dialer.failureOf(error);
  }
}
