import { isLosslessNumber, parse } from 'lossless-json';
import { Failure } from '../../model/failure.ts';
import { Pacer } from '../../port/connection.ts';
import { HttpClient, type HttpRequest, type Reply } from '../../port/http.ts';
import type { CallMeter } from '../../port/meters.ts';
import type { RabbitSettings } from './config.ts';
import { Login } from './login.ts';
import type { AccessTokens } from './oauth/tokens.ts';

const IN_A_VHOST = ['exchanges', 'queues', 'bindings', 'policies', 'operator-policies', 'shovels', 'definitions'];

const USE_OAUTH = 'It has basic authentication off, so give `oauth` in place of `username` and `password`.';

/** The segments after `/api/`, not yet encoded. */
export type Path = readonly string[];

export interface Call extends HttpRequest {
  path: Path;
  query?: Record<string, string>;
  /** `application/json` unless given. */
  contentType?: string;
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
  readonly #http: HttpClient;
  readonly #pacer: Pacer;
  readonly #login: Login;

  constructor(url: string, settings: RabbitSettings, meter?: CallMeter, tokens?: AccessTokens) {
    this.#http = new HttpClient(url, settings, meter);
    this.#login = new Login(this.#http.url.href, settings, tokens);
    this.#pacer = new Pacer(settings.maxRequestsPerSecond);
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
    const path = this.#http.url.pathname.replace(/(?:\/api)?\/?$/, '') + pathOf(call);
    await this.#pacer.wait();
    const token = await this.#login.begin();
    const headers = {
      'content-type': call.contentType ?? 'application/json',
      ...(token && { authorization: `Bearer ${token}` }),
    };
    const reply = await this.#http.request(path, headers, call);
    if (reply.status === 431 && token) {
      const remedy = `Its ${token.length} bytes are too long for a header (HTTP 431). Have the provider put fewer scopes or claims in it.`;
      throw this.#login.refused(token, remedy);
    }
    if (reply.status === 401) {
      const text = reply.bytes.toString();
      if (/basic auth disabled/.test(text)) throw this.#login.refused(token, USE_OAUTH);
      // Missing rights are a 401 too, but spelt `not_authorised`.
      if (!/"not_authorised"/.test(text) || /Login failed/i.test(text)) throw this.#login.refused(token);
    }
    this.#login.accepted();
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
    return this.#http.close();
  }

  async #read<Value>(path: Path, query: Call['query'], parseText: (text: string) => unknown): Promise<Value | null> {
    const call: Call = { method: 'GET', path, ...(query && { query }) };
    const reply = await this.send(call);
    if (reply.status === 404) return null;
    if (reply.status !== 200) throw refusalOf(call, reply);
    try {
      const value = parseText(reply.bytes.toString());
      // It answers with an object, or a list of them. Anything else would pass for a missing object, or an odd one.
      if ([value].flat().every((each) => typeof each === 'object' && each !== null && !isLosslessNumber(each)))
        return value as Value;
    } catch {}
    throw this.notManagement();
  }

  notManagement(): Failure {
    return new Failure(
      'BROKER_UNREACHABLE',
      `${this.#http.url.href} does not answer as RabbitMQ's management API. Either the broker is starting, or this is not its address.`,
    );
  }
}
