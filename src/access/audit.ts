import { setMaxListeners } from 'node:events';
import { untilSaved } from '../model/attempts.ts';
import type { Attempt, AuditEnding } from '../model/audit.ts';
import { type ErrorCode, Failure } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import { type Part, repeat } from '../model/part.ts';
import type { AuditRecords } from '../store/audit.ts';

export interface AuditParts {
  records: AuditRecords;
  retentionMs: number;
  logger: Logger;
}

/** Saves an attempt's outcome. It never rejects: what was done stays done, and a failed save is repeated later. */
export type Finish = (ending: AuditEnding) => Promise<void>;

/** The actor of whatever no caller asked for: repairs, sweeps and timed removals. */
export const RECONCILER = 'reconciler';
export const SUCCEEDED: AuditEnding = { outcome: 'SUCCEEDED', detail: null };

/** The reconciler may retry for days, so its like attempts within this time share an event. */
const REPEATS_MS = 60 * 60 * 1000;
const TRIM_EVERY_MS = 60_000;
const TRIM_BATCH = 1000;

export function endingOfCode(code: ErrorCode, detail: string): AuditEnding {
  return { outcome: code === 'BROKER_UNREACHABLE' || code === 'INTERNAL' ? 'UNKNOWN' : 'FAILED', detail };
}

/** Only a `Failure` is known to hold no secret. */
export function endingOfError(error: unknown): AuditEnding {
  if (error instanceof Failure) return endingOfCode(error.code, `${error.code}: ${error.message}`);
  return { outcome: 'UNKNOWN', detail: 'The gateway was stopping, or something failed inside it.' };
}

/** Who did what. An event is committed before the action, and says unknown until the outcome is saved. */
export class AuditTrail implements Part {
  readonly events: Pick<AuditRecords, 'list' | 'count'>;
  readonly #parts: AuditParts;
  readonly #stopped = new AbortController();
  readonly #unsaved = new Set<Promise<void>>();

  constructor(parts: AuditParts) {
    this.events = parts.records;
    this.#parts = parts;
    setMaxListeners(0, this.#stopped.signal);
  }

  /** If this rejects, the action must not be done. */
  async begin(attempt: Attempt): Promise<Finish> {
    const { records, logger } = this.#parts;
    const sequence = await records.add(attempt);
    return async (ending) => {
      const save = (): Promise<void> => records.finish(sequence, ending);
      const logFailure = (err: unknown): void =>
        logger.error({ err, event: sequence, outcome: ending.outcome }, "saving an audit event's outcome failed");
      try {
        await (attempt.actor === RECONCILER ? records.finishRepeated(sequence, attempt, ending, REPEATS_MS) : save());
      } catch (err) {
        logFailure(err);
        // In the background, and in the form that can be repeated without counting twice.
        const saving = untilSaved(save, logFailure, this.#stopped.signal).finally(() => this.#unsaved.delete(saving));
        this.#unsaved.add(saving);
      }
    };
  }

  /** For an action that nothing can stop once it is on record. */
  async note(attempt: Attempt): Promise<void> {
    await this.#parts.records.add(attempt, SUCCEEDED);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { retentionMs, logger } = this.#parts;
    const intervalMs = Math.min(TRIM_EVERY_MS, retentionMs);
    await repeat({ name: 'audit retention', intervalMs, logger, signal }, () => this.runOnce(signal));
    this.#stopped.abort();
    await Promise.all(this.#unsaved);
  }

  async runOnce(signal?: AbortSignal): Promise<void> {
    const { records, retentionMs } = this.#parts;
    let deleted = TRIM_BATCH;
    while (deleted === TRIM_BATCH && !signal?.aborted) deleted = await records.deleteOlder(retentionMs, TRIM_BATCH);
  }
}
