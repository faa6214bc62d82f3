import type { Resource } from '../../../model/resource.ts';
import { type Entry, entryOf, keyOf, needsOf } from './entry.ts';
import { type Fields, parseQuickly } from './json.ts';

function entriesOf({ kind, spec }: Resource): Entry[] {
  if (kind === 'POLICY') return [entryOf('policies', { name: spec.policy }, spec.vhost)];
  if (kind !== 'EXCHANGE_BINDING') return [];
  const { source, destination, routingKey } = spec;
  const table = parseQuickly(JSON.stringify(spec.arguments));
  const fields: Fields = {
    source,
    destination,
    destination_type: 'exchange',
    routing_key: routingKey,
    arguments: table,
  };
  return [entryOf('bindings', fields, spec.vhost)];
}

function sourceOf(resource: Resource): string[] {
  const source = resource.kind === 'TAP' && resource.status.state !== 'STOPPED' && resource.spec.source.rabbitmq;
  return source ? [keyOf('vhosts', null, source.vhost), keyOf('exchanges', source.vhost, source.exchange)] : [];
}

/** The keys of Tapline's policies and bindings, and of the exchanges and vhosts that those and its taps rest on. */
export function ownedKeys(resources: readonly Resource[]): { objects: Set<string>; needed: string[] } {
  const entries = resources.flatMap(entriesOf);
  return {
    objects: new Set(entries.map(({ key }) => key)),
    needed: [...entries.flatMap(needsOf), ...resources.flatMap(sourceOf)],
  };
}
