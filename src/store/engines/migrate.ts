import { fileURLToPath } from 'node:url';
import { readMigrationFiles } from 'drizzle-orm/migrator';
import { StartupError } from '../../model/failure.ts';
import type { Connection, Driver } from './driver.ts';

const MIGRATIONS_FOLDER = fileURLToPath(new URL('../../../drizzle', import.meta.url));
/** "tapline" in ASCII. */
const ADVISORY_LOCK = 0x7461706c696e65n;
/** Skipped, because the journal needs the schema first, and an administrator may have made it for us. */
const CREATE_SCHEMA = 'CREATE SCHEMA "tapline";';
/** Starts a migration that an older gateway cannot run beside. */
const EXCLUSIVE = '-- No older gateway may run.';

interface Migrated extends Pick<Driver, 'description' | 'sharing'> {
  maintenance: { transaction<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result> };
}

/**
 * Applies what is pending in one transaction, and returns how many. Drizzle's own migrator takes no lock, and accepts
 * a database that is ahead of it. As there, a migration is known by the time at which it was generated.
 */
export async function migrate(driver: Migrated, migrationsFolder = MIGRATIONS_FOLDER): Promise<number> {
  const known = readMigrationFiles({ migrationsFolder });
  return driver.maintenance.transaction(async (connection) => {
    // A gateway that freezes here would keep every other from starting.
    if (driver.sharing) await connection.query(`set local idle_in_transaction_session_timeout = '30s'`);
    await connection.query(`select pg_advisory_xact_lock(${ADVISORY_LOCK})`);
    const applied = await readJournal(connection);
    if (applied.some((id) => !known.some(({ folderMillis }) => folderMillis === id))) {
      throw new StartupError(
        `The database in ${driver.description} is newer than this program: it has a migration that this version ` +
          'of Tapline lacks. Nothing was changed. Upgrade Tapline, or use another database.',
      );
    }
    const pending = known.filter(({ folderMillis }) => !applied.includes(folderMillis));
    for (const { sql: statements, folderMillis } of pending) {
      if (driver.sharing && statements[0]?.startsWith(EXCLUSIVE)) await requireNoGateway(connection, driver);
      for (const statement of statements) if (statement.trim() !== CREATE_SCHEMA) await connection.query(statement);
      await connection.query('insert into tapline.migrations (id) values ($1)', [folderMillis]);
    }
    return pending.length;
  });
}

/** One that is frozen has let its lease run out, but is still connected. The lock keeps any other from joining. */
async function requireNoGateway(connection: Connection, { description }: Migrated): Promise<void> {
  await connection.query('lock tapline.gateways in share mode');
  const alive = (await connection.query(
    `select host_name from tapline.gateways
     where expires_at > clock_timestamp() or session in (select application_name from pg_stat_activity)`,
  )) as { host_name: string }[];
  if (alive.length === 0) return;
  throw new StartupError(
    `An older gateway is using ${description}, on ${alive.map((row) => JSON.stringify(row.host_name)).join(', ')}. ` +
      'This upgrade converts the stored messages, so stop every older gateway first. Nothing was changed. ' +
      'One that was killed counts until its leaseTime has passed.',
  );
}

/** Looks before it creates: `if not exists` needs the right to create even when there is nothing to do. */
async function readJournal(connection: Connection): Promise<number[]> {
  const lacks = async (rows: string): Promise<boolean> =>
    (await connection.query(`select 1 from ${rows}`)).length === 0;
  if (await lacks(`pg_namespace where nspname = 'tapline'`)) await connection.query(CREATE_SCHEMA);
  if (await lacks(`pg_tables where schemaname = 'tapline' and tablename = 'migrations'`)) {
    await connection.query(
      'create table tapline.migrations (id bigint primary key, applied_at timestamptz not null default now())',
    );
  }
  const rows = (await connection.query('select id from tapline.migrations')) as { id: string }[];
  return rows.map(({ id }) => Number(id));
}
