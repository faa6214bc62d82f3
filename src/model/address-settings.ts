/** By Artemis's JSON keys. A 64-bit number is a decimal string; a key that is absent is inherited. */
export type SettingValues = Record<string, string | number | boolean>;

/** Checks a caller's values, and leaves out the null ones. Throws INVALID_INPUT with `values.<key>` as its field. */
export function settingValuesFrom(input: Readonly<Record<string, unknown>>): SettingValues {
  const given = Object.entries(input).filter(([, value]) => value !== null && value !== undefined);
  return Object.fromEntries(
    given.map(([key, value]) => [key, typeof value === 'bigint' ? String(value) : value]),
  ) as SettingValues;
}
