import { Scope } from '../../access/grant.ts';
import type { JobKind } from '../../jobs/job.ts';
import type { Jobs } from '../../jobs/jobs.ts';
import { requireAccepted } from '../../model/confirmation.ts';
import { Failure } from '../../model/failure.ts';
import type { Hazard, HazardCode } from '../../model/hazard.ts';
import type { Maybe } from '../../model/input.ts';
import { type Part, repeat } from '../../model/part.ts';
import type { Principal } from '../../model/principal.ts';
import type { JobPlace, QueueJob, QueuePlan } from '../../store/queue-jobs.ts';
import { openQueue, sameQueueAs } from '../open.ts';
import { checkRate } from '../pace.ts';
import { lockOf } from '../reading/locks.ts';
import { hazardsOf, type PlanInput, type Planned, planJob, requirePlan } from './plan.ts';
import { queueJobKind, type RunParts } from './run.ts';

interface Parts extends RunParts {
  jobs: Jobs;
}

export interface StartInput {
  plan: string;
  perSecond?: Maybe<number>;
  acceptHazards?: Maybe<readonly HazardCode[]>;
}

const TIDY_MS = 10 * 60_000;

/** Retries, moves and discards waiting messages in the background. As a part, it deletes old plans and jobs. */
export class QueueJobs implements Part {
  readonly #parts: Parts;
  readonly #scope: Scope;
  readonly #kind: JobKind<QueueJob, QueuePlan>;

  constructor(parts: Parts, scope = Scope.EVERYTHING, kind = parts.jobs.add(queueJobKind(parts))) {
    this.#parts = parts;
    this.#scope = scope;
    this.#kind = kind;
  }

  within(scope: Scope): QueueJobs {
    return new QueueJobs(this.#parts, scope, this.#kind);
  }

  plan(input: PlanInput, principal: Principal): Promise<Planned> {
    return planJob(this.#parts, this.#scope, input, principal);
  }

  /** Resolves once the job is stored as running. A refusal changes nothing. */
  async start(input: StartInput, principal: Principal): Promise<{ job: QueueJob; hazards: Hazard[] }> {
    const { fleet, records, jobs } = this.#parts;
    const { perSecond = null } = input;
    if (perSecond !== null) checkRate(perSecond);
    const plan = await requirePlan(records, this.#scope, input.plan);
    const opened = await openQueue(fleet, this.#scope, sameQueueAs(plan));
    const hazards = await hazardsOf(opened, plan);
    requireAccepted(hazards, input.acceptHazards ?? []);
    const { id: planId, broker, node, vhost, queue, action, to, place, total } = plan;
    const data = { planId, broker, node, vhost, queue, action, to, place, total, perSecond, lock: lockOf(opened) };
    const job = await jobs.start(this.#kind, {
      data,
      principal,
      needs: { role: 'operator', places: [place] },
      prepared: plan,
    });
    if (job) return { job, hazards };
    const message = 'A job is running on this queue, and it takes one at a time. `queueJobs` shows it.';
    throw new Failure('CONFLICT', message, { field: 'plan' });
  }

  async find(id: string): Promise<QueueJob | null> {
    const job = await this.#parts.records.find(id);
    return job && this.#scope.covers(job.place) ? job : null;
  }

  /** Newest first. */
  async all(where: JobPlace = {}): Promise<QueueJob[]> {
    return (await this.#parts.records.all(where)).filter(({ place }) => this.#scope.covers(place));
  }

  async follow(id: string): Promise<AsyncIterableIterator<QueueJob>> {
    await this.#require(id);
    return this.#parts.jobs.follow(id, () => this.find(id));
  }

  async cancel(id: string): Promise<QueueJob> {
    await this.#require(id);
    await this.#parts.jobs.cancel(this.#kind, id);
    return this.#require(id);
  }

  run(signal: AbortSignal): Promise<void> {
    const { records, logger } = this.#parts;
    return repeat({ name: 'deleting old plans', intervalMs: TIDY_MS, logger, signal }, () => records.deleteOld());
  }

  async #require(id: string): Promise<QueueJob> {
    const job = await this.find(id);
    if (job) return job;
    throw new Failure('NOT_FOUND', 'No job has this id. `queueJobs` lists them.', { field: 'id' });
  }
}
