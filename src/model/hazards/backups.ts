/** The hazard codes of backups and restores on any broker. */
export const BACKUP_HAZARDS = {} as const;
