import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import pLimit from 'p-limit';
import type { Config } from '../config/config.ts';
import { loadConfig, parseConfig } from '../config/load.ts';
import type { Gateway } from '../gateway.ts';
import { messageOf, StartupError } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import type { TokenSettings } from '../model/settings.ts';
import '../vendors/index.ts';
import { GatewayClient } from './client.ts';
import { say } from './demo-process.ts';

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

export interface DemoGateway extends Pick<Gateway, 'url' | 'stop'> {
  /** An admin's, if the configuration has `auth`; otherwise empty. */
  token: string;
  /** Comes back on the same port, with the file as it then is. */
  restart(): Promise<void>;
}

interface DemoSettings {
  /** In the shape of the configuration file. */
  brokers: readonly object[];
  directory: string;
  port: number | undefined;
  file: string | undefined;
}

export async function demoConfig({ brokers, directory, port, file }: DemoSettings, token = 'unused'): Promise<Config> {
  const own = { store: { directory }, brokers };
  const config = file
    ? await loadConfig(file, process.env, (given) => ({ ...(given as object), ...own }))
    : parseConfig(own);
  const admin: TokenSettings = { name: 'demo', role: 'admin', sha256: createHash('sha256').update(token).digest() };
  return {
    ...config,
    listen: { ...config.listen, host: '127.0.0.1', port: port ?? config.listen.port },
    auth: config.auth && { ...config.auth, tokens: [...config.auth.tokens, admin] },
  };
}

export async function startDemoGateway(settings: DemoSettings, logger: Logger): Promise<DemoGateway> {
  // It takes a while to load, so it comes after the signal handlers and the first lines of progress.
  const { startGateway } = await import('../gateway.ts');
  const token = randomBytes(16).toString('hex');
  const startOn = async (port: number | undefined): Promise<Gateway> =>
    startGateway(await demoConfig({ ...settings, port }, token), logger);
  const { listen, auth } = await demoConfig(settings);
  let gateway = await startOn(settings.port).catch((error: unknown) => {
    if (settings.port !== undefined || !(error instanceof StartupError && isPortTaken(error.cause))) throw error;
    say(`  Port ${listen.port} is in use, so taking a free one`);
    return startOn(0);
  });
  const { url } = gateway;
  const serially = pLimit(1);
  return {
    url,
    token: auth ? token : '',
    stop: () => serially(() => gateway.stop()),
    restart: () =>
      serially(async () => {
        await gateway.stop();
        gateway = await startOn(Number(new URL(url).port));
      }),
  };
}

/** Through the public API, as any client would. */
export async function install(
  { url, token }: DemoGateway,
  kind: 'Tap' | 'Divert',
  input: object,
  signal: AbortSignal,
): Promise<void> {
  const query = `mutation ($input: Install${kind}Input!) {
    result: install${kind}(input: $input) { ... on Failure { message } }
  }`;
  const answer = new GatewayClient(url, token).request<{ result: { message?: string } }>(query, { input });
  await Promise.race([answer, once(signal, 'abort')]);
  signal.throwIfAborted();
  const { message } = (await answer).result;
  if (message) throw new StartupError(`Cannot install the ${kind.toLowerCase()}: ${message}`);
}
