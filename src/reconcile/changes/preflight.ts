import { maskHazards } from '../../message/mask/spec.ts';
import { Failure } from '../../model/failure.ts';
import { type HazardCode, hazard, unaccepted } from '../../model/hazard.ts';
import { isTap, type Resource } from '../../model/resource.ts';
import type { Broker, Observed, ResourceFacet } from '../../port/broker.ts';
import { activeNodes, type Inspection } from '../../port/fleet.ts';
import { type Plan, plannedOn } from '../../port/steps.ts';
import { appliedOn, hazardsOf, stepsFor } from '../apply-state.ts';
import { planSteps } from '../plan.ts';
import { distinctHazards } from '../status/status.ts';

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

/** What recording this resource would do to its broker, and what speaks against it. Writes nothing. */
export async function preflight(
  broker: Broker,
  inspection: Inspection,
  resource: Resource,
  previous: Resource | null = null,
): Promise<Plan> {
  const facet = usableFacet(broker);
  const isInstall = resource.intent === 'present';
  const invalid = isInstall ? facet.validate(resource) : [];
  if (invalid.length > 0) return { steps: [], hazards: invalid };

  const plans = await Promise.all(
    activeNodes(broker, inspection).map(async (node) => {
      const observe = async (acceptedHazards: HazardCode[]): Promise<Observed> => {
        const { byResource } = await facet.observe(node, [{ ...resource, acceptedHazards }]);
        const observed = byResource.get(resource.id) as Observed;
        if (observed.failure) throw observed.failure;
        return observed;
      };
      const [asked, obstacles] = await Promise.all([
        observe(resource.acceptedHazards),
        facet.preflight(node, resource, previous),
      ]);
      // What is wanted can depend on what is accepted, and the plan is of the change that accepting would run.
      const open = unaccepted(asked.hazards, resource.acceptedHazards).map(({ code }) => code);
      const observed = open.length > 0 ? await observe([...resource.acceptedHazards, ...open]) : asked;
      const identity = inspection.nodes.find(({ name }) => name === node)?.identity ?? null;
      const applyState = {
        resource,
        node,
        applied: appliedOn(resource.status, node, identity),
        isAsked: true,
        isWritten: false,
      };
      const outgoing = observed.wanted.filter(({ isOutgoing }) => isOutgoing && isInstall);
      const steps = [...stepsFor(applyState, observed), ...planSteps([], outgoing)].map((step) =>
        plannedOn(node, step),
      );
      if (isInstall) return { steps, hazards: [...obstacles, ...hazardsOf(applyState, observed)] };
      return {
        steps,
        hazards: steps.length > 0 ? [...obstacles, ...(observed.effective ? [MAY_STAY_LIVE] : [])] : [],
      };
    }),
  );
  const maskOf = (each: Resource | null) => (each && isTap(each) ? each.spec.mask : undefined);
  const ofMask = isInstall ? maskHazards(maskOf(previous), maskOf(resource)) : [];
  return {
    steps: plans.flatMap(({ steps }) => steps),
    hazards: [...ofMask, ...distinctHazards(plans.flatMap(({ hazards }) => hazards))],
  };
}
