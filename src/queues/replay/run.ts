import { untilSaved } from '../../model/attempts.ts';
import { continued, Failure } from '../../model/failure.ts';
import type { LoggedMessage } from '../../model/log.ts';
import { counted } from '../../model/plural.ts';
import type { Replay, ReplayEnding, ReplayProgress } from '../../model/replay.ts';
import { pause } from '../../model/waiting.ts';
import { InDoubt, type Sender } from '../../port/sending.ts';
import { encodeCursor } from '../../store/log/cursor.ts';
import type { ReplayRecords } from '../../store/replays.ts';
import { type OperateParts, writerTo } from '../parts.ts';
import { factsOf } from '../sending/destination.ts';
import { type Logs, stretchesOf } from './range.ts';
import { asReplay, type Order, verdictOn } from './sort-out.ts';

export interface RunParts extends OperateParts {
  logs: Logs;
  records: ReplayRecords;
}

const BURSTS_PER_SECOND = 10;
const MAX_BURST = 500;
/** However slow the rate, it saves its progress and looks for a cancellation this often. */
const REPORT_MS = 1000;

/** How many go out together, and so how many can be in doubt after a crash. */
function burstSize(perSecond: number): number {
  return Math.min(Math.ceil(perSecond / BURSTS_PER_SECOND), MAX_BURST);
}

/** Sends one replay's messages in bursts. Before each, the progress so far is in the store. It never retries. */
export class Run {
  readonly #parts: RunParts;
  readonly #order: Order;
  readonly #replay: Replay;
  readonly #progress: ReplayProgress;
  #dueAt = 0;

  constructor(parts: RunParts, order: Order, replay: Replay) {
    this.#parts = parts;
    this.#order = order;
    this.#replay = replay;
    this.#progress = { sent: 0, cursor: replay.cursor };
  }

  /** Never rejects. */
  async carryOut(): Promise<void> {
    const { records, logger, signal } = this.#parts;
    const { id, broker, node, startedBy, total, destination } = this.#replay;
    let ending: ReplayEnding = {
      state: 'INTERRUPTED',
      detail: 'Its gateway stopped. Nothing after `cursor` was sent.',
    };
    try {
      const step = `replay ${id}: send up to ${counted(total, 'message')} to ${factsOf(destination).description}`;
      const write = writerTo(this.#parts, broker, node, startedBy);
      await write(step, async () => {
        const sender = await this.#order.route.outlet.open();
        ending = await this.#sendAll(sender).finally(sender.close);
      });
    } catch (err) {
      if (err instanceof Failure) ending = { state: 'FAILED', detail: err.message };
      else if (!signal.aborted) {
        logger.error({ err, replay: id }, 'a replay failed');
        ending = { state: 'FAILED', detail: "Nothing after `cursor` was sent. The gateway's log has the cause." };
      }
    }
    await untilSaved(
      () => records.finish(id, this.#progress, ending),
      (err) => logger.error({ err, replay: id, ...this.#progress }, "saving a replay's end failed"),
      signal,
    );
  }

  async #sendAll(sender: Sender): Promise<ReplayEnding> {
    const { perSecond, total, through } = this.#replay;
    const size = burstSize(perSecond);
    for await (const stretch of stretchesOf(this.#parts.logs, this.#order.range)) {
      const messages = stretch.messages.filter((message) => verdictOn(message, this.#order) === 'SEND');
      // Once even for a stretch without any, so that a long search stays alive and can be cancelled.
      for (let start = 0; start === 0 || start < messages.length; start += size) {
        const burst = messages.slice(start, start + size);
        const ending = await this.#untilDue(burst.length);
        if (ending) return ending;
        await this.#send(sender, burst);
      }
    }
    this.#progress.cursor = through;
    const missing = total - this.#progress.sent;
    if (missing <= 0) return { state: 'SUCCEEDED', detail: null };
    return {
      state: 'FAILED',
      detail: `The tap's retention took ${counted(missing, 'message')} before they were sent.`,
    };
  }

  /** Null if it may go on. Time that was lost is not made up for, so a stall is followed by no flood. */
  async #untilDue(count: number): Promise<ReplayEnding | null> {
    const { records, signal } = this.#parts;
    const dueAt = Math.max(count > 0 ? this.#dueAt : 0, performance.now());
    for (;;) {
      const standing = await records.advance(this.#replay.id, this.#progress);
      if (standing === 'CANCELLING') return { state: 'CANCELLED', detail: null };
      const waitMs = dueAt - performance.now();
      if (standing === 'RUNNING' && waitMs > 0) await pause(Math.min(waitMs, REPORT_MS), signal);
      if (signal.aborted || standing === 'ENDED') {
        return {
          state: 'INTERRUPTED',
          detail: 'Its gateway stopped or was given up. Nothing after `cursor` was sent.',
        };
      }
      if (waitMs <= REPORT_MS) break;
    }
    if (count > 0) this.#dueAt = dueAt + (count * 1000) / this.#replay.perSecond;
    return null;
  }

  async #send(sender: Sender, burst: readonly LoggedMessage[]): Promise<void> {
    const { route, range } = this.#order;
    const cursors = burst.map(({ position }) => encodeCursor(range.tap.id, position));
    const outcomes = await sender.send(
      burst.map((message, index) => asReplay(message, route, this.#replay.id, cursors[index] as string)),
    );
    const failure = outcomes.find((outcome) => outcome !== null);
    const inOrder = failure ? outcomes.indexOf(failure) : burst.length;
    const accepted = outcomes.filter((outcome) => outcome === null).length;
    this.#progress.sent += accepted;
    this.#progress.cursor = cursors[inOrder - 1] ?? this.#progress.cursor;
    if (!failure) return;
    const doubted = outcomes.filter((outcome) => outcome instanceof InDoubt).length;
    const after = `Of the ${burst.length - inOrder} after \`cursor\` and through ${cursors.at(-1)}, the broker accepted ${accepted - inOrder}, and ${doubted} may have arrived. The first to fail has the cursor ${cursors[inOrder]}.`;
    throw continued(failure, after);
  }
}
