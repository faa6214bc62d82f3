import { following } from '../../../graphql/brokers/live.ts';
import { builder } from '../../../graphql/builder.ts';
import { oncePerRequest } from '../../../graphql/once.ts';
import { TAKES_DEAD_LETTERS } from '../../../graphql/queues/queue.ts';
import { ownershipOn } from '../../../graphql/resources/owned.ts';
import { TapType } from '../../../graphql/taps/tap.ts';
import { STOCK_WILDCARDS } from '../../../model/wildcards.ts';
import { sourceAddress } from '../../../port/registry.ts';
import { indexBy } from '../../../queues/listing/index-by.ts';
import { indexByMatch } from '../inventory/address-index.ts';
import { AddressType, addressList } from './address.ts';
import { AddressSettings } from './address-settings.ts';
import { BridgeType, bridgeList } from './bridge.ts';
import { DivertType, divertList } from './divert.ts';
import { GrantType } from './grant.ts';
import { inventoryOf, linksOf } from './listed.ts';
import { ArtemisQueue, queueList } from './queue.ts';
import { OwnedAddressSettingType, OwnedSecuritySettingType } from './routing.ts';

// The fields that lead from one of a broker's objects to another. They run in circles, so no noun's file can hold them.

export const EFFECTIVE_SETTINGS =
  "What all the address settings that match the address come to. One that none of them sets is null, and the broker's default applies.";
export const EFFECTIVE_GRANTS = 'Who may do what with the address: the narrowest security setting that matches it.';
export const ONE_NODE = 'Asks this node alone. Without it, a node that cannot be read or that disagrees is an error.';

const recordsOn = oncePerRequest(async (broker: string, context, info) => {
  const { taps, declared: routing } = await ownershipOn(broker, context, info);
  const addressSettings = routing.filter((record) => record.kind === 'ADDRESS_SETTING');
  const securitySettings = routing.filter((record) => record.kind === 'SECURITY_SETTING');
  const wildcards = context.fleet.require(broker).wildcards?.() ?? STOCK_WILDCARDS;
  return {
    taps: indexBy(taps, ({ spec }) => [sourceAddress(spec)]),
    addressSettings: indexByMatch(addressSettings, ({ name }) => [name], wildcards),
    securitySettings: indexByMatch(securitySettings, ({ name }) => [name], wildcards),
  };
});

builder.objectFields(AddressType, (t) => ({
  queues: queueList(t, 'Its queues.', ({ name }, live) => linksOf(live).queuesOf(name)),
  divertsOut: divertList(t, 'The diverts whose source is it, or a wildcard that covers it.', ({ name }, live) =>
    linksOf(live).divertsFrom(name),
  ),
  divertsIn: divertList(t, 'The diverts that name it, or one of its queues, as a target.', ({ name }, live) =>
    linksOf(live).divertsTo(name),
  ),
  settings: t.field({
    type: AddressSettings,
    nullable: true,
    description: EFFECTIVE_SETTINGS,
    args: { node: t.arg.string({ description: ONE_NODE }) },
    resolve: following(({ name }, { node }, live) => inventoryOf(live).addressSettings(name, node)),
  }),
  grants: t.field({
    type: [GrantType],
    nullable: true,
    description: EFFECTIVE_GRANTS,
    args: { node: t.arg.string({ description: ONE_NODE }) },
    resolve: following(({ name }, { node }, live) => inventoryOf(live).grants(name, node)),
  }),
  taps: t.field({
    type: [TapType],
    nullable: true,
    description: "Tapline's taps on it, stopped ones included.",
    resolve: following(async ({ broker, name }, _args, _live, context, info) =>
      (await recordsOn(broker, context, info)).taps(name),
    ),
  }),
  ownedAddressSettings: t.field({
    type: [OwnedAddressSettingType],
    nullable: true,
    description: "Tapline's address settings whose match covers it. The broker does not list those of others.",
    resolve: following(async ({ broker, name }, _args, _live, context, info) =>
      (await recordsOn(broker, context, info)).addressSettings(name),
    ),
  }),
  ownedSecuritySettings: t.field({
    type: [OwnedSecuritySettingType],
    nullable: true,
    description: "Tapline's security settings whose match covers it. Only the narrowest of all matches applies.",
    resolve: following(async ({ broker, name }, _args, _live, context, info) =>
      (await recordsOn(broker, context, info)).securitySettings(name),
    ),
  }),
}));

builder.objectFields(ArtemisQueue, (t) => ({
  address: t.field({
    type: AddressType,
    nullable: true,
    description: 'Its address.',
    resolve: following(({ address }, _args, live) => inventoryOf(live).find('addresses', address)),
  }),
  takesDeadLetters: t.boolean({
    nullable: true,
    description: `${TAKES_DEAD_LETTERS} It does if an existing address has its address for dead letters. With 10,000 addresses, the answer may be five minutes old.`,
    resolve: following((queue, _args, live) => inventoryOf(live).takesDeadLetters(queue)),
  }),
  bridges: bridgeList(t, 'The bridges that consume it.', ({ name }, live) => linksOf(live).bridgesFrom(name)),
}));

builder.objectFields(DivertType, (t) => ({
  sources: addressList(t, 'The existing addresses that `address` names or covers.', (divert, live) =>
    linksOf(live).sourcesOf(divert),
  ),
  targets: addressList(t, 'The existing addresses that `forwardingAddress` names.', (divert, live) =>
    linksOf(live).targetsOf(divert),
  ),
}));

builder.objectField(BridgeType, 'queue', (t) =>
  t.field({
    type: ArtemisQueue,
    nullable: true,
    description: 'The queue that it consumes; null if that does not exist.',
    resolve: following(({ queue }, _args, live) => inventoryOf(live).find('queues', queue)),
  }),
);

builder.objectField(TapType, 'sourceAddress', (t) =>
  t.field({
    type: AddressType,
    nullable: true,
    description: 'The tapped address as its broker has it now; null if it does not exist, and for a RabbitMQ tap.',
    resolve: following(async ({ spec }, _args, live) =>
      spec.source.artemis ? inventoryOf(live).find('addresses', sourceAddress(spec)) : null,
    ),
  }),
);
