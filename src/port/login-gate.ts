import { Failure } from '../model/failure.ts';

const FIRST_WAIT_MS = 30_000;
const LONGEST_WAIT_MS = 30 * 60_000;

/** `doctor` shows the problem and the remedy apart. The remedy is null where it is the usual one, about the password. */
export class LoginRefusal extends Failure {
  readonly problem: string;
  readonly remedy: string | null;

  constructor(problem: string, remedy: string | null, next: string) {
    super('BROKER_UNAUTHORIZED', [problem, remedy, next].filter(Boolean).join(' '));
    this.problem = problem;
    this.remedy = remedy;
  }
}

/** Keeps refused credentials from being sent again and again, which would lock the account and flood the broker's log. */
export class LoginGate {
  #refusal: { failure: Failure; until: number; waitMs: number } | null = null;
  readonly #longestWaitMs: number;

  constructor(longestWaitMs = LONGEST_WAIT_MS) {
    this.#longestWaitMs = longestWaitMs;
  }

  /** Throws the last refusal until it is time for another try. */
  pass(): void {
    if (this.#refusal && Date.now() < this.#refusal.until) throw this.#refusal.failure;
  }

  refused(problem: string, remedy: string | null = null): Failure {
    // Requests that were already on their way count as one try.
    if (this.#refusal && Date.now() < this.#refusal.until) return this.#refusal.failure;
    const waitMs = Math.min(this.#refusal ? this.#refusal.waitMs * 4 : FIRST_WAIT_MS, this.#longestWaitMs);
    const until = Date.now() + waitMs;
    const next = `Tapline will not try them again before ${new Date(until).toISOString()}, or its own restart.`;
    this.#refusal = { failure: new LoginRefusal(problem, remedy, next), until, waitMs };
    return this.#refusal.failure;
  }

  accepted(): void {
    this.#refusal = null;
  }
}
