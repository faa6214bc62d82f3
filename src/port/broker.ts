import type { Failure } from '../model/failure.ts';
import type { Hazard } from '../model/hazard.ts';
import type { Gap } from '../model/log.ts';
import type { Message } from '../model/message.ts';
import type { ObjectName, Resource, Tap } from '../model/resource.ts';
import type { ComparisonFacet } from '../vendors/artemis/comparison/model.ts';
import type { ExportFacet } from '../vendors/artemis/export/model.ts';
import type { Divert } from '../vendors/artemis/routing/divert-model.ts';
import type { TopologyFacet } from '../vendors/rabbitmq/topology/model.ts';
import type { ClientsFacet } from './clients.ts';
import type { DefinitionsFacet } from './definitions.ts';
import type { Capability, NodeView } from './health.ts';
import type { InventoryFacet } from './inventory.ts';
import type { BrokerWrite, QueuesFacet } from './queues.ts';
import type { SendingFacet } from './sending.ts';

export const BROKER_KINDS = { ARTEMIS: 'Apache Artemis.', RABBITMQ: 'RabbitMQ.' } as const;

/**
 * One logical broker. Methods reject with a `Failure`: BROKER_UNREACHABLE may pass by itself;
 * BROKER_UNAUTHORIZED and REFUSED need an operator.
 */
export interface Broker {
  readonly name: string;
  readonly kind: keyof typeof BROKER_KINDS;
  readonly nodeNames: readonly string[];
  /** Asks every node. Never rejects. */
  inspect(): Promise<NodeView[]>;
  capabilities(nodes: readonly NodeView[]): Promise<Capability[]>;
  readonly resources?: ResourceFacet;
  readonly taps?: TapFacet;
  readonly inventory?: InventoryFacet;
  readonly clients?: ClientsFacet;
  readonly queues?: QueuesFacet;
  readonly sending?: SendingFacet;
  readonly export?: ExportFacet;
  readonly comparison?: ComparisonFacet;
  readonly topology?: TopologyFacet;
  readonly definitions?: DefinitionsFacet;
  close(): Promise<void>;
}

export interface BrokerObject extends ObjectName {
  /** Equal specs mean that nothing is to be done. */
  spec: Record<string, unknown>;
  /** Objects are made from the lowest stage up and removed from the highest down; each stage is read back first. */
  stage: number;
  /** For a queue that was found: how many messages it has. */
  messages?: number;
  /** It comes and goes with production's own objects, so that is no drift. */
  isRoutine?: true;
  /** It is wanted only until its replacement has taken over, and is then removed. */
  isOutgoing?: true;
  /** It is made only once capture consumes from the tap's buffer. */
  needsConsumer?: true;
  /** Where this differs, another object may have taken the name. */
  anchor?: string;
  /** The broker shows only merged values, so it is always found, whether or not it exists. */
  isMerged?: true;
  /** For a queue: the broker is to refuse its removal while it has a consumer. */
  sparesConsumers?: true;
  /** What the adapter writes, where that does not follow from the spec. It is never shown, so it may hold secrets. */
  payload?: string[];
}

export type Step =
  | { action: 'create'; object: BrokerObject }
  | { action: 'update'; object: BrokerObject; found: BrokerObject }
  | { action: 'remove'; object: BrokerObject };

/** One resource on one node. Both lists are in the order of creation. */
export interface Observed {
  wanted: BrokerObject[];
  found: BrokerObject[];
  hazards: Hazard[];
  /** This resource alone could not be read; the rest of the observed means nothing. */
  failure?: Failure;
  /** For a merged object: every value that results, whichever entry gives it. */
  effective?: ReadonlyMap<string, string>;
}

/** Objects under this installation's prefix that belong to none of the observed resources. */
export interface Unmatched {
  resourceId: string;
  hasConsumer: boolean;
  /** Costs further requests, which most are not worth: they belong to resources outside the observation. */
  objects(): Promise<BrokerObject[]>;
}

export interface Observation {
  /** By resource id. */
  byResource: Map<string, Observed>;
  unmatched: Unmatched[];
}

export interface ResourceFacet {
  /** What is wrong with the spec whatever the broker's state. */
  validate(resource: Resource): Hazard[];
  /** The hazards of the step from `previous` to `resource` that show in no observation, such as missing rights. Changes nothing. */
  rehearse(node: string, resource: Resource, previous: Resource | null): Promise<Hazard[]>;
  observe(node: string, resources: readonly Resource[]): Promise<Observation>;
  /** Whoever made it; null if there is none. */
  divert(node: string, name: string): Promise<Divert | null>;
  /** Refuses unless the node is active. Success proves nothing: observe again. */
  apply(node: string, step: Step): Promise<void>;
}

/** What an earlier drain of the same tap left in the store. */
export interface Resume {
  /** By node name. */
  checkpoints: ReadonlyMap<string, unknown>;
  /** The ids last stored in a scope, oldest first. */
  receipts(scope: string): Promise<string[]>;
}

/** How many ids of stored copies are kept for each scope. A drain leaves far fewer than this unacknowledged. */
export const RECEIPTS_KEPT = 20_000;

export interface Audit {
  startedAt: number;
  /** Copies that the broker still held. */
  held: number;
  /** The counters hint at a loss that a later audit will confirm or rule out. */
  isInDoubt: boolean;
  /** All that was sent before this time is stored, or covered by a gap. */
  completeThrough: number;
}

/** To be stored in one transaction: the gaps, then the messages, with the checkpoint and the receipt. */
export interface Intake {
  gaps: Gap[];
  messages: Message[];
  checkpoint: unknown;
  receipt: { scope: string; ids: string[] };
  /** Set when the broker's counters were read for this intake. */
  audit: Audit | null;
  /** It took as many copies as one commit may have, or left some waiting. */
  isFull: boolean;
  /**
   * Call when the store has the bulk of its work before it. Under a backlog, Artemis is asked for the next copies only now:
   * decoding them any earlier would hold up the short exchanges that open a commit, and leave the store idle.
   */
  onStoring?(): void;
  /** Call after the commit, and before asking for the next intake. */
  acknowledge(): void;
}

/** A tap's buffer on one node, being read. After any failure, close it and open another. */
export interface Drain {
  next(): Promise<Intake>;
  /** What is wrong although copies still come. */
  readonly problem: string | null;
  /** Has the counters read now, in place of when they are next due. */
  audit(): void;
  close(): Promise<void>;
}

export type { BrokerWrite };

export interface DrainRequest {
  /** The tap as it is now; its spec may change while a drain runs. */
  tap(): Tap;
  /** True once the tap is being taken apart on purpose, so that its absence is no loss. */
  isRetiring(): boolean;
  node: string;
  /** Called once the buffer is ours alone, so that nobody can store anything after what it returns. */
  resume(): Promise<Resume>;
  /** Given while the consumer of an earlier writer may linger on the buffer. Each write to end it goes through this. */
  evict?: BrokerWrite | undefined;
  /** For a write that cannot wait for the reconciler. */
  write: BrokerWrite;
  signal: AbortSignal;
}

export interface CaptureOptions {
  installationId: string;
  maxBodyBytes: number;
  /** How often an idle tap's counters are read. */
  idleCountMs: number;
}

export interface TapFacet {
  drain(request: DrainRequest): Promise<Drain>;
}
