/** A clock that runs only while a gateway does and its store answers, in milliseconds. */
export class Uptime {
  readonly #monotonic: () => number;
  #counted: number;
  #countedAt: number;

  constructor(start: number, monotonic: () => number) {
    this.#monotonic = monotonic;
    this.#counted = start;
    this.#countedAt = monotonic();
  }

  now(): number {
    return Math.floor(this.#counted + this.#monotonic() - this.#countedAt);
  }

  /** Keeps the time since the last call, or takes it back. */
  settle(counts: boolean): void {
    const at = this.#monotonic();
    if (counts) this.#counted += at - this.#countedAt;
    this.#countedAt = at;
  }
}
