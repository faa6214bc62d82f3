import { Failure } from '../../../model/failure.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import { ADDRESS_SETTINGS, type AddressSetting } from './catalogue.ts';
import { whyNotContent } from './text.ts';

export { ADDRESS_SETTINGS, type AddressSetting } from './catalogue.ts';

type SettingValue = string | number | boolean;

/** By Artemis's JSON keys. A 64-bit number is a decimal string; a key that is absent is inherited. */
export type SettingValues = Record<string, SettingValue>;

const DEFAULT_PAGE_SIZE_BYTES = 10 * 2 ** 20;

function invalid(key: string, problem: string): Failure {
  return new Failure('INVALID_INPUT', `\`${key}\` ${problem}`, { field: `values.${key}` });
}

function wholeNumber(key: string, value: unknown, bits: 32 | 64): bigint {
  const isWhole =
    typeof value === 'bigint' || Number.isSafeInteger(value) || (typeof value === 'string' && /^-?\d+$/.test(value));
  const whole = isWhole ? BigInt(value as bigint | number | string) : null;
  if (whole !== null && BigInt.asIntN(bits, whole) === whole) return whole;
  throw invalid(key, `must be a whole number that fits in ${bits} bits, with its sign.`);
}

function typedValue(key: string, setting: AddressSetting, value: unknown): SettingValue {
  switch (setting.type) {
    case 'boolean':
      if (typeof value === 'boolean') return value;
      throw invalid(key, 'must be true or false.');
    case 'int':
      return Number(wholeNumber(key, value, 32));
    case 'long':
      return String(wholeNumber(key, value, 64));
    case 'double':
      // JSON has no negative zero.
      if (Number.isFinite(value)) return (value as number) + 0;
      throw invalid(key, 'must be a finite number.');
    case 'enum': {
      const names = Object.keys(setting.enum?.values ?? {});
      if (names.includes(value as string)) return value as string;
      throw invalid(key, `must be one of ${names.join(', ')}.`);
    }
    case 'string': {
      if (typeof value !== 'string') throw invalid(key, 'must be text.');
      const obstacle = whyNotContent(value);
      if (obstacle) throw invalid(key, `${obstacle}.`);
      if (value.startsWith(RESERVED_PREFIX))
        throw invalid(key, `must not start with "${RESERVED_PREFIX}", which is Tapline's own.`);
      return value;
    }
  }
}

function checkedValue(key: string, given: unknown): SettingValue {
  const setting = ADDRESS_SETTINGS[key];
  if (!setting) throw invalid(key, 'is not an address setting.');
  const value = typedValue(key, setting, given);
  if (setting.range?.allows(Number(value)) === false) {
    throw invalid(key, `must be ${setting.range.expected}, or a broker.xml that holds it stops the broker.`);
  }
  return value;
}

/** The broker compares the two within the one entry, whatever page size would be inherited. */
function checkPageFits({ maxSizeBytes = -1, pageSizeBytes }: SettingValues): void {
  const limit = Number(maxSizeBytes);
  if (limit <= 0 || limit >= Number(pageSizeBytes ?? DEFAULT_PAGE_SIZE_BYTES)) return;
  const pageSize = pageSizeBytes ?? `${DEFAULT_PAGE_SIZE_BYTES} unless this entry sets it`;
  throw invalid(
    'maxSizeBytes',
    `is below the page size (${pageSize}), which the broker rejects. Raise it, or give the same entry a \`pageSizeBytes\` of at most ${limit}.`,
  );
}

/** Checks a caller's values, and leaves out the null ones. Throws INVALID_INPUT with `values.<key>` as its field. */
export function settingValuesFrom(input: Readonly<Record<string, unknown>>): SettingValues {
  const given = Object.entries(input).filter(([, value]) => value !== null && value !== undefined);
  if (given.length === 0) throw new Failure('INVALID_INPUT', 'Give at least one setting.', { field: 'values' });
  const values = Object.fromEntries(given.map(([key, value]) => [key, checkedValue(key, value)]));
  checkPageFits(values);
  return values;
}
