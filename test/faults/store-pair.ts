import postgres from 'postgres';
import { onTestFinished } from 'vitest';
import { type PostgresServer, startPostgres } from '../../src/sandbox/postgres.ts';
import { startPgBouncer } from '../support/pgbouncer.ts';
import { wireTo } from './suite/wire.ts';

export async function execute({ url }: PostgresServer, ...statements: string[]) {
  const sql = postgres(url, { max: 1 });
  await sql`set default_transaction_read_only = off`;
  let rows = [];
  for (const statement of statements) rows = await sql.unsafe(statement);
  await sql.end();
  return rows;
}

export const setForServer = (server: PostgresServer, setting: string) =>
  execute(server, `alter system set ${setting}`, 'select pg_reload_conf()');

export const urlOf = (first: { url: string }, second: { url: string }) =>
  first.url.replace(/\/postgres$/, `,${new URL(second.url).host}/postgres`);

/** The server behind a PgBouncer of its own. */
export async function throughPooler({ url }: PostgresServer) {
  const pooler = await startPgBouncer(url, 'transaction');
  onTestFinished(() => pooler.destroy());
  return { url: pooler.to(url) };
}

/** A primary, and a standby that streams from it over `replication`. */
export async function startPair() {
  const primary = await startPostgres({ runtime: 'native' });
  onTestFinished(() => primary.destroy());
  const replication = await wireTo(primary.url);
  const standby = await startPostgres({ standbyOf: { ...primary, url: replication.url } });
  onTestFinished(() => standby.destroy());
  return { primary, standby, replication };
}
