import { Failure } from '../model/failure.ts';

const FIRST_WAIT_MS = 30_000;
const LONGEST_WAIT_MS = 30 * 60_000;

/** Keeps refused credentials from being sent again and again, which would lock the account and flood the broker's log. */
export class LoginGate {
  #refusal: { failure: Failure; until: number; waitMs: number } | null = null;

  /** Throws the last refusal until it is time for another try. */
  pass(): void {
    if (this.#refusal && Date.now() < this.#refusal.until) throw this.#refusal.failure;
  }

  refused(message: string): Failure {
    // Requests that were already on their way count as one try.
    if (this.#refusal && Date.now() < this.#refusal.until) return this.#refusal.failure;
    const waitMs = this.#refusal ? Math.min(this.#refusal.waitMs * 4, LONGEST_WAIT_MS) : FIRST_WAIT_MS;
    const until = Date.now() + waitMs;
    const next = `Tapline will not try them again before ${new Date(until).toISOString()}, or its own restart.`;
    this.#refusal = { failure: new Failure('BROKER_UNAUTHORIZED', `${message} ${next}`), until, waitMs };
    return this.#refusal.failure;
  }

  accepted(): void {
    this.#refusal = null;
  }
}
