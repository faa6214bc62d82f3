import { createClient } from 'graphql-ws/client';
import WebSocket from 'ws';
import { Alarm } from '../model/waiting.ts';
import type { AnswerError, GatewayClient } from './client.ts';
import { CommandError } from './terminal.ts';

const PING_MS = 10_000;
/** A connection that answers no ping for this long is taken for dead. */
const SILENCE_MS = 45_000;

function broken(cause: string): CommandError {
  return new CommandError(`The WebSocket to the gateway failed (${cause}).`);
}

/**
 * One subscription on a socket of its own, without retries. It ends when the gateway completes it or on `signal`, and
 * otherwise throws a `CommandError`. The socket is not read while the caller is busy, so the gateway holds the rest
 * back; graphql-ws's own `iterate` would queue it all.
 */
export async function* subscribe<Data>(
  gateway: GatewayClient,
  query: string,
  variables: Record<string, unknown>,
  signal: AbortSignal,
): AsyncGenerator<Data, void> {
  const waiting: Data[] = [];
  const alarm = new Alarm();
  let ending: CommandError | 'complete' | undefined;
  let socket: WebSocket | undefined;
  const end = (how: CommandError | 'complete'): void => {
    ending ??= how;
    alarm.ring();
  };
  const refuse = ([error]: readonly unknown[]): void => end(gateway.refusalFor(error as AnswerError));

  const client = createClient({
    url: gateway.socketUrl,
    // The client's events give the socket only once it is open, and one that never opens must be ended too.
    webSocketImpl: class extends WebSocket {
      constructor(url: string, protocol: string) {
        super(url, protocol);
        socket = this;
      }
    },
    connectionParams: gateway.credentials,
    retryAttempts: 0,
    keepAlive: PING_MS,
    on: {
      message: () => alarm.ring(),
      error: (event) => end(broken((event as Error).message)),
      closed(event) {
        const { code, reason } = event as WebSocket.CloseEvent;
        end(broken(reason || `closed with code ${code}`));
        // After a normal closure the client would subscribe again by itself, with the old cursor.
        unsubscribe();
      },
    },
  });
  const unsubscribe = client.subscribe<Data>(
    { query, variables },
    {
      next({ data, errors }) {
        if (errors) refuse(errors);
        if (ending || !data) return;
        waiting.push(data);
        socket?.pause();
      },
      error: (error) => (Array.isArray(error) ? refuse(error) : end(broken('closed'))),
      complete: () => end('complete'),
    },
  );
  // The gateway drops a socket that answers no ping, and a paused one does not see them.
  const heartbeat = setInterval(() => socket?.readyState === WebSocket.OPEN && socket.pong(), PING_MS).unref();

  try {
    while (!signal.aborted) {
      const data = waiting.shift();
      if (data !== undefined) yield data;
      else if (ending === 'complete') return;
      else if (ending) throw ending;
      else {
        socket?.resume();
        const silence = setTimeout(() => end(broken('it fell silent')), SILENCE_MS);
        await alarm.wait(Number.POSITIVE_INFINITY, signal);
        clearTimeout(silence);
      }
    }
  } finally {
    clearInterval(heartbeat);
    unsubscribe();
    void Promise.resolve(client.dispose()).catch(() => undefined);
    socket?.terminate();
  }
}
