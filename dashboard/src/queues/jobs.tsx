import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { mutate, type Refusal } from '../api/mutate.ts';
import { type Reading, refreshQueries } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { QueueAction, QueueJobFactsFragment, QueueJobState, QueueJobsOfQueueQuery } from '../generated/graphql.ts';
import { hrefOf, type Route, setParams } from '../routes.ts';
import { Badge, type Tone } from '../ui/badge.tsx';
import { count, plural, words } from '../ui/format.ts';
import { RefusalNotice } from '../ui/hazards.tsx';
import { Prose } from '../ui/prose.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import { useProgress } from '../ui/use-progress.ts';
import { VERBS } from './actions.tsx';
import { partOf } from './place.ts';

const OneJob = graphql(`
  query OneQueueJob($id: ID!) { queueJob(id: $id) { ...QueueJobFacts } }
  fragment QueueJobFacts on QueueJob {
    id action state detail cancelRequested total done left possibleDuplicates perSecond queue to startedAt startedBy finishedAt
  }
`);
const CancelJob = graphql(`
  mutation CancelQueueJob($id: ID!) { cancelQueueJob(input: { id: $id }) { __typename ...Refusal } }
`);

export type ListedJob = QueueJobsOfQueueQuery['queueJobs'][number];

const DONE: Record<QueueAction, string> = { RETRY: 'Retried', MOVE: 'Moved', DISCARD: 'Discarded' };
const TONES: Record<QueueJobState, Tone> = { RUNNING: 'ours', SUCCEEDED: 'good', CANCELLED: 'plain', FAILED: 'bad' };
const LISTED = 5;

/** Follows the job that the address names. */
export function Job({ id }: { id: string }): JSX.Element {
  const reading = useProgress(OneJob, { id }, (data) => data.queueJob?.state === 'RUNNING');
  const endedAt = reading.data?.queueJob?.finishedAt;
  useEffect(() => void (endedAt && refreshQueries()), [endedAt]);
  const section = useRef<HTMLElement>(null);
  useEffect(() => section.current?.focus(), []);
  return (
    <section class="card stack queue-job" aria-label="Job" ref={section} tabIndex={-1}>
      <Loaded
        what="Job"
        reading={reading}
        pick={(data) => data.queueJob}
        ifAbsent="There is no job with this id that you may see."
      >
        {(job) => <Progress job={job} />}
      </Loaded>
    </section>
  );
}

function Progress({ job }: { job: QueueJobFactsFragment }): JSX.Element {
  const { id, action, state, total, done, left, possibleDuplicates, to } = job;
  const [refusal, setRefusal] = useState<Refusal>();
  const isRunning = state === 'RUNNING';
  async function cancel(): Promise<void> {
    setRefusal((await mutate(CancelJob, { id })).failure);
    refreshQueries();
  }
  return (
    <>
      <header class="row">
        <h2>
          {VERBS[action]} from {job.queue} {to != null && `to ${to}`}
        </h2>
        <span class="grow" role="status">
          <Badge tone={TONES[state]}>{isRunning && job.cancelRequested ? 'cancelling' : words(state)}</Badge>
        </span>
        <button type="button" onClick={isRunning ? cancel : () => setParams({ job: undefined })}>
          {isRunning ? 'Cancel the job' : 'Dismiss'}
        </button>
      </header>
      <progress aria-label="Progress" max={total} value={done} />
      <p>
        {DONE[action]} {partOf(done, total)}.{left > 0 && ` ${count(left)} had to stay in the queue.`}
        {state === 'CANCELLED' && done < total && ' The rest are still in the queue.'}
      </p>
      {job.detail && (
        <Notice tone="bad">
          <Prose text={job.detail} />
        </Notice>
      )}
      {possibleDuplicates > 0 && (
        <Notice tone="warn">Up to {plural(possibleDuplicates, 'message')} may now exist twice.</Notice>
      )}
      {refusal && isRunning && <RefusalNotice refusal={refusal} />}
      <p class="muted">
        Started <Time at={job.startedAt} /> by {job.startedBy}
        {job.perSecond != null && `, at ${count(job.perSecond)} a second at most`}.{' '}
        {job.finishedAt && (
          <>
            Ended <Time at={job.finishedAt} />.
          </>
        )}
      </p>
    </>
  );
}

export function JobList({
  route,
  reading,
}: {
  route: Route<'queue'>;
  reading: Reading<QueueJobsOfQueueQuery>;
}): JSX.Element | null {
  if (reading.data?.queueJobs.length === 0) return null;
  return (
    <section class="card stack" aria-label="Jobs">
      <h2>Jobs</h2>
      <Loaded what="Jobs" reading={reading} pick={(data) => data.queueJobs}>
        {(jobs) => (
          <>
            <ul class="queue-list">
              {jobs
                .slice(0, route.jobs ? undefined : LISTED)
                .map(({ id, action, state, done, total, startedAt, startedBy }) => (
                  <li key={id} class="row">
                    <a href={hrefOf({ ...route, job: id })}>
                      {DONE[action]} {partOf(done, total)}
                    </a>
                    <span class="grow">
                      <Badge tone={TONES[state]}>{words(state)}</Badge>
                    </span>
                    <span class="muted">
                      <Time at={startedAt} /> · {startedBy}
                    </span>
                  </li>
                ))}
            </ul>
            {!route.jobs && jobs.length > LISTED && (
              <a href={hrefOf({ ...route, jobs: 'all' })}>All {count(jobs.length)} jobs</a>
            )}
          </>
        )}
      </Loaded>
    </section>
  );
}
