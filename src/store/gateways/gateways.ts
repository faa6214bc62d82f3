import { and, asc, eq, getTableColumns, inArray, ne, type SQL, sql } from 'drizzle-orm';
import type { Member } from '../../model/peers.ts';
import type { Database } from '../engines/engine.ts';
import { gateways } from '../tables.ts';
import { CHANNEL } from './notices.ts';

type NewGateway = Omit<typeof gateways.$inferInsert, 'expiresAt'>;

/** The statements on the table of gateways. Every time in them is the store's. */
export class GatewayRecords {
  readonly #db: Database;
  readonly #lease: SQL;

  constructor(db: Database, leaseTimeMs: number) {
    this.#db = db;
    this.#lease = sql`make_interval(secs => ${leaseTimeMs / 1000})`;
  }

  async register(gateway: NewGateway): Promise<void> {
    await this.#db
      .insert(gateways)
      .values({ ...gateway, expiresAt: sql`now() + ${this.#lease}` })
      .onConflictDoNothing();
  }

  /** False if the others have given the gateway up. The empty notice shows each listener that its connection works. */
  async renew(id: string, unreached: string[]): Promise<boolean> {
    const rows = await this.#db
      .update(gateways)
      .set({ expiresAt: sql`now() + ${this.#lease}`, unreached })
      .where(eq(gateways.id, id))
      .returning({ notice: sql`pg_notify(${CHANNEL}, '')` });
    return rows.length > 0;
  }

  /** Oldest first. */
  all(): Promise<(Member & { isPooled: boolean; isOverdue: boolean })[]> {
    const { session: _, expiresAt: __, ...columns } = getTableColumns(gateways);
    return this.#db
      .select({ ...columns, isOverdue: sql<boolean>`${this.#isOverdue()}` })
      .from(gateways)
      .orderBy(asc(gateways.startedAt), asc(gateways.id));
  }

  /** A frozen gateway may have a transaction open, and with it the lock on a log. */
  async disconnectOverdue(ownSession: string): Promise<void> {
    const sessions = this.#db
      .select({ session: gateways.session })
      .from(gateways)
      .where(and(this.#isOverdue(), ne(gateways.session, ownSession)));
    await this.#db.execute(
      sql`select pg_terminate_backend(pid) from pg_stat_activity
          where datname = current_database() and application_name in ${sessions}`,
    );
  }

  /** One that is in the middle of a fenced write is left for the next time. */
  async removeOverdue(): Promise<Pick<Member, 'id' | 'hostName'>[]> {
    const overdue = this.#db
      .select({ id: gateways.id })
      .from(gateways)
      .where(this.#isOverdue())
      .for('update', { skipLocked: true });
    return this.#db
      .delete(gateways)
      .where(inArray(gateways.id, overdue))
      .returning({ id: gateways.id, hostName: gateways.hostName });
  }

  async remove(id: string): Promise<void> {
    await this.#db.delete(gateways).where(eq(gateways.id, id));
  }

  async removeAll(): Promise<void> {
    await this.#db.delete(gateways);
  }

  /** Nobody could renew while the server was down, so everybody gets a lease's time after its start. */
  #isOverdue(): SQL {
    return sql`greatest(${gateways.expiresAt}, pg_postmaster_start_time() + ${this.#lease}) < now()`;
  }
}
