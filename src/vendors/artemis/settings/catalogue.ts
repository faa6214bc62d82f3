import {
  ADDRESS_FULL,
  DELETION,
  DISK_FULL,
  PAGE_FULL,
  RATE_UNIT,
  ROUTING,
  type SettingEnum,
  SLOW_CONSUMER,
} from './enums.ts';

export type SettingType = 'boolean' | 'int' | 'long' | 'double' | 'string' | 'enum';

/** The numbers that broker.xml takes. Management takes more, but a file with one of those stops the broker. */
export interface SettingRange {
  /** Completes "must be …". */
  expected: string;
  allows(value: number): boolean;
}

type Version = readonly [major: number, minor: number];

export interface AddressSetting {
  type: SettingType;
  description: string;
  /** Set for the type `enum`. */
  enum: SettingEnum | null;
  range: SettingRange | null;
  /** Its element in `<address-setting>`; null if it has none. */
  xml: string | null;
  /** An older element that the broker still reads. */
  xmlAlias: string | null;
  /** Whether the element takes `10MB` and the like, in powers of 1,024. */
  takesSize: boolean;
  /** The last word of its key in broker properties; null if it has none. */
  property: string | null;
  /** The first version that knows it; null for all that take settings as JSON. */
  since: Version | null;
  /** The first version that lacks it again. */
  droppedIn: Version | null;
}

/** What is not given follows from the key: the element is its kebab case, and the property is the key itself. */
type Entry = Pick<AddressSetting, 'type' | 'description'> & Partial<AddressSetting>;

function typed(type: SettingType): (description: string, more?: Partial<AddressSetting>) => Entry {
  return (description, more) => ({ type, description, ...more });
}

const flag = typed('boolean');
const int = typed('int');
const long = typed('long');
const double = typed('double');
const text = typed('string');
const choice = typed('enum');

const POSITIVE: SettingRange = { expected: 'above 0', allows: (value) => value > 0 };
const NOT_NEGATIVE: SettingRange = { expected: '0 or more', allows: (value) => value >= 0 };
const FROM_MINUS_ONE: SettingRange = { expected: '-1 or more', allows: (value) => value >= -1 };
const LIMIT: SettingRange = { expected: '-1 or above 0', allows: (value) => value === -1 || value > 0 };
const FRACTION: SettingRange = { expected: 'from 0 to 1', allows: (value) => value >= 0 && value <= 1 };
const POWER_OF_TWO: SettingRange = {
  expected: 'a power of two',
  allows: (value) => value > 0 && (value & (value - 1)) === 0,
};
const READ_AS_INT: SettingRange = {
  expected: 'from -2147483648 to 2147483647',
  allows: (value) => value === (value | 0),
};

const ENTRIES: Record<string, Entry> = {
  deadLetterAddress: text('Where a message goes after its last delivery attempt. Empty discards it.'),
  autoCreateDeadLetterResources: flag('Whether each address gets a dead-letter queue of its own when it needs one.'),
  deadLetterQueuePrefix: text("What precedes the address in such a dead-letter queue's name."),
  deadLetterQueueSuffix: text("What follows the address in such a dead-letter queue's name."),
  sendToDLAOnNoRoute: flag('Whether a message that reaches no queue goes to the dead-letter address.', {
    xml: 'send-to-dla-on-no-route',
  }),

  maxDeliveryAttempts: int('How often a message is delivered before it is dead-lettered; -1 for no limit.'),
  redeliveryDelay: long('Milliseconds before a cancelled message is delivered again.'),
  redeliveryMultiplier: double('The factor by which that delay grows at each attempt.', {
    xml: 'redelivery-delay-multiplier',
  }),
  redeliveryCollisionAvoidanceFactor: double('The share by which that delay varies at random.', { range: FRACTION }),
  maxRedeliveryDelay: long('The most milliseconds to which that delay grows.'),
  redistributionDelay: long('Milliseconds without a consumer before messages move to another node; -1 for never.'),

  expiryAddress: text('Where an expired message goes. Empty discards it.'),
  autoCreateExpiryResources: flag('Whether each address gets an expiry queue of its own when it needs one.'),
  expiryQueuePrefix: text("What precedes the address in such an expiry queue's name."),
  expiryQueueSuffix: text("What follows the address in such an expiry queue's name."),
  expiryDelay: long('The lifetime, in milliseconds, of a message that comes without one; -1 for none.'),
  minExpiryDelay: long('Shorter lifetimes are raised to this many milliseconds; -1 for no floor.'),
  maxExpiryDelay: long('Longer lifetimes are cut to this many milliseconds; -1 for no ceiling.'),
  noExpiry: flag('Whether every message loses its expiry time on arrival.', { since: [2, 40] }),

  maxSizeBytes: long('The bytes in memory at which the address is full; -1 for no limit.', {
    takesSize: true,
    range: FROM_MINUS_ONE,
  }),
  maxSizeMessages: long('The count of messages at which the address is full; -1 for no limit.', { range: READ_AS_INT }),
  maxSizeBytesRejectThreshold: long('Under BLOCK, the bytes at which AMQP messages are rejected; -1 for no limit.'),
  addressFullMessagePolicy: choice('What happens to a message once the address is full.', {
    enum: ADDRESS_FULL,
    xml: 'address-full-policy',
  }),
  diskFullMessagePolicy: choice("What happens to a message while the broker's disk is full.", {
    enum: DISK_FULL,
    xml: 'disk-full-policy',
    since: [2, 50],
  }),
  dropMessagesWhenFull: flag('Has no effect. Use `addressFullMessagePolicy`.', {
    xml: null,
    property: null,
    droppedIn: [2, 50],
  }),

  pageSizeBytes: int('The size of one page file.', { takesSize: true, range: POSITIVE }),
  pageCacheMaxSize: int('Has no effect. It was the count of page files kept in memory.', {
    xml: 'page-max-cache-size',
  }),
  pageLimitBytes: long('The most bytes that may be paged; -1 for no limit.', { takesSize: true, range: LIMIT }),
  pageLimitMessages: long('The most messages that may be paged; -1 for no limit.', { range: LIMIT }),
  pageFullMessagePolicy: choice('What happens to a message once a page limit is reached.', {
    enum: PAGE_FULL,
    xml: 'page-full-policy',
  }),
  maxReadPageBytes: int('The most paged bytes that a queue holds in memory, those in delivery included.', {
    takesSize: true,
    range: LIMIT,
  }),
  maxReadPageMessages: int('The most paged messages that a queue holds in memory, those in delivery included.', {
    range: LIMIT,
  }),
  prefetchPageBytes: int('The paged bytes that a queue reads ahead of its consumers.', {
    takesSize: true,
    range: LIMIT,
  }),
  prefetchPageMessages: int('The paged messages that a queue reads ahead of its consumers.', { range: LIMIT }),

  slowConsumerThreshold: long('The rate below which a consumer is slow; -1 for no check.', { range: LIMIT }),
  slowConsumerThresholdMeasurementUnit: choice("That rate's unit.", { enum: RATE_UNIT }),
  slowConsumerCheckPeriod: long('Seconds between checks for slow consumers.', { range: POSITIVE }),
  slowConsumerPolicy: choice('What is done about a slow consumer.', { enum: SLOW_CONSUMER }),

  autoCreateAddresses: flag('Whether an address is created when a client first uses it.'),
  autoDeleteAddresses: flag('Whether such an address is deleted once it has no queue.'),
  autoDeleteAddressesDelay: long('Milliseconds before such an address is deleted.', { range: NOT_NEGATIVE }),
  autoDeleteAddressesSkipUsageCheck: flag('Whether such an address is deleted even if it was never used.'),
  autoCreateQueues: flag('Whether a queue is created when a client first uses it.'),
  autoDeleteQueues: flag('Whether such a queue is deleted once it has no consumer and few enough messages.'),
  autoDeleteCreatedQueues: flag('Whether queues that were created on purpose are deleted in the same way.'),
  autoDeleteQueuesDelay: long('Milliseconds before such a queue is deleted.', { range: NOT_NEGATIVE }),
  autoDeleteQueuesMessageCount: long('The most messages with which such a queue is deleted; -1 for any count.', {
    range: FROM_MINUS_ONE,
  }),
  autoDeleteQueuesSkipUsageCheck: flag('Whether such a queue is deleted even if it was never used.'),
  autoCreateJmsQueues: flag('Superseded by `autoCreateQueues` and `autoCreateAddresses`.'),
  autoDeleteJmsQueues: flag('Superseded by `autoDeleteQueues` and `autoDeleteAddresses`.'),
  autoCreateJmsTopics: flag('Superseded by `autoCreateAddresses`.'),
  autoDeleteJmsTopics: flag('Superseded by `autoDeleteAddresses`.'),
  configDeleteAddresses: choice('What happens to an address that broker.xml lacks.', { enum: DELETION }),
  configDeleteQueues: choice('What happens to a queue that broker.xml lacks.', { enum: DELETION }),
  configDeleteDiverts: choice('What happens to a divert from this address that broker.xml lacks.', { enum: DELETION }),

  defaultAddressRoutingType: choice('The routing type of an address created for a client.', { enum: ROUTING }),
  defaultQueueRoutingType: choice('The routing type of a queue created for a client.', { enum: ROUTING }),
  defaultMaxConsumers: int('How many consumers a new queue admits; -1 for no limit.'),
  defaultPurgeOnNoConsumers: flag('Whether a new queue discards its messages while it has no consumer.'),
  defaultExclusiveQueue: flag('Whether a new queue delivers to one consumer only.'),
  defaultNonDestructive: flag('Whether a new queue keeps the messages that its consumers acknowledge.'),
  defaultLastValueQueue: flag('Whether a new queue keeps only the latest message of each key.', {
    xmlAlias: 'last-value-queue',
  }),
  defaultLastValueKey: text('The message property that holds that key.'),
  defaultRingSize: long('How many messages a new queue keeps before it drops the oldest; -1 for no limit.'),
  defaultConsumersBeforeDispatch: int('How many consumers a new queue waits for before it delivers.'),
  defaultDelayBeforeDispatch: long('The most milliseconds that it waits for them; -1 for no limit.'),
  defaultGroupBuckets: int('How many buckets a new queue hashes message groups into; -1 for none, 0 for no groups.'),
  defaultGroupFirstKey: text("The property with which a new queue marks a group's first message to a consumer."),
  defaultGroupRebalance: flag('Whether a new queue shares out its groups again when a consumer joins.'),
  defaultGroupRebalancePauseDispatch: flag('Whether it first waits for the messages that are in delivery.'),
  defaultConsumerWindowSize: int('The bytes that a CORE consumer buffers, unless it chooses for itself.'),
  queuePrefetch: int('0 turns off prefetching for OpenWire consumers. Other values have no effect.', {
    xml: null,
  }),
  initialQueueBufferSize: int("The first capacity, in messages, of a queue's internal buffers.", {
    range: POWER_OF_TWO,
    since: [2, 37],
  }),

  retroactiveMessageCount: long('How many past messages the address keeps for queues that are created later.', {
    range: NOT_NEGATIVE,
  }),
  idCacheSize: int('How many ids the address remembers to detect duplicates.', {
    range: NOT_NEGATIVE,
    property: 'IDCacheSize',
  }),
  enableIngressTimestamp: flag('Whether each message is stamped with the time of its arrival.'),
  enableMetrics: flag("Whether the address and its queues report to the broker's metrics plugin."),
  messageCounterHistoryDayLimit: int('For how many days the history of message counters is kept.'),
  managementBrowsePageSize: int('How many messages one browse over management looks at.'),
  managementMessageAttributeSizeLimit: int('Where management cuts off a body or a property; -1 for nowhere.'),
};

function completed(key: string, entry: Entry): AddressSetting {
  const xml = key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  const spellings = { xml, xmlAlias: null, takesSize: false, property: key };
  return { enum: null, range: null, since: null, droppedIn: null, ...spellings, ...entry };
}

/** Every address setting, by its key in Artemis's JSON. It inherits nothing, so any text is safe to look up. */
export const ADDRESS_SETTINGS: Readonly<Record<string, AddressSetting>> = Object.assign(
  Object.create(null),
  Object.fromEntries(Object.entries(ENTRIES).map(([key, entry]) => [key, completed(key, entry)])),
);
