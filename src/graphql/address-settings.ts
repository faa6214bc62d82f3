import type { SettingValues } from '../model/address-settings.ts';
import { builder } from './builder.ts';

export const AddressSettings = builder.objectRef<SettingValues>('AddressSettings').implement({
  description: 'Address settings. One that is null is not set.',
  fields: (t) => ({
    maxDeliveryAttempts: t.int({
      nullable: true,
      description: 'Deliveries.',
      resolve: (values) => values.maxDeliveryAttempts as number,
    }),
  }),
});

export const AddressSettingsInput = builder.inputRef<Record<string, unknown>>('AddressSettingsInput').implement({
  description: 'Address settings. One that is left out is inherited from wider matches.',
  fields: (t) => ({ maxDeliveryAttempts: t.int({ description: 'Deliveries.' }) }),
});
