import { Command, Option } from 'commander';
import { type ErrorCode, messageOf } from '../model/failure.ts';
import type { Hazard } from '../model/hazard.ts';
import { CommandError, EXIT } from './terminal.ts';

const TIMEOUT_MS = 120_000;
/** One may read a whole queue. `fetch` itself waits no longer for an answer. */
const MUTATION_TIMEOUT_MS = 300_000;
/** For a backup's bytes, which may be 64 MiB. */
const TRANSFER_TIMEOUT_MS = 600_000;

/** The gateway answered, and said no. */
export class Refusal extends CommandError {
  override readonly name = 'Refusal';
  readonly code: ErrorCode;
  /** The input at fault. */
  readonly field: string | null;

  constructor(code: ErrorCode, message: string, field: string | null = null) {
    super(message);
    this.code = code;
    this.field = field;
  }
}

export interface Page<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export interface AnswerError {
  message: string;
  extensions?: { code?: ErrorCode; field?: string };
}

interface Answer<Data> {
  data?: Data | null;
  errors?: AnswerError[];
}

/** A command that talks to a running gateway. */
export function gatewayCommand(name: string): Command {
  const url = new Option('--url <url>', "the gateway's /graphql address")
    .env('TAPLINE_URL')
    .default('http://127.0.0.1:4000/graphql');
  return new Command(name).addOption(url).addHelpText('after', '\nA token is taken from TAPLINE_TOKEN.');
}

/** A URL may hold a password, so the errors do not repeat it. */
function endpointOf(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new CommandError("The gateway's URL must start with http:// or https://.", EXIT.wrongCall);
  }
  if (url.username || url.password) {
    throw new CommandError(
      "The gateway's URL must not hold credentials. Put the token in TAPLINE_TOKEN.",
      EXIT.wrongCall,
    );
  }
  if (url.pathname === '/') url.pathname = '/graphql';
  return url;
}

/** A running gateway, for the commands that talk to one. Every failure is a `CommandError`. */
export class GatewayClient {
  readonly #url: URL;
  /** Without the query string, for messages. */
  readonly #shownUrl: string;
  readonly #token: string;

  constructor(url: string, token = process.env.TAPLINE_TOKEN ?? '') {
    this.#url = endpointOf(url);
    this.#shownUrl = this.#url.origin + this.#url.pathname;
    this.#token = token.trim();
    if (/[^!-~]/.test(this.#token))
      throw new CommandError('TAPLINE_TOKEN must be ASCII without blanks.', EXIT.wrongCall);
  }

  get socketUrl(): string {
    return this.#url.href.replace(/^http/, 'ws').replace(/#.*/, '');
  }

  /** As HTTP headers, or as a WebSocket's `connectionParams`. */
  get credentials(): { authorization?: string } {
    return this.#token ? { authorization: `Bearer ${this.#token}` } : {};
  }

  refusalFor({ message, extensions }: AnswerError): Refusal {
    const code = extensions?.code ?? 'INTERNAL';
    if (code !== 'UNAUTHENTICATED') return new Refusal(code, message, extensions?.field);
    const problem = this.#token ? 'refused the token in TAPLINE_TOKEN' : 'needs a token. Put one in TAPLINE_TOKEN';
    return new Refusal(code, `The gateway at ${this.#shownUrl} ${problem}.`);
  }

  /** Rejects with a `Refusal` if the answer has any error, so that part of an answer never passes for all of it. */
  async request<Data>(query: string, variables: object = {}, timeoutMs = TIMEOUT_MS): Promise<Data> {
    const { status, bytes } = await this.#exchange(this.#url, JSON.stringify({ query, variables }), timeoutMs);
    const { data } = this.#answerIn<Answer<Data>>(bytes);
    if (data) return data;
    throw new CommandError(
      `${this.#shownUrl} answered HTTP ${status} without GraphQL. Give the gateway's /graphql address.`,
    );
  }

  /** A mutation's success, with these fields. A `Failure` becomes a `Refusal`. */
  async mutate<Success>(name: string, input: object, fields: string): Promise<Success> {
    const type = name.replace(/^./, (letter) => letter.toUpperCase());
    const query = `mutation ($input: ${type}Input!) {
      result: ${name}(input: $input) { ... on Failure { refusal: code message field } ... on ${type}Success { ${fields} } }
    }`;
    type Result = { refusal?: ErrorCode; message: string; field: string | null };
    const { result } = await this.request<{ result: Result }>(query, { input }, MUTATION_TIMEOUT_MS);
    if (result.refusal) throw new Refusal(result.refusal, result.message, result.field);
    return result as Success;
  }

  /** What stands in the way of a mutation. */
  async hazardsOf(name: string, input: object): Promise<Hazard[]> {
    const query = 'query ($change: ChangeInput!) { plan(change: $change) { hazards { severity code message } } }';
    return (await this.request<{ plan: { hazards: Hazard[] } }>(query, { change: { [name]: input } })).plan.hazards;
  }

  /** Every node of a connection. The query takes `$after`, and calls the connection `page` unless `pageIn` finds it. */
  async all<Node>(
    query: string,
    variables: object = {},
    pageIn: (data: never) => Page<Node> | null = ({ page }: { page: Page<Node> }) => page,
  ): Promise<Node[]> {
    const nodes: Node[] = [];
    for (let after: string | null = null; ; ) {
      const page: Page<Node> | null = pageIn(await this.request<never>(query, { ...variables, after }));
      nodes.push(...(page?.nodes ?? []));
      if (!page?.pageInfo.hasNextPage) return nodes;
      after = page.pageInfo.endCursor;
    }
  }

  async download(backupId: string): Promise<Buffer> {
    return this.#transfer(`backups/${encodeURIComponent(backupId)}`, null, 200);
  }

  /** Stores the bytes as a backup. */
  async upload(bytes: Buffer): Promise<{ id: string; sha256: string }> {
    return this.#answerIn(await this.#transfer('backups', bytes, 201));
  }

  /** `path` lies beside /graphql, also behind a proxy that adds a prefix. */
  async #transfer(path: string, body: Buffer | null, success: number): Promise<Buffer> {
    const url = new URL(path, this.#url);
    const { status, bytes } = await this.#exchange(url, body, TRANSFER_TIMEOUT_MS);
    if (status === success) return bytes;
    this.#answerIn(bytes);
    throw new CommandError(
      `${url.href} answered HTTP ${status}. Give the gateway's /graphql address, and have any proxy pass /backups and large bodies.`,
    );
  }

  /** Throws the answer's first error. What is not JSON counts as an empty answer. */
  #answerIn<Shape>(bytes: Buffer): Shape {
    const answer = parseAnswer(bytes.toString());
    const [error] = Array.isArray(answer.errors) ? answer.errors : [];
    if (error?.message) throw this.refusalFor(error);
    return answer as Shape;
  }

  async #exchange(
    url: URL,
    body: string | Buffer | null,
    timeoutMs: number,
  ): Promise<{ status: number; bytes: Buffer }> {
    const signal = AbortSignal.timeout(timeoutMs);
    const headers = {
      accept: 'application/json',
      'content-type': 'application/json',
      ...this.credentials,
    };
    try {
      // A redirect would take the operator's file to wherever it points.
      const response = await fetch(url, {
        method: body === null ? 'GET' : 'POST',
        headers,
        body: body as string | Buffer<ArrayBuffer> | null,
        signal,
        redirect: 'manual',
      });
      return { status: response.status, bytes: Buffer.from(await response.arrayBuffer()) };
    } catch (error) {
      const cause = signal.aborted ? `no answer in ${timeoutMs / 1000} s` : messageOf((error as Error).cause ?? error);
      throw new CommandError(
        `Cannot reach the gateway at ${this.#shownUrl} (${cause}). Start it, or give its address with --url or TAPLINE_URL.`,
      );
    }
  }
}

function parseAnswer(text: string): Answer<unknown> {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}
