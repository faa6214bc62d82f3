import { eq, not, sql } from 'drizzle-orm';
import type { LogEntry, LogExtent } from '../../model/log.ts';
import type { Tap } from '../../model/resource.ts';
import type { Database } from '../engines/engine.ts';
import { prepared } from '../engines/prepared.ts';
import { logs, resources, segments } from '../tables.ts';
import { eraOf } from './forks.ts';
import { decodeEntry, entriesOf } from './segment.ts';
import { MAX_SEGMENTS, readSegments } from './segment-queries.ts';

export interface LogState extends LogExtent {
  key: number;
  /** Of the tap. */
  generation: number;
  /** Of its newest entries. */
  era: number;
  /** The tap is gone from the broker, so the head will not move. */
  isStopped: boolean;
}

export interface PageLimits {
  entries: number;
  /** Counted after the first entry, so that a page is never empty on account of size. */
  bytes: number;
}

const stateQuery = prepared((db) =>
  db
    .select({
      log: logs,
      generation: resources.generation,
      forks: resources.forks,
      state: sql<string>`${resources.status} ->> 'state'`,
    })
    .from(logs)
    .innerJoin(resources, eq(resources.id, logs.tapId))
    .where(eq(logs.tapId, sql.placeholder('tapId'))),
);

/** The reading side of taps' logs. */
export class LogReader {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Null once the tap is deleted. */
  async state(tapId: string): Promise<LogState | null> {
    const [row] = await stateQuery(this.#db).execute({ tapId });
    if (!row) return null;
    const { log } = row;
    return {
      key: log.key,
      generation: row.generation,
      era: eraOf(row as Pick<Tap, 'forks'>),
      head: { sequence: log.headSequence, messages: log.headMessages },
      trimmed: { sequence: log.trimmedSequence, messages: log.trimmedMessages },
      trimmedThrough: log.trimmedThrough,
      storedBytes: log.headBytes - log.trimmedBytes,
      isStopped: row.state === 'STOPPED',
    };
  }

  /** Undefined once the tap is deleted. */
  async tap(tapId: string): Promise<Tap | undefined> {
    return (await this.#db.select().from(resources).where(eq(resources.id, tapId)))[0] as Tap | undefined;
  }

  /** When the first message after `sequence` was captured; null if there is none. */
  async nextMessageAt(log: number, sequence: number): Promise<Date | null> {
    const range = { log, after: sequence, through: Number.MAX_SAFE_INTEGER };
    const [segment] = await readSegments(this.#db, range, { rows: 1, bytes: 1 }, not(segments.isGap));
    const next = segment && entriesOf(segment).find((entry) => entry.sequence > sequence);
    return next ? new Date(next.time) : null;
  }

  /** The entries that follow `sequence` without a break; none if the next one has been deleted. */
  async after(log: number, sequence: number, limits: PageLimits): Promise<LogEntry[]> {
    const through = sequence + limits.entries;
    const most = { rows: MAX_SEGMENTS, bytes: limits.bytes };
    const rows = await readSegments(this.#db, { log, after: sequence, through }, most);
    const entries = rows.flatMap((row) => entriesOf(row)).filter((entry) => entry.sequence > sequence);
    const lastByte = (entries[0]?.bytes ?? 0) + limits.bytes;
    // Deleting can pass over a segment that was being merged, which leaves a hole after it.
    return entries
      .filter((entry, index) => entry.sequence === sequence + 1 + index)
      .filter((entry) => entry.sequence <= through && entry.bytes <= lastByte)
      .map(decodeEntry);
  }
}
