import { isDeepStrictEqual } from 'node:util';
import { Failure } from '../../../model/failure.ts';
import { hazard, unaccepted } from '../../../model/hazard.ts';
import { placedObjects, type Tap } from '../../../model/resource.ts';
import { rabbitSource } from '../../../model/tap.ts';
import { type Route, tapBindingName } from '../../../model/tap-bindings.ts';
import type { BrokerObject, Footprint, Stray, Survey } from '../../port.ts';
import type { Management } from '../management.ts';
import { alternateOf, sourceHazards, validateTap } from './hazards.ts';
import type { Notes } from './notes.ts';
import { listTapQueues, queueName, queueSettings, type TapQueue } from './queues.ts';
import { routesFor } from './routes.ts';
import { readSource, type SourceBinding, type SourceView } from './source.ts';
import { locateQueues } from './stranded.ts';

export interface SurveyParts {
  management: Management;
  installationId: string;
  notes: Notes;
}

export type BindingSpec = Route & { vhost: string; exchange: string; queue: string };

function queueObject({ vhost, name, settings }: Pick<TapQueue, 'vhost' | 'name' | 'settings'>): BrokerObject {
  return { kind: 'QUEUE', name, stage: 0, spec: { vhost, ...settings } };
}

function foundQueue(queue: TapQueue): BrokerObject {
  // A count that is unknown must not pass for an empty queue.
  return { ...queueObject(queue), messages: queue.messages ?? 1 };
}

/** The payload is the node that has to return before the queue can be deleted. */
function strandedQueue(queue: TapQueue): BrokerObject {
  return { ...foundQueue(queue), payload: [queue.node ?? 'unknown'] };
}

/** The tap's queues that bindings lead to, or that the last pass saw. */
function knownQueues(installationId: string, tap: Tap, view: SourceView): string[] {
  const prefix = queueName(installationId, tap.id, 0).slice(0, -1);
  const seen = placedObjects(tap.status).flatMap(({ kind, name }) => (kind === 'QUEUE' ? name : []));
  return [...view.taps.map(({ destination }) => destination), ...seen].filter((name) => name.startsWith(prefix));
}

function bindingObject(tap: Tap, queue: string, route: Route): BrokerObject {
  const { vhost, exchange } = rabbitSource(tap.spec);
  return { kind: 'BINDING', name: tapBindingName(queue, route), stage: 1, spec: { vhost, exchange, queue, ...route } };
}

/** Several bindings can be one route; the payload names each of them for a removal. */
function foundBindings(tap: Tap, bindings: readonly SourceBinding[]): BrokerObject[] {
  const objects = new Map<string, BrokerObject>();
  for (const { destination, route, propertiesKey } of bindings) {
    const object = bindingObject(tap, destination, route);
    objects.set(object.name, { ...object, payload: [...(objects.get(object.name)?.payload ?? []), propertiesKey] });
  }
  return [...objects.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/**
 * A queue's arguments cannot change, so new bounds take a new queue: it is bound, then the old one is unbound, and
 * goes once the drain has emptied it. The plan removes before it creates, so what must stay for now is still wanted.
 * A queue whose node is down is replaced too, but unbound first, since its bindings get publishers nacked.
 */
async function footprintOf(parts: SurveyParts, tap: Tap, listed: TapQueue[], view: SourceView): Promise<Footprint> {
  const { management, installationId, notes } = parts;
  const source = rabbitSource(tap.spec);
  const known = knownQueues(installationId, tap, view);
  const { queues, stranded } = await locateQueues({ ...parts, vhost: source.vhost }, listed, known);
  const isStranded = (name: unknown): boolean => stranded.includes(name as string);
  const { wanted: routes, unrouted } = routesFor(tap, view);
  const alternate = view.exchange && (await alternateOf(management, source.vhost, view.exchange));
  const hazards = sourceHazards(source, view, unrouted, alternate);
  const isOurs = ({ destination }: SourceBinding): boolean => queues.some(({ name }) => name === destination);
  const bound = foundBindings(tap, view.taps.filter(isOurs));

  const settings = queueSettings(installationId, tap.id, tap.spec.buffer);
  const newest = queues.at(-1);
  const fits = newest !== undefined && !isStranded(newest.name) && isDeepStrictEqual(newest.settings, settings);
  // Under a deleted queue's name, the broker's statistics would carry on from that queue's count.
  const used = [newest?.number ?? 0, ...known.map((each) => Number(each.split('.').at(-1)) || 0)];
  const next = Math.max(tap.generation, notes.nextNumber(tap.id, used));
  const name = fits ? newest.name : queueName(installationId, tap.id, next);
  const kept = queues
    .filter((queue) => queue === newest || isStranded(queue.name) || !notes.isEmptied(tap.id, queue.birth))
    .map(queueObject);
  const added = fits || !view.exchange ? [] : [queueObject({ vhost: source.vhost, name, settings })];

  const bindings = routes.map((route) => bindingObject(tap, name, route));
  const boundNames = new Set(bound.map((object) => object.name));
  const wantedNames = new Set(bindings.map((object) => object.name));
  const isIncomplete = bindings.some((object) => !boundNames.has(object.name));
  const isNewSpec =
    !tap.status.nodes.some(({ applied }) => applied === tap.generation) &&
    unaccepted(hazards, tap.acceptedHazards).length === 0;
  const bridging = bound.filter(
    (object) =>
      isIncomplete &&
      !isStranded(object.spec.queue) &&
      !wantedNames.has(object.name) &&
      (isNewSpec || wantedNames.has(tapBindingName(name, object.spec as unknown as BindingSpec))),
  );

  // What changed on production's side is routine; what changed on ours since the last pass is drift.
  const seen = new Set(placedObjects(tap.status).map((object) => object.name));
  const routineIf = (wasSeen: boolean) => (object: BrokerObject) =>
    seen.has(object.name) === wasSeen ? { ...object, isRoutine: true as const } : object;
  return {
    wanted: [...kept, ...added, ...bridging, ...bindings.map(routineIf(false))],
    found: [
      ...queues.map((queue) => (isStranded(queue.name) ? strandedQueue(queue) : foundQueue(queue))),
      ...bound,
    ].map(routineIf(true)),
    hazards,
  };
}

async function surveyTap(parts: SurveyParts, tap: Tap, queues: TapQueue[]): Promise<Footprint> {
  const untouched = { wanted: queues.map(queueObject), found: queues.map(foundQueue) };
  if (!tap.spec.source.rabbitmq) return { ...untouched, hazards: validateTap(tap.spec) };
  try {
    return await footprintOf(parts, tap, queues, await readSource(parts.management, tap.spec.source.rabbitmq));
  } catch (error) {
    // One vhost that is closed to us, or one exchange that cannot be listed, must not stop the other taps.
    if (!(error instanceof Failure) || error.code === 'BROKER_UNREACHABLE') throw error;
    const code = error.code === 'BROKER_UNAUTHORIZED' ? 'MISSING_RIGHTS' : 'NOT_COVERED';
    return { ...untouched, hazards: [hazard('BLOCKING', code, error.message)] };
  }
}

export async function surveyTaps(parts: SurveyParts, taps: readonly Tap[]): Promise<Survey> {
  const queues = await listTapQueues(parts.management, parts.installationId);
  const isOf = (tap: Tap, queue: TapQueue): boolean =>
    queue.tapId === tap.id && queue.vhost === tap.spec.source.rabbitmq?.vhost;
  const footprints = await Promise.all(
    taps.map(async (tap): Promise<[string, Footprint]> => {
      const own = queues.filter((queue) => isOf(tap, queue));
      const isGone = tap.intent !== 'present' && own.length === 0 && tap.status.state === 'STOPPED';
      return [tap.id, isGone ? { wanted: [], found: [], hazards: [] } : await surveyTap(parts, tap, own)];
    }),
  );
  // Consumer counts lag, so the broker itself is asked to spare a queue in use. Its bindings go with it.
  const strays = queues
    .filter((queue) => !taps.some((tap) => isOf(tap, queue)))
    .map(
      (queue): Stray => ({
        resourceId: queue.tapId,
        hasConsumer: false,
        objects: async () => [{ ...foundQueue(queue), sparesConsumers: true }],
      }),
    );
  return { footprints: new Map(footprints), strays };
}
