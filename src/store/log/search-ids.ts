import { and, eq, inArray, ne, type SQL, sql } from 'drizzle-orm';
import { otherIdsOf } from '../../message/ids.ts';
import type { LoggedMessage } from '../../model/log.ts';
import type { Tap } from '../../model/resource.ts';
import { mapInTurns } from '../../model/turns.ts';
import type { Database } from '../engines/engine.ts';
import { prepared } from '../engines/prepared.ts';
import { logs, resources } from '../tables.ts';
import { inList } from '../text.ts';
import { BLOCK_ENTRIES, SEGMENTS_FOUND, segmentsWith } from './id-index.ts';
import { decodeEntry, entriesOf, type IdField, idKey, sizeOf } from './segment.ts';
import { type Range, segmentAt, startOf } from './segment-queries.ts';

/** A message's place in the order of capture over all logs. */
export interface Moment {
  time: number;
  log: number;
  sequence: number;
}

export interface Hit {
  moment: Moment;
  /** Without it, the hit only says that the search has got this far. */
  found?: { tap: Tap; message: LoggedMessage; bytes: number };
}

export interface IdQuery {
  id: string;
  fields: readonly IdField[];
  /** Only the messages of these taps. */
  tapIds?: readonly string[] | undefined;
  /** Undefined once it is deleted. */
  tapOf(id: string): Promise<Tap | undefined>;
}

/** The kept part of a segment that has the id's key. */
interface Candidate extends Range {
  tapId: string;
  /** It has the key as one of the other ids, which may lie in any body. */
  hasOther: boolean;
  /** Just before its first entry. */
  start: Moment;
}

const { placeholder: given } = sql;
const inMs = (column: string): string => `(extract(epoch from ${column}) * 1000)::bigint`;
const endsLater = (at: string, last: string): SQL =>
  sql`(${sql.raw(`${inMs(at)}, logs.key, ${last}`)}) > (${given('time')}, ${given('log')}, ${given('sequence')})`;

const candidatesQuery = prepared((db) => {
  const range = { log: logs.key, after: logs.trimmedSequence, through: logs.headSequence };
  const holding = segmentsWith(given('keys'), range, endsLater('last_at', `(block + 1) * ${BLOCK_ENTRIES}`));
  const found = (column: string): SQL<number> => sql.raw(`found.${column}`).mapWith(Number);
  // Without the limit, a planner that has no statistics may search the index again for each segment.
  return db
    .select({
      ...{ tapId: logs.tapId, log: logs.key, trimmed: logs.trimmedSequence },
      ...{ time: found('time'), first: found('first_sequence'), through: found('last_sequence') },
      hasOther: sql<boolean>`found.has_other`,
    })
    .from(logs)
    .innerJoin(resources, and(eq(resources.id, logs.tapId), ne(resources.intent, 'erased')))
    .crossJoinLateral(sql`(
      select ${sql.raw(inMs('first_at'))} as time, first_sequence, last_sequence,
        coalesce(${given('other')}::integer = any(id_keys), false) as has_other
      from tapline.segments
      where log = logs.key and first_sequence = any(array(${holding})) and last_sequence > trimmed_sequence
        and ${endsLater('last_at', 'last_sequence')}
      order by first_sequence limit ${SEGMENTS_FOUND}) found`)
    .where(sql`${given('tapIds')}::text is null or ${inList(logs.tapId, given('tapIds'))}`)
    .orderBy(found('time'), logs.key, found('first_sequence'));
});

const compare = (a: Moment, b: Moment): number => a.time - b.time || a.log - b.log || a.sequence - b.sequence;

/** Finds messages by id in all taps. */
export class IdSearch {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Kept messages of living taps, in order. Segments of different logs overlap in time, so their hits are merged. */
  async *find(query: IdQuery, after: Moment | null): AsyncGenerator<Hit, void> {
    const isNew = (moment: Moment): boolean => !after || compare(moment, after) > 0;
    const candidates = await this.#candidates(query, after);
    // Each log may have one more, which began before `after`.
    const lastCertain = candidates.filter(({ start }) => isNew(start))[SEGMENTS_FOUND - 2];
    let waiting: Hit[] = [];
    for (const candidate of candidates) {
      const { start } = candidate;
      yield* waiting.filter(({ moment }) => compare(moment, start) <= 0);
      if (isNew(start)) yield { moment: start };
      if (candidate === lastCertain) return yield* this.find(query, start);
      waiting = [...waiting.filter(({ moment }) => compare(moment, start) > 0), ...(await this.#hits(query, candidate))]
        .filter(({ moment }) => isNew(moment))
        .sort((a, b) => compare(a.moment, b.moment));
    }
    yield* waiting;
  }

  async #candidates({ id, fields, tapIds }: IdQuery, after: Moment | null): Promise<Candidate[]> {
    const rows = await candidatesQuery(this.#db).execute({
      ...(after ?? { time: 0, log: 0, sequence: 0 }),
      keys: `{${fields.map((field) => idKey(field, id))}}`,
      other: fields.includes('other') ? idKey('other', id) : null,
      tapIds: tapIds ? JSON.stringify(tapIds) : null,
    });
    return rows.map(({ tapId, log, trimmed, time, first, through, hasOther }) => ({
      ...{ tapId: tapId as string, log, after: Math.max(first - 1, trimmed), through, hasOther },
      start: { time, log, sequence: first - 1 },
    }));
  }

  async #hits({ id, fields, tapOf }: IdQuery, candidate: Candidate): Promise<Hit[]> {
    const { log, after, through, hasOther } = candidate;
    const spelled = Buffer.from(JSON.stringify(id));
    const [segment, tap] = await Promise.all([segmentAt(this.#db, log, through), tapOf(candidate.tapId)]);
    if (!segment || !tap) return [];
    const entries = entriesOf(segment).filter(
      ({ sequence, envelope }) => sequence > after && sequence <= through && (hasOther || envelope.includes(spelled)),
    );
    const hits = await mapInTurns(entries, (entry): Hit[] => {
      const message = decodeEntry(entry) as LoggedMessage;
      const has = (field: IdField): boolean | undefined =>
        field === 'other'
          ? hasOther && otherIdsOf(message, tap.spec)?.ids.includes(id)
          : message.envelope[field] === id;
      const { time, sequence } = entry;
      return fields.some(has)
        ? [{ moment: { time, log, sequence }, found: { tap, message, bytes: sizeOf(entry) } }]
        : [];
    });
    return hits.flat();
  }

  /** How many kept messages may have an id of their tap's `ids`, or a CloudEvent's, that the index lacks. */
  async coverage(tapIds: IdQuery['tapIds']): Promise<{ unindexed: number; unsearched: number }> {
    const wanted = sql`coalesce((spec -> 'ids' ->> 'version')::integer, 0)`;
    const keyed = sql`case when logs.ids_version = ${wanted} then keyed_sequence else 0 end`;
    const kept = sql`(last_sequence - greatest(first_sequence - 1, trimmed_sequence))`;
    const ofLog = sql`from tapline.segments where log = logs.key and last_sequence > trimmed_sequence`;
    const [row] = (await this.#db.execute(sql`
      select
        sum((select sum(${kept}) ${ofLog} and ${wanted} <> 0 and segments.ids_version <> ${wanted} and not is_gap
          and first_sequence >= ${startOf(logs.key, sql`${keyed} + 1`)})) as unindexed,
        sum((select sum(least(unread_ids, ${kept})) ${ofLog} and unread_ids > 0 and segments.ids_version = ${wanted})) as unsearched
      from tapline.logs join tapline.resources on resources.id = tap_id and intent <> 'erased'
      where ${tapIds ? inArray(logs.tapId, [...tapIds]) : sql`true`}`)) as Record<string, unknown>[];
    return { unindexed: Number(row?.unindexed ?? 0), unsearched: Number(row?.unsearched ?? 0) };
  }
}
