import { sharedView } from '../message/decode/shared.ts';
import { Failure } from '../model/failure.ts';
import { isGap, type LogEntry, type LoggedMessage, type Position } from '../model/log.ts';
import type { Paging } from '../model/paging.ts';
import type { Tap } from '../model/resource.ts';
import { mapInTurns } from '../model/turns.ts';
import { stoppable } from '../model/waiting.ts';
import { encodeCursor } from '../store/log/cursor.ts';
import { type StreamStart, startOf, withRetries } from '../stream/feed.ts';
import { SearchLimits } from '../stream/history/limits.ts';
import type { HistoryPage } from '../stream/history/search.ts';
import { invalidCursor, oneBack } from './cursors.ts';
import type { Dispatcher } from './dispatcher.ts';
import { gapOf, runsOf, type ViewBatch, type ViewGap, ViewMessage } from './items.ts';
import type { Test } from './payload/where.ts';
import type { Source } from './source.ts';

export interface ViewPage {
  nodes: ViewMessage[];
  gaps: ViewGap[];
  pageInfo: { startCursor: string | null; endCursor: string; hasPreviousPage: boolean; hasNextPage: boolean };
}

type Stretch = Pick<Paging, 'isBackward' | 'size'> & Record<'after' | 'through', Position | null>;

const CATCH_UP_MESSAGES = 500;

const inOrder = ({ gaps, messages }: HistoryPage): LogEntry[] =>
  [...gaps, ...messages].sort((a, b) => a.position.sequence - b.position.sequence);

/** One view as one caller sees it. Every message leaves through `#isShown`. */
export class Reader {
  readonly #source: Source;
  readonly #keys: readonly string[] | null;
  readonly #isShown: (message: LoggedMessage, tap: Tap) => boolean;

  /** A message that `test` cannot decide is shown, with its error, since it may be a match. */
  constructor(source: Source, claims: object, test?: Test) {
    const matcher = source.view.matcherFor(claims);
    this.#source = source;
    this.#keys = source.view.keysOfCaller(claims);
    this.#isShown = (message, tap) => {
      const verdict = matcher(message, tap.spec);
      if (verdict === 'UNSURE') source.noteMisfit(tap, message, "the view's where cannot be decided");
      if (verdict !== 'MATCH' || !test) return verdict === 'MATCH';
      const { json, isXml } = sharedView(message, tap.spec.decode);
      return test(json, isXml) !== false;
    };
  }

  /** Null alike for a message that is gone, never was, or is somebody else's. */
  async message(cursor: string): Promise<ViewMessage | null> {
    const source = this.#source;
    const tap = await source.tap();
    const position = tap && source.cursorsOn(tap).read(cursor);
    if (!position) return null;
    const message = await this.#reworded(source.parts.history.message(tap, position.sequence));
    const found = message && this.#isShown(message, tap) ? new ViewMessage(source, tap, message) : null;
    // A salted cursor is no id, or it would tell whether the newest message of all is the caller's.
    return found?.cursor === cursor ? found : null;
  }

  async page({ after, before, isBackward, size }: Paging, limits: SearchLimits): Promise<ViewPage> {
    const tap = await this.#tap();
    const cursors = this.#source.cursorsOn(tap);
    const range = {
      after: after ? cursors.require(after) : null,
      through: before ? cursors.placeBefore(before) : null,
    };
    // With one more, `pageInfo` speaks of the caller's messages alone.
    const page = await this.#search(tap, { ...range, isBackward, size: size + 1 }, limits);
    const extra = page.messages.length > size ? page.messages.at(isBackward ? 0 : -1)?.position : undefined;
    const entries = inOrder(page).filter(
      ({ position: { sequence } }) => !extra || (isBackward ? sequence > extra.sequence : sequence < extra.sequence),
    );
    const [first] = entries;
    const stop = isBackward && !extra && page.hasPreviousPage ? page.start : null;
    const start = stop ?? (first && isGap(first) ? first.position : null);
    return {
      nodes: entries.flatMap((entry) => (isGap(entry) ? [] : new ViewMessage(this.#source, tap, entry))),
      gaps: entries.filter(isGap).map((gap) => gapOf(gap, cursors)),
      pageInfo: {
        startCursor: start ? cursors.salted(oneBack(start)) : first ? cursors.ofMessage(first.position) : before,
        endCursor: cursors.salted(extra && !isBackward ? oneBack(extra) : page.end),
        hasPreviousPage: isBackward ? Boolean(extra) || page.hasPreviousPage : Boolean(after),
        hasNextPage: isBackward ? Boolean(before) : Boolean(extra) || page.hasNextPage,
      },
    };
  }

  /** Hands over the caller's messages, newest first, until `take` says that it has enough. False if time ran out first. */
  async scan(take: (message: ViewMessage) => boolean, limits: SearchLimits): Promise<boolean> {
    const tap = await this.#tap();
    let hasEnough = false;
    const isLast = (message: LoggedMessage): boolean =>
      (hasEnough ||= take(new ViewMessage(this.#source, tap, message)));
    const page = await this.#search(tap, { after: null, through: null, isBackward: true, size: 1 }, limits, isLast);
    return hasEnough || !page.hasPreviousPage;
  }

  async open(after: string | null, start: StreamStart): Promise<AsyncIterableIterator<ViewBatch>> {
    const tap = await this.#tap();
    const cursors = this.#source.cursorsOn(tap);
    const state = await this.#reworded(this.#source.parts.feed.state(tap));
    if (!after && start === 'NOW' && state.isStopped) throw this.#stopped();
    const position = after ? cursors.require(after) : startOf(tap, state, start);
    if (position.sequence > state.head.sequence) throw invalidCursor();
    return stoppable((signal) => this.#batches(tap, state.head, position, after || cursors.salted(position), signal));
  }

  async *#batches(
    tap: Tap,
    head: Position,
    start: Position,
    first: string,
    signal: AbortSignal,
  ): AsyncGenerator<ViewBatch, void> {
    const source = this.#source;
    const dispatcher = source.dispatcherOn(tap, head);
    let [cursor, hasOpened] = [first, false];
    try {
      for await (const entries of this.#entries(dispatcher, start, signal)) {
        const runs = runsOf(entries);
        if (!hasOpened && runs.length === 0) runs.push({ gaps: [], messages: [] });
        hasOpened = true;
        for (const run of runs) {
          if (source.retirement) throw source.retirement;
          const previousCursor = cursor;
          const gaps = run.gaps.map((gap) => gapOf(gap, source.cursorsOn(dispatcher.tap)));
          const messages = run.messages.map((message) => new ViewMessage(source, dispatcher.tap, message));
          cursor = (messages.at(-1) ?? gaps.at(-1))?.cursor ?? cursor;
          const places = run.messages.map(({ position }) => position.sequence);
          const key = gaps[0] ? null : `${previousCursor} ${dispatcher.tap.generation} ${places}`;
          yield { previousCursor, cursor, gaps, messages, key };
        }
      }
    } catch (error) {
      throw this.#rewording(error);
    }
  }

  /** From the store up to where an inbox begins, and then from that, for as long as the subscriber keeps up. */
  async *#entries(dispatcher: Dispatcher, start: Position, signal: AbortSignal): AsyncGenerator<LogEntry[], void> {
    let joined = dispatcher.join(this.#keys);
    // A stalled client holds this generator at a `yield`.
    const leave = (): void => joined.leave();
    signal.addEventListener('abort', leave);
    try {
      let position = start;
      if (position.sequence >= joined.inbox.from.sequence) yield [];
      while (!signal.aborted) {
        const { inbox } = joined;
        if (position.sequence < inbox.from.sequence) {
          const stretch = { after: position, through: null, isBackward: false, size: CATCH_UP_MESSAGES };
          const page = await withRetries(() => this.#search(dispatcher.tap, stretch, new SearchLimits()), signal);
          position = page.end;
          yield inOrder(page);
        } else if (inbox.entries.length > 0) {
          const entries = inbox.take().filter((entry) => entry.position.sequence > position.sequence);
          position = entries.at(-1)?.position ?? position;
          const shown = await mapInTurns(entries, (entry) => isGap(entry) || this.#isShown(entry, dispatcher.tap));
          yield entries.filter((_, index) => shown[index]);
        } else if (inbox.isCut) {
          const next = dispatcher.join(this.#keys);
          leave();
          joined = next;
        } else if (dispatcher.ending) {
          if ('error' in dispatcher.ending) throw dispatcher.ending.error;
          return;
        } else await inbox.woken();
      }
    } finally {
      leave();
    }
  }

  #search(
    tap: Tap,
    { after, ...stretch }: Stretch,
    limits: SearchLimits,
    isWanted = (_message: LoggedMessage): boolean => true,
  ): Promise<HistoryPage> {
    const rule = this.#source.view.ruleOn(tap.spec);
    const page = this.#source.parts.history.page(
      {
        ...{ tap, ...stretch, after: after && encodeCursor(tap, after), before: null },
        // A caller without keys can match nothing.
        filter: this.#keys?.length === 0 ? 'GAPS' : {},
        keys: rule && this.#keys ? { rule, keys: this.#keys } : undefined,
        matcher: (message) => (this.#isShown(message, tap) && isWanted(message) ? 'MATCH' : 'NO_MATCH'),
      },
      limits,
    );
    return this.#reworded(page);
  }

  async #tap(): Promise<Tap> {
    const tap = await this.#source.tap();
    if (tap) return tap;
    throw new Failure(
      'NOT_FOUND',
      `The view ${this.#source.view.name} has no source yet. Its operator has to install one.`,
    );
  }

  #stopped(): Failure {
    return new Failure('TAP_STOPPED', `The source of the view ${this.#source.view.name} was removed.`);
  }

  /** The errors of a tap name it. */
  #rewording(error: unknown): unknown {
    const code = error instanceof Failure && error.code;
    if (code === 'INVALID_CURSOR') return invalidCursor();
    return code === 'TAP_STOPPED' || code === 'NOT_FOUND' ? this.#stopped() : error;
  }

  #reworded<Result>(work: Promise<Result>): Promise<Result> {
    return work.catch((error: unknown) => Promise.reject(this.#rewording(error)));
  }
}
