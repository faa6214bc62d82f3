import type { Place } from '../model/place.ts';
import { type Declared, isTap, noun, type Resource } from '../model/resource.ts';
import type { TapSpec } from '../model/tap.ts';
import type { ResourceKind, TapSourceKind, Vendor } from './vendor.ts';

// A record outlives its broker's entry in the configuration, so what is known of a kind cannot hang on a broker.

const registered: Vendor[] = [];

/** Filled by importing vendors/index.ts. */
export const vendors: readonly Vendor[] = registered;

export function register(...added: Vendor[]): void {
  registered.push(...added);
}

function known<Found>(found: Found | undefined, what: string): Found {
  if (found === undefined) throw new Error(`No vendor has ${what}.`);
  return found;
}

/** In either case. */
export function vendorOf(kind: string): Vendor {
  return known(
    vendors.find((each) => each.kind === kind.toLowerCase()),
    `the kind ${kind}`,
  );
}

/** One table from each vendor's. */
export function fromVendors<Value>(pick: (vendor: Vendor) => Readonly<Record<string, Value>>): Record<string, Value> {
  return Object.assign({}, ...vendors.map(pick));
}

export function resourceKind(kind: Declared['kind']): ResourceKind {
  return known(vendors.find((each) => kind in each.resourceKinds)?.resourceKinds[kind], `resources of kind ${kind}`);
}

export function sourceOf({ source }: Pick<TapSpec, 'source'>): [TapSourceKind, unknown] {
  const [kind, value] = known(Object.entries(source)[0], 'an empty source');
  return [vendorOf(kind).tapSource, value];
}

/** The tapped address or exchange. */
export function sourceAddress(spec: TapSpec): string {
  const [kind, source] = sourceOf(spec);
  return kind.address(source);
}

export function placeOfResource(resource: Resource): Place {
  if (!isTap(resource)) return resourceKind(resource.kind).place(resource);
  const [kind, source] = sourceOf(resource.spec);
  return kind.place(resource.broker, source);
}

export function driftNotice(resource: Resource): string {
  const subject = `This ${noun(resource.kind)}`;
  if (resource.status.state === 'STOPPED') return `${subject} was removed from the broker.`;
  if (isTap(resource)) return `${subject} ${sourceOf(resource.spec)[0].driftNotice(resource)}`;
  return `${subject} ${resourceKind(resource.kind).driftNotice(resource)}`;
}
