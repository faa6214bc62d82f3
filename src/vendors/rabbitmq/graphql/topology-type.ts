import type { FieldMap, FieldRef, InputFieldMap, ObjectFieldBuilder } from '@pothos/core';
import { requireRole } from '../../../access/roles.ts';
import { needs } from '../../../graphql/access/rules.ts';
import { findableOnBroker, following, type OnBroker, oncePerLive } from '../../../graphql/brokers/live.ts';
import { builder, entityId, type Types } from '../../../graphql/builder.ts';
import { Node } from '../../../graphql/node.ts';
import { type ListingOptions, listingOf } from '../../../graphql/paging/listing.ts';
import type { Role } from '../../../model/principal.ts';
import type { Table, TopologyKind } from '../topology/model.ts';
import { Topology, type TopologyRow, type Where } from '../topology/topology.ts';

/** One kind of a RabbitMQ broker's objects, and the makers of the fields that lead to it. A `where` of null finds nothing. */
export interface TopologyType<Kind extends TopologyKind> {
  type: PothosSchemaTypes.ObjectRef<Types, TopologyRow<Kind>>;
  list<From extends OnBroker>(
    t: ObjectFieldBuilder<Types, From>,
    description: string,
    where?: (from: From) => Where<Kind> | null,
    kind?: Kind,
  ): FieldRef<Types, unknown>;
  one<From extends OnBroker>(
    t: ObjectFieldBuilder<Types, From>,
    description: string,
    where: (from: From, args: Record<string, string>) => Where<Kind> | null,
    options?: { args?: InputFieldMap; kind?: Kind },
  ): FieldRef<Types, unknown>;
}

interface TopologyTypeOptions<Kind extends TopologyKind> extends ListingOptions<TopologyRow<Kind>> {
  kind: Kind;
  name: string;
  description: string;
  /** Where `viewer` is not enough. */
  role?: Role;
  interfaces?: unknown[];
  fields(t: ObjectFieldBuilder<Types, TopologyRow<Kind>>): FieldMap;
}

export const topologyOf = oncePerLive(({ broker, inspection, scope }) => new Topology(broker, inspection, scope));

export const NAME = 'Its name on the broker.';

export const BY_TAG: Pick<ListingOptions<{ tags: string[] }>, 'filters' | 'conditions'> = {
  filters: (t) => ({ tag: t.string({ description: 'One of its tags.' }) }),
  conditions: { tag: ({ tags }, wanted: string) => tags.includes(wanted) },
};

export function topologyType<Kind extends TopologyKind>(options: TopologyTypeOptions<Kind>): TopologyType<Kind> {
  const { name, role, interfaces = [] } = options;
  const isInVhost = options.kind !== 'vhosts' && options.kind !== 'users';
  const described = (text: string): string => (role ? needs(role, text).description : text);

  const type = builder.objectRef<TopologyRow<Kind>>(name);
  builder.objectType(type as PothosSchemaTypes.ObjectRef<Types, object>, {
    description: described(options.description),
    interfaces: [Node, ...interfaces] as never,
  });
  builder.objectFields(type, (t) => ({
    id: t.id({ description: 'Opaque and unique.', resolve: ({ broker, key }) => entityId(name, broker, key) }),
    ...(isInVhost && {
      vhostName: t.string({ description: "Its vhost's name.", resolve: (row) => (row as { vhost: string }).vhost }),
    }),
    ...options.fields(t as never),
  }));

  findableOnBroker(name, 'rabbitmq', async (key, live, { principal }) => {
    if (role) requireRole(principal, role);
    // One type stands for both kinds of policy.
    const kinds: TopologyKind[] = options.kind === 'policies' ? ['policies', 'operatorPolicies'] : [options.kind];
    const found = await Promise.all(kinds.map((kind) => topologyOf(live).list(kind)));
    return found.flat().find((row) => row.key === key);
  });

  const listing = listingOf(type, {
    ...options,
    kind: name,
    filters: (t) => ({
      ...(isInVhost && { vhost: t.string({ description: "Its vhost's whole name." }) }),
      ...options.filters?.(t),
    }),
  });

  return {
    type,
    list: (t, description, where, kind = options.kind) =>
      listing(t, described(description), async (from, live, { principal }, _info, filter) => {
        if (role) requireRole(principal, role);
        const narrowed = typeof filter.vhost === 'string' ? { vhost: filter.vhost } : {};
        const wanted = where ? where(from) : (narrowed as Where<Kind>);
        return wanted ? topologyOf(live).listing(kind, wanted) : { rows: [], unreadNodes: [] };
      }),
    one: (t, description, where, { args = {}, kind = options.kind } = {}) =>
      t.field({
        type: type as PothosSchemaTypes.ObjectRef<Types, object>,
        nullable: true,
        description: described(description),
        args,
        resolve: following(async (from: Parameters<typeof where>[0], given: Record<string, string>, live, context) => {
          if (role) requireRole(context.principal, role);
          const wanted = where(from, given);
          return wanted && topologyOf(live).find(kind, wanted);
        }) as never,
      }),
  };
}

/** A table as a value, and as the text that also tells `1.0` from `1`. */
export function tableFields<Name extends string, Row extends Record<Name, Table>>(
  t: ObjectFieldBuilder<Types, Row>,
  name: Name,
  description: string,
): FieldMap {
  return {
    [name]: t.field({ type: 'JSON', description, resolve: (row) => row[name].value as never }),
    [`${name}Text`]: t.string({
      description: `\`${name}\` as JSON text, with every number spelt as the broker has it.`,
      resolve: (row) => row[name].text,
    }),
  };
}
