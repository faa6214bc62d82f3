import { and, count, eq, isNull, lt, max, notInArray, type SQL, sql } from 'drizzle-orm';
import type { Position } from '../model/log.ts';
import type { Acknowledgement, Subscription, SubscriptionLimits } from '../model/subscription.ts';
import type { Database } from './engine.ts';
import { installation, subscriptions } from './tables.ts';

export interface SubscriptionQuery {
  tapId?: string | undefined;
  principal?: string | undefined;
}

export type SubscriptionChange = Partial<
  SubscriptionLimits & Pick<Subscription, 'id' | 'principal' | 'idleSince' | 'acknowledged'>
>;

type Row = typeof subscriptions.$inferSelect;

function fromRow({ filter, acknowledgement, acknowledgedSequence, acknowledgedMessages, ...row }: Row): Subscription {
  return {
    ...row,
    filter: filter === null ? null : JSON.parse(filter),
    acknowledgement: acknowledgement as Acknowledgement,
    acknowledged: { sequence: acknowledgedSequence, messages: acknowledgedMessages },
  };
}

function columnsOf({ sequence, messages }: Position): Pick<Row, 'acknowledgedSequence' | 'acknowledgedMessages'> {
  return { acknowledgedSequence: sequence, acknowledgedMessages: messages };
}

function matching({ tapId, principal }: SubscriptionQuery): SQL | undefined {
  return and(
    tapId === undefined ? undefined : eq(subscriptions.tapId, tapId),
    principal === undefined ? undefined : eq(subscriptions.principal, principal),
  );
}

/** Durable subscriptions, and the clock by which idle ones age. */
export class SubscriptionRecords {
  readonly #db: Database;
  readonly #onChurn: (bytes: number) => void;

  constructor(db: Database, onChurn: (bytes: number) => void) {
    this.#db = db;
    this.#onChurn = onChurn;
  }

  async find(id: string): Promise<Subscription | null> {
    const [row] = await this.#db.select().from(subscriptions).where(eq(subscriptions.id, id));
    return row ? fromRow(row) : null;
  }

  /** In the order of name and id. */
  async list(
    query: SubscriptionQuery,
    after: Pick<Subscription, 'name' | 'id'> | undefined,
    limit: number,
  ): Promise<Subscription[]> {
    const { name, id } = subscriptions;
    const follows = after && sql`(${name}, ${id}) > (${after.name}, ${after.id})`;
    const rows = await this.#db
      .select()
      .from(subscriptions)
      .where(and(matching(query), follows))
      .orderBy(name, id)
      .limit(limit);
    return rows.map(fromRow);
  }

  async count(query: SubscriptionQuery): Promise<number> {
    const [row] = await this.#db.select({ all: count() }).from(subscriptions).where(matching(query));
    return row?.all ?? 0;
  }

  async create({ filter, acknowledged, ...rest }: Subscription): Promise<void> {
    await this.#db
      .insert(subscriptions)
      .values({ ...rest, ...columnsOf(acknowledged), filter: filter && JSON.stringify(filter) });
  }

  /** Null if it is gone. */
  async change(id: string, { acknowledged, ...rest }: SubscriptionChange): Promise<Subscription | null> {
    this.#onChurn(0);
    const columns = { ...rest, ...(acknowledged && columnsOf(acknowledged)) };
    const [row] = await this.#db.update(subscriptions).set(columns).where(eq(subscriptions.id, id)).returning();
    return row ? fromRow(row) : null;
  }

  /** Moves forward only. Null if there was nothing to move. */
  async acknowledge(id: string, through: Position, uptimeMs: number): Promise<Subscription | null> {
    this.#onChurn(0);
    const idleSince = sql`case when ${subscriptions.idleSince} is not null then ${uptimeMs}::bigint end`;
    const [row] = await this.#db
      .update(subscriptions)
      .set({ ...columnsOf(through), idleSince })
      .where(and(eq(subscriptions.id, id), lt(subscriptions.acknowledgedSequence, through.sequence)))
      .returning();
    return row ? fromRow(row) : null;
  }

  async remove(id: string): Promise<void> {
    await this.#db.delete(subscriptions).where(eq(subscriptions.id, id));
  }

  /** Starts the clock of those whose reader left unnoticed, as in a crash, and deletes those that have run out. */
  async reclaim(uptimeMs: number, attached: readonly string[]): Promise<Subscription[]> {
    const { id, idleSince, inactiveTimeoutMs } = subscriptions;
    const isUnread = notInArray(id, [...attached]);
    await this.#db
      .update(subscriptions)
      .set({ idleSince: uptimeMs })
      .where(and(isUnread, isNull(idleSince)));
    const isDue = sql`${idleSince} + ${inactiveTimeoutMs} <= ${uptimeMs}`;
    return (await this.#db.delete(subscriptions).where(and(isUnread, isDue)).returning()).map(fromRow);
  }

  /** The clock is saved only now and then, so after a crash a subscription may have a later reading. */
  async uptime(): Promise<number> {
    const [saved] = await this.#db.select({ ms: installation.uptimeMs }).from(installation);
    const [used] = await this.#db.select({ ms: max(subscriptions.idleSince) }).from(subscriptions);
    return Math.max(saved?.ms ?? 0, used?.ms ?? 0);
  }

  async saveUptime(uptimeMs: number): Promise<void> {
    this.#onChurn(0);
    await this.#db.update(installation).set({ uptimeMs }).where(lt(installation.uptimeMs, uptimeMs));
  }
}
