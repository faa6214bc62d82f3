import { isDeepStrictEqual } from 'node:util';
import { Failure } from '../../../model/failure.ts';
import { type Hazard, hazard, unaccepted } from '../../../model/hazard.ts';
import { placedObjects, type Tap } from '../../../model/resource.ts';
import type { BrokerObject, Observation, Observed, Unmatched } from '../../../port/broker.ts';
import type { TapParts } from './apply.ts';
import { type Route, tapBindingName } from './bindings.ts';
import { firehoseHazards } from './firehose.ts';
import { sourceHazards, validateTap } from './hazards.ts';
import { bindingObject, foundBindings, foundQueue, queueObject } from './objects.ts';
import { clusterHazards, locateQueues } from './offline.ts';
import { type PoliciesIn, policiesReader, undercutHazards } from './policies.ts';
import { listTapQueues, queueName, queueSettings, type TapQueue, tapPrefix } from './queues.ts';
import { routesFor } from './routes.ts';
import { alternateOf, readSource, type SourceBinding } from './source.ts';
import { rabbitSource } from './spec.ts';
import { readTracing } from './tracing.ts';
import { observeTracing, tracingLeftBy } from './tracing-objects.ts';
import { witnessBindings } from './witness.ts';
import { foundExchange, witnessObjects } from './witness-objects.ts';

/** The tap's queues that bindings lead to, or that the last pass saw. */
function knownQueues(installationId: string, tap: Tap, destinations: readonly string[]): string[] {
  const seen = placedObjects(tap.status).flatMap(({ kind, name }) => (kind === 'QUEUE' ? name : []));
  return [...destinations, ...seen].filter((name) => name.startsWith(tapPrefix(installationId, tap.id)));
}

/** What one observation reads once for all its taps. */
interface Common {
  ofCluster: Hazard[];
  policiesIn: PoliciesIn;
}

const routine = (object: BrokerObject): BrokerObject => ({ ...object, isRoutine: true });
const outgoing = (object: BrokerObject): BrokerObject => ({ ...object, isOutgoing: true });

/**
 * A queue's settings cannot change, so new ones take a new queue: it is bound, then the old one is unbound, and
 * goes once the drain has emptied it. The plan removes before it creates, so what must stay for now is still wanted.
 * A queue whose node is down is replaced too, but unbound first, since its bindings get publishers nacked.
 */
async function observedOf(parts: TapParts, tap: Tap, listed: TapQueue[], common: Common): Promise<Observed> {
  const { management, installationId, changes } = parts;
  const source = rabbitSource(tap.spec);
  const place = { ...parts, vhost: source.vhost, tapId: tap.id };
  const [view, tracing, witnesses, policies] = await Promise.all([
    readSource(management, source),
    readTracing(parts, source),
    witnessBindings(place),
    tap.intent === 'present' ? common.policiesIn(source.vhost) : null,
  ]);
  const known = knownQueues(installationId, tap, [
    ...view.taps.map(({ destination }) => destination),
    ...witnesses.map(({ queue }) => queue),
  ]);
  const [located, alternate] = await Promise.all([
    locateQueues(place, listed, known),
    alternateOf(management, source.vhost, view.exchange),
  ]);
  const witness = await witnessObjects(place, located, witnesses);
  const queues = located.queues.filter(({ isWitness }) => !isWitness);
  const isOffline = (name: unknown): boolean => located.offline.includes(name as string);
  const routes = routesFor(tap, view);
  const isDefault = source.exchange === '';
  const ofFirehose = tracing ? await firehoseHazards(management, source, view, tracing, alternate) : [];
  const hazards = [...(isDefault ? [] : sourceHazards(source, view, routes, alternate)), ...ofFirehose];
  const switches = observeTracing(place, tap, view, tracing, ofFirehose);
  const isOurs = ({ destination }: SourceBinding): boolean => queues.some(({ name }) => name === destination);
  const bound = foundBindings(tap, view.taps.filter(isOurs));
  // 4.2 can keep a binding that was made while its queue was being deleted, and what that matches counts as routed.
  const lostQueue = queueSettings(installationId, tap.id, tap.spec.buffer, true);
  const dangling = foundBindings(
    tap,
    view.taps.filter(
      ({ destination }) => known.includes(destination) && !located.queues.some(({ name }) => name === destination),
    ),
  ).map((object) => routine({ ...object, spec: { ...object.spec, lostQueue } }));

  const isAutoDelete = alternate !== null && !source.keepBuffer && !isDefault;
  const settings = queueSettings(installationId, tap.id, tap.spec.buffer, isAutoDelete);
  const newest = queues.at(-1);
  const fits = newest !== undefined && !isOffline(newest.name) && isDeepStrictEqual(newest.settings, settings);
  // Under a deleted queue's name, the broker's statistics would carry on from that queue's count.
  const prefix = tapPrefix(installationId, tap.id);
  const used = [newest?.number ?? 0, ...known.map((each) => Number(each.slice(prefix.length)) || 0)];
  const highestNumber = Math.max(tap.status.highestNumber ?? 0, ...used);
  const next = Math.max(tap.generation, highestNumber + 1);
  const name = fits ? newest.name : queueName(installationId, tap.id, next);
  if (policies) hazards.push(...undercutHazards(policies, name, settings));
  const kept = queues
    .filter((queue) => queue === newest || isOffline(queue.name) || !changes.isEmptied(tap.id, queue.birth))
    .map((queue) => (queue.name === name ? queueObject(queue) : outgoing(queueObject(queue))));
  const added = fits || !view.exchange ? [] : [queueObject({ vhost: source.vhost, name, settings })];

  const readable = new Set([...queues.map((queue) => queue.name).filter((each) => !isOffline(each)), name]);
  const bindings = routes.wanted.map(
    (route): BrokerObject => ({
      ...bindingObject(tap, name, route),
      ...(isAutoDelete && { needsConsumer: true, payload: [...readable] }),
    }),
  );
  const boundNames = new Set(bound.map((object) => object.name));
  const wantedNames = new Set(bindings.map((object) => object.name));
  const isIncomplete = bindings.some((object) => !boundNames.has(object.name));
  const canBind = unaccepted(hazards, tap.acceptedHazards).length === 0;
  const isNewSpec = canBind && !tap.status.nodes.some(({ applied }) => applied === tap.generation);
  const bridging = bound.filter(
    (object) =>
      isIncomplete &&
      // Next to an alternate exchange, a lasting queue does not wait for a replacement that cannot be bound.
      (canBind || !isAutoDelete) &&
      !isOffline(object.spec.queue) &&
      !wantedNames.has(object.name) &&
      (isNewSpec || wantedNames.has(tapBindingName(name, object.spec as unknown as Route))),
  );

  // What changed on production's side is routine; what changed on ours since the last pass is drift.
  const seen = new Set(placedObjects(tap.status).map((object) => object.name));
  const routineIf = (wasSeen: boolean) => (object: BrokerObject) =>
    seen.has(object.name) === wasSeen ? routine(object) : object;
  const isExpected = isAutoDelete || newest?.settings.auto_delete === true;
  return {
    wanted: [
      ...kept,
      ...(isExpected ? added.map(routine) : added),
      ...(view.exchange ? witness.wanted.map(routineIf(false)) : witness.found),
      ...switches.wanted,
      ...bridging.map(outgoing),
      ...bindings.map(routineIf(false)),
    ],
    found: [
      ...queues.map((queue) => foundQueue(queue, isOffline(queue.name))),
      ...witness.found,
      ...switches.found,
      ...bound,
      ...dangling,
    ].map(routineIf(true)),
    // It must not keep a tap from moving off a node that is down. No publisher waits for the firehose.
    hazards: isIncomplete || isDefault ? hazards : [...hazards, ...common.ofCluster],
    highestNumber,
  };
}

async function observeTap(parts: TapParts, tap: Tap, queues: TapQueue[], common: Common): Promise<Observed> {
  const untouched = { wanted: queues.map(queueObject), found: queues.map((queue) => foundQueue(queue)) };
  if (!tap.spec.source.rabbitmq) return { ...untouched, hazards: validateTap(tap.spec) };
  try {
    return await observedOf(parts, tap, queues, common);
  } catch (error) {
    // One vhost that is closed to us, or one exchange that cannot be listed, must not stop the other taps.
    if (!(error instanceof Failure) || error.code === 'BROKER_UNREACHABLE') throw error;
    const isClosed = error.code === 'BROKER_UNAUTHORIZED';
    const hazards = [hazard('BLOCKING', isClosed ? 'MISSING_RIGHTS' : 'NOT_COVERED', error.message)];
    // The listing leaves out a closed vhost, so it says nothing of what the tap has there.
    const isUnknown = isClosed && (tap.intent !== 'present' || placedObjects(tap.status).length > 0);
    return { ...untouched, hazards, ...(isUnknown && { failure: error }) };
  }
}

/** Consumer counts lag, so the broker itself is asked to spare a queue in use. Its bindings go with it. */
function unmatchedOf(parts: TapParts, queues: readonly TapQueue[]): Unmatched {
  const { tapId, vhost } = queues[0] as TapQueue;
  // They are removed from the last, so a queue in use keeps its witness.
  const ordered = queues.toSorted((a, b) => Number(b.isWitness) - Number(a.isWitness));
  return {
    resourceId: tapId,
    hasConsumer: false,
    objects: async () => [
      ...(await foundExchange({ ...parts, vhost, tapId })),
      ...ordered.map((queue): BrokerObject => ({ ...foundQueue(queue), sparesConsumers: true })),
      ...(await tracingLeftBy({ ...parts, vhost, tapId })),
    ],
  };
}

export async function observeTaps(parts: TapParts, taps: readonly Tap[]): Promise<Observation> {
  const [queues, ofCluster] = await Promise.all([
    listTapQueues(parts.management, parts.installationId),
    taps.length > 0 ? clusterHazards(parts.management) : [],
  ]);
  const common = { ofCluster, policiesIn: policiesReader(parts.management) };
  const isOf = (tap: Tap, queue: TapQueue): boolean =>
    queue.tapId === tap.id && queue.vhost === tap.spec.source.rabbitmq?.vhost;
  const byResource = await Promise.all(
    taps.map(async (tap): Promise<[string, Observed]> => {
      const own = queues.filter((queue) => isOf(tap, queue));
      const isGone = tap.intent !== 'present' && own.length === 0 && tap.status.state === 'STOPPED';
      return [tap.id, isGone ? { wanted: [], found: [], hazards: [] } : await observeTap(parts, tap, own, common)];
    }),
  );
  const others = new Map<string, TapQueue[]>();
  for (const queue of queues.filter((each) => !taps.some((tap) => isOf(tap, each)))) {
    const key = `${queue.tapId} ${queue.vhost}`;
    others.set(key, [...(others.get(key) ?? []), queue]);
  }
  return { byResource: new Map(byResource), unmatched: [...others.values()].map((group) => unmatchedOf(parts, group)) };
}
