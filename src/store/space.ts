// A deleted row takes up space until a vacuum, which only lets new rows reuse it. The disk gets it back when the table
// is rewritten. That holds up capture, and needs room for a copy of what is left, so it is done only when that is small.
import { getTableName } from 'drizzle-orm';
import { Failure } from '../model/failure.ts';
import type { Engine } from './engine.ts';
import { readEntriesSize } from './figures.ts';
import { entries } from './tables.ts';

const MIB = 2 ** 20;
const RECLAIM_AFTER_BYTES = 32 * MIB;
/** Deleting small rows can log this many times their size, in pages of the indexes. */
const LOG_AMPLIFICATION = 32;
/** What a commit leaves in dead rows and write-ahead log, whatever it carries. */
const COMMIT_BYTES = 4096;
/** Less than this is not worth a look, a rewrite or a restart of capture. */
const NOTABLE_BYTES = 4 * MIB;
const LARGEST_REWRITE_BYTES = 64 * MIB;

const FULL =
  "The store's disk is nearly full, so nothing more is stored. Lower a tap's retention, remove a tap with deleteMessages, or free space on that disk.";

/** Keeps the store from filling its disk, and gives back the space of what is deleted. */
export class Space {
  readonly #engine: Engine;
  #churnBytes: number;
  /** The size of all logs, by their running totals. */
  #storedBytes = 0;
  /** Its highest since the table was last measured. */
  #peakBytes: number | null = null;
  /** Up to this, the logs fit in the table's file as it is. */
  #fittingBytes = 0;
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

  /** New entries leave nothing dead, but they fill the write-ahead log, which only PostgreSQL recycles by itself. */
  onAppend(bytes: number): void {
    this.#storedBytes += bytes;
    this.onChurn(this.isOnOwnDisk ? bytes : 0);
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
  async shrinkIfDue(storedBytes: number): Promise<void> {
    const isPaused = this.#wantedBytes > 0;
    const isFirst = this.#peakBytes === null;
    const peakBytes = Math.max(this.#peakBytes ?? 0, storedBytes);
    const isDue = isFirst || peakBytes - storedBytes >= Math.max(NOTABLE_BYTES, isPaused ? 0 : peakBytes / 10);
    this.#storedBytes = storedBytes;
    this.#peakBytes = isDue ? storedBytes : peakBytes;
    if (!isDue) return;

    const { fileBytes, liveBytes } = await readEntriesSize(this.#engine.db);
    const isSparse = fileBytes > liveBytes * 1.25 + NOTABLE_BYTES;
    if (!isSparse && !isPaused) return;
    await this.#reclaim();
    // While capture is paused, a long rewrite holds none up.
    if (isSparse && (isPaused || liveBytes <= LARGEST_REWRITE_BYTES) && liveBytes < this.#freeBytes() / 2) {
      this.#fittingBytes = 0;
      return this.#engine.rewrite(getTableName(entries));
    }
    // What the file has held, it can hold again. Rows take up more than their logs count, hence the discounts.
    const left = await readEntriesSize(this.#engine.db);
    const deletedBytes = Math.max(peakBytes, this.#fittingBytes) - storedBytes - (fileBytes - left.fileBytes);
    this.#fittingBytes = storedBytes + Math.max(deletedBytes * 0.75, (left.fileBytes - left.liveBytes) / 2);
  }

  #freeBytes(): number {
    return this.#engine.disk?.space().freeBytes ?? Number.POSITIVE_INFINITY;
  }

  #hasRoomFor(bytes: number): boolean {
    if (!this.#engine.disk) return true;
    const { freeBytes, reserveBytes } = this.#engine.disk.space();
    // The table's unused space is an estimate, so it stands in for half of the reserve at most.
    const reusableBytes = Math.min(Math.max(this.#fittingBytes - this.#storedBytes, 0), reserveBytes / 2 + bytes);
    // Written twice: to the log, and to the table.
    return freeBytes + reusableBytes - 2 * bytes >= reserveBytes;
  }

  async #reclaim(): Promise<void> {
    this.#churnBytes = 0;
    await this.#engine.reclaim();
  }
}
