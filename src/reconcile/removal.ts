import { type Intent, type PlacedObject, placedObjects, type Resource } from '../model/resource.ts';
import { isSameObject } from './plan.ts';
import type { Reconciled } from './reconciler.ts';

export interface Removal {
  removed: PlacedObject[];
  /** Still on the broker, or on a node that cannot be read. */
  pending: PlacedObject[];
}

/** The record of a removal that has been asked for. An erasure under way stays one. */
export function asRemoved(resource: Resource, intent: Exclude<Intent, 'present'>): Resource {
  if (resource.intent !== 'present') return { ...resource, intent: resource.intent === 'erased' ? 'erased' : intent };
  return { ...resource, intent, status: { ...resource.status, state: 'REMOVING', detail: null, hazards: [] } };
}

export function removalOf({ resource, outcomes }: Reconciled): Removal {
  const removed = [...outcomes].flatMap(([node, { before, after }]) =>
    (before?.found ?? [])
      .filter((object) => !after?.found.some((left) => isSameObject(left, object)))
      .map(({ kind, name }) => ({ kind, name, node }))
      .toReversed(),
  );
  return { removed, pending: placedObjects(resource.status) };
}
