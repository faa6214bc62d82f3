export const HAZARD_CODES = {
  WILDCARD_SOURCE: 'The source is a pattern; a tap follows one address.',
  RESERVED_NAME: 'The name belongs to the broker or to Tapline.',
  UNSAFE_NAME: 'The broker would split or change the name.',
  INVALID_FILTER: 'The filter is not a valid expression.',
  MISSING_RIGHTS: "Tapline's broker user may not do all that the change needs.",
  EXCLUSIVE_DIVERT: 'An exclusive divert takes every message before a tap sees it.',
  PARTLY_DIVERTED: 'An exclusive divert with a filter takes some messages before a tap sees them.',
  DISABLES_NO_ROUTE_DEAD_LETTERS: "On this version a tap switches off the source's `sendToDLAOnNoRoute`.",
  MIRRORED_BROKER: 'The broker has an AMQP mirror, which gets the copies too.',
  LARGE_BUFFER: "The tap's buffer can take much of the memory that production addresses share.",
  SOURCE_MISSING: 'The source address does not exist yet.',
  SOURCE_PINNED: 'The source address cannot be auto-deleted while the tap is there.',
  DELETED_ON_RELOAD: 'The broker deletes diverts that broker.xml lacks whenever it reloads.',
  DEAD_LETTER_SOURCE: 'Copies of dead or expired messages lose their first address.',
  SECURITY_DISABLED: "The broker has security off, so anyone can read the tap's queue.",
  NO_PERSISTENCE: 'The broker has persistence off.',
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

/** The hazards that stand in the way of a change whose author accepted the given codes. */
export function unaccepted(hazards: readonly Hazard[], accepted: readonly HazardCode[]): Hazard[] {
  return hazards.filter(
    ({ code, severity }) => severity === 'BLOCKING' || (severity === 'HARMFUL' && !accepted.includes(code)),
  );
}
