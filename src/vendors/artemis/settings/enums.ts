export interface SettingEnum {
  name: string;
  description: string;
  /** Each value's description. */
  values: Readonly<Record<string, string>>;
}

const DROP = 'Discards the message, and does not tell the producer.';
const FAIL = 'Discards the message, and gives the producer an error.';
const BLOCK = 'Makes the producer wait.';

export const ADDRESS_FULL: SettingEnum = {
  name: 'AddressFullPolicy',
  description: 'What a full address does with a further message.',
  values: { PAGE: 'Writes the message to a page file.', DROP, FAIL, BLOCK },
};
export const PAGE_FULL: SettingEnum = {
  name: 'PageFullPolicy',
  description: 'What an address at its page limit does with a further message.',
  values: { DROP, FAIL },
};
export const DISK_FULL: SettingEnum = {
  name: 'DiskFullPolicy',
  description: "What an address does with a message while the broker's disk is full.",
  values: { DROP, FAIL, BLOCK },
};
export const DELETION: SettingEnum = {
  name: 'DeletionPolicy',
  description: 'What the broker does, on reading broker.xml, with an object that the file lacks.',
  values: { OFF: 'Keeps it.', FORCE: 'Deletes it, with any messages.' },
};
export const SLOW_CONSUMER: SettingEnum = {
  name: 'SlowConsumerPolicy',
  description: 'What the broker does about a slow consumer.',
  values: { KILL: 'Closes its connection.', NOTIFY: 'Sends a management notification.' },
};
export const RATE_UNIT: SettingEnum = {
  name: 'SlowConsumerUnit',
  description: 'The unit of a slow-consumer threshold.',
  values: {
    MESSAGES_PER_SECOND: 'Messages a second.',
    MESSAGES_PER_MINUTE: 'Messages a minute.',
    MESSAGES_PER_HOUR: 'Messages an hour.',
    MESSAGES_PER_DAY: 'Messages a day.',
  },
};
export const ROUTING: SettingEnum = {
  name: 'DefaultRoutingType',
  description: 'The routing type of what the broker creates for a client that names none.',
  values: { ANYCAST: 'Each message goes to one queue.', MULTICAST: 'Each message goes to every queue.' },
};
