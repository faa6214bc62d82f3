import { requireAccepted } from '../../model/confirmation.ts';
import { Failure } from '../../model/failure.ts';
import type { Hazard, HazardCode } from '../../model/hazard.ts';
import type { Maybe } from '../../model/input.ts';
import type { QueuedMessage } from '../../port/queues.ts';
import { quoted } from '../listing/nodes.ts';
import type { OpenQueue } from '../open.ts';
import { type QueueParts, writerTo } from '../parts.ts';
import type { Choice, PlacedMessage } from './choice.ts';
import type { QueueLocks } from './locks.ts';

export const MAX_BATCH = 1000;
const LOCK_WAIT_MS = 5000;

export interface LookParts extends QueueParts {
  locks: QueueLocks;
}

/** How far a look is. */
export interface Coverage {
  /** What the queue held at the start. */
  total: number;
  read: number;
  matched: number;
  unsearched: number;
}

export const unreadOf = ({ total, read }: Coverage): number => Math.max(0, total - read);

export interface Look {
  queue: OpenQueue;
  choice: Pick<Choice, 'decode' | 'verdictOn'>;
  actor: string;
  acceptHazards: Maybe<readonly HazardCode[]>;
}

export function placed(
  { broker, node, queue }: OpenQueue,
  message: QueuedMessage,
  decode: Choice['decode'],
): PlacedMessage {
  return Object.assign(message, { broker, node, queue, decode });
}

/** Reads a queue to its end, and gives each batch's matches to `take`, until that answers false. */
export async function lookThrough(
  parts: LookParts,
  { queue, choice, actor, acceptHazards }: Look,
  take: (matches: PlacedMessage[], coverage: Coverage) => Promise<boolean>,
): Promise<Coverage & { hazards: Hazard[] }> {
  const { broker, node, handle } = queue;
  const { signal } = parts;
  const coverage: Coverage = { total: 0, read: 0, matched: 0, unsearched: 0 };
  async function read(): Promise<void> {
    for await (const { messages } of handle.read({ targets: null, size: MAX_BATCH, signal })) {
      const matches = messages
        .map((message) => placed(queue, message, choice.decode))
        .filter((message) => {
          const verdict = choice.verdictOn(message);
          if (verdict === 'UNSURE') coverage.unsearched++;
          return verdict === 'MATCH';
        });
      coverage.read += messages.length;
      // Some may have arrived between the count and the reading.
      coverage.total = Math.max(coverage.total, coverage.read);
      coverage.matched += matches.length;
      if (!(await take(matches, coverage)) || signal.aborted) break;
    }
    if (signal.aborted) throw new Failure('CONFLICT', 'The gateway is stopping, so the queue was not read to its end.');
  }
  async function look(): Promise<Coverage & { hazards: Hazard[] }> {
    const { count, hazards } = await handle.survey();
    requireAccepted(hazards, acceptHazards ?? []);
    coverage.total = count;
    const description = `read queue ${quoted([queue.queue])}`;
    if (queue.browsesFreely) await parts.audit.note({ actor, action: 'BROWSE', broker, node, description }).then(read);
    else await writerTo(parts, broker, node, actor)(`${description}: take its messages and put them back`, read);
    return { ...coverage, hazards };
  }
  return queue.browsesFreely ? look() : parts.locks.holding(queue, AbortSignal.timeout(LOCK_WAIT_MS), look);
}
