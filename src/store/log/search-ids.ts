import { inArray, type SQL, sql } from 'drizzle-orm';
import type { LoggedMessage } from '../../model/log.ts';
import type { Database } from '../engines/engine.ts';
import { BLOCK_ENTRIES, SEGMENTS_FOUND, segmentsWith } from './id-index.ts';
import { decodeEntry, entriesOf, type IdField, idKey, sizeOf } from './segment.ts';
import { firstSegment, type Range } from './segment-queries.ts';

/** A message's place in the order of capture over all logs. */
export interface Moment {
  time: number;
  log: number;
  sequence: number;
}

export interface Hit {
  moment: Moment;
  /** Without it, the hit only says that the search has got this far. */
  found?: { tapId: string; message: LoggedMessage; bytes: number };
}

export interface IdQuery {
  id: string;
  fields: readonly IdField[];
  /** Only the messages of these taps. */
  tapIds?: readonly string[] | undefined;
}

/** The kept part of a segment that has the id's key. */
interface Candidate extends Range {
  tapId: string;
  /** Just before its first entry. */
  start: Moment;
}

type CandidateRow = Record<'tap_id' | 'trimmed' | 'time' | 'first' | 'last', string> & { log: number };

const inMs = (column: string): string => `(extract(epoch from ${column}) * 1000)::bigint`;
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
    const keys = fields.map((field) => idKey(field, id));
    const range = { log: sql`logs.key`, after: sql`logs.trimmed_sequence`, through: sql`logs.head_sequence` };
    const { time, log, sequence } = after ?? { time: 0, log: 0, sequence: 0 };
    const endsLater = (at: string, last: string): SQL =>
      sql`(${sql.raw(`${inMs(at)}, logs.key, ${last}`)}) > (${time}, ${log}, ${sequence})`;
    const holding = segmentsWith(keys, range, endsLater('last_at', `(block + 1) * ${BLOCK_ENTRIES}`));
    // Without the limit, a planner that has no statistics may search the index again for each segment.
    const rows = (await this.#db.execute(sql`
      select tap_id, logs.key as log, trimmed_sequence as trimmed, found.* from tapline.logs
      join tapline.resources on resources.id = tap_id and intent <> 'erased'
      cross join lateral (
        select ${sql.raw(inMs('first_at'))} as time, first_sequence as first, last_sequence as last from tapline.segments
        where log = logs.key and first_sequence = any(array(${holding})) and last_sequence > trimmed_sequence
          and ${endsLater('last_at', 'last_sequence')}
        order by first_sequence limit ${SEGMENTS_FOUND}) found
      where ${tapIds ? inArray(sql`tap_id`, [...tapIds]) : sql`true`}
      order by time, logs.key, first`)) as CandidateRow[];
    return rows.map(({ tap_id: tapId, log, trimmed, time, first, last }) => ({
      ...{ tapId, log, after: Math.max(Number(first) - 1, Number(trimmed)), through: Number(last) },
      start: { time: Number(time), log, sequence: Number(first) - 1 },
    }));
  }

  async #hits({ id, fields }: IdQuery, candidate: Candidate): Promise<Hit[]> {
    const { tapId, log, after, through } = candidate;
    const spelled = Buffer.from(JSON.stringify(id));
    const segment = await firstSegment(this.#db, candidate);
    return (segment ? entriesOf(segment) : []).flatMap((entry) => {
      const { time, sequence } = entry;
      if (sequence <= after || sequence > through || !entry.envelope.includes(spelled)) return [];
      const message = decodeEntry(entry) as LoggedMessage;
      if (!fields.some((field) => message.envelope[field] === id)) return [];
      return [{ moment: { time, log, sequence }, found: { tapId, message, bytes: sizeOf(entry) } }];
    });
  }
}
