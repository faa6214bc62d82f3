import type { FieldMap, ObjectFieldBuilder } from '@pothos/core';
import { oncePerLive } from '../../../graphql/brokers/live.ts';
import { builder, entityId, type Types } from '../../../graphql/builder.ts';
import { type ListingField, type ListingOptions, listingOf, UNREAD_NODES } from '../../../graphql/paging/listing.ts';
import { OwnedResource, ownershipOn } from '../../../graphql/resources/owned.ts';
import type { ObjectKind } from '../../../model/resource.ts';
import type { Item } from '../../../port/inventory.ts';
import { type Filters, PASSES } from '../inventory/filters.ts';
import { Inventory, type Row } from '../inventory/inventory.ts';
import { Links } from '../inventory/links.ts';
import type { ItemKind } from '../inventory/model.ts';

// The fields that diverts, bridges, addresses and queues have in common.

export const inventoryOf = oncePerLive(({ broker, inspection, scope }) => new Inventory(broker, inspection, scope));
export const linksOf = oncePerLive((live) => new Links(inventoryOf(live)));

export function inventoryListing<Kind extends ItemKind>(
  options: ListingOptions<Kind>,
): ListingField<Row<Kind>, Filters[Kind]> {
  return listingOf<Row<Kind>, Filters[Kind]>(options, PASSES[options.kind]);
}

interface Placed<One> {
  broker: string;
  name: string;
  nodes: string[];
  perNode?: { node: string; item: One }[];
  differingNodes?: string[];
  unreadNodes?: string[];
}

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
export function addListedFields<One extends object>(
  type: PothosSchemaTypes.ObjectRef<Types, One & Placed<One>>,
  ownFields: (t: ObjectFieldBuilder<Types, One>) => FieldMap,
): void {
  const OnNode = builder.objectRef<One & { node: string }>(`${type.name}OnNode`).implement({
    description: `A \`${type.name}\` as one node has it.`,
    fields: (t) => ({
      node: t.string({ description: "The node's name.", resolve: ({ node }) => node }),
      ...ownFields(t as never),
    }),
  });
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
      resolve: ({ differingNodes }) => differingNodes ?? [],
    }),
    unreadNodes: t.stringList({ description: UNREAD_NODES, resolve: ({ unreadNodes }) => unreadNodes ?? [] }),
    perNode: t.field({
      type: [OnNode],
      description: 'As each of `nodes` has it.',
      resolve: (row) =>
        (row.perNode?.map(({ node, item }) => ({ ...item, node })) ??
          row.nodes.map((node) => ({ ...row, node }))) as never,
    }),
  }));
}

export function addOwnership<Row extends Placed<unknown>>(
  type: PothosSchemaTypes.ObjectRef<Types, Row>,
  kind: ObjectKind,
): void {
  builder.objectField(type, 'ownership', (t) =>
    t.field({
      type: OwnedResource,
      nullable: true,
      description: "Tapline's record of it, or of the tap that it is part of; null if there is none.",
      resolve: async ({ broker, name }, _args, context, info) =>
        (await ownershipOn(broker, context, info)).of({ kind, name }),
    }),
  );
}
