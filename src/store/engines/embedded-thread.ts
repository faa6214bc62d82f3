import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';
import { messageOf } from '../../model/failure.ts';
import type { Answer, Query, Reply, Request } from './embedded-worker.ts';
import { StoreError } from './errors.ts';
import { moveIntoPlace } from './sync.ts';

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

const load = (url: string | URL): string => `import(${JSON.stringify(url)})`;
/** Run from the sources, it inherits no TypeScript loader, and Node 20 has none of its own. */
const LOAD_WORKER = import.meta.url.endsWith('.ts')
  ? `${load(import.meta.resolve('tsx/esm/api'))}.then((tsx) => tsx.register()).then(() => ${load(new URL('embedded-worker.ts', import.meta.url))})`
  : load(new URL('embedded-worker.js', import.meta.url));

/** A terminal or a service manager signals the whole group, and the parent decides what that means. */
const IGNORE_SIGNALS = `for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => {})`;

/** Making a database takes hundreds of megabytes, which only the end of a process gives back. */
async function createDatabase(dataDirectory: string): Promise<void> {
  // Built aside and renamed, so that a first start which is killed leaves no half of a database.
  const [parent, prefix] = [dirname(dataDirectory), `${basename(dataDirectory)}.new`];
  for (const name of readdirSync(parent).filter((each) => each.startsWith(prefix))) {
    // The child of a start that was killed may still be adding files, which it cannot once the path is gone.
    const aside = mkdtempSync(join(parent, prefix));
    renameSync(join(parent, name), aside);
    rmSync(aside, { recursive: true, force: true, maxRetries: 10 });
  }
  const unfinished = mkdtempSync(join(parent, prefix));
  // Optimising code that runs once would be slower.
  const flags = ['--no-wasm-tier-up', '--no-wasm-dynamic-tiering', '--eval', `${IGNORE_SIGNALS};${LOAD_WORKER}`];
  // The parent's preloads and inspector are not for the child.
  const env = { ...process.env, NODE_OPTIONS: undefined };
  await promisify(execFile)(process.execPath, [...flags, unfinished], { env }).catch(({ stderr, signal, code }) => {
    rmSync(unfinished, { recursive: true, force: true });
    throw new Error(stderr?.trim() || `the process that makes it ended with ${signal ?? code}`);
  });
  moveIntoPlace(unfinished, dataDirectory);
}

export async function startThread(dataDirectory: string): Promise<Thread> {
  if (!existsSync(dataDirectory)) await createDatabase(dataDirectory);
  // The parent's flags are not passed on: a worker refuses some, such as --input-type.
  const worker = new Worker(LOAD_WORKER, { eval: true, workerData: dataDirectory, execArgv: [] });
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
