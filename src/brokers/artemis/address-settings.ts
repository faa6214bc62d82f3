import type { SettingValues } from '../../model/address-settings.ts';

/** From the JSON of `getAddressSettingsAsJSON`. */
export function settingsFromBroker(json: Readonly<Record<string, unknown>>): SettingValues {
  return json as SettingValues;
}

/** For `addAddressSettings`. */
export function settingsToJson(values: SettingValues): string {
  return JSON.stringify(values);
}

/** The keys that a broker of this version takes and ignores. */
export function ignoredKeys(_values: SettingValues, _version: string): string[] {
  return [];
}
