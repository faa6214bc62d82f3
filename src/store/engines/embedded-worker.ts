// The worker thread's side. PGlite runs each query synchronously, which would stall the gateway's event loop.
import { on } from 'node:events';
import { existsSync } from 'node:fs';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { PGlite, types } from '@electric-sql/pglite';
import { messageOf } from '../../model/failure.ts';
import { type RowMode, TIME_TYPES } from './driver.ts';
import { EmbeddedFiles } from './embedded-files.ts';
import type { ErrorFacts } from './errors.ts';

export interface Query {
  text: string;
  parameters?: unknown[] | undefined;
  rowMode?: RowMode | undefined;
  /** What the query reads from /dev/blob. */
  data?: Uint8Array<ArrayBuffer>;
}
export type Request = Query | 'close';
export interface Answer {
  rows: unknown[];
  command?: string | undefined;
}
/** One for the start, then one for each query, in order. */
export type Reply = Answer | { error: ErrorFacts };

const SETTINGS = [
  'fsync=on',
  // Emscripten drops the default, fdatasync, before it reaches any file.
  'wal_sync_method=fsync',
  // Otherwise files grow by holes, and a full disk is met only at a checkpoint, which is fatal.
  'file_extend_method=write_zeros',
  // A rewritten table is synced, in place of being logged as well.
  'wal_level=minimal',
  'max_wal_senders=0',
  // A vacuum then logs only pages that changed since the last one.
  'vacuum_max_eager_freeze_failure_rate=0',
  // These bound how many log segments a checkpoint keeps for reuse.
  'min_wal_size=32MB',
  'max_wal_size=64MB',
];

const asText = (text: string): string => text;
let lastComplaint: string | undefined;

function start(dataDir: string): Promise<PGlite> {
  return PGlite.create({
    fs: new EmbeddedFiles(dataDir),
    startParams: [...PGlite.defaultStartParams, ...SETTINGS.flatMap((setting) => ['-c', setting])],
    // PGlite's own bytea codec reads seven times slower.
    parsers: {
      [types.BYTEA]: (text) => Buffer.from(text.slice(2), 'hex'),
      ...Object.fromEntries([types.INT8, ...TIME_TYPES].map((type) => [type, asText])),
    },
    // What is not text goes in binary form.
    serializers: { [types.BYTEA]: (bytes) => bytes },
    onStderr(line) {
      lastComplaint = /(?:FATAL|PANIC): +(.*)/.exec(line)?.[1] ?? lastComplaint;
      return false;
    },
  });
}

async function open(dataDir: string): Promise<PGlite> {
  // PGlite would write a new database over whatever is there.
  if (!existsSync(`${dataDir}/PG_VERSION`)) throw new Error(`${dataDir} is not a database: it has no PG_VERSION`);
  return start(dataDir);
}

async function answer(database: PGlite, { text, parameters, rowMode = 'object', data }: Query): Promise<Reply> {
  try {
    const blob = data ? { blob: new Blob([data]) } : {};
    const { rows, command } = parameters?.length
      ? await database.query(text, parameters, { rowMode, ...blob })
      : ((await database.exec(text, { rowMode, ...blob })).at(-1) ?? { rows: [] });
    return { rows, command };
  } catch (error) {
    const { code, constraint } = Object(error) as ErrorFacts;
    return { error: { message: messageOf(error), code, constraint } };
  }
}

/** In a process of its own, which takes the memory that the migrations use with it. */
async function create(dataDir: string): Promise<void> {
  try {
    const [database, { migrate }] = await Promise.all([start(dataDir), import('./migrate.ts')]);
    async function query(text: string, parameters?: unknown[]): Promise<unknown[]> {
      const reply = await answer(database, { text, parameters });
      if ('error' in reply) throw new Error(reply.error.message);
      return reply.rows;
    }
    // No transaction is needed, since a database that is left unfinished is never used.
    await migrate({ description: dataDir, maintenance: { transaction: (work) => work({ query }) } });
    await database.close();
    process.exit(0);
  } catch (error) {
    // Emscripten throws an object with no message.
    const cause = error instanceof Error ? error.message : 'its files could not be written. Is the disk full?';
    process.stderr.write(lastComplaint ?? cause, () => process.exit(1));
  }
}

async function serve(port: MessagePort, dataDir: string): Promise<void> {
  const database = await open(dataDir).catch((error: unknown) => {
    throw new Error(lastComplaint ?? messageOf(error));
  });
  lastComplaint = undefined;
  port.postMessage({ rows: [] } satisfies Reply);
  for await (const [request] of on(port, 'message') as AsyncIterable<[Request]>) {
    if (request === 'close') break;
    const reply = await answer(database, request);
    // After these PostgreSQL exits, but PGlite would carry on with what is left of it.
    if (lastComplaint) throw new Error(lastComplaint);
    port.postMessage(reply);
  }
  await database.close();
  process.exit(0);
}

if (parentPort) await serve(parentPort, workerData as string);
else await create(process.argv[1] as string);
