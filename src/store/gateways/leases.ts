import { and, eq, inArray, ne, sql } from 'drizzle-orm';
import { givenUp } from '../../model/peers.ts';
import type { Database } from '../engines/engine.ts';
import { StoreError } from '../engines/errors.ts';
import { leases } from '../tables.ts';

export type Lease = typeof leases.$inferSelect;

const FOREIGN_KEY_VIOLATION = '23503';

/** Which gateway has each tap. A lease has no time of its own: it lasts as long as its gateway's row. */
export class LeaseRecords {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  all(): Promise<Lease[]> {
    return this.#db.select().from(leases);
  }

  heldBy(gateway: string): Promise<Lease[]> {
    return this.#db.select().from(leases).where(eq(leases.gateway, gateway));
  }

  async holderOf(tapId: string): Promise<string | null> {
    const [lease] = await this.#db.select().from(leases).where(eq(leases.tapId, tapId));
    return lease?.gateway ?? null;
  }

  /** Resolves with those that the gateway has now: the free ones and its own, or all if it seizes them. */
  async acquire(tapIds: readonly string[], gateway: string, isSeizing: boolean): Promise<string[]> {
    try {
      const acquired = await this.#db
        .insert(leases)
        .values(tapIds.map((tapId) => ({ tapId, gateway })))
        .onConflictDoUpdate({
          target: leases.tapId,
          set: { gateway, isWanted: false },
          setWhere: isSeizing ? sql`true` : eq(leases.gateway, gateway),
        })
        .returning({ tapId: leases.tapId });
      return acquired.map(({ tapId }) => tapId);
    } catch (error) {
      throw error instanceof StoreError && error.code === FOREIGN_KEY_VIOLATION ? givenUp() : error;
    }
  }

  /** Asks the holders to let go. */
  async want(tapIds: readonly string[], gateway: string): Promise<void> {
    await this.#db
      .update(leases)
      .set({ isWanted: true })
      .where(and(inArray(leases.tapId, [...tapIds]), ne(leases.gateway, gateway), eq(leases.isWanted, false)));
  }

  async release(tapIds: readonly string[], gateway: string): Promise<void> {
    await this.#db.delete(leases).where(and(inArray(leases.tapId, [...tapIds]), eq(leases.gateway, gateway)));
  }
}
