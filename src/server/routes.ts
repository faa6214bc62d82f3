import { setMaxListeners } from 'node:events';
import { type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import type { Authenticate } from '../access/authenticate.ts';
import { Failure } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import { aborted, type Part } from '../model/part.ts';
import type { IssuerSettings, LimitSettings, ListenSettings } from '../model/settings.ts';
import { toClientError } from './errors.ts';
import { Admission, type Gate } from './guards/admission.ts';
import { corsHeaders, refusalOfHost, refusalOfOrigin, refusalOfPeer, refusalOfProxy } from './guards/origins.ts';
import { type BackupFiles, createBackupRoutes, isBackupPath } from './http/backups.ts';
import { serveDashboard } from './http/dashboard.ts';
import { sendGraphiql, wantsGraphiql } from './http/graphiql.ts';
import { createHttpTransport } from './http/http.ts';
import { sendJson } from './http/respond.ts';
import { createMetricsRoute, type RenderMetrics } from './http/scrape.ts';
import { signInChoices, signInOrigins } from './http/sign-in.ts';
import { Transfers } from './http/transfers.ts';
import { createOperations, type Endpoint } from './operations.ts';
import { createWebSocketTransport } from './streams/websocket.ts';

export const ENDPOINT = '/graphql';
const VIEWS_ENDPOINT = '/views/graphql';
/** How long a stop waits for running operations. */
const OPERATION_GRACE_MS = 5000;

export interface ServerOptions {
  listen: ListenSettings;
  limits: LimitSettings;
  authenticate: Authenticate;
  /** As they are now, since a reload may change them. */
  issuers?: () => IssuerSettings[];
  operators: Endpoint;
  views?: Endpoint;
  /** What /backups serves. */
  backups?: BackupFiles;
  /** What /metrics serves. */
  metrics?: RenderMetrics;
  isReady: () => Promise<boolean>;
  logger: Logger;
}

/** Every path, for any HTTP server. Its stop ends the streams, and waits for the operations. */
export interface Routes extends Part {
  handler(request: IncomingMessage, response: ServerResponse): void;
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
}

export function createRoutes(options: ServerOptions): Routes {
  const { listen, limits, isReady, logger, issuers = () => [] } = options;
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const anyCaller = new Admission(options.authenticate, limits);
  const shared = {
    limits,
    logger,
    admission: anyCaller.withRole(),
    transfers: new Transfers(),
    closing: closing.signal,
  };
  function serve(endpoint: Endpoint, admission: Gate) {
    const transport = { ...shared, admission, operations: createOperations(endpoint, limits, logger) };
    return {
      ...transport.operations,
      http: createHttpTransport(transport),
      webSocket: createWebSocketTransport(transport),
    };
  }
  const endpoints = new Map([[ENDPOINT, serve(options.operators, shared.admission)]]);
  if (options.views) endpoints.set(VIEWS_ENDPOINT, serve(options.views, anyCaller));
  const serveBackups = options.backups && createBackupRoutes(options.backups, shared);
  const serveMetrics = options.metrics && createMetricsRoute(options.metrics, shared.admission, logger);

  const notFound = new Failure('NOT_FOUND', `Nothing is at this path. GraphQL is at ${ENDPOINT}.`);
  const bodyOf = (error: unknown): object => ({ errors: [toClientError(error, 'execution', logger)] });
  const refusalOfProxyOrHost = ({ headers, socket }: IncomingMessage): Failure | undefined =>
    refusalOfPeer(socket.remoteAddress, listen) ?? refusalOfProxy(headers, listen) ?? refusalOfHost(headers, listen);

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
    const endpoint = endpoints.get(path);
    if (path === '/sign-in') return sendJson(response, 200, { providers: signInChoices(issuers()) });
    if (!endpoint && serveDashboard(request, response, path, { origins: signInOrigins(issuers()) })) return;
    const serveFile = isBackupPath(path) ? serveBackups : path === '/metrics' ? serveMetrics : undefined;
    if (!endpoint && !serveFile) return sendJson(response, 404, bodyOf(notFound));
    // Before the Origin check, so that a link on another site can lead here.
    if (!serveFile && wantsGraphiql(request)) return sendGraphiql(request, response, path === VIEWS_ENDPOINT);

    const wrongOrigin = refusalOfOrigin(request.headers, listen);
    if (wrongOrigin) return sendJson(response, 403, bodyOf(wrongOrigin));
    for (const [name, value] of Object.entries(corsHeaders(request.headers, listen))) response.setHeader(name, value);
    if (request.method === 'OPTIONS') return void response.writeHead(204).end();
    if (serveFile) return serveFile(request, response, path);
    endpoint?.http(request, response);
  }

  return {
    handler(request, response) {
      route(request, response).catch((error) => {
        const body = bodyOf(error);
        if (response.headersSent) response.destroy();
        else sendJson(response, 500, body);
      });
    },
    upgrade(request, socket, head) {
      const refusal = refusalOfProxyOrHost(request) ?? refusalOfOrigin(request.headers, listen);
      const endpoint = endpoints.get(pathOf(request));
      if (closing.signal.aborted) socket.destroy();
      else if (refusal) refuseUpgrade(socket, 403, bodyOf(refusal));
      else if (!endpoint) refuseUpgrade(socket, 404, bodyOf(notFound));
      else endpoint.webSocket(request, socket, head);
    },
    async run(signal) {
      await aborted(signal);
      closing.abort();
      const idle = Promise.all([...endpoints.values()].map((endpoint) => endpoint.idle()));
      await Promise.race([idle, delay(OPERATION_GRACE_MS, undefined, { ref: false })]);
    },
  };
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
