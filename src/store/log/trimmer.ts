import { and, eq, lte, min, ne, notExists, notInArray, sql } from 'drizzle-orm';
import type { Bounds } from '../../model/tap.ts';
import type { Database, Engine } from '../engines/engine.ts';
import { prepared } from '../engines/prepared.ts';
import { checkpoints, type LogRow, logs, resources, segments, storedIds, subscriptions } from '../tables.ts';
import { deleteTrimmedBlocks, indexBlocks } from './id-index.ts';
import { rekey } from './id-rekeying.ts';
import { deleteTrimmedKeys } from './key-index.ts';
import { mergeSmallSegments } from './merge.ts';
import { entriesOf, type RawEntry, sizeOf, totalSize } from './segment.ts';
import { MAX_SEGMENTS, overlaps, segmentAt } from './segment-queries.ts';

export interface RetainedLog {
  log: LogRow;
  /** Null when nothing is to be kept: the tap is deleted, or about to be. */
  bounds: Bounds | null;
  /** Of the tap's `ids`; null if it has none. */
  idsVersion: number | null;
  /** No later than when the first kept entry was captured. */
  oldestAt: Date | null;
  /** The last sequence number of its first segment, which may be trimmed. */
  firstSegmentEnd: number | null;
  /** What follows this sequence number is some subscription's backlog, and outlasts the age limit. */
  heldAfter: number;
}

/** Each statement looks at no more entries than these, so that none holds up capture. */
const TRIM_WINDOW = 50_000;
/** Deleting writes as much to the write-ahead log as it deletes, which a nearly full disk must have room for. */
const DELETE_BYTES = 4 * 2 ** 20;

const logsQuery = prepared((db) => {
  const oldest = db
    .select({ firstAt: segments.firstAt, lastSequence: segments.lastSequence })
    .from(segments)
    .where(eq(segments.log, logs.key))
    .orderBy(segments.firstSequence)
    .limit(1)
    .as('oldest');
  const floor = db
    .select({ least: min(subscriptions.acknowledgedSequence) })
    .from(subscriptions)
    .where(eq(subscriptions.tapId, logs.tapId));
  return db
    .select({
      log: logs,
      heldAfter: sql`coalesce((${floor}), ${logs.headSequence})`.mapWith(Number),
      bounds: sql<Bounds | null>`${resources.spec} -> 'retention'`,
      idsVersion: sql<number | null>`${resources.spec} -> 'ids' -> 'version'`,
      oldestAt: sql`greatest(${oldest.firstAt}, ${logs.oldestAt})`.mapWith(segments.firstAt),
      firstSegmentEnd: oldest.lastSequence,
    })
    .from(logs)
    .leftJoin(resources, and(eq(resources.id, logs.tapId), ne(resources.intent, 'erased')))
    .leftJoinLateral(oldest, sql`true`);
});

/** The statements behind retention. Trimming hides entries at once; deleting follows. Gateways may run them at once. */
export class LogTrimmer {
  readonly #engine: Engine;
  readonly #db: Database;
  readonly #onChurn: (bytes: number) => void;

  constructor(engine: Engine, onChurn: (bytes: number) => void) {
    this.#engine = engine;
    this.#db = engine.db;
    this.#onChurn = onChurn;
  }

  logs(): Promise<RetainedLog[]> {
    return logsQuery(this.#db).execute();
  }

  /** Raises the log's first sequence number towards its bounds, by one window at most. */
  async trim({ log, bounds, heldAfter }: RetainedLog, now: Date): Promise<LogRow> {
    const range = {
      log: log.key,
      after: log.trimmedSequence,
      through: Math.min(log.headSequence, log.trimmedSequence + TRIM_WINDOW),
    };
    // What must come before an entry, and when it must have been captured. A gap stays as long as the message after it.
    const least = {
      messages: log.headMessages - (bounds?.maxMessages ?? -1),
      bytes: log.headBytes - (bounds?.maxBytes ?? -1),
      time: Math.max(now.getTime() - (bounds?.maxAgeMs ?? 0), 0),
    };
    const isKept = (entry: RawEntry): boolean =>
      entry.sequence > log.headSequence ||
      (entry.messages - (entry.isGap ? 0 : 1) >= least.messages &&
        entry.bytes - sizeOf(entry) >= least.bytes &&
        (entry.time >= least.time || entry.sequence > heldAfter));
    const [whole] = await this.#db
      .select({ first: segments.firstSequence })
      .from(segments)
      .where(sql`${overlaps(range)} and first_sequence > ${range.after} and messages_before >= ${least.messages}
        and bytes_before >= ${least.bytes} and (first_at >= ${new Date(least.time)} or first_sequence > ${heldAfter})`)
      .orderBy(segments.firstSequence)
      .limit(1);
    // The new end lies in the segment before the first one that is kept whole.
    const through = whole ? whole.first - 1 : range.through;
    if (through <= range.after) return log;
    const segment = await segmentAt(this.#db, log.key, through);
    const entries = segment ? entriesOf(segment) : [];
    const firstKept = entries.find(isKept);
    const last = entries.findLast(({ sequence }) => !firstKept || sequence < firstKept.sequence);
    if (!last || last.sequence <= range.after) return log;
    const trimmed = {
      trimmedSequence: last.sequence,
      trimmedMessages: last.messages,
      trimmedBytes: last.bytes,
      trimmedThrough: new Date(last.time),
      oldestAt: firstKept ? new Date(firstKept.time) : null,
    };
    await this.#db
      .update(logs)
      .set(trimmed)
      .where(and(eq(logs.key, log.key), lte(logs.trimmedSequence, last.sequence)));
    return { ...log, ...trimmed };
  }

  /** Deletes one batch of the segments that are trimmed whole. False if there was none. */
  async deleteTrimmed(log: LogRow): Promise<boolean> {
    const isTrimmed = sql`log = ${log.key} and first_sequence <= ${log.trimmedSequence} and last_sequence <= ${log.trimmedSequence}`;
    const deleted = await this.#db
      .delete(segments)
      .where(sql`${isTrimmed} and first_sequence <= (
        select max(first_sequence) from (
          select first_sequence, sum(size) over (order by first_sequence) - size as earlier
          from ${segments} where ${isTrimmed} order by first_sequence limit ${MAX_SEGMENTS}
        ) as oldest where earlier < ${DELETE_BYTES})`)
      .returning({ size: segments.size });
    if (deleted.length > 0) this.#onChurn(totalSize(deleted));
    else await Promise.all([deleteTrimmedBlocks(this.#db, log), deleteTrimmedKeys(this.#db, log)]);
    return deleted.length > 0;
  }

  /** Makes what is kept cheaper to store and to search, a bounded amount at a time. */
  async tidy(log: LogRow, idsVersion: number | null = null): Promise<void> {
    await mergeSmallSegments(this.#engine, log, this.#onChurn);
    if (idsVersion === null) return indexBlocks(this.#db, log, log.headSequence);
    const keyed = await rekey(this.#db, log, idsVersion);
    await indexBlocks(this.#db, keyed, keyed.keyedSequence);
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
    const left = this.#db.select({ log: segments.log }).from(segments).where(eq(segments.log, key));
    await this.#db.delete(logs).where(and(eq(logs.key, key), notExists(left)));
  }
}
