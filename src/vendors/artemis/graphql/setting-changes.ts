import { needs } from '../../../graphql/access/rules.ts';
import { builder, type Types } from '../../../graphql/builder.ts';
import { HazardType, orFailure, resultOf } from '../../../graphql/failure.ts';
import { guardFields } from '../../../graphql/guards.ts';
import {
  CHANGES,
  EffectiveChangeType,
  HAZARDS,
  removalResult,
  routingFields,
  settingNamed,
} from '../../../graphql/resources/results.ts';
import type { Installed } from '../../../reconcile/changes/changes.ts';
import { addressSettingWish, securitySettingWish } from '../routing/input.ts';
import type { OwnedAddressSetting, OwnedSecuritySetting } from '../routing/model.ts';
import { AddressSettingsInput } from './address-settings.ts';
import { GrantInput } from './grant.ts';
import { OwnedAddressSettingType, OwnedSecuritySettingType } from './routing.ts';

const MATCH = 'An address, or a pattern of words between dots: `*` is one word, and a last `#` any number.';

export const InstallAddressSettingInput = builder.inputType('InstallAddressSettingInput', {
  description: "The whole entry for one match. It replaces any other, broker.xml's included.",
  fields: (t) => ({
    match: t.string({ required: true, description: MATCH }),
    values: t.field({ type: AddressSettingsInput, required: true, description: 'The keys to set.' }),
    ...routingFields(t),
  }),
});

export const InstallSecuritySettingInput = builder.inputType('InstallSecuritySettingInput', {
  description: "The whole entry for one match. It replaces any other, broker.xml's included.",
  fields: (t) => ({
    match: t.string({ required: true, description: MATCH }),
    grants: t.field({
      type: [GrantInput],
      required: true,
      description: 'All that anyone may do. Nothing is inherited from wider matches.',
    }),
    ...routingFields(t),
  }),
});

function removalInput(name: string) {
  return builder.inputType(name, {
    description: 'Which setting to take off its broker.',
    fields: (t) => ({
      broker: t.string({ required: true, description: "The broker's name." }),
      match: t.string({ required: true, description: 'Its match.' }),
      ...guardFields(t),
    }),
  });
}

export const RemoveAddressSettingInput = removalInput('RemoveAddressSettingInput');
export const RemoveSecuritySettingInput = removalInput('RemoveSecuritySettingInput');

function settingResult<Setting extends OwnedAddressSetting | OwnedSecuritySetting>(
  name: string,
  type: PothosSchemaTypes.ObjectRef<Types, Setting>,
) {
  const success = builder.objectRef<Installed<Setting>>(`${name}Success`).implement({
    description: 'The setting is recorded. It applies once its state is `READY`.',
    fields: (t) => ({
      resource: t.field({
        type,
        description: 'Its record, with its spec and status.',
        resolve: ({ resource }) => resource as never,
      }),
      changes: t.field({ type: [EffectiveChangeType], description: CHANGES, resolve: ({ changes }) => changes }),
      hazards: t.field({ type: [HazardType], description: HAZARDS, resolve: ({ hazards }) => hazards }),
    }),
  });
  return resultOf(`${name}Result`, success);
}

const InstallAddressSettingResult = settingResult('InstallAddressSetting', OwnedAddressSettingType);
const InstallSecuritySettingResult = settingResult('InstallSecuritySetting', OwnedSecuritySettingType);
const RemoveAddressSettingResult = removalResult('RemoveAddressSetting', true);
const RemoveSecuritySettingResult = removalResult('RemoveSecuritySetting', true);

builder.mutationFields((t) => ({
  installAddressSetting: t.field({
    ...needs('operator', 'Creates or replaces the address setting for a match. Running it again undoes any drift.'),
    type: InstallAddressSettingResult,
    args: { input: t.arg({ type: InstallAddressSettingInput, required: true, description: 'The setting.' }) },
    resolve: (_root, { input }, { routings, principal }) =>
      orFailure(() => routings.install(addressSettingWish(input), principal)),
  }),
  removeAddressSetting: t.field({
    ...needs('operator', 'Removes an address setting that Tapline owns.'),
    type: RemoveAddressSettingResult,
    args: { input: t.arg({ type: RemoveAddressSettingInput, required: true, description: 'Which setting.' }) },
    resolve: (_root, { input }, { routings, principal }) =>
      orFailure(() => routings.remove(settingNamed('ADDRESS_SETTING', input), principal)),
  }),
  installSecuritySetting: t.field({
    ...needs('admin', 'Creates or replaces the security setting for a match. Running it again undoes any drift.'),
    type: InstallSecuritySettingResult,
    args: { input: t.arg({ type: InstallSecuritySettingInput, required: true, description: 'The setting.' }) },
    resolve: (_root, { input }, { routings, principal }) =>
      orFailure(() => routings.install(securitySettingWish(input), principal)),
  }),
  removeSecuritySetting: t.field({
    ...needs('admin', 'Removes a security setting that Tapline owns.'),
    type: RemoveSecuritySettingResult,
    args: { input: t.arg({ type: RemoveSecuritySettingInput, required: true, description: 'Which setting.' }) },
    resolve: (_root, { input }, { routings, principal }) =>
      orFailure(() => routings.remove(settingNamed('SECURITY_SETTING', input), principal)),
  }),
}));
