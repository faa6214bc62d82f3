import type { OfVendors } from './vendor-types.ts';

/** Those of the core, and those that several vendors use. */
export const HAZARD_CODES = {
  RESERVED_NAME: 'The name belongs to the broker or to Tapline.',
  UNSAFE_NAME: 'The broker would split or change the name.',
  MISSING_RIGHTS: "Tapline's broker user may not do all that the change needs.",
  SOURCE_MISSING: 'The source address does not exist yet.',
  NAME_TAKEN: 'Something that Tapline does not own has the name.',
  TAKES_FROM_CONSUMERS: "The divert takes messages away from its source's queues and other diverts.",
  TARGET_MISSING: "The divert's target cannot take messages yet.",
  LOCKS_OUT_ROLES: 'Roles lose permissions that they have now.',
  GRANT_WIDENED: 'The broker gives a role permissions that were not asked for.',
  WRONG_BROKER_KIND: 'This kind of broker has no such thing.',
  STILL_LIVE: "A removed setting's values can stay live until the next reload.",
  MESSAGES_LOST: 'Messages are deleted: by a purge, or with the subscription that holds them.',
  EMPTY_BACKUP: 'The backup holds nothing that a broker which was never used would lack.',
  SHRUNKEN_BACKUP: 'The export has under half the objects of the last backup of that broker and vhost.',
  MASK_DROPPED: 'The tap will store something that its mask has kept out of the store.',
  MASK_UNMATCHED: 'A header or path of the mask has matched nothing in the messages so far.',
  UNMASKED_COPIES: "A new mask changes neither the messages that are stored nor the copies in the broker's buffer.",
  OVER_CAP: 'More messages match than `maxMessages` allows.',
  MESSAGES_SKIPPED: 'Some of the chosen messages are left out.',
  TAKES_NEWER_MESSAGES: 'A purge can delete messages that arrive meanwhile, which it did not count.',
  DELIVERED_AGAIN: 'Consumers that have had the messages get them again.',
  MARKS_REDELIVERED: 'Looking at the messages takes them for a moment, and marks them as redelivered.',
  REPUBLISHES: 'Looking at the messages takes each, and puts a copy of it at the back of the queue.',
  ORIGIN_LOST: 'Messages that are moved no longer show where they first failed.',
  ORDER_CHANGES: 'The messages may reach their target in another order, and ahead of those that wait there.',
  TARGET_CAN_BLOCK: "When the target is full, it blocks or fails producers: its own, or those of a divert's source.",
  TARGET_MAY_DROP: 'The target can drop the messages, or others in their place, without telling.',
  RANGE_HAS_GAPS: 'The tap did not capture, or no longer has, all that was sent in the range.',
  HEADERS_RETYPED: 'Values inside list and map headers lose their exact types.',
  QUEUE_IN_USE: 'A queue that has messages or consumers would be deleted.',
  QUEUE_RECREATED: 'The queue cannot be changed in place, so it is deleted and made anew.',
  WRONG_SOURCE_KIND: "The tap's source is for another kind of broker.",
} as const;

export type HazardCode = keyof typeof HAZARD_CODES | OfVendors<'hazard'>;

export const HAZARD_SEVERITIES = {
  NOTICE: 'Goes through, and is reported.',
  HARMFUL: 'Fails with `CONFIRMATION_REQUIRED` until its code is in `acceptHazards`.',
  BLOCKING: 'Always fails.',
} as const;

export type HazardSeverity = keyof typeof HAZARD_SEVERITIES;

export interface Hazard {
  code: HazardCode;
  severity: HazardSeverity;
  /** The cause and the remedy. */
  message: string;
  /** Set when the input alone is at fault, whatever the broker's state. */
  field?: string;
  /** Set when the hazard ends once a resource that `provides` this is installed, as an earlier entry of a file may. */
  awaits?: string;
  /** Of a removal: the hazard ends once what has these names is removed, as an earlier step of a prune may. */
  heldBy?: { kind: string; name: string }[];
}

export function hazard(severity: HazardSeverity, code: HazardCode, message: string): Hazard {
  return { code, severity, message };
}

/** A hazard of the input alone, whatever the broker's state. */
export function invalidField(code: HazardCode, field: string, message: string): Hazard {
  return { code, severity: 'BLOCKING', message, field };
}

export function harmfulCodes(hazards: readonly Hazard[]): HazardCode[] {
  return hazards.filter(({ severity }) => severity === 'HARMFUL').map(({ code }) => code);
}

/** The hazards that stand in the way of a change whose author accepted the given codes. */
export function unaccepted(hazards: readonly Hazard[], accepted: readonly HazardCode[]): Hazard[] {
  return hazards.filter(
    ({ code, severity }) => severity === 'BLOCKING' || (severity === 'HARMFUL' && !accepted.includes(code)),
  );
}
