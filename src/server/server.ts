import { createServer } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { aborted, type Part } from '../model/part.ts';
import { listenOn } from './listen.ts';
import { createRoutes, ENDPOINT, type ServerOptions } from './routes.ts';
import { WebSocketOnlyRequest } from './streams/upgrade.ts';

/** How long a stop waits for clients to take their last bytes. */
const CLIENT_GRACE_MS = 500;

/** It is listening already. */
export interface RunningServer extends Part {
  /** The address of /graphql. */
  url: string;
}

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const routes = createRoutes(options);
  const server = createServer({ IncomingMessage: WebSocketOnlyRequest }, routes.handler).on('upgrade', routes.upgrade);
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
