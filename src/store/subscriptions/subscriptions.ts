import { and, eq, getTableColumns, inArray, isNull, lt, max, or, type SQL, sql } from 'drizzle-orm';
import type { PgUpdateSetSource } from 'drizzle-orm/pg-core';
import type { Position } from '../../model/log.ts';
import type { Database } from '../engines/engine.ts';
import { isUniqueViolation } from '../engines/errors.ts';
import { installation, reclaimedSubscriptions, subscriptions } from '../tables.ts';
import type { Acknowledgement, Subscription, SubscriptionLimits } from './subscription.ts';

export interface SubscriptionQuery {
  tapId?: string | undefined;
  principal?: string | undefined;
}

export type NewSubscription = Omit<Subscription, 'reader' | 'gateway' | 'unacknowledged'>;

/** What a reader's gateway knows, and the others need. */
export interface ReaderReport {
  gateway: string;
  outstanding: number;
  sentMessages: number;
}

export type Reclaimed = Pick<Subscription, 'principal' | 'name' | 'tapId'>;

type Row = typeof subscriptions.$inferSelect;
type Change = PgUpdateSetSource<typeof subscriptions>;

const isUnread = isNull(subscriptions.gateway);
/** Lets the statement commit without waiting for the disk: the next poll writes it again, should a crash lose it. */
const lazily = sql`set_config('synchronous_commit', 'off', true) is not null`;
const KEPT_COLUMNS = sql.join(
  Object.values(getTableColumns(reclaimedSubscriptions)).map(({ name }) => sql.identifier(name)),
  sql`, `,
);

function fromRow({ acknowledgedSequence, acknowledgedMessages, outstanding, sentMessages, ...row }: Row): Subscription {
  return {
    ...row,
    filter: row.filter === null ? null : JSON.parse(row.filter),
    acknowledgement: row.acknowledgement as Acknowledgement,
    acknowledged: { sequence: acknowledgedSequence, messages: acknowledgedMessages },
    // Follows an acknowledgement at once. Where a filter or a gap makes it too high, the reader reports again.
    unacknowledged: Math.min(outstanding, Math.max(0, sentMessages - acknowledgedMessages)),
  };
}

/** Restarts the clock, unless a reader halts it. */
function usedAt(uptimeMs: number): SQL {
  return sql`case when ${isUnread} then ${uptimeMs}::bigint end`;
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

/**
 * Durable subscriptions, and the clock by which idle ones age. Gateways race here, so each change is one statement that
 * carries its own condition, and gives null if the subscription is gone or the condition fails.
 */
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
    return this.#db.$count(subscriptions, matching(query));
  }

  /** Those with these ids, and those recorded as read on the gateway. */
  async readOn(gateway: string, ids: readonly string[]): Promise<Subscription[]> {
    const isListed = sql`${subscriptions.id} in (select unnest(string_to_array(${ids.join()}, ',')))`;
    const where = or(eq(subscriptions.gateway, gateway), isListed);
    return (await this.#db.select().from(subscriptions).where(where)).map(fromRow);
  }

  /** Null if it exists. */
  async create({ filter, acknowledged, ...rest }: NewSubscription): Promise<Subscription | null> {
    const [row] = await this.#db
      .insert(subscriptions)
      .values({ ...rest, ...columnsOf(acknowledged), filter: filter && JSON.stringify(filter) })
      .onConflictDoNothing()
      .returning();
    return row ? fromRow(row) : null;
  }

  setLimits(id: string, limits: SubscriptionLimits, uptimeMs: number): Promise<Subscription | null> {
    return this.#change(id, { ...limits, idleSince: usedAt(uptimeMs) });
  }

  /** Moves forward only. */
  acknowledge(id: string, through: Position, uptimeMs: number): Promise<Subscription | null> {
    const isBehind = lt(subscriptions.acknowledgedSequence, through.sequence);
    return this.#change(id, { ...columnsOf(through), idleSince: usedAt(uptimeMs) }, isBehind);
  }

  /** Only while no reader is attached. */
  seek(id: string, to: Position, uptimeMs: number): Promise<Subscription | null> {
    return this.#change(id, { ...columnsOf(to), reader: null, idleSince: uptimeMs }, isUnread);
  }

  /** Only while no reader is attached. */
  reassign(
    id: string,
    to: Pick<Subscription, 'id' | 'principal'>,
    uptimeMs: number,
  ): Promise<Subscription | 'taken' | null> {
    return this.#change(id, { ...to, reader: null, idleSince: uptimeMs }, isUnread).catch((error: unknown) => {
      if (isUniqueViolation(error)) return 'taken';
      throw error;
    });
  }

  /** Only while no reader is attached, unless it is forced. */
  async remove(id: string, isForced: boolean): Promise<Subscription | null> {
    const where = and(eq(subscriptions.id, id), isForced ? undefined : isUnread);
    const [row] = await this.#db.delete(subscriptions).where(where).returning();
    return row ? fromRow(row) : null;
  }

  /** Takes over from any other reader, unless it is only for one that is unread. */
  attach(
    id: string,
    reader: string,
    gateway: string,
    acknowledgement: Acknowledgement | undefined,
    isIfUnread = false,
  ): Promise<Subscription | null> {
    const change = { reader, gateway, acknowledgement, outstanding: 0, idleSince: null };
    return this.#change(id, change, isIfUnread ? isUnread : undefined);
  }

  /** Only for the present reader. */
  report(id: string, reader: string, report: ReaderReport): Promise<Subscription | null> {
    return this.#change(id, { ...report, idleSince: null }, and(eq(subscriptions.reader, reader), lazily));
  }

  /** Acknowledges for the present reader, if who acknowledges is still as that believes. */
  settle(
    id: string,
    reader: string,
    through: Position,
    believed: Acknowledgement,
    era = 0,
  ): Promise<Subscription | null> {
    // A failover may have lost what the reader was sent, and other entries get those numbers.
    const isInLog = sql`exists (select from tapline.logs join tapline.resources on resources.id = logs.tap_id
      where logs.tap_id = ${subscriptions.tapId} and head_sequence >= ${through.sequence} and not exists (
        select from jsonb_to_recordset(forks) as fork (sequence bigint, era bigint)
        where fork.era > ${era} and fork.sequence < ${through.sequence}))`;
    const condition = and(
      isInLog,
      eq(subscriptions.reader, reader),
      eq(subscriptions.acknowledgement, believed),
      lt(subscriptions.acknowledgedSequence, through.sequence),
    );
    return this.#change(id, columnsOf(through), condition);
  }

  /** Only for the present reader. */
  detach(id: string, reader: string, uptimeMs: number): Promise<Subscription | null> {
    const change = { reader: null, gateway: null, outstanding: 0, idleSince: uptimeMs };
    return this.#change(id, change, eq(subscriptions.reader, reader));
  }

  /** The gateways that have a reader. */
  async gateways(): Promise<string[]> {
    const rows = await this.#db.selectDistinct({ gateway: subscriptions.gateway }).from(subscriptions);
    return rows.flatMap(({ gateway }) => gateway ?? []);
  }

  /** Starts the clock of those whose reader was on one of these gateways. */
  async abandon(gateways: string[], uptimeMs: number): Promise<void> {
    await this.#db
      .update(subscriptions)
      .set({ gateway: null, outstanding: 0, idleSince: uptimeMs })
      .where(inArray(subscriptions.gateway, gateways));
  }

  /** Sets aside those that have run out. */
  async reclaim(uptimeMs: number): Promise<Reclaimed[]> {
    const reclaimed = await this.#db.execute(sql`
      with due as (delete from ${subscriptions} where idle_since + inactive_timeout_ms <= ${uptimeMs} returning *)
      insert into ${reclaimedSubscriptions} (${KEPT_COLUMNS}) select ${KEPT_COLUMNS} from due
      on conflict do nothing returning principal, name, tap_id as "tapId"`);
    return reclaimed as Reclaimed[];
  }

  /** Brings a reclaimed one back, with its own filter unless another is given. Gives whichever has the id then. */
  async revive(id: string, uptimeMs: number, filter?: Subscription['filter']): Promise<Subscription | null> {
    const revived = (await this.#db.execute(sql`
      with kept as (delete from ${reclaimedSubscriptions} where id = ${id} returning *)
      insert into ${subscriptions} (${KEPT_COLUMNS}, idle_since) select ${KEPT_COLUMNS}, ${uptimeMs}::bigint from kept
      on conflict do nothing returning id`)) as unknown[];
    if (revived.length === 0 || filter === undefined) return this.find(id);
    return this.#change(id, { filter: filter && JSON.stringify(filter) });
  }

  /** The clock is saved only now and then, so after a crash a subscription may have a later reading. */
  async uptime(): Promise<number> {
    const [saved] = await this.#db.select({ ms: installation.uptimeMs }).from(installation);
    const [used] = await this.#db.select({ ms: max(subscriptions.idleSince) }).from(subscriptions);
    return Math.max(saved?.ms ?? 0, used?.ms ?? 0);
  }

  /** Gives the furthest reading of any gateway. Readings are not added, so many gateways keep the pace of one. */
  async shareUptime(uptimeMs: number): Promise<number> {
    this.#onChurn(0);
    const [row] = await this.#db
      .update(installation)
      .set({ uptimeMs: sql`greatest(${installation.uptimeMs}, ${uptimeMs}::bigint)` })
      .where(lazily)
      .returning({ ms: installation.uptimeMs });
    return row?.ms ?? uptimeMs;
  }

  async #change(id: string, change: Change, condition?: SQL): Promise<Subscription | null> {
    this.#onChurn(0);
    const where = and(eq(subscriptions.id, id), condition);
    const [row] = await this.#db.update(subscriptions).set(change).where(where).returning();
    return row ? fromRow(row) : null;
  }
}
