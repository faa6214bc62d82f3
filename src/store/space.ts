// A deleted row takes up space until a vacuum, which only lets new rows reuse it. The disk gets it back when the table
// is rewritten. That holds up capture, and needs room for a copy of what is left, so it is done only when that is small.
// Otherwise the embedded store is compacted.
import { getTableName } from 'drizzle-orm';
import { Failure } from '../model/failure.ts';
import type { Engine } from './engines/engine.ts';
import { readSegmentsSize } from './figures.ts';
import { compact } from './log/compaction.ts';
import { segments } from './tables.ts';

const MIB = 2 ** 20;
const RECLAIM_AFTER_BYTES = 32 * MIB;
const FRESH_BYTES = 4 * MIB;
/** Deleting small rows can log this many times their size, in pages of the indexes. */
const LOG_AMPLIFICATION = 32;
/** What a commit leaves in dead rows and write-ahead log, whatever it carries. */
const COMMIT_BYTES = 4096;
/** Less than this is not worth a look, a rewrite or a restart of capture. */
const NOTABLE_BYTES = 4 * MIB;
const LARGE_FALL_BYTES = 64 * MIB;
const LARGEST_REWRITE_BYTES = 64 * MIB;
/** Shrinking goes on after the next pass of retention, once it has taken this long. */
const SHRINK_MS = 3000;
/** Seldom, since a rewrite that waits in vain for a long reader holds up capture. */
const RETRY_MS = 10 * 60_000;

const FULL =
  "The store's disk is nearly full, so nothing more is stored. Lower a tap's retention, remove a tap with deleteMessages, or free space on that disk.";

function isSparse({ fileBytes, liveBytes }: { fileBytes: number; liveBytes: number }): boolean {
  return fileBytes > liveBytes * 1.25 + NOTABLE_BYTES;
}

/** Keeps the store from filling its disk, and gives back the space of what is deleted. */
export class Space {
  readonly #engine: Engine;
  #churnBytes: number;
  #freshBytes = 0;
  /** The most that the logs have held since the table was last measured. */
  #peakBytes: number | null = null;
  #shrinking: AsyncGenerator | null = null;
  #retryAt = Number.POSITIVE_INFINITY;
  /** The size of the last refused write, until there is room for it. */
  #wantedBytes = 0;

  constructor(engine: Engine) {
    this.#engine = engine;
    // An earlier process may have left dead space of its own, which on PostgreSQL autovacuum finds.
    this.#churnBytes = this.isOnOwnDisk ? RECLAIM_AFTER_BYTES - COMMIT_BYTES : 0;
  }

  get isOnOwnDisk(): boolean {
    return this.#engine.disk !== undefined;
  }

  readonly onChurn = (bytes: number): void => {
    this.#churnBytes += bytes + COMMIT_BYTES;
  };

  /**
   * New entries leave nothing dead, but they fill the write-ahead log, and the next vacuum has to visit their pages.
   * The embedded engine answers no query meanwhile, so there that is done in small steps.
   */
  onAppend(bytes: number): void {
    this.onChurn(0);
    this.#freshBytes += bytes;
    if (!this.isOnOwnDisk || this.#freshBytes < FRESH_BYTES) return;
    this.#freshBytes = 0;
    // After a failure the next pass of retention tries, and reports.
    this.#engine.vacuum(getTableName(segments)).catch(() => this.onChurn(RECLAIM_AFTER_BYTES));
  }

  /** Refuses what would take the disk's reserve. A PostgreSQL server does not say what its disk has free. */
  requireRoom(bytes = 0): void {
    const wanted = Math.max(bytes, this.#wantedBytes);
    const hasRoom = this.#hasRoomFor(wanted);
    this.#wantedBytes = hasRoom ? 0 : Math.max(wanted, NOTABLE_BYTES);
    if (!hasRoom) throw new Failure('LIMIT_EXCEEDED', FULL);
  }

  /** Makes dead space reusable, if enough has come about since the last time. */
  async reclaimIfDue(): Promise<void> {
    const affordable = Math.max(this.#freeBytes() / LOG_AMPLIFICATION, MIB);
    if (this.#churnBytes >= Math.min(RECLAIM_AFTER_BYTES, affordable)) await this.#reclaim();
  }

  /** Call it after retention, with what the logs hold then. It acts when that has fallen, so not in steady traffic. */
  async shrinkIfDue(storedBytes: number, now: Date): Promise<void> {
    const isPaused = this.#wantedBytes > 0;
    const peakBytes = Math.max(this.#peakBytes ?? 0, storedBytes);
    const notableFall = isPaused ? 0 : Math.min(peakBytes / 10, LARGE_FALL_BYTES);
    const hasFallen = peakBytes - storedBytes >= Math.max(NOTABLE_BYTES, notableFall);
    const isDue = this.#peakBytes === null || hasFallen || now.getTime() >= this.#retryAt;
    this.#peakBytes = isDue ? storedBytes : peakBytes;
    if (isDue) {
      this.#shrinking = this.#shrink(hasFallen || isPaused);
      this.#retryAt = Number.POSITIVE_INFINITY;
    }
    try {
      for (const until = performance.now() + SHRINK_MS; this.#shrinking && performance.now() < until; ) {
        if ((await this.#shrinking.next()).done) this.#shrinking = null;
      }
    } catch (error) {
      this.#retryAt = now.getTime() + RETRY_MS;
      throw error;
    }
  }

  /** The estimate of the live rows is high, so it misses a small deletion; `isWanted` compacts in spite of it. */
  async *#shrink(isWanted: boolean): AsyncGenerator {
    const size = await readSegmentsSize(this.#engine.db);
    if (!isSparse(size) && !(isWanted && this.isOnOwnDisk)) return;
    await this.#reclaim();
    if ((await this.#rewriteIfQuick()) || !this.isOnOwnDisk) return;
    const stepBytes = (): number => Math.min(Math.max(this.#freeBytes() / 16, 2 * MIB), 16 * MIB);
    yield* compact(this.#engine, stepBytes, () => this.#reclaim());
    // Only this shrinks the indexes, and there may be room for it by now.
    await this.#rewriteIfQuick();
  }

  async #rewriteIfQuick(): Promise<boolean> {
    const size = await readSegmentsSize(this.#engine.db);
    const isQuick = isSparse(size) && size.liveBytes <= Math.min(LARGEST_REWRITE_BYTES, this.#freeBytes() / 2);
    if (isQuick) await this.#engine.rewrite(getTableName(segments));
    return isQuick;
  }

  #freeBytes(): number {
    return this.#engine.disk?.space().freeBytes ?? Number.POSITIVE_INFINITY;
  }

  #hasRoomFor(bytes: number): boolean {
    if (!this.#engine.disk) return true;
    const { freeBytes, reserveBytes } = this.#engine.disk.space();
    // Written twice: to the log, and to the table.
    return freeBytes - 2 * bytes >= reserveBytes;
  }

  async #reclaim(): Promise<void> {
    this.#churnBytes = 0;
    await this.#engine.reclaim();
  }
}
