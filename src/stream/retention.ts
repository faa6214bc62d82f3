import { attemptEach } from '../model/attempts.ts';
import { STORED_IDS_KEPT } from '../port/drain.ts';
import type { RetainedLog } from '../store/log/trimmer.ts';
import type { Store } from '../store/store.ts';
import type { LogRow } from '../store/tables.ts';

function isOver({ log, bounds, oldestAt, heldAfter }: RetainedLog, now: Date): boolean {
  if (log.headSequence === log.trimmedSequence) return false;
  return (
    !bounds ||
    log.headMessages - log.trimmedMessages > bounds.maxMessages ||
    log.headBytes - log.trimmedBytes > bounds.maxBytes ||
    (log.trimmedSequence < heldAfter && oldestAt !== null && now.getTime() - oldestAt.getTime() > bounds.maxAgeMs)
  );
}

/** Holds each tap's stored messages to its count, size and age. */
export class Retention {
  readonly #store: Store;
  /** Each log's head when its stored ids were last pruned. */
  readonly #prunedAt = new Map<number, number>();

  constructor(store: Store) {
    this.#store = store;
  }

  async runOnce(now: Date, signal?: AbortSignal): Promise<void> {
    const { trimmer, tallies, space } = this.#store;
    const retained = await trimmer.logs();
    let storedBytes = 0;
    const enforce = async (each: RetainedLog): Promise<void> => {
      let { log } = each;
      try {
        log = await this.#enforce(each, now, signal);
      } finally {
        storedBytes += log.headBytes - log.trimmedBytes;
      }
    };
    const steps = [
      ...retained.map((each) => () => enforce(each)),
      () => tallies.prune(now),
      () => space.reclaimIfDue(),
      () => space.shrinkIfDue(storedBytes, now),
    ];
    await attemptEach(steps, async (step) => signal?.aborted || step());
  }

  async #enforce(retained: RetainedLog, now: Date, signal: AbortSignal | undefined): Promise<LogRow> {
    const { trimmer, space } = this.#store;
    let { log } = retained;
    for (let before = -1; isOver({ ...retained, log }, now) && log.trimmedSequence > before && !signal?.aborted; ) {
      before = log.trimmedSequence;
      log = await trimmer.trim({ ...retained, log }, now);
    }
    const hasTrimmedSegment = (retained.firstSegmentEnd ?? Number.POSITIVE_INFINITY) <= log.trimmedSequence;
    while (hasTrimmedSegment && !signal?.aborted && (await trimmer.deleteTrimmed(log))) {
      // Nothing else bounds the embedded engine's write-ahead log.
      if (space.isOnOwnDisk) await space.reclaimIfDue();
    }
    if (log.tapId === null) {
      await trimmer.dropIfEmpty(log);
      this.#prunedAt.delete(log.key);
    } else if (log.headSequence - (this.#prunedAt.get(log.key) ?? 0) > STORED_IDS_KEPT / 4) {
      await trimmer.pruneStoredIds(log, STORED_IDS_KEPT);
      this.#prunedAt.set(log.key, log.headSequence);
    }
    await trimmer.tidy(log, retained.idsVersion);
    return log;
  }
}
