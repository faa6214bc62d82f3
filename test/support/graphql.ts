import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { createClient } from 'graphql-ws';
import WebSocket from 'ws';

// biome-ignore lint/suspicious/noExplicitAny: tests reach into whatever their operation selects
type Data = any;
type Variables = Record<string, unknown>;

export interface ClientError {
  message: string;
  path?: (string | number)[];
  extensions?: { code?: string; field?: string; errorId?: string };
}

export interface Result {
  data?: Data;
  errors?: ClientError[];
}

/** A live view of an operation; read its fields inside `expect.poll`. */
export interface Stream {
  /** Every result that has `data`, as `{ data, errors? }`. */
  results: Result[];
  /** Every GraphQL error, however it came. */
  errors: ClientError[];
  /** True once the stream has ended, for whatever reason. */
  isDone: boolean;
  /** Set when the connection ended before the operation did: a WebSocket close code, or curl's exit status. */
  cutWith: number | undefined;
  close(): Promise<void>;
}

export async function request(url: string, query: string, variables?: Variables, token?: string): Promise<Result> {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
    body: JSON.stringify({ query, variables }),
  });
  return (await response.json()) as Result;
}

/** The stock graphql-ws client, on a socket of its own and without retries. */
export function subscribeWs(url: string, query: string, variables?: Variables, token?: string): Stream {
  const client = createClient({
    url: url.replace(/^http/, 'ws'),
    webSocketImpl: WebSocket,
    retryAttempts: 0,
    connectionParams: token ? { authorization: `Bearer ${token}` } : {},
  });
  const stream = openStream(async () => {
    unsubscribe();
    // It rejects when the socket never opened, which `cutWith` has recorded.
    await Promise.resolve(client.dispose()).catch(() => undefined);
  });
  const unsubscribe = client.subscribe(
    { query, variables },
    {
      next: (result) => record(stream, result as Result),
      error(error) {
        if (Array.isArray(error)) stream.errors.push(...error);
        else stream.cutWith = (error as { code?: number }).code ?? 1006;
        stream.isDone = true;
      },
      complete() {
        stream.isDone = true;
      },
    },
  );
  return stream;
}

/** Real curl, by POST. */
export function subscribeSse(url: string, query: string, variables?: Variables, token?: string): Stream {
  const headers = ['accept: text/event-stream', 'content-type: application/json'];
  if (token) headers.push(`authorization: Bearer ${token}`);
  const flags = ['-sN', '--noproxy', '*', '--data-binary', '@-', ...headers.flatMap((header) => ['-H', header])];
  const curl = spawn('curl', [...flags, url], { stdio: ['pipe', 'pipe', 'inherit'] });
  curl.stdin.on('error', () => undefined).end(JSON.stringify({ query, variables }));

  const exited = new Promise((resolve) => curl.once('close', resolve));
  const stream = openStream(async () => {
    curl.kill();
    await exited;
  });
  // An event counts only at its blank line: a cut connection can leave half of one.
  let event: string[] = [];
  let hasCompleted = false;
  createInterface({ input: curl.stdout }).on('line', (line) => {
    if (line !== '') return void event.push(line);
    const [name, data = ''] = event.filter((each) => !each.startsWith('id:'));
    if (name === 'event: next') record(stream, JSON.parse(data.slice('data:'.length)));
    if (name === 'event: complete') hasCompleted = true;
    event = [];
  });
  curl.once('close', (status) => {
    if (!hasCompleted && status !== null) stream.cutWith = status;
    stream.isDone = true;
  });
  return stream;
}

function openStream(close: () => Promise<void>): Stream {
  return { results: [], errors: [], isDone: false, cutWith: undefined, close };
}

function record(stream: Stream, result: Result): void {
  if (result.data !== undefined) stream.results.push(result);
  stream.errors.push(...(result.errors ?? []));
}
