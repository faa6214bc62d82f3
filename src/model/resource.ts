import type { Hazard, HazardCode } from './hazard.ts';
import type { Position } from './log.ts';
import type { MaskMatches, TapSpec } from './tap.ts';
import type { OfVendors } from './vendor-types.ts';

export const RESOURCE_STATES = {
  PENDING: 'Recorded, but not yet seen on the broker.',
  READY: 'Seen working on every active node.',
  DEGRADED: 'Installed, but it has drifted, a node cannot be read, capture is interrupted or a hazard has appeared.',
  FAILED: 'The broker rejects or ignores it, or the broker is no longer in the configuration.',
  REMOVING: 'Its removal is recorded, but the broker has not yet been seen clean.',
  STOPPED: "Removed from the broker. A tap's messages stay readable until retention takes them.",
} as const;

export type ResourceState = keyof typeof RESOURCE_STATES;

export type ObjectKind = 'QUEUE' | Declared['kind'] | OfVendors<'objectKind'>;

export interface ObjectName {
  kind: ObjectKind;
  name: string;
}

export interface PlacedObject extends ObjectName {
  node: string;
}

/** One field of one object that is not as its spec says. Null stands for no value. */
export interface Drift extends PlacedObject {
  field: string;
  expected: string | null;
  actual: string | null;
}

/** The name was free on the node, and a write may have followed. */
export const CLAIMED = 0;
/** The node took a write, whose result has not been seen whole. */
export const WRITTEN = -1;

export interface NodeStatus {
  node: string;
  /** The broker's own id for the node when it was last read. Both halves of a failover pair share it. */
  identity: string | null;
  state: ResourceState;
  detail: string | null;
  /** What was there when the node was last read. */
  objects: ObjectName[];
  /**
   * The generation last seen whole on the node, or CLAIMED, or WRITTEN. Absent where Tapline has put nothing, so that
   * whatever has the name there is somebody else's.
   */
  applied?: number;
  drift?: Drift[];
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
  maskMatches?: MaskMatches;
  /** For a vendor that numbers its objects and must not use a name twice: the highest number ever seen. */
  highestNumber?: number;
  /** `at` is ISO 8601. */
  lastRepair?: { at: string; drift: Drift[] };
}

/** `removed` keeps the record once the broker is clean; `erased` forgets it. */
export type Intent = 'present' | 'removed' | 'erased';

/** Where a tap's log stood after a failover of the store. The entries after it are of a new era. */
export interface Fork extends Position {
  era: number;
}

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
  /** Set if it was on the broker before it was ours. */
  adoptedAt: Date | null;
  /** The set of the file whose apply made it. Only that set prunes it. */
  set?: string | null;
  /** Of a tap, oldest first. Only its log's writer changes them. */
  forks?: Fork[] | null;
}

export type Tap = Owned<'TAP', TapSpec>;

export const DRIFT_POLICIES = {
  REPORT: 'Leaves a change made by hand in place, and shows it as drift.',
  REPAIR: 'Puts the spec back at the next pass.',
} as const;

export type DriftPolicy = keyof typeof DRIFT_POLICIES;

export type Declaration<Kind extends string, Spec> = Owned<Kind, Spec & { onDrift: DriftPolicy }>;

/** One object on a broker, under a name that the operator chose. */
export type Declared = OfVendors<'resource'>;

/** Something on a broker that our records say is ours. */
export type Resource = Tap | Declared;

export function isTap(resource: Resource): resource is Tap {
  return resource.kind === 'TAP';
}

/** The kind in words: `address setting`. */
export function noun(kind: ObjectKind | Resource['kind']): string {
  return kind.toLowerCase().replace('_', ' ');
}

export function placedObjects(status: Status): PlacedObject[] {
  return status.nodes.flatMap(({ node, objects }) => objects.map(({ kind, name }) => ({ kind, name, node })));
}
