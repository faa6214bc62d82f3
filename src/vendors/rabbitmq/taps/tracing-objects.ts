import type { Hazard } from '../../../model/hazard.ts';
import { placedObjects, type Tap } from '../../../model/resource.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import type { BrokerObject, Observed } from '../../../port/broker.ts';
import type { TapParts } from './apply.ts';
import { type TapPlace, tapPrefix } from './queues.ts';
import { readSource, type SourceView } from './source.ts';
import { FIREHOSE, rabbitSource } from './spec.ts';
import { markerName, readTracing, type Tracing } from './tracing.ts';

// Tracing as the reconciler sees it: an object for each node where Tapline switched it on, shared by the vhost's taps.

/** Its stage is below the bindings', so taps that are removed together see that none of them needs it any more. */
function objectsOf({ installationId, vhost }: TapPlace, { isOn, markers }: Tracing, tap?: Tap) {
  // Somebody may delete a marker, which looks unused.
  const recorded = new Set((tap ? placedObjects(tap.status) : []).map(({ name }) => name));
  return [...isOn].map(([node, isOn]) => {
    const name = markerName(installationId, node);
    const object: BrokerObject = { kind: 'TRACING', name, stage: 1, spec: { vhost, node } };
    return {
      object,
      isOn,
      isOurs: markers.some((marker) => marker.name === name) || (isOn === true && recorded.has(name)),
    };
  });
}

/** What is to be switched off when this tap goes. */
function leftBy(place: TapPlace, { taps }: SourceView, tracing: Tracing, tap?: Tap): BrokerObject[] {
  const { installationId, tapId } = place;
  const isNeeded = taps.some(
    ({ destination }) =>
      destination.startsWith(`${RESERVED_PREFIX}${installationId}.`) &&
      !destination.startsWith(tapPrefix(installationId, tapId)),
  );
  return isNeeded ? [] : objectsOf(place, tracing, tap).flatMap(({ object, isOurs }) => (isOurs ? object : []));
}

/** For an orphan, whose source is not known. */
export async function tracingLeftBy(place: TapPlace & TapParts): Promise<BrokerObject[]> {
  const source = { vhost: place.vhost, exchange: FIREHOSE, bindingKeys: null };
  const tracing = await readTracing(place, source);
  return tracing?.markers.length ? leftBy(place, await readSource(place.management, source), tracing) : [];
}

export function observeTracing(
  place: TapPlace,
  tap: Tap,
  view: SourceView,
  tracing: Tracing | null,
  hazards: readonly Hazard[],
): Pick<Observed, 'wanted' | 'found'> {
  if (tracing && tap.intent !== 'present') return { wanted: [], found: leftBy(place, view, tracing, tap) };
  // A tap on the firehose itself leaves the switch to the operator.
  if (!tracing || rabbitSource(tap.spec).exchange !== '') return { wanted: [], found: [] };
  const all = objectsOf(place, tracing, tap);
  const found = all.filter(({ isOn, isOurs }) => isOurs && isOn !== false);
  const isUnsafe = hazards.some(({ code }) => code === 'TRACING_UNSAFE');
  const wanted = isUnsafe ? [] : all.filter((each) => each.isOn === false || found.includes(each));
  return { wanted: wanted.map(({ object }) => object), found: found.map(({ object }) => object) };
}
