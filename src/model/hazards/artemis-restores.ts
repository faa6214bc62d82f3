/** The hazard codes of restores on Artemis. */
export const ARTEMIS_RESTORE_HAZARDS = {} as const;
