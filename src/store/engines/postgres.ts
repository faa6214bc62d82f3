import { finished } from 'node:stream/promises';
import type { Sql, TransactionSql } from 'postgres';
import { messageOf, StartupError } from '../../model/failure.ts';
import type { Logger } from '../../model/logger.ts';
import { ALL_TABLES } from './all-tables.ts';
import type { Connection, Driver, HeartbeatPool, Transactional, TransactionConnection } from './driver.ts';
import { toStoreError } from './errors.ts';
import type { PoolLimits } from './postgres-pool.ts';
import { Sessions } from './postgres-sessions.ts';

const LIMITS: PoolLimits = { connections: 8, connectMs: 10_000, silenceMs: 30_000 };
const MAINTENANCE_SILENCE_MS = 30 * 60_000;
/** A rewrite, or its wait for the lock, holds up every gateway's capture. After this the server gives it up. */
const REWRITE_MS = 2000;
const CLOSE_SECONDS = 5;

/** Truncating takes an exclusive lock, which would stall ingest. A locked table is already being vacuumed. */
const VACUUM = `vacuum (truncate false, skip_locked) ${ALL_TABLES}`;

export async function openPostgres(url: string, logger: Logger, limits = LIMITS): Promise<Driver> {
  const sessions = createSessions(url, limits, logger);
  const maintenance = sessions.open({ connections: 1, silenceMs: MAINTENANCE_SILENCE_MS });
  const rewriting = sessions.open({ connections: 1, silenceMs: REWRITE_MS });
  const driver: Driver = {
    description: `PostgreSQL at ${sessions.address}`,
    ...connectionOn(sessions, sessions.main),
    ...transactionsOn(sessions, sessions.main),
    maintenance: transactionsOn(sessions, maintenance),
    sharing: {
      session: sessions.name,
      isReadOnly: () => sessions.isReadOnly,
      openHeartbeatPool: (silenceMs) =>
        heartbeatPoolOn(sessions, sessions.open({ connections: 1, connectMs: silenceMs, silenceMs })),
    },
    async reclaim() {
      await connectionOn(sessions, maintenance).query(VACUUM);
    },
    async rewrite(table) {
      await connectionOn(sessions, rewriting).query(`vacuum full tapline."${table}"`);
    },
    async vacuum(table) {
      await connectionOn(sessions, maintenance).query(`vacuum tapline."${table}"`);
    },
    close: () => sessions.close(CLOSE_SECONDS),
  };
  try {
    await checkServer(driver, sessions, logger);
  } catch (error) {
    await driver.close();
    // That is all that the driver says of a standby.
    const isStandby = toStoreError(error).code === 'CONNECTION_DESTROYED';
    const cause = isStandby ? 'only a standby answers, and Tapline needs the primary' : messageOf(error);
    throw new StartupError(`Cannot connect to ${driver.description}: ${cause}`);
  }
  return driver;
}

async function checkServer(driver: Driver, sessions: Sessions, logger: Logger): Promise<void> {
  const isOn = async (setting: string): Promise<boolean> =>
    (await driver.query(`select from pg_settings where name = $1 and setting = 'on'`, [setting])).length > 0;
  if ((await isOn('transaction_read_only')) && !(await sessions.moveToWritable())) {
    throw new Error('it is read-only. Turn default_transaction_read_only off, or name a server that takes writes');
  }
  // No session can turn it on.
  if (!(await isOn('fsync'))) logger.warn({}, 'PostgreSQL has fsync off, so a loss of power there loses messages');
}

function createSessions(url: string, limits: PoolLimits, logger: Logger): Sessions {
  if (!isWellFormed(url)) {
    throw new StartupError(
      "The store's URL must look like postgres://user:password@host:5432/database, with any / ? or @ in the " +
        'user, password or parameters percent-encoded.',
    );
  }
  try {
    return new Sessions(url, limits, logger);
  } catch (error) {
    throw new StartupError(`The store's URL cannot be used: ${messageOf(error)}`);
  }
}

/** A bare / or ? in a password ends the host early, and messages would show the password as a host or a database. */
function isWellFormed(url: string): boolean {
  return /^postgres(ql)?:\/\/[^/?]*([/?][^@]*)?$/i.test(url);
}

function connectionOn(sessions: Sessions, sql: Sql | TransactionSql): Connection {
  return {
    async query(text, parameters = [], rowMode = 'object') {
      try {
        // Unprepared, a query with parameters takes a second round trip to learn their types.
        const query = sql.unsafe(text, parameters as never[], { prepare: true });
        return await (rowMode === 'array' ? query.values() : query);
      } catch (error) {
        throw sessions.failed(error, text);
      }
    },
  };
}

function heartbeatPoolOn(sessions: Sessions, pool: Sql): HeartbeatPool {
  return {
    ...connectionOn(sessions, pool),
    async listen(channel, listener) {
      await pool.listen(channel, listener).catch((error: unknown) => Promise.reject(toStoreError(error)));
    },
    close: () => pool.end({ timeout: 0 }),
  };
}

function transactionsOn(sessions: Sessions, pool: Sql): Transactional {
  return {
    async transaction<Result>(work: (connection: TransactionConnection) => Promise<Result>): Promise<Result> {
      let thrownByWork: unknown;
      try {
        // Boxed, because the driver takes a returned array for a list of queries.
        const { result } = await pool.begin(async (sql) => {
          try {
            const connection = connectionOn(sessions, sql);
            return { result: await work({ ...connection, copy: (target, data) => copy(sql, target, data) }) };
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
