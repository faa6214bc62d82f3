import { type NodeStatus, OBJECT_KINDS, type PlacedObject, RESOURCE_STATES, type Status } from '../model/resource.ts';
import { builder, describedEnum } from './builder.ts';
import { HazardType } from './failure.ts';

const ResourceState = describedEnum('ResourceState', 'Where something that Tapline owns stands.', RESOURCE_STATES);
export const BrokerObjectKind = describedEnum('BrokerObjectKind', 'What a broker calls an object.', OBJECT_KINDS);

export const BrokerObjectType = builder.objectRef<PlacedObject>('BrokerObject').implement({
  description: 'An object that Tapline made on one node of a broker.',
  fields: (t) => ({
    kind: t.expose('kind', { type: BrokerObjectKind, description: 'What it is.' }),
    name: t.exposeString('name', { description: 'Its name on the broker.' }),
    node: t.exposeString('node', { description: 'The node that has it.' }),
  }),
});

const NodeStatusType = builder.objectRef<NodeStatus>('NodeStatus').implement({
  description: 'Where something stands on one node.',
  fields: (t) => ({
    node: t.exposeString('node', { description: "The node's name." }),
    state: t.expose('state', { type: ResourceState, description: 'The verdict.' }),
    detail: t.exposeString('detail', { nullable: true, description: 'What is wrong, and the remedy.' }),
  }),
});

export const StatusType = builder.objectRef<Status>('Status').implement({
  description: 'What the last reconcile pass saw.',
  fields: (t) => ({
    state: t.expose('state', { type: ResourceState, description: 'The verdict over all nodes.' }),
    detail: t.exposeString('detail', { nullable: true, description: 'What is wrong, and the remedy.' }),
    hazards: t.expose('hazards', { type: [HazardType], description: 'Those that hold now, new ones included.' }),
    nodes: t.field({
      type: [NodeStatusType],
      description: 'Each node, but for a standby whose partner is active.',
      resolve: ({ nodes }) => nodes.filter(({ isStandby }) => !isStandby),
    }),
  }),
});
