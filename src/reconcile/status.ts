import { type Hazard, unaccepted } from '../model/hazard.ts';
import type { NodeView } from '../model/health.ts';
import type { NodeStatus, Resource, ResourceState, Status } from '../model/resource.ts';
import { type Outcome, stepsFor } from './converge.ts';

type Verdict = Pick<NodeStatus, 'state' | 'detail'>;

export function distinctHazards(hazards: readonly Hazard[]): Hazard[] {
  return [...new Map(hazards.map((hazard) => [hazard.message, hazard])).values()];
}

function unknown(resource: Resource, last: NodeStatus | undefined, why: string): Verdict {
  if (resource.intent !== 'present') {
    return last?.state === 'STOPPED'
      ? last
      : { state: 'REMOVING', detail: `Removal goes on when the node can be read. ${why}` };
  }
  const wasInPlace = last !== undefined && last.objects.length > 0;
  return { state: wasInPlace ? 'DEGRADED' : 'PENDING', detail: `Its state there is unknown. ${why}` };
}

function verdict(
  { resource, after, failure, captureProblem, isDrained }: Outcome,
  last: NodeStatus | undefined,
): Verdict {
  const isUnfinished = !after || stepsFor(resource, after).length > 0;
  if (failure && isUnfinished) {
    if (failure.code === 'BROKER_UNREACHABLE' || !after) return unknown(resource, last, failure.message);
    return { state: resource.intent === 'present' ? 'FAILED' : 'REMOVING', detail: failure.message };
  }
  if (resource.intent !== 'present') {
    const isClean = !isUnfinished && (isDrained || resource.intent === 'erased');
    return isClean ? { state: 'STOPPED', detail: null } : { state: 'REMOVING', detail: captureProblem };
  }
  const hazards = unaccepted(after?.hazards ?? [], resource.acceptedHazards).map(({ message }) => message);
  if (isUnfinished && hazards.length === 0) {
    return { state: 'PENDING', detail: 'The broker keeps changing; the next pass goes on.' };
  }
  const detail = [...hazards, captureProblem].filter(Boolean).join(' ');
  return detail ? { state: 'DEGRADED', detail } : { state: 'READY', detail: null };
}

function nodeStatus(
  resource: Resource,
  view: NodeView,
  views: readonly NodeView[],
  outcome: Outcome | undefined,
): NodeStatus {
  const last = resource.status.nodes.find(({ node }) => node === view.name);
  const known = { node: view.name, identity: view.identity ?? last?.identity ?? null };
  if (outcome) {
    const objects = outcome.after?.found.map(({ kind, name }) => ({ kind, name })) ?? last?.objects ?? [];
    const { state, detail } = verdict(outcome, last);
    return { ...known, state, detail, objects, ...(outcome.isDrained && { isDrained: true }) };
  }
  if (views.some(({ active, identity }) => active && identity === known.identity)) {
    return { ...known, state: 'PENDING', detail: null, objects: [], isStandby: true };
  }
  // Nothing was put on a node that has never answered; if a crash hid a write, the sweep finds it.
  if (resource.intent !== 'present' && known.identity === null && views.some(({ active }) => active)) {
    return { ...known, state: 'STOPPED', detail: null, objects: [] };
  }
  const { state, detail } = unknown(resource, last, view.health.detail ?? 'The node is not active.');
  return { ...last, ...known, state, detail, objects: last?.objects ?? [] };
}

/** Nodes that left the configuration with objects on them. They are listed, but do not decide the state. */
function departedNodes({ status }: Resource, current: readonly NodeStatus[]): NodeStatus[] {
  const detail = 'It is no longer in the configuration, so whatever is on it stays there.';
  return status.nodes
    .filter(
      (last) =>
        last.objects.length > 0 && !current.some((now) => now.node === last.node || now.identity === last.identity),
    )
    .map((last) => ({ ...last, state: 'FAILED', detail }));
}

function overall({ intent }: Resource, states: readonly ResourceState[]): ResourceState {
  if (intent !== 'present') return states.every((state) => state === 'STOPPED') ? 'STOPPED' : 'REMOVING';
  const [first = 'PENDING'] = states;
  return states.every((state) => state === first) ? first : 'DEGRADED';
}

/** A resource's status after a pass. `outcomes` has the active nodes, by name. */
export function statusAfter(
  resource: Resource,
  views: readonly NodeView[],
  outcomes: ReadonlyMap<string, Outcome>,
): Status {
  const nodes = views.map((view) => nodeStatus(resource, view, views, outcomes.get(view.name)));
  // A standby answers for itself only while no node is active.
  const answering = outcomes.size > 0 ? nodes.filter(({ isStandby }) => !isStandby) : nodes;
  const departed = departedNodes(resource, nodes);
  const details = [...answering, ...departed].flatMap(({ node, detail }) =>
    detail ? [`Node ${node}: ${detail}`] : [],
  );
  const footprints = [...outcomes.values()].flatMap(({ after }) => after ?? []);
  const hazards = footprints.length > 0 ? footprints.flatMap((each) => each.hazards) : resource.status.hazards;
  return {
    state: overall(
      resource,
      answering.map(({ state }) => state),
    ),
    detail: details.join(' ') || null,
    hazards: resource.intent === 'present' ? distinctHazards(hazards) : [],
    nodes: [...nodes, ...departed],
  };
}

/** For a resource whose broker Tapline will not, or cannot, use at all. */
export function strandedStatus({ status }: Resource, detail: string): Status {
  return { ...status, state: 'FAILED', detail };
}
