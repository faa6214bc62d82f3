import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startArtemis } from '../../src/sandbox/artemis.ts';
import { fill, observe } from '../backup/artemis-broker.ts';
import { temporaryDirectory } from '../support/directories.ts';
import { brokerEntry, configFor, gatewayForTest } from '../support/gateway.ts';
import { freshDatabase } from '../support/servers.ts';
import { byHand } from '../support/traffic.ts';
import { blocksOf } from './blocks.ts';
import { createProject } from './project.ts';

const STATUS = '{ backupStatuses { lastGood { id } failure { message } } }';
const AT = new Date(Date.now() + 12 * 3_600_000).toISOString().slice(11, 16);

test("the disaster page's commands bring back a lost broker, with and without the store and its key", async () => {
  const [copy, choose, restore, check, compare, restoreFile, takeAnew, ...untested] =
    blocksOf('docs/guides/disaster.md');
  expect(untested).toEqual([]);
  const project = await createProject({ files: [], packages: [] });
  const directory = await temporaryDirectory();
  let [broker, gateway, id] = [];

  async function newBroker() {
    await broker?.destroy();
    broker = await startArtemis({ version: '2.57.0' });
    onTestFinished(broker.destroy);
  }
  async function restart(settings) {
    await gateway?.stop();
    const brokers = [brokerEntry(broker, { backups: { at: AT } })];
    gateway = await gatewayForTest(await configFor(broker, { brokers, store: { directory }, ...settings }));
  }
  const status = async () => (await gateway.data(STATUS)).backupStatuses[0];
  const attempt = ({ code }) =>
    project.start(`set -e\n${code.replaceAll('4k2j9x0q7m1c5v8b', id)}`, { TAPLINE_URL: gateway.url }).ended;
  async function run(block) {
    const result = await attempt(block);
    expect(result, block.code + result.stdout + result.stderr).toMatchObject({ status: 0 });
    return result.stdout;
  }

  await newBroker();
  await fill(broker, 'shop');
  const before = await observe(broker, 'shop');
  await restart({});
  await expect.poll(status).toHaveProperty('lastGood.id');
  id = (await status()).lastGood.id;
  expect(await run(copy)).toContain(`Saved backup ${id}`);

  await newBroker();
  await restart({ secretKey: 'cd'.repeat(32) });
  expect(await attempt(restore)).toMatchObject({ status: 1, stderr: expect.stringContaining('sealed under the key') });
  await restart({ secretKey: await readFile(join(directory, 'tapline.key'), 'utf8') });
  expect(await run(choose)).toMatch(new RegExp(`last good backup is ${id}.*^- queues shop.orders.in$`, 'ms'));
  expect(await attempt(check)).toMatchObject({ status: 1 });
  await run(restore);
  expect(await run(check)).toContain('No difference');
  expect(await observe(broker, 'shop')).toEqual(before);

  await byHand(broker).destroyQueue('shop.sub');
  await restart({ store: { url: await freshDatabase() }, secretKey: 'ef'.repeat(32) });
  expect(await run(compare)).toContain('shop.sub');
  await run(restoreFile);
  expect(await observe(broker, 'shop')).toEqual(before);
  expect(await run(takeAnew)).toContain('Saved backup');
});
