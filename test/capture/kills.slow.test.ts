import { expect, test } from 'vitest';
import { freshStoreSettings } from '../support/engines.ts';
import { configFor, spawnGateway } from '../support/gateway.ts';
import { sharedArtemis } from '../support/servers.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';

// Each broker version meets one of the two engines.
test.each([
  ['postgres', '2.40.0'],
  ['embedded', '2.57.0'],
])('kill -9 in mid-stream leaves no hole and no repeat on the %s store', async (engine, version) => {
  const broker = await sharedArtemis(version);
  const config = await configFor(broker, { store: await freshStoreSettings(engine), leaseTime: '500ms' });
  let gateway = await spawnGateway(config);
  const address = await newQueue(broker);
  const name = await gateway.installTap(address);
  const batches = [];
  const resume = () => gateway.watch(name, { after: batches.at(-1)?.cursor });

  for (const first of [1, 2001]) {
    const watch = await resume();
    const sending = sendNumbers(broker, address, first, first + 1999);
    await expect.poll(() => Number(watch.texts().at(-1)), { interval: 1 }).toBeGreaterThan(first + 100);
    await gateway.signal('SIGKILL');
    await Promise.all([sending, expect.poll(() => watch.stream.isDone).toBe(true)]);
    batches.push(...watch.batches());
    gateway = await spawnGateway(config);
  }

  const rest = await resume();
  await gateway.removeTap(name);
  await expect.poll(() => rest.stream.isDone).toBe(true);
  batches.push(...rest.batches());
  expect(batches.flatMap(({ messages }) => messages.map(({ body }) => body.text))).toEqual(numbers(1, 4000));
  expect(batches.flatMap(({ gaps }) => gaps)).toEqual([]);
});
