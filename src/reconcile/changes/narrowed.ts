import { outsideGrant, type Scope } from '../../access/grant.ts';
import { endsOf, onArtemis, placeOfName, placeOfResource } from '../../access/places.ts';
import { fleetWithin } from '../../access/views.ts';
import { type Declared, noun, type Resource } from '../../model/resource.ts';
import { activeNodes, type Fleet } from '../../port/fleet.ts';
import type { ChangesParts } from './changes.ts';

// What a change must pass under a narrowed grant: both what it leaves and what it replaces lie within.

type Named = Pick<Declared, 'broker' | 'kind' | 'name'>;

/** The settings that send a match's messages to another address. */
const ROUTES = ['deadLetterAddress', 'expiryAddress'] as const;

export function partsWithin(parts: ChangesParts, scope: Scope): ChangesParts {
  return { ...parts, fleet: fleetWithin(parts.fleet, scope) };
}

function describe({ kind, name }: Pick<Resource, 'kind' | 'name'>): string {
  return `the ${noun(kind)} ${JSON.stringify(name)}`;
}

export function requireNameWithin(scope: Scope, named: Named): void {
  if (scope.isNarrowed) scope.require(placeOfName(named), describe(named));
}

/** It names nothing but the name that the caller asked for. Call it before any other check can speak of the record. */
export function requireRecordWithin(scope: Scope, record: Resource | null): void {
  if (record && !scope.covers(placeOfResource(record)))
    throw outsideGrant(`what has the name ${JSON.stringify(record.name)}`);
}

export function requireSpecWithin(
  scope: Scope,
  broker: string,
  wanted: Pick<Resource, 'kind' | 'name' | 'spec'>,
): void {
  if (!scope.isNarrowed) return;
  const resource = { ...wanted, broker } as Resource;
  scope.require(placeOfResource(resource), `all that ${describe(resource)} would touch`);
  if (resource.kind === 'DIVERT' && resource.spec.transformer && !scope.hasEveryName) {
    throw outsideGrant('every address, and a transformer can send a message to any');
  }
  if (resource.kind !== 'ADDRESS_SETTING') return;
  for (const key of ROUTES) {
    const target = resource.spec.values[key];
    if (target) scope.require(onArtemis(broker, String(target)), `the \`${key}\` ${JSON.stringify(target)}`);
  }
}

/** A divert's name says nothing of its ends, and its record may be behind, so the broker has to be asked. */
export async function requireRunningWithin(scope: Scope, fleet: Fleet, named: Named): Promise<void> {
  if (named.kind !== 'DIVERT' || scope.hasEveryName) return;
  const broker = fleet.require(named.broker);
  const nodes = activeNodes(broker, await fleet.inspect(broker));
  const diverts = await Promise.all(nodes.map((node) => broker.resources?.divert(node, named.name)));
  const ends = diverts.flatMap((divert) => (divert ? endsOf(divert) : []));
  scope.require(onArtemis(broker.name, ...ends), `what has the name ${JSON.stringify(named.name)}`);
}
