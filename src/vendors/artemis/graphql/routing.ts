import { hasRole } from '../../../access/roles.ts';
import { builder, describedEnum } from '../../../graphql/builder.ts';
import { Node } from '../../../graphql/node.ts';
import { OwnedResource } from '../../../graphql/resources/owned.ts';
import { DriftPolicy } from '../../../graphql/resources/status.ts';
import { DIVERT_ROUTING_TYPES, type Transformer } from '../routing/divert-model.ts';
import type { OwnedAddressSetting, OwnedDivert, OwnedSecuritySetting } from '../routing/model.ts';
import { AddressSettings } from './address-settings.ts';
import { GrantType } from './grant.ts';

export const DivertRoutingType = describedEnum(
  'DivertRoutingType',
  'Which queues of its target a divert routes to.',
  DIVERT_ROUTING_TYPES,
);

export const ON_DRIFT = 'What Tapline does about a change made by hand.';

const TransformerProperty = builder.objectRef<[string, string]>('TransformerProperty').implement({
  description: 'A property that a transformer is given.',
  fields: (t) => ({
    name: t.string({ description: 'Its name.', resolve: ([name]) => name }),
    value: t.string({
      nullable: true,
      description: 'Its value. It may be a secret, so it is null for callers below the role `operator`.',
      resolve: ([, value], _args, { principal }) => (hasRole(principal, 'operator') ? value : null),
    }),
  }),
});

export const TransformerType = builder.objectRef<Transformer>('Transformer').implement({
  description: 'A Java class on the broker that changes each message.',
  fields: (t) => ({
    className: t.exposeString('className', { description: 'The class.' }),
    properties: t.field({
      type: [TransformerProperty],
      description: 'What it is given.',
      resolve: ({ properties }) => Object.entries(properties),
    }),
  }),
});

const DivertSpec = builder.objectRef<OwnedDivert['spec']>('DivertSpec').implement({
  description: 'What was asked for, with the defaults filled in.',
  fields: (t) => ({
    address: t.exposeString('address', { description: 'The source.' }),
    forwardingAddress: t.exposeString('forwardingAddress', { description: 'The target.' }),
    filter: t.exposeString('filter', { nullable: true, description: 'Only messages that match are diverted.' }),
    exclusive: t.exposeBoolean('exclusive', { description: "Whether the source's own queues go without." }),
    routingType: t.expose('routingType', { type: DivertRoutingType, description: 'Which queues of the target.' }),
    routingName: t.exposeString('routingName', { nullable: true, description: 'Null unless one was chosen.' }),
    transformer: t.expose('transformer', {
      type: TransformerType,
      nullable: true,
      description: 'What changes each message.',
    }),
    onDrift: t.expose('onDrift', { type: DriftPolicy, description: ON_DRIFT }),
  }),
});

const AddressSettingSpec = builder.objectRef<OwnedAddressSetting['spec']>('AddressSettingSpec').implement({
  description: 'What was asked for.',
  fields: (t) => ({
    values: t.expose('values', { type: AddressSettings, description: 'The keys that this entry sets.' }),
    onDrift: t.expose('onDrift', { type: DriftPolicy, description: ON_DRIFT }),
  }),
});

const SecuritySettingSpec = builder.objectRef<OwnedSecuritySetting['spec']>('SecuritySettingSpec').implement({
  description: 'What was asked for.',
  fields: (t) => ({
    grants: t.expose('grants', { type: [GrantType], description: 'All that anyone may do under this match.' }),
    onDrift: t.expose('onDrift', { type: DriftPolicy, description: ON_DRIFT }),
  }),
});

export const OwnedDivertType = builder.objectRef<OwnedDivert>('OwnedDivert').implement({
  description: 'The record of a divert that Tapline made or adopted.',
  interfaces: [Node, OwnedResource],
  fields: (t) => ({ spec: t.expose('spec', { type: DivertSpec, description: 'What was asked for.' }) }),
});

export const OwnedAddressSettingType = builder.objectRef<OwnedAddressSetting>('OwnedAddressSetting').implement({
  description: 'The record of an address setting that Tapline made.',
  interfaces: [Node, OwnedResource],
  fields: (t) => ({
    match: t.exposeString('name', { description: 'The addresses that it applies to.' }),
    spec: t.expose('spec', { type: AddressSettingSpec, description: 'What was asked for.' }),
  }),
});

export const OwnedSecuritySettingType = builder.objectRef<OwnedSecuritySetting>('OwnedSecuritySetting').implement({
  description: 'The record of a security setting that Tapline made.',
  interfaces: [Node, OwnedResource],
  fields: (t) => ({
    match: t.exposeString('name', { description: 'The addresses that it applies to.' }),
    spec: t.expose('spec', { type: SecuritySettingSpec, description: 'What was asked for.' }),
  }),
});
