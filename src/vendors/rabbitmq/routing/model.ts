import { createHash } from 'node:crypto';
import type { Declaration, Resource } from '../../../model/resource.ts';

export const POLICY_TARGETS = {
  ALL: 'Queues and exchanges.',
  QUEUES: 'Queues of any type.',
  EXCHANGES: 'Exchanges.',
  CLASSIC_QUEUES: 'Classic queues; from RabbitMQ 3.12.',
  QUORUM_QUEUES: 'Quorum queues; from RabbitMQ 3.12.',
  STREAMS: 'Streams; from RabbitMQ 3.12.',
} as const;

export type PolicyTarget = keyof typeof POLICY_TARGETS;

export interface PolicyDefinition {
  vhost: string;
  /** Its name in the vhost. */
  policy: string;
  pattern: string;
  applyTo: PolicyTarget;
  priority: number;
  definition: Record<string, unknown>;
}

/** All of it is the binding's identity. */
export interface ExchangeBindingDefinition {
  vhost: string;
  source: string;
  destination: string;
  routingKey: string;
  arguments: Record<string, unknown>;
}

export type OwnedPolicy = Declaration<'POLICY', PolicyDefinition>;
export type OwnedExchangeBinding = Declaration<'EXCHANGE_BINDING', ExchangeBindingDefinition>;
export type RabbitRouting = OwnedPolicy | OwnedExchangeBinding;

export function isRabbitRouting(resource: Resource): resource is RabbitRouting {
  return resource.kind === 'POLICY' || resource.kind === 'EXCHANGE_BINDING';
}

export function partsOfName(name: string): string[] {
  return name.split('/').map((part) => part.replace(/%2[5F]/g, decodeURIComponent));
}

function joined(...parts: string[]): string {
  return parts.map((part) => part.replace(/[%/]/g, encodeURIComponent)).join('/');
}

/** A record's name, which is unique on its broker. Records are found by it, so neither spelling can change. */
export function policyName(vhost: string, policy: string): string {
  return joined(vhost, policy);
}

export function bindingName({
  vhost,
  source,
  destination,
  routingKey,
  arguments: args,
}: ExchangeBindingDefinition): string {
  const entries = Object.entries(args).sort(([a], [b]) => (a < b ? -1 : 1));
  const digest = createHash('sha256').update(JSON.stringify(entries)).digest('hex').slice(0, 12);
  return joined(vhost, source, destination, routingKey, ...(entries.length > 0 ? [digest] : []));
}
