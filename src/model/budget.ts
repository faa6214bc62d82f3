import { Failure } from './failure.ts';

/** How much of something one request may take. */
export class Budget {
  #left: number;
  readonly #refusal: string | Error;

  /** A text becomes the message of a `LIMIT_EXCEEDED`. */
  constructor(limit: number, refusal: string | Error) {
    this.#left = limit;
    this.#refusal = refusal;
  }

  /** Negative once more was asked for than the limit. */
  get left(): number {
    return this.#left;
  }

  /** Throws at every call that ends past the limit. */
  spend(amount = 1): void {
    this.#left -= amount;
    if (this.#left >= 0) return;
    throw typeof this.#refusal === 'string' ? new Failure('LIMIT_EXCEEDED', this.#refusal) : this.#refusal;
  }
}
