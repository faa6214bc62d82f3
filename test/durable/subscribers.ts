import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { createClient } from 'graphql-ws';
import WebSocket from 'ws';

export type Transport = 'ws' | 'sse';

interface Result {
  data?: { batch: Batch };
  errors?: unknown;
}

export interface Batch {
  cursor: string;
  gaps: unknown[];
  messages: { correlationId: string; body?: { base64: string } }[];
}

/** A subscriber whose socket can stop being read, as that of a hung client does. */
export interface Subscriber {
  /** Resolves after the opening batch. */
  opened: Promise<void>;
  /** Rejects when the stream fails or ends, or `onBatch` throws. */
  failed: Promise<never>;
  pause(): void;
  resume(): void;
  /** Drops the connection, without a goodbye. */
  disconnect(): void;
}

interface Operation {
  /** It calls its root field `batch`. */
  query: string;
  variables: Record<string, unknown>;
}

type Connection = Pick<Subscriber, 'pause' | 'resume' | 'disconnect'>;
type Connect = (
  url: string,
  operation: Operation,
  next: (result: Result) => void,
  fail: (why: unknown) => void,
) => Connection;

const overWebSocket: Connect = (url, operation, next, fail) => {
  let socket: WebSocket | undefined;
  const opened = (opening: unknown) => {
    socket = opening as WebSocket;
    // A paused socket sees no ping, and on a busy machine the gateway would drop it before the run is over.
    const heartbeat = setInterval(() => socket?.pong(), 10_000).unref();
    socket.once('close', () => clearInterval(heartbeat));
  };
  const client = createClient({
    url: url.replace('http', 'ws'),
    webSocketImpl: WebSocket,
    retryAttempts: 0,
    on: { opened },
  });
  client.subscribe(operation, {
    next: (result) => next(result as Result),
    error: fail,
    complete: () => fail('completed'),
  });
  return { pause: () => socket?.pause(), resume: () => socket?.resume(), disconnect: () => socket?.terminate() };
};

const overSse: Connect = (url, operation, next, fail) => {
  const headers = { accept: 'text/event-stream', 'content-type': 'application/json' };
  let lines: ReturnType<typeof createInterface> | undefined;
  const call = request(url, { method: 'POST', headers, agent: false }, (response) => {
    lines = createInterface({ input: response });
    lines.on('line', (line) => line.startsWith('data: {') && next(JSON.parse(line.slice('data:'.length))));
    lines.on('error', fail).on('close', () => fail('completed'));
  });
  call.on('error', fail).end(JSON.stringify(operation));
  return { pause: () => lines?.pause(), resume: () => lines?.resume(), disconnect: () => call.destroy() };
};

export function subscriber(
  transport: Transport,
  url: string,
  operation: Operation,
  onBatch: (batch: Batch) => void,
): Subscriber {
  let open = () => {};
  let fail = (_why: unknown) => {};
  const failed = new Promise<never>((_, reject) => {
    fail = (why) => reject(why instanceof Error ? why : new Error(`The stream ended: ${JSON.stringify(why)}`));
  });
  const opened = Promise.race([
    failed,
    new Promise<void>((resolve) => {
      open = resolve;
    }),
  ]);
  function next({ data, errors }: Result) {
    try {
      if (errors || !data) return fail(errors);
      onBatch(data.batch);
      open();
    } catch (error) {
      fail(error);
    }
  }
  return { opened, failed, ...(transport === 'ws' ? overWebSocket : overSse)(url, operation, next, fail) };
}
