import { Failure } from '../../../model/failure.ts';
import { HttpClient, type HttpSettings } from '../../../port/http.ts';
import { LoginGate } from '../../../port/login-gate.ts';
import type { CallMeter } from '../../../port/meters.ts';
import { type ArtemisSettings, CERTIFICATE_LOGIN_FIX } from '../config.ts';
import { isReply, type JolokiaReply, type JolokiaRequest, parseExact } from './protocol.ts';

type TransportSettings = HttpSettings & Pick<ArtemisSettings, 'origin'>;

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
  readonly #http: HttpClient;
  readonly #settings: TransportSettings;
  readonly #gate = new LoginGate();

  constructor(url: string, settings: TransportSettings, meter?: CallMeter) {
    this.#http = new HttpClient(url, settings, meter);
    this.#settings = settings;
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
    const { status, bytes } = await this.#http.request(
      `${this.#http.url.pathname}?includeStackTrace=false&includeRequest=false`,
      { 'content-type': 'application/json; charset=utf-8', origin: this.#settings.origin },
      { method: 'POST', body: JSON.stringify(requests) },
    );
    // The web console answers 403 to a wrong password and a missing console role alike, and 429 after a few of them.
    if (status === 401 || status === 403 || status === 429) {
      return {
        kind: status === 429 ? 'throttle' : 'login',
        problem: `${this.#http.url.href} refused the credentials of user ${JSON.stringify(this.#settings.username)} (HTTP ${status}).`,
        fix: this.#settings.password
          ? "Check the username and password, and that the user has the web console's role."
          : `${CERTIFICATE_LOGIN_FIX} The user needs the web console's role.`,
      };
    }
    if (status !== 200) return this.#notJolokia(`HTTP ${status}`);
    this.#gate.accepted();
    return this.#replies(bytes.toString(), requests.length);
  }

  close(): Promise<void> {
    return this.#http.close();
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
        problem: `${this.#http.url.href} refused the Origin ${this.#settings.origin}.`,
        fix: 'Set the `origin` of the broker, or of this node, to one that its jolokia-access.xml allows.',
      };
    }
    return {
      kind: 'host',
      problem: `${this.#http.url.href} does not let this host in (${body.error}).`,
      fix: 'Allow it in jolokia-access.xml.',
    };
  }

  #notJolokia(what: string): Obstacle {
    return {
      kind: 'address',
      problem: `${this.#http.url.href} answered with ${what}.`,
      fix: 'Either the broker is starting, or this is not its Jolokia address, which usually ends in /console/jolokia.',
    };
  }
}
