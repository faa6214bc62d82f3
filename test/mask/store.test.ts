import { expect, onTestFinished, test } from 'vitest';
import { LostClaimError } from '../../src/store/log/writer.ts';
import { openStore } from '../../src/store/store.ts';
import { ENGINES, freshStoreSettings, silentLogger } from '../support/engines.ts';
import { storedTap, textMessage } from '../support/logs.ts';

test.each(ENGINES)('%s refuses messages that went through an earlier mask', async (engine) => {
  const store = await openStore(await freshStoreSettings(engine), silentLogger);
  onTestFinished(() => store.close());
  await storedTap(store);
  const [tap] = await store.resources.all();
  const claim = await store.writer.claim(tap.id);
  const append = (mask) => store.writer.append(claim, { node: 'a', gaps: [], messages: [textMessage('x')], mask });
  const mask = { headers: ['pin'], jsonPaths: [], dropBodies: false };
  await append(null);
  await store.resources.replace({ ...tap, spec: { ...tap.spec, mask } });
  await expect(append(null)).rejects.toThrow(LostClaimError);
  await expect(append({ ...mask, headers: ['other'] })).rejects.toThrow(LostClaimError);
  await append(mask);
});
