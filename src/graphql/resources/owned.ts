import type { ArgBuilder } from '@pothos/core';
import { hasRole } from '../../access/roles.ts';
import type { Maybe } from '../../model/input.ts';
import type { Principal } from '../../model/principal.ts';
import type { Resource } from '../../model/resource.ts';
import { driftNotice, resourceKind } from '../../port/registry.ts';
import { entryOf } from '../../reconcile/files/entry.ts';
import type { Ownership } from '../../reconcile/owned.ts';
import type { StatusChange } from '../../reconcile/status/feed.ts';
import { needs } from '../access/rules.ts';
import { BrokerType } from '../brokers/broker.ts';
import { builder, entityId, type Types, vendorEnum } from '../builder.ts';
import type { Context } from '../context.ts';
import { HazardCode } from '../failure.ts';
import { findable } from '../node.ts';
import { oncePerRequest } from '../once.ts';
import { connectionOf, forwardArguments, page } from '../paging/paging.ts';
import { declaredKinds, StatusType } from './status.ts';

export const ResourceKind = vendorEnum<Resource['kind']>('ResourceKind', 'What Tapline can own.', () => ({
  TAP: 'A tap.',
  ...declaredKinds(),
}));

const typeName = ({ kind }: Pick<Resource, 'kind'>): string => (kind === 'TAP' ? 'Tap' : resourceKind(kind).typeName);

export function installInputFor(principal: Principal, resource: Parameters<typeof entryOf>[0]): object | null {
  const hasSecrets = resource.kind !== 'TAP' && resourceKind(resource.kind).hasSecrets;
  return hasSecrets && !hasRole(principal, 'operator') ? null : entryOf(resource);
}

/** By the broker's name. */
export const ownershipOn = oncePerRequest((broker: string, { owned }) => owned.on(broker));

export const OwnedResource = builder.interfaceRef<Resource>('OwnedResource').implement({
  description: "Tapline's record of something that it owns on a broker. It comes from the store alone.",
  resolveType: typeName,
  fields: (t) => ({
    id: t.id({
      description: 'Opaque, and never reused.',
      resolve: (resource) => entityId(typeName(resource), resource.id),
    }),
    kind: t.field({ type: ResourceKind, description: 'What it is.', resolve: ({ kind }) => kind }),
    name: t.exposeString('name', {
      description: "Its name; for a setting, its match. A tap's is unique in this gateway.",
    }),
    brokerName: t.exposeString('broker', { description: "Its broker's name." }),
    broker: t.field({
      type: BrokerType,
      nullable: true,
      description: 'Its broker; null if that has left the configuration.',
      resolve: ({ broker }, _args, { fleet }) => fleet.find(broker),
    }),
    generation: t.exposeInt('generation', { description: 'Counts installs that changed it, from 1.' }),
    status: t.expose('status', { type: StatusType, description: 'Where it stands.' }),
    driftNotice: t.string({
      description: "How it stands to the broker's own files, in words for an operator.",
      resolve: driftNotice,
    }),
    acceptedHazards: t.expose('acceptedHazards', {
      type: [HazardCode],
      description: 'Those accepted at its last install.',
    }),
    createdAt: t.expose('createdAt', { type: 'DateTime', description: 'When it was first recorded.' }),
    installedAt: t.expose('installedAt', { type: 'DateTime', description: 'When this generation was installed.' }),
    installedBy: t.exposeString('installedBy', { description: 'Who installed this generation.' }),
    reason: t.exposeString('reason', { nullable: true, description: 'Why, in their words.' }),
    set: t.exposeString('set', {
      nullable: true,
      description: 'The set of the file whose apply made it; null if none did.',
    }),
    adoptedAt: t.expose('adoptedAt', {
      type: 'DateTime',
      nullable: true,
      description: 'When it was taken over; null if Tapline made it.',
    }),
    installInput: t.field({
      type: 'JSON',
      nullable: true,
      description:
        'The input of its install mutation that keeps it as it is, as `exportResources` writes it. An edit starts from this. Defaults are left out, and so are hazards that were accepted for one change. Null below `operator` for a kind that may hold secrets, such as a divert.',
      resolve: (resource, _args, { principal }) => installInputFor(principal, resource),
    }),
  }),
});

/** Gives one of a broker's objects the field that leads to its record. */
export function addOwnership<Row extends { broker: string }>(
  type: PothosSchemaTypes.ObjectRef<Types, Row>,
  ownerOf: (row: Row, owners: Ownership) => Maybe<Resource>,
): void {
  builder.objectField(type, 'ownership', (t) =>
    t.field({
      type: OwnedResource,
      nullable: true,
      description: "Tapline's record of it, or of the tap that it is part of; null if there is none.",
      resolve: async (row, _args, context, info) => ownerOf(row, await ownershipOn(row.broker, context, info)),
    }),
  );
}

builder.configStore.onPrepare(() => {
  for (const kind of ['TAP', ...Object.keys(declaredKinds())] as Resource['kind'][]) {
    const find = async ([id = '']: string[], { owned }: Context): Promise<Resource | null> => {
      const found = await owned.find(id);
      return found?.kind === kind ? found : null;
    };
    findable(typeName({ kind }), { rule: 'ownedResources', find });
  }
});

const OwnedResourceConnection = connectionOf(OwnedResource);

function filterArgs(arg: ArgBuilder<Types>) {
  return {
    broker: arg.string({ description: 'Only those on this broker.' }),
    kind: arg({ type: ResourceKind, description: 'Only those of this kind.' }),
    name: arg.string({ description: 'Only those of this name or match.' }),
  };
}

builder.queryField('ownedResources', (t) =>
  t.field({
    ...needs(
      'viewer',
      'All that Tapline has on its brokers, by broker, kind and name. It answers while a broker is down.',
    ),
    type: OwnedResourceConnection,
    args: {
      ...filterArgs(t.arg),
      ready: t.arg.boolean({ description: 'Only those whose recorded state is `READY`, or only the others.' }),
      repairedSince: t.arg({ type: 'DateTime', description: 'Only those last repaired at this time or later.' }),
      ...forwardArguments(t.arg),
    },
    resolve: (_root, { first, after, ...filter }, { owned }) =>
      page<Resource>({
        first,
        after,
        keyOf: owned.keyOf,
        fetch: (afterKey, limit) => owned.list(filter, afterKey, limit),
        count: () => owned.count(filter),
      }),
  }),
);

const StatusChangeType = builder.objectRef<StatusChange>('StatusChange').implement({
  description: 'Something that Tapline owns has a new status.',
  fields: (t) => ({
    resource: t.expose('resource', { type: OwnedResource, description: 'Its record, with that status.' }),
    forgotten: t.exposeBoolean('isForgotten', {
      description: 'True if it was removed or released, and its record is gone.',
    }),
  }),
});

builder.subscriptionField('statusChanged', (t) =>
  t.field({
    ...needs(
      'viewer',
      "Each change of a status, drift and repairs included. A slow client gets only each resource's newest.",
    ),
    type: StatusChangeType,
    args: {
      ...filterArgs(t.arg),
      initial: t.arg.boolean({
        defaultValue: false,
        description: 'Opens with every present status, so that a client which reconnects misses none.',
      }),
    },
    subscribe: (_root, { initial, ...filter }, { statusFeed }) => statusFeed.open(filter, initial ?? false),
    resolve: (change: StatusChange) => change,
  }),
);
