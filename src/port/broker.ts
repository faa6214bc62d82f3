import type { Failure } from '../model/failure.ts';
import type { Hazard } from '../model/hazard.ts';
import type { Declared, ObjectName, Resource } from '../model/resource.ts';
import type { Wildcards } from '../model/wildcards.ts';
import type { ClientsFacet } from './clients.ts';
import type { DefinitionsFacet } from './definitions.ts';
import type { TapFacet } from './drain.ts';
import type { Capability, NodeView } from './health.ts';
import type { QueuesFacet } from './queues.ts';
import type { SendingFacet } from './sending.ts';

/**
 * One logical broker. Methods reject with a `Failure`: BROKER_UNREACHABLE may pass by itself;
 * BROKER_UNAUTHORIZED and REFUSED need an operator.
 */
export interface Broker {
  readonly name: string;
  /** Its vendor's kind, in capitals. */
  readonly kind: string;
  readonly nodeNames: readonly string[];
  /** Asks every node. Never rejects. */
  inspect(): Promise<NodeView[]>;
  capabilities(nodes: readonly NodeView[]): Promise<Capability[]>;
  /** The syntax of its patterns of addresses, as last seen. Without this, it is the stock one. */
  readonly wildcards?: () => Wildcards;
  readonly resources?: ResourceFacet;
  readonly taps?: TapFacet;
  readonly clients?: ClientsFacet;
  readonly queues?: QueuesFacet;
  readonly sending?: SendingFacet;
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
  /** This resource alone could not be read; the rest means nothing. */
  failure?: Failure;
  /** For a merged object: every value that results, whichever entry gives it. */
  effective?: ReadonlyMap<string, string>;
  /** To be kept in the status. */
  highestNumber?: number;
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
  preflight(node: string, resource: Resource, previous: Resource | null): Promise<Hazard[]>;
  /** Without `wantsUnmatched` it may leave those out, which spares a large broker a search. */
  observe(node: string, resources: readonly Resource[], wantsUnmatched?: boolean): Promise<Observation>;
  /** The spec of what has the name, whoever made it. Needed for a kind that is adopted as found, or whose name tells no place. */
  running?(node: string, named: Pick<Declared, 'kind' | 'name'>): Promise<Declared['spec'] | null>;
  /** What speaks against each of these if all are installed together, whatever the broker's state. */
  conflicts?(resources: readonly Resource[]): Hazard[][];
  /** All that could be adopted, whoever made it: nothing that is temporary, internal or a tap's. */
  adoptable?(node: string): Promise<Pick<Declared, 'kind' | 'name' | 'spec'>[]>;
  /** Refuses unless the node is active. Success proves nothing: observe again. */
  apply(node: string, step: Step): Promise<void>;
}
