import { setMaxListeners } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type ExecutionArgs, type ExecutionResult, GraphQLError } from 'graphql';
import {
  CloseCode,
  type ConnectionInitMessage,
  type Context,
  handleProtocols,
  makeServer,
  type SubscribePayload,
} from 'graphql-ws';
import { type WebSocket, WebSocketServer } from 'ws';
import { Failure } from '../../model/failure.ts';
import { toClientError } from '../errors.ts';
import { limitExceeded } from '../guards/limits.ts';
import type { TransportOptions } from '../http/http.ts';
import { SharedResult } from './channels.ts';
import { sendShared } from './frames.ts';

const GOING_AWAY = 1001;
const POLICY_VIOLATION = 1008;
const TRY_AGAIN_LATER = 1013;
const STALLED = 'LIMIT_EXCEEDED: the client read nothing for limits.maxStall';
const PING_INTERVAL_MS = 30_000;
/** How long a socket without a valid token stays open, so that its operations can be told why they fail. */
const UNAUTHENTICATED_MS = 10_000;
/** A frame past the limit is still read, to answer its operation with an error, unless it is this many times past. */
const FRAME_SLACK = 4;

interface Connection {
  authorization: string | undefined;
  address: string | undefined;
  /** Aborted as soon as the socket starts to close, which a stalled client can draw out. */
  ended: AbortSignal;
  /** The principal of its last operation. */
  principal: string;
  close(code?: number, reason?: string): void;
  sendShared(id: string, result: SharedResult): Promise<void>;
}

type SocketContext = Context<ConnectionInitMessage['payload'], Connection>;

export function createWebSocketTransport(
  options: TransportOptions,
): (request: IncomingMessage, socket: Duplex, head: Buffer) => void {
  const { operations, admission, transfers, limits, logger, closing } = options;

  /** Closes the socket some time after it is without a valid token. */
  async function watchToken(context: SocketContext): Promise<void> {
    const { address, ended, close } = context.extra;
    const closeLater = (failure: unknown): void => {
      const isFinal = failure instanceof Failure && ['UNAUTHENTICATED', 'FORBIDDEN'].includes(failure.code);
      const [code, reason] = isFinal ? [CloseCode.Unauthorized, 'Unauthorized'] : [TRY_AGAIN_LATER, 'Try again later'];
      setTimeout(() => close(code, reason), UNAUTHENTICATED_MS).unref();
    };
    await admission.identify(authorizationOf(context), address).then(
      // A token whose grant has changed may still be good.
      (caller) =>
        caller.watch(ended, (lapse) => (lapse.code === 'FORBIDDEN' ? void watchToken(context) : closeLater(lapse))),
      closeLater,
    );
  }

  async function start(
    context: SocketContext,
    id: string,
    payload: SubscribePayload,
  ): Promise<ExecutionArgs | GraphQLError[]> {
    // Counted before any wait, so that operations sent together do not count each other out.
    const running = Object.keys(context.subscriptions).length;
    const caller = await admission.admit(authorizationOf(context), context.extra.address);
    context.extra.principal = caller.principal.id;
    if (Buffer.byteLength(JSON.stringify(payload)) > limits.maxRequestBytes) {
      throw limitExceeded(limits, 'maxRequestBytes');
    }
    if (running > limits.maxOperationsPerSocket) {
      throw limitExceeded(limits, 'maxOperationsPerSocket');
    }
    const { query, variables, operationName, extensions } = payload;
    const outcome = await operations.run({
      query,
      variables,
      operationName,
      extensions,
      caller,
      signal: context.extra.ended,
    });
    if (outcome.kind === 'refused') return outcome.errors;
    const rootValue = outcome.kind === 'stream' ? withoutShared(outcome.value, context.extra, id) : outcome.value;
    return { schema: operations.schema(), document: outcome.document, operationName, rootValue };
  }

  const protocol = makeServer<ConnectionInitMessage['payload'], Connection>({
    onConnect: (context) => void watchToken(context),
    // Only this hook can answer with an `error` message, so the operation runs here and travels on as the root value.
    onSubscribe: (context, id, payload) =>
      start(context, id, payload).catch((error) => [toClientError(error, 'request', logger)]),
    execute: ({ rootValue }) => rootValue as never,
    subscribe: ({ rootValue }) => rootValue as never,
    // graphql-ws wraps what a stream rejects with, and the wrapper has no place in the document.
    onError: (_context, _id, _payload, errors) =>
      errors.map((error) => (error.originalError instanceof GraphQLError ? error.originalError : error).toJSON()),
  });

  // graphql-ws's own adapter for `ws` prints to the console, and holds sources until the closing handshake is over.
  function serve(socket: WebSocket, request: IncomingMessage): void {
    const ended = new AbortController();
    setMaxListeners(0, ended.signal);
    const close = (code?: number, reason?: string): void => {
      socket.close(code, reason);
      ended.abort();
    };
    // Waiting for the write is the backpressure. A closing socket fails each at once, so sources must end then.
    const written = (write: (done: (error?: Error | null) => void) => void): Promise<void> =>
      new Promise((resolve) => {
        const stall = setTimeout(close, limits.maxStallMs, POLICY_VIOLATION, STALLED).unref();
        write((error) => {
          clearTimeout(stall);
          if (socket.isPaused) socket.resume();
          resolve(error ? ended.abort() : undefined);
        });
      });
    const connection: Connection = {
      authorization: request.headers.authorization,
      address: request.socket.remoteAddress,
      principal: '',
      ended: ended.signal,
      close,
      sendShared: (id, result) => written((done) => sendShared(socket, request.socket, id, result, done)),
    };
    const closed = protocol.opened(
      {
        protocol: socket.protocol,
        send(data) {
          const hold = transfers.holdFor(connection.principal);
          hold.sending(data.length, () => socket.terminate());
          return written((done) => socket.send(data, done)).finally(hold.release);
        },
        close,
        onMessage: (handle) =>
          socket.on('message', (data) => {
            if (ended.signal.aborted) return;
            // Answers would pile up for a client that asks without reading. It is heard again once it has read one.
            if (socket.bufferedAmount > limits.maxRequestBytes) socket.pause();
            handle(String(data)).catch((err) => {
              logger.debug({ err }, 'WebSocket message refused');
              close(CloseCode.BadRequest, 'Invalid message received');
            });
          }),
      },
      connection,
    );
    socket.on('error', (err) => {
      logger.debug({ err }, 'WebSocket failed');
      ended.abort();
    });
    socket.once('close', () => {
      ended.abort();
      void closed();
    });
    closing.addEventListener('abort', () => close(GOING_AWAY, 'The gateway is stopping'), { signal: ended.signal });
    dropWhenSilent(socket);
  }

  const server = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    // `sendShared` relies on this.
    perMessageDeflate: false,
    handleProtocols,
    maxPayload: limits.maxRequestBytes * FRAME_SLACK,
  });
  return (request, socket, head) => server.handleUpgrade(request, socket, head, serve);
}

/**
 * graphql-ws would serialise a shared result for each socket. So it never sees one: the stream itself sends it, to the
 * connection and under the id that it was opened with.
 */
function withoutShared(
  stream: AsyncIterableIterator<ExecutionResult>,
  connection: Connection,
  id: string,
): AsyncIterableIterator<ExecutionResult> {
  return {
    ...stream,
    async next() {
      for (;;) {
        const step = await stream.next();
        if (!(step.value instanceof SharedResult)) return step;
        await connection.sendShared(id, step.value);
      }
    },
  };
}

function authorizationOf({ connectionParams, extra }: SocketContext): string | undefined {
  const given = connectionParams?.authorization ?? connectionParams?.Authorization;
  return typeof given === 'string' ? given : extra.authorization;
}

function dropWhenSilent(socket: WebSocket): void {
  let hasAnswered = true;
  const timer = setInterval(() => {
    if (!hasAnswered) return socket.terminate();
    hasAnswered = false;
    socket.ping();
  }, PING_INTERVAL_MS);
  socket.on('pong', () => {
    hasAnswered = true;
  });
  socket.once('close', () => clearInterval(timer));
}
