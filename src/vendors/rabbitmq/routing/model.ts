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
export interface BindingDefinition {
  vhost: string;
  source: string;
  destination: string;
  routingKey: string;
  arguments: Record<string, unknown>;
}

export const QUEUE_TYPES = {
  CLASSIC: 'On one node.',
  QUORUM: 'Replicated.',
  STREAM: 'A replicated log, which reading does not empty.',
} as const;

export type QueueType = keyof typeof QUEUE_TYPES;

interface EndDefinition {
  vhost: string;
  name: string;
  durable: boolean;
  autoDelete: boolean;
  arguments: Record<string, unknown>;
}

export interface ExchangeDefinition extends EndDefinition {
  type: string;
  internal: boolean;
}

export interface QueueDefinition extends EndDefinition {
  /** Null takes the vhost's default, as a client's declaration without a type does. Then no type is drift. */
  type: QueueType | null;
}

export type OwnedPolicy = Declaration<'POLICY', PolicyDefinition>;
export type OwnedExchangeBinding = Declaration<'EXCHANGE_BINDING', BindingDefinition>;
export type OwnedQueueBinding = Declaration<'QUEUE_BINDING', BindingDefinition>;
export type OwnedBinding = OwnedExchangeBinding | OwnedQueueBinding;
export type OwnedExchange = Declaration<'EXCHANGE', ExchangeDefinition>;
export type OwnedQueue = Declaration<'RABBITMQ_QUEUE', QueueDefinition>;
/** What a binding can have at its ends. */
export type OwnedEnd = OwnedExchange | OwnedQueue;
export type RabbitRouting = OwnedPolicy | OwnedBinding | OwnedEnd;

export function isBinding(resource: Resource): resource is OwnedBinding {
  return resource.kind === 'EXCHANGE_BINDING' || resource.kind === 'QUEUE_BINDING';
}

export function isEnd(resource: Resource): resource is OwnedEnd {
  return resource.kind === 'EXCHANGE' || resource.kind === 'RABBITMQ_QUEUE';
}

export function isRabbitRouting(resource: Resource): resource is RabbitRouting {
  return resource.kind === 'POLICY' || isBinding(resource) || isEnd(resource);
}

/** The terms of `Hazard.awaits`. */
export const awaited = {
  exchange: (vhost: string, name: string): string => `exchange ${joined(vhost, name)}`,
  queue: (vhost: string, name: string): string => `queue ${joined(vhost, name)}`,
  /** From the exchange to any queue, with this key or else with any. */
  binding: (vhost: string, exchange: string, ...key: [string] | []): string =>
    `binding ${joined(vhost, exchange, ...key)}`,
};

export function partsOfName(name: string): string[] {
  return name.split('/').map((part) => part.replace(/%2[5F]/g, decodeURIComponent));
}

function joined(...parts: string[]): string {
  return parts.map((part) => part.replace(/[%/]/g, encodeURIComponent)).join('/');
}

/** A record's name, which is unique on its broker. Records are found by it, so neither spelling can change. */
export function nameInVhost(vhost: string, name: string): string {
  return joined(vhost, name);
}

export function bindingName({ vhost, source, destination, routingKey, arguments: args }: BindingDefinition): string {
  const entries = Object.entries(args).sort(([a], [b]) => (a < b ? -1 : 1));
  const name = joined(vhost, source, destination, routingKey);
  if (entries.length === 0) return name;
  return `${name}/${createHash('sha256').update(JSON.stringify(entries)).digest('hex').slice(0, 12)}`;
}
