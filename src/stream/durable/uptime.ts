export interface Clock {
  monotonic(): number;
  /** A longer time between two readings is one in which the gateway was frozen, or its store silent. */
  longestStepMs: number;
}

export const REAL_CLOCK: Clock = { monotonic: () => performance.now(), longestStepMs: 10_000 };

/** A clock that runs only while a gateway does and its store answers, in milliseconds. */
export class Uptime {
  readonly #clock: Clock;
  #counted: number;
  #countedAt: number;

  constructor(start: number, clock: Clock) {
    this.#clock = clock;
    this.#counted = start;
    this.#countedAt = clock.monotonic();
  }

  now(): number {
    return Math.floor(this.#exactly());
  }

  /** Keeps the time since the last call, and catches up with the other gateways. */
  keep(shared: number): void {
    this.#counted = Math.max(this.#exactly(), shared);
    this.#countedAt = this.#clock.monotonic();
  }

  /** Takes back the time since the last call. */
  discard(): void {
    this.#countedAt = this.#clock.monotonic();
  }

  #exactly(): number {
    return this.#counted + Math.min(this.#clock.monotonic() - this.#countedAt, this.#clock.longestStepMs);
  }
}
