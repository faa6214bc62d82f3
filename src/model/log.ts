import type { Message } from './message.ts';

export const GAP_REASONS = {
  OVERFLOW: "The tap's buffer on the broker was full.",
  EXPIRED: "Copies waited on the broker for longer than the buffer's age limit.",
  UNREADABLE: 'The broker could not hand the copies over.',
  SKIPPED: 'The broker took the messages, but made no copy.',
  BROKER_RESTART: 'The broker restarted or failed over, which loses non-durable copies and resets its counters.',
  TAP_ABSENT:
    'The tap was not in place: not on every node, removed, deleted by hand, starved, not yet bound to a new key, or being rebuilt by a reload.',
  RETENTION: "The store's limits took the messages before this reader got to them.",
  TAKEN: "Someone else consumed, moved or purged copies in the tap's buffer.",
  DROPPED: "Copies left the tap's buffer unread, and the broker does not say why.",
  STORE_FAILOVER: 'The store failed over to a standby, which may have lacked the last commits.',
} as const;

export type GapReason = keyof typeof GAP_REASONS;

export const GAP_ACCURACIES = {
  EXACT: '`missed` is the number lost.',
  AT_MOST: 'No more than `missed` were lost, perhaps none.',
  ESTIMATE: '`missed` is the best number at hand; `detail` says why it is not exact.',
  UNKNOWN: 'Any number may have been lost, perhaps none; `missed` is null.',
} as const;

export type GapAccuracy = keyof typeof GAP_ACCURACIES;

export interface Gap {
  reason: GapReason;
  missed: number | null;
  accuracy: GapAccuracy;
  /** What was lost was sent between these times, in milliseconds by the gateway's clock. */
  from: number;
  to: number;
  detail: string;
}

/** A place in a tap's log: just after entry number `sequence`, with `messages` of those entries being messages. */
export interface Position {
  sequence: number;
  messages: number;
}

export interface LoggedMessage extends Message {
  position: Position;
  capturedAt: Date;
  node: string;
}

export interface LoggedGap extends Gap {
  position: Position;
  /** Null for a retention gap, which belongs to no node. */
  node: string | null;
}

export type LogEntry = LoggedMessage | LoggedGap;

export function isGap(entry: LogEntry): entry is LoggedGap {
  return 'reason' in entry;
}

/** Both ends of a tap's log. It holds the entries after `trimmed`, up to `head`. */
export interface LogExtent {
  head: Position;
  trimmed: Position;
  trimmedThrough: Date | null;
  storedBytes: number;
}
