import { getTableName, is } from 'drizzle-orm';
import { PgTable } from 'drizzle-orm/pg-core';
import * as tables from '../tables.ts';

/** As a statement lists them. */
export const ALL_TABLES = Object.values(tables)
  .flatMap((table) => (is(table, PgTable) ? [`tapline."${getTableName(table)}"`] : []))
  .join(', ');
