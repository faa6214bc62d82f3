import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import postgres from 'postgres';
import type { StoreSettings } from '../src/model/settings.ts';

/** In bytes. `data` is all but the write-ahead log: tables, indexes and catalogs. */
export type DiskUse = Record<'data' | 'wal', number>;

export async function onPostgres(url: string, statement: string): Promise<Record<string, unknown>[]> {
  const sql = postgres(url, { max: 1 });
  try {
    return await sql.unsafe(statement);
  } finally {
    await sql.end();
  }
}

/** PostgreSQL has one write-ahead log for the whole server. */
export async function diskUse(store: StoreSettings): Promise<DiskUse> {
  if ('url' in store) {
    const sizes = 'select pg_database_size(current_database()) as data, sum(size) as wal from pg_ls_waldir()';
    const [row] = await onPostgres(store.url, sizes);
    return { data: Number(row?.data), wal: Number(row?.wal) };
  }
  const use = { data: 0, wal: 0 };
  for (const path of await readdir(store.directory, { recursive: true })) {
    // A checkpoint may have removed it since.
    const file = await stat(join(store.directory, path)).catch(() => null);
    if (file?.isFile()) use[path.includes('pg_wal') ? 'wal' : 'data'] += file.size;
  }
  return use;
}
