import { type Hazard, hazard, unaccepted } from '../../model/hazard.ts';
import {
  type Drift,
  isTap,
  type NodeStatus,
  type Resource,
  type ResourceState,
  type Status,
} from '../../model/resource.ts';
import type { NodeView } from '../../port/health.ts';
import { appliedAfter, appliedOn, hazardsOf, stepsFor } from '../apply-state.ts';
import type { Outcome } from '../converge.ts';
import { describeDrift, driftOf, effectiveChanges } from '../drift.ts';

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

/** Artemis answers the removal of a match that broker.xml has too, and leaves the values in memory. */
export function stillLive(node: string, { resource, isWritten, isReadBack, before, after }: Outcome): Hazard[] {
  if (resource.intent === 'present' || !isWritten || !isReadBack || !after?.effective) return [];
  if (driftOf(node, after).length > 0 || effectiveChanges(node, before, after).length > 0) return [];
  const message = `The entry for ${JSON.stringify(resource.name)} is removed, but node ${node} still shows its values. If broker.xml has the same match, they stay live until the next reload or restart, when the file's take over. Otherwise a wider match gives the same values.`;
  return [hazard('NOTICE', 'STILL_LIVE', message)];
}

function verdict(node: string, outcome: Outcome, drift: readonly Drift[], last: NodeStatus | undefined): Verdict {
  const { resource, after, isReadBack, failure, captureProblem, isDrained } = outcome;
  const isUnfinished = !after || !isReadBack || stepsFor(outcome, after).length > 0;
  if (failure && isUnfinished) {
    if (failure.code === 'BROKER_UNREACHABLE' || !after) return unknown(resource, last, failure.message);
    return { state: resource.intent === 'present' ? 'FAILED' : 'REMOVING', detail: failure.message };
  }
  if (resource.intent !== 'present') {
    if (isUnfinished || !(isDrained || resource.intent === 'erased'))
      return { state: 'REMOVING', detail: captureProblem };
    return { state: 'STOPPED', detail: stillLive(node, outcome)[0]?.message ?? null };
  }
  const hazards = unaccepted(after ? hazardsOf(outcome, after) : [], resource.acceptedHazards).map(
    ({ message }) => message,
  );
  if (isUnfinished && hazards.length === 0) {
    return { state: 'PENDING', detail: 'The broker keeps changing; the next pass goes on.' };
  }
  const drifted = drift.length > 0 && !isTap(resource) && describeDrift(drift);
  const detail = [drifted, ...hazards, captureProblem].filter(Boolean).join(' ');
  if (detail) return { state: 'DEGRADED', detail };
  // Nothing is wrong with a resource that waits for its source, but a misspelt name looks just the same.
  return { state: 'READY', detail: after?.hazards.find(({ code }) => code === 'SOURCE_MISSING')?.message ?? null };
}

function seenStatus(
  node: string,
  outcome: Outcome,
  last: NodeStatus | undefined,
): Omit<NodeStatus, 'node' | 'identity'> {
  const { resource } = outcome;
  const observed = outcome.isReadBack ? outcome.after : null;
  const applied = observed ? appliedAfter(outcome, observed) : outcome.applied;
  const isInPlace = resource.intent === 'present' && applied === resource.generation;
  const drift = !isInPlace ? [] : observed ? driftOf(node, observed) : (last?.drift ?? []);
  const found = isTap(resource) || applied !== null ? outcome.after?.found : [];
  const { state, detail } = verdict(node, outcome, drift, last);
  return {
    state,
    detail,
    objects: found?.map(({ kind, name }) => ({ kind, name })) ?? last?.objects ?? [],
    ...(applied !== null && { applied }),
    ...(drift.length > 0 && { drift }),
    ...(outcome.isDrained && { isDrained: true }),
  };
}

function nodeStatus(
  resource: Resource,
  view: NodeView,
  views: readonly NodeView[],
  outcome: Outcome | undefined,
): NodeStatus {
  const last = resource.status.nodes.find(({ node }) => node === view.name);
  const known = { node: view.name, identity: view.identity ?? last?.identity ?? null };
  if (outcome) return { ...known, ...seenStatus(view.name, outcome, last) };
  if (views.some(({ active, identity }) => active && identity === known.identity)) {
    return { ...known, state: 'PENDING', detail: null, objects: [], isStandby: true };
  }
  // No tap was put on a node that has never answered; if a crash hid a write, the sweep finds it.
  const isUntouched = isTap(resource)
    ? known.identity === null && views.some(({ active }) => active)
    : appliedOn(resource.status, view.name, known.identity) === null;
  if (resource.intent !== 'present' && isUntouched) {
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
  const seen = [...outcomes.values()].flatMap((outcome) => (outcome.after ? [hazardsOf(outcome, outcome.after)] : []));
  const hazards = seen.length > 0 ? seen.flat() : resource.status.hazards;
  const repaired = nodes.flatMap(
    ({ node, drift }) => (outcomes.get(node)?.isWritten && !drift && outcomes.get(node)?.drift) || [],
  );
  const lastRepair =
    repaired.length > 0 ? { at: new Date().toISOString(), drift: repaired } : resource.status.lastRepair;
  const highestNumber = Math.max(
    ...[{ resource }, ...outcomes.values()].map((each) => each.resource.status.highestNumber ?? 0),
  );
  return {
    state: overall(
      resource,
      answering.map(({ state }) => state),
    ),
    detail: details.join(' ') || null,
    hazards: resource.intent === 'present' ? distinctHazards(hazards) : [],
    nodes: [...nodes, ...departed],
    ...(lastRepair && { lastRepair }),
    ...(highestNumber > 0 && { highestNumber }),
  };
}

/** For a resource whose broker Tapline will not, or cannot, use at all. */
export function failedStatus({ status }: Resource, detail: string): Status {
  return { ...status, state: 'FAILED', detail };
}
