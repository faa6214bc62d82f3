/** The hazard codes of restores on Artemis. */
export const ARTEMIS_RESTORE_HAZARDS = {
  QUEUE_DROPS_MESSAGES: 'A queue that exists gets a filter, ring size or switch under which it keeps fewer messages.',
  SEVERAL_NODES: 'Every active node gets all of the backup, whichever node each object came from.',
} as const;
