import type { FieldRef, ObjectFieldBuilder } from '@pothos/core';
import { findableOnBroker, following } from '../../../graphql/brokers/live.ts';
import { builder, type Types } from '../../../graphql/builder.ts';
import type { Broker } from '../../../port/broker.ts';
import { AddressType, addressList } from './address.ts';
import { AddressSettings } from './address-settings.ts';
import { BridgeType, bridgeList } from './bridge.ts';
import { ArtemisBroker } from './broker.ts';
import { DivertType, divertList } from './divert.ts';
import { GrantType } from './grant.ts';
import { EFFECTIVE_GRANTS, EFFECTIVE_SETTINGS, ONE_NODE } from './links.ts';
import { inventoryOf } from './listed.ts';
import { ArtemisQueue, queueList } from './queue.ts';

const TYPES = { diverts: DivertType, bridges: BridgeType, addresses: AddressType, queues: ArtemisQueue };

for (const [kind, { name }] of Object.entries(TYPES))
  findableOnBroker(name, 'artemis', (key, live) => inventoryOf(live).findAlone(kind as keyof typeof TYPES, key));

function lookup(
  t: ObjectFieldBuilder<Types, Broker>,
  kind: keyof typeof TYPES,
  noun: string,
): FieldRef<Types, unknown> {
  return t.field({
    type: TYPES[kind] as PothosSchemaTypes.ObjectRef<Types, object>,
    nullable: true,
    description: `One ${noun}; null if there is none. Null with an error if a node that may have it cannot be read.`,
    args: { name: t.arg.string({ required: true, description: 'Its whole name.' }) },
    resolve: following((_broker, { name }, live) => inventoryOf(live).findAlone(kind, name)),
  });
}

builder.objectFields(ArtemisBroker, (t) => {
  const args = {
    address: t.arg.string({ required: true, description: 'Any address. It need not exist.' }),
    node: t.arg.string({ description: ONE_NODE }),
  };
  return {
    diverts: divertList(t, 'Its diverts, whoever made them.', (_, live) => inventoryOf(live).list('diverts')),
    bridges: bridgeList(t, 'Its core bridges.', (_, live) => inventoryOf(live).list('bridges')),
    addresses: addressList(t, 'Its addresses.', (_, live) => inventoryOf(live).list('addresses')),
    queues: queueList(t, 'Its queues.', (_, live) => inventoryOf(live).list('queues')),
    divert: lookup(t, 'diverts', 'divert'),
    bridge: lookup(t, 'bridges', 'bridge'),
    address: lookup(t, 'addresses', 'address'),
    queue: lookup(t, 'queues', 'queue'),
    addressSettings: t.field({
      type: AddressSettings,
      nullable: true,
      description: EFFECTIVE_SETTINGS,
      args,
      resolve: following((_broker, { address, node }, live) => inventoryOf(live).addressSettings(address, node)),
    }),
    grants: t.field({
      type: [GrantType],
      nullable: true,
      description: EFFECTIVE_GRANTS,
      args,
      resolve: following((_broker, { address, node }, live) => inventoryOf(live).grants(address, node)),
    }),
  };
});
