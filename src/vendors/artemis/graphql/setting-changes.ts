import { guardFields } from '../../../graphql/guards.ts';
import {
  installed,
  installMutation,
  removed,
  removeMutation,
  routingFields,
} from '../../../graphql/resources/changes.ts';
import { addressSettingRequest, securitySettingRequest } from '../routing/input.ts';
import { resourceKinds } from '../routing/kinds.ts';
import { AddressSettingsInput } from './address-settings.ts';
import { GrantInput } from './grant.ts';
import { OwnedAddressSettingType, OwnedSecuritySettingType } from './routing.ts';

const MATCH =
  'An address, or a pattern of words between dots: `*` is one word, and a last `#` any number. A broker with other wildcards takes its own.';

const RECORDED = 'The setting is recorded. It applies once its state is `READY`.';

installMutation('installAddressSetting', {
  description: 'Creates or replaces the address setting for a match. Running it again undoes any drift.',
  argument: 'The setting.',
  input: {
    description: "The whole entry for one match. It replaces any other, broker.xml's included.",
    fields: (t) => ({
      match: t.string({ required: true, description: MATCH }),
      values: t.field({ type: AddressSettingsInput, required: true, description: 'The keys to set.' }),
      ...routingFields(t),
    }),
  },
  read: (input) => addressSettingRequest(input),
  success: installed(OwnedAddressSettingType, RECORDED, true),
  recorded: ['match'],
});

installMutation('installSecuritySetting', {
  role: 'admin',
  description: 'Creates or replaces the security setting for a match. Running it again undoes any drift.',
  argument: 'The setting.',
  input: {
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
  },
  read: (input) => securitySettingRequest(input),
  success: installed(OwnedSecuritySettingType, RECORDED, true),
  recorded: ['match'],
});

for (const [name, kind, which] of [
  ['removeAddressSetting', 'ADDRESS_SETTING', 'an address setting'],
  ['removeSecuritySetting', 'SECURITY_SETTING', 'a security setting'],
] as const) {
  removeMutation(name, {
    role: resourceKinds[kind].role,
    description: `Removes ${which} that Tapline owns.`,
    argument: 'Which setting.',
    input: {
      description: 'Which setting to take off its broker.',
      fields: (t) => ({
        broker: t.string({ required: true, description: "The broker's name." }),
        match: t.string({ required: true, description: 'Its match.' }),
        ...guardFields(t),
      }),
    },
    read: ({ match, ...rest }) => ({ ...rest, kind, name: match }),
    success: removed(true),
    recorded: ['match'],
  });
}
