import { Slots } from '../model/slots.ts';
import { Backups } from './backups.ts';
import { INTERRUPTED } from './ending.ts';
import type { Parts } from './parts.ts';
import { Restores } from './restores.ts';
import { Vault } from './vault.ts';

const DOCUMENTS_AT_ONCE = 4;

/** Also closes the restores that an earlier process left running, so call it before any request is served. */
export async function assembleBackups({
  secretKey,
  ...given
}: Omit<Parts, 'vault' | 'slots'> & { secretKey: Buffer | null }): Promise<{ backups: Backups; restores: Restores }> {
  const { store, logger } = given;
  const parts = { ...given, vault: new Vault(store.backups, secretKey, logger), slots: new Slots(DOCUMENTS_AT_ONCE) };
  for (const { id, broker } of await store.restores.finishAllRunning(INTERRUPTED)) {
    logger.warn({ restore: id, broker }, 'a restore was interrupted');
  }
  return { backups: new Backups(parts), restores: new Restores(parts) };
}
