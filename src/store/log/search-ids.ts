import { and, desc, eq, gt, gte, inArray, isNotNull, lte, or, type SQL, sql } from 'drizzle-orm';
import type { LoggedMessage } from '../../model/log.ts';
import type { Database } from '../engines/engine.ts';
import { entries, logs, resources } from '../tables.ts';
import { decodeEntry, idKey, keysOf } from './entry-codec.ts';
import type { PageLimits } from './reader.ts';

export type IdField = 'messageId' | 'correlationId';

/** A message's place in the order of capture over all logs. */
export interface Moment {
  time: number;
  log: number;
  sequence: number;
}

/** Its key is the id's; whether its id is, has yet to be checked. */
export interface Hit {
  moment: Moment;
  tapId: string;
  bytes: number;
  /** Undefined if retention has deleted it meanwhile. */
  message: LoggedMessage | undefined;
}

interface HitRow {
  time: string;
  log: number;
  sequence: string;
  tap_id: string;
  bytes: number;
}

export const ENTRY_BYTES = sql`(octet_length(${entries.envelope}) + octet_length(${entries.body}))`;

const KEY_COLUMNS = { messageId: entries.messageKey, correlationId: entries.correlationKey };
const KEYING: PageLimits = { entries: 500, bytes: 4 * 1024 * 1024 };
const lacksKeys = and(isNotNull(logs.tapId), gt(logs.unkeyedSequence, logs.trimmedSequence));

function ofTaps(tapIds: readonly string[] | undefined): SQL {
  return tapIds ? inArray(logs.tapId, [...tapIds]) : sql`true`;
}

/** Messages by the hashes of their ids. */
export class IdIndex {
  readonly #db: Database;
  readonly #onChurn: ((bytes: number) => void) | undefined;

  constructor(db: Database, onChurn?: (bytes: number) => void) {
    this.#db = db;
    this.#onChurn = onChurn;
  }

  /** Kept messages of living taps, in order. `isPartial` says that more may follow. */
  async find(
    id: string,
    fields: readonly IdField[],
    after: Moment | null,
    limits: PageLimits,
    tapIds?: readonly string[],
  ): Promise<{ hits: Hit[]; isPartial: boolean }> {
    const time = sql`(extract(epoch from ${entries.capturedAt}) * 1000)::bigint`;
    const isKept = and(eq(entries.log, logs.key), gt(entries.sequence, logs.trimmedSequence));
    const isLater = after
      ? sql`(${time}, ${entries.log}, ${entries.sequence}) > (${after.time}, ${after.log}, ${after.sequence})`
      : undefined;
    // The index cannot seek by time, but in the cursor's own log it can by sequence.
    const isPastCursor = after
      ? sql`${entries.sequence} > case when ${logs.key} = ${after.log} then ${after.sequence}::bigint else 0 end`
      : undefined;
    // Within a log the index is in order already, so an id that a million messages share costs no sort.
    const firstOfLog = fields.map(
      (field) => sql`(
        select ${time} as time, ${entries.log}, ${entries.sequence}, ${ENTRY_BYTES} as bytes from ${entries}
        where ${and(eq(KEY_COLUMNS[field], idKey(id)), isKept, isLater, isPastCursor)}
        order by ${entries.sequence} limit ${limits.entries})`,
    );
    const rows = (await this.#db.execute(sql`
      select hit.*, ${logs.tapId} from ${logs}
      join ${resources} on ${resources.id} = ${logs.tapId} and ${resources.intent} <> 'erased'
      cross join lateral (${sql.join(firstOfLog, sql` union `)}) hit
      where ${ofTaps(tapIds)}
      order by hit.time, hit.log, hit.sequence limit ${limits.entries}`)) as HitRow[];

    const hits: Hit[] = [];
    let total = 0;
    for (const { time, log, sequence, tap_id: tapId, bytes } of rows) {
      if (total >= limits.bytes) break;
      total += bytes;
      hits.push({ moment: { time: Number(time), log, sequence: Number(sequence) }, tapId, bytes, message: undefined });
    }
    return {
      hits: await this.#withMessages(hits),
      isPartial: hits.length < rows.length || hits.length === limits.entries,
    };
  }

  /** The log's entries up to this one are not in the index. */
  async unkeyedSequence(log: number): Promise<number> {
    const [row] = await this.#db.select({ sequence: logs.unkeyedSequence }).from(logs).where(eq(logs.key, log));
    return row?.sequence ?? 0;
  }

  /** How many kept entries, in all logs, are not in the index. */
  async countUnkeyed(tapIds?: readonly string[]): Promise<number> {
    const [row] = await this.#db
      .select({ entries: sql`coalesce(sum(${logs.unkeyedSequence} - ${logs.trimmedSequence}), 0)`.mapWith(Number) })
      .from(logs)
      .where(and(lacksKeys, ofTaps(tapIds)));
    return row?.entries ?? 0;
  }

  /** Gives keys to one batch of those, newest first; false if none was left. Repeating a batch does no harm. */
  async keyOlder(): Promise<boolean> {
    // At random, so that one which keeps failing holds up no other.
    const [log] = await this.#db.select().from(logs).where(lacksKeys).orderBy(sql`random()`).limit(1);
    if (!log) return false;
    const inLog = eq(entries.log, log.key);
    const after = Math.max(log.trimmedSequence, log.unkeyedSequence - KEYING.entries);
    const inBatch = and(inLog, gt(entries.sequence, after), lte(entries.sequence, log.unkeyedSequence));
    const newest = this.#db
      .select({ bytes: entries.bytes })
      .from(entries)
      .where(and(inLog, eq(entries.sequence, log.unkeyedSequence)));
    const rows = await this.#db
      .select({ sequence: entries.sequence, envelope: entries.envelope, bytes: sql<number>`${ENTRY_BYTES}` })
      .from(entries)
      .where(and(inBatch, gte(entries.bytes, sql`(${newest}) - ${KEYING.bytes}`)))
      .orderBy(desc(entries.sequence));
    const keyed = rows
      .map(({ sequence, envelope, bytes }) => ({ sequence, bytes, ...keysOf(JSON.parse(envelope.toString())) }))
      .filter(({ messageKey, correlationKey }) => messageKey !== null || correlationKey !== null);
    if (keyed.length > 0) {
      // Looked up by sequence number, not joined: without statistics the planner might scan the log for a join.
      const table = sql`${JSON.stringify(Object.fromEntries(keyed.map((row) => [row.sequence, row])))}::jsonb`;
      const stored = (name: string): SQL => sql`(${table} -> ${entries.sequence}::text ->> ${name}::text)::integer`;
      await this.#db
        .update(entries)
        .set({ messageKey: stored('messageKey'), correlationKey: stored('correlationKey') })
        .where(and(inBatch, sql`${table} ? ${entries.sequence}::text`));
      this.#onChurn?.(keyed.reduce((sum, { bytes }) => sum + bytes, 0));
    }
    const left = (rows.at(-1)?.sequence ?? after + 1) - 1;
    await this.#db
      .update(logs)
      .set({ unkeyedSequence: sql`least(${logs.unkeyedSequence}, ${left})` })
      .where(eq(logs.key, log.key));
    return true;
  }

  async #withMessages(hits: Hit[]): Promise<Hit[]> {
    if (hits.length === 0) return hits;
    const sequences = new Map<number, number[]>();
    for (const { moment } of hits) sequences.set(moment.log, [...(sequences.get(moment.log) ?? []), moment.sequence]);
    const wanted = [...sequences].map(([log, each]) => and(eq(entries.log, log), inArray(entries.sequence, each)));
    const rows = await this.#db
      .select()
      .from(entries)
      .where(or(...wanted));
    const messages = new Map(rows.map((row) => [`${row.log}:${row.sequence}`, decodeEntry(row) as LoggedMessage]));
    return hits.map((hit) => ({ ...hit, message: messages.get(`${hit.moment.log}:${hit.moment.sequence}`) }));
  }
}
