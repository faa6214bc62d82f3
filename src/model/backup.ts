import type { BackupFormat, Contents, ReportedObject } from '../port/definitions.ts';
import { Failure } from './failure.ts';

export const MAX_BACKUP_BYTES = 64 * 1024 * 1024;

export function backupTooLarge(): Failure {
  return new Failure('LIMIT_EXCEEDED', 'A backup may be 64 MiB at most. On RabbitMQ, take one for each vhost.');
}

export const BACKUP_SOURCES = {
  TAKEN: 'By `createBackup`.',
  SAFETY: 'By a restore, before its first write.',
  UPLOADED: 'By `POST /backups`.',
} as const;

/** What is known of a backup without unsealing it. */
export interface Backup {
  id: string;
  /** Its place in the order of creation. */
  sequence: number;
  source: keyof typeof BACKUP_SOURCES;
  kind: BackupFormat['kind'];
  /** Where it was taken. Both are null for an upload. */
  broker: string | null;
  vhost: string | null;
  contents: Omit<Contents, 'sections'> & { sections: { name: string; count: number }[] };
  sha256: string;
  size: number;
  keyId: string;
  sealVersion: number;
  createdAt: Date;
  createdBy: string;
}

export const DOWNLOAD_FORMATS = { ORIGINAL: 'The bytes as they were stored.', XML: 'As broker.xml.' } as const;

export interface Download {
  sequence: number;
  backupId: string;
  /** Of the backup, so that the record still says what left once the backup is removed. */
  sha256: string;
  broker: string | null;
  format: keyof typeof DOWNLOAD_FORMATS;
  principal: string;
  address: string | null;
  at: Date;
}

export const RESTORE_MODES = {
  MERGE: 'Nothing that is absent from the backup is removed.',
  PRUNE: 'What is absent from the backup is deleted.',
} as const;

export const RESTORE_STATES = {
  RUNNING: 'It is under way.',
  SUCCEEDED: 'Every object was read back as planned, and none conflicts.',
  PARTIAL: 'An object conflicts, or failed while others were restored or deleted.',
  FAILED: 'Objects failed and none was restored or deleted, or it broke off. `detail` says which.',
  INTERRUPTED: 'The gateway stopped or crashed meanwhile, so the broker may hold a part of the backup.',
} as const;

export type Outcome = ReportedObject['outcome'];

export interface Progress {
  phase: string;
  done: number;
  total: number;
}

export interface Ending {
  state: Exclude<keyof typeof RESTORE_STATES, 'RUNNING'>;
  summary: string | null;
  detail: string | null;
  counts: Partial<Record<Outcome, number>> | null;
}

export interface Restore extends Omit<Ending, 'state'> {
  id: string;
  sequence: number;
  /** Counts the restores of one broker. */
  turn: number;
  backupId: string;
  safetyBackupId: string | null;
  broker: string;
  vhost: string | null;
  mode: keyof typeof RESTORE_MODES;
  force: boolean;
  digest: string;
  state: keyof typeof RESTORE_STATES;
  progress: Progress;
  startedAt: Date;
  startedBy: string;
  finishedAt: Date | null;
}

/** A page of a list that runs from the newest to the oldest. */
export interface Newest {
  before: number | undefined;
  limit: number;
}
