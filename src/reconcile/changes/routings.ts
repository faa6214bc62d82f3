import { Scope } from '../../access/grant.ts';
import { requireAccepted } from '../../model/confirmation.ts';
import { Failure } from '../../model/failure.ts';
import type { Principal } from '../../model/principal.ts';
import { type Declared, noun } from '../../model/resource.ts';
import { resourceKind } from '../../port/registry.ts';
import type { Plan } from '../../port/steps.ts';
import type { ResourceRecords } from '../../store/resources/resources.ts';
import { type ChangesParts, type Installed, installResource, planChange, removeResource } from './changes.ts';
import {
  partsWithin,
  requireNameWithin,
  requireRecordWithin,
  requireRunningWithin,
  requireSpecWithin,
} from './grant-checks.ts';
import type { Guards, InstallRequest } from './input.ts';
import { checkGeneration, type Draft, draftOf } from './record.ts';
import { asRemoved, type Removal } from './removal.ts';

export interface RoutingName extends Guards {
  broker: string;
  kind: Declared['kind'];
  name: string;
}

export async function requireOwned(records: ResourceRecords, wanted: RoutingName, scope: Scope): Promise<Declared> {
  const { broker, kind, name } = wanted;
  requireNameWithin(scope, wanted);
  const record = await records.routing(broker, kind, name);
  requireRecordWithin(scope, record);
  if (!record) {
    throw new Failure(
      'NOT_FOUND',
      `Tapline owns no ${noun(kind)} ${JSON.stringify(name)} on broker ${JSON.stringify(broker)}, and touches nothing else. \`ownedResources\` lists what it owns.`,
      { field: resourceKind(kind).nameField },
    );
  }
  checkGeneration(kind, record, wanted);
  return record;
}

/** What callers can do with the resources that they declare by name. */
export class Routings {
  readonly #parts: ChangesParts;
  readonly #scope: Scope;

  constructor(parts: ChangesParts, scope = Scope.EVERYTHING) {
    this.#parts = parts;
    this.#scope = scope;
  }

  within(scope: Scope): Routings {
    return new Routings(partsWithin(this.#parts, scope), scope);
  }

  async planInstall<Kept extends Declared>(request: InstallRequest<Kept>, actor: Principal): Promise<Plan> {
    return planChange(this.#parts, await this.#draft(request, actor));
  }

  async planRemoval(wanted: RoutingName): Promise<Plan> {
    return planChange(this.#parts, { next: await this.#removedRecord(wanted), existing: null });
  }

  install<Kept extends Declared>(request: InstallRequest<Kept>, actor: Principal): Promise<Installed<Kept>> {
    return installResource(this.#parts, request.input.broker, () => this.#draft(request, actor), actor);
  }

  async remove(wanted: RoutingName, actor: Principal): Promise<Removal> {
    // Before the broker's lock is taken, which is not for a caller who has nothing on it.
    requireNameWithin(this.#scope, wanted);
    // Like any other, it is recorded even if the broker cannot be asked.
    if (resourceKind(wanted.kind).isRemovalChecked) {
      const plan = await this.planRemoval(wanted).catch((error: unknown) =>
        error instanceof Failure ? null : Promise.reject(error),
      );
      requireAccepted(plan?.hazards ?? [], wanted.acceptHazards ?? []);
    }
    return removeResource(this.#parts, wanted.broker, () => this.#removedRecord(wanted), actor);
  }

  async #draft<Kept extends Declared>(
    { wanted, input, isAdopting = false }: InstallRequest<Kept>,
    actor: Principal,
  ): Promise<Draft<Kept>> {
    const { records, fleet } = this.#parts;
    requireSpecWithin(this.#scope, input.broker, wanted);
    const existing = await records.routing(input.broker, wanted.kind, wanted.name);
    requireRecordWithin(this.#scope, existing);
    await requireRunningWithin(this.#scope, fleet, { broker: input.broker, kind: wanted.kind, name: wanted.name });
    return { ...draftOf(wanted, input, existing as Kept | null, actor), isAdopting };
  }

  async #removedRecord(wanted: RoutingName): Promise<Declared> {
    const record = await requireOwned(this.#parts.records, wanted, this.#scope);
    await requireRunningWithin(this.#scope, this.#parts.fleet, record);
    // What was accepted for the install says nothing of what its removal may cost.
    const accepted = resourceKind(record.kind).isRemovalChecked && {
      acceptedHazards: [...new Set(wanted.acceptHazards)],
    };
    return { ...asRemoved(record, 'erased'), ...accepted };
  }
}
