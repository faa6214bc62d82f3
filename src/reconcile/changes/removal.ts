import type { Hazard } from '../../model/hazard.ts';
import { type Intent, type PlacedObject, placedObjects, type Resource } from '../../model/resource.ts';
import { type EffectiveChange, effectiveChanges } from '../drift.ts';
import { isSameObject } from '../plan.ts';
import type { Reconciled } from '../reconciler.ts';
import { stillLive } from '../status/status.ts';

export interface Removal {
  removed: PlacedObject[];
  /** Still on the broker, or on a node that cannot be read. */
  pending: PlacedObject[];
  changes: EffectiveChange[];
  hazards: Hazard[];
}

/** The record of a removal that has been asked for. An erasure under way stays one. */
export function asRemoved<Kept extends Resource>(resource: Kept, intent: Exclude<Intent, 'present'>): Kept {
  if (resource.intent !== 'present') return { ...resource, intent: resource.intent === 'erased' ? 'erased' : intent };
  return { ...resource, intent, status: { ...resource.status, state: 'REMOVING', detail: null, hazards: [] } };
}

export function changesOf({ outcomes }: Reconciled): EffectiveChange[] {
  return [...outcomes].flatMap(([node, { before, after }]) => effectiveChanges(node, before, after));
}

export function removalOf(reconciled: Reconciled): Removal {
  const { resource, outcomes } = reconciled;
  const removed = [...outcomes].flatMap(([node, { before, after, isWritten, isReadBack }]) =>
    (before?.found ?? [])
      .filter((object) =>
        object.isMerged ? isWritten && isReadBack : !after?.found.some((left) => isSameObject(left, object)),
      )
      .map(({ kind, name }) => ({ kind, name, node }))
      .toReversed(),
  );
  const hazards = [...outcomes].flatMap(([node, outcome]) => stillLive(node, outcome));
  return { removed, pending: placedObjects(resource.status), changes: changesOf(reconciled), hazards };
}
