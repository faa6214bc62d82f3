import { existsSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { Worker, type WorkerOptions } from 'node:worker_threads';
import { messageOf } from '../../model/failure.ts';
import type { Answer, Query, Reply, Request } from './embedded-worker.ts';
import { StoreError } from './errors.ts';

/** PGlite in its worker thread: one session, which answers in order. */
export interface Thread {
  /** Rejects, now and from then on, if the thread ends. */
  ask(query: Query): Promise<Answer>;
  hasEnded(): boolean;
  close(): Promise<void>;
}

interface Caller {
  statement?: string;
  resolve(answer: Answer): void;
  reject(error: StoreError): void;
}

/** Making a database takes hundreds of megabytes, so it gets a thread of its own, which ends when it is done. */
async function createDatabase(dataDirectory: string): Promise<void> {
  // Optimising code that runs once would be slower, and the compiler's memory is never given back.
  setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering');
  try {
    await runThread(dataDirectory);
  } catch (error) {
    if (!existsSync(dataDirectory)) throw error;
  } finally {
    setFlagsFromString('--wasm-tier-up --wasm-dynamic-tiering');
  }
}

export async function startThread(dataDirectory: string): Promise<Thread> {
  if (!existsSync(dataDirectory)) await createDatabase(dataDirectory);
  return runThread(dataDirectory);
}

async function runThread(dataDirectory: string): Promise<Thread> {
  // The parent's flags are not passed on: a worker refuses some, such as --input-type.
  const worker = spawnWorker({ workerData: dataDirectory, execArgv: [] });
  const callers: Caller[] = [];
  let cause = 'its thread ended';
  let ending: StoreError | undefined;

  worker.on('message', (reply: Reply) => {
    const caller = callers.shift();
    if ('error' in reply) caller?.reject(new StoreError(reply.error, caller.statement));
    else caller?.resolve(reply);
  });
  worker.on('error', (error) => {
    cause = messageOf(error);
  });
  const ended = new Promise<void>((resolve) => {
    worker.once('exit', () => {
      ending = new StoreError({ message: `The embedded database stopped: ${cause}`, code: 'CONNECTION_CLOSED' });
      for (const caller of callers.splice(0)) caller.reject(ending);
      resolve();
    });
  });

  await new Promise<Answer>((resolve, reject) => callers.push({ resolve, reject }));
  return {
    ask: (query) =>
      new Promise((resolve, reject) => {
        if (ending) return reject(ending);
        try {
          worker.postMessage(query satisfies Request);
          callers.push({ statement: query.text, resolve, reject });
        } catch {
          reject(new StoreError({ message: 'A parameter is not plain data' }, query.text));
        }
      }),
    hasEnded: () => ending !== undefined,
    close() {
      worker.postMessage('close' satisfies Request);
      return ended;
    },
  };
}

function spawnWorker(options: WorkerOptions): Worker {
  if (!import.meta.url.endsWith('.ts')) return new Worker(new URL('./embedded-worker.js', import.meta.url), options);
  // Run from the sources: a worker inherits no TypeScript loader, and Node 20 has none of its own.
  const loader = JSON.stringify(import.meta.resolve('tsx/esm/api'));
  const source = JSON.stringify(new URL('./embedded-worker.ts', import.meta.url));
  return new Worker(`import(${loader}).then((tsx) => tsx.register()).then(() => import(${source}))`, {
    ...options,
    eval: true,
  });
}
