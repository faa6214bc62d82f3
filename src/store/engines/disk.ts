import { randomBytes } from 'node:crypto';
import { rmSync, statfsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const MIB = 2 ** 20;
/** Two segments of the write-ahead log, which is what a start or a step of deleting may add. */
const SPARE_BYTES = 32 * MIB;
const SPARE_NEEDED_BELOW = 20 * MIB;

export interface DiskSpace {
  freeBytes: number;
  /** What capture leaves free. */
  reserveBytes: number;
}

/**
 * The disk under the embedded store. PostgreSQL dies if it cannot write its log, even to delete, and then cannot start.
 * Capture stops well before that, but other programs may not. So a spare file holds some space until it is needed.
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

  releaseSpareIfNeeded(): void {
    if (this.space().freeBytes < SPARE_NEEDED_BELOW) rmSync(this.#spare, { force: true });
  }

  keepSpareIfAffordable(): void {
    if (statSync(this.#spare, { throwIfNoEntry: false })?.size === SPARE_BYTES) return;
    const { freeBytes, reserveBytes } = this.space();
    // A file system that compresses would give zeros no space.
    if (freeBytes > reserveBytes + SPARE_BYTES) writeFileSync(this.#spare, randomBytes(SPARE_BYTES));
  }
}
