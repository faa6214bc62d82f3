import { sql } from 'drizzle-orm';
import { expect, onTestFinished, test } from 'vitest';
import { openEngine } from '../../src/store/engines/open.ts';
import { openStore } from '../../src/store/store.ts';
import { ENGINES, freshStoreSettings, silentLogger } from '../support/engines.ts';

async function join(settings, leaseTimeMs = 60_000, logger = silentLogger) {
  const store = await openStore(settings, logger);
  onTestFinished(store.close);
  return { store, peers: await store.join({ leaseTimeMs }) };
}

async function administer(settings) {
  const engine = await openEngine(settings, silentLogger);
  onTestFinished(engine.close);
  return engine.db;
}

test('gateways that start at once on an empty database migrate it once, and share one installation', async () => {
  const settings = await freshStoreSettings('postgres');
  const applied = [];
  const logger = { ...silentLogger, info: ({ migrationsApplied }) => applied.push(migrationsApplied), debug() {} };
  const joined = await Promise.all([1, 2, 3].map(() => join(settings, 60_000, logger)));
  expect(applied.filter((count) => count > 0)).toHaveLength(1);
  expect(new Set(joined.map(({ store }) => store.installationId)).size).toBe(1);
  expect((await joined[0].peers.living()).toSorted()).toEqual(joined.map(({ peers }) => peers.self).toSorted());

  await joined[2].store.close();
  expect(await joined[0].peers.living()).not.toContain(joined[2].peers.self);
});

test('a gateway hears the others and not itself, also after its connections were ended', async () => {
  const settings = await freshStoreSettings('postgres');
  const [{ peers: one }, { peers: other }] = [await join(settings), await join(settings)];
  const heard = [];
  one.hear('news', (text) => heard.push(text));
  one.tell('news', 'own');
  other.tell('news', 'x'.repeat(9000));
  other.tell('news', 'it\'s "quoted" \0');
  await expect.poll(() => heard).toEqual(['it\'s "quoted" \0']);

  const db = await administer(settings);
  await db.execute(sql`select pg_terminate_backend(pid) from pg_stat_activity
    where datname = current_database() and pid <> pg_backend_pid()`);
  await expect
    .poll(() => {
      other.tell('news', 'again');
      return heard;
    })
    .toContain('again');
});

test('a gateway that was given up cannot confirm its id, and joins again under another', async () => {
  const settings = await freshStoreSettings('postgres');
  const { peers } = await join(settings);
  const first = peers.self;
  await peers.confirm(first);
  await (await administer(settings)).execute(sql`delete from tapline.gateways`);
  await expect(peers.confirm(first)).rejects.toMatchObject({ code: 'CONFLICT' });
  await expect.poll(() => peers.living()).toHaveLength(1);
  expect(await peers.living()).toEqual([peers.self]);
  expect(peers.self).not.toBe(first);
});

test.runIf(ENGINES.includes('embedded'))('on the embedded engine a gateway replaces the last one at once', async () => {
  const { store } = await join(await freshStoreSettings('embedded'));
  const next = await store.join({ leaseTimeMs: 60_000 });
  expect(await next.living()).toEqual([next.self]);
});
