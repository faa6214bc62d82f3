import { expect, onTestFinished, test } from 'vitest';
import { startPostgres } from '../../src/sandbox/postgres.ts';
import { configFor, gatewayForTest } from '../support/gateway.ts';
import { sharedArtemis } from '../support/servers.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';

test('while PostgreSQL is away the gateway is not ready, and afterwards an open stream goes on whole', async () => {
  const [broker, postgres] = await Promise.all([sharedArtemis('2.57.0'), startPostgres()]);
  onTestFinished(() => postgres.destroy());
  const gateway = await gatewayForTest(await configFor(broker, { store: { url: postgres.url } }));
  const statusOf = async (path) => (await fetch(new URL(path, gateway.url))).status;
  const address = await newQueue(broker);
  const name = await gateway.installTap(address);
  const watch = await gateway.watch(name);

  const sending = sendNumbers(broker, address, 1, 2000);
  await expect.poll(() => watch.texts().length, { interval: 1 }).toBeGreaterThan(0);
  await postgres.kill();
  await sending;
  await sendNumbers(broker, address, 2001, 2100);
  expect([await statusOf('/healthz'), await statusOf('/readyz')]).toEqual([200, 503]);
  await postgres.start();

  await expect.poll(() => statusOf('/readyz')).toBe(200);
  await gateway.removeTap(name);
  await expect.poll(() => watch.stream.isDone).toBe(true);
  expect([watch.texts(), watch.gaps(), watch.stream.errors]).toEqual([numbers(1, 2100), [], []]);
});
