import { Scope } from '../access/grant.ts';
import type { JobKind } from '../jobs/job.ts';
import { requireAccepted } from '../model/confirmation.ts';
import { Failure } from '../model/failure.ts';
import type { HazardCode } from '../model/hazard.ts';
import type { Maybe } from '../model/input.ts';
import { whole } from '../model/place.ts';
import type { Principal } from '../model/principal.ts';
import type { Restore, RestoreRecords } from '../store/restores.ts';
import type { Parts } from './parts.ts';
import { type PlanInput, type Preparation, prepareRestore, type RestorePlan } from './plan.ts';
import { FIRST_PROGRESS, restoreKind } from './run.ts';
import { noSuchBackup } from './sealed.ts';
import { checkVhost } from './target.ts';
import { requireWhole, visibleRecords } from './visible.ts';

interface RestoreInput extends PlanInput {
  digest: string;
  acceptHazards?: Maybe<readonly HazardCode[]>;
}

function busy(broker: string, cause: string): Failure {
  const message = `${cause} on broker ${JSON.stringify(broker)}, which takes one at a time. Plan again once it has ended.`;
  return new Failure('CONFLICT', message, { field: 'broker' });
}

export class Restores {
  readonly records: Pick<RestoreRecords, 'find' | 'list' | 'count' | 'report' | 'countReport'>;
  readonly #parts: Parts;
  readonly #scope: Scope;
  readonly #kind: JobKind<Restore, Preparation>;

  constructor(parts: Parts, scope = Scope.EVERYTHING, kind = parts.jobs.add(restoreKind(parts))) {
    const all = parts.store.restores;
    this.records = {
      ...visibleRecords(all, scope),
      report: all.report.bind(all),
      countReport: all.countReport.bind(all),
    };
    this.#parts = parts;
    this.#scope = scope;
    this.#kind = kind;
  }

  within(scope: Scope): Restores {
    return new Restores(this.#parts, scope, this.#kind);
  }

  async plan(input: PlanInput): Promise<RestorePlan> {
    await this.#requireCovered(input);
    return (await this.#parts.limit(() => prepareRestore(this.#parts, input))).plan;
  }

  /** Resolves once the restore is stored as running. A refusal writes nothing, to the store or the broker. */
  async start(input: RestoreInput, principal: Principal): Promise<Restore> {
    const { store, limit, jobs } = this.#parts;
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

    const number = (last?.number ?? 0) + 1;
    const restore = await jobs.start(this.#kind, {
      data: { number, backupId: backup.id, broker, vhost, mode, force, digest, progress: FIRST_PROGRESS },
      principal,
      // The grant has to cover the target, and where the backup was taken: for an upload, a broker that no grant names.
      needs: { role: 'admin', places: [whole(broker, vhost), whole(backup.broker ?? '', backup.vhost)] },
      prepared: preparation,
    });
    if (!restore) throw busy(broker, 'Another restore has just started');
    return restore;
  }

  /** The restore as it is now, then after each change, up to its end. A slow reader skips to the newest. */
  async follow(id: string): Promise<AsyncIterableIterator<Restore>> {
    if (await this.records.find(id)) return this.#parts.jobs.follow(id, () => this.records.find(id));
    throw new Failure('NOT_FOUND', 'No restore has this id. `restores` lists them.', { field: 'id' });
  }

  async #requireCovered(input: PlanInput): Promise<void> {
    const [{ fleet, store }, scope] = [this.#parts, this.#scope];
    if (!scope.isNarrowed) return;
    const broker = fleet.within(scope).require(input.broker);
    const backup = await visibleRecords(store.backups, scope).find(input.backup);
    if (!backup) throw noSuchBackup('backup');
    requireWhole(scope, { broker, vhost: backup.vhost === null ? null : (checkVhost(input.vhost) ?? backup.vhost) });
  }
}
