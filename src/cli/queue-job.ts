import { counted } from '../model/plural.ts';
import { pause } from '../model/waiting.ts';
import { type GatewayClient, Refusal } from './client.ts';
import { Progress } from './progress.ts';
import { CommandError, printError } from './terminal.ts';

export interface JobRow extends Record<'total' | 'done' | 'left' | 'possibleDuplicates', number> {
  id: string;
  state: 'RUNNING' | 'SUCCEEDED' | 'CANCELLED' | 'FAILED';
  detail: string | null;
}

export const JOB = 'job { id state detail total done left possibleDuplicates }';
const READ = `query ($id: ID!) { ${JOB.replace('job', 'job: queueJob(id: $id)')} }`;
const POLL_MS = 200;
/** For a gateway that restarts. */
const PATIENCE_MS = 120_000;

/** Shows a job's progress until it has ended. Once `stop` is aborted, it cancels the job. */
export async function follow(gateway: GatewayClient, started: JobRow, stop: AbortSignal): Promise<JobRow> {
  const [progress, { id }] = [new Progress(), started];
  let [job, isCancelled, isAway, answeredAt] = [started, false, false, performance.now()];
  try {
    while (job.state === 'RUNNING') {
      progress.show(job.done + job.left, job.total);
      await pause(POLL_MS);
      try {
        if (stop.aborted && !isCancelled) await gateway.mutate('cancelQueueJob', { id }, 'job { id }');
        isCancelled = stop.aborted;
        const found = await gateway.request<{ job: JobRow | null }>(READ, { id });
        if (!found.job) throw new Refusal('NOT_FOUND', 'The gateway no longer shows the job.');
        [job, isAway, answeredAt] = [found.job, false, performance.now()];
      } catch (error) {
        if (!(error instanceof CommandError)) throw error;
        const isPassing = !(error instanceof Refusal) || error.code === 'INTERNAL';
        if (!isPassing || stop.aborted || performance.now() - answeredAt > PATIENCE_MS)
          throw new CommandError(`${error.message} Job ${id} may still be running, or resume with its gateway.`);
        progress.clear();
        if (!isAway) printError(`${error.message} Waiting for it.`);
        isAway = true;
      }
    }
    return job;
  } finally {
    progress.clear();
  }
}

export function jobLines({ state, detail, done, total, possibleDuplicates }: JobRow, verb: string): string[] {
  return [
    `${verb} ${done} of ${counted(total, 'message')}.${state === 'CANCELLED' ? ' The job was cancelled.' : ''}`,
    ...(detail ? [detail] : []),
    ...(possibleDuplicates > 0 ? [`Up to ${counted(possibleDuplicates, 'message')} may now exist twice.`] : []),
  ];
}
