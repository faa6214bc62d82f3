/** The hazard codes of browsing, sending, replaying, retrying, moving and purging. */
export const MESSAGE_HAZARDS = {
  OVER_CAP: 'More messages match than `maxMessages` allows.',
  MESSAGES_SKIPPED: 'Some of the chosen messages are left out.',
  TARGET_MAY_DROP: 'The target can drop the messages, or others in their place, without telling.',
  TAKES_NEWER_MESSAGES: 'A purge can delete messages that arrive meanwhile, which it did not count.',
  PAGED_QUEUE: "The queue's address is paging, so some of its messages are on disk only.",
  DELIVERED_AGAIN: 'Consumers that have had the messages get them again.',
  MARKS_REDELIVERED: 'Looking at the messages takes them for a moment, and marks them as redelivered.',
  DELIVERY_LIMIT: 'Each look counts as a delivery, and the queue drops a message after too many.',
  RANGE_HAS_GAPS: 'The tap did not capture, or no longer has, all that was sent in the range.',
  HEADERS_RETYPED: 'Values inside list and map headers lose their exact types.',
} as const;
