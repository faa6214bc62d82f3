const MINUTE_MS = 60_000;
/** Past this many keys, the one that was used longest ago starts afresh. */
const MOST_KEYS = 50_000;

/** A token bucket for each key. It holds a minute's worth, and refills evenly. */
export class Rate {
  readonly #perMinute: number;
  /** In the order of their last use. */
  readonly #buckets = new Map<string, { left: number; at: number }>();

  constructor(perMinute: number) {
    this.#perMinute = perMinute;
  }

  /** Uses a turn of the key and gives 0, or gives the milliseconds until it has one. */
  take(key: string, now = performance.now()): number {
    const { left: before, at } = this.#buckets.get(key) ?? { left: this.#perMinute, at: now };
    const left = Math.min(this.#perMinute, before + ((now - at) * this.#perMinute) / MINUTE_MS);
    if (left < 1) return ((1 - left) * MINUTE_MS) / this.#perMinute;
    this.#buckets.delete(key);
    this.#buckets.set(key, { left: left - 1, at: now });
    if (this.#buckets.size > MOST_KEYS) this.#buckets.delete(this.#buckets.keys().next().value as string);
    return 0;
  }
}
