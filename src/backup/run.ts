import type { Job, JobKind } from '../jobs/job.ts';
import type { Progress } from '../model/backup.ts';
import { Failure } from '../model/failure.ts';
import { repeat } from '../model/part.ts';
import type { ReportedObject } from '../port/definitions.ts';
import { type Restore, savingReport } from '../store/restores.ts';
import { storable } from '../store/text.ts';
import { endingOf, failed, INTERRUPTED } from './ending.ts';
import { redacted } from './file.ts';
import type { Parts } from './parts.ts';
import type { Preparation } from './plan.ts';
import { exportFrom } from './target.ts';

export const FIRST_PROGRESS: Progress = { phase: 'taking a safety backup', done: 0, total: 1 };
const SAVE_EVERY_MS = 200;

/** A restore is not resumed: its plan was for the broker as it was, and only a caller can accept a new one. */
export function restoreKind(parts: Parts): JobKind<Restore, Preparation> {
  return {
    name: 'restore',
    records: parts.store.restores.jobs,
    logFields: ({ backupId, vhost, mode, force, summary }) => ({ backup: backupId, vhost, mode, force, summary }),

    async run(job, preparation) {
      if (!preparation) return INTERRUPTED;
      job.signal.throwIfAborted();
      await takeSafetyBackup(parts, job, preparation);
      const report = await apply(job, preparation).catch((error: unknown) => Promise.reject(redacted(error)));
      const ending = endingOf(report);
      // A stop fails whatever was left to do, which says nothing about the broker.
      if (ending.counts?.FAILED) job.signal.throwIfAborted();
      return { ...ending, alongWith: savingReport(job.row.id, report) };
    },

    stopped: (job, { state, message }) => (state === 'INTERRUPTED' ? INTERRUPTED : failed(message, job.hasWritten)),
  };
}

async function takeSafetyBackup(parts: Parts, job: Job<Restore>, { target }: Preparation): Promise<void> {
  const { broker, vhost, startedBy } = job.row;
  try {
    const { bytes, ...described } = await exportFrom(parts, target);
    const provenance = { source: 'SAFETY', broker, vhost, createdBy: startedBy } as const;
    job.progress.safetyBackupId = (await parts.sealed.put(bytes, described, provenance)).id;
  } catch (error) {
    const isNewVhost = vhost !== null && error instanceof Failure && error.code === 'NOT_FOUND';
    if (!isNewVhost) throw new Failure('REFUSED', `The safety backup failed. ${job.stopFor(redacted(error)).message}`);
  }
  job.progress.progress = { ...FIRST_PROGRESS, done: 1 };
  await job.save();
}

async function apply(job: Job<Restore>, { prepared }: Preparation): Promise<ReportedObject[]> {
  const applied = new AbortController();
  const loop = { name: "saving a restore's progress", intervalMs: SAVE_EVERY_MS, logger: job.logger };
  let saved = job.progress.progress;
  // On a timer, so that a vendor may report each of 10,000 objects.
  const saving = repeat({ ...loop, signal: applied.signal }, async () => {
    if (saved === job.progress.progress) return;
    saved = job.progress.progress;
    await job.save();
  });
  try {
    return await prepared.apply({
      signal: job.signal,
      progress(phase, done, total) {
        job.progress.progress = { phase: storable(phase), done, total };
      },
      write: (node, description, work) => job.write(node, description, work),
    });
  } finally {
    applied.abort();
    await saving;
  }
}
