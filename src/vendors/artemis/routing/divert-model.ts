export const DIVERT_ROUTING_TYPES = {
  STRIP: "Drops the message's routing type, so that it reaches queues of either type.",
  PASS: "Keeps the message's routing type.",
  ANYCAST: 'Routes to anycast queues.',
  MULTICAST: 'Routes to multicast queues.',
} as const;

export type DivertRoutingType = keyof typeof DIVERT_ROUTING_TYPES;

export interface Transformer {
  className: string;
  properties: Record<string, string>;
}

/** All that a divert is, but for its name. */
export interface DivertDefinition {
  address: string;
  forwardingAddress: string;
  filter: string | null;
  exclusive: boolean;
  routingType: DivertRoutingType;
  /** Null stands for any that no other binding shares. */
  routingName: string | null;
  transformer: Transformer | null;
}

export interface Divert extends DivertDefinition {
  name: string;
}

const UUID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** The routing name that somebody chose. A divert without one gets a new UUID at each start, or from us its name. */
export function chosenRoutingName({ name, routingName }: Pick<Divert, 'name' | 'routingName'>): string | null {
  return routingName === null || routingName === name || UUID.test(routingName) ? null : routingName;
}
