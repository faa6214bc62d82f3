// The second half of migration 0010, which is too long for one transaction. It moves the rows of format 1, one for
// each entry, into segments. Each step commits by itself, so a conversion that is killed goes on at the next start.
// The rows go from the end of the file, which a vacuum then gives back to the disk. Any run of them makes a segment,
// since each has its own running totals.
import { type SQL, sql } from 'drizzle-orm';
import { otherIdsOf } from '../../message/ids.ts';
import { StartupError } from '../../model/failure.ts';
import type { Logger } from '../../model/logger.ts';
import type { Envelope } from '../../model/message.ts';
import type { Driver } from '../engines/driver.ts';
import type { Engine, Transaction } from '../engines/engine.ts';
import { StoreError } from '../engines/errors.ts';
import { PAGE_BYTES } from './compaction.ts';
import { asNew, type NewEntry, toSegments, totalSize } from './segment.ts';
import { copySegments } from './segment-copy.ts';

const TABLE = 'entries_to_convert';
const OLD = sql.raw(`tapline.${TABLE}`);
const UNDEFINED_TABLE = '42P01';
const STEP_PAGES = 256;
/** Large values lie outside the pages, so those do not bound a step. */
const STEP_BYTES = 8 * 2 ** 20;
const VACUUM_AFTER_BYTES = 16 * 2 ** 20;
/** What is converted between two vacuums, and its write-ahead log. */
const WORKING_BYTES = 80 * 2 ** 20;
const REPORT_MS = 5000;

type OldRow = Record<'sequence' | 'messages' | 'bytes' | 'time' | 'node', string> &
  Record<'envelope' | 'body', Uint8Array> & { log: number; is_gap: boolean };

const page = (number: number): SQL => sql`${`(${number},0)`}::tid`;
const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

function entryOf({ sequence, messages, bytes, time, node, envelope, body, is_gap: isGap }: OldRow): NewEntry {
  const numbers = { sequence: Number(sequence), messages: Number(messages), bytes: Number(bytes), time: Number(time) };
  const entry = asNew({ ...numbers, isGap, node, envelope: asBuffer(envelope), body: asBuffer(body) });
  const ids: Envelope = JSON.parse(entry.envelope);
  return { ...entry, ids, other: ids.headers ? otherIdsOf({ envelope: ids, body: entry.body }, {}) : null };
}

/** Converts the last rows of these pages, and returns their size; 0 if there are none. */
async function step(transaction: Transaction, start: number, end: number): Promise<number> {
  const { db } = transaction;
  // Gateways that start together take turns.
  await db.execute(sql`lock ${OLD} in exclusive mode`);
  const size = sql`(octet_length(envelope) + octet_length(body))`;
  const rows = (await db.execute(sql`
    with last as (
      select ctid, sum(${size}) over (order by ctid desc) - ${size} as later
      from ${OLD} where ctid >= ${page(start)} and ctid < ${page(end)})
    delete from ${OLD} where ctid = any(array(select ctid from last where later < ${STEP_BYTES}))
    returning log, sequence, messages, bytes, (extract(epoch from captured_at) * 1000)::bigint as time, is_gap, node,
      envelope, body`)) as OldRow[];
  let bytes = 0;
  for (const log of new Set(rows.map((row) => row.log))) {
    const entries = rows.flatMap((row) => (row.log === log ? [entryOf(row)] : []));
    await copySegments(transaction, log, toSegments(entries.sort((a, b) => a.sequence - b.sequence)));
    bytes += totalSize(entries);
  }
  return bytes;
}

async function convert(engine: Engine, logger: Logger, pages: number, stop?: AbortSignal): Promise<void> {
  // A run that was cut short may have left the disk full of rows that it had converted.
  await engine.vacuum(TABLE);
  let [unvacuumed, reportAt] = [0, 0];
  for (let end = pages; end > 0; ) {
    stop?.throwIfAborted();
    if (performance.now() >= reportAt) {
      logger.info({ percent: Math.floor(100 * (1 - end / pages)) }, 'Converting the stored messages');
      reportAt = performance.now() + REPORT_MS;
    }
    const start = Math.max(end - STEP_PAGES, 0);
    const bytes = await engine.transaction((transaction) => step(transaction, start, end));
    // A step that stops short of its limit has left nothing.
    if (bytes < STEP_BYTES) end = start;
    unvacuumed += bytes;
    if (unvacuumed < VACUUM_AFTER_BYTES) continue;
    await engine.vacuum(TABLE);
    unvacuumed = 0;
  }
  await engine.db.execute(sql`drop table ${OLD}`);
  await engine.reclaim();
  logger.info({ percent: 100 }, 'The stored messages are converted');
}

/** Call it before the migration, while the last release can still open the store and make room. */
export async function requireRoomToConvert({ disk, query, description }: Driver): Promise<void> {
  if (!disk) return;
  const [sizes] = (await query(
    `select pg_relation_size(oid) as rows, pg_relation_size(reltoastrelid) as large
     from pg_class where oid = to_regclass('tapline.entries')`,
  )) as Record<'rows' | 'large', string>[];
  const [rows, large] = [Number(sizes?.rows ?? 0), Number(sizes?.large ?? 0)];
  // Large values have a file of their own, in another order, so that may not shrink before the end.
  const missing = large + Math.min(2 * (rows + large), WORKING_BYTES) - disk.space().freeBytes;
  if (missing <= 0) return;
  throw new StartupError(
    `Converting the messages in ${description} needs ${Math.ceil(missing / 2 ** 20)} MiB more free space. Nothing ` +
      "was changed. Free that, or lower the taps' retention with the older gateway.",
  );
}

export async function convertEntries(engine: Engine, logger: Logger, stop?: AbortSignal): Promise<void> {
  const [table] = (await engine.db.execute(
    sql`select pg_relation_size(to_regclass(${`tapline.${TABLE}`})) as size`,
  )) as { size: string | null }[];
  if (!table?.size) return;
  await convert(engine, logger, Number(table.size) / PAGE_BYTES, stop).catch((error: unknown) => {
    // Another gateway has finished it.
    if (!(error instanceof StoreError && error.code === UNDEFINED_TABLE)) throw error;
  });
}
