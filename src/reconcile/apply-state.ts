import { type Hazard, hazard } from '../model/hazard.ts';
import { CLAIMED, type Declared, isTap, noun, type Resource, type Status } from '../model/resource.ts';
import type { Observed, Step } from '../port/broker.ts';
import { resourceKind } from '../port/registry.ts';
import { planSteps, stepsToWanted } from './plan.ts';

/**
 * A tap's objects have names that nobody else uses, so what is found says everything. A divert or setting has the
 * operator's name, so what may be done to it on a node also depends on what Tapline has done there before.
 */
export interface ApplyState {
  resource: Resource;
  node: string;
  /** As `NodeStatus.applied`; null where Tapline has put nothing. */
  applied: number | null;
  /** A caller asked for this pass, which overrides `onDrift: REPORT`. */
  isAsked: boolean;
  /** The node took a write in this pass. */
  isWritten: boolean;
}

/** Both halves of a failover pair have one journal, and the one that was active last knows best. */
export function appliedOn({ nodes }: Status, node: string, identity: string | null): number | null {
  const same = nodes.filter((each) => each.node === node || (identity !== null && each.identity === identity));
  return same.find(({ applied, isStandby }) => applied !== undefined && !isStandby)?.applied ?? null;
}

function isMerged({ wanted }: Observed): boolean {
  return wanted.some((object) => object.isMerged);
}

/** Under a mere claim, an object that is just as specified is our write from before a crash. */
function isForeign({ resource, node, applied }: ApplyState, observed: Observed): boolean {
  const { wanted, found } = observed;
  if (isTap(resource) || isMerged(observed) || found.length === 0) return false;
  const wasMissing = resource.status.nodes.some(
    (each) => each.node === node && each.drift?.some(({ field }) => field === 'exists'),
  );
  if (wasMissing && found[0]?.anchor !== wanted[0]?.anchor) return true;
  return applied === null || (applied === CLAIMED && stepsToWanted(observed).length > 0);
}

export function hazardsOf(applyState: ApplyState, observed: Observed): Hazard[] {
  if (!isForeign(applyState, observed)) return observed.hazards;
  const { kind, name } = applyState.resource as Declared;
  const message = `The broker has the ${noun(kind)} ${JSON.stringify(name)}, which Tapline does not own. Choose another name, or take it over with ${resourceKind(kind).adoptedWith}.`;
  return [hazard('BLOCKING', 'NAME_TAKEN', message), ...observed.hazards];
}

/** What is still to be written. Nothing can show that a merged object exists or is gone, so each install or removal writes it once. */
export function stepsFor(applyState: ApplyState, observed: Observed): Step[] {
  const { resource, applied, isAsked, isWritten } = applyState;
  const { wanted, found } = observed;
  if (isTap(resource)) return resource.intent === 'present' ? stepsToWanted(observed) : planSteps([], found);
  if (isForeign(applyState, observed)) return [];
  if (resource.intent !== 'present') {
    return applied === null || (isMerged(observed) && isWritten) ? [] : planSteps([], found);
  }
  if (applied === resource.generation && !isAsked)
    return resource.spec.onDrift === 'REPAIR' ? stepsToWanted(observed) : [];
  if (!isMerged(observed) || isWritten) return stepsToWanted(observed);
  const isNew = applied === null || applied === CLAIMED;
  return wanted.map((object, index) =>
    isNew ? { action: 'create', object } : { action: 'update', object, found: found[index] ?? object },
  );
}

/** `applied`, once the node has been read back. */
export function appliedAfter(applyState: ApplyState, observed: Observed): number | null {
  if (isForeign(applyState, observed)) return null;
  if (stepsFor(applyState, observed).length > 0) return applyState.applied;
  return applyState.resource.intent === 'present' ? applyState.resource.generation : null;
}
