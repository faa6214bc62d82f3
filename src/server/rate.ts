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

  /** The milliseconds until the key has a turn; 0 if it has one now. */
  waitFor(key: string, now = performance.now()): number {
    return (Math.max(0, 1 - this.#left(key, now)) * MINUTE_MS) / this.#perMinute;
  }

  /** Like `waitFor`, and uses the turn if there is one. */
  take(key: string, now = performance.now()): number {
    const wait = this.waitFor(key, now);
    if (wait > 0) return wait;
    setNewest(this.#buckets, key, { left: this.#left(key, now) - 1, at: now });
    return 0;
  }

  #left(key: string, now: number): number {
    const { left, at } = this.#buckets.get(key) ?? { left: this.#perMinute, at: now };
    return Math.min(this.#perMinute, left + ((now - at) * this.#perMinute) / MINUTE_MS);
  }
}

/** Keeps a map whose keys strangers choose from growing without end. */
export function setNewest<Value>(map: Map<string, Value>, key: string, value: Value): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > MOST_KEYS) map.delete(map.keys().next().value as string);
}
