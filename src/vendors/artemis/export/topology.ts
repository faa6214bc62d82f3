import type { RoutingType } from '../inventory/model.ts';
import type { OwnedQueue, Topology } from '../topology/model.ts';

/** One `<address>`. A queue's entry lies inside its address's, whether or not that is owned. */
export interface AddressEntry {
  name: string;
  routingTypes: Set<RoutingType>;
  queues: OwnedQueue[];
}

export function addressEntries(records: readonly Topology[]): AddressEntry[] {
  const entries = new Map<string, AddressEntry>();
  const entryOf = (name: string, types: readonly RoutingType[]): AddressEntry => {
    const entry: AddressEntry = entries.get(name) ?? { name, routingTypes: new Set(), queues: [] };
    entries.set(name, entry);
    for (const type of types) entry.routingTypes.add(type);
    return entry;
  };
  for (const record of records) {
    if (record.kind === 'ADDRESS') entryOf(record.name, record.spec.routingTypes);
    if (record.kind === 'ARTEMIS_QUEUE') entryOf(record.spec.address, [record.spec.routingType]).queues.push(record);
  }
  return [...entries.values()];
}

export function topologyNotes({ kind, name, spec, adoptedAt }: Topology): string[] {
  if (kind !== 'BRIDGE') return [];
  const bridge = `The bridge ${JSON.stringify(name)}`;
  if (spec.passwordEnv)
    return [`${bridge} takes its password from ${spec.passwordEnv}. Set that variable for the broker.`];
  return adoptedAt && !spec.user
    ? [`${bridge} was adopted, and the broker does not show its login. Add any that it has.`]
    : [];
}
