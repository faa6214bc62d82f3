import { once } from 'node:events';
import { createServer } from 'node:net';
import { parseConfig } from '../config/load.ts';
import type { Gateway } from '../gateway.ts';
import { messageOf, StartupError } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import { GatewayClient } from './client.ts';
import { say } from './demo-process.ts';

const DEFAULT_PORT = 4000;

function isPortTaken(error: unknown): boolean {
  return (error as NodeJS.ErrnoException | undefined)?.code === 'EADDRINUSE';
}

export async function requireFree(port: number): Promise<void> {
  const probe = createServer();
  await once(probe.listen(port, '127.0.0.1'), 'listening').catch((cause: unknown) => {
    const problem = isPortTaken(cause) ? 'is in use' : `cannot be opened (${messageOf(cause)})`;
    throw new StartupError(`Port ${port} ${problem}. Choose another, or leave --port out to get a free one.`, {
      cause,
    });
  });
  await once(probe.close(), 'close');
}

/** `brokers` are in the shape of the configuration file. */
export async function startDemoGateway(
  brokers: readonly object[],
  directory: string,
  port: number | undefined,
  logger: Logger,
): Promise<Gateway> {
  // It takes a while to load, so it comes after the signal handlers and the first lines of progress.
  const { startGateway } = await import('../gateway.ts');
  const startOn = (port: number): Promise<Gateway> =>
    startGateway(parseConfig({ listen: { port }, store: { directory }, brokers }), logger);
  try {
    return await startOn(port ?? DEFAULT_PORT);
  } catch (error) {
    if (port !== undefined || !(error instanceof StartupError && isPortTaken(error.cause))) throw error;
    say(`  Port ${DEFAULT_PORT} is in use, so taking a free one`);
    return startOn(0);
  }
}

/** Through the public API, as any client would. */
export async function install(url: string, kind: 'Tap' | 'Divert', input: object, signal: AbortSignal): Promise<void> {
  const query = `mutation ($input: Install${kind}Input!) {
    result: install${kind}(input: $input) { ... on Failure { message } }
  }`;
  // The demo has no tokens, so one in the environment is meant for another gateway.
  const answer = new GatewayClient(url, '').request<{ result: { message?: string } }>(query, { input });
  await Promise.race([answer, once(signal, 'abort')]);
  signal.throwIfAborted();
  const { message } = (await answer).result;
  if (message) throw new StartupError(`Cannot install the ${kind.toLowerCase()}: ${message}`);
}
