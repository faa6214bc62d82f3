import { DrizzleQueryError } from 'drizzle-orm';
import { PgDatabase, PgDialect, type PreparedQueryConfig } from 'drizzle-orm/pg-core';
import { PgRemoteSession, type PreparedQuery } from 'drizzle-orm/pg-proxy';
import type { Connection } from './driver.ts';
import type { Database } from './engine.ts';

type NoSchema = Record<string, never>;
type DrizzleSession = PgRemoteSession<NoSchema, NoSchema>;

const dialect = new PgDialect();

/** Drizzle wraps each failure in an error whose message lists the parameters, and has no setting against it. */
class DiscreetSession extends PgRemoteSession<NoSchema, NoSchema> {
  override prepareQuery<Config extends PreparedQueryConfig>(
    ...details: Parameters<DrizzleSession['prepareQuery']>
  ): PreparedQuery<Config> {
    const query = super.prepareQuery<Config>(...details);
    const execute = query.execute.bind(query);
    query.execute = (placeholders) =>
      execute(placeholders).catch((error: unknown) => {
        throw error instanceof DrizzleQueryError ? error.cause : error;
      });
    return query;
  }

  override async transaction(): Promise<never> {
    throw new Error('Use Engine.transaction, not db.transaction.');
  }
}

export function databaseOn(connection: Connection): Database {
  const session = new DiscreetSession(
    async (text, parameters, method) => ({
      rows: await connection.query(text, parameters, method === 'all' ? 'array' : 'object'),
    }),
    dialect,
    undefined,
  );
  return new PgDatabase(dialect, session, undefined);
}
