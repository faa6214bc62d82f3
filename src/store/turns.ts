import { and, eq, sql } from 'drizzle-orm';
import type { Database } from './engine.ts';
import { isUniqueViolation } from './engines/errors.ts';
import { gateways, turns } from './tables.ts';

/** The queue of gateways for each broker. A unique index keeps out a second holder; the order only makes it fair. */
export class TurnRecords {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Joins the queue unless it is in it. True once the gateway has the turn; never if it has been given up. */
  async ask(broker: string, gateway: string): Promise<boolean> {
    const isNext = sql`not exists (
      select from ${turns} other
      where other.broker = ${broker} and other.gateway <> ${gateway} and (other.is_held or other.asked_at < coalesce(
        (select own.asked_at from ${turns} own where own.broker = ${broker} and own.gateway = ${gateway}), 'infinity')))`;
    try {
      const [turn] = await this.#db
        .insert(turns)
        .select(sql`select ${broker}, id, now(), ${isNext} from ${gateways} where id = ${gateway} for key share`)
        .onConflictDoUpdate({
          target: [turns.broker, turns.gateway],
          set: { isHeld: sql`${turns.isHeld} or excluded.is_held` },
        })
        .returning({ isHeld: turns.isHeld });
      return turn?.isHeld ?? false;
    } catch (error) {
      if (isUniqueViolation(error)) return false;
      throw error;
    }
  }

  async leave(broker: string, gateway: string): Promise<void> {
    await this.#db.delete(turns).where(and(eq(turns.broker, broker), eq(turns.gateway, gateway)));
  }
}
