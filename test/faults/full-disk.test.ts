import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../src/store/store.ts';
import { Retention } from '../../src/stream/retention.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { exec } from '../support/clients/management.ts';
import { silentLogger } from '../support/engines.ts';
import { configFor, gatewayForTest } from '../support/gateway.ts';
import { storedTap, textMessage } from '../support/logs.ts';
import { sharedArtemis, uniqueName } from '../support/servers.ts';
import { storeOnSmallDisk } from '../support/small-disk.ts';
import { sendNumbers } from '../support/traffic.ts';

const MIB = 2 ** 20;
const PATIENT = { timeout: 90_000, interval: 200 };
const TOTALS = `query ($tap: String!) { tap(name: $tap) { rates { buckets { messages missed } } } }`;

const noise = (bytes) => randomBytes((bytes * 3) / 4).toString('base64');

async function open(settings) {
  const store = await openStore(settings, silentLogger);
  onTestFinished(() => store.close());
  const retention = new Retention(store);
  return { store, retain: () => retention.runOnce(new Date()) };
}

const sizeOf = async (store) => (await store.figures()).sizeBytes;

const limit = (store, { tap }, maxMessages) =>
  store.resources.replace({ ...tap, spec: { retention: { ...tap.spec.retention, maxMessages } } });

/** Resolves with how many messages went in. */
async function appendUntilRefused(log, retain) {
  const batch = Array.from({ length: 1000 }, () => textMessage(noise(2000)));
  for (let stored = 0; stored < 200_000; stored += batch.length) {
    const refusal = await log.append(batch).then(() => null, String);
    await retain();
    if (!refusal) continue;
    expect(refusal).toContain('nearly full');
    return stored;
  }
}

test('capture pauses before the disk is full, accounts for what it missed, and goes on once retention is lowered', async () => {
  const [broker, disk] = await Promise.all([sharedArtemis('2.57.0'), storeOnSmallDisk()]);
  const gateway = await gatewayForTest(await configFor(broker, { store: disk.settings }));
  // Without a queue, so that the broker keeps only the tap's copies.
  const address = uniqueName('events');
  await exec(broker, 'createAddress(java.lang.String,java.lang.String)', address, 'MULTICAST');
  const buffer = { maxMessages: 100 };
  const name = await gateway.installTap(address, { buffer });
  const status = async () => (await gateway.tap(name)).status;
  const accounted = async () => {
    const { buckets } = (await gateway.data(TOTALS, { tap: name })).tap.rates;
    return buckets.reduce((sum, { messages, missed }) => sum + Number(messages) + Number(missed), 0);
  };
  const isPaused = async () => /disk is nearly full/.test((await status()).detail);

  let sent = 0;
  while (!(await isPaused())) {
    await sendAmqp(broker, address, Array(50).fill({ body: noise(90_000) }));
    sent += 50;
    await expect.poll(async () => (await accounted()) === sent || (await isPaused()), PATIENT).toBe(true);
  }
  await sendNumbers(broker, address, 1, 300);
  expect(await status()).toMatchObject({ state: 'DEGRADED' });
  expect((await fetch(new URL('/readyz', gateway.url))).status).toBe(200);
  expect(await accounted()).toBeLessThanOrEqual(sent);
  const freeWhenPaused = disk.freeBytes();
  expect(freeWhenPaused).toBeGreaterThan(20 * MIB);

  await gateway.tryInstallTap(address, { name, buffer, retention: { maxMessages: 150 } });
  await expect.poll(status, PATIENT).toMatchObject({ state: 'READY' });
  await expect.poll(accounted, PATIENT).toBe(sent + 300);
  await expect.poll(disk.freeBytes, PATIENT).toBeGreaterThan(freeWhenPaused + 30 * MIB);
  const watch = await gateway.watch(name);
  await expect.poll(() => watch.texts().at(-1)).toBe('300');
  expect(watch.gaps()).toContainEqual(expect.objectContaining({ reason: 'OVERFLOW' }));
});

test('deleted messages give their space back when too many are left to rewrite', async () => {
  const disk = await storeOnSmallDisk();
  const { store, retain } = await open(disk.settings);
  const log = await storedTap(store);
  const stored = await appendUntilRefused(log, retain);
  const before = await sizeOf(store);

  await limit(store, log, stored * 0.8);
  // A fifth is deleted. A vacuum leaves up to a sixteenth of a file empty at its end, and the indexes stay.
  await expect.poll(() => retain().then(() => sizeOf(store)), PATIENT).toBeLessThan(before * 0.89);
  await limit(store, log, 1_000_000);
  expect(await appendUntilRefused(log, retain)).toBeGreaterThan(stored / 10);
});

test('on a disk that another program has filled, the store opens, and deleting a tap frees it', async () => {
  const disk = await storeOnSmallDisk();
  const first = await open(disk.settings);
  const [large, small] = [await storedTap(first.store), await storedTap(first.store)];
  await appendUntilRefused(large, first.retain);
  await first.store.close();
  disk.fill();

  const { store, retain } = await open(disk.settings);
  const append = async () =>
    store.writer.append(await store.writer.claim(small.tap.id), { node: 'a', gaps: [], messages: [textMessage('1')] });
  await expect(append()).rejects.toThrow('nearly full');
  await store.resources.forget(large.tap);
  await expect.poll(() => retain().then(append), PATIENT).toHaveLength(1);
});

test('a program that takes every free byte, again and again, does not keep the store from freeing its disk', async () => {
  const disk = await storeOnSmallDisk();
  const first = await open(disk.settings);
  const log = await storedTap(first.store);
  const batch = Array.from({ length: 100 }, () => textMessage(noise(40_000)));
  for (let count = 0; count < 15; count++) await log.append(batch).then(first.retain);
  for (let count = 0; count < 3; count++) {
    disk.fill();
    await log.state();
  }
  await first.store.close();
  disk.fill();

  const { store, retain } = await open(disk.settings);
  disk.fill();
  await limit(store, log, 500);
  await expect.poll(() => retain().then(disk.freeBytes), PATIENT).toBeGreaterThan(4 * MIB);
  await expect.poll(() => retain().then(() => sizeOf(store)), PATIENT).toBeLessThan(25 * MIB);
  const left = await store.reader.after(log.claim.log, 1000, { entries: 1000, bytes: 1e9 });
  expect(left.map(({ body }, index) => body.equals(batch[index % 100].body))).toEqual(Array(500).fill(true));
});
