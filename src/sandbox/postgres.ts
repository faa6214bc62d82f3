import { randomBytes } from 'node:crypto';
import postgres from 'postgres';
import { containerInstance } from './docker.ts';
import { nativePostgres, type PostgresPlan } from './postgres/native.ts';
import { freePort, type Instance, launch, newPassword, runtimeOf, type Server, type ServerOptions } from './server.ts';

export interface PostgresServer extends Server {
  /** The `postgres` database, as the superuser. */
  url: string;
  /** Gives the URL of a new, empty database. */
  createDatabase(): Promise<string>;
}

export interface PostgresOptions extends ServerOptions {
  /** Makes it a hot standby of this native server. */
  standbyOf?: PostgresServer;
  /** Each as `name=value`. */
  settings?: readonly string[];
  /** By default the system's. */
  version?: string;
}

/** Starts a private PostgreSQL, with default durability, on a free loopback port. */
export async function startPostgres(options: PostgresOptions = {}): Promise<PostgresServer> {
  const primary = options.standbyOf?.url;
  const createInstance = !primary && runtimeOf(options) === 'docker' ? dockerPostgres : nativePostgres;
  const port = await freePort();
  const password = primary ? new URL(primary).password : newPassword();
  const urlOf = (database: string): string => `postgres://postgres:${password}@127.0.0.1:${port}/${database}`;
  const url = urlOf('postgres');
  const plan: PostgresPlan = {
    port,
    password,
    primary,
    version: options.version,
    // Many gateways, each with a pool, share one server in the tests.
    settings: ['max_connections=300', ...(options.settings ?? [])].flatMap((setting) => ['-c', setting]),
    probe: () => execute(url, 'select 1'),
  };
  const instance = await createInstance(plan, options);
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

function dockerPostgres({ port, password, settings, version = '17', probe }: PostgresPlan): Promise<Instance> {
  return containerInstance({
    label: 'PostgreSQL',
    image: `postgres:${version}`,
    ports: [port],
    environment: { POSTGRES_PASSWORD: password, POSTGRES_INITDB_ARGS: '--encoding=UTF8 --locale=C', PGPORT: `${port}` },
    command: ['postgres', ...settings],
    files: {},
    probe,
  });
}

async function execute(url: string, statement: string): Promise<void> {
  const sql = postgres(url, { max: 1, connect_timeout: 5 });
  try {
    await sql.unsafe(statement);
  } finally {
    await sql.end({ timeout: 0 });
  }
}
