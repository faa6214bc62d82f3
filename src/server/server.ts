import { once, setMaxListeners } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import type { Authenticate } from '../access/authenticate.ts';
import { Failure } from '../model/failure.ts';
import type { Part } from '../model/part.ts';
import type { ListenSettings } from '../model/settings.ts';
import { toClientError } from './errors.ts';
import { Admission } from './guards/admission.ts';
import { corsHeaders, refusalOfHost, refusalOfOrigin, refusalOfProxy } from './guards/origins.ts';
import { type BackupFiles, createBackupRoutes, isBackupPath } from './http/backups.ts';
import { serveDashboard } from './http/dashboard.ts';
import { sendGraphiql, wantsGraphiql } from './http/graphiql.ts';
import { createHttpTransport } from './http/http.ts';
import { sendJson } from './http/respond.ts';
import { createMetricsRoute, type RenderMetrics } from './http/scrape.ts';
import { Transfers } from './http/transfers.ts';
import { listenOn } from './listen.ts';
import { createOperations, type OperationsOptions } from './operations.ts';
import { WebSocketOnlyRequest } from './streams/upgrade.ts';
import { createWebSocketTransport } from './streams/websocket.ts';

const ENDPOINT = '/graphql';
/** How long a stop waits for running operations. */
const OPERATION_GRACE_MS = 5000;
/** How long it then waits for clients to take their last bytes. */
const CLIENT_GRACE_MS = 500;

export interface ServerOptions<C extends object> extends OperationsOptions<C> {
  listen: ListenSettings;
  authenticate: Authenticate;
  /** What /backups serves. */
  backups?: BackupFiles;
  /** What /metrics serves. */
  metrics?: RenderMetrics;
  isReady: () => Promise<boolean>;
}

/** It is listening already. */
export interface RunningServer extends Part {
  /** The address of /graphql. */
  url: string;
}

export async function startServer<C extends object>(options: ServerOptions<C>): Promise<RunningServer> {
  const { listen, isReady, logger } = options;
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const operations = createOperations(options);
  const admission = new Admission(options.authenticate, options.limits);
  const transfers = new Transfers();
  const transport = { ...options, operations, admission, transfers, closing: closing.signal };
  const serveHttp = createHttpTransport(transport);
  const serveWebSocket = createWebSocketTransport(transport);
  const serveBackups = options.backups && createBackupRoutes(options.backups, transport);
  const serveMetrics = options.metrics && createMetricsRoute(options.metrics, admission, logger);

  const notFound = new Failure('NOT_FOUND', `Nothing is at this path. GraphQL is at ${ENDPOINT}.`);
  const bodyOf = (error: unknown): object => ({ errors: [toClientError(error, 'execution', logger)] });
  const refusalOfProxyOrHost = ({ headers }: IncomingMessage): Failure | undefined =>
    refusalOfProxy(headers, listen) ?? refusalOfHost(headers, listen);

  async function sendReadiness(response: ServerResponse): Promise<void> {
    const isUsable = await isReady().catch((err) => {
      logger.warn({ err }, 'readiness check failed');
      return false;
    });
    if (isUsable && !closing.signal.aborted) sendJson(response, 200, { status: 'ready' });
    else sendJson(response, 503, { status: 'not ready' });
  }

  async function route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = pathOf(request);
    response.setHeader('cache-control', 'no-store').setHeader('x-content-type-options', 'nosniff');
    // Probes call by whatever address the machine has, perhaps through a sidecar, and learn nothing else.
    if (path === '/healthz') return sendJson(response, 200, { status: 'ok' });
    if (path === '/readyz') return sendReadiness(response);

    const refusal = refusalOfProxyOrHost(request);
    if (refusal) return sendJson(response, 403, bodyOf(refusal));
    if (path !== ENDPOINT && serveDashboard(request, response, path)) return;
    const serveFile = isBackupPath(path) ? serveBackups : path === '/metrics' ? serveMetrics : undefined;
    if (path !== ENDPOINT && !serveFile) return sendJson(response, 404, bodyOf(notFound));
    // Before the Origin check, so that a link on another site can lead here.
    if (!serveFile && wantsGraphiql(request)) return sendGraphiql(request, response);

    const wrongOrigin = refusalOfOrigin(request.headers, listen);
    if (wrongOrigin) return sendJson(response, 403, bodyOf(wrongOrigin));
    for (const [name, value] of Object.entries(corsHeaders(request.headers, listen))) response.setHeader(name, value);
    if (request.method === 'OPTIONS') return void response.writeHead(204).end();
    if (serveFile) return serveFile(request, response, path);
    serveHttp(request, response);
  }

  const server = createServer({ IncomingMessage: WebSocketOnlyRequest }, (request, response) => {
    route(request, response).catch((error) => {
      const body = bodyOf(error);
      if (response.headersSent) response.destroy();
      else sendJson(response, 500, body);
    });
  });
  server.on('upgrade', (request, socket, head) => {
    const refusal = refusalOfProxyOrHost(request) ?? refusalOfOrigin(request.headers, listen);
    if (closing.signal.aborted) socket.destroy();
    else if (refusal) refuseUpgrade(socket, 403, bodyOf(refusal));
    else if (pathOf(request) !== ENDPOINT) refuseUpgrade(socket, 404, bodyOf(notFound));
    else serveWebSocket(request, socket, head);
  });
  const listener = await listenOn(server, listen);
  server.on('error', (err) => logger.error({ err }, 'accepting a connection failed'));

  async function run(signal: AbortSignal): Promise<void> {
    if (!signal.aborted) await once(signal, 'abort');
    const closed = new Promise((resolve) => server.close(resolve));
    closing.abort();
    await Promise.race([operations.idle(), delay(OPERATION_GRACE_MS, undefined, { ref: false })]);
    await Promise.race([closed, delay(CLIENT_GRACE_MS, undefined, { ref: false })]);
    listener.cutConnections();
    await closed;
  }
  return { url: listener.origin + ENDPOINT, run };
}

/** Without the query string or a final slash. */
function pathOf({ url = '' }: IncomingMessage): string {
  const [path = ''] = url.split('?', 1);
  return path.replace(/\/$/, '');
}

function refuseUpgrade(socket: Duplex, status: number, body: object): void {
  const json = JSON.stringify(body);
  const head = [
    `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
    'connection: close',
    'content-type: application/json; charset=utf-8',
    `content-length: ${Buffer.byteLength(json)}`,
  ];
  socket.on('error', () => socket.destroy());
  socket.end(`${head.join('\r\n')}\r\n\r\n${json}`, () => socket.destroy());
}
