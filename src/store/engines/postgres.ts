import { finished } from 'node:stream/promises';
import { getTableName, is } from 'drizzle-orm';
import { PgTable } from 'drizzle-orm/pg-core';
import type { Sql, TransactionSql } from 'postgres';
import { messageOf, StartupError } from '../../model/failure.ts';
import type { Logger } from '../../model/logger.ts';
import { randomId } from '../../model/random-id.ts';
import * as tables from '../tables.ts';
import type { Connection, Driver, SideLine, Transactional, TransactionConnection } from './driver.ts';
import { toStoreError } from './errors.ts';
import { createPool, type PoolLimits } from './postgres-pool.ts';

const LIMITS: PoolLimits = { connections: 8, connectMs: 10_000, silenceMs: 30_000 };
const MAINTENANCE_SILENCE_MS = 30 * 60_000;
const CLOSE_SECONDS = 5;

/** Truncating takes an exclusive lock, which would stall ingest. A locked table is already being vacuumed. */
const VACUUM = `vacuum (truncate false, skip_locked) ${Object.values(tables)
  .flatMap((table) => (is(table, PgTable) ? [`tapline."${getTableName(table)}"`] : []))
  .join(', ')}`;

export async function openPostgres(url: string, logger: Logger, limits = LIMITS): Promise<Driver> {
  const session = `tapline ${randomId(10)}`;
  const open = (changes: Partial<PoolLimits>): Sql => createPool(url, { ...limits, ...changes }, logger, session);
  const { pool, maintenance } = createPools(url, open);
  const driver: Driver = {
    description: describe(pool),
    ...connectionOn(pool),
    ...transactionsOn(pool),
    maintenance: transactionsOn(maintenance),
    sharing: {
      session,
      openSideLine: (silenceMs) => sideLineOn(open({ connections: 1, connectMs: silenceMs, silenceMs })),
    },
    async reclaim() {
      await connectionOn(maintenance).query(VACUUM);
    },
    async close() {
      await Promise.all([pool.end({ timeout: CLOSE_SECONDS }), maintenance.end({ timeout: CLOSE_SECONDS })]);
    },
  };
  try {
    await driver.query('select 1');
  } catch (error) {
    await driver.close();
    throw new StartupError(`Cannot connect to ${driver.description}: ${messageOf(error)}`);
  }
  return driver;
}

function createPools(url: string, open: (changes: Partial<PoolLimits>) => Sql): { pool: Sql; maintenance: Sql } {
  if (!isWellFormed(url)) {
    throw new StartupError(
      "The store's URL must look like postgres://user:password@host:5432/database, with any / ? or @ in the " +
        'user, password or parameters percent-encoded.',
    );
  }
  try {
    return {
      pool: open({}),
      maintenance: open({ connections: 1, silenceMs: MAINTENANCE_SILENCE_MS }),
    };
  } catch (error) {
    throw new StartupError(`The store's URL cannot be used: ${messageOf(error)}`);
  }
}

/** A bare / or ? in a password ends the host early, and messages would show the password as a host or a database. */
function isWellFormed(url: string): boolean {
  return /^postgres(ql)?:\/\/[^/?]*([/?][^@]*)?$/i.test(url);
}

function describe({ options: { path, host, port, database } }: Sql): string {
  const address = path || host.map((name, index) => `${name}:${port[index] ?? port[0]}`).join(',');
  return `PostgreSQL at ${address}/${database}`;
}

function connectionOn(sql: Sql | TransactionSql): Connection {
  return {
    async query(text, parameters = [], rowMode = 'object') {
      try {
        // Unprepared, a query with parameters takes a second round trip to learn their types.
        const query = sql.unsafe(text, parameters as never[], { prepare: true });
        return await (rowMode === 'array' ? query.values() : query);
      } catch (error) {
        throw toStoreError(error, text);
      }
    },
  };
}

function sideLineOn(pool: Sql): SideLine {
  return {
    ...connectionOn(pool),
    async listen(channel, listener) {
      await pool.listen(channel, listener).catch((error: unknown) => Promise.reject(toStoreError(error)));
    },
    close: () => pool.end({ timeout: 0 }),
  };
}

function transactionsOn(pool: Sql): Transactional {
  return {
    async transaction<Result>(work: (connection: TransactionConnection) => Promise<Result>): Promise<Result> {
      let thrownByWork: unknown;
      try {
        // Boxed, because the driver takes a returned array for a list of queries.
        const { result } = await pool.begin(async (sql) => {
          try {
            return { result: await work({ ...connectionOn(sql), copy: (target, data) => copy(sql, target, data) }) };
          } catch (error) {
            thrownByWork = error;
            throw error;
          }
        });
        return result;
      } catch (error) {
        throw thrownByWork ?? toStoreError(error);
      }
    },
  };
}

async function copy(sql: TransactionSql, target: string, data: Buffer): Promise<void> {
  const text = `copy ${target} from stdin (format binary)`;
  try {
    const stream = await sql.unsafe(text).writable();
    await finished(stream.end(data));
  } catch (error) {
    throw toStoreError(error, text);
  }
}
