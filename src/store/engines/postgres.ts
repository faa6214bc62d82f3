import { finished } from 'node:stream/promises';
import type { Sql, TransactionSql } from 'postgres';
import { messageOf, StartupError } from '../../model/failure.ts';
import type { Logger } from '../../model/logger.ts';
import { ALL_TABLES } from './all-tables.ts';
import type { Connection, Driver, HeartbeatPool, Transactional, TransactionConnection } from './driver.ts';
import { toStoreError } from './errors.ts';
import { type PoolLimits, settingsOf } from './postgres-pool.ts';
import { isPooler, ONLY_A_STANDBY, Pooled } from './postgres-pooler.ts';
import { Sessions } from './postgres-sessions.ts';

const LIMITS: PoolLimits = { connections: 8, connectMs: 10_000, silenceMs: 30_000 };
/** With its three others, a gateway has nine. So two fit in the 20 sessions that PgBouncer gives by default. */
const POOLED_CONNECTIONS = 6;
const MAINTENANCE_SILENCE_MS = 30 * 60_000;
/** A rewrite, or its wait for the lock, holds up every gateway's capture. After this the server gives it up. */
const REWRITE_MS = 2000;
const CLOSE_SECONDS = 5;

/** Truncating takes an exclusive lock, which would stall ingest. A locked table is already being vacuumed. */
const VACUUM = `vacuum (truncate false, skip_locked) ${ALL_TABLES}`;

/** As `vacuum full`, but it can run in a transaction, which alone can have a timeout behind a pooler. */
const cluster = (table: string): string => `do $$ begin execute (
  select format('cluster %s using %I', conrelid::regclass, conname) from pg_constraint
  where conrelid = 'tapline."${table}"'::regclass and contype = 'p'); end $$`;

export async function openPostgres(url: string, logger: Logger, given = LIMITS): Promise<Driver> {
  const isPooled = await findsPooler(createSessions(url, given, logger, true));
  const limits = isPooled ? { ...given, connections: Math.min(given.connections, POOLED_CONNECTIONS) } : given;
  const sessions = createSessions(url, limits, logger, isPooled);
  const open = (changes: Partial<PoolLimits>) =>
    accessTo(sessions, sessions.open({ connections: 1, ...changes }), { ...limits, ...changes });
  const maintenance = open({ silenceMs: MAINTENANCE_SILENCE_MS });
  const rewriting = open({ silenceMs: REWRITE_MS });
  const { query, transaction } = accessTo(sessions, sessions.main, limits);
  // No transaction can hold a vacuum.
  const vacuum = async (text: string) => void (await connectionOn(sessions, maintenance.pool).query(text));
  const driver: Driver = {
    description: `PostgreSQL at ${sessions.address}`,
    query,
    transaction,
    maintenance,
    sharing: {
      session: sessions.name,
      isPooled,
      isReadOnly: () => sessions.isReadOnly,
      openHeartbeatPool: (silenceMs) => heartbeatPoolOn(open({ connectMs: silenceMs, silenceMs })),
    },
    reclaim: () => vacuum(VACUUM),
    async rewrite(table) {
      await rewriting.query(isPooled ? cluster(table) : `vacuum full tapline."${table}"`);
    },
    vacuum: (table) => vacuum(`vacuum tapline."${table}"`),
    close: () => sessions.close(CLOSE_SECONDS),
  };
  try {
    await checkServer(driver, sessions, logger);
  } catch (error) {
    await driver.close();
    // That is all that the driver says of a standby.
    const isStandby = toStoreError(error).code === 'CONNECTION_DESTROYED';
    throw cannotConnect(sessions, isStandby ? ONLY_A_STANDBY : toStoreError(error).message);
  }
  return driver;
}

function cannotConnect({ address }: Sessions, cause: string): StartupError {
  return new StartupError(`Cannot connect to PostgreSQL at ${address}: ${cause}`);
}

async function findsPooler(probe: Sessions): Promise<boolean> {
  try {
    await probe.choosePooler();
    return await isPooler(probe.main);
  } catch (error) {
    throw cannotConnect(probe, toStoreError(error).message);
  } finally {
    await probe.close(CLOSE_SECONDS);
  }
}

async function checkServer(driver: Driver, sessions: Sessions, logger: Logger): Promise<void> {
  await sessions.choosePooler();
  const [server] = await sessions.main.unsafe(
    `select pg_is_in_recovery() as "isStandby", current_setting('transaction_read_only')::boolean as "isReadOnly"`,
  );
  if (server?.isReadOnly && !(await sessions.moveToWritable())) {
    if (server.isStandby) throw new Error(ONLY_A_STANDBY);
    throw new Error('it is read-only. Turn default_transaction_read_only off, or name a server that takes writes');
  }
  // No session can turn it on.
  const off = await driver.query(`select from pg_settings where name = 'fsync' and setting = 'off'`);
  if (off.length > 0) logger.warn({}, 'PostgreSQL has fsync off, so a loss of power there loses messages');
}

function createSessions(url: string, limits: PoolLimits, logger: Logger, isPooled: boolean): Sessions {
  if (!isWellFormed(url)) {
    throw new StartupError(
      "The store's URL must look like postgres://user:password@host:5432/database, with any / ? or @ in the " +
        'user, password or parameters percent-encoded.',
    );
  }
  try {
    return new Sessions(url, limits, logger, isPooled);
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

type Access = Connection & Transactional & { pool: Sql };

function accessTo(sessions: Sessions, pool: Sql, limits: PoolLimits): Access {
  if (!sessions.isPooled) return { pool, ...connectionOn(sessions, pool), ...transactionsOn(sessions, pool) };
  const pooled = new Pooled(pool, settingsOf(limits, sessions.name));
  return {
    pool,
    query: (text, parameters = [], rowMode = 'object') =>
      pooled.query(text, parameters, rowMode).catch((error: unknown) => Promise.reject(sessions.failed(error, text))),
    ...transactionsOn(sessions, pooled),
  };
}

function heartbeatPoolOn({ pool, query }: Access): HeartbeatPool {
  return {
    query,
    async listen(channel, listener) {
      await pool.listen(channel, listener).catch((error: unknown) => Promise.reject(toStoreError(error)));
    },
    close: () => pool.end({ timeout: 0 }),
  };
}

function transactionsOn(sessions: Sessions, pool: Pick<Pooled, 'begin'>): Transactional {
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
        throw thrownByWork ?? sessions.failed(error);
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
