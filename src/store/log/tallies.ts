import { and, eq, gte, lt, type SQL, sql } from 'drizzle-orm';
import type { AnyPgColumn } from 'drizzle-orm/pg-core';
import { attemptEach } from '../../model/attempts.ts';
import { coarseBefore, floorTo, HOUR_MS, keptFrom, SLOT_MS, type Tally } from '../../model/rates.ts';
import type { Database } from '../engines/engine.ts';
import { logs, tallies } from '../tables.ts';

const INTO_TALLIES = sql.raw('insert into tapline.tallies as t (log, starts_at, messages, bytes, gaps, missed)');
const ADDING = sql.raw(`on conflict (log, starts_at) do update set messages = t.messages + excluded.messages,
  bytes = t.bytes + excluded.bytes, gaps = t.gaps + excluded.gaps, missed = t.missed + excluded.missed`);

const instant = (ms: number): SQL => sql`${new Date(ms).toISOString()}::timestamptz`;
const total = (column: AnyPgColumn): SQL<number> => sql`sum(${column})`.mapWith(Number);

/** The statement that adds to a slot of each log whose `key` is in `source`. */
export function addTally(source: SQL, at: Date, { messages, bytes, gaps, missed }: Tally): SQL {
  const counts = sql`${messages}::bigint, ${bytes}::bigint, ${gaps}::bigint, ${missed}::bigint`;
  return sql`${INTO_TALLIES} select key, ${instant(floorTo(at.getTime(), SLOT_MS))}, ${counts} from ${source} ${ADDING}`;
}

/** What each log took in over time. An old hour's slots are rolled into the one at its start. */
export class Tallies {
  readonly #db: Database;
  #rolledBefore: number | null = null;

  constructor(db: Database) {
    this.#db = db;
  }

  /** By the bucket's number, counted from `from`. Buckets in which nothing was stored are left out. */
  async sums(tapId: string, from: number, to: number, stepMs: number): Promise<Map<number, Tally>> {
    const sinceMs = sql`extract(epoch from ${tallies.startsAt} - ${instant(from)}) * 1000`;
    const rows = await this.#db
      .select({
        bucket: sql`floor(${sinceMs} / ${stepMs}::bigint)`.mapWith(Number),
        messages: total(tallies.messages),
        bytes: total(tallies.bytes),
        gaps: total(tallies.gaps),
        missed: total(tallies.missed),
      })
      .from(tallies)
      .innerJoin(logs, eq(logs.key, tallies.log))
      .where(and(eq(logs.tapId, tapId), gte(tallies.startsAt, new Date(from)), lt(tallies.startsAt, new Date(to))))
      .groupBy(sql`1`);
    return new Map(rows.map(({ bucket, ...tally }) => [bucket, tally]));
  }

  /** Retention calls this about once a second; there is work once an hour. Log by log, so that each statement is short. */
  async prune(now: Date): Promise<void> {
    const before = coarseBefore(now.getTime());
    if (before === this.#rolledBefore) return;
    const oldest = new Date(keptFrom(now.getTime()));
    await attemptEach(await this.#db.select({ key: logs.key }).from(logs), async ({ key }) => {
      await this.#db.delete(tallies).where(and(eq(tallies.log, key), lt(tallies.startsAt, oldest)));
      await this.#rollUp(key, before);
    });
    this.#rolledBefore = before;
  }

  /** In one statement, so that no reader sees a slot twice or not at all. */
  async #rollUp(log: number, before: number): Promise<void> {
    const hour = sql.raw(`date_bin('${HOUR_MS} milliseconds', starts_at, timestamptz 'epoch')`);
    await this.#db.execute(sql`
      with rolled as (
        delete from ${tallies} where log = ${log} and starts_at < ${instant(before)} and starts_at <> ${hour} returning *
      )
      ${INTO_TALLIES}
      select log, ${hour}, sum(messages), sum(bytes), sum(gaps), sum(missed) from rolled group by 1, 2
      ${ADDING}`);
  }
}
