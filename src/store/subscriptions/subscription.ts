import { createHash } from 'node:crypto';
import type { MessageFilter } from '../../message/filter/filter.ts';
import type { Position } from '../../model/log.ts';

export const ACKNOWLEDGEMENTS = {
  MANUAL: 'The reader calls `acknowledge`. Whatever it has not acknowledged comes again.',
  AUTOMATIC:
    'A batch counts as acknowledged once it is handed to the network, so a broken connection loses what was on its way.',
} as const;

export type Acknowledgement = keyof typeof ACKNOWLEDGEMENTS;

export interface SubscriptionLimits {
  acknowledgement: Acknowledgement;
  maxUnacknowledged: number;
  inactiveTimeoutMs: number;
}

export const DEFAULT_LIMITS: SubscriptionLimits = {
  acknowledgement: 'MANUAL',
  maxUnacknowledged: 10_000,
  inactiveTimeoutMs: 7 * 24 * 60 * 60 * 1000,
};

/** A position in a tap's log that the gateway keeps for a reader. */
export interface Subscription extends SubscriptionLimits {
  id: string;
  tapId: string;
  principal: string;
  name: string;
  filter: MessageFilter | null;
  acknowledged: Position;
  /** The installation's uptime when it was last used; null while a reader is attached. */
  idleSince: number | null;
  /** Names the one attachment that may deliver. It outlasts `gateway`, so that a reader given up for dead can go on. */
  reader: string | null;
  /** Where that reader is; null if none is attached. */
  gateway: string | null;
  /** How many messages the reader was sent and has not acknowledged. */
  unacknowledged: number;
  createdAt: Date;
}

/** Stored backlogs are found by this, so it can never change. */
export function subscriptionId(principal: string, tapId: string, name: string): string {
  return createHash('sha256')
    .update(JSON.stringify(['subscription', 1, principal, tapId, name]))
    .digest('hex')
    .slice(0, 32);
}
