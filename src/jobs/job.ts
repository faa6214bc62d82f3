import type { AuditTrail } from '../access/audit.ts';
import { writeToBroker } from '../access/broker-writes.ts';
import { Failure } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import { pause } from '../model/waiting.ts';
import type { Membership } from '../store/gateways/membership.ts';
import { type Ending, isOutage, type JobRecords, type JobRow } from '../store/jobs.ts';

/** Why a job does not go on here. `INTERRUPTED` says nothing against the job, so it may go on elsewhere or later. */
export class Stop extends Error {
  readonly state: 'CANCELLED' | 'FAILED' | 'INTERRUPTED';

  constructor(state: Stop['state'], message: string) {
    super(message);
    this.state = state;
  }
}

/** All that the runner knows of one kind of job. */
export interface JobKind<Row extends JobRow = JobRow, Prepared = unknown> {
  /** In the log, its jobs' ids stand under this. */
  name: string;
  records: JobRecords<Row>;
  /** What the log says of a job at its start and end, beside its actor and state. */
  logFields?(row: Row): object;
  /** `prepared` is what the request had in memory. A job that is taken over has only its row. */
  run(job: Job<Row>, prepared?: Prepared): Promise<Ending<Row>>;
  /** How a job ends whose `run` has thrown. With null it stays running, and is taken over. */
  stopped(job: Job<Row>, stop: Stop): Ending<Row> | null;
}

export interface JobParts {
  peers: Pick<Membership, 'self' | 'leaseTimeMs' | 'members' | 'confirm' | 'tell' | 'hear'>;
  audit: AuditTrail;
  logger: Logger;
}

const interrupted = (): Stop => new Stop('INTERRUPTED', 'Its gateway stopped, or lost its hold on the store.');

/** One gateway's run of a job, for one epoch. */
export class Job<Row extends JobRow = JobRow> {
  /** As it was when this run began. */
  readonly row: Row;
  /** What the run has changed of the row. It goes into each save, and into the last. */
  readonly progress: Partial<Row> = {};
  readonly logger: Logger;
  /** Whether this run has begun a write to the broker. */
  hasWritten = false;
  readonly #stop = new AbortController();
  /** Its reason is a `Stop`. */
  readonly signal = this.#stop.signal;
  readonly #parts: JobParts;
  readonly #kind: JobKind<Row>;
  readonly #onChange: () => void;
  #confirmedAt = -Infinity;
  #pacedAt = -Infinity;

  constructor(parts: JobParts, kind: JobKind<Row>, row: Row, onChange: () => void) {
    this.row = row;
    this.logger = parts.logger.child({ [kind.name]: row.id, broker: row.broker });
    this.#parts = parts;
    this.#kind = kind;
    this.#onChange = onChange;
    this.checkRow(row);
  }

  stop(stop = interrupted()): void {
    this.#stop.abort(stop);
  }

  /** Stops if the row, as just read, says so. */
  checkRow(row: JobRow | null): void {
    if (!row || row.epoch > this.row.epoch) this.stop();
    else if (row.refusal) this.stop(new Stop('FAILED', row.refusal));
    else if (row.isCancelling) this.stop(new Stop('CANCELLED', 'It was cancelled.'));
  }

  /** Saves the progress, and tells those who follow the job. */
  async save(): Promise<void> {
    await this.#save({});
    this.#onChange();
  }

  /**
   * Comes last before each write to the broker. It saves the progress with `intent`, for a successor to find. If it
   * resolves, no other gateway can take the job over within half a lease, even if this one was frozen meanwhile.
   */
  async fence(intent: Partial<Row> = {}): Promise<void> {
    const { peers } = this.#parts;
    const isStale = (): boolean => performance.now() - this.#confirmedAt > peers.leaseTimeMs / 2;
    this.signal.throwIfAborted();
    // So that the next save takes the intent back, if the write is not made.
    for (const key in intent) this.progress[key] ??= this.row[key];
    try {
      do {
        if (isStale()) {
          const askedAt = performance.now();
          await peers.confirm(this.row.gateway);
          this.#confirmedAt = askedAt;
        }
        await this.#save(intent);
      } while (isStale() && !this.signal.aborted);
    } catch (err) {
      this.logger.warn({ err }, "saving a job's progress failed");
      this.stop();
    }
    this.signal.throwIfAborted();
  }

  /** Audited and fenced. */
  write(node: string, description: string, work: () => Promise<void>): Promise<void> {
    const { broker, startedBy: actor } = this.row;
    const { logger, signal } = this;
    const target = { broker, node, actor, audit: this.#parts.audit, logger, signal, fence: () => this.fence() };
    return writeToBroker(target, description, () => {
      this.hasWritten = true;
      return work();
    });
  }

  /**
   * Waits until `count` items may go, and books their time. Time that was lost is not made up for, so no flood follows
   * a stall. The progress is saved before a wait, so that a crash during it leaves nothing in doubt.
   */
  async pace(count: number, perSecond: number): Promise<void> {
    const dueAt = Math.max(this.#pacedAt, performance.now());
    if (dueAt > performance.now()) {
      // If the store is away, the next fence says so.
      await this.save().catch(() => {});
      await pause(dueAt - performance.now(), this.signal);
    }
    this.#pacedAt = dueAt + (count * 1000) / perSecond;
  }

  /** What an error from the run means for the job. */
  stopFor(error: unknown): Stop {
    if (this.signal.aborted) return this.signal.reason;
    if (error instanceof Failure) return new Stop('FAILED', error.message);
    this.logger.error({ err: error }, `${this.#kind.name} failed`);
    if (isOutage(error)) return interrupted();
    return new Stop(
      'FAILED',
      `Something failed inside the gateway. Its log has the cause, under this ${this.#kind.name}'s id.`,
    );
  }

  async #save(intent: Partial<Row>): Promise<void> {
    this.checkRow(await this.#kind.records.save(this.row, { epoch: this.row.epoch, ...this.progress, ...intent }));
  }
}
