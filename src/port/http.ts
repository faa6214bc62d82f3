import { Pool } from 'undici';
import { Failure } from '../model/failure.ts';
import type { BrokerSettings } from '../model/settings.ts';
import type { CallMeter } from './meters.ts';
import { explainFailedConnection } from './tls.ts';

const MAX_RESPONSE_BYTES = 256 * 1024 * 1024;

export type HttpSettings = Pick<BrokerSettings, 'username' | 'password' | 'tls' | 'requestTimeoutMs'>;

export interface HttpRequest {
  method: 'GET' | 'PUT' | 'POST' | 'DELETE';
  body?: string | Buffer;
  /** The broker's `requestTimeout` unless given. */
  timeoutMs?: number;
  /** Stops waiting. The broker may carry on. */
  signal?: AbortSignal;
}

export interface Reply {
  status: number;
  bytes: Buffer;
}

/** One node's management address, called with the broker's password if it has one. */
export class HttpClient {
  readonly url: URL;
  readonly #settings: HttpSettings;
  readonly #meter: CallMeter | undefined;
  readonly #pool: Pool;

  constructor(url: string, settings: HttpSettings, meter?: CallMeter) {
    this.url = new URL(url);
    this.#settings = settings;
    this.#meter = meter;
    this.#pool = new Pool(this.url.origin, {
      connections: 4,
      maxResponseSize: MAX_RESPONSE_BYTES,
      headersTimeout: 0,
      connect: { timeout: settings.requestTimeoutMs, ...settings.tls },
    });
  }

  /** Rejects only if no answer came. */
  async request(path: string, given: Record<string, string>, request: HttpRequest): Promise<Reply> {
    const { username, password, requestTimeoutMs } = this.#settings;
    const { method, body = null, timeoutMs = requestTimeoutMs } = request;
    const basic = `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
    const headers = password ? { ...given, authorization: basic } : given;
    const late = AbortSignal.timeout(timeoutMs);
    const signal = request.signal ? AbortSignal.any([late, request.signal]) : late;
    const startedAt = performance.now();
    let reply: Reply | undefined;
    try {
      const response = await this.#pool.request({ method, path, headers, body, signal });
      reply = { status: response.statusCode, bytes: Buffer.from(await response.body.arrayBuffer()) };
      return reply;
    } catch (cause) {
      const why = late.aborted
        ? `no answer within ${timeoutMs} ms`
        : await explainFailedConnection(cause, this.url, this.#settings);
      throw new Failure('BROKER_UNREACHABLE', `Cannot reach ${this.url.href}: ${why}.`, { cause });
    } finally {
      this.#meter?.(reply !== undefined, (performance.now() - startedAt) / 1000);
    }
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }
}
