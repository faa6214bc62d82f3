import pLimit from 'p-limit';
import { Budget } from '../../model/budget.ts';
import type { PageLimits } from '../../store/log/reader.ts';

export const SEARCH_MS = 2000;
export const PAGE_BYTES = 4 * 1024 * 1024;
const REQUEST_LIMITS: PageLimits = { entries: 10_000, bytes: 16 * 1024 * 1024 };
export const MAX_SEARCHES = 1000;

/** Where the searches of one request stop short, in time and size. They run one at a time, so a request keeps one connection busy. */
export class SearchLimits {
  readonly #now: () => number;
  readonly #deadline: number;
  readonly #left = { ...REQUEST_LIMITS };
  readonly #searches = new Budget(
    MAX_SEARCHES,
    `A request may read history ${MAX_SEARCHES} times at most. Ask for fewer taps or nested lists.`,
  );
  readonly #serially = pLimit(1);
  #hasMoved = false;

  constructor(ms = SEARCH_MS, now = (): number => performance.now()) {
    this.#now = now;
    this.#deadline = now() + ms;
  }

  /** Never before the first step, so that paging ends however slow the store is. */
  get isLate(): boolean {
    return this.#hasMoved && this.#now() >= this.#deadline;
  }

  get isFull(): boolean {
    return this.#left.entries <= 0 || this.#left.bytes <= 0;
  }

  noteStep(): void {
    this.#hasMoved = true;
  }

  noteReturned(bytes: number): void {
    this.#left.entries--;
    this.#left.bytes -= bytes;
  }

  async serially<Result>(search: () => Promise<Result>): Promise<Result> {
    this.#searches.spend();
    return this.#serially(search);
  }
}
