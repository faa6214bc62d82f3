import { and, asc, eq, gt, lte, sql } from 'drizzle-orm';
import type { LogEntry, LogExtent } from '../../model/log.ts';
import type { Database } from '../engines/engine.ts';
import { entries, logs, resources } from '../tables.ts';
import { decodeEntry } from './entry-codec.ts';

export interface LogState extends LogExtent {
  key: number;
  /** The tap is gone from the broker, so the head will not move. */
  isStopped: boolean;
}

export interface PageLimits {
  entries: number;
  /** Counted after the first entry, so that a page is never empty on account of size. */
  bytes: number;
}

/** The reading side of taps' logs. */
export class LogReader {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Null once the tap is deleted. */
  async state(tapId: string): Promise<LogState | null> {
    const [row] = await this.#db
      .select({ log: logs, state: sql<string>`${resources.status} ->> 'state'` })
      .from(logs)
      .innerJoin(resources, eq(resources.id, logs.tapId))
      .where(eq(logs.tapId, tapId));
    if (!row) return null;
    const { log } = row;
    return {
      key: log.key,
      head: { sequence: log.headSequence, messages: log.headMessages },
      trimmed: { sequence: log.trimmedSequence, messages: log.trimmedMessages },
      trimmedThrough: log.trimmedThrough,
      storedBytes: log.headBytes - log.trimmedBytes,
      isStopped: row.state === 'STOPPED',
    };
  }

  /** When the first message after `sequence` was captured; null if there is none. */
  async nextMessageAt(log: number, sequence: number): Promise<Date | null> {
    const [row] = await this.#db
      .select({ at: entries.capturedAt })
      .from(entries)
      .where(and(eq(entries.log, log), gt(entries.sequence, sequence), eq(entries.isGap, false)))
      .orderBy(asc(entries.sequence))
      .limit(1);
    return row?.at ?? null;
  }

  /** The entries that follow `sequence` without a break; none if the next one has been deleted. */
  async after(log: number, sequence: number, limits: PageLimits): Promise<LogEntry[]> {
    const inLog = eq(entries.log, log);
    const first = this.#db
      .select({ bytes: entries.bytes })
      .from(entries)
      .where(and(inLog, eq(entries.sequence, sequence + 1)));
    const rows = await this.#db
      .select()
      .from(entries)
      .where(
        and(
          inLog,
          gt(entries.sequence, sequence),
          lte(entries.sequence, sequence + limits.entries),
          lte(entries.bytes, sql`(${first}) + ${limits.bytes}`),
        ),
      )
      .orderBy(asc(entries.sequence));
    return rows.map(decodeEntry);
  }
}
