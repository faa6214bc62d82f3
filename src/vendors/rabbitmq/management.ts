import { parse } from 'lossless-json';
import { Pool } from 'undici';
import { Failure } from '../../model/failure.ts';
import type { BrokerSettings } from '../../model/settings.ts';
import { explainConnectionError, Pacer } from '../../port/connection.ts';
import { LoginGate } from '../../port/login-gate.ts';
import { type CallMeter, metered } from '../../port/meters.ts';

const MAX_RESPONSE_BYTES = 256 * 1024 * 1024;
const IN_A_VHOST = ['exchanges', 'queues', 'bindings', 'policies', 'operator-policies', 'shovels', 'definitions'];

/** The segments after `/api/`, not yet encoded. */
export type Path = readonly string[];

export interface Call {
  method: 'GET' | 'PUT' | 'POST' | 'DELETE';
  path: Path;
  query?: Record<string, string>;
  body?: string | Buffer;
  /** `application/json` unless given. */
  contentType?: string;
  /** The broker's `requestTimeout` unless given. */
  timeoutMs?: number;
  /** Stops waiting. The broker may carry on. */
  signal?: AbortSignal;
}

export interface Reply {
  status: number;
  bytes: Buffer;
}

/** Why the management API cannot name this exactly, or null. */
export function whyNotAddressable(name: string): string | null {
  if (name === '.' || name === '..') return 'The management API reads it as a step in a path.';
  return /[\r\n\p{Cs}]/u.test(name)
    ? 'It holds a line break, which the broker strips, or half of a surrogate pair.'
    : null;
}

/** The vhost that a path is within, if any. */
function vhostIn([kind, ...rest]: Path): string | undefined {
  if (kind === 'parameters') return rest[1];
  return IN_A_VHOST.includes(kind as string) ? rest[0] : undefined;
}

function pathOf({ path, query }: Call): string {
  for (const segment of path) {
    const why = segment === '' ? 'It is empty.' : whyNotAddressable(segment);
    if (why) throw new Failure('INVALID_INPUT', `The name ${JSON.stringify(segment)} cannot be used. ${why}`);
  }
  return `/api/${path.map(encodeURIComponent).join('/')}${query ? `?${new URLSearchParams(query)}` : ''}`;
}

/** The broker's reason for a refusal. It can repeat what was sent, so mind secrets before showing it. */
export function reasonOf({ status, bytes }: Reply): string {
  try {
    const { reason, error } = JSON.parse(bytes.toString()) as { reason?: unknown; error?: unknown };
    // 3.10 can give an Erlang string as its character codes.
    const spell = (part: unknown): string =>
      typeof part === 'number' && part >= 0 && part < 0x10000
        ? String.fromCharCode(part)
        : Array.isArray(part)
          ? part.map(spell).join('')
          : typeof part === 'string'
            ? part
            : JSON.stringify(part);
    return spell(reason ?? error)
      .trim()
      .slice(0, 500);
  } catch {
    return `HTTP ${status}`;
  }
}

export function refusalOf({ method, path }: Call, reply: Reply): Failure {
  const what = `${method} /api/${path.join('/')}`;
  if (reply.status === 401) {
    return new Failure(
      'BROKER_UNAUTHORIZED',
      `Tapline's broker user may not ${what}: ${reasonOf(reply)}. Give it the tag or permission.`,
    );
  }
  return new Failure(
    reply.status > 501 ? 'BROKER_UNREACHABLE' : 'REFUSED',
    `The broker refused ${what}: ${reasonOf(reply)}.`,
  );
}

/** One node's management API, behind a rate limit. */
export class Management {
  readonly #url: URL;
  readonly #settings: BrokerSettings;
  readonly #pool: Pool;
  readonly #pacer: Pacer;
  readonly #gate = new LoginGate();
  readonly #meter: CallMeter | undefined;

  constructor(url: string, settings: BrokerSettings, meter?: CallMeter) {
    this.#meter = meter;
    this.#url = new URL(url);
    this.#settings = settings;
    this.#pacer = new Pacer(settings.maxRequestsPerSecond);
    this.#pool = new Pool(this.#url.origin, {
      connections: 4,
      maxResponseSize: MAX_RESPONSE_BYTES,
      headersTimeout: 0,
      connect: { timeout: settings.requestTimeoutMs, ...(settings.tls.ca ? { ca: settings.tls.ca } : {}) },
    });
  }

  /** Any answer but a refused login. A 404 means that the object does not exist, never that it is hidden. */
  async send(call: Call): Promise<Reply> {
    const reply = await this.#send(call);
    const vhost = vhostIn(call.path);
    if (reply.status === 404 && vhost !== undefined) await this.#requireVisible(vhost);
    return reply;
  }

  /** The user's own tags. */
  async tags(): Promise<string[]> {
    const { tags = [] } = (await this.get<{ tags?: string | string[] }>(['whoami'])) ?? {};
    return Array.isArray(tags) ? tags : tags.split(',');
  }

  /** Newer versions answer 404 within a vhost that the user may not enter, just as within one that does not exist. */
  async #requireVisible(vhost: string): Promise<void> {
    const probe: Call = { method: 'GET', path: ['policies', vhost], query: { columns: 'name' } };
    const reply = await this.#send(probe);
    if (reply.status === 200) return;
    if (reply.status !== 404) throw refusalOf(probe, reply);
    const [tags, vhosts] = await Promise.all([
      this.tags(),
      this.get<{ name: string }[]>(['vhosts'], { columns: 'name', disable_stats: 'true' }),
    ]);
    if (!vhosts) throw this.notManagement();
    const seesAll = tags.includes('monitoring') || tags.includes('administrator');
    if (seesAll && !vhosts.some(({ name }) => name === vhost)) return;
    const doubt = seesAll ? '' : ', or it does not exist: only the tag monitoring could tell';
    throw new Failure(
      'BROKER_UNAUTHORIZED',
      `Tapline's broker user may not enter vhost ${JSON.stringify(vhost)}${doubt}. Give it a permission there.`,
    );
  }

  async #send(call: Call): Promise<Reply> {
    const path = this.#url.pathname.replace(/(?:\/api)?\/?$/, '') + pathOf(call);
    await this.#pacer.wait();
    this.#gate.pass();
    const reply = await metered(this.#meter, this.#exchange(call, path));
    // Missing rights are a 401 too, but spelt `not_authorised`.
    if (reply.status === 401 && !/"not_authorised"/.test(reply.bytes.toString())) throw this.#refusedLogin();
    if (reply.status === 401 && /Login failed/i.test(reply.bytes.toString())) throw this.#refusedLogin();
    this.#gate.accepted();
    return reply;
  }

  /** Throws unless it succeeded. */
  async call(call: Call): Promise<Reply> {
    const reply = await this.send(call);
    if (reply.status >= 300) throw refusalOf(call, reply);
    return reply;
  }

  /** Null for 404. Numbers are doubles. */
  get<Value>(path: Path, query?: Call['query']): Promise<Value | null> {
    return this.#read(path, query, JSON.parse);
  }

  /** As `get`, but every number is a `LosslessNumber`, so that `1.0` and 2^53+1 can be written back as they were. */
  getExact<Value>(path: Path, query?: Call['query']): Promise<Value | null> {
    return this.#read(path, query, (text) => parse(text, null, { onDuplicateKey: ({ newValue }) => newValue }));
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }

  async #read<Value>(path: Path, query: Call['query'], parseText: (text: string) => unknown): Promise<Value | null> {
    const call: Call = { method: 'GET', path, ...(query && { query }) };
    const reply = await this.send(call);
    if (reply.status === 404) return null;
    if (reply.status !== 200) throw refusalOf(call, reply);
    try {
      return parseText(reply.bytes.toString()) as Value;
    } catch {
      throw this.notManagement();
    }
  }

  notManagement(): Failure {
    return new Failure(
      'BROKER_UNREACHABLE',
      `${this.#url.href} does not answer as RabbitMQ's management API. Either the broker is starting, or this is not its address.`,
    );
  }

  #refusedLogin(): Failure {
    return this.#gate.refused(
      `${this.#url.href} refused the credentials of user ${JSON.stringify(this.#settings.username)}. Check the username and password.`,
    );
  }

  async #exchange({ method, body, contentType, timeoutMs, signal: stop }: Call, path: string): Promise<Reply> {
    const { username, password, requestTimeoutMs } = this.#settings;
    const limitMs = timeoutMs ?? requestTimeoutMs;
    const late = AbortSignal.timeout(limitMs);
    const signal = stop ? AbortSignal.any([late, stop]) : late;
    const headers = {
      authorization: `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`,
      'content-type': contentType ?? 'application/json',
    };
    try {
      const response = await this.#pool.request({ method, path, headers, body: body ?? null, signal });
      return { status: response.statusCode, bytes: Buffer.from(await response.body.arrayBuffer()) };
    } catch (cause) {
      const why = late.aborted ? `no answer within ${limitMs} ms` : explainConnectionError(cause);
      throw new Failure('BROKER_UNREACHABLE', `Cannot reach ${this.#url.href}: ${why}.`, { cause });
    }
  }
}
