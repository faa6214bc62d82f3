import { once } from 'node:events';
import { createServer } from 'node:net';
import { sql } from 'drizzle-orm';
import { expect, onTestFinished, test } from 'vitest';
import { openEngine } from '../../src/store/engines/open.ts';
import { openStore } from '../../src/store/store.ts';
import { proxyTo } from '../durable/proxy.ts';
import { silentLogger } from '../support/engines.ts';
import { freshDatabase } from '../support/servers.ts';

async function joinThroughProxy(url: string) {
  const proxy = await proxyTo(url);
  const proxied = Object.assign(new URL(url), { port: new URL(proxy.url).port });
  const store = await openStore({ url: proxied.href }, silentLogger);
  onTestFinished(store.close);
  const peers = await store.join({ leaseTimeMs: 10_000 });
  return { proxy, peers, id: peers.self };
}

test('after the store was away for longer than a lease, the first gateway back gives up no other', async () => {
  const url = await freshDatabase();
  const [early, late] = [await joinThroughProxy(url), await joinThroughProxy(url)];
  const { db, close } = await openEngine({ url }, silentLogger);
  onTestFinished(close);
  const renewed = async () =>
    (await db.execute(sql`select id from tapline.gateways where expires_at > now()`)).map(({ id }) => id);

  const refusing = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => void refusing.close());
  await once(refusing, 'listening');
  for (const { proxy } of [early, late]) {
    proxy.retarget(`tcp://127.0.0.1:${refusing.address().port}`);
    proxy.cut();
  }
  await expect.poll(renewed).toEqual([]);

  const hasLooked = new Promise((resolve) => early.peers.onBeat(resolve));
  early.proxy.retarget(url);
  await hasLooked;
  expect(await early.peers.living()).toEqual([early.id, late.id]);
  late.proxy.retarget(url);
  await expect.poll(renewed).toHaveLength(2);
  expect([early.peers.self, late.peers.self]).toEqual([early.id, late.id]);
});
