import { decodeCursor } from '../model/cursor.ts';
import { Failure } from '../model/failure.ts';
import {
  isGap,
  type LogEntry,
  type LogExtent,
  type LoggedGap,
  type LoggedMessage,
  type Position,
} from '../model/log.ts';
import type { Tap } from '../model/resource.ts';
import { pause, stoppable } from '../model/waiting.ts';
import type { LogReader, LogState, PageLimits } from '../store/log-reader.ts';
import { Watches } from './watches.ts';

export type StreamStart = 'NOW' | 'OLDEST';

/** Everything in a tap's log between two positions. Its gaps come before its messages. */
export interface Batch {
  tap: Tap;
  from: Position;
  to: Position;
  gaps: LoggedGap[];
  messages: LoggedMessage[];
}

const BATCH_LIMITS: PageLimits = { entries: 500, bytes: 1024 * 1024 };
const IDLE_MS = 60_000;
/** A stream rides out a store that is away for up to this many seconds. */
const STORE_RETRIES = 120;

function retentionGap(tap: Tap, from: Position, { trimmed, trimmedThrough }: LogExtent): LoggedGap {
  const missed = Math.max(0, trimmed.messages - from.messages);
  const gapsTrimmed = trimmed.sequence - from.sequence - missed;
  const detail = "The tap's retention took these messages before they were read.";
  return {
    position: trimmed,
    node: null,
    reason: 'RETENTION',
    missed,
    accuracy: gapsTrimmed > 0 ? 'ESTIMATE' : 'EXACT',
    // When they were sent went with them.
    from: tap.createdAt.getTime(),
    to: trimmedThrough?.getTime() ?? Date.now(),
    detail: gapsTrimmed > 0 ? `${detail} It also took ${gapsTrimmed} gaps, whose losses are not counted here.` : detail,
  };
}

function toBatch(tap: Tap, from: Position, entries: readonly LogEntry[]): Batch {
  const batch: Batch = { tap, from, to: from, gaps: [], messages: [] };
  for (const entry of entries) {
    if (!isGap(entry)) batch.messages.push(entry);
    else if (batch.messages.length === 0) batch.gaps.push(entry);
    else break;
    batch.to = entry.position;
  }
  return batch;
}

function deleted(tap: Tap): Failure {
  return new Failure('TAP_STOPPED', `The tap ${JSON.stringify(tap.name)} was deleted, with its messages.`);
}

function startingPosition(tap: Tap, state: LogState, after: string | null, start: StreamStart): Position {
  if (after === null) {
    if (start === 'OLDEST') return state.trimmed;
    if (!state.isStopped) return state.head;
    throw new Failure(
      'TAP_STOPPED',
      `The tap ${JSON.stringify(tap.name)} was removed, so nothing new will come. Read what it kept with \`start: OLDEST\`, or install it again.`,
    );
  }
  const position = decodeCursor(tap.id, after);
  if (position.sequence <= state.head.sequence) return position;
  throw new Failure(
    'INVALID_CURSOR',
    "This cursor lies past the tap's newest entry, as it would after the store was restored. Start again from NOW or OLDEST.",
  );
}

/** Streams taps' logs. Subscribers pull by cursor, so replay and live tail are one path and a stalled one costs a batch. */
export class Feed {
  readonly #reader: LogReader;
  readonly #watches: Watches;

  constructor(reader: LogReader) {
    this.#reader = reader;
    this.#watches = new Watches(reader);
  }

  notify(tapId: string): void {
    this.#watches.notify(tapId);
  }

  extent(tap: Tap): Promise<LogExtent | null> {
    return this.#reader.state(tap.id);
  }

  async open(tap: Tap, after: string | null, start: StreamStart): Promise<AsyncIterableIterator<Batch>> {
    const state = await this.#reader.state(tap.id);
    if (!state) throw deleted(tap);
    const position = startingPosition(tap, state, after, start);
    return stoppable((signal) => this.#stream(tap, position, signal));
  }

  async *#stream(tap: Tap, start: Position, signal: AbortSignal): AsyncGenerator<Batch, void> {
    const { alarm, release } = this.#watches.watch(tap.id);
    try {
      let position = start;
      for (let isFirst = true; !signal.aborted; isFirst = false) {
        const { batch, state } = await this.#readPatiently(tap, position, signal);
        const hasMoved = batch.to.sequence > position.sequence;
        if (hasMoved || isFirst) yield batch;
        position = batch.to;
        if (position.sequence < state.head.sequence && hasMoved) continue;
        if (position.sequence >= state.head.sequence && state.isStopped) return;
        await alarm.wait(position.sequence < state.head.sequence ? 10 : IDLE_MS, signal);
      }
    } finally {
      release();
    }
  }

  async #readPatiently(tap: Tap, from: Position, signal: AbortSignal): Promise<{ batch: Batch; state: LogState }> {
    for (let retries = 0; ; retries++) {
      try {
        return await this.#read(tap, from);
      } catch (error) {
        if (error instanceof Failure || retries === STORE_RETRIES || signal.aborted) throw error;
        await pause(1000, signal);
      }
    }
  }

  /** Empty short of the head when retention deletes the next entry between the two queries; the next read has the gap. */
  async #read(tap: Tap, from: Position): Promise<{ batch: Batch; state: LogState }> {
    const state = await this.#reader.state(tap.id);
    if (!state) throw deleted(tap);
    const lost = from.sequence < state.trimmed.sequence ? [retentionGap(tap, from, state)] : [];
    const next = Math.max(from.sequence, state.trimmed.sequence);
    const entries = next < state.head.sequence ? await this.#reader.after(state.key, next, BATCH_LIMITS) : [];
    return { batch: toBatch(tap, from, [...lost, ...entries]), state };
  }
}
