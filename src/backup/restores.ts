import { once } from 'node:events';
import { Scope } from '../access/grant.ts';
import { attemptEach } from '../model/attempts.ts';
import type { Restore } from '../model/backup.ts';
import { requireAccepted } from '../model/confirmation.ts';
import { Failure } from '../model/failure.ts';
import type { HazardCode } from '../model/hazard.ts';
import type { Maybe } from '../model/input.ts';
import type { Principal } from '../model/principal.ts';
import { randomId } from '../model/random-id.ts';
import { Alarm, pause, stoppable } from '../model/waiting.ts';
import type { RestoreRecords } from '../store/restores.ts';
import { INTERRUPTED } from './ending.ts';
import type { Parts } from './parts.ts';
import { type PlanInput, prepareRestore, type RestorePlan } from './plan.ts';
import { FIRST_PROGRESS, Run } from './run.ts';
import { checkVhost } from './target.ts';
import { noSuchBackup } from './vault.ts';
import { requireWhole, visibleRecords } from './visible.ts';

export interface RestoreInput extends PlanInput {
  digest: string;
  acceptHazards?: Maybe<readonly HazardCode[]>;
}

const POLL_MS = 1000;
const TOPIC = 'restore';

function busy(broker: string, cause: string): Failure {
  const message = `${cause} on broker ${JSON.stringify(broker)}, which takes one at a time. Plan again once it has ended.`;
  return new Failure('CONFLICT', message, { field: 'broker' });
}

export class Restores {
  readonly records: Pick<RestoreRecords, 'find' | 'list' | 'count' | 'report' | 'countReport'>;
  readonly #parts: Parts;
  readonly #scope: Scope;
  /** By id, from before each is stored. */
  readonly #runs: Map<string, Promise<unknown>>;
  readonly #followers: Map<Alarm, string>;
  #watching: Promise<void> | undefined;

  constructor(parts: Parts, scope = Scope.EVERYTHING, shared?: Restores) {
    const all = parts.store.restores;
    this.records = {
      ...visibleRecords(all, scope),
      report: all.report.bind(all),
      countReport: all.countReport.bind(all),
    };
    this.#parts = parts;
    this.#scope = scope;
    this.#runs = shared ? shared.#runs : new Map();
    this.#followers = shared ? shared.#followers : new Map();
  }

  within(scope: Scope): Restores {
    return new Restores(this.#parts, scope, this);
  }

  async plan(input: PlanInput): Promise<RestorePlan> {
    await this.#requireCovered(input);
    return (await this.#parts.limit(() => prepareRestore(this.#parts, input))).plan;
  }

  /** Resolves once the restore is stored as running. A refusal writes nothing, to the store or the broker. */
  async start(input: RestoreInput, principal: Principal): Promise<Restore> {
    const { store, limit, peers } = this.#parts;
    await this.#requireCovered(input);
    const [last] = await store.restores.list({ broker: input.broker }, { before: undefined, limit: 1 });
    if (last?.state === 'RUNNING') throw busy(last.broker, `Restore ${last.id} is running`);
    const preparation = await limit(() => prepareRestore(this.#parts, input));
    const { backup, broker, vhost, mode, force, digest, hazards } = preparation.plan;
    if (digest !== input.digest) {
      throw new Failure(
        'CONFLICT',
        'The plan with this digest no longer holds: the broker has changed, or the backup, target or mode is another. Plan again, and read the new plan.',
        { field: 'digest', hazards },
      );
    }
    requireAccepted(hazards, input.acceptHazards ?? []);

    const id = randomId(16);
    const beginning = store.restores.begin({
      ...{ id, turn: (last?.turn ?? 0) + 1, backupId: backup.id, broker, vhost, mode, force, digest },
      ...{ progress: FIRST_PROGRESS, startedAt: new Date(), startedBy: principal.id, gateway: peers.self },
    });
    const run = beginning.then(
      (begun) => begun && new Run(this.#parts, begun, () => this.#announce(id)).carryOut(preparation),
      () => undefined,
    );
    this.#runs.set(id, run);
    void run.then(() => this.#runs.delete(id));
    const restore = await beginning;
    if (!restore) throw busy(broker, 'Another restore has just started');
    return restore;
  }

  /** Marks as interrupted those that no living gateway runs. */
  async closeAbandoned(): Promise<void> {
    const { store, peers, logger } = this.#parts;
    const others = (await store.restores.running()).filter(({ id }) => !this.#runs.has(id));
    if (others.length === 0) return;
    // Asked second, so that a gateway which has only just joined is not taken for dead.
    const living = await peers.living();
    await attemptEach(others, async (running) => {
      const { id, broker, gateway } = running;
      // One of our own that we do not run was stored without our hearing of it.
      const isRun = gateway !== peers.self && living.includes(gateway);
      if (isRun || !(await store.restores.abandon(running, INTERRUPTED))) return;
      logger.warn({ restore: id, broker }, 'a restore was interrupted');
      this.#announce(id);
    });
  }

  /** Keeps up with the other gateways until this one stops. */
  watch(): void {
    this.#watching ??= this.#watch();
  }

  /** The restore as it is now, then after each change, up to its end. A slow reader skips to the newest. */
  async follow(id: string): Promise<AsyncIterableIterator<Restore>> {
    if (await this.records.find(id)) return stoppable((signal) => this.#changes(id, signal));
    throw new Failure('NOT_FOUND', 'No restore has this id. `restores` lists them.', { field: 'id' });
  }

  /** Resolves once the gateway is stopping and every restore has recorded how it ended. */
  async stopped(): Promise<void> {
    const { signal } = this.#parts;
    if (!signal.aborted) await once(signal, 'abort');
    await Promise.all([this.#watching, ...this.#runs.values()]);
  }

  async #requireCovered(input: PlanInput): Promise<void> {
    const [{ fleet, store }, scope] = [this.#parts, this.#scope];
    if (!scope.isNarrowed) return;
    const broker = fleet.within(scope).require(input.broker);
    const backup = await visibleRecords(store.backups, scope).find(input.backup);
    if (!backup) throw noSuchBackup('backup');
    requireWhole(scope, { broker, vhost: backup.vhost === null ? null : (checkVhost(input.vhost) ?? backup.vhost) });
  }

  async #watch(): Promise<void> {
    const { peers, logger, signal } = this.#parts;
    const stopHearing = peers.hear(TOPIC, (id) => this.#wake(id));
    for (await pause(POLL_MS, signal); !signal.aborted; await pause(POLL_MS, signal)) {
      await this.closeAbandoned().catch((err: unknown) =>
        logger.warn({ err }, 'looking for interrupted restores failed'),
      );
    }
    stopHearing();
  }

  #announce(id: string): void {
    this.#wake(id);
    this.#parts.peers.tell(TOPIC, id);
  }

  #wake(id: string): void {
    for (const [alarm, followed] of this.#followers) if (followed === id) alarm.ring();
  }

  async *#changes(id: string, signal: AbortSignal): AsyncGenerator<Restore, void> {
    const alarm = new Alarm();
    this.#followers.set(alarm, id);
    try {
      for (let shown = ''; !signal.aborted; await alarm.wait(POLL_MS, signal)) {
        const restore = await this.records.find(id);
        if (restore && JSON.stringify(restore) !== shown) yield restore;
        if (restore?.state !== 'RUNNING') return;
        shown = JSON.stringify(restore);
      }
    } finally {
      this.#followers.delete(alarm);
    }
  }
}
