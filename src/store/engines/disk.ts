import { randomBytes } from 'node:crypto';
import { appendFileSync, statfsSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';

const MIB = 2 ** 20;
/** Two segments of the write-ahead log, which is what a start or a step of deleting may add. */
const SPARE_BYTES = 32 * MIB;
const SPARE_STEP_BYTES = MIB / 4;

export interface DiskSpace {
  freeBytes: number;
  /** What capture leaves free. */
  reserveBytes: number;
}

const isFull = (error: unknown): boolean => ['ENOSPC', 'EDQUOT'].includes(Object(error).code);

/**
 * The disk under the embedded store. PostgreSQL dies if it cannot write its log, even to delete, and then cannot start.
 * Capture stops well before that, but other programs may not. So a spare file holds some space. It is given up in small
 * steps and only to a write that needs it, since whatever fills the disk would take the rest.
 */
export class Disk {
  readonly #directory: string;
  readonly #spare: string;

  constructor(directory: string) {
    this.#directory = directory;
    this.#spare = join(directory, 'tapline.spare');
  }

  space(): DiskSpace {
    const { bavail, blocks, bsize } = statfsSync(this.#directory);
    return { freeBytes: bavail * bsize, reserveBytes: Math.min(Math.max((blocks * bsize) / 20, 48 * MIB), 1024 * MIB) };
  }

  /** Whether the error was for want of space, and some of the spare was given up, so that another try may work. */
  makeRoomAfter(error: unknown): boolean {
    const spareBytes = isFull(error) ? this.#spareBytes() : 0;
    if (spareBytes > 0) truncateSync(this.#spare, Math.max(spareBytes - SPARE_STEP_BYTES, 0));
    return spareBytes > 0;
  }

  refillSpare(): void {
    const missing = Math.min(SPARE_BYTES - this.#spareBytes(), Math.floor(this.space().freeBytes / 2));
    try {
      // A file system that compresses would give zeros no space.
      if (missing > 0) appendFileSync(this.#spare, randomBytes(missing));
    } catch (error) {
      if (!isFull(error)) throw error;
    }
  }

  #spareBytes(): number {
    return statSync(this.#spare, { throwIfNoEntry: false })?.size ?? 0;
  }
}
