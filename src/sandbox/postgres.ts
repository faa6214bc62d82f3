import { randomBytes } from 'node:crypto';
import postgres from 'postgres';
import { nativePostgres, type PostgresPlan } from './postgres/native.ts';
import { freePort, launch, newPassword, runtimeOf, type Server, type ServerOptions } from './server.ts';

export interface PostgresServer extends Server {
  /** The `postgres` database, as the superuser. */
  url: string;
  /** Gives the URL of a new, empty database. */
  createDatabase(): Promise<string>;
}

/** Starts a private PostgreSQL, with default durability, on a free loopback port. */
export async function startPostgres(options: ServerOptions = {}): Promise<PostgresServer> {
  runtimeOf(options);
  const port = await freePort();
  const password = newPassword();
  const urlOf = (database: string): string => `postgres://postgres:${password}@127.0.0.1:${port}/${database}`;
  const url = urlOf('postgres');
  const plan: PostgresPlan = {
    port,
    password,
    // Many gateways, each with a pool, share one server in the tests.
    settings: ['-c', 'max_connections=300'],
    probe: () => execute(url, 'select 1'),
  };
  const instance = await nativePostgres(plan, options);
  options.onProgress?.('Starting PostgreSQL');
  return {
    url,
    ...(await launch(instance, options.signal)),
    async createDatabase(): Promise<string> {
      const name = `tapline_${randomBytes(6).toString('hex')}`;
      await execute(url, `create database ${name} template template0`);
      return urlOf(name);
    },
  };
}

async function execute(url: string, statement: string): Promise<void> {
  const sql = postgres(url, { max: 1, connect_timeout: 5 });
  try {
    await sql.unsafe(statement);
  } finally {
    await sql.end({ timeout: 0 });
  }
}
