import { sql } from 'drizzle-orm';
import { expect, onTestFinished, test } from 'vitest';
import { openEngine } from '../../src/store/engines/open.ts';
import { GatewayRecords } from '../../src/store/gateways/gateways.ts';
import { LostClaimError } from '../../src/store/log/writer.ts';
import { openStore } from '../../src/store/store.ts';
import { freshStoreSettings, silentLogger } from '../support/engines.ts';
import { storedTap, textMessage } from '../support/logs.ts';

/** The gateway `frozen` has a row and connections, but no heartbeat. */
async function withFrozenGateway() {
  const settings = await freshStoreSettings('postgres');
  const store = await openStore(settings, silentLogger);
  const engine = await openEngine(settings, silentLogger);
  onTestFinished(() => Promise.all([store.close(), engine.close()]));
  const facts = { hostName: 'host', session: engine.sharing.session, brokers: [], unreached: [] };
  await new GatewayRecords(engine.db, 0).register({ id: 'frozen', ...facts });
  const { tap, state } = await storedTap(store);
  await store.leases.acquire([tap.id], 'frozen', false);
  return { store, engine, tap, state };
}

test('only the holder of a lease claims the log; once given up, it writes neither log nor status', async () => {
  const { store, tap, state } = await withFrozenGateway();
  const batch = { node: 'one', gaps: [], messages: [textMessage('1')] };
  const records = store.fencedResources(() => 'frozen');
  await expect(store.writer.claim(tap.id, 'other')).rejects.toThrow(LostClaimError);
  const claim = await store.writer.claim(tap.id, 'frozen');
  await store.writer.append(claim, batch);
  await records.saveStatus(tap, { ...tap.status, detail: 'in time' });

  const peers = await store.join({ leaseTimeMs: 500 });
  await expect.poll(() => peers.living()).toEqual([peers.self]);
  await expect(store.writer.append(claim, batch)).rejects.toThrow(LostClaimError);
  await expect(store.writer.claim(tap.id, 'frozen')).rejects.toThrow(LostClaimError);
  const late = { ...tap.status, detail: 'too late' };
  await expect(records.saveStatus(tap, late)).rejects.toMatchObject({ code: 'CONFLICT' });
  await expect(records.forget(tap)).rejects.toMatchObject({ code: 'CONFLICT' });
  await expect(store.leases.acquire([tap.id], 'frozen', true)).rejects.toMatchObject({ code: 'CONFLICT' });
  expect(await store.locks.ask('main', 'frozen')).toBe(false);
  expect((await state()).head.messages).toBe(1);
  expect((await store.resources.tap(tap.name)).status.detail).toBe('in time');
});

test("a successor gets past a frozen gateway's lock, lease and open transaction", async () => {
  const { store, engine, tap } = await withFrozenGateway();
  expect(await store.locks.ask('main', 'frozen')).toBe(true);
  let isLocked = false;
  const transaction = engine
    .transaction(async ({ db }) => {
      await db.execute(sql`select from tapline.logs, tapline.gateways for update`);
      isLocked = true;
      await new Promise(() => {});
    })
    .catch((error) => error);
  await expect.poll(() => isLocked).toBe(true);

  const peers = await store.join({ leaseTimeMs: 500 });
  await expect.poll(() => store.locks.ask('main', peers.self)).toBe(true);
  expect(await store.leases.acquire([tap.id], peers.self, false)).toEqual([tap.id]);
  expect(await store.writer.claim(tap.id, peers.self)).toMatchObject({ epoch: 2 });
  expect((await transaction).code).not.toBe('25P03');
});

test("a broker's lock has one holder, and goes to whoever has waited longest", async () => {
  const store = await openStore(await freshStoreSettings('postgres'), silentLogger);
  onTestFinished(store.close);
  const ids = (await Promise.all([1, 2, 3].map(() => store.join({ leaseTimeMs: 60_000 })))).map(({ self }) => self);
  const ask = (id) => store.locks.ask('main', id);
  const granted = await Promise.all(ids.map(ask));
  expect(granted.filter(Boolean)).toHaveLength(1);

  const holder = ids[granted.indexOf(true)];
  const waiter = ids[granted.indexOf(false)];
  await store.locks.leave('main', ids[granted.lastIndexOf(false)]);
  expect(await ask(waiter)).toBe(false);
  await store.locks.leave('main', holder);
  expect(await store.locks.ask('other', holder)).toBe(true);
  expect(await ask(waiter)).toBe(true);
  expect(await ask(holder)).toBe(false);
});
