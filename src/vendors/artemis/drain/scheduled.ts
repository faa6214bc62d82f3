import { exec, execAs } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import type { TapNames } from '../taps/names.ts';
import type { Reading } from './reading.ts';

/** The broker goes through all scheduled copies for each one that is released by its id. */
const MAX_BY_ID = 500;
/** Releasing all at once also takes those that came since the reading, so the ring must have this much to spare. */
const LEAST_SPARE = 2000;

/**
 * A copy keeps its message's schedule, but ages from the send, and could expire before it is due. So it is released at
 * once. It then enters the ring, which would drop whatever it has no room for.
 */
export async function releaseScheduled(
  node: ArtemisNode,
  { address, queue }: TapNames,
  { scheduled, held }: Reading,
  ringSize: number,
): Promise<void> {
  const room = ringSize - (held - scheduled);
  if (scheduled === 0 || room <= 0) return;
  if (room - scheduled >= Math.max(scheduled, LEAST_SPARE))
    return node.writeTo((mbeans) => exec(mbeans.multicastQueue(address, queue), 'deliverScheduledMessages', ''));
  const { answers } = await node.query((mbeans) => ({
    list: exec(mbeans.multicastQueue(address, queue), 'listScheduledMessages'),
  }));
  const first = answers.list.value<{ messageID: unknown }[]>().slice(0, Math.min(room, MAX_BY_ID));
  const released = await node.writeEach((mbeans) =>
    first.map(({ messageID }) =>
      execAs(mbeans.multicastQueue(address, queue), 'deliverScheduledMessage', ['long'], [String(messageID)]),
    ),
  );
  for (const answer of released) answer.value();
}
