import type { Hazard, HazardCode } from './hazard.ts';
import type { TapSpec } from './tap.ts';

export const RESOURCE_STATES = {
  PENDING: 'Recorded, but not yet seen on the broker.',
  READY: 'Seen working on every active node.',
  DEGRADED: 'Installed, but a node cannot be read, capture is interrupted or a hazard has appeared.',
  FAILED: 'The broker rejects or ignores it, or the broker is no longer in the configuration.',
  REMOVING: 'Its removal is recorded, but the broker has not yet been seen clean.',
  STOPPED: "Removed from the broker. A tap's messages stay readable until retention takes them.",
} as const;

export type ResourceState = keyof typeof RESOURCE_STATES;

export const OBJECT_KINDS = {
  DIVERT: 'An Artemis divert.',
  ADDRESS: 'An Artemis address.',
  QUEUE: 'A queue.',
  ADDRESS_SETTING: 'An Artemis address setting, named by its match.',
  SECURITY_SETTING: 'An Artemis security setting, named by its match.',
  BINDING: 'A RabbitMQ binding.',
} as const;

export type ObjectKind = keyof typeof OBJECT_KINDS;

export interface ObjectName {
  kind: ObjectKind;
  name: string;
}

export interface PlacedObject extends ObjectName {
  node: string;
}

export interface NodeStatus {
  node: string;
  /** The broker's own id for the node when it was last read. Both halves of a failover pair share it. */
  identity: string | null;
  state: ResourceState;
  detail: string | null;
  /** What was there when the node was last read. */
  objects: ObjectName[];
  /** Set during a removal, once all that the node still held is stored or reported as a gap. */
  isDrained?: true;
  /** Set when the node's failover partner is the active one, and answers for both. */
  isStandby?: true;
}

export interface Status {
  state: ResourceState;
  detail: string | null;
  hazards: Hazard[];
  nodes: NodeStatus[];
}

/** `removed` keeps the record once the broker is clean; `erased` forgets it. */
export type Intent = 'present' | 'removed' | 'erased';

interface Owned<Kind extends string, Spec> {
  /** Random, and never reused. */
  id: string;
  broker: string;
  kind: Kind;
  name: string;
  spec: Spec;
  /** Counts changes of the spec, from 1. */
  generation: number;
  intent: Intent;
  acceptedHazards: HazardCode[];
  status: Status;
  createdAt: Date;
  installedBy: string;
  installedAt: Date;
  reason: string | null;
}

export type Tap = Owned<'TAP', TapSpec>;

/** Something on a broker that our records say is ours. */
export type Resource = Tap;

export function placedObjects(status: Status): PlacedObject[] {
  return status.nodes.flatMap(({ node, objects }) => objects.map(({ kind, name }) => ({ kind, name, node })));
}
