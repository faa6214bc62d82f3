import { LRUCache } from 'lru-cache';

const MINUTE_MS = 60_000;
/** Past this many keys, the one that was used longest ago starts afresh. */
const MOST_KEYS = 50_000;

/** A token bucket for each key. It holds a minute's worth, and refills evenly. */
export class Rate {
  readonly #perMinute: number;
  readonly #buckets = new LRUCache<string, { left: number; at: number }>({ max: MOST_KEYS });

  constructor(perMinute: number) {
    this.#perMinute = perMinute;
  }

  /** Takes a token of the key and gives 0, or gives the milliseconds until it has one. */
  take(key: string, now = performance.now()): number {
    const { left: before, at } = this.#buckets.peek(key) ?? { left: this.#perMinute, at: now };
    const left = Math.min(this.#perMinute, before + ((now - at) * this.#perMinute) / MINUTE_MS);
    if (left < 1) return ((1 - left) * MINUTE_MS) / this.#perMinute;
    this.#buckets.set(key, { left: left - 1, at: now });
    return 0;
  }
}
