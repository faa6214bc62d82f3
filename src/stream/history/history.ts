import type { MessageFilter } from '../../message/filter/filter.ts';
import { Failure } from '../../model/failure.ts';
import type { Logger } from '../../model/logger.ts';
import type { Tap } from '../../model/resource.ts';
import { pause } from '../../model/waiting.ts';
import type { LogState } from '../../store/log/reader.ts';
import type { Store } from '../../store/store.ts';
import { positionOf } from '../feed.ts';
import { Budget, FETCH_LIMITS } from './budget.ts';
import { findById, type IdPage, type IdRequest } from './by-id.ts';
import { type HistoryPage, Search, type SearchRequest } from './search.ts';

export type { IdField } from '../../store/log/search-ids.ts';

export interface HistoryRequest extends Omit<SearchRequest, 'after' | 'before'> {
  after: string | null;
  before: string | null;
}

const KEYING_PAUSE_MS = 20;
const KEYING_RETRY_MS = 10_000;

/** Finds what the store holds. */
export class History {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  page(request: HistoryRequest, budget: Budget): Promise<HistoryPage> {
    return budget.inTurn(async () => {
      const { tap } = request;
      const state = await this.#state(tap);
      const after = request.after === null ? null : positionOf(tap, state, request.after);
      const before = request.before === null ? null : positionOf(tap, state, request.before);
      return new Search(this.#store.search, () => this.#state(tap), state, { ...request, after, before }, budget).run();
    });
  }

  /** For a reader of the whole range, which has no request's limits to share. */
  stretch(tap: Tap, after: string, before: string | null, filter: MessageFilter | null): Promise<HistoryPage> {
    return this.page({ tap, after, before, filter, isBackward: false, size: FETCH_LIMITS.entries }, new Budget());
  }

  byId(request: IdRequest, budget: Budget): Promise<IdPage> {
    return budget.inTurn(() => findById(this.#store, request, budget));
  }

  async countGaps(tap: Tap): Promise<number> {
    return this.#store.search.countGaps(await this.#state(tap));
  }

  /** Indexes the ids of what a version without the index stored, and ends. */
  async run(logger: Logger, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        if (!(await this.#store.search.ids.keyOlder())) return;
        await pause(KEYING_PAUSE_MS, signal);
      } catch (err) {
        logger.warn({ err }, 'indexing older messages failed');
        await pause(KEYING_RETRY_MS, signal);
      }
    }
  }

  async #state(tap: Tap): Promise<LogState> {
    const state = await this.#store.reader.state(tap.id);
    if (state) return state;
    throw new Failure('NOT_FOUND', `The tap ${JSON.stringify(tap.name)} was deleted just now, with its messages.`);
  }
}
