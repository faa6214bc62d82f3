import type { Place } from '../../model/place.ts';
import { vendorOf } from '../../port/registry.ts';
import type { Destination, DestinationFacts } from '../../port/sending.ts';

/** One member, under a vendor's kind. A tap's source is one too. */
export type DestinationInput = Record<string, unknown>;

export function vendorKindOf(destination: DestinationInput): string {
  return Object.keys(destination)[0] as string;
}

export function destinationFrom(input: DestinationInput): Destination {
  const kind = vendorKindOf(input);
  return { [kind]: vendorOf(kind).destination.parse(input[kind]) };
}

export function factsOf(destination: Destination): DestinationFacts {
  return vendorOf(vendorKindOf(destination)).destination.facts(Object.values(destination)[0]);
}

export function placeOfDestination(broker: string, destination: Destination): Place {
  const { vhost, placeName } = factsOf(destination);
  return { broker, vhost, names: placeName === null ? 'ALL' : [placeName] };
}
