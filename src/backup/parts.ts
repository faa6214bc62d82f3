import type { LimitFunction } from 'p-limit';
import type { AuditTrail } from '../access/audit.ts';
import type { Logger } from '../model/logger.ts';
import type { Peers } from '../model/peers.ts';
import type { BackupFormat } from '../port/definitions.ts';
import type { Fleet } from '../port/fleet.ts';
import type { Store } from '../store/store.ts';
import type { Vault } from './vault.ts';

/** What backups and restores are built from. */
export interface Parts {
  store: Pick<Store, 'backups' | 'restores' | 'resources'>;
  fleet: Fleet;
  audit: AuditTrail;
  /** The other gateways on this store. */
  peers: Peers;
  formats: readonly BackupFormat[];
  vault: Vault;
  /** For a request that holds a whole document in memory. */
  limit: LimitFunction;
  logger: Logger;
  /** Aborted when the gateway stops. */
  signal: AbortSignal;
}
