import { randomBytes } from 'node:crypto';
import postgres from 'postgres';
import { expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../src/store/store.ts';
import { Retention } from '../../src/stream/retention.ts';
import { ENGINES, freshStoreSettings, silentLogger } from '../support/engines.ts';
import { storedTap, textMessage } from '../support/logs.ts';
import { refuse } from '../support/store-faults.ts';

const noise = () => ({ ...textMessage(''), body: randomBytes(40_000) });

async function open(settings) {
  const store = await openStore(settings, silentLogger);
  onTestFinished(() => store.close());
  return store;
}

test.each(ENGINES)(
  "a deleted tap's space goes back to the disk from between another's messages, on %s",
  async (kind) => {
    const store = await open(await freshStoreSettings(kind));
    const retention = new Retention(store);
    const [deleted, kept] = [await storedTap(store), await storedTap(store)];
    const large = noise();
    for (let round = 0; round < 4; round++) {
      await deleted.append(Array.from({ length: 100 }, noise));
      await kept.append([large]);
    }
    await retention.runOnce(new Date());
    expect((await store.figures()).sizeBytes).toBeGreaterThan(16e6);

    await store.resources.forget(deleted.tap);
    await retention.runOnce(new Date());
    expect((await store.figures()).sizeBytes).toBeLessThan(2e6);
    const left = await store.reader.after(kept.claim.log, 0, { entries: 10, bytes: 1e6 });
    expect(left.map(({ body }) => body.equals(large.body))).toEqual([true, true, true, true]);
  },
);

test('space that a long reader kept from being given back is given back later', async () => {
  const settings = await freshStoreSettings('postgres');
  const store = await open(settings);
  const retention = new Retention(store);
  const log = await storedTap(store);
  await log.append(Array.from({ length: 200 }, noise));
  await retention.runOnce(new Date());
  await store.resources.forget(log.tap);

  const sql = postgres(settings.url, { max: 1 });
  onTestFinished(() => sql.end());
  await sql.begin(async (reader) => {
    await reader`lock tapline.segments in access share mode`;
    await expect(retention.runOnce(new Date())).rejects.toThrow(/timeout|no answer/);
  });
  await retention.runOnce(new Date(Date.now() + 3_600_000));
  expect((await store.figures()).sizeBytes).toBeLessThan(2e6);
});

test("one log's failed retention is reported, and skips no other", async () => {
  const settings = await freshStoreSettings('postgres');
  const store = await open(settings);
  const logs = [];
  for (let count = 0; count < 3; count++) logs.push(await storedTap(store, { maxMessages: 1 }));
  for (const log of logs) await log.append([textMessage('1'), textMessage('2')]);
  await refuse(settings.url, 'update', 'logs', `new.key = ${logs[1].claim.log}`);

  await expect(new Retention(store).runOnce(new Date())).rejects.toThrow('refused');
  expect(await Promise.all(logs.map(async (log) => (await log.state()).trimmed.messages))).toEqual([1, 0, 1]);
});
