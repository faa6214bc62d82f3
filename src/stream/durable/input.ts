import type { MessageFilterInput } from '../../message/filter/filter.ts';
import { formatDuration } from '../../model/duration.ts';
import { checkText, invalid, type Maybe } from '../../model/input.ts';
import {
  type Acknowledgement,
  DEFAULT_LIMITS,
  type SubscriptionLimits,
} from '../../store/subscriptions/subscription.ts';
import type { StreamStart } from '../feed.ts';

export interface AttachInput {
  name: string;
  start?: Maybe<StreamStart>;
  filter?: Maybe<MessageFilterInput>;
  acknowledgement?: Maybe<Acknowledgement>;
  standby?: Maybe<boolean>;
}

export interface InstallSubscriptionInput extends AttachInput {
  maxUnacknowledged?: Maybe<number>;
  /** In milliseconds. */
  inactiveTimeout?: Maybe<number>;
}

export interface SubscriptionName {
  name: string;
  /** Whose it is; the caller's unless given. */
  principal?: Maybe<string>;
}

export interface SeekTarget {
  cursor?: Maybe<string>;
  time?: Maybe<Date>;
  start?: Maybe<StreamStart>;
}

const MOST_UNACKNOWLEDGED = 1_000_000;
const SHORTEST_TIMEOUT_MS = 1000;
const LONGEST_TIMEOUT_MS = 3650 * 24 * 60 * 60 * 1000;

export function limitsFrom(input: InstallSubscriptionInput): SubscriptionLimits {
  const maxUnacknowledged = input.maxUnacknowledged ?? DEFAULT_LIMITS.maxUnacknowledged;
  const inactiveTimeoutMs = input.inactiveTimeout ?? DEFAULT_LIMITS.inactiveTimeoutMs;
  if (maxUnacknowledged < 1 || maxUnacknowledged > MOST_UNACKNOWLEDGED) {
    throw invalid('maxUnacknowledged', `must be from 1 to ${MOST_UNACKNOWLEDGED}`);
  }
  if (inactiveTimeoutMs < SHORTEST_TIMEOUT_MS || inactiveTimeoutMs > LONGEST_TIMEOUT_MS) {
    throw invalid(
      'inactiveTimeout',
      `must be from ${formatDuration(SHORTEST_TIMEOUT_MS)} to ${formatDuration(LONGEST_TIMEOUT_MS)}`,
    );
  }
  return {
    acknowledgement: input.acknowledgement ?? DEFAULT_LIMITS.acknowledgement,
    maxUnacknowledged,
    inactiveTimeoutMs,
  };
}

export function checkPrincipal(field: string, principal: string): void {
  checkText(field, principal);
  if (!/^(?:local|(?:token|oidc):.{1,1000})$/.test(principal))
    throw invalid(field, "must be `local`, or `token:` and a token's name");
}
