/** The hazard codes of backups and restores on any broker. */
export const BACKUP_HAZARDS = {
  EMPTY_BACKUP: 'The backup holds nothing that a broker which was never used would lack.',
  SHRUNKEN_BACKUP: 'The export has under half the objects of the last backup of that broker and vhost.',
} as const;
