import { Failure } from './failure.ts';

export const MAX_BACKUP_BYTES = 64 * 1024 * 1024;

export function backupTooLarge(): Failure {
  return new Failure('LIMIT_EXCEEDED', 'A backup may be 64 MiB at most. On RabbitMQ, take one for each vhost.');
}

/** How far a restore has come. */
export interface Progress {
  phase: string;
  done: number;
  total: number;
}

export interface BackupSettings {
  /** `atMs` is a time of day in UTC, since midnight. */
  schedule: { everyMs: number; atMs: number } | null;
  /** `count` is at least 1. */
  keep: { count: number; ageMs: number; safetyMs: number };
}
