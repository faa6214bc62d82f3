import { Failure } from '../model/failure.ts';
import { type Hazard, hazard } from '../model/hazard.ts';
import { counted } from '../model/plural.ts';
import type { BrokerWrite, BulkOutcome } from '../model/queued.ts';

/** `matched` is null if it is only known to be over the cap. */
export function overCap(matched: number | null, maxMessages: number, remedy: string): Hazard {
  const found = matched === null ? 'More messages match' : `${matched} messages match, which is more`;
  return hazard('BLOCKING', 'OVER_CAP', `${found} than \`maxMessages\`, ${maxMessages}. ${remedy}`);
}

export function purgeHazards(queue: string, count: number): Hazard[] {
  const message = `${counted(count, 'message')} of queue ${JSON.stringify(queue)} will be deleted for good.`;
  return [hazard('HARMFUL', 'MESSAGES_LOST', message)];
}

/** A purge of a whole queue, which chooses no messages and so leaves none of them. `purge` gives how many it took. */
export async function purged(
  write: BrokerWrite,
  step: string,
  purge: () => Promise<number>,
  count: () => Promise<bigint>,
): Promise<BulkOutcome> {
  let done: number | null = null;
  try {
    await write(step, async () => {
      done = await purge();
    });
    return { done: done ?? 0, left: 0, messageCount: await count() };
  } catch (error) {
    if (!(error instanceof Failure) || (done === null && error.code !== 'BROKER_UNREACHABLE')) throw error;
    const fate = done === null ? 'The queue may have been purged.' : `The purge had taken ${counted(done, 'message')}.`;
    throw new Failure(error.code, `${error.message} ${fate}`, { cause: error });
  }
}
