// A pooler may give each transaction another session, and each session to other programs too. So here every statement
// runs in a transaction that makes our settings for itself, and nothing outlasts it: no setting, no prepared statement
// and no LISTEN. That is right in a pooler's session mode too, which a client cannot tell from its transaction mode.
import type { Sql, TransactionSql } from 'postgres';
import type { RowMode } from './driver.ts';
import { READ_ONLY_TRANSACTION, StoreError } from './errors.ts';

export const ONLY_A_STANDBY = 'only a standby answers, and Tapline needs the primary';

const ISOLATION = 'isolation level read committed';
const EXTENDED = { prepare: false, simple: false };

/** Tells a transaction from every other, as `pg_stat_activity` shows it. */
const identity = (pid: string, start: string): string => `${pid} || ' ' || extract(epoch from ${start})`;

/** A pooler cannot name the server's process when a connection starts, so it makes a number up. */
export async function isPooler(pool: Sql): Promise<boolean> {
  const result = await pool.unsafe('select pg_backend_pid() as pid');
  return result[0]?.pid !== result.state.pid;
}

/** The statements of one pool, through a pooler. */
export class Pooled {
  readonly #pool: Sql;
  readonly #setUp: string;
  /** Transactions that failed, perhaps with their connection. Only the pooler's TCP would end one that waits in the middle of a COPY. */
  readonly #abandoned = new Set<string>();

  constructor(pool: Sql, settings: Record<string, string | number>) {
    const calls = Object.entries(settings).map(([name, value]) => `set_config('${name}', '${value}', true)`);
    this.#pool = pool;
    this.#setUp = `select pg_is_in_recovery() as "isStandby", ${identity('pg_backend_pid()', 'now()')} as id, ${calls}`;
  }

  /** The commit is sent with the statement, so a gateway that freezes leaves no row locked. */
  async query(text: string, parameters: unknown[], rowMode: RowMode): Promise<unknown[]> {
    await this.#endAbandoned();
    const sql = await this.#pool.reserve();
    try {
      const own = (statement: string) => sql.unsafe(statement, [], EXTENDED);
      const query = sql.unsafe(text, parameters as never[], EXTENDED);
      const [, [session], rows] = await sql.batch([
        own(`begin ${ISOLATION}`),
        own(this.#setUp),
        rowMode === 'array' ? (query.values() as unknown as typeof query) : query,
        own('commit'),
      ]);
      refuseStandby(session);
      return rows;
    } catch (error) {
      if (!(error instanceof StoreError)) await sql.unsafe('rollback').catch(() => {});
      throw error;
    } finally {
      sql.release();
    }
  }

  async begin<Result>(work: (sql: TransactionSql) => Promise<{ result: Result }>): Promise<{ result: Result }> {
    await this.#endAbandoned();
    let id: string | undefined;
    try {
      return await this.#pool.begin(ISOLATION, async (sql) => {
        const [session] = await sql.unsafe(this.#setUp);
        refuseStandby(session);
        id = session?.id;
        return work(sql);
      });
    } catch (error) {
      if (id) this.#abandoned.add(id);
      throw error;
    }
  }

  async #endAbandoned(): Promise<void> {
    if (this.#abandoned.size === 0) return;
    const ids = [...this.#abandoned];
    await this.#pool.unsafe(
      `select pg_terminate_backend(pid) from pg_stat_activity
       where ${identity('pid', 'xact_start')} in (${ids.map((id) => `'${id}'`)})`,
    );
    for (const id of ids) this.#abandoned.delete(id);
  }
}

/** A pooler greets with what its first server said, however long ago. So each transaction has to ask. */
function refuseStandby(session: Record<string, unknown> | undefined): void {
  if (!session?.isStandby) return;
  throw new StoreError({ message: ONLY_A_STANDBY, code: READ_ONLY_TRANSACTION });
}
