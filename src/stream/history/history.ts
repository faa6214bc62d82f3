import { Scope } from '../../access/grant.ts';
import type { MessageFilter } from '../../message/filter/filter.ts';
import { Failure } from '../../model/failure.ts';
import { isGap, type LogEntry, type LoggedMessage } from '../../model/log.ts';
import type { Tap } from '../../model/resource.ts';
import { positionOf } from '../../store/log/cursor.ts';
import type { LogState } from '../../store/log/reader.ts';
import type { Store } from '../../store/store.ts';
import { deleted, withRetries } from '../feed.ts';
import { findById, type IdPage, type IdRequest } from './by-id.ts';
import { SearchLimits } from './limits.ts';
import { type HistoryPage, type HistoryRequest, Search } from './search.ts';

const STRETCH_MESSAGES = 500;

/** Finds what the store holds. */
export class History {
  readonly #store: Store;
  readonly #scope: Scope;

  constructor(store: Store, scope = Scope.EVERYTHING) {
    this.#store = store;
    this.#scope = scope;
  }

  within(scope: Scope): History {
    return new History(this.#store, scope);
  }

  page(request: HistoryRequest, limits: SearchLimits): Promise<HistoryPage> {
    return limits.serially(async () => {
      const readState = (): Promise<LogState> => this.#state(request.tap);
      return new Search(this.#store, readState, await readState(), request, limits).run();
    });
  }

  /** For a reader of the whole range, which has no request's limits to share. */
  stretch(tap: Tap, after: string, before: string | null, filter: MessageFilter | null): Promise<HistoryPage> {
    return this.page({ tap, after, before, filter, isBackward: false, size: STRETCH_MESSAGES }, new SearchLimits());
  }

  async byId(request: IdRequest, limits: SearchLimits): Promise<IdPage> {
    const ids = await this.#scope.tapIds(this.#store.resources);
    return limits.serially(() => findById(this.#store, ids ? { ...request, tapIds: [...ids] } : request, limits));
  }

  /** Null once retention has taken it. */
  async message(tap: Tap, sequence: number): Promise<LoggedMessage | null> {
    const entry = await this.#entryAt(await this.#state(tap), sequence);
    return entry && !isGap(entry) ? entry : null;
  }

  /** Null once retention has taken it. A request that has no room left is refused, since null would say that. */
  entry(tap: Tap, cursor: string, limits: SearchLimits): Promise<LogEntry | null> {
    return limits.serially(async () => {
      if (limits.isFull) throw new Failure('LIMIT_EXCEEDED', 'The request has read all that one may. Ask for less.');
      const state = await this.#state(tap);
      const entry = await this.#entryAt(state, positionOf(tap, state, cursor, 'cursor').sequence);
      if (entry) limits.noteReturned(isGap(entry) ? 0 : entry.body.length);
      return entry;
    });
  }

  async idCoverage(): Promise<{ unindexed: number; unsearched: number }> {
    const ids = await this.#scope.tapIds(this.#store.resources);
    return this.#store.ids.coverage(ids ? [...ids] : undefined);
  }

  async countGaps(tap: Tap): Promise<number> {
    const { head, trimmed } = await this.#state(tap);
    return head.sequence - head.messages - (trimmed.sequence - trimmed.messages);
  }

  /** A stream's tap as it is now. Rides out a store that is away, as the stream does. */
  async currentTap(tap: Tap): Promise<Tap> {
    const [current] = await withRetries(() => this.#store.resources.withIds([tap.id]));
    if (current) return current as Tap;
    throw deleted(tap);
  }

  async #entryAt({ key, trimmed }: LogState, sequence: number): Promise<LogEntry | null> {
    if (sequence <= trimmed.sequence) return null;
    const [entry] = await this.#store.reader.after(key, sequence - 1, { entries: 1, bytes: 1 });
    // Retention may have taken it meanwhile.
    return entry?.position.sequence === sequence ? entry : null;
  }

  async #state(tap: Tap): Promise<LogState> {
    const state = await this.#store.reader.state(tap.id);
    if (state) return state;
    throw new Failure('NOT_FOUND', `The tap ${JSON.stringify(tap.name)} was deleted just now, with its messages.`);
  }
}
