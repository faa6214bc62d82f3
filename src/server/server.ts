import { createServer, type ServerOptions as HttpOptions } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { aborted, type Part } from '../model/part.ts';
import { listenOn } from './listen.ts';
import { createRoutes, ENDPOINT, type ServerOptions } from './routes.ts';
import { WebSocketOnlyRequest } from './streams/upgrade.ts';

/** How long a stop waits for clients to take their last bytes. */
const CLIENT_GRACE_MS = 500;

/**
 * Longer than the 60 s for which a load balancer keeps an idle connection. Were we the first to close, a request on its
 * way would fail with a 502.
 */
const KEEP_ALIVE_MS = 75_000;

const HTTP: HttpOptions = {
  IncomingMessage: WebSocketOnlyRequest,
  keepAliveTimeout: KEEP_ALIVE_MS,
  // It also ends a connection that a load balancer has opened ahead of its first request.
  headersTimeout: KEEP_ALIVE_MS,
  // A token with many groups takes 9 KB, and a proxy that signs users in repeats it in a header and in cookies.
  maxHeaderSize: 64 * 1024,
};

/** It is listening already. */
export interface RunningServer extends Part {
  /** The address of /graphql. */
  url: string;
}

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const routes = createRoutes(options);
  const server = createServer(HTTP, routes.handler).on('upgrade', routes.upgrade);
  const listener = await listenOn(server, options.listen);
  server.on('error', (err) => options.logger.error({ err }, 'accepting a connection failed'));

  async function run(signal: AbortSignal): Promise<void> {
    await aborted(signal);
    const closed = new Promise((resolve) => server.close(resolve));
    await routes.run(signal);
    await Promise.race([closed, delay(CLIENT_GRACE_MS, undefined, { ref: false })]);
    listener.cutConnections();
    await closed;
  }
  return { url: listener.origin + ENDPOINT, run };
}
