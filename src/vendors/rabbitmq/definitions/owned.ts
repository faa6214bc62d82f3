import type { Resource } from '../../../model/resource.ts';
import { declarationOf } from '../routing/rows.ts';
import { declaredQueueType } from './compare.ts';
import { type Entry, entryOf, keyOf, needsOf } from './entry.ts';
import { type Fields, fieldsOf, parseQuickly } from './json.ts';

function entriesOf({ kind, spec }: Resource): Entry[] {
  if (kind === 'POLICY') {
    const { vhost, policy: name, pattern, priority } = spec;
    const definition = parseQuickly(JSON.stringify(spec.definition));
    const fields = { vhost, name, pattern, 'apply-to': spec.applyTo.toLowerCase(), priority, definition };
    return [entryOf('policies', fields, vhost)];
  }
  if (kind === 'EXCHANGE' || kind === 'RABBITMQ_QUEUE') {
    const { vhost, name } = spec;
    const fields = parseQuickly(JSON.stringify({ vhost, name, ...declarationOf(spec) })) as Fields;
    return [entryOf(kind === 'EXCHANGE' ? 'exchanges' : 'queues', fields, vhost)];
  }
  if (kind !== 'EXCHANGE_BINDING' && kind !== 'QUEUE_BINDING') return [];
  const { vhost, source, destination, routingKey: routing_key } = spec;
  const table = parseQuickly(JSON.stringify(spec.arguments));
  const destination_type = kind === 'QUEUE_BINDING' ? 'queue' : 'exchange';
  return [entryOf('bindings', { vhost, source, destination, destination_type, routing_key, arguments: table }, vhost)];
}

function sourceOf(resource: Resource): string[] {
  const source = resource.kind === 'TAP' && resource.status.state !== 'STOPPED' && resource.spec.source.rabbitmq;
  return source ? [keyOf('vhosts', null, source.vhost), keyOf('exchanges', source.vhost, source.exchange)] : [];
}

/** By key, what Tapline owns as recorded; null for one that is being removed. */
export type OwnedEntries = ReadonlyMap<string, Entry | null>;

/** The record of an object of the file. A queue that was recorded without a type keeps the one that the file gives. */
export function recordedAs(owned: OwnedEntries, entry: Entry): Entry | null {
  const recorded = owned.get(entry.key) ?? null;
  const type = declaredQueueType(entry);
  if (recorded?.list !== 'queues' || type === undefined) return recorded;
  const table = { 'x-queue-type': type, ...fieldsOf(recorded.fields.arguments) };
  return { ...recorded, fields: { ...recorded.fields, arguments: table } };
}

/** `needed` has the keys of the exchanges and vhosts that those objects and the taps rest on. */
export function ownedEntries(resources: readonly Resource[]): { objects: OwnedEntries; needed: string[] } {
  const objects = new Map<string, Entry | null>();
  for (const resource of resources)
    for (const entry of entriesOf(resource)) objects.set(entry.key, resource.intent === 'present' ? entry : null);
  return { objects, needed: [...resources.flatMap(entriesOf).flatMap(needsOf), ...resources.flatMap(sourceOf)] };
}
