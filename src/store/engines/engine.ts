import type { PgDatabase, PgQueryResultHKT } from 'drizzle-orm/pg-core';
import type { Disk } from './disk.ts';
import type { Sharing } from './driver.ts';

/** Do not call `transaction` on it, nor use it inside `Engine.transaction`: the embedded engine has one session. */
export type Database = PgDatabase<PgQueryResultHKT>;

export interface Transaction {
  db: Database;
  /** Runs a `COPY … FROM` in binary format. `target` is the table and its column list. */
  copy(target: string, data: Buffer): Promise<void>;
}

/** PostgreSQL or the embedded engine, migrated and ready. */
export interface Engine {
  kind: 'postgres' | 'embedded';
  sharing: Sharing | undefined;
  /** Only the embedded engine can see its own. */
  disk: Pick<Disk, 'space'> | undefined;
  db: Database;
  transaction<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result>;
  /** Makes the space of deleted rows reusable and, where the engine does not by itself, recycles its write-ahead log. */
  reclaim(): Promise<void>;
  /** Gives a table's unused space back to the disk. Nobody can use the table meanwhile. */
  rewrite(table: string): Promise<void>;
  close(): Promise<void>;
}
