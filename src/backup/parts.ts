import type { LimitFunction } from 'p-limit';
import type { AuditTrail } from '../access/audit.ts';
import type { Jobs } from '../jobs/jobs.ts';
import type { BackupSettings } from '../model/backup.ts';
import type { Logger } from '../model/logger.ts';
import type { BackupFormat } from '../port/definitions.ts';
import type { Fleet } from '../port/fleet.ts';
import type { Store } from '../store/store.ts';
import type { SealedBackups } from './sealed.ts';

/** What backups and restores are built from. */
export interface Parts {
  store: Pick<Store, 'backups' | 'restores' | 'resources' | 'locks'>;
  peers: { self: string };
  /** By the broker's name. */
  settings: ReadonlyMap<string, BackupSettings>;
  /** The reconciler's, after which a failed backup is first tried again. */
  intervalMs: number;
  fleet: Fleet;
  audit: AuditTrail;
  jobs: Jobs;
  formats: readonly BackupFormat[];
  sealed: SealedBackups;
  /** For a request that holds a whole document in memory. */
  limit: LimitFunction;
  logger: Logger;
}
