import { ARTEMIS_RESTORE_HAZARDS } from '../vendors/artemis/definitions/hazard-codes.ts';
import { RABBITMQ_RESTORE_HAZARDS } from '../vendors/rabbitmq/definitions/hazard-codes.ts';
import { RABBITMQ_TAP_HAZARDS } from '../vendors/rabbitmq/taps/hazard-codes.ts';
import { BACKUP_HAZARDS } from './hazards/backups.ts';
import { CLUSTER_HAZARDS } from './hazards/clusters.ts';
import { MASK_HAZARDS } from './hazards/masks.ts';
import { MESSAGE_HAZARDS } from './hazards/messages.ts';
export const HAZARD_CODES = {
  WILDCARD_SOURCE: 'The address is a pattern, where one address is needed.',
  RESERVED_NAME: 'The name belongs to the broker or to Tapline.',
  UNSAFE_NAME: 'The broker would split or change the name.',
  INVALID_FILTER: 'The filter is not a valid expression.',
  MISSING_RIGHTS: "Tapline's broker user may not do all that the change needs.",
  EXCLUSIVE_DIVERT: 'An exclusive divert takes messages before a tap or another divert sees them.',
  PARTLY_DIVERTED: 'An exclusive divert with a filter takes some messages before a tap sees them.',
  DISABLES_NO_ROUTE_DEAD_LETTERS: "On this version a tap or divert switches off the source's `sendToDLAOnNoRoute`.",
  MIRRORED_BROKER: 'The broker has an AMQP mirror, which gets the copies too.',
  LARGE_BUFFER: "The tap's buffer can take much of the memory that production addresses share.",
  SOURCE_MISSING: 'The source address does not exist yet.',
  SOURCE_PINNED: 'The source address cannot be auto-deleted while the tap is there.',
  DELETED_ON_RELOAD: 'The broker deletes diverts that broker.xml lacks whenever it reloads.',
  DEAD_LETTER_SOURCE: 'Copies of dead or expired messages lose their first address.',
  SECURITY_DISABLED: "The broker has security off, so it enforces no grant, and anyone can read a tap's queue.",
  NO_PERSISTENCE: 'The broker has persistence off.',
  MAY_DEADLOCK: 'On this version, a change of address settings can hang a broker that has a retroactive address.',
  NAME_TAKEN: 'Something that Tapline does not own has the name.',
  NAMED_LIKE_ADDRESS: 'The divert has the name of an address, which can then have no queue of its own name.',
  TAKES_FROM_CONSUMERS: "The divert takes messages away from its source's queues and other diverts.",
  STARVES_TAP: 'The divert takes messages before a tap on its source sees them.',
  TARGET_MISSING: "The divert's target cannot take messages yet.",
  TARGET_CAN_BLOCK: "When the target is full, it blocks or fails producers: its own, or those of a divert's source.",
  DIVERT_LOOP: 'The divert leads messages back to its own source.',
  DIVERT_RECREATED: 'The divert cannot be changed in place, so there is a moment without it.',
  REPLACES_ENTRY: "The setting replaces the whole entry for its match, broker.xml's included.",
  IGNORED_SETTING: "This broker's version ignores the key.",
  LOCKS_OUT_ROLES: 'Roles lose permissions that they have now.',
  GRANT_WIDENED: 'The broker gives a role permissions that were not asked for.',
  VIEW_EDIT_LOST: 'The broker does not keep `VIEW` and `EDIT` in a setting made over management.',
  WRONG_BROKER_KIND: 'This kind of broker has no such thing.',
  DISPLACES_POLICY: 'Policies do not merge, so the new one takes the place of another.',
  POLICY_OUTRANKED: 'A policy of higher priority applies in its place.',
  POLICY_LIMITS_QUEUES: 'The policy can drop or refuse messages, or delete queues.',
  ROUTES_THE_UNROUTED:
    'Messages that no binding took are now routed, so they are neither returned nor sent to the alternate exchange.',
  STILL_LIVE: "A removed setting's values can stay live until the next reload.",
  HAS_CONSUMER: 'The subscription is in use.',
  MESSAGES_LOST: 'Messages are deleted: by a purge, or with the subscription that holds them.',
  COMES_BACK: 'broker.xml, or its client, makes the subscription again.',
  ...RABBITMQ_TAP_HAZARDS,
  ...BACKUP_HAZARDS,
  ...RABBITMQ_RESTORE_HAZARDS,
  ...ARTEMIS_RESTORE_HAZARDS,
  ...MASK_HAZARDS,
  ...CLUSTER_HAZARDS,
  ...MESSAGE_HAZARDS,
} as const;

export type HazardCode = keyof typeof HAZARD_CODES;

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
}

export function hazard(severity: HazardSeverity, code: HazardCode, message: string): Hazard {
  return { code, severity, message };
}

/** The hazards that stand in the way of a change whose author accepted the given codes. */
export function unaccepted(hazards: readonly Hazard[], accepted: readonly HazardCode[]): Hazard[] {
  return hazards.filter(
    ({ code, severity }) => severity === 'BLOCKING' || (severity === 'HARMFUL' && !accepted.includes(code)),
  );
}
