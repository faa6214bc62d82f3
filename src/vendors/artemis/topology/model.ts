import type { Declaration, Resource } from '../../../model/resource.ts';
import type { RoutingType } from '../inventory/model.ts';

export interface QueueDefinition {
  address: string;
  routingType: RoutingType;
  durable: boolean;
  filter: string | null;
  maxConsumers: number | null;
  ringSize: number | null;
  exclusive: boolean;
  lastValueKey: string | null;
  purgeOnNoConsumers: boolean;
  enabled: boolean;
}

/** The broker shows neither `user` nor the password. */
export interface BridgeDefinition {
  queue: string;
  staticConnectors: string[];
  forwardingAddress: string | null;
  filter: string | null;
  user: string | null;
  /** The name of the variable that holds the password. */
  passwordEnv: string | null;
  /** Both in milliseconds. */
  retryInterval: number;
  maxRetryInterval: number;
  retryIntervalMultiplier: number;
  reconnectAttempts: number;
  duplicateDetection: boolean;
  highAvailability: boolean;
}

export type OwnedAddress = Declaration<'ADDRESS', { routingTypes: RoutingType[] }>;
export type OwnedQueue = Declaration<'ARTEMIS_QUEUE', QueueDefinition>;
export type OwnedBridge = Declaration<'BRIDGE', BridgeDefinition>;

export type Topology = OwnedAddress | OwnedQueue | OwnedBridge;

export function isTopology(resource: Resource): resource is Topology {
  return resource.kind === 'ADDRESS' || resource.kind === 'ARTEMIS_QUEUE' || resource.kind === 'BRIDGE';
}

export const ADDRESS_DEFAULTS: { routingTypes: RoutingType[] } = { routingTypes: ['ANYCAST'] };

export function queueDefaults(name: string): QueueDefinition {
  return {
    address: name,
    routingType: 'ANYCAST',
    durable: true,
    filter: null,
    maxConsumers: null,
    ringSize: null,
    exclusive: false,
    lastValueKey: null,
    purgeOnNoConsumers: false,
    enabled: true,
  };
}

/** The broker's own. */
export const BRIDGE_DEFAULTS: Omit<BridgeDefinition, 'queue' | 'staticConnectors'> = {
  forwardingAddress: null,
  filter: null,
  user: null,
  passwordEnv: null,
  retryInterval: 2000,
  maxRetryInterval: 2000,
  retryIntervalMultiplier: 1,
  reconnectAttempts: -1,
  duplicateDetection: true,
  highAvailability: false,
};

/** The terms of `Hazard.awaits` and `ResourceKind.provides`. */
export const awaited = {
  address: (name: string, type?: string): string => `address ${type ?? 'ANY'} ${name}`,
  /** An address that does something with a message: it has a queue, or is a topic. */
  target: (name: string, type?: string): string => `target ${type ?? 'ANY'} ${name}`,
  queue: (name: string): string => `queue ${name}`,
};
