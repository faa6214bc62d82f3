import { and, asc, between, eq, gt, gte, lt, lte, max, min, notInArray, or, type SQL, sql, sum } from 'drizzle-orm';
import type { Intent } from '../../model/resource.ts';
import type { Bounds, TapSpec } from '../../model/tap.ts';
import type { Database } from '../engines/engine.ts';
import { checkpoints, entries, logs, resources, storedIds, subscriptions } from '../tables.ts';
import { ENTRY_BYTES } from './search-ids.ts';

export type LogRow = typeof logs.$inferSelect;

export interface RetainedLog {
  log: LogRow;
  /** Null when nothing is to be kept: the tap is deleted, or about to be. */
  bounds: Bounds | null;
  oldestAt: Date | null;
  /** What follows this sequence number is some subscription's backlog, and outlasts the age limit. */
  heldAfter: number;
}

/** Each statement looks at no more entries than these, so that none holds up capture. */
const TRIM_WINDOW = 50_000;
/** Deleting writes as much to the write-ahead log as it deletes, which a nearly full disk must have room for. */
const DELETE_BATCH = { entries: 2000, bytes: 4 * 2 ** 20 };

/** The statements behind retention. Trimming hides entries at once; deleting follows. Gateways may run them at once. */
export class LogTrimmer {
  readonly #db: Database;
  readonly #onChurn: (bytes: number) => void;

  constructor(db: Database, onChurn: (bytes: number) => void) {
    this.#db = db;
    this.#onChurn = onChurn;
  }

  async logs(): Promise<RetainedLog[]> {
    const oldest = this.#db
      .select({ at: entries.capturedAt })
      .from(entries)
      .where(and(eq(entries.log, logs.key), eq(entries.sequence, sql`${logs.trimmedSequence} + 1`)));
    const floor = this.#db
      .select({ least: min(subscriptions.acknowledgedSequence) })
      .from(subscriptions)
      .where(eq(subscriptions.tapId, logs.tapId));
    const rows = await this.#db
      .select({
        log: logs,
        heldAfter: sql`coalesce((${floor}), ${logs.headSequence})`.mapWith(Number),
        spec: resources.spec,
        intent: resources.intent,
        oldestAt: sql`(${oldest})`.mapWith(entries.capturedAt),
      })
      .from(logs)
      .leftJoin(resources, eq(resources.id, logs.tapId));
    return rows.map(({ spec, intent, ...row }) => {
      const isKept = spec !== null && (intent as Intent) !== 'erased';
      return { ...row, bounds: isKept ? (spec as TapSpec).retention : null };
    });
  }

  /** Raises the log's first sequence number towards its bounds, by one window at most. */
  async trim({ log, bounds, heldAfter }: RetainedLog, now: Date): Promise<LogRow> {
    const windowEnd = Math.min(log.headSequence, log.trimmedSequence + TRIM_WINDOW);
    const firstKept = bounds && (await this.#firstWithin(log, bounds, now, heldAfter, windowEnd));
    const through = firstKept ? firstKept - 1 : windowEnd;
    if (through <= log.trimmedSequence) return log;
    const [last] = await this.#db
      .select({ messages: entries.messages, bytes: entries.bytes, capturedAt: entries.capturedAt })
      .from(entries)
      .where(and(eq(entries.log, log.key), eq(entries.sequence, through)));
    if (!last) return log;
    const trimmed = {
      trimmedSequence: through,
      trimmedMessages: last.messages,
      trimmedBytes: last.bytes,
      trimmedThrough: last.capturedAt,
    };
    await this.#db
      .update(logs)
      .set(trimmed)
      .where(and(eq(logs.key, log.key), lte(logs.trimmedSequence, through)));
    return { ...log, ...trimmed };
  }

  /** Deletes one batch of trimmed entries. */
  async deleteTrimmed(log: LogRow): Promise<LogRow> {
    const end = Math.min(log.trimmedSequence, log.deletedSequence + DELETE_BATCH.entries);
    const upTo = (last: number): SQL | undefined =>
      and(eq(entries.log, log.key), between(entries.sequence, log.deletedSequence + 1, last));
    const first = this.#db.select({ bytes: entries.bytes }).from(entries).where(upTo(end)).orderBy(entries.sequence);
    const [batch] = await this.#db
      .select({ last: max(entries.sequence), bytes: sum(ENTRY_BYTES) })
      .from(entries)
      .where(and(upTo(end), lte(entries.bytes, sql`(${first.limit(1)}) + ${DELETE_BATCH.bytes}`)));
    const deletedSequence = batch?.last ?? end;
    await this.#db.delete(entries).where(upTo(deletedSequence));
    this.#onChurn(Number(batch?.bytes ?? 0));
    await this.#db
      .update(logs)
      .set({ deletedSequence })
      .where(and(eq(logs.key, log.key), lt(logs.deletedSequence, deletedSequence)));
    return { ...log, deletedSequence };
  }

  /** Keeps the newest ids of each scope that a checkpoint still names. */
  async pruneStoredIds({ key }: LogRow, idsKept: number): Promise<void> {
    const ofLog = eq(storedIds.log, key);
    const live = this.#db.select({ scope: checkpoints.scope }).from(checkpoints).where(eq(checkpoints.log, key));
    for (const { scope } of await live) {
      const inScope = and(ofLog, eq(storedIds.scope, scope));
      const newest = sql`(select max(${storedIds.total}) from ${storedIds} where ${inScope})`;
      await this.#db.delete(storedIds).where(and(inScope, lte(storedIds.total, sql`${newest} - ${idsKept}`)));
    }
    await this.#db.delete(storedIds).where(and(ofLog, notInArray(storedIds.scope, live)));
  }

  /** Forgets a deleted tap's log once it is empty. */
  async dropIfEmpty({ key }: LogRow): Promise<void> {
    await this.#db.delete(logs).where(and(eq(logs.key, key), eq(logs.deletedSequence, logs.headSequence)));
  }

  async #firstWithin(
    log: LogRow,
    bounds: Bounds,
    now: Date,
    heldAfter: number,
    windowEnd: number,
  ): Promise<number | null> {
    const surplus = log.headMessages - bounds.maxMessages;
    const startByte = sql`${entries.bytes} - ${ENTRY_BYTES}`;
    const [first] = await this.#db
      .select({ sequence: entries.sequence })
      .from(entries)
      .where(
        and(
          eq(entries.log, log.key),
          between(entries.sequence, log.trimmedSequence + 1, windowEnd),
          // A gap stays for as long as the message after it.
          or(gt(entries.messages, surplus), and(entries.isGap, eq(entries.messages, surplus))),
          gte(startByte, log.headBytes - bounds.maxBytes),
          or(gte(entries.capturedAt, new Date(now.getTime() - bounds.maxAgeMs)), gt(entries.sequence, heldAfter)),
        ),
      )
      .orderBy(asc(entries.sequence))
      .limit(1);
    return first?.sequence ?? null;
  }
}
