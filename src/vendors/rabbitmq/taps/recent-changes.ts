import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';

const CHECK_EVERY_MS = 2000;

/** What the reconciler's side and the drains tell each other, because the broker keeps no trace of it. */
export class RecentChanges {
  /** Before 4.2.9, switching two vhosts' tracing at once can lose one of the changes. */
  readonly oneSwitchAtATime = pLimit(1);
  /** By queue name: the routes that were bound since its drain last stored a reading, and when each binding ended. */
  readonly #bound = new Map<string, Map<string, number>>();
  /** By tap id: the births of queues that its drain has emptied and left for a later one. */
  readonly #emptied = new Map<string, readonly string[]>();
  /** The queues that passed their check just now. */
  readonly #checked = new LRUCache<string, true>({ max: 10_000, ttl: CHECK_EVERY_MS });

  async checkIfDue(queue: string, check: () => Promise<void>): Promise<void> {
    if (this.#checked.has(queue)) return;
    await check();
    this.#checked.set(queue, true);
  }

  async noteBound(queue: string, route: string, bind: () => Promise<unknown>): Promise<void> {
    const note = (at: number): void =>
      void this.#bound.set(queue, (this.#bound.get(queue) ?? new Map()).set(route, at));
    // First, so that no reading sees the binding without learning that it was missing.
    note(Number.POSITIVE_INFINITY);
    await bind().finally(() => note(Date.now()));
  }

  /** With `after`, only those whose binding had not ended by that time. */
  bound(queue: string, after = Number.NEGATIVE_INFINITY): string[] {
    return [...(this.#bound.get(queue) ?? [])].filter(([, at]) => at > after).map(([route]) => route);
  }

  forgetBound(queue: string, through = Number.POSITIVE_INFINITY): void {
    const noted = this.#bound.get(queue);
    for (const [route, at] of noted ?? []) if (at <= through) noted?.delete(route);
    if (noted?.size === 0) this.#bound.delete(queue);
  }

  noteEmptied(tapId: string, births: readonly string[]): void {
    if (births.length > 0) this.#emptied.set(tapId, births);
    else this.#emptied.delete(tapId);
  }

  isEmptied(tapId: string, birth: string): boolean {
    return this.#emptied.get(tapId)?.includes(birth) ?? false;
  }
}
