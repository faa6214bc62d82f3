import { setMaxListeners } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type ExecutionArgs, GraphQLError } from 'graphql';
import {
  CloseCode,
  type ConnectionInitMessage,
  type Context,
  handleProtocols,
  makeServer,
  type SubscribePayload,
} from 'graphql-ws';
import { type WebSocket, WebSocketServer } from 'ws';
import { Failure } from '../model/failure.ts';
import { SharedResult } from './audiences.ts';
import { toClientError } from './errors.ts';
import { Frames } from './frames.ts';
import type { TransportOptions } from './http.ts';
import { limitExceeded } from './limits.ts';

const GOING_AWAY = 1001;
const POLICY_VIOLATION = 1008;
const TRY_AGAIN_LATER = 1013;
const STALLED = 'LIMIT_EXCEEDED: the client read nothing for limits.maxStall';
const PING_INTERVAL_MS = 30_000;
/** How long a socket without a valid token stays open, so that its operations can be told why they fail. */
const STRANGER_MS = 10_000;
/** A frame past the limit is still read, to answer its operation with an error, unless it is this many times past. */
const FRAME_SLACK = 4;

interface Connection {
  authorization: string | undefined;
  address: string | undefined;
  /** Aborted as soon as the socket starts to close, which a stalled client can draw out. */
  ended: AbortSignal;
  close(code?: number, reason?: string): void;
}

type SocketContext = Context<ConnectionInitMessage['payload'], Connection>;

export function createWebSocketTransport(
  options: TransportOptions,
): (request: IncomingMessage, socket: Duplex, head: Buffer) => void {
  const { operations, admission, limits, logger, closing } = options;

  const frames = new Frames();

  /** Closes the socket some time after it is without a valid token. */
  async function supervise(context: SocketContext): Promise<void> {
    const { address, ended, close } = context.extra;
    const dismiss = (failure: unknown): void => {
      const isFinal = failure instanceof Failure && ['UNAUTHENTICATED', 'FORBIDDEN'].includes(failure.code);
      const [code, reason] = isFinal ? [CloseCode.Unauthorized, 'Unauthorized'] : [TRY_AGAIN_LATER, 'Try again later'];
      setTimeout(() => close(code, reason), STRANGER_MS).unref();
    };
    await admission.identify(authorizationOf(context), address).then(
      // A token whose grant has changed may still be good.
      (caller) =>
        caller.watch(ended, (lapse) => (lapse.code === 'FORBIDDEN' ? void supervise(context) : dismiss(lapse))),
      dismiss,
    );
  }

  async function start(context: SocketContext, payload: SubscribePayload): Promise<ExecutionArgs | GraphQLError[]> {
    // Counted before any wait, so that operations sent together do not count each other out.
    const running = Object.keys(context.subscriptions).length;
    const caller = await admission.admit(authorizationOf(context), context.extra.address);
    if (Buffer.byteLength(JSON.stringify(payload)) > limits.maxRequestBytes) {
      throw limitExceeded(limits, 'maxRequestBytes');
    }
    if (running > limits.maxOperationsPerSocket) {
      throw limitExceeded(limits, 'maxOperationsPerSocket');
    }
    const { query, variables, operationName } = payload;
    const outcome = await operations.run({ query, variables, operationName, caller, signal: context.extra.ended });
    if (outcome.kind === 'refused') return outcome.errors;
    return { schema: operations.schema, document: outcome.document, operationName, rootValue: outcome.value };
  }

  const protocol = makeServer<ConnectionInitMessage['payload'], Connection>({
    onConnect: (context) => void supervise(context),
    // Only this hook can answer with an `error` message, so the operation runs here and travels on as the root value.
    onSubscribe: (context, _id, payload) =>
      start(context, payload).catch((error) => [toClientError(error, 'request', logger)]),
    execute: ({ rootValue }) => rootValue as never,
    subscribe: ({ rootValue }) => rootValue as never,
    onNext: (_context, _id, _payload, _args, result) =>
      result instanceof SharedResult ? frames.standInFor(result) : undefined,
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
    const closed = protocol.opened(
      {
        protocol: socket.protocol,
        // Waiting for the write is the backpressure. A closing socket fails each at once, so sources must end then.
        send: (data) =>
          new Promise((resolve) => {
            const stall = setTimeout(close, limits.maxStallMs, POLICY_VIOLATION, STALLED).unref();
            frames.send(socket, request.socket, data, (error) => {
              clearTimeout(stall);
              resolve(error ? ended.abort() : undefined);
            });
          }),
        close,
        onMessage: (handle) =>
          socket.on('message', (data) => {
            if (ended.signal.aborted) return;
            handle(String(data)).catch((err) => {
              logger.debug({ err }, 'WebSocket message refused');
              close(CloseCode.BadRequest, 'Invalid message received');
            });
          }),
      },
      {
        authorization: request.headers.authorization,
        address: request.socket.remoteAddress,
        ended: ended.signal,
        close,
      },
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
    // `Frames` relies on this.
    perMessageDeflate: false,
    handleProtocols,
    maxPayload: limits.maxRequestBytes * FRAME_SLACK,
  });
  return (request, socket, head) => server.handleUpgrade(request, socket, head, serve);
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
