import { continued, Failure } from '../model/failure.ts';
import { type Hazard, hazard } from '../model/hazard.ts';
import { counted } from '../model/plural.ts';
import type { BrokerWrite, BulkOutcome } from '../model/queued.ts';

export const PAST_THE_CAP = 'Raise it, choose fewer, or pass `partial: true` to take the first so many.';

/** `matched` is null if it is only known to be over the cap. */
export function overCap(matched: number | null, maxMessages: number, remedy: string): Hazard {
  const found = matched === null ? 'More messages match' : `${matched} messages match, which is more`;
  return hazard('BLOCKING', 'OVER_CAP', `${found} than \`maxMessages\`, ${maxMessages}. ${remedy}`);
}

export function purgeHazards(queue: string, count: number): Hazard[] {
  const message = `${counted(count, 'message')} of queue ${JSON.stringify(queue)} will be deleted for good.`;
  return [hazard('HARMFUL', 'MESSAGES_LOST', message)];
}

/** A purge of a whole queue. `purge` tells of those that it takes, and gives how many of those counted it had to leave. */
export async function purged(
  write: BrokerWrite,
  step: string,
  purge: (onTaken: (count: number) => void) => Promise<number>,
  count: () => Promise<bigint>,
): Promise<BulkOutcome> {
  let [done, left] = [0, 0];
  try {
    await write(step, async () => {
      left = await purge((taken) => (done += taken));
    });
    return { done, left, messageCount: await count() };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const doubt = error.code === 'BROKER_UNREACHABLE' ? ', and may have taken more' : '';
    throw continued(error, `The purge had taken ${counted(done, 'message')}${doubt}.`);
  }
}
