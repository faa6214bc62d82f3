import { type Problem, request } from '../api/client.ts';
import { subscribe } from '../api/subscribe.ts';
import { isOutage } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { BatchFragment, MessageFilter } from '../generated/graphql.ts';
import type { Count } from './missed.ts';
import { type Row, rowsOf } from './rows.ts';

/** The oldest of the newest hundred, or where the search for them stopped. */
const TailStart = graphql(`
  query TailStart($tap: String!, $filter: MessageFilter) {
    tap(name: $tap) { messages(last: 101, filter: $filter) { pageInfo { hasPreviousPage startCursor } } }
  }
`);

const TailBatches = graphql(`
  subscription TailBatches($tap: String!, $after: String, $filter: MessageFilter) {
    capturedMessages(tap: $tap, start: OLDEST, after: $after, filter: $filter) { ...Batch }
  }
`);

export const MAX_ROWS = 10_000;
const PUBLISH_MS = 100;
const RETRY_MS = { first: 250, most: 5000 };

export interface TailView {
  state: 'connecting' | 'live' | 'reconnecting' | 'paused' | 'ended' | 'failed';
  problem?: Problem;
  /** The newest `MAX_ROWS`, oldest first. */
  rows: readonly Row[];
  /** Where the rows end; undefined before the first batch. */
  cursor?: string;
  /** Messages, those that have left `rows` included. */
  received: number;
  /** What the page let go to bound its memory. */
  dropped: { messages: number; gaps: readonly Count[] };
  unsearched: number;
  /** Whether the tap has stored messages from before the first row. */
  hasEarlier: boolean;
}

/**
 * Follows a tap by cursor. Batches gather in `#pending`, and are published ten times a second. A reconnect goes on from
 * the last batch received. A pause discards what is pending, so that the screen stands still, and goes on from the
 * last batch published. Either way the gateway's store is the buffer, and nothing is skipped or repeated.
 */
export class Tail {
  view: TailView = {
    state: 'connecting',
    rows: [],
    received: 0,
    dropped: { messages: 0, gaps: [] },
    unsearched: 0,
    hasEarlier: false,
  };
  onChange: () => void = () => undefined;

  readonly #variables: { tap: string; filter?: MessageFilter };
  #pending?: { rows: Row[]; cursor: string; unsearched: number };
  #isFilterTaken = false;
  #timer?: number;
  #running?: AbortController;

  constructor(tap: string, filter?: MessageFilter) {
    this.#variables = { tap, filter };
  }

  resume(): void {
    if (this.#running) return;
    this.#running = new AbortController();
    this.#update({ state: 'connecting', problem: undefined });
    void this.#follow(this.#running.signal);
  }

  pause(): void {
    if (!this.#running) return;
    this.#running.abort();
    this.#running = this.#pending = undefined;
    this.#update({ state: 'paused', problem: undefined });
  }

  async #follow(signal: AbortSignal): Promise<void> {
    for (let delay = RETRY_MS.first; !signal.aborted; delay = Math.min(2 * delay, RETRY_MS.most)) {
      const problem = await this.#stream(signal);
      if (signal.aborted) return;
      this.#publish();
      // Once the gateway has taken the filter, a limit is one on streams or rates, which waiting cures.
      const isBusy = problem?.code === 'LIMIT_EXCEEDED' && this.#isFilterTaken;
      // Any change of a grant ends its streams. Only asking again tells whether the new one may read.
      const isRegranted = problem?.code === 'FORBIDDEN' && this.view.state === 'live';
      if (!isOutage(problem) && !isBusy && !isRegranted) {
        this.#running = undefined;
        return this.#update({ state: problem ? 'failed' : 'ended', problem });
      }
      if (this.view.state === 'live') delay = RETRY_MS.first;
      this.#update({ state: 'reconnecting', problem });
      await new Promise((resolve) => setTimeout(resolve, delay * (0.5 + Math.random())));
    }
  }

  async #stream(signal: AbortSignal): Promise<Problem | undefined> {
    let after = this.view.cursor;
    if (after === undefined) {
      const { data, problem } = await request(TailStart, this.#variables, signal);
      if (problem || signal.aborted) return problem;
      this.#isFilterTaken = true;
      const page = data?.tap?.messages?.pageInfo;
      after = (page?.hasPreviousPage && page.startCursor) || undefined;
      this.#update({ hasEarlier: after !== undefined });
    }
    const variables = { ...this.#variables, after };
    return subscribe(TailBatches, variables, ({ capturedMessages }) => this.#receive(capturedMessages), signal);
  }

  #receive(batch: BatchFragment): void {
    const { rows = [], unsearched = 0, cursor = this.view.cursor } = this.#pending ?? {};
    rows.push(...rowsOf(batch, cursor));
    this.#pending = { rows, cursor: batch.cursor, unsearched: unsearched + batch.unsearched };
    // A hidden tab's timers may wait a minute, so the count publishes too.
    if (this.view.state !== 'live' || rows.length >= MAX_ROWS) this.#publish();
    else this.#timer ??= setTimeout(() => this.#publish(), PUBLISH_MS);
  }

  #publish(): void {
    clearTimeout(this.#timer);
    const pending = this.#pending;
    this.#timer = this.#pending = undefined;
    if (!pending) return;
    const { received, dropped, unsearched } = this.view;
    const rows = this.view.rows.concat(pending.rows);
    const oldest = rows.splice(0, Math.max(0, rows.length - MAX_ROWS));
    const gaps = oldest.filter(({ kind }) => kind !== 'message').map(countOf);
    this.#update({
      state: 'live',
      problem: undefined,
      rows,
      cursor: pending.cursor,
      received: received + messagesIn(pending.rows),
      dropped: { messages: dropped.messages + messagesIn(oldest), gaps: dropped.gaps.concat(gaps) },
      unsearched: unsearched + pending.unsearched,
    });
  }

  #update(changes: Partial<TailView>): void {
    this.view = { ...this.view, ...changes };
    this.onChange();
  }
}

function countOf(row: Row): Count {
  return row.kind === 'gap' ? { missed: row.missed, accuracy: row.accuracy } : { missed: null, accuracy: 'UNKNOWN' };
}

function messagesIn(rows: readonly Row[]): number {
  return rows.reduce((sum, { kind }) => sum + Number(kind === 'message'), 0);
}
