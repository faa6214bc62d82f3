import { Pool } from 'undici';
import { Failure } from '../../../model/failure.ts';
import { explainConnectionError } from '../../../port/connection.ts';
import { LoginGate } from '../../../port/login-gate.ts';
import { type CallMeter, metered } from '../../../port/meters.ts';
import type { ArtemisSettings } from '../config.ts';
import { isReply, type JolokiaReply, type JolokiaRequest, parseExact } from './protocol.ts';

const MAX_RESPONSE_BYTES = 256 * 1024 * 1024;

export type TransportSettings = Pick<ArtemisSettings, 'username' | 'password' | 'origin' | 'tls' | 'requestTimeoutMs'>;

const CODES = {
  address: 'BROKER_UNREACHABLE',
  origin: 'BROKER_UNAUTHORIZED',
  host: 'BROKER_UNAUTHORIZED',
  request: 'REFUSED',
} as const;

/** An answer that turns a whole request down. */
export interface Obstacle {
  kind: keyof typeof CODES | 'login' | 'throttle';
  problem: string;
  fix: string;
}

/** Posts bulk requests to one Jolokia endpoint, and tells apart the ways in which a whole request can fail. */
export class JolokiaTransport {
  readonly #url: URL;
  readonly #settings: TransportSettings;
  readonly #pool: Pool;
  readonly #gate = new LoginGate();
  readonly #meter: CallMeter | undefined;

  constructor(url: string, settings: TransportSettings, meter?: CallMeter) {
    this.#meter = meter;
    this.#url = new URL(url);
    this.#settings = settings;
    this.#pool = new Pool(this.#url.origin, {
      connections: 4,
      maxResponseSize: MAX_RESPONSE_BYTES,
      connect: { timeout: settings.requestTimeoutMs, ...(settings.tls.ca ? { ca: settings.tls.ca } : {}) },
    });
  }

  async post(requests: readonly JolokiaRequest[]): Promise<JolokiaReply[]> {
    this.#gate.pass();
    const outcome = await this.attempt(requests);
    if (Array.isArray(outcome)) return outcome;
    const message = `${outcome.problem} ${outcome.fix}`.trimEnd();
    if (outcome.kind === 'login' || outcome.kind === 'throttle') throw this.#gate.refused(message);
    throw new Failure(CODES[outcome.kind], message);
  }

  /** One try, whatever was refused before. It rejects only if no answer came. */
  async attempt(requests: readonly JolokiaRequest[]): Promise<JolokiaReply[] | Obstacle> {
    const { status, text } = await metered(this.#meter, this.#exchange(JSON.stringify(requests)));
    // The web console answers 403 to a wrong password and a missing console role alike, and 429 after a few of them.
    if (status === 401 || status === 403 || status === 429) {
      return {
        kind: status === 429 ? 'throttle' : 'login',
        problem: `${this.#url.href} refused the credentials of user ${JSON.stringify(this.#settings.username)} (HTTP ${status}).`,
        fix: "Check the username and password, and that the user has the web console's role.",
      };
    }
    if (status !== 200) return this.#notJolokia(`HTTP ${status}`);
    this.#gate.accepted();
    return this.#replies(text, requests.length);
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }

  async #exchange(body: string): Promise<{ status: number; text: string }> {
    const { username, password, origin, requestTimeoutMs } = this.#settings;
    const signal = AbortSignal.timeout(requestTimeoutMs);
    try {
      const response = await this.#pool.request({
        method: 'POST',
        path: `${this.#url.pathname}?includeStackTrace=false&includeRequest=false`,
        headers: {
          authorization: `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`,
          'content-type': 'application/json; charset=utf-8',
          origin,
        },
        body,
        signal,
      });
      return { status: response.statusCode, text: await response.body.text() };
    } catch (cause) {
      const why = signal.aborted ? `no answer within ${requestTimeoutMs} ms` : explainConnectionError(cause);
      throw new Failure('BROKER_UNREACHABLE', `Cannot reach ${this.#url.href}: ${why}.`, { cause });
    }
  }

  #replies(text: string, expected: number): JolokiaReply[] | Obstacle {
    let body: unknown;
    try {
      body = parseExact(text);
    } catch {
      return this.#notJolokia('something that is not JSON');
    }
    if (Array.isArray(body) && body.length === expected && body.every(isReply)) return body;
    if (!isReply(body) || body.status === 200) return this.#notJolokia('JSON of another shape');
    if (body.status !== 403)
      return { kind: 'request', problem: `Jolokia rejected the request: ${body.error}`, fix: '' };
    if (/origin/i.test(body.error ?? '')) {
      return {
        kind: 'origin',
        problem: `${this.#url.href} refused the Origin ${this.#settings.origin}.`,
        fix: "Set the broker's `origin` to one that its jolokia-access.xml allows.",
      };
    }
    return {
      kind: 'host',
      problem: `${this.#url.href} does not let this host in (${body.error}).`,
      fix: 'Allow it in jolokia-access.xml.',
    };
  }

  #notJolokia(what: string): Obstacle {
    return {
      kind: 'address',
      problem: `${this.#url.href} answered with ${what}.`,
      fix: 'Either the broker is starting, or this is not its Jolokia address, which usually ends in /console/jolokia.',
    };
  }
}
