import { RECEIPTS_KEPT } from '../brokers/port.ts';
import type { Logger } from '../model/logger.ts';
import { pause } from '../model/waiting.ts';
import type { RetainedLog } from '../store/log-trimmer.ts';
import type { Store } from '../store/store.ts';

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
  /** Each log's head when its receipts were last pruned. */
  #prunedAt = new Map<number, number>();

  constructor(store: Store) {
    this.#store = store;
  }

  async run(intervalMs: number, logger: Logger, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.runOnce(new Date(), signal).catch((err: unknown) => logger.warn({ err }, 'retention failed'));
      await pause(intervalMs, signal);
    }
  }

  async runOnce(now: Date, signal?: AbortSignal): Promise<void> {
    const { trimmer } = this.#store;
    const retained = await trimmer.logs();
    const prunedAt = new Map<number, number>();
    for (const each of retained) {
      let { log } = each;
      for (let before = -1; isOver({ ...each, log }, now) && log.trimmedSequence > before && !signal?.aborted; ) {
        before = log.trimmedSequence;
        log = await trimmer.trim({ ...each, log }, now);
      }
      while (log.deletedSequence < log.trimmedSequence && !signal?.aborted) log = await trimmer.deleteTrimmed(log);
      if (log.tapId === null) await trimmer.dropIfEmpty(log);

      const lastPruned = this.#prunedAt.get(log.key) ?? 0;
      const isPruneDue = log.headSequence - lastPruned > RECEIPTS_KEPT / 4;
      if (isPruneDue) await trimmer.pruneReceipts(log, RECEIPTS_KEPT);
      prunedAt.set(log.key, isPruneDue ? log.headSequence : lastPruned);
    }
    this.#prunedAt = prunedAt;
    await this.#store.tallies.prune(now);
    if (!signal?.aborted) await this.#store.reclaimIfDue();
  }
}
