import { maskHazards } from '../../message/mask/spec.ts';
import { Failure } from '../../model/failure.ts';
import { type Hazard, hazard, unaccepted } from '../../model/hazard.ts';
import { isTap, type Resource } from '../../model/resource.ts';
import type { Broker, Observed, ResourceFacet } from '../../port/broker.ts';
import { activeNodes, type Inspection } from '../../port/fleet.ts';
import type { NodeView } from '../../port/health.ts';
import { type Plan, plannedOn } from '../../port/steps.ts';
import { type ApplyState, appliedOn, hazardsOf, stepsFor } from '../apply-state.ts';
import { planSteps } from '../plan.ts';
import { distinctHazards } from '../status/status.ts';
import type { Draft } from './record.ts';

const MAY_STAY_LIVE = hazard(
  'NOTICE',
  'STILL_LIVE',
  'Wider matches apply again. If broker.xml has this very match, the present values stay live until the next reload or restart.',
);

export function usableFacet(broker: Broker): ResourceFacet {
  if (broker.resources) return broker.resources;
  throw new Failure('UNSUPPORTED', `Nothing can be installed on ${broker.kind} brokers by this version of Tapline.`, {
    field: 'broker',
  });
}

/** How a draft's resource stands on one node. */
export interface Seen {
  applyState: ApplyState;
  observed: Observed;
}

/** One observation serves them all. */
export async function observeOn(
  facet: ResourceFacet,
  { name: node, identity }: NodeView,
  resources: readonly Resource[],
): Promise<Seen[]> {
  const { byResource } = await facet.observe(node, resources);
  // What is wanted can depend on what is accepted, and the plan is of the change that accepting would run.
  const accepting = resources.flatMap((resource) => {
    const open = unaccepted((byResource.get(resource.id) as Observed).hazards, resource.acceptedHazards);
    const acceptedHazards = [...resource.acceptedHazards, ...open.map(({ code }) => code)];
    return open.length > 0 ? { ...resource, acceptedHazards } : [];
  });
  const again = accepting.length > 0 ? (await facet.observe(node, accepting)).byResource : null;
  return resources.map((resource) => ({
    observed: (again?.get(resource.id) ?? byResource.get(resource.id)) as Observed,
    applyState: {
      resource,
      node,
      applied: appliedOn(resource.status, node, identity),
      isAsked: true,
      isWritten: false,
    },
  }));
}

export function activeViews(broker: Broker, inspection: Inspection): NodeView[] {
  const active = activeNodes(broker, inspection);
  return inspection.nodes.filter(({ name }) => active.includes(name));
}

function planOn({ applyState, observed }: Seen, obstacles: Hazard[]): Plan {
  if (observed.failure) throw observed.failure;
  const isInstall = applyState.resource.intent === 'present';
  const outgoing = observed.wanted.filter(({ isOutgoing }) => isOutgoing && isInstall);
  const steps = [...stepsFor(applyState, observed), ...planSteps([], outgoing)].map((step) =>
    plannedOn(applyState.node, step),
  );
  if (isInstall) return { steps, hazards: [...obstacles, ...hazardsOf(applyState, observed)] };
  return { steps, hazards: steps.length > 0 ? [...obstacles, ...(observed.effective ? [MAY_STAY_LIVE] : [])] : [] };
}

/** The plan for a resource that has been observed on each active node. */
export async function planOf(facet: ResourceFacet, { next, existing }: Draft, seen: readonly Seen[]): Promise<Plan> {
  const plans = await Promise.all(
    seen.map(async (each) => planOn(each, await facet.preflight(each.applyState.node, next, existing))),
  );
  const maskOf = (each: Resource | null) => (each && isTap(each) ? each.spec.mask : undefined);
  const ofMask = next.intent === 'present' ? maskHazards(maskOf(existing), maskOf(next)) : [];
  return {
    steps: plans.flatMap(({ steps }) => steps),
    hazards: [...ofMask, ...distinctHazards(plans.flatMap(({ hazards }) => hazards))],
  };
}

/** What recording this resource would do to its broker, and what speaks against it. Writes nothing. */
export async function preflight(
  broker: Broker,
  inspection: Inspection,
  next: Resource,
  existing: Resource | null = null,
): Promise<Plan> {
  const facet = usableFacet(broker);
  const invalid = next.intent === 'present' ? facet.validate(next) : [];
  if (invalid.length > 0) return { steps: [], hazards: invalid };
  const seen = await Promise.all(activeViews(broker, inspection).map((view) => observeOn(facet, view, [next])));
  return planOf(facet, { next, existing }, seen.flat());
}
