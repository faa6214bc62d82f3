import { writeToBroker } from '../access/broker-writes.ts';
import { untilSaved } from '../model/attempts.ts';
import type { Ending, Progress, Restore } from '../model/backup.ts';
import { Failure } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import { pause } from '../model/waiting.ts';
import type { ReportedObject } from '../port/definitions.ts';
import { endingOf, failed, INTERRUPTED } from './ending.ts';
import { discreet } from './file.ts';
import type { Parts } from './parts.ts';
import type { Preparation } from './plan.ts';
import { exportFrom } from './target.ts';

export const FIRST_PROGRESS: Progress = { phase: 'taking a safety backup', done: 0, total: 1 };
const SAVE_EVERY_MS = 200;

/** One restore, from its safety backup to its stored report. */
export class Run {
  readonly #parts: Parts;
  readonly #restore: Restore;
  readonly #onChange: () => void;
  readonly #logger: Logger;
  /** Aborted once the store no longer has it running, so that the broker is free for another. */
  readonly #disowned = new AbortController();
  #progress = FIRST_PROGRESS;
  #hasWritten = false;

  constructor(parts: Parts, restore: Restore, onChange: () => void) {
    this.#parts = parts;
    this.#restore = restore;
    this.#onChange = onChange;
    this.#logger = parts.logger.child({ restore: restore.id, broker: restore.broker });
  }

  /** Never rejects. */
  async carryOut(preparation: Preparation): Promise<void> {
    const { backupId: backup, vhost, mode, force, startedBy: actor } = this.#restore;
    this.#logger.info({ actor, backup, vhost, mode, force }, 'restore started');
    let report: ReportedObject[] = [];
    let ending: Ending;
    try {
      await this.#takeSafetyBackup(preparation);
      report = await this.#apply(preparation);
      // A stop fails whatever was left to do, which says nothing about the broker.
      if (endingOf(report).counts?.FAILED) this.#parts.signal.throwIfAborted();
      ending = endingOf(report);
    } catch (error) {
      report = [];
      ending = this.#parts.signal.aborted ? INTERRUPTED : failed(this.#causeOf(error), this.#hasWritten);
    }
    await this.#finish(ending, report);
  }

  async #takeSafetyBackup({ target }: Preparation): Promise<void> {
    const { broker, vhost, startedBy } = this.#restore;
    let safetyBackupId: string | null = null;
    try {
      const { bytes, ...described } = await exportFrom(target, this.#parts.formats);
      const provenance = { source: 'SAFETY', broker, vhost, createdBy: startedBy } as const;
      safetyBackupId = (await this.#parts.vault.put(bytes, described, provenance)).id;
    } catch (error) {
      const isNewVhost = vhost !== null && error instanceof Failure && error.code === 'NOT_FOUND';
      if (!isNewVhost) throw new Failure('REFUSED', `The safety backup failed. ${this.#causeOf(error)}`);
    }
    this.#progress = { ...FIRST_PROGRESS, done: 1 };
    await this.#advance({ safetyBackupId });
    this.#onChange();
  }

  async #apply({ apply }: Preparation): Promise<ReportedObject[]> {
    const { audit, signal: stopping } = this.#parts;
    const { broker, startedBy: actor } = this.#restore;
    const signal = AbortSignal.any([stopping, this.#disowned.signal]);
    const fence = async (): Promise<void> => {
      await this.#advance();
      signal.throwIfAborted();
    };
    const done = new AbortController();
    const saving = this.#saveProgress(done.signal);
    try {
      return await apply({
        signal,
        progress: (phase, done, total) => {
          this.#progress = { phase, done, total };
        },
        write: (node, description, work) =>
          writeToBroker({ broker, node, actor, audit, logger: this.#logger, signal, fence }, description, () => {
            this.#hasWritten = true;
            return work();
          }),
      });
    } finally {
      done.abort();
      await saving;
    }
  }

  /** On a timer, so that an adapter may report each of 10,000 objects. */
  async #saveProgress(done: AbortSignal): Promise<void> {
    let saved = this.#progress;
    for (await pause(SAVE_EVERY_MS, done); !done.aborted; await pause(SAVE_EVERY_MS, done)) {
      const progress = this.#progress;
      if (progress === saved) continue;
      saved = progress;
      try {
        await this.#advance();
        this.#onChange();
      } catch (err) {
        this.#logger.warn({ err }, "saving a restore's progress failed");
      }
    }
  }

  /** Also tells the store this gateway's present id, and finds out whether the restore is still its to run. */
  async #advance(change: { safetyBackupId?: string | null } = {}): Promise<void> {
    const { store, peers } = this.#parts;
    if (await store.restores.advance(this.#restore.id, { ...change, progress: this.#progress, gateway: peers.self }))
      return;
    this.#disowned.abort(new Failure('CONFLICT', 'Another gateway marked it as interrupted.'));
  }

  /** Until this is stored the broker takes no other restore, so it is tried for as long as the gateway runs. */
  async #finish(ending: Ending, report: readonly ReportedObject[]): Promise<void> {
    const { store, signal } = this.#parts;
    const { state, summary, detail } = ending;
    this.#logger[state === 'SUCCEEDED' ? 'info' : 'warn']({ state, summary, detail }, 'restore ended');
    await untilSaved(
      () => store.restores.finish(this.#restore.id, ending, this.#progress, report).then(this.#onChange),
      (err) => this.#logger.error({ err }, "saving a restore's report failed"),
      signal,
    );
  }

  #causeOf(error: unknown): string {
    if (error instanceof Failure) return error.message;
    if (!this.#parts.signal.aborted) this.#logger.error({ err: discreet(error) }, 'restore failed');
    return "Something failed inside the gateway. Its log has the cause, under this restore's id.";
  }
}
