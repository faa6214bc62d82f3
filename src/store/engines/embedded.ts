import { join, resolve } from 'node:path';
import pLimit from 'p-limit';
import { messageOf, StartupError } from '../../model/failure.ts';
import type { Logger } from '../../model/logger.ts';
import { ALL_TABLES } from './all-tables.ts';
import { type DirectoryLock, lockDirectory } from './directory-lock.ts';
import { Disk } from './disk.ts';
import type { Driver, Transactional, TransactionConnection } from './driver.ts';
import { startThread, type Thread } from './embedded-thread.ts';
import type { Query } from './embedded-worker.ts';
import { StoreError } from './errors.ts';
import { makeDirectory } from './sync.ts';

/** Every name that we use in the directory starts with `tapline.`; nothing else there is touched. */
const DATA_DIRECTORY = 'tapline.pgdata';
const IDLE_TRANSACTION_MS = 30_000;
const QUERIES_MS = 30;
/** Twice the age at which a vacuum freezes a row. */
const OLD_TRANSACTIONS = 100_000_000;

export async function openEmbedded(path: string, logger: Logger, idleMs = IDLE_TRANSACTION_MS): Promise<Driver> {
  const directory = resolve(path);
  const description = `the embedded store at ${directory}`;
  const start = (): Promise<Thread> => startThread(join(directory, DATA_DIRECTORY));
  const disk = new Disk(directory);
  // Even the lock takes space.
  const takeLock = (): Promise<DirectoryLock> =>
    lockDirectory(directory).catch((error) => (disk.makeRoomAfter(error) ? takeLock() : Promise.reject(error)));
  let lock: DirectoryLock | undefined;
  let thread: Thread;
  try {
    makeDirectory(directory);
    lock = await takeLock();
    thread = await start();
  } catch (error) {
    await lock?.release();
    throw error instanceof StartupError ? error : new StartupError(`Cannot open ${description}: ${messageOf(error)}`);
  }

  const [serially, longWork] = [pLimit(1), pLimit(1)];
  const asked = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;

  /** There is one session, so a query that did not wait for it would land inside somebody's transaction. */
  function withSession<Result>(use: (thread: Thread) => Promise<Result>): Promise<Result> {
    if (closing) return Promise.reject(new StoreError({ message: 'The store is closed', code: 'CONNECTION_ENDED' }));
    return serially(async () => {
      if (thread.hasEnded()) {
        logger.error({ store: description }, 'The embedded database stopped; starting it again');
        thread = await start();
      }
      return use(thread);
    });
  }

  /** For long work. A request takes several queries in a row, so those get some time first, or each would wait for a commit. */
  function afterQueries<Result>(use: (thread: Thread) => Promise<Result>): Promise<Result> {
    return longWork(async () => {
      for (const until = performance.now() + QUERIES_MS; asked.size > 0 && performance.now() < until; ) {
        await Promise.allSettled(asked);
        await new Promise(setImmediate);
      }
      return withSession(use);
    });
  }

  /** The checkpoint lets go of the log, and of the files that a rewrite replaced. */
  async function vacuum(text: string): Promise<void> {
    try {
      await afterQueries((thread) => thread.ask({ text }));
    } finally {
      await afterQueries((thread) => thread.ask({ text: 'checkpoint' }).then(() => disk.refillSpare()));
    }
  }

  const transactions: Transactional = {
    transaction: (work) => afterQueries((thread) => transact(thread, work, idleMs)),
  };
  return {
    description,
    query(text, parameters, rowMode) {
      // The thread answers in order, so the next query need not wait for this one's answer.
      const rows: Promise<unknown[]> = withSession(
        async (thread) => [thread.ask({ text, parameters, rowMode })] as const,
      )
        .then(async ([answer]) => (await answer).rows)
        .finally(() => asked.delete(rows));
      asked.add(rows);
      return rows;
    },
    ...transactions,
    maintenance: transactions,
    disk,
    async reclaim() {
      // The catalogs take long, but nothing else freezes them, and transaction ids would run out.
      const text = `select from pg_database where datname = current_database() and age(datfrozenxid) > ${OLD_TRANSACTIONS}`;
      const { rows } = await withSession((thread) => thread.ask({ text }));
      await vacuum(rows.length > 0 ? 'vacuum' : `vacuum ${ALL_TABLES}`);
    },
    rewrite: (table) => vacuum(`vacuum full tapline."${table}"`),
    vacuum: (table) => vacuum(`vacuum tapline."${table}"`),
    close() {
      closing ??= serially(() => thread.close()).finally(lock.release);
      return closing;
    },
  };
}

async function transact<Result>(
  thread: Thread,
  work: (connection: TransactionConnection) => Promise<Result>,
  idleMs: number,
): Promise<Result> {
  let isOver = false;
  let running = 0;
  let idleTimer: NodeJS.Timeout | undefined;
  // An open transaction holds up everybody, and for good if it waits on a query made outside it.
  const abandoned = new Promise<never>((_, reject) => {
    idleTimer = setTimeout(() => {
      if (running === 0) reject(new StoreError({ message: `A transaction was idle for ${idleMs} ms`, code: '25P03' }));
    }, idleMs);
  });

  async function ask(query: Query): Promise<unknown[]> {
    if (isOver) throw new StoreError({ message: 'The transaction has ended' }, query.text);
    running++;
    try {
      return (await thread.ask(query)).rows;
    } finally {
      running--;
      if (!isOver) idleTimer?.refresh();
    }
  }

  const connection: TransactionConnection = {
    query: (text, parameters, rowMode) => ask({ text, parameters, rowMode }),
    async copy(target, data) {
      await ask({ text: `copy ${target} from '/dev/blob' (format binary)`, data: data as Buffer<ArrayBuffer> });
    },
  };

  let result: Result;
  try {
    await ask({ text: 'begin' });
    result = await Promise.race([work(connection), abandoned]);
  } catch (error) {
    isOver = true;
    // This fails only when the thread has ended, which rolls back as well.
    await thread.ask({ text: 'rollback' }).catch(() => {});
    throw error;
  } finally {
    isOver = true;
    clearTimeout(idleTimer);
  }
  const { command } = await thread.ask({ text: 'commit' });
  if (command !== 'COMMIT')
    throw new StoreError({ message: 'A statement failed, so nothing was committed', code: '25P02' });
  return result;
}
