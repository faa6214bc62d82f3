import { sharedView } from '../message/decode/shared.ts';
import type { MessageFilter } from '../message/filter/filter.ts';
import { type Matcher, matcherOf } from '../message/filter/matcher.ts';
import { Failure } from '../model/failure.ts';
import type { LogEntry, LogExtent, Position } from '../model/log.ts';
import type { Tap } from '../model/resource.ts';
import { Alarm, pause, stoppable } from '../model/waiting.ts';
import { positionOf } from '../store/log/cursor.ts';
import { eraOf, forkBefore } from '../store/log/forks.ts';
import type { LogReader, LogState, PageLimits } from '../store/log/reader.ts';
import { type Batch, retentionGap, toBatch } from './batch.ts';
import { Tail } from './tail.ts';
import { Watch } from './watch.ts';

export type StreamStart = 'NOW' | 'OLDEST';

/** Where the next batch starts, and how many messages it may have. */
export interface Allowance {
  from: Position;
  room: number;
}

/** Given where the last batch ended. It may wait, but not for long: a deleted tap is noticed only between calls. */
export type Pace = (position: Position) => Allowance | Promise<Allowance>;

const BATCH_LIMITS: PageLimits = { entries: 500, bytes: 1024 * 1024 };
const IDLE_MS = 60_000;
/** A stream rides out a store that is away for up to this many seconds. */
const STORE_RETRIES = 120;

export function startOf(tap: Tap, state: LogState, start: StreamStart): Position {
  if (start === 'OLDEST') return state.trimmed;
  if (!state.isStopped) return state.head;
  throw new Failure(
    'TAP_STOPPED',
    `The tap ${JSON.stringify(tap.name)} was removed, so nothing new will come. Read what it kept with \`start: OLDEST\`, or install it again.`,
  );
}

export function deleted(tap: Tap): Failure {
  return new Failure('TAP_STOPPED', `The tap ${JSON.stringify(tap.name)} was deleted, with its messages.`);
}

/** Clients subscribe again after this code. Their cursor then leads to the gap. */
function setBack(): Failure {
  return new Failure(
    'INTERNAL',
    'The store has failed over, and lost the last entries that this stream delivered. Subscribe again, after your last cursor.',
  );
}

/** Repeats work on the store until that is back. */
export async function withRetries<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
  for (let retries = 0; ; retries++) {
    try {
      return await work();
    } catch (error) {
      if (error instanceof Failure || retries === STORE_RETRIES || signal?.aborted) throw error;
      await pause(1000, signal);
    }
  }
}

/** Streams taps' logs. Subscribers pull by cursor, so replay and live tail are one path and a stalled one costs a batch. */
export class Feed {
  readonly #reader: LogReader;
  /** By tap id, while the tap has readers. */
  readonly #watches = new Map<string, Watch>();

  constructor(reader: LogReader) {
    this.#reader = reader;
  }

  /** The tap's log or state has changed in the store. */
  notify(tapId: string): void {
    const watch = this.#watches.get(tapId);
    watch?.tail.invalidate();
    watch?.wake();
  }

  /** This gateway has committed these, so its readers need not read them back. */
  appended(tapId: string, entries: readonly LogEntry[]): void {
    this.#watches.get(tapId)?.append(entries);
  }

  /** How many streams are open on the tap. */
  readers(tap: Tap): number {
    return this.#watches.get(tap.id)?.alarms.size ?? 0;
  }

  extent(tap: Tap): Promise<LogExtent | null> {
    return this.#reader.state(tap.id);
  }

  async state(tap: Tap): Promise<LogState> {
    const state = await this.#reader.state(tap.id);
    if (state) return state;
    throw deleted(tap);
  }

  async open(
    tap: Tap,
    after: string | null,
    start: StreamStart,
    filter: MessageFilter | null = null,
  ): Promise<AsyncIterableIterator<Batch>> {
    const state = await this.state(tap);
    const position = after === null ? startOf(tap, state, start) : positionOf(tap, state, after);
    const unlimited: Pace = (from) => ({ from, room: Number.POSITIVE_INFINITY });
    return stoppable((signal) => this.follow(tap, position, filter, unlimited, signal));
  }

  async *follow(
    tap: Tap,
    start: Position,
    filter: MessageFilter | null,
    pace: Pace,
    signal: AbortSignal,
  ): AsyncGenerator<Batch, void> {
    const matcher = filter && matcherOf(filter, sharedView);
    const watch = this.#watches.get(tap.id) ?? new Watch(new Tail(this.#reader, tap));
    this.#watches.set(tap.id, watch);
    const { alarms, tail } = watch;
    const alarm = new Alarm();
    alarms.add(alarm);
    const release = (): void => {
      if (!alarms.delete(alarm) || alarms.size > 0) return;
      watch.close();
      this.#watches.delete(tap.id);
    };
    // A stalled client holds this generator at its `yield`.
    signal.addEventListener('abort', release);
    try {
      let position = start;
      let era = eraOf(tap);
      // One that starts, or was held back, asks the store what retention has left.
      let isFlowing = false;
      for (let isFirst = true; !signal.aborted; isFirst = false) {
        const allowance = await pace(position);
        const { batch, state } = await withRetries(() => this.#read(tail, allowance, matcher, isFlowing), signal);
        isFlowing = batch.messages.length < allowance.room;
        if (signal.aborted) return;
        if (forkBefore(batch.tap, era, allowance.from.sequence)) throw setBack();
        era = eraOf(batch.tap);
        const hasMoved = batch.to.sequence > allowance.from.sequence;
        if (hasMoved || isFirst) yield batch;
        position = batch.to;
        if (position.sequence < state.head.sequence && (hasMoved || allowance.room === 0)) continue;
        if (position.sequence >= state.head.sequence && state.isStopped) return;
        await alarm.wait(position.sequence < state.head.sequence ? 10 : IDLE_MS, signal);
      }
    } finally {
      release();
    }
  }

  /** Empty short of the head when retention deletes the next entry between the two queries; the next read has the gap. */
  async #read(
    tail: Tail,
    { from, room }: Allowance,
    matcher: Matcher | null,
    isFlowing: boolean,
  ): Promise<{ batch: Batch; state: LogState }> {
    const limits = matcher ? BATCH_LIMITS : { ...BATCH_LIMITS, entries: Math.min(room, BATCH_LIMITS.entries) };
    const known = isFlowing && room > 0 ? tail.state : null;
    const recent = known ? tail.after(from.sequence, limits) : [];
    if (known && (recent.length > 0 || from.sequence === known.head.sequence)) {
      return { batch: await toBatch(tail.tap, from, recent, matcher, room), state: known };
    }

    const state = await tail.refresh();
    if (!state) throw deleted(tail.tap);
    if (room === 0) return { batch: await toBatch(tail.tap, from, [], matcher, room), state };
    const lost = from.sequence < state.trimmed.sequence ? [retentionGap(tail.tap, from, state, matcher !== null)] : [];
    const next = Math.max(from.sequence, state.trimmed.sequence);
    let entries = tail.after(next, limits);
    if (entries.length === 0 && next < state.head.sequence) entries = await this.#reader.after(state.key, next, limits);
    return { batch: await toBatch(tail.tap, from, [...lost, ...entries], matcher, room), state };
  }
}
