import type { PgDatabase, PgQueryResultHKT } from 'drizzle-orm/pg-core';
import type { Driver, TransactionConnection } from './driver.ts';

/** Do not call `transaction` on it, nor use it inside `Engine.transaction`: the embedded engine has one session. */
export type Database = PgDatabase<PgQueryResultHKT>;

export type Transaction = { db: Database } & Pick<TransactionConnection, 'copy'>;

/** PostgreSQL or the embedded engine, migrated and ready. */
export interface Engine extends Pick<Driver, 'sharing' | 'disk' | 'reclaim' | 'rewrite' | 'vacuum' | 'close'> {
  db: Database;
  transaction<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result>;
}
