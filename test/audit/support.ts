import { onTestFinished } from 'vitest';
import { AuditTrail } from '../../src/access/audit.ts';
import { openStore, type Store } from '../../src/store/store.ts';
import { freshStoreSettings, silentLogger } from '../support/engines.ts';

export function trailOn(store: Store, retentionMs = 86_400_000): AuditTrail {
  return new AuditTrail({ records: store.audit, retentionMs, logger: silentLogger });
}

/** A trail on a store of its own, which closes when the test ends. */
export async function trailForTest(): Promise<AuditTrail> {
  const store = await openStore(await freshStoreSettings('postgres'), silentLogger);
  onTestFinished(() => store.close());
  return trailOn(store);
}
