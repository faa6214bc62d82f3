import { scopeOf } from '../../access/grant.ts';
import { whole } from '../../model/place.ts';
import type { Broker } from '../../port/broker.ts';
import type { Inspection } from '../../port/fleet.ts';
import { CAPABILITIES, type Capability, HEALTH_STATES, type Health, type NodeView } from '../../port/health.ts';
import { fromVendors, vendorOf } from '../../port/registry.ts';
import { needs } from '../access/rules.ts';
import { builder, describedEnum, entityId, vendorEnum } from '../builder.ts';
import { findable, Node } from '../node.ts';
import { oncePerRequest } from '../once.ts';

export const BrokerKind = vendorEnum('BrokerKind', 'Which product a broker is.', () =>
  fromVendors(({ kind, product }) => ({ [kind.toUpperCase()]: `${product}.` })),
);
const HealthState = describedEnum('HealthState', 'How a broker or a node answers.', HEALTH_STATES);
const CapabilityName = describedEnum('CapabilityName', 'What Tapline may be able to do on a broker.', CAPABILITIES);

export const inspect = oncePerRequest((broker: Broker, { fleet }) => fleet.inspectOrLast(broker));

const HealthType = builder.objectRef<Health & Pick<Inspection, 'checkedAt'>>('Health').implement({
  description: 'How a broker or a node answered.',
  fields: (t) => ({
    state: t.expose('state', { type: HealthState, description: 'The verdict.' }),
    detail: t.exposeString('detail', { nullable: true, description: 'What is wrong, and the remedy.' }),
    checkedAt: t.expose('checkedAt', {
      type: 'DateTime',
      nullable: true,
      description: 'When it was asked. A broker that takes over two seconds is shown as it last answered.',
    }),
  }),
});

const BrokerNode = builder.objectRef<NodeView & { broker: string; checkedAt: Date | null }>('BrokerNode').implement({
  interfaces: [Node],
  description: 'One server of a broker. What it did not tell is null.',
  fields: (t) => ({
    id: t.id({
      description: 'Opaque and unique.',
      resolve: ({ broker, name }) => entityId('BrokerNode', broker, name),
    }),
    name: t.exposeString('name', { description: "Its name in Tapline's configuration." }),
    health: t.field({
      type: HealthType,
      description: 'How it answers.',
      resolve: ({ health, checkedAt }) => ({ ...health, checkedAt }),
    }),
    active: t.exposeBoolean('active', {
      nullable: true,
      description: 'False for a passive backup, and for each node of a RabbitMQ cluster but the one in use.',
    }),
    version: t.exposeString('version', { nullable: true, description: "The broker's version." }),
    persistent: t.exposeBoolean('persistent', {
      nullable: true,
      description: 'Whether it keeps its state over a restart.',
    }),
  }),
});

const CapabilityType = builder.objectRef<Capability>('Capability').implement({
  description: 'Whether Tapline can do something on a broker.',
  fields: (t) => ({
    name: t.expose('name', { type: CapabilityName, description: 'What it is.' }),
    available: t.exposeBoolean('available', { nullable: true, description: 'Null when the broker cannot be asked.' }),
    reason: t.exposeString('reason', { nullable: true, description: 'Why it is missing or unknown.' }),
  }),
});

const nodesOf = oncePerRequest(async (broker: Broker, context, info) => {
  const { nodes, checkedAt } = await inspect(broker, context, info);
  return nodes.map((node) => ({ ...node, broker: broker.name, checkedAt }));
});

export const BrokerType = builder.interfaceRef<Broker>('Broker').implement({
  description: 'A broker from the configuration file: one logical system with one or more nodes.',
  resolveType: ({ kind }) => vendorOf(kind).typeName,
  fields: (t) => ({
    id: t.id({ description: 'Opaque and unique.', resolve: ({ name }) => entityId('Broker', name) }),
    name: t.exposeString('name', { description: "Its name in Tapline's configuration." }),
    kind: t.expose('kind', { type: BrokerKind, description: 'Which product it is.' }),
    health: t.field({
      type: HealthType,
      description: 'How it answers now.',
      resolve: async (broker, _args, context, info) => {
        const { health, checkedAt } = await inspect(broker, context, info);
        return { ...health, checkedAt };
      },
    }),
    version: t.string({
      nullable: true,
      description: "The first active node's version; null when there is none.",
      resolve: async (broker, _args, context, info) =>
        (await inspect(broker, context, info)).nodes.find(({ active }) => active)?.version,
    }),
    brokerNodes: t.field({
      type: [BrokerNode],
      description: 'Its configured nodes.',
      resolve: (broker, _args, context, info) => nodesOf(broker, context, info),
    }),
    capabilities: t.field({
      type: [CapabilityType],
      description: 'What Tapline can do here, as tried within the last 30 seconds.',
      resolve: async (broker, _args, context, info) =>
        context.fleet.capabilities(broker, await inspect(broker, context, info)),
    }),
    warnings: t.stringList({
      description: "Objects under this installation's prefix that have no record, and could not be swept.",
      resolve: ({ name }, _args, { reconciler, principal }) =>
        scopeOf(principal).covers(whole(name)) ? reconciler.warnings(name) : [],
    }),
  }),
});

builder.queryFields((t) => ({
  brokers: t.field({
    ...needs('viewer', 'Every configured broker.'),
    type: [BrokerType],
    resolve: (_root, _args, { fleet }) => fleet.brokers,
  }),
  broker: t.field({
    ...needs('viewer', 'One broker; null if none has this name.'),
    type: BrokerType,
    nullable: true,
    args: { name: t.arg.string({ required: true, description: "Its name in Tapline's configuration." }) },
    resolve: (_root, { name }, { fleet }) => fleet.find(name),
  }),
}));

findable('Broker', {
  rule: 'broker',
  find: ([name = ''], { fleet }) => fleet.find(name),
  typeOf: ({ kind }: Broker) => vendorOf(kind).typeName,
});
findable(BrokerNode.name, {
  rule: 'broker',
  async find([name = '', node], context, info) {
    const broker = context.fleet.find(name);
    return broker && (await nodesOf(broker, context, info)).find((each) => each.name === node);
  },
});
