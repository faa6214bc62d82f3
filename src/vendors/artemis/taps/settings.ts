import type { Bounds } from '../../../model/tap.ts';
import { MAX_CREDIT } from '../drain/credit.ts';

// An address inherits each key that its own entry lacks from the operator's wider matches. So a tap's entries set
// every key that could act on a copy. The rest are in HARMLESS_SETTINGS.

const PINNED = {
  // Full, the address drops copies; it never blocks, fails or pages on a producer's behalf.
  addressFullMessagePolicy: 'DROP',
  diskFullMessagePolicy: 'DROP',
  expiryAddress: '',
  deadLetterAddress: '',
  autoCreateExpiryResources: false,
  autoCreateDeadLetterResources: false,
  sendToDLAOnNoRoute: false,
  noExpiry: false,
  expiryDelay: -1,
  // With a duplicate-id cache, a producer's retry would be refused on account of its copy.
  idCacheSize: 0,
  maxDeliveryAttempts: -1,
  redeliveryDelay: 0,
  redistributionDelay: -1,
  retroactiveMessageCount: 0,
  slowConsumerThreshold: -1,
  enableIngressTimestamp: false,
  initialQueueBufferSize: 8192,
  configDeleteAddresses: 'OFF',
  configDeleteQueues: 'OFF',
  autoDeleteAddresses: false,
  autoDeleteQueues: false,
  autoDeleteCreatedQueues: false,
  // If the address is deleted by hand, a send that needs it makes it again, and does not fail.
  autoCreateAddresses: true,
  defaultAddressRoutingType: 'MULTICAST',
  defaultQueueRoutingType: 'MULTICAST',
  // A key alone makes a last-value queue, whatever the flag says.
  defaultLastValueQueue: false,
  defaultLastValueKey: '',
  defaultNonDestructive: false,
  defaultPurgeOnNoConsumers: false,
  defaultMaxConsumers: 1,
  defaultConsumersBeforeDispatch: 0,
  // A queue that tracks message groups keeps an entry for each, and may stamp their first copies.
  defaultExclusiveQueue: false,
  defaultGroupBuckets: 0,
  defaultGroupRebalance: false,
  defaultGroupRebalancePauseDispatch: false,
};

/** The keys that may be inherited, by the reason why they cannot act on a copy. */
export const HARMLESS_SETTINGS: Record<string, string[]> = {
  'Nothing is paged, and no producer is blocked.': [
    'pageLimitBytes',
    'pageLimitMessages',
    'pageFullMessagePolicy',
    'maxReadPageBytes',
    'maxReadPageMessages',
    'prefetchPageBytes',
    'prefetchPageMessages',
    'maxSizeBytesRejectThreshold',
  ],
  'No such queue is made.': [
    'deadLetterQueuePrefix',
    'deadLetterQueueSuffix',
    'expiryQueuePrefix',
    'expiryQueueSuffix',
  ],
  'They scale a delay of 0.': ['redeliveryMultiplier', 'redeliveryCollisionAvoidanceFactor', 'maxRedeliveryDelay'],
  'No consumer is slow.': ['slowConsumerThresholdMeasurementUnit', 'slowConsumerCheckPeriod', 'slowConsumerPolicy'],
  'Nothing is auto-deleted.': [
    'autoDeleteAddressesDelay',
    'autoDeleteAddressesSkipUsageCheck',
    'autoDeleteQueuesDelay',
    'autoDeleteQueuesMessageCount',
    'autoDeleteQueuesSkipUsageCheck',
  ],
  'The queue waits for no consumers.': ['defaultDelayBeforeDispatch'],
  'The queue has no groups.': ['defaultGroupFirstKey'],
  "It is read for a divert's source, which a tap's address never is.": ['configDeleteDiverts'],
  'Tapline consumes over AMQP.': ['defaultConsumerWindowSize', 'queuePrefetch'],
  'They shape only what operators are shown.': [
    'enableMetrics',
    'messageCounterHistoryDayLimit',
    'managementBrowsePageSize',
    'managementMessageAttributeSizeLimit',
  ],
  'The broker does not act on them.': [
    'dropMessagesWhenFull',
    'pageCacheMaxSize',
    'autoCreateJmsQueues',
    'autoDeleteJmsQueues',
    'autoCreateJmsTopics',
    'autoDeleteJmsTopics',
  ],
};

export type TapSettings = Record<string, string | number | boolean>;

export function bufferSettings({ maxMessages, maxBytes, maxAgeMs }: Bounds): TapSettings {
  return {
    ...PINNED,
    maxSizeBytes: maxBytes,
    pageSizeBytes: Math.min(maxBytes, 1024 * 1024),
    // Scheduled copies and those in delivery are outside the ring. This bounds them, and leaves the ring to act first.
    maxSizeMessages: maxMessages + MAX_CREDIT + 1000,
    // Equal limits give every copy one age, whatever its own time to live.
    minExpiryDelay: maxAgeMs,
    maxExpiryDelay: maxAgeMs,
    // A send that needs the queue makes it again too, ring included.
    autoCreateQueues: true,
    defaultRingSize: maxMessages,
  };
}

/** The counting address holds nothing, and must not gain a queue. */
export const COUNTER_SETTINGS: TapSettings = {
  ...bufferSettings({ maxMessages: 1, maxBytes: 1024, maxAgeMs: 1000 }),
  autoCreateQueues: false,
};
