import type { BrokerUser } from '../../../src/sandbox/artemis.ts';

export interface ClientOptions {
  /** By default anycast. */
  routing?: 'anycast' | 'multicast';
  /** By default the broker's `app` user. */
  user?: BrokerUser;
}
