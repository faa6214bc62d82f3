import { randomBytes, randomInt } from 'node:crypto';
import { createServer } from 'node:net';
import pLimit from 'p-limit';
import { StartupError } from '../model/failure.ts';
import { prepare } from './workspace.ts';

export type Runtime = 'native' | 'docker';

export interface Progress {
  /** Told of each slow step, one line at a time. */
  onProgress?: ((line: string) => void) | undefined;
  /** Gives up the first start, leaving nothing behind. It has no effect on a server that is up. */
  signal?: AbortSignal | undefined;
}

export interface ServerOptions extends Progress {
  /** By default what TAPLINE_SANDBOX says, or else native. */
  runtime?: Runtime | undefined;
}

/** What a runtime does for a server. Each call is harmless when the server is already in that state. */
export interface Instance {
  /** Starts on the same ports and data, and resolves once the server answers. */
  start(signal?: AbortSignal): Promise<void>;
  /** Shuts down cleanly. */
  stop(): Promise<void>;
  /** Ends the server as a crash would. */
  kill(): Promise<void>;
  /** Ends the server and deletes its data. */
  destroy(): Promise<void>;
  /** The last lines that it printed. */
  log(): Promise<string>;
}

export interface Server extends Instance {
  restart(): Promise<void>;
}

/** Makes the first start. Later calls run one at a time, so that overlapping ones cannot run two servers on one directory. */
export async function launch(instance: Instance, signal?: AbortSignal): Promise<Server> {
  await prepare(instance, () => instance.start(signal));
  const serially = pLimit(1);
  const queued = (step: () => Promise<void>) => (): Promise<void> => serially(step);
  return {
    start: queued(() => instance.start()),
    stop: queued(() => instance.stop()),
    kill: queued(() => instance.kill()),
    restart: queued(() => instance.stop().then(() => instance.start())),
    destroy: queued(() => instance.destroy()),
    log: instance.log,
  };
}

export function runtimeOf(options: ServerOptions): Runtime {
  const runtime = options.runtime ?? (process.env.TAPLINE_SANDBOX || 'native');
  if (runtime === 'native' || runtime === 'docker') return runtime;
  throw new StartupError(`TAPLINE_SANDBOX must be "native" or "docker", not ${JSON.stringify(runtime)}.`);
}

export function newPassword(): string {
  return randomBytes(12).toString('hex');
}

const handedOut = new Set<number>();

/** Picks below the ephemeral range, so that no outgoing connection takes the port while its server is stopped. */
export async function freePort(): Promise<number> {
  for (let attempt = 0; attempt < 200; attempt++) {
    const port = randomInt(10_240, 32_768);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    if (await canListen(port)) return port;
  }
  throw new StartupError('Found no free port on 127.0.0.1.');
}

function canListen(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = createServer().once('error', () => resolve(false));
    probe.listen(port, '127.0.0.1', () => probe.close(() => resolve(true)));
  });
}
