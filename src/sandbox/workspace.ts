import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdir } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf, StartupError } from '../model/failure.ts';
import { lastLines } from './readiness.ts';

/*
 * The watchdog reads lines from a pipe that only this process holds; the last one lists what to end, as SIGNAL:PID.
 * The pipe closes when this process dies, however it dies. Process groups are signalled, for the sake of children.
 */
const WATCHDOG = `
trap '' HUP INT TERM
PATH=$PATH:/usr/bin:/bin
while read -r line; do running=$line; done
[ "$running" = keep ] && exit
for entry in $running; do kill -s "\${entry%:*}" -- "-\${entry#*:}"; done
for entry in $running; do
  tries=0
  while kill -s 0 "\${entry#*:}" && [ $((tries += 1)) -le 100 ]; do sleep 0.05; done
done
rm -rf -- "$1"
`;

/** A program waits here until the watchdog has been told of it, and never runs if this process dies first. */
const GATE = 'read -r go && exec "$@" </dev/null';

const OUTPUT_KEPT = 16_384;

export interface Command {
  program: string;
  args: readonly string[];
  env?: NodeJS.ProcessEnv;
  account?: { uid: number; gid: number } | undefined;
  /** What ends the program at once. */
  killSignal?: 'SIGKILL' | 'SIGQUIT';
}

export interface Running {
  /** Resolves to the exit code, or to null after a signal. */
  readonly exited: Promise<number | null>;
  alive(): boolean;
  /** The end of what it has printed. */
  output(): string;
  /** The last lines of that. */
  log(): Promise<string>;
  signal(signal: NodeJS.Signals): void;
  kill(): Promise<void>;
}

/** A directory and the programs that run in it. Neither outlives this process, even one ended by SIGKILL. */
export interface Workspace {
  readonly directory: string;
  spawn(command: Command): Running;
  /** Runs a program to its end and gives its output. Rejects with CommandFailed unless it exits with 0. */
  run(command: Command, signal?: AbortSignal): Promise<string>;
  /** Lets the directory outlive this process. */
  keep(): Promise<void>;
  destroy(): Promise<void>;
}

export class CommandFailed extends Error {
  override readonly name = 'CommandFailed';
  readonly output: string;

  constructor(program: string, output: string) {
    super(`${program} failed:\n${output.trim()}`);
    this.output = output;
  }
}

export async function createWorkspace(prefix: string, parent: string = tmpdir()): Promise<Workspace> {
  const directory = join(parent, `${prefix}-${randomBytes(6).toString('hex')}`);
  const watchdog = spawn('/bin/sh', ['-c', WATCHDOG, 'tapline-watchdog', directory], {
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  await once(watchdog, 'spawn').catch((cause: unknown) => {
    throw new StartupError('Local servers need /bin/sh: use Linux, macOS or WSL.', { cause });
  });
  const watchdogExited = once(watchdog, 'exit');
  watchdog.unref();
  watchdog.stdin.on('error', () => {});
  const running = new Map<Running, string>();
  const tellWatchdog = (then?: () => void): void => {
    watchdog.stdin.write(`${[...running.values()].join(' ')}\n`, then);
  };

  async function dismissWatchdog(lastLine: string): Promise<void> {
    watchdog.ref();
    if (!watchdog.stdin.writableEnded) watchdog.stdin.end(`${lastLine}\n`);
    await watchdogExited;
  }

  function spawnWatched(command: Command): Running {
    if (watchdog.stdin.writableEnded) throw new Error('This server has been destroyed.');
    const killSignal = command.killSignal ?? 'SIGKILL';
    // In a session of its own, Ctrl-C reaches only this process, which then stops things in the order it wants.
    const child = spawn('/bin/sh', ['-c', GATE, 'tapline', command.program, ...command.args], {
      cwd: directory,
      detached: true,
      env: { ...process.env, ...command.env },
      ...command.account,
    });
    let output = '';
    const record = (text: string): void => {
      output = (output + text).slice(-OUTPUT_KEPT);
    };
    for (const stream of [child.stdout, child.stderr]) (stream as Socket).setEncoding('utf8').on('data', record);
    child.on('error', (error) => record(error.message));
    child.stdin.on('error', () => {});
    const handle: Running = {
      exited: new Promise((resolve) => child.once('close', resolve)),
      alive: () => running.has(handle),
      output: () => output,
      log: async () => lastLines(output),
      signal: (signal) => void child.kill(signal),
      async kill(): Promise<void> {
        if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, killSignal);
        await handle.exited;
      },
    };
    child.once('close', () => {
      running.delete(handle);
      tellWatchdog();
    });
    if (child.pid) running.set(handle, `${killSignal.slice('SIG'.length)}:${child.pid}`);
    tellWatchdog(() => child.stdin.end('go\n'));
    return handle;
  }

  try {
    await mkdir(directory, { mode: 0o700 });
  } catch (cause) {
    await dismissWatchdog('keep');
    throw new StartupError(`Cannot create a directory in ${parent}: ${messageOf(cause)}`, { cause });
  }

  return {
    directory,
    spawn: spawnWatched,
    async run(command, signal): Promise<string> {
      signal?.throwIfAborted();
      const child = spawnWatched(command);
      const abort = (): void => void child.kill();
      signal?.addEventListener('abort', abort);
      const code = await child.exited;
      signal?.removeEventListener('abort', abort);
      signal?.throwIfAborted();
      if (code !== 0) throw new CommandFailed(command.program, child.output());
      return child.output();
    },
    keep: () => dismissWatchdog('keep'),
    async destroy(): Promise<void> {
      await Promise.all([...running.keys()].map((child) => child.kill()));
      await dismissWatchdog('');
    },
  };
}

/** Runs the steps that set up a new workspace or server, and destroys it if one fails. */
export async function prepare<T>(made: Pick<Workspace, 'destroy'>, steps: () => Promise<T>): Promise<T> {
  try {
    return await steps();
  } catch (error) {
    await made.destroy();
    throw error;
  }
}
