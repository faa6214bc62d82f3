import { continued, Failure } from '../model/failure.ts';
import { type Hazard, hazard } from '../model/hazard.ts';
import { counted } from '../model/plural.ts';
import type { PreparedBulk, QueuedMessage, Selection } from './queues.ts';

/** `matched` is null if it is only known to be over the cap. */
export function overCap(matched: number | null, maxMessages: number, remedy: string): Hazard {
  const found = matched === null ? 'More messages match' : `${matched} messages match, which is more`;
  return hazard('BLOCKING', 'OVER_CAP', `${found} than \`maxMessages\`, ${maxMessages}. ${remedy}`);
}

export function purgeHazards(queue: string, count: number): Hazard[] {
  const message = `${counted(count, 'message')} of queue ${JSON.stringify(queue)} will be deleted for good.`;
  return [hazard('HARMFUL', 'MESSAGES_LOST', message)];
}

/** Past this, taking them one by one would hold a request for many minutes. */
export const MAX_PURGED = 100_000;
export const AT_ONCE =
  'To have the broker purge whatever the queue holds by then, pass `atOnce: true` and no `maxMessages`.';

export interface WholePurge {
  /** In words, for the audit trail. */
  step: string;
  queue: string;
  count: number;
  /** Tells of those that it takes, and gives how many of those counted it had to leave. */
  purge(onTaken: (count: number) => void): Promise<number>;
  countAfter(): Promise<bigint>;
}

function sizeHazards(count: number, { maxMessages, isAtOnce }: Selection): Hazard[] {
  if (isAtOnce)
    return [hazard('NOTICE', 'TAKES_NEWER_MESSAGES', 'Whatever arrives until the purge runs is deleted too.')];
  if (count > maxMessages) return [overCap(count, maxMessages, `Raise it. ${AT_ONCE}`)];
  const message = `A purge keeps to its count for ${MAX_PURGED} messages at most, and the queue has ${count}. ${AT_ONCE}`;
  return count > MAX_PURGED ? [hazard('BLOCKING', 'OVER_CAP', message)] : [];
}

export function preparedPurge(
  { step, queue, count, purge, countAfter }: WholePurge,
  selection: Selection,
  hazards: readonly Hazard[] = [],
): PreparedBulk {
  const taken = selection.isAtOnce ? count : Math.min(count, selection.maxMessages);
  return {
    tally: { count: taken, matched: count, skipped: 0, missingIds: [], targets: [] },
    hazards: [...sizeHazards(count, selection), ...purgeHazards(queue, count), ...hazards],
    reaches: [],
    async carryOut(write) {
      let [done, left] = [0, 0];
      try {
        await write(step, async () => {
          left = await purge((more) => (done += more));
        });
        return { done, left, messageCount: await countAfter() };
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        const doubt = error.code === 'BROKER_UNREACHABLE' ? ', and may have taken more' : '';
        throw continued(error, `The purge had taken ${counted(done, 'message')}${doubt}.`);
      }
    },
  };
}

/** What a batch of whole messages should take in memory. */
export const BATCH_BYTES = 16 * 2 ** 20;
export const FIRST_BATCH = 16;

/** How many to ask for after a batch. Brokers count credit in messages, so their size has to be guessed. */
export function nextBatchSize(last: readonly QueuedMessage[], most: number): number {
  const largest = last.reduce((size, { body }) => Math.max(size, body.length), 1);
  return Math.max(1, Math.min(most, 4 * Math.max(last.length, FIRST_BATCH), Math.floor(BATCH_BYTES / largest)));
}

export const UNPLANNED = 'the plan does not have the queue to send to';
