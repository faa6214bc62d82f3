import pLimit from 'p-limit';
import { Backups } from './backups.ts';
import type { Parts } from './parts.ts';
import { Restores } from './restores.ts';
import { Scheduler } from './scheduler.ts';
import { SealedBackups } from './sealed.ts';

const DOCUMENTS_AT_ONCE = 4;

export function assembleBackups({
  secretKey,
  ...given
}: Omit<Parts, 'sealed' | 'limit'> & { secretKey: Buffer | null }): {
  backups: Backups;
  restores: Restores;
  schedulers: Scheduler[];
} {
  const { store, logger } = given;
  const parts = {
    ...given,
    sealed: new SealedBackups(store.backups, secretKey, logger),
    limit: pLimit(DOCUMENTS_AT_ONCE),
  };
  const schedulers = [...parts.settings].map(([broker, settings]) => new Scheduler(parts, broker, settings));
  return { backups: new Backups(parts), restores: new Restores(parts), schedulers };
}
