import type { FieldMap, ObjectFieldBuilder } from '@pothos/core';
import { oncePerLive } from '../../../graphql/brokers/live.ts';
import { builder, entityId, type Types } from '../../../graphql/builder.ts';
import { Node } from '../../../graphql/node.ts';
import { UNREAD_NODES } from '../../../graphql/paging/listing.ts';
import type { Item } from '../../../port/inventory.ts';
import { Inventory } from '../inventory/inventory.ts';
import { Links } from '../inventory/links.ts';
import type { Listed } from '../inventory/model.ts';

// The fields that diverts, bridges, addresses and queues have in common.

export const inventoryOf = oncePerLive(({ broker, inspection, scope }) => new Inventory(broker, inspection, scope));
export const linksOf = oncePerLive((live) => new Links(inventoryOf(live)));

export function counterFields<One extends Item>(
  t: Pick<ObjectFieldBuilder<Types, One>, 'field'>,
  counters: Readonly<Record<string, string>>,
): FieldMap {
  return Object.fromEntries(
    Object.entries(counters).map(([key, description]) => [
      key,
      t.field({ type: 'BigInt', description, resolve: (item) => item.counters[key] as bigint }),
    ]),
  );
}

/** Gives a type its identity, its own fields, and the same fields again for each node. */
export function addListedFields<One extends Item>(
  type: PothosSchemaTypes.ObjectRef<Types, Listed<One>>,
  ownFields: (t: ObjectFieldBuilder<Types, One>) => FieldMap,
): void {
  const OnNode = builder.objectRef<One & { node: string }>(`${type.name}OnNode`).implement({
    description: `A \`${type.name}\` as one node has it.`,
    fields: (t) => ({
      node: t.string({ description: "The node's name.", resolve: ({ node }) => node }),
      ...ownFields(t as never),
    }),
  });
  type.addInterfaces([Node as never]);
  builder.objectFields(type, (t) => ({
    id: t.id({ description: 'Opaque and unique.', resolve: ({ broker, name }) => entityId(type.name, broker, name) }),
    name: t.string({ description: 'Its name on the broker.', resolve: ({ name }) => name }),
    ...ownFields(t as never),
    nodes: t.stringList({
      description: 'The active nodes that have it. Counters are their sums; all else is as on the first.',
      resolve: ({ nodes }) => nodes,
    }),
    differingNodes: t.stringList({
      description: 'Those of `nodes` on which more than its counters is not as on the first.',
      resolve: ({ differingNodes }) => differingNodes,
    }),
    unreadNodes: t.stringList({ description: UNREAD_NODES, resolve: ({ unreadNodes }) => unreadNodes }),
    perNode: t.field({
      type: [OnNode],
      description: 'As each of `nodes` has it.',
      resolve: ({ perNode }) => perNode.map(({ node, item }) => ({ ...item, node })) as never,
    }),
  }));
}
