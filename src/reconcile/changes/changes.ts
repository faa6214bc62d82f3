import { requireAccepted } from '../../model/confirmation.ts';
import { Failure } from '../../model/failure.ts';
import type { Hazard } from '../../model/hazard.ts';
import type { Principal } from '../../model/principal.ts';
import { CLAIMED, type Declared, isTap, type NodeStatus, noun, type Resource, WRITTEN } from '../../model/resource.ts';
import type { Fleet, Inspection } from '../../port/fleet.ts';
import type { Plan } from '../../port/steps.ts';
import type { ResourceRecords } from '../../store/resources/resources.ts';
import { appliedOn } from '../apply-state.ts';
import type { EffectiveChange } from '../drift.ts';
import type { Reconciled, Reconciler } from '../reconciler.ts';
import { preflight } from './preflight.ts';
import type { Draft } from './record.ts';
import { asRemoved, changesOf, type Removal, removalOf } from './removal.ts';

// Every install and removal: check, record the intent, then make one pass.

export interface ChangesParts {
  fleet: Fleet;
  records: ResourceRecords;
  reconciler: Reconciler;
  /** Has the broker's loop take a fresh look. */
  wake(broker: string): void;
}

export interface Installed<Kept extends Resource> {
  resource: Kept;
  hazards: Hazard[];
  changes: EffectiveChange[];
}

/** The record, with `applied` set on each active node where it has none. */
export function claimed<Kept extends Declared>(resource: Kept, inspection: Inspection, applied: number): Kept {
  const { status, kind, name } = resource;
  const claims = inspection.nodes
    .filter((view) => view.active && appliedOn(status, view.name, view.identity) === null)
    .map(
      ({ name: node, identity }): NodeStatus => ({
        node,
        identity,
        state: 'PENDING',
        detail: null,
        objects: [{ kind, name }],
        applied,
      }),
    );
  const others = status.nodes.filter(({ node }) => !claims.some((claim) => claim.node === node));
  return { ...resource, status: { ...status, nodes: [...others, ...claims] } };
}

export function recordOf({ next, isAdopting }: Draft, inspection: Inspection): Resource {
  if (!isAdopting || isTap(next)) return next;
  const wasOurs = next.status.nodes.some(({ applied }) => applied !== undefined);
  return { ...claimed(next, inspection, WRITTEN), adoptedAt: wasOurs ? next.adoptedAt : new Date() };
}

/** A write that the broker turned down, as opposed to one that may work at the next pass. */
function rejection({ resource, outcomes }: Reconciled): Failure | null {
  const failed = resource.status.nodes.find(({ node, state }) => state === 'FAILED' && outcomes.has(node));
  return (failed && outcomes.get(failed.node)?.failure) ?? null;
}

/** The record that undoes a rejected install. Where the write was refused, what has the name is not ours to remove. */
function undoing({ resource }: Reconciled, existing: Resource | null): Resource {
  const nodes = resource.status.nodes.map(({ applied, ...node }) => {
    if (applied === undefined || (applied === CLAIMED && node.state === 'FAILED')) return node;
    // A rejected replace may have got half way.
    return { ...node, applied: node.state === 'FAILED' ? WRITTEN : applied };
  });
  const { highestNumber } = resource.status;
  if (existing && isTap(existing))
    return { ...existing, status: { ...existing.status, ...(highestNumber && { highestNumber }) } };
  // What was accepted for the install says nothing of what its removal may cost.
  const restored = existing ?? { ...asRemoved(resource, 'erased'), ...(!isTap(resource) && { acceptedHazards: [] }) };
  return { ...restored, status: { ...restored.status, nodes } };
}

/** As it was read back. */
export function describeUndoing({ resource, outcomes }: Reconciled): string {
  const { kind, intent, generation, status } = resource;
  if (intent !== 'present')
    return status.state === 'STOPPED' ? 'The install was undone.' : 'The install is being undone.';
  const isWhole = status.nodes.every(
    ({ node, applied, drift }) => !outcomes.has(node) || (applied === generation && !drift),
  );
  return isWhole
    ? `The ${noun(kind)} stays as it was.`
    : `Its earlier spec is recorded, but not yet back. ${status.detail}`;
}

export async function planChange({ fleet }: ChangesParts, draft: Draft): Promise<Plan> {
  const broker = fleet.require(draft.next.broker);
  const inspection = await fleet.inspect(broker);
  return preflight(broker, inspection, recordOf(draft, inspection), draft.existing);
}

/** `draft` is called under the broker's lock, so that two installs of one name see each other. */
export async function installResource<Kept extends Resource>(
  { fleet, records, reconciler }: ChangesParts,
  brokerName: string,
  draft: () => Promise<Draft<Kept>>,
  actor: Principal,
): Promise<Installed<Kept>> {
  const broker = fleet.require(brokerName);
  const inspection = await fleet.inspect(broker);
  return reconciler.exclusively(broker.name, async () => {
    const drafted = await draft();
    const { existing } = drafted;
    const next = recordOf(drafted, inspection);
    const { hazards } = await preflight(broker, inspection, next, existing);
    requireAccepted(hazards, next.acceptedHazards);

    const record = isTap(next) ? next : claimed(next, inspection, CLAIMED);
    await (existing ? records.replace(record) : records.create(record));
    const reconciled = await reconciler.reconcile(record, inspection, actor.id);
    const rejected = rejection(reconciled);
    if (!rejected) return { resource: reconciled.resource as Kept, hazards, changes: changesOf(reconciled) };

    if (drafted.isAdopting && !existing) {
      await reconciler.forget(reconciled.resource);
      throw new Failure(rejected.code, `${rejected.message} It was not adopted.`, { hazards });
    }
    const restored = undoing(reconciled, existing);
    await records.replace(restored);
    const undone = await reconciler.reconcile(restored, inspection, actor.id);
    throw new Failure(rejected.code, `${rejected.message} ${describeUndoing(undone)}`, { hazards });
  });
}

/** `draft` gives the record of the removal, under the broker's lock. It is recorded whether or not the broker answers. */
export async function removeResource(
  { fleet, records, reconciler, wake }: ChangesParts,
  brokerName: string,
  draft: () => Promise<Resource>,
  actor: Principal,
): Promise<Removal> {
  const broker = fleet.find(brokerName);
  const inspection = broker ? await fleet.inspectOrLast(broker) : null;
  return reconciler.exclusively(brokerName, async () => {
    const record = await draft();
    await records.replace(record);
    const reconciled = await reconciler.reconcile(record, inspection, actor.id);
    if (reconciled.resource.status.state === 'REMOVING') wake(brokerName);
    return removalOf(reconciled);
  });
}
