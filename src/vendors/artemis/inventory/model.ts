import { type Item, QUEUE_COUNTERS } from '../../../port/inventory.ts';
import type { Divert, Transformer } from '../routing/divert-model.ts';
import type { SettingValues } from '../settings/address-settings.ts';
import type { Grant } from '../settings/grant.ts';

export const ROUTING_TYPES = {
  ANYCAST: 'Each message goes to one queue of the address.',
  MULTICAST: 'Each message goes to every queue of the address.',
} as const;

export type RoutingType = keyof typeof ROUTING_TYPES;

export const ARTEMIS_QUEUE_COUNTERS = {
  ...QUEUE_COUNTERS,
  scheduledCount: 'Messages that wait for their delivery time.',
  messagesAdded: 'Messages that it took since the node started, those that it had then included.',
  messagesAcknowledged: 'Messages acknowledged since the node started.',
  messagesExpired: 'Messages that expired since the node started.',
  messagesKilled: 'Messages that ran out of delivery attempts since the node started.',
} as const;

export const SUBSCRIPTION_COUNTERS = {
  ...QUEUE_COUNTERS,
  messageCount: 'Its backlog: messages that it holds, those in delivery included.',
  messagesAcknowledged: ARTEMIS_QUEUE_COUNTERS.messagesAcknowledged,
} as const;

export const ADDRESS_COUNTERS = {
  messageCount: 'Messages in its queues. One that is in two queues counts twice.',
  sizeBytes: "The broker's estimate of the memory that its messages take.",
  routedMessageCount: 'Messages that reached a queue or divert since the node started.',
  unroutedMessageCount: 'Messages that reached none since the node started.',
  pageCount: 'Its page files.',
} as const;

export const BRIDGE_COUNTERS = {
  messagesAcknowledged: 'Messages that the target has acknowledged since the bridge started.',
  messagesSent: 'Messages sent to the target since the bridge started, acknowledged or not.',
} as const;

export interface DivertItem extends Divert, Item {
  /** The broker made it, for a retroactive address. */
  retroactive: boolean;
}

export interface QueueItem extends Item {
  counters: Record<keyof typeof ARTEMIS_QUEUE_COUNTERS, bigint>;
  address: string;
  routingType: RoutingType;
  filter: string | null;
  durable: boolean;
  temporary: boolean;
  autoDelete: boolean;
  internal: boolean;
  exclusive: boolean;
  paused: boolean;
  enabled: boolean;
  purgeOnNoConsumers: boolean;
  lastValueKey: string | null;
  maxConsumers: number | null;
  ringSize: bigint | null;
}

export interface AddressItem extends Item {
  counters: Record<keyof typeof ADDRESS_COUNTERS, bigint>;
  routingTypes: RoutingType[];
  temporary: boolean;
  internal: boolean;
  paused: boolean;
  paging: boolean;
}

export interface BridgeItem extends Item {
  counters: Record<keyof typeof BRIDGE_COUNTERS, bigint>;
  queue: string;
  forwardingAddress: string | null;
  filter: string | null;
  transformer: Transformer | null;
  staticConnectors: string[];
  discoveryGroup: string | null;
  retryIntervalMs: number;
  retryIntervalMultiplier: number;
  maxRetryIntervalMs: number;
  reconnectAttempts: number;
  duplicateDetection: boolean;
  highAvailability: boolean;
  started: boolean;
  /** Null where the broker does not tell. */
  connected: boolean | null;
}

/** As much of a durable topic subscription as tells whether it is in use. */
export interface Usage extends Item {
  counters: Record<'consumerCount' | 'messagesAcknowledged', bigint>;
  /** Outlasts a restart or failover. It differs between nodes, and for a later queue of the same name. */
  instance: string;
}

export interface TopicSubscriptionItem extends Item {
  /** `sizeBytes` is missing where the broker did not tell. */
  counters: Record<keyof typeof SUBSCRIPTION_COUNTERS, bigint> & { sizeBytes?: bigint; unattendedSince?: bigint };
  /** As in `Usage`. */
  instance: string;
  address: string;
  filter: string | null;
  user: string | null;
  clientId: string | null;
  subscriptionName: string | null;
  configurationManaged: boolean | null;
  /** The broker would take its name for another's, so it cannot be removed by name. */
  isMisread: boolean;
  /** Not the broker's word: Tapline adds it to a whole broker's row. */
  unattendedSince?: Date | null;
}

export interface Items {
  diverts: DivertItem;
  bridges: BridgeItem;
  addresses: AddressItem;
  queues: QueueItem;
  topicSubscriptions: TopicSubscriptionItem;
}

export type ItemKind = keyof Items;

/** One row for an object of a whole broker: as the first of its nodes has it, with the counters of all summed. */
export type Listed<One extends Item> = One &
  Item & {
    broker: string;
    /** The nodes that have it. */
    nodes: string[];
    perNode: { node: string; item: One }[];
    /** Those of `nodes` on which more than its counters is not as on the first. */
    differingNodes: string[];
    unreadNodes: string[];
  };

/** Reads what a broker has, whoever made it. A node that is not active rejects. Reads made in one tick share a call. */
export interface InventoryFacet {
  /** Given a name, it may leave the others out. */
  list<Kind extends ItemKind>(node: string, kind: Kind, name?: string): Promise<Items[Kind][]>;
  /** The same queues as the list of `topicSubscriptions`, for less work. */
  usage(node: string): Promise<Usage[]>;
  /** The address need not exist. */
  addressSettings(node: string, address: string): Promise<SettingValues>;
  grants(node: string, address: string): Promise<Grant[]>;
  /** Those that any of its addresses has. On a large broker, as of some minutes ago. */
  deadLetterAddresses(node: string): Promise<ReadonlySet<string>>;
}
