import type { GraphQLResolveInfo } from 'graphql';
import { liveOn } from '../../../graphql/brokers/live.ts';
import { builder } from '../../../graphql/builder.ts';
import type { Context } from '../../../graphql/context.ts';
import type { Broker } from '../../../port/broker.ts';
import type { Divert } from '../routing/divert-model.ts';
import { addListedFields, addOwnership, inventoryListing, inventoryOf } from './listed.ts';
import { DivertRoutingType, TransformerType } from './routing.ts';

type NodeDivert = Divert & {
  /** The broker made it, for a retroactive address. */
  retroactive?: boolean;
};

/** As the first of its nodes has it. */
export interface ListedDivert extends NodeDivert {
  broker: string;
  /** The nodes that have it. */
  nodes: string[];
  /** Those of `nodes` that define it otherwise. */
  differingNodes?: string[];
  perNode?: { node: string; item: NodeDivert }[];
  unreadNodes?: string[];
}

/** Every divert of the active nodes, by name. Rejects if none can be read. */
export async function divertsOn(
  broker: Broker,
  context: Context,
  info: GraphQLResolveInfo,
): Promise<{ diverts: ListedDivert[]; unreadNodes: string[] }> {
  const { rows, unreadNodes } = await inventoryOf(liveOn(broker.name, context, info)).list('diverts');
  return { diverts: rows.toSorted((one, other) => (one.name < other.name ? -1 : 1)), unreadNodes };
}

export const DivertType = builder
  .objectRef<ListedDivert>('Divert')
  .implement({ description: 'Routes the messages of one address to another.' });

addListedFields<NodeDivert>(DivertType, (t) => ({
  address: t.exposeString('address', { description: 'The source. It may have wildcards.' }),
  forwardingAddress: t.exposeString('forwardingAddress', {
    description: 'The target: an address, `address::queue`, or several of them split by commas.',
  }),
  filter: t.exposeString('filter', { nullable: true, description: 'Only messages that match are diverted.' }),
  exclusive: t.exposeBoolean('exclusive', { description: "Whether the source's own queues go without." }),
  routingType: t.expose('routingType', { type: DivertRoutingType, description: 'Which queues of the target.' }),
  routingName: t.exposeString('routingName', {
    nullable: true,
    description: "Bindings that share one take turns. Null if it is the divert's name, or a UUID as the broker gives.",
  }),
  transformer: t.expose('transformer', {
    type: TransformerType,
    nullable: true,
    description: 'What changes each message.',
  }),
  retroactive: t.boolean({
    description: 'Whether the broker says that it serves a retroactive address.',
    resolve: ({ retroactive }) => retroactive ?? false,
  }),
}));
addOwnership(DivertType, 'DIVERT');

export const divertList = inventoryListing({
  kind: 'diverts',
  type: DivertType,
  counters: {},
  filters: (t) => ({
    address: t.string({ description: 'The source, as the divert spells it.' }),
    forwardingAddress: t.string({ description: 'The target, or one address of it.' }),
    exclusive: t.boolean({ description: 'Whether it is exclusive.' }),
  }),
});
