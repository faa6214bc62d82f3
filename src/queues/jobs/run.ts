// A job goes through its queue in passes, and acts on each message whose key its plan has. Before each burst, its row
// says how many are in doubt. After a crash, of the gateway or of the broker, it looks for all of the plan's messages
// again, since only the queue knows which have left.
import { randomUUID } from 'node:crypto';
import { Scope } from '../../access/grant.ts';
import { type Job, type JobKind, Stop } from '../../jobs/job.ts';
import { mendingOf } from '../../message/mend/mend.ts';
import { requireAccepted } from '../../model/confirmation.ts';
import { Failure } from '../../model/failure.ts';
import { harmfulCodes } from '../../model/hazard.ts';
import { counted } from '../../model/plural.ts';
import { MENDED_HEADER } from '../../model/replay.ts';
import { pause } from '../../model/waiting.ts';
import type { QueueBatch, QueuedMessage, Transfer, TransferOutcome } from '../../port/queues.ts';
import { InDoubt } from '../../port/sending.ts';
import type { Ending } from '../../store/jobs.ts';
import type { QueueJob, QueueJobRecords, QueuePlan } from '../../store/queue-jobs.ts';
import { quoted } from '../listing/nodes.ts';
import { type OpenQueue, openQueue, sameQueueAs } from '../open.ts';
import { BROKER_WAIT_MS, BURSTS_PER_SECOND, RETRY_MS } from '../pace.ts';
import { KeySet, keyOf } from '../reading/key.ts';
import { type LookParts, MAX_BATCH } from '../reading/look.ts';
import { targetOf } from './plan.ts';

export interface RunParts extends LookParts {
  records: QueueJobRecords;
}

/** RabbitMQ ends a channel that holds a message for half an hour. */
const PASS_MS = 10 * 60_000;
/** At a low rate, a batch is what lasts about this long. */
const [BATCH_SECONDS, LEAST_BATCH] = [5, 20];
/** As many as one audit event can name. */
const [MENDED_PER_WRITE, MAX_ID_LENGTH] = [20, 100];
/** A broker that hangs up over one message would otherwise get the same burst for ever. */
const MAX_DOUBTS = 2;
const PAST_THE_COUNT = "they came back with the broker, or are new and alike, and the plan's count was reached";

const isUnreachable = (error: unknown): boolean => error instanceof Failure && error.code === 'BROKER_UNREACHABLE';
const current = ({ row, progress }: Job<QueueJob>): QueueJob => ({ ...row, ...progress });

/** What was in doubt may have left its queue, and may have reached its target. */
function withoutDoubt({ action, inDoubt, puttingBack, unsure, possibleDuplicates }: QueueJob): Partial<QueueJob> {
  const copies = (action === 'DISCARD' ? 0 : inDoubt) + puttingBack;
  return { inDoubt: 0, puttingBack: 0, unsure: unsure + inDoubt, possibleDuplicates: possibleDuplicates + copies };
}

class Run {
  readonly #parts: RunParts;
  readonly #job: Job<QueueJob>;
  readonly #plan: QueuePlan;
  readonly #size: number;
  #keys: KeySet;
  /** How many stay in the queue, by the reason. */
  readonly #left = new Map<string, number>();
  /** Since a message last left the queue: when the first failure was, and how many have left copies in doubt. */
  #failing: { since: number; doubts: number } | null = null;

  constructor(parts: RunParts, job: Job<QueueJob>, plan: QueuePlan) {
    const { perSecond, epoch } = job.row;
    this.#parts = parts;
    this.#job = job;
    this.#plan = plan;
    this.#size = Math.min(MAX_BATCH, Math.max(LEAST_BATCH, Math.ceil((perSecond ?? Infinity) * BATCH_SECONDS)));
    this.#keys = new KeySet(plan.keys);
    if (epoch > 0) this.#startOver();
  }

  async toItsEnd(): Promise<Ending<QueueJob>> {
    const job = this.#job;
    for (let isAtEnd = this.#keys.size === 0; !isAtEnd; ) {
      job.signal.throwIfAborted();
      const duplicatesBefore = current(job).possibleDuplicates;
      try {
        const queue = await openQueue(this.#parts.fleet, Scope.EVERYTHING, sameQueueAs(job.row));
        isAtEnd = await this.#parts.locks.holding(queue, job.signal, () => this.#auditedPass(queue));
      } catch (error) {
        const { since, doubts } = this.#failing ?? { since: performance.now(), doubts: 0 };
        const { inDoubt, possibleDuplicates } = current(job);
        this.#failing = { since, doubts: doubts + Number(inDoubt > 0 || possibleDuplicates > duplicatesBefore) };
        const isHopeless = performance.now() - since > BROKER_WAIT_MS || this.#failing.doubts >= MAX_DOUBTS;
        if (!isUnreachable(error) || isHopeless) throw error;
        job.logger.info({ cause: (error as Failure).message }, 'waiting for the broker');
        this.#startOver();
        await pause(RETRY_MS, job.signal);
      }
    }
    return this.#ending();
  }

  #startOver(): void {
    Object.assign(this.#job.progress, withoutDoubt(current(this.#job)), { left: 0 });
    this.#keys = new KeySet(this.#plan.keys);
    this.#left.clear();
  }

  #ending(): Ending<QueueJob> {
    const { total, left, unsure, action, ...counts } = current(this.#job);
    const done = Math.min(counts.done + unsure, total - left);
    // These had left, and a crash of the broker brought them back.
    const repeated = action === 'DISCARD' ? 0 : Math.max(0, counts.done + left - total);
    const missing = total - left - done;
    const details = [...this.#left].map(([why, count]) => `It left ${counted(count, 'message')}, because ${why}.`);
    if (missing > 0)
      details.push(
        `It did not find ${counted(missing, 'message')}: consumed, expired, in delivery, or out of reach in pages.`,
      );
    const possibleDuplicates = counts.possibleDuplicates + repeated;
    return {
      state: done === total ? 'SUCCEEDED' : 'FAILED',
      detail: details.join(' ') || null,
      done,
      possibleDuplicates,
    };
  }

  async #auditedPass(queue: OpenQueue): Promise<boolean> {
    const { id, action, total, to } = this.#job.row;
    const step = `job ${id}: ${action.toLowerCase()} up to ${counted(total, 'message')} of queue ${quoted([queue.queue])}`;
    let isAtEnd = false;
    await this.#job.write(queue.node, to === null ? step : `${step} to ${quoted([to])}`, async () => {
      isAtEnd = await this.#pass(queue);
    });
    // Only now: for the audit trail, a write that was stopped has not failed.
    this.#job.signal.throwIfAborted();
    return isAtEnd;
  }

  /** False if its time ran out first. */
  async #pass({ handle, node }: OpenQueue): Promise<boolean> {
    const [job, endAt] = [this.#job, performance.now() + PASS_MS];
    const { perSecond } = job.row;
    const { edits, targets } = this.#plan.work;
    const burstSize = Math.min(
      edits ? MENDED_PER_WRITE : MAX_BATCH,
      Math.ceil((perSecond ?? Infinity) / BURSTS_PER_SECOND),
    );
    const reading = { targets: targets.map(({ name }) => name), size: this.#size, signal: this.#parts.signal };
    const { hazards } = await handle.survey();
    requireAccepted(hazards, harmfulCodes(hazards));
    if (hazards.some(({ code }) => code === 'REPUBLISHES')) {
      await job.fence({ puttingBack: this.#size });
      job.progress.puttingBack = this.#size;
    }
    let [end, failure]: [boolean, unknown] = [true, null];
    try {
      for await (const batch of handle.read(reading)) {
        const chosen = [...batch.messages.keys()].filter((at) =>
          this.#keys.take(keyOf(batch.messages[at] as QueuedMessage)),
        );
        for (let start = 0; start < chosen.length; start += burstSize) {
          const burst = chosen.slice(start, start + burstSize);
          if (perSecond !== null) await job.pace(burst.length, perSecond);
          await this.#act(node, batch, burst);
        }
        job.signal.throwIfAborted();
        if (this.#keys.size === 0) break;
        end = chosen.length === 0 || performance.now() < endAt;
        if (!end) break;
      }
    } catch (error) {
      failure = error;
    }
    // While the broker answers, a reading puts back all that it has taken before it ends.
    if (!isUnreachable(failure)) job.progress.puttingBack = 0;
    if (failure && !(failure instanceof Stop)) throw failure;
    return end;
  }

  async #act(node: string, { messages, act }: QueueBatch, indexes: readonly number[]): Promise<void> {
    const job = this.#job;
    const { id, action, total, done, possibleDuplicates } = current(job);
    const { edits, decode } = this.#plan.work;
    const allowed = action === 'DISCARD' ? indexes.slice(0, Math.max(0, total - done)) : indexes;
    const renamed: string[] = [];
    const transfers = allowed.map((index): Transfer => {
      const message = messages[index] as QueuedMessage;
      const mending = edits && mendingOf(message, decode ?? undefined, edits);
      if (mending) {
        const [sentId, newId] = [message.envelope.messageId?.slice(0, MAX_ID_LENGTH), randomUUID()];
        mending.headers.push({ name: MENDED_HEADER, type: 'STRING', value: newId });
        renamed.push(`${sentId === undefined ? '' : `${quoted([sentId])} `}(key ${keyOf(message)}) becomes ${newId}`);
      }
      return { index, to: targetOf(this.#plan, message), isRetry: action === 'RETRY', mending };
    });

    let outcomes: TransferOutcome[] = [];
    const write = async (): Promise<void> => {
      await job.fence({ inDoubt: transfers.length });
      job.progress.inDoubt = transfers.length;
      outcomes = [...(await act(transfers)), ...indexes.slice(allowed.length).map(() => PAST_THE_COUNT)];
      if (outcomes.includes(null)) this.#failing = null;
      const doubted = outcomes.filter((outcome) => outcome instanceof InDoubt).length;
      for (const why of outcomes) if (typeof why === 'string') this.#left.set(why, (this.#left.get(why) ?? 0) + 1);
      Object.assign(job.progress, {
        done: done + outcomes.filter((outcome) => outcome === null).length,
        left: [...this.#left.values()].reduce((sum, count) => sum + count, 0),
        inDoubt: 0,
        possibleDuplicates: possibleDuplicates + doubted,
      });
      const failure = outcomes.find((outcome) => outcome instanceof Failure);
      if (failure) throw failure;
    };
    await (edits ? job.write(node, `job ${id}: mend ${renamed.join(', ')}`, write) : write());
  }
}

export function queueJobKind(parts: RunParts): JobKind<QueueJob, QueuePlan> {
  const { records } = parts;
  const withoutPlan = ({ row }: Job<QueueJob>, ending: Ending<QueueJob>): Ending<QueueJob> => ({
    ...ending,
    alongWith: (db) => records.deletePlan(row.planId, db),
  });
  return {
    name: 'job',
    records: records.jobs,
    logFields: ({ action, total, done, possibleDuplicates }) => ({ action, total, done, possibleDuplicates }),

    async run(job, given) {
      const plan = given ?? (await records.findPlan(job.row.planId, true));
      if (!plan) throw new Failure('NOT_FOUND', 'Its plan is gone.');
      return withoutPlan(job, await new Run(parts, job, plan).toItsEnd());
    },

    stopped(job, { state, message }) {
      if (state === 'INTERRUPTED') return null;
      const now = current(job);
      const detail = state === 'FAILED' ? `${message} The rest are still in the queue.` : null;
      return withoutPlan(job, { ...withoutDoubt(now), state, detail, done: Math.min(now.done, now.total) });
    },
  };
}
