// A job is a row, which one gateway runs at a time. It stays RUNNING until its end is saved. One whose gateway is gone
// is taken over under a new epoch, and its kind then resumes it or says where it stopped.
import { refusalOf } from '../access/actor.ts';
import { attemptEach, untilSaved } from '../model/attempts.ts';
import { type Part, repeat } from '../model/part.ts';
import type { Member } from '../model/peers.ts';
import type { Principal } from '../model/principal.ts';
import { randomId } from '../model/random-id.ts';
import type { AuthSettings } from '../model/settings.ts';
import { Alarm, stoppable } from '../model/waiting.ts';
import type { Ending, JobRow } from '../store/jobs.ts';
import type { Rights } from '../store/tables/jobs.ts';
import { Job, type JobKind, type JobParts, Stop } from './job.ts';

interface NewJob<Row extends JobRow, Prepared> {
  /** The kind's own columns. */
  data: Partial<Row> & Pick<JobRow, 'broker'>;
  principal: Principal;
  needs: Pick<Rights, 'role' | 'places'>;
  prepared: Prepared;
}

const POLL_MS = 1000;
const CHANGED = 'job';
const ASKED_TO_STOP = 'job-stop';
const UNCONFIRMED = { state: 'FAILED', detail: 'The store did not confirm its start, so it did nothing.' };

function refusalUnder(auth: AuthSettings | null, { startedBy, rights }: JobRow): string | null {
  return rights && refusalOf(startedBy, rights, auth);
}

/** A gateway that reaches the job's broker is best, and then one that knows it. */
function fitness({ brokers, unreached }: Member, { broker }: JobRow): number {
  return Number(brokers.includes(broker)) * (unreached.includes(broker) ? 1 : 2);
}

/** Runs the work that outlasts a request. */
export class Jobs implements Part {
  readonly #parts: JobParts;
  readonly #kinds: JobKind[] = [];
  /** By id, from before each is stored until its end is. */
  readonly #runs = new Map<string, Promise<unknown>>();
  readonly #jobs = new Set<Job>();
  readonly #followers = new Map<Alarm, string>();
  readonly #alarm = new Alarm();
  readonly #stopping = new AbortController();
  #auth: AuthSettings | null;
  /** The settings before each reload that other gateways' jobs have not been checked against. */
  readonly #replaced: (AuthSettings | null)[] = [];

  constructor(parts: JobParts, auth: AuthSettings | null) {
    this.#parts = parts;
    this.#auth = auth;
  }

  /** Before the runner runs. */
  add<Kind extends JobKind>(kind: Kind): Kind {
    this.#kinds.push(kind);
    return kind;
  }

  /** Resolves once the job is stored as running. Null if the kind's table keeps it out. */
  start<Row extends JobRow, Prepared>(
    kind: JobKind<Row, Prepared>,
    { data, principal, needs, prepared }: NewJob<Row, Prepared>,
  ): Promise<Row | null> {
    const { id: startedBy, claimKeys } = principal;
    const [id, rights] = [randomId(16), { ...needs, ...(claimKeys && { claimKeys }) }];
    const beginning = kind.records.begin({ ...data, id, startedBy, rights, gateway: this.#parts.peers.self });
    const run = beginning.then(
      (row) => row && this.#execute(kind, row, prepared),
      // It may be stored all the same, and must not be resumed behind the back of a caller who got an error.
      () => this.#persist(id, () => kind.records.finish({ id, epoch: 0 }, UNCONFIRMED as Ending<Row>)),
    );
    this.#track(id, run);
    return beginning;
  }

  async cancel(kind: JobKind, id: string): Promise<void> {
    await kind.records.askToStop(id, { isCancelling: true });
    this.#alarm.ring();
    this.#parts.peers.tell(ASKED_TO_STOP, id);
  }

  /** Stops the jobs whose actors lose their rights by it: this gateway's at once, and the others' through the store. */
  reload(auth: AuthSettings | null): void {
    this.#replaced.push(this.#auth);
    this.#auth = auth;
    for (const job of this.#jobs) this.#checkRights(job);
    this.#alarm.ring();
  }

  /** The job as it is now, then after each change, up to its end. A slow reader skips to the newest. */
  follow<Row extends JobRow>(id: string, find: () => Promise<Row | null>): AsyncIterableIterator<Row> {
    const followers = this.#followers;
    return stoppable(async function* (signal) {
      const alarm = new Alarm();
      followers.set(alarm, id);
      try {
        for (let shown = ''; !signal.aborted; await alarm.wait(POLL_MS, signal)) {
          const row = await find();
          if (row && JSON.stringify(row) !== shown) yield row;
          if (row?.state !== 'RUNNING') return;
          shown = JSON.stringify(row);
        }
      } finally {
        followers.delete(alarm);
      }
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    const { peers, logger } = this.#parts;
    const alarm = this.#alarm;
    const hearing = [peers.hear(CHANGED, (id) => this.#wake(id)), peers.hear(ASKED_TO_STOP, () => alarm.ring())];
    signal.addEventListener('abort', () => this.#stopAll());
    await repeat({ name: 'looking after jobs', intervalMs: POLL_MS, alarm, logger, signal }, () => this.runOnce());
    this.#stopAll();
    await Promise.all(this.#runs.values());
    for (const stopHearing of hearing) stopHearing();
  }

  /** Brings this gateway's jobs up to date with their rows, and takes over those that no living gateway runs. */
  async runOnce(): Promise<void> {
    const replaced = [...this.#replaced];
    await attemptEach(this.#kinds, async (kind) =>
      attemptEach(await kind.records.running(), async (row) => {
        // Only a right that this gateway has seen go counts. It may not have been told yet of one that is new.
        const refusal = refusalUnder(this.#auth, row);
        if (refusal && replaced.some((auth) => !refusalUnder(auth, row))) {
          await kind.records.askToStop(row.id, { refusal });
          this.#parts.peers.tell(ASKED_TO_STOP, row.id);
        }
        for (const job of this.#jobs) if (job.row.id === row.id) job.checkRow(row);
        if (!this.#runs.has(row.id)) await this.#takeOver(kind, row);
      }),
    );
    this.#replaced.splice(0, replaced.length);
  }

  async #takeOver(kind: JobKind, row: JobRow): Promise<void> {
    const { peers } = this.#parts;
    const { self } = peers;
    if (row.gateway !== self) {
      // Read after the row, so that a gateway which has only just joined is not taken for dead.
      const members = await peers.members();
      const own = members.find(({ id }) => id === self);
      if (!own || members.some((each) => each.id === row.gateway || fitness(each, row) > fitness(own, row))) return;
    }
    const taken = !this.#stopping.signal.aborted && (await kind.records.takeOver(row, self));
    if (taken) this.#track(row.id, this.#execute(kind, taken));
  }

  /** Never rejects. */
  async #execute<Row extends JobRow, Prepared>(kind: JobKind<Row, Prepared>, row: Row, prepared?: Prepared) {
    const job = new Job(this.#parts, kind, row, () => this.#announce(row.id));
    const began = `${kind.name} ${row.epoch === 0 ? 'started' : 'taken over'}`;
    job.logger.info({ actor: row.startedBy, ...kind.logFields?.(row) }, began);
    this.#jobs.add(job);
    this.#checkRights(job);
    if (this.#stopping.signal.aborted) job.stop();
    const ending = await kind.run(job, prepared).catch((error: unknown) => kind.stopped(job, job.stopFor(error)));
    this.#jobs.delete(job);

    const { state, detail } = ending ?? {};
    job.logger[state === 'SUCCEEDED' ? 'info' : 'warn'](
      { state, detail, ...kind.logFields?.({ ...row, ...ending }) },
      `${kind.name} ${ending ? 'ended' : 'paused'}`,
    );
    await this.#persist(row.id, () => (ending ? kind.records.finish(row, { ...job.progress, ...ending }) : job.save()));
  }

  /** Until a job's end is stored it keeps others out, so that is tried for as long as the gateway runs. */
  #persist(id: string, save: () => Promise<void>): Promise<void> {
    return untilSaved(
      () => save().then(() => this.#announce(id)),
      (err) => this.#parts.logger.error({ err, job: id }, "saving a job's end failed"),
      this.#stopping.signal,
    );
  }

  #checkRights(job: Job): void {
    const refusal = refusalUnder(this.#auth, job.row);
    if (refusal) job.stop(new Stop('FAILED', refusal));
  }

  #stopAll(): void {
    this.#stopping.abort();
    for (const job of this.#jobs) job.stop();
  }

  #track(id: string, run: Promise<unknown>): void {
    this.#runs.set(id, run);
    void run.then(() => this.#runs.delete(id));
  }

  #announce(id: string): void {
    this.#wake(id);
    this.#parts.peers.tell(CHANGED, id);
  }

  #wake(id: string): void {
    for (const [alarm, followed] of this.#followers) if (followed === id) alarm.ring();
  }
}
