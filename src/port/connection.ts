import { once } from 'node:events';
import { connect } from 'node:net';
import { messageOf } from '../model/failure.ts';
import { pause } from '../model/waiting.ts';

const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443, 'amqp:': 5672, 'amqps:': 5671 };

export function explainConnectionError(error: unknown): string {
  const message = messageOf(error);
  return /certificate/i.test(message) ? `${message} (for a private CA, set the broker's \`tls.caFile\`)` : message;
}

/** Why nothing accepts a connection at the address, or null. It sends nothing. */
export async function whyPortIsClosed(url: string, timeoutMs: number): Promise<string | null> {
  const { hostname, port, protocol } = new URL(url);
  const socket = connect(Number(port) || Number(DEFAULT_PORTS[protocol]), hostname.replace(/^\[|\]$/g, ''));
  const late = AbortSignal.timeout(timeoutMs);
  try {
    await once(socket, 'connect', { signal: late });
    return null;
  } catch (error) {
    return late.aborted ? `no answer within ${timeoutMs} ms` : explainConnectionError(error);
  } finally {
    socket.destroy();
  }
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
  async wait(): Promise<void> {
    const now = performance.now();
    const waitMs = this.#paidUntil - now;
    this.#paidUntil = Math.max(this.#paidUntil, now) + this.#spacingMs;
    await (waitMs > 0 ? pause(waitMs) : new Promise(setImmediate));
  }
}
