import type { BackupSettings } from '../model/backup.ts';
import type { Backup } from '../store/backups.ts';

type Schedule = NonNullable<BackupSettings['schedule']>;
type Dated = Pick<Backup, 'createdAt' | 'keptSince' | 'vhost'>;

/** When the latest backup fell due. Periods count from 1970, so all gateways agree on them, whenever they started. */
export function periodStart({ everyMs, atMs }: Schedule, now: number): number {
  return Math.floor((now - atMs) / everyMs) * everyMs + atMs;
}

/** The rule of the shipped alerts `TaplineBackupStale` and `TaplineBackupMissing`, without their waits. */
export function isStale(everyMs: number | null, lastGoodAt: Date | undefined, now: number): boolean {
  return everyMs !== null && (!lastGoodAt || now - lastGoodAt.getTime() > 1.5 * everyMs);
}

/** Each list is newest first. A backup stays if either rule keeps it, and the newest always does. */
export function expiredScheduled<One extends Dated>(all: One[], { keep }: BackupSettings, now: number): One[] {
  return all.slice(keep.count).filter(({ createdAt }) => now - createdAt.getTime() >= keep.ageMs);
}

/** The newest of the broker, and of each vhost, stays: it undoes the last restore. */
export function expiredSafety<One extends Dated>(all: One[], { keep }: BackupSettings, now: number): One[] {
  const newest = new Map(all.toReversed().map((backup) => [backup.vhost, backup]));
  return all.filter(
    (each) => each !== newest.get(each.vhost) && now - (each.keptSince ?? each.createdAt).getTime() >= keep.safetyMs,
  );
}
