import type { Item, QUEUE_COUNTERS } from '../../../port/inventory.ts';

/** A table of arguments or policy keys. */
export interface Table {
  /** An integer that a double cannot hold is a decimal string. */
  value: Record<string, unknown>;
  /** JSON with every number as the broker spelt it. */
  text: string;
}

interface Keyed extends Item {
  /** Unique among its kind on the broker. Keys sort as the names do. */
  key: string;
}

export interface InVhost extends Keyed {
  vhost: string;
}

export interface VhostItem extends InVhost {
  description: string | null;
  tags: string[];
  defaultQueueType: string | null;
  tracing: boolean;
}

export interface ExchangeItem extends InVhost {
  type: string;
  durable: boolean;
  autoDelete: boolean;
  internal: boolean;
  arguments: Table;
  policy: string | null;
}

export interface RabbitQueueItem extends InVhost {
  /** One that the broker has not reported is missing. */
  counters: Partial<Record<keyof typeof QUEUE_COUNTERS | 'readyCount', bigint>>;
  type: string | null;
  state: string | null;
  durable: boolean;
  autoDelete: boolean;
  exclusive: boolean;
  arguments: Table;
  policy: string | null;
  /** From the broker's statistics, which lag. `effectivePolicy` is null until they have the queue. */
  operatorPolicy: string | null;
  effectivePolicy: Table | null;
}

export const DESTINATION_TYPES = { QUEUE: 'A queue.', EXCHANGE: 'Another exchange.' } as const;

/** Its name is its source's. */
export interface BindingItem extends InVhost {
  destination: string;
  destinationType: keyof typeof DESTINATION_TYPES;
  routingKey: string;
  arguments: Table;
}

export interface PolicyItem extends InVhost {
  isOperator: boolean;
  pattern: string;
  applyTo: string;
  priority: bigint;
  definition: Table;
}

export interface ShovelEnd {
  protocol: string;
  /** Without passwords. */
  uris: string[];
  queue: string | null;
  exchange: string | null;
  routingKey: string | null;
  address: string | null;
}

export interface ShovelItem extends InVhost {
  source: ShovelEnd;
  destination: ShovelEnd;
  ackMode: string | null;
  deleteAfter: string | null;
  state: string | null;
}

export interface UpstreamItem extends InVhost {
  /** Without passwords. */
  uris: string[];
  exchange: string | null;
  queue: string | null;
  ackMode: string | null;
  maxHops: bigint | null;
  prefetchCount: bigint | null;
  expiresMs: bigint | null;
  messageTtlMs: bigint | null;
}

export interface UserItem extends Keyed {
  tags: string[];
  limits: Table;
}

/** Its name is its user's. */
export interface PermissionItem extends InVhost {
  configure: string;
  write: string;
  read: string;
}

/** Its name is its user's. */
export interface TopicPermissionItem extends InVhost {
  exchange: string;
  write: string;
  read: string;
}

export interface TopologyItems {
  vhosts: VhostItem;
  exchanges: ExchangeItem;
  queues: RabbitQueueItem;
  bindings: BindingItem;
  policies: PolicyItem;
  operatorPolicies: PolicyItem;
  shovels: ShovelItem;
  federationUpstreams: UpstreamItem;
  users: UserItem;
  permissions: PermissionItem;
  topicPermissions: TopicPermissionItem;
}

export type TopologyKind = keyof TopologyItems;

/** Reads what a RabbitMQ broker has, whoever made it. No item holds a secret. */
export interface TopologyFacet {
  /** Given a vhost, it may leave the others out. */
  list<Kind extends TopologyKind>(node: string, kind: Kind, vhost: string | null): Promise<TopologyItems[Kind][]>;
  /** If not, a list of all vhosts silently lacks those on which Tapline's user has no permission. */
  seesEveryVhost(node: string): Promise<boolean>;
  /** Those that such a list lacks. Rejects if the user is not even told their names. */
  unreadVhosts(node: string): Promise<string[]>;
}
