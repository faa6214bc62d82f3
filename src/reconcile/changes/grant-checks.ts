import type { Scope } from '../../access/grant.ts';
import { type Declared, isTap, noun, type Resource } from '../../model/resource.ts';
import { activeNodes, type Fleet } from '../../port/fleet.ts';
import { placeOfResource, resourceKind } from '../../port/registry.ts';
import type { ChangesParts } from './changes.ts';

// What a change must pass under a narrowed grant: both what it leaves and what it replaces lie within.

type Named = Pick<Declared, 'broker' | 'kind' | 'name'>;

export function partsWithin(parts: ChangesParts, scope: Scope): ChangesParts {
  return { ...parts, fleet: parts.fleet.within(scope) };
}

function describe({ kind, name }: Pick<Resource, 'kind' | 'name'>): string {
  return `the ${noun(kind)} ${JSON.stringify(name)}`;
}

export function requireNameWithin(scope: Scope, named: Named): void {
  if (scope.isNarrowed) scope.require(resourceKind(named.kind).placeOfName(named.broker, named.name), describe(named));
}

/** It names nothing but the name that the caller asked for. Call it before any other check can speak of the record. */
export function requireRecordWithin(scope: Scope, record: Resource | null): void {
  if (record && !scope.coversResource(record)) throw scope.refusal(`what has the name ${JSON.stringify(record.name)}`);
}

export function requireSpecWithin(
  scope: Scope,
  broker: string,
  wanted: Pick<Resource, 'kind' | 'name' | 'spec'>,
): void {
  if (!scope.isNarrowed) return;
  const resource = { ...wanted, broker } as Resource;
  scope.require(placeOfResource(resource), `all that ${describe(resource)} would touch`);
  if (isTap(resource)) return;
  for (const [place, what] of resourceKind(resource.kind).reaches?.(resource) ?? []) scope.require(place, what);
}

/** Where a name says nothing of what it touches, the broker has to be asked: the record may be behind. */
export async function requireRunningWithin(scope: Scope, fleet: Fleet, named: Named): Promise<void> {
  const { placeOfName, place } = resourceKind(named.kind);
  if (scope.hasEveryName || placeOfName(named.broker, named.name).names.length > 0) return;
  const broker = fleet.require(named.broker);
  const nodes = activeNodes(broker, await fleet.inspect(broker));
  for (const spec of await Promise.all(nodes.map((node) => broker.resources?.running?.(node, named)))) {
    if (spec) scope.require(place({ ...named, spec }), `what has the name ${JSON.stringify(named.name)}`);
  }
}
