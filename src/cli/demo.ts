import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { parseConfig } from '../config/load.ts';
import type { Gateway } from '../gateway.ts';
import { messageOf, StartupError } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import { type ArtemisEndpoints, startArtemis } from '../sandbox/artemis.ts';
import { ORDERS_ADDRESS, startOrderTraffic } from '../sandbox/traffic.ts';
import { createWorkspace } from '../sandbox/workspace.ts';
import { createLogger, type LoggedError } from './logging.ts';

const DEFAULT_PORT = 4000;
const TAP = 'orders';
const STOP_DEADLINE_MS = 20_000;
const PARENT_CHECK_MS = 500;

const INSTALL_TAP = `mutation ($input: InstallTapInput!) {
  installTap(input: $input) { ... on InstallTapSuccess { tap { name } } ... on Failure { message } }
}`;

interface InstallAnswer {
  data?: { installTap: { tap?: object; message?: string } } | null;
  errors?: { message: string }[];
}

/** Runs a broker, order traffic and a gateway that taps it, until a signal. Nothing outlives it. */
export async function runDemo({ port }: { port?: number | undefined }): Promise<void> {
  const signal = watchForStop();
  const logger = warningLogger(signal);
  const undo: (() => Promise<void>)[] = [];
  const step = (line: string): void => {
    signal.throwIfAborted();
    say(`  ${line}`);
  };
  try {
    if (port) await requireFree(port);
    say('Tapline demo\n');
    const broker = await startArtemis({ runtime: 'native', signal, onProgress: step });
    undo.unshift(broker.destroy);

    step('Starting the gateway');
    const workspace = await createWorkspace('tapline-demo');
    undo.unshift(workspace.destroy);
    const gateway = await startDemoGateway(broker, join(workspace.directory, 'data'), port, logger);
    undo.unshift(gateway.stop);

    step(`Sending orders to ${ORDERS_ADDRESS}, where a consumer takes them`);
    undo.unshift((await startOrderTraffic(broker)).stop);

    step(`Installing the tap "${TAP}"`);
    await installTap(gateway.url, signal);
    signal.throwIfAborted();
    say(invitation(gateway.url));
    await once(signal, 'abort');
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    for (const stop of undo) await stop().catch((err: unknown) => logger.error({ err }, 'could not stop a part'));
  }
  say('Stopped. The broker and the stored messages are gone.');
}

function say(text: string): void {
  process.stdout.write(`${text}\n`);
}

function invitation(url: string): string {
  const query = `subscription { capturedMessages(tap: "${TAP}") { messages { correlationId body { json } } } }`;
  return `
Open GraphiQL and press play:

  ${url}

Or watch from another terminal:

  curl -NG ${url} -H 'accept: text/event-stream' --data-urlencode 'query=${query}'

Ctrl-C stops everything.`;
}

/** A repeat changes nothing: under npm, one Ctrl-C arrives twice. */
function watchForStop(): AbortSignal {
  const controller = new AbortController();
  const stop = (): void => controller.abort();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, stop);
  // A closed terminal or pipe.
  for (const output of [process.stdout, process.stderr]) output.on('error', stop);
  // npm passes a signal only to the shell in between, which may die of it and leave this process behind.
  if (process.env.npm_lifecycle_event) {
    const parent = process.ppid;
    setInterval(() => process.ppid !== parent && stop(), PARENT_CHECK_MS).unref();
  }
  controller.signal.addEventListener('abort', () => {
    say('\nStopping');
    // The workspaces' watchdogs remove whatever this exit leaves.
    setTimeout(() => {
      process.stderr.write(`The demo did not stop within ${STOP_DEADLINE_MS / 1000} seconds.\n`);
      process.exit(1);
    }, STOP_DEADLINE_MS).unref();
  });
  return controller.signal;
}

/** The gateway's warnings and errors as plain lines. It goes through the usual logger, which hides secrets. */
function warningLogger(stopping: AbortSignal): Logger {
  return createLogger('warn', {
    write(line): void {
      const { level, msg, err, gap } = JSON.parse(line) as {
        level: string;
        msg: string;
        err?: LoggedError;
        gap?: { detail: string };
      };
      if (level === 'warn' && stopping.aborted) return;
      const text = [level === 'warn' ? 'Warning' : 'Error', msg, err?.message ?? gap?.detail]
        .filter(Boolean)
        .join(': ');
      process.stderr.write(`${text.replace(/\p{Cc}+/gu, ' ')}\n`);
    },
  });
}

function isPortTaken(error: unknown): boolean {
  return (error as NodeJS.ErrnoException | undefined)?.code === 'EADDRINUSE';
}

async function requireFree(port: number): Promise<void> {
  const probe = createServer();
  await once(probe.listen(port, '127.0.0.1'), 'listening').catch((cause: unknown) => {
    const problem = isPortTaken(cause) ? 'is in use' : `cannot be opened (${messageOf(cause)})`;
    throw new StartupError(`Port ${port} ${problem}. Choose another, or leave --port out to get a free one.`, {
      cause,
    });
  });
  await once(probe.close(), 'close');
}

async function startDemoGateway(
  broker: ArtemisEndpoints,
  directory: string,
  port: number | undefined,
  logger: Logger,
): Promise<Gateway> {
  // It takes a while to load, so it comes after the signal handlers and the first lines of progress.
  const { startGateway } = await import('../gateway.ts');
  const nodes = [{ name: 'primary', management: broker.managementUrl, amqp: broker.amqpUrl }];
  const brokers = [{ name: 'main', kind: 'artemis', ...broker.users.gateway, nodes }];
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

async function installTap(url: string, signal: AbortSignal): Promise<void> {
  const input = { broker: 'main', name: TAP, source: { artemis: { address: ORDERS_ADDRESS } } };
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ query: INSTALL_TAP, variables: { input } }),
    signal,
  });
  const { data, errors } = (await response.json()) as InstallAnswer;
  if (!data?.installTap.tap) {
    throw new StartupError(`Cannot install the tap: ${data?.installTap.message ?? errors?.[0]?.message}`);
  }
}
