import { and, eq, inArray, sql } from 'drizzle-orm';
import type { Database } from './engines/engine.ts';
import { unattended } from './tables.ts';

export interface Unattended {
  since: Date;
  /** The acknowledged counter of each instance of the queue, in decimal. */
  state: Record<string, string>;
}

/** Keeps a statement's parameters far below PostgreSQL's limit. */
const BATCH = 2000;

function* batches<Item>(items: readonly Item[]): Generator<Item[]> {
  for (let start = 0; start < items.length; start += BATCH) yield items.slice(start, start + BATCH);
}

/** Since when each of the brokers' own subscriptions has been seen without a consumer. */
export class UnattendedRecords {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** By key. */
  async of(broker: string): Promise<Map<string, Unattended>> {
    const rows = await this.#db.select().from(unattended).where(eq(unattended.broker, broker));
    return new Map(rows.map(({ key, since, state }) => [key, { since, state: state as Unattended['state'] }]));
  }

  async save(broker: string, records: readonly [string, Unattended][]): Promise<void> {
    for (const batch of batches(records)) {
      await this.#db
        .insert(unattended)
        .values(batch.map(([key, record]) => ({ broker, key, ...record })))
        .onConflictDoUpdate({
          target: [unattended.broker, unattended.key],
          set: { since: sql`excluded.since`, state: sql`excluded.state` },
        });
    }
  }

  async forget(broker: string, keys: readonly string[]): Promise<void> {
    for (const batch of batches(keys)) {
      await this.#db.delete(unattended).where(and(eq(unattended.broker, broker), inArray(unattended.key, batch)));
    }
  }
}
