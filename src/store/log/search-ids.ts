import { and, eq, gt, inArray, or, sql } from 'drizzle-orm';
import type { LoggedMessage } from '../../model/log.ts';
import type { Database } from '../engines/engine.ts';
import { entries, logs, resources } from '../tables.ts';
import { decodeEntry, idKey } from './entry-codec.ts';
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

/** Messages by the hashes of their ids. */
export class IdIndex {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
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
      where ${tapIds ? inArray(logs.tapId, [...tapIds]) : sql`true`}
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
