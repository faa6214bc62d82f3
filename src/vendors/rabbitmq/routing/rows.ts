import type { BindingRow } from '../binding-row.ts';
import type { Exchange } from '../exchange.ts';
import type { Path } from '../management.ts';
import type {
  BindingDefinition,
  ExchangeDefinition,
  OwnedBinding,
  PolicyDefinition,
  QueueDefinition,
} from './model.ts';
import { bindingName, type PolicyTarget, type QueueType } from './model.ts';
import type { PolicyRow } from './policy-matching.ts';

// Between the management API's spelling and the specs.

export interface QueueRow {
  name: string;
  type: string;
  durable: boolean;
  auto_delete: boolean;
  exclusive?: boolean | null;
  arguments: Record<string, unknown>;
}

export const NO_STATISTICS = { disable_stats: 'true' };

export function exchangeOf(vhost: string, row: Exchange): ExchangeDefinition {
  const { name, type, durable, auto_delete: autoDelete, internal, arguments: args } = row;
  return { vhost, name, type, durable, autoDelete, internal, arguments: args };
}

export function queueOf(vhost: string, row: QueueRow): QueueDefinition {
  const { name, durable, auto_delete: autoDelete } = row;
  // The broker adds this argument by itself.
  const { 'x-queue-type': _, ...args } = row.arguments;
  return { vhost, name, type: row.type.toUpperCase() as QueueType, durable, autoDelete, arguments: args };
}

export function policyOf(vhost: string, row: PolicyRow): PolicyDefinition {
  const { name: policy, pattern, priority, definition } = row;
  return { vhost, policy, pattern, applyTo: row['apply-to'].toUpperCase() as PolicyTarget, priority, definition };
}

export function bindingOf(
  vhost: string,
  row: BindingRow,
): { kind: OwnedBinding['kind']; name: string; spec: BindingDefinition } {
  const { source, destination, routing_key: routingKey, arguments: args } = row;
  const spec = { vhost, source, destination, routingKey, arguments: args };
  return {
    kind: row.destination_type === 'queue' ? 'QUEUE_BINDING' : 'EXCHANGE_BINDING',
    name: bindingName(spec),
    spec,
  };
}

export function bindingPath(
  kind: OwnedBinding['kind'],
  { vhost, source, destination }: Pick<BindingDefinition, 'vhost' | 'source' | 'destination'>,
): Path {
  return ['bindings', vhost, 'e', source, kind === 'QUEUE_BINDING' ? 'q' : 'e', destination];
}

/** It leaves nothing to the broker's defaults but a queue's type: without `durable`, the queue would be transient. */
export function declarationOf(spec: ExchangeDefinition | QueueDefinition): Record<string, unknown> {
  const { type, durable, autoDelete: auto_delete, arguments: args } = spec;
  if ('internal' in spec) return { type, durable, auto_delete, internal: spec.internal, arguments: args };
  return { durable, auto_delete, arguments: { ...args, ...(type && { 'x-queue-type': type.toLowerCase() }) } };
}
