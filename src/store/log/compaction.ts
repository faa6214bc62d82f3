// Shrinks the embedded store's segments without a copy of them, and in steps between which capture goes on. A step
// deletes the rows at the end of a file and inserts them again. They land in the first free pages, and a vacuum cuts
// off the empty end once that is 8 MB or a sixteenth. Large values are in a file of their own, the TOAST relation.
import { type SQL, sql } from 'drizzle-orm';
import type { Database, Engine } from '../engines/engine.ts';
import { segments } from '../tables.ts';

export const PAGE_BYTES = 8192;
/** Moving a row logs pages of the indexes, so a small one counts as this much. */
const LEAST_ROW_BYTES = 2048;
/** The first step may fail only because new rows go to the last page that was written. */
const FAILED_STEPS = 3;

interface File {
  table: SQL;
  isToast: boolean;
  /** The page after the last one with a row. */
  end: number;
}

const from = (page: number): SQL => sql`ctid >= ${`(${page},0)`}::tid`;

/** The larger first. */
async function readFiles(db: Database): Promise<File[]> {
  const rows = (await db.execute(sql`
    select file.oid::regclass::text as name, file.relkind = 't' as "isToast", pg_relation_size(file.oid) as size
    from pg_class main join pg_class file on file.oid in (main.oid, main.reltoastrelid)
    where main.oid = 'tapline.segments'::regclass order by size desc`)) as Record<string, unknown>[];
  return rows.map(({ name, isToast, size }) => ({
    table: sql.raw(String(name)),
    isToast: isToast === true,
    end: Number(size) / PAGE_BYTES,
  }));
}

/** Looks no further back than `start`. */
async function readEnd(db: Database, { table }: File, start: number): Promise<number> {
  const [row] = (await db.execute(
    sql`select (max(ctid)::text::point)[0] + 1 as page from ${table} where ${from(start)}`,
  )) as { page: unknown }[];
  return Number(row?.page ?? start);
}

/** Selects the addresses of about `bytes` of segments, from the end of the file back to `start`. */
function lastSegments({ table, isToast }: File, start: number, bytes: number): SQL {
  if (isToast) {
    const chunks = sql`(select chunk_id from ${table} where ${from(start)})`;
    return sql`select ctid from ${segments}
      where pg_column_toast_chunk_id(bodies) in ${chunks} or pg_column_toast_chunk_id(envelopes) in ${chunks}
        or pg_column_toast_chunk_id(id_keys) in ${chunks}`;
  }
  const size = sql`greatest(pg_column_size(envelopes) + pg_column_size(bodies), ${LEAST_ROW_BYTES})`;
  return sql`select ctid from (
    select ctid, sum(${size}) over (order by ctid desc) - ${size} as later from ${segments} where ${from(start)}
  ) as last where later < ${bytes}`;
}

/** False, with nothing moved, if the files would end no sooner than before. */
async function step(db: Database, files: File[], file: File, bytes: number): Promise<boolean> {
  const start = Math.max(file.end - Math.ceil(bytes / PAGE_BYTES), 0);
  await db.execute(sql`savepoint step`);
  await db.execute(sql`
    with moved as (delete from ${segments} where ctid = any(array(${lastSegments(file, start, bytes)})) returning *)
    insert into ${segments} select * from moved`);
  const ends = new Map<File, number>();
  for (const each of files) ends.set(each, await readEnd(db, each, each === file ? start : each.end));
  const isShorter = [...ends].reduce((gained, [each, end]) => gained + each.end - end, 0) > 0;
  if (isShorter) for (const [each, end] of ends) each.end = end;
  else await db.execute(sql`rollback to step`);
  return isShorter;
}

/** Yields after each step, and ends when the files stop shrinking. `vacuum` must have run since the last deletion. */
export async function* compact(engine: Engine, stepBytes: () => number, vacuum: () => Promise<void>): AsyncGenerator {
  const files = await readFiles(engine.db);
  for (const file of files) {
    for (let failed = 0; failed < FAILED_STEPS && file.end > 0; ) {
      const bytes = Math.ceil(stepBytes() / 2 ** failed);
      if (!(await engine.transaction(({ db }) => step(db, files, file, bytes)))) failed++;
      await vacuum();
      yield;
    }
  }
}
