import pLimit from 'p-limit';
import { Backups } from './backups.ts';
import type { Parts } from './parts.ts';
import { Restores } from './restores.ts';
import { Vault } from './vault.ts';

const DOCUMENTS_AT_ONCE = 4;

/** Also closes the restores that dead gateways left running, now and until `signal` aborts. */
export async function assembleBackups({
  secretKey,
  ...given
}: Omit<Parts, 'vault' | 'limit'> & { secretKey: Buffer | null }): Promise<{ backups: Backups; restores: Restores }> {
  const { store, logger } = given;
  const parts = { ...given, vault: new Vault(store.backups, secretKey, logger), limit: pLimit(DOCUMENTS_AT_ONCE) };
  const restores = new Restores(parts);
  await restores.closeAbandoned();
  restores.watch();
  return { backups: new Backups(parts), restores };
}
