import { TEXT } from '../jolokia/protocol.ts';
import { ADDRESS_SETTINGS, type SettingValues } from './address-settings.ts';

// Before 2.32, management takes and shows a fixed list of address settings, each always with a value.

type Defaults = Record<string, SettingValues[string] | null>;

/** In the order of the arguments of `addAddressSettings`, with what the broker shows while nothing sets them. */
const WRITABLE: Defaults = {
  deadLetterAddress: null,
  expiryAddress: null,
  expiryDelay: -1,
  defaultLastValueQueue: false,
  maxDeliveryAttempts: 10,
  maxSizeBytes: -1,
  pageSizeBytes: 10485760,
  pageCacheMaxSize: 5,
  redeliveryDelay: 0,
  redeliveryMultiplier: 1,
  maxRedeliveryDelay: null,
  redistributionDelay: -1,
  sendToDLAOnNoRoute: false,
  addressFullMessagePolicy: 'PAGE',
  slowConsumerThreshold: -1,
  slowConsumerCheckPeriod: 5,
  slowConsumerPolicy: 'NOTIFY',
  autoCreateJmsQueues: true,
  autoDeleteJmsQueues: true,
  autoCreateJmsTopics: true,
  autoDeleteJmsTopics: true,
  autoCreateQueues: true,
  autoDeleteQueues: true,
  autoCreateAddresses: true,
  autoDeleteAddresses: true,
  configDeleteQueues: 'OFF',
  configDeleteAddresses: 'OFF',
  maxSizeBytesRejectThreshold: -1,
  defaultLastValueKey: null,
  defaultNonDestructive: false,
  defaultExclusiveQueue: false,
  defaultGroupRebalance: false,
  defaultGroupBuckets: -1,
  defaultGroupFirstKey: null,
  defaultMaxConsumers: -1,
  defaultPurgeOnNoConsumers: false,
  defaultConsumersBeforeDispatch: 0,
  defaultDelayBeforeDispatch: -1,
  defaultQueueRoutingType: 'MULTICAST',
  defaultAddressRoutingType: 'MULTICAST',
  defaultConsumerWindowSize: 1048576,
  defaultRingSize: -1,
  autoDeleteCreatedQueues: false,
  autoDeleteQueuesDelay: 0,
  autoDeleteQueuesMessageCount: 0,
  autoDeleteAddressesDelay: 0,
  redeliveryCollisionAvoidanceFactor: 0,
  retroactiveMessageCount: 0,
  autoCreateDeadLetterResources: false,
  deadLetterQueuePrefix: 'DLQ.',
  deadLetterQueueSuffix: '',
  autoCreateExpiryResources: false,
  expiryQueuePrefix: 'EXP.',
  expiryQueueSuffix: '',
  minExpiryDelay: -1,
  maxExpiryDelay: -1,
  enableMetrics: true,
};
const SHOWN: Defaults = {
  ...WRITABLE,
  slowConsumerThresholdMeasurementUnit: 'MESSAGES_PER_SECOND',
  defaultGroupRebalancePauseDispatch: false,
};

export const POSITIONAL_KEYS: readonly string[] = Object.keys(WRITABLE);

export function isShownByPosition(key: string): boolean {
  return Object.hasOwn(SHOWN, key);
}

/** As text. */
export function defaultByPosition(key: string, others: SettingValues): string | undefined {
  return key === 'maxRedeliveryDelay' ? impliedMaxRedeliveryDelay(others) : SHOWN[key]?.toString();
}

/** Whether the broker's JSON is of this kind. It has two keys under other names, and `""` for two that are unset. */
export function isPositional(json: Readonly<Record<string, unknown>>): boolean {
  return 'lastValueQueue' in json;
}

export function withCurrentKeys(json: Readonly<Record<string, unknown>>): Record<string, unknown> {
  const { DLA, lastValueQueue, defaultLastValueKey, defaultGroupFirstKey, ...rest } = json;
  return {
    ...rest,
    deadLetterAddress: DLA ?? null,
    defaultLastValueQueue: lastValueQueue,
    defaultLastValueKey: defaultLastValueKey || null,
    defaultGroupFirstKey: defaultGroupFirstKey || null,
  };
}

/** While it is unset, the broker takes ten times `redeliveryDelay` for this. */
function impliedMaxRedeliveryDelay({ redeliveryDelay = 0 }: SettingValues): string {
  return String(BigInt(redeliveryDelay) * 10n);
}

/** The Java types and the arguments. A key that is not given keeps the value that is in force. */
export function positionalArguments(given: SettingValues, inForce: SettingValues): [string[], unknown[]] {
  const values = { ...inForce, ...given };
  if (!('maxRedeliveryDelay' in given) && inForce.maxRedeliveryDelay === impliedMaxRedeliveryDelay(inForce))
    values.maxRedeliveryDelay = impliedMaxRedeliveryDelay(values);
  const types = POSITIONAL_KEYS.map((key) => ADDRESS_SETTINGS[key]?.type as string);
  return [
    types.map((type) => (type === 'string' || type === 'enum' ? TEXT : type)),
    POSITIONAL_KEYS.map((key) => values[key] ?? null),
  ];
}
