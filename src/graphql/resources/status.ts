import { scopeOf } from '../../access/grant.ts';
import { driftedValueFor, withheldFrom } from '../../access/withhold.ts';
import {
  DRIFT_POLICIES,
  type Drift,
  type NodeStatus,
  type ObjectKind,
  type PlacedObject,
  RESOURCE_STATES,
  type Status,
} from '../../model/resource.ts';
import { fromVendors } from '../../port/registry.ts';
import { builder, describedEnum, vendorEnum } from '../builder.ts';
import type { Context } from '../context.ts';
import { HazardType } from '../failure.ts';

const ResourceState = describedEnum('ResourceState', 'Where something that Tapline owns stands.', RESOURCE_STATES);
export const BrokerObjectKind = vendorEnum<ObjectKind>('BrokerObjectKind', 'What a broker calls an object.', () => ({
  QUEUE: 'A queue.',
  ...fromVendors(({ objectKinds }) => objectKinds),
  ...declaredKinds(),
}));
export const DriftPolicy = describedEnum(
  'DriftPolicy',
  'What Tapline does about a change made by hand.',
  DRIFT_POLICIES,
);

/** With their descriptions. */
export function declaredKinds(): Record<string, string> {
  const kinds = Object.entries(fromVendors(({ resourceKinds }) => resourceKinds));
  return Object.fromEntries(kinds.map(([kind, { description }]) => [kind, description]));
}

export const BrokerObjectType = builder.objectRef<PlacedObject>('BrokerObject').implement({
  description: 'An object that Tapline made on one node of a broker.',
  fields: (t) => ({
    kind: t.expose('kind', { type: BrokerObjectKind, description: 'What it is.' }),
    name: t.exposeString('name', { description: 'Its name on the broker.' }),
    node: t.exposeString('node', { description: 'The node that has it.' }),
  }),
});

const DriftType = builder.objectRef<Drift>('Drift').implement({
  description: 'One field of one object that is not as its spec says.',
  fields: (t) => ({
    node: t.exposeString('node', { description: 'On which node.' }),
    kind: t.expose('kind', { type: BrokerObjectKind, description: 'What the object is.' }),
    name: t.exposeString('name', { description: 'Its name on the broker.' }),
    field: t.exposeString('field', {
      description:
        'A field of the spec, a settings key or `grants.<role>`; `exists` for a missing object, and `isBound` for a divert that is listed but routes nothing.',
    }),
    expected: t.exposeString('expected', { nullable: true, description: 'What the spec says; null for no value.' }),
    actual: t.string({
      nullable: true,
      description: 'What the broker has; null for no value.',
      resolve: (drift, _args, { principal }) => driftedValueFor(scopeOf(principal), drift),
    }),
  }),
});

const Repair = builder.objectRef<NonNullable<Status['lastRepair']>>('Repair').implement({
  description: 'Drift that Tapline undid.',
  fields: (t) => ({
    at: t.field({ type: 'DateTime', description: 'When.', resolve: ({ at }) => new Date(at) }),
    drift: t.expose('drift', { type: [DriftType], description: 'What it found.' }),
  }),
});

const DETAIL = {
  nullable: true,
  description: 'What is wrong, and the remedy.',
  resolve: ({ detail }: Pick<Status, 'detail'>, _args: object, { principal }: Context) =>
    detail && withheldFrom(scopeOf(principal), detail),
} as const;

const NodeStatusType = builder.objectRef<NodeStatus>('NodeStatus').implement({
  description: 'Where something stands on one node.',
  fields: (t) => ({
    node: t.exposeString('node', { description: "The node's name." }),
    state: t.expose('state', { type: ResourceState, description: 'The verdict.' }),
    detail: t.string(DETAIL),
  }),
});

export const StatusType = builder.objectRef<Status>('Status').implement({
  description: 'What the last reconcile pass saw.',
  fields: (t) => ({
    state: t.expose('state', { type: ResourceState, description: 'The verdict over all nodes.' }),
    detail: t.string(DETAIL),
    hazards: t.expose('hazards', { type: [HazardType], description: 'Those that hold now, new ones included.' }),
    drift: t.field({
      type: [DriftType],
      description: 'How the broker departed from the spec when it was last read.',
      resolve: ({ nodes }) => nodes.flatMap(({ drift }) => drift ?? []),
    }),
    lastRepair: t.expose('lastRepair', { type: Repair, nullable: true, description: "This generation's last repair." }),
    nodes: t.field({
      type: [NodeStatusType],
      description: 'Each node, but for a standby whose partner is active.',
      resolve: ({ nodes }) => nodes.filter(({ isStandby }) => !isStandby),
    }),
  }),
});
