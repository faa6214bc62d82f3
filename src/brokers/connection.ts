import { messageOf } from '../model/failure.ts';
import { pause } from '../model/waiting.ts';

export function explainConnectionError(error: unknown): string {
  const message = messageOf(error);
  return /certificate/i.test(message) ? `${message} (for a private CA, set the broker's \`tls.caFile\`)` : message;
}

/** Spaces one node's requests evenly. */
export class Pacer {
  readonly #spacingMs: number;
  /** When the requests so far would have been sent, had they been evenly spaced. */
  #paidUntil = 0;

  constructor(maxRequestsPerSecond: number) {
    this.#spacingMs = 1000 / maxRequestsPerSecond;
  }

  /** Always waits past the present tick, so that its reads can still join a bulk request. */
  async turn(): Promise<void> {
    const now = performance.now();
    const waitMs = this.#paidUntil - now;
    this.#paidUntil = Math.max(this.#paidUntil, now) + this.#spacingMs;
    await (waitMs > 0 ? pause(waitMs) : new Promise(setImmediate));
  }
}
