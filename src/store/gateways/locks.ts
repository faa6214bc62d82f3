import { and, eq, sql } from 'drizzle-orm';
import type { Database } from '../engines/engine.ts';
import { isUniqueViolation } from '../engines/errors.ts';
import { gateways, locks } from '../tables.ts';

/** The gateways that want each broker, or one of its queues. A unique index keeps out a second holder; the order only makes it fair. */
export class LockRecords {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Joins the queue unless it is in it. True once the gateway has the lock; never if it has been given up. */
  async ask(broker: string, gateway: string): Promise<boolean> {
    const isNext = sql`not exists (
      select from ${locks} other
      where other.broker = ${broker} and other.gateway <> ${gateway} and (other.is_held or other.asked_at < coalesce(
        (select own.asked_at from ${locks} own where own.broker = ${broker} and own.gateway = ${gateway}), 'infinity')))`;
    try {
      const [lock] = await this.#db
        .insert(locks)
        .select(sql`select ${broker}, id, now(), ${isNext} from ${gateways} where id = ${gateway} for key share`)
        .onConflictDoUpdate({
          target: [locks.broker, locks.gateway],
          set: { isHeld: sql`${locks.isHeld} or excluded.is_held` },
        })
        .returning({ isHeld: locks.isHeld });
      return lock?.isHeld ?? false;
    } catch (error) {
      if (isUniqueViolation(error)) return false;
      throw error;
    }
  }

  async leave(broker: string, gateway: string): Promise<void> {
    await this.#db.delete(locks).where(and(eq(locks.broker, broker), eq(locks.gateway, gateway)));
  }
}
