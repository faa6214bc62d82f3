import { stringify } from 'lossless-json';
import { isVersionBefore, type NodeFacts } from '../node.ts';
import { ADDRESS_SETTINGS, type SettingValues } from './address-settings.ts';
import { isPositional, POSITIONAL_KEYS, withCurrentKeys } from './positional.ts';

function isLong(key: string): boolean {
  return ADDRESS_SETTINGS[key]?.type === 'long';
}

/** From the JSON of `getAddressSettingsAsJSON`. Keys that only a newer broker knows are kept. */
export function settingsFromBroker(json: Readonly<Record<string, unknown>>): SettingValues {
  const values: SettingValues = {};
  for (const [key, value] of Object.entries(isPositional(json) ? withCurrentKeys(json) : json)) {
    if (value === null) continue;
    if (ADDRESS_SETTINGS[key]?.type === 'double') values[key] = Number(value);
    else values[key] = isLong(key) || typeof value === 'bigint' ? String(value) : (value as SettingValues[string]);
  }
  return values;
}

/** For `addAddressSettings`, which takes a 64-bit number only bare. */
export function settingsToJson(values: SettingValues): string {
  const entries = Object.entries(values).map(([key, value]) => [key, isLong(key) ? BigInt(value) : value]);
  return stringify(Object.fromEntries(entries)) as string;
}

/** The keys that management cannot set on this node. */
export function unwritableKeys(values: SettingValues, facts: NodeFacts): string[] {
  if (facts.takesSettingsJson) return ignoredKeys(values, facts.Version);
  return Object.keys(values).filter((key) => !POSITIONAL_KEYS.includes(key));
}

/** The keys that a broker of this version takes and ignores. */
export function ignoredKeys(values: SettingValues, version: string): string[] {
  return Object.keys(values).filter((key) => {
    const setting = ADDRESS_SETTINGS[key];
    if (!setting) return true;
    const { since, droppedIn } = setting;
    return (since && isVersionBefore(version, ...since)) || (droppedIn && !isVersionBefore(version, ...droppedIn));
  });
}
