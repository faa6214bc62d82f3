import { expect, test } from 'vitest';
import { operations } from '../operate/support.ts';
import { exec } from '../support/clients/management.ts';
import { configFor, gatewayForTest } from '../support/gateway.ts';
import { sharedArtemis } from '../support/servers.ts';
import { refuse } from '../support/store-faults.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';

test("a replay's end is saved once the store takes it", async () => {
  const broker = await sharedArtemis('2.57.0');
  const config = await configFor(broker);
  const gateway = await gatewayForTest(config);
  const [source, target] = [await newQueue(broker), await newQueue(broker)];
  const tap = await gateway.installTap(source);
  await sendNumbers(broker, source, 1, 3);
  await expect.poll((await gateway.watch(tap)).texts).toEqual(numbers(1, 3));

  const fault = await refuse(config.store.url, 'update', 'replays', `new.state <> 'RUNNING'`);
  const api = operations(gateway);
  const started = await api.run('replayMessages', { tap, to: { artemis: { address: target } } });
  await expect.poll(fault.count).toBeGreaterThan(0);
  await fault.end();
  expect(await api.ended(started)).toMatchObject({ state: 'SUCCEEDED', sent: 3 });
});

test('a tap whose repair fails inside the gateway says so, and holds up no other', async () => {
  const broker = await sharedArtemis('2.57.0');
  const config = await configFor(broker);
  const first = await gatewayForTest(config);
  const [unlucky, other] = [await newQueue(broker), await newQueue(broker)];
  const [failing, working] = [await first.installTap(unlucky), await first.installTap(other)];
  const query = `query ($tap: String!) { tap(name: $tap) { brokerObjects { kind name } } }`;
  const { brokerObjects } = (await first.data(query, { tap: failing })).tap;
  const divert = brokerObjects.find(({ kind }) => kind === 'DIVERT').name;
  await first.stop();

  await exec(broker, 'destroyDivert(java.lang.String)', divert);
  const fault = await refuse(config.store.url, 'insert', 'audit_events', `new.description like '%${divert}%'`);
  const gateway = await gatewayForTest(config);
  await sendNumbers(broker, other, 1, 3);
  await expect.poll((await gateway.watch(working)).texts).toEqual(numbers(1, 3));
  await expect.poll(() => gateway.stateOf(failing)).toBe('FAILED');
  await fault.end();
  await expect.poll(() => gateway.stateOf(failing)).toBe('READY');
});
