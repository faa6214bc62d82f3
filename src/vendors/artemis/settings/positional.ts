import { ADDRESS_SETTINGS, type SettingValues } from './address-settings.ts';

// Before 2.32, management takes and shows a fixed list of address settings, each always with a value.

/** In the order of the arguments of `addAddressSettings`, after the match. */
export const POSITIONAL_KEYS: readonly string[] = `
  deadLetterAddress expiryAddress expiryDelay defaultLastValueQueue maxDeliveryAttempts maxSizeBytes pageSizeBytes
  pageCacheMaxSize redeliveryDelay redeliveryMultiplier maxRedeliveryDelay redistributionDelay sendToDLAOnNoRoute
  addressFullMessagePolicy slowConsumerThreshold slowConsumerCheckPeriod slowConsumerPolicy autoCreateJmsQueues
  autoDeleteJmsQueues autoCreateJmsTopics autoDeleteJmsTopics autoCreateQueues autoDeleteQueues autoCreateAddresses
  autoDeleteAddresses configDeleteQueues configDeleteAddresses maxSizeBytesRejectThreshold defaultLastValueKey
  defaultNonDestructive defaultExclusiveQueue defaultGroupRebalance defaultGroupBuckets defaultGroupFirstKey
  defaultMaxConsumers defaultPurgeOnNoConsumers defaultConsumersBeforeDispatch defaultDelayBeforeDispatch
  defaultQueueRoutingType defaultAddressRoutingType defaultConsumerWindowSize defaultRingSize autoDeleteCreatedQueues
  autoDeleteQueuesDelay autoDeleteQueuesMessageCount autoDeleteAddressesDelay redeliveryCollisionAvoidanceFactor
  retroactiveMessageCount autoCreateDeadLetterResources deadLetterQueuePrefix deadLetterQueueSuffix
  autoCreateExpiryResources expiryQueuePrefix expiryQueueSuffix minExpiryDelay maxExpiryDelay enableMetrics`
  .trim()
  .split(/\s+/);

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
export function impliedMaxRedeliveryDelay({ redeliveryDelay = 0 }: SettingValues): string {
  return String(BigInt(redeliveryDelay) * 10n);
}

/** The Java types and the arguments. A key that is not given keeps the value that is in force. */
export function positionalArguments(given: SettingValues, inForce: SettingValues): [string[], unknown[]] {
  const values = { ...inForce, ...given };
  if (!('maxRedeliveryDelay' in given) && inForce.maxRedeliveryDelay === impliedMaxRedeliveryDelay(inForce))
    values.maxRedeliveryDelay = impliedMaxRedeliveryDelay(values);
  const types = POSITIONAL_KEYS.map((key) => ADDRESS_SETTINGS[key]?.type as string);
  return [
    types.map((type) => (type === 'string' || type === 'enum' ? 'java.lang.String' : type)),
    POSITIONAL_KEYS.map((key) => values[key] ?? null),
  ];
}
