import {
  ADDRESS_SETTINGS,
  type AddressSetting,
  settingValuesFrom,
} from '../../src/vendors/artemis/settings/address-settings.ts';

/** Values that the rules between keys call for, and some at the edge of their type. */
const CHOSEN = {
  maxSizeBytes: 2n ** 63n - 1n,
  pageLimitBytes: 2n ** 53n + 1n,
  maxSizeMessages: 2n ** 31n - 1n,
  redistributionDelay: -1n,
  redeliveryMultiplier: 1e21,
  redeliveryCollisionAvoidanceFactor: 1e-7,
  initialQueueBufferSize: 64,
  pageSizeBytes: 1_000_000,
  expiryAddress: '',
  deadLetterQueuePrefix: '',
};

function sample(key: string, setting: AddressSetting, index: number) {
  return {
    boolean: () => index % 2 === 0,
    int: () => 1000 + index,
    long: () => BigInt(5000 + index),
    double: () => 0.5,
    string: () => `${key} &amp; <"'\\/:=,> é漢`,
    enum: () => Object.keys(setting.enum.values).at(-1),
  }[setting.type]();
}

/** A value for each key that passes the test. No two numbers are the same, so that swapped keys show. */
export function everySetting(isWanted: (key: string, setting: AddressSetting) => boolean = () => true) {
  const entries = Object.entries(ADDRESS_SETTINGS)
    .map(([key, setting], index) => [key, CHOSEN[key] ?? sample(key, setting, index)])
    .filter(([key]) => isWanted(key, ADDRESS_SETTINGS[key]));
  return settingValuesFrom(Object.fromEntries(entries));
}

export const PLACEHOLDER = `$${'{user.home}'}`;

export function divert(fields = {}) {
  const optional = { filter: null, exclusive: false, routingType: 'STRIP', routingName: null, transformer: null };
  return { kind: 'DIVERT', name: 'd', address: 'from', forwardingAddress: 'to', ...optional, ...fields };
}

export const TRANSFORMER = 'org.apache.activemq.artemis.core.server.transformer.AddHeadersTransformer';
