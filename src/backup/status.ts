import type { Backup } from '../store/backups.ts';
import type { Parts } from './parts.ts';
import { periodStart } from './timetable.ts';

/** How a broker's backups stand. It is read from the store, so every gateway gives the same. */
export interface BackupStatus {
  broker: string;
  lastGood: Backup | null;
  everyMs: number | null;
  nextAt: Date | null;
}

export interface BackupFailure {
  at: Date;
  detail: string | null;
}

/** Attempts that are under way, or whose gateway died, have no outcome; this many are looked past. */
const RECENT_ATTEMPTS = 10;

export async function statusOf({ store, sealed, settings }: Parts, broker: string): Promise<BackupStatus> {
  const schedule = settings.get(broker)?.schedule;
  return {
    broker,
    lastGood: await store.backups.lastGood(broker, null, sealed.keyId),
    everyMs: schedule?.everyMs ?? null,
    nextAt: schedule ? new Date(periodStart(schedule, Date.now()) + schedule.everyMs) : null,
  };
}

/** The last scheduled attempt, if it failed and no good backup has come since. */
export async function failureOf({ audit }: Parts, status: BackupStatus): Promise<BackupFailure | null> {
  if (status.everyMs === null) return null;
  const query = { action: 'SCHEDULED_BACKUP', broker: status.broker, from: status.lastGood?.createdAt } as const;
  const attempts = await audit.events.list(query, { before: undefined, limit: RECENT_ATTEMPTS });
  const last = attempts.find(({ outcome }) => outcome !== 'UNKNOWN');
  return last?.outcome === 'FAILED' ? last : null;
}
