import type { Item } from './inventory.ts';

interface ClientItem extends Item {
  /** Unique on its node among its kind. */
  key: string;
  /** Null on a broker that has none. */
  vhost: string | null;
  /** The address or queue that a grant has to cover. Without one, the grant has to cover all of the broker or vhost. */
  placeName?: string | null;
}

export interface ConnectionItem extends ClientItem {
  protocol: string | null;
  remoteAddress: string | null;
  user: string | null;
  clientId: string | null;
  connectedAt: number | null;
}

export interface ConsumerItem extends ClientItem {
  counters: { deliveringCount?: bigint; messagesAcknowledged?: bigint };
  connectionKey: string | null;
  queue: string;
  filter: string | null;
  browseOnly: boolean;
  prefetch: number | null;
  createdAt: number | null;
  lastAcknowledgedAt: number | null;
}

export interface ProducerItem extends ClientItem {
  counters: { messagesSent?: bigint };
  connectionKey: string | null;
  /** Null where each message names its own. */
  address: string | null;
  /** Set if it sends to one queue of the address. */
  queue: string | null;
  createdAt: number | null;
}

export interface ClientItems {
  connections: ConnectionItem;
  consumers: ConsumerItem;
  producers: ProducerItem;
}

export type ClientKind = keyof ClientItems;

/** Who is attached to a node. */
export interface ClientsFacet {
  list<Kind extends ClientKind>(node: string, kind: Kind): Promise<ClientItems[Kind][]>;
}
