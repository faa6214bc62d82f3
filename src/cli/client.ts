import { type ErrorCode, messageOf } from '../model/failure.ts';
import { CommandError, EXIT } from './terminal.ts';

const TIMEOUT_MS = 120_000;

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
  async request<Data>(query: string, variables: object = {}): Promise<Data> {
    const { status, text } = await this.#post(JSON.stringify({ query, variables }));
    const { data, errors } = parseAnswer<Data>(text);
    const [error] = Array.isArray(errors) ? errors : [];
    if (error?.message) throw this.refusalFor(error);
    if (data) return data;
    throw new CommandError(
      `${this.#shownUrl} answered HTTP ${status} without GraphQL. Give the gateway's /graphql address.`,
    );
  }

  /** Every node of a connection. The query takes `$after`, and calls the connection `page`. */
  async all<Node>(query: string, variables: object = {}): Promise<Node[]> {
    const nodes: Node[] = [];
    for (let after: string | null = null; ; ) {
      const { page }: { page: Page<Node> } = await this.request(query, { ...variables, after });
      nodes.push(...page.nodes);
      if (!page.pageInfo.hasNextPage) return nodes;
      after = page.pageInfo.endCursor;
    }
  }

  async #post(body: string): Promise<{ status: number; text: string }> {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const headers = {
      accept: 'application/json',
      'content-type': 'application/json',
      ...this.credentials,
    };
    try {
      // A redirect would take the operator's file to wherever it points.
      const response = await fetch(this.#url, { method: 'POST', headers, body, signal, redirect: 'manual' });
      return { status: response.status, text: await response.text() };
    } catch (error) {
      const cause = signal.aborted ? `no answer in ${TIMEOUT_MS / 1000} s` : messageOf((error as Error).cause ?? error);
      throw new CommandError(
        `Cannot reach the gateway at ${this.#shownUrl} (${cause}). Start it, or give its address with --url or TAPLINE_URL.`,
      );
    }
  }
}

function parseAnswer<Data>(text: string): Answer<Data> {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}
