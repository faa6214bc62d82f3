import { once } from 'node:events';
import { createServer } from 'node:net';
import { hostname } from 'node:os';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { productionOn } from '../rabbitmq/tap-support.ts';
import { brokerEntry, configFor, gatewayForTest } from '../support/gateway.ts';
import { rabbitConfigFor } from '../support/rabbitmq.ts';
import { type ArtemisEndpoints, sharedArtemis, sharedRabbitMq } from '../support/servers.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';
import { expectLoads, gatewaysOf, writerOf } from './support.ts';

let broker: ArtemisEndpoints;
beforeAll(async () => {
  broker = await sharedArtemis('2.57.0');
});

const ERASE = { deleteMessages: true };

test('taps spread, follow a mutation and outlive a clean stop, with no gap and no repeat', async () => {
  // No lease runs out and no pass falls due in this test: the gateways have to tell each other.
  const config = await configFor(broker, { leaseTime: '5m', reconcileInterval: '5m' });
  const first = await gatewayForTest(config);
  const address = await newQueue(broker);
  const names = [await first.installTap(address), await first.installTap(address)];
  const sending = sendNumbers(broker, address, 1, 300);
  const second = await gatewayForTest(config);
  await expectLoads(second, [1, 1]);
  const [one, two] = await gatewaysOf(first);
  expect(one).toMatchObject({ hostName: hostname() });
  await sending;

  const watches = await Promise.all(names.map((name) => second.watch(name)));
  const writers = await Promise.all(names.map((name) => writerOf(first, name)));
  const name = names[writers.indexOf(one.id)];
  await Promise.all([
    sendNumbers(broker, address, 301, 600),
    second.installTap(address, { name, filter: 'absent IS NULL' }),
  ]);
  await expectLoads(second, [1, 1]);

  await Promise.all([sendNumbers(broker, address, 601, 900), first.stop()]);
  await expect.poll(() => gatewaysOf(second)).toMatchObject([{ id: two.id, taps: 2 }]);
  for (const [index, watch] of watches.entries()) {
    await second.removeTap(names[index]);
    await expect.poll(() => watch.stream.isDone).toBe(true);
    expect(watch.texts()).toEqual(numbers(1, 900));
    expect(watch.gaps()).toEqual([]);
  }
  expect(await writerOf(second, name)).toBeNull();
});

test('a RabbitMQ tap that is changed through another gateway leaves no gap and no repeat, and masks at once', async () => {
  const rabbit = await sharedRabbitMq();
  const { declare, publish, source } = await productionOn(rabbit);
  await declare('orders', 'topic', ['#']);
  const config = await rabbitConfigFor(rabbit, { leaseTime: '5m' });
  const [first, second] = await Promise.all([gatewayForTest(config), gatewayForTest(config)]);
  const name = await first.installTap('', source('orders', ['new']));
  const watch = await second.watch(name);
  const changed = { name, ...source('orders', ['new', 'paid']) };
  await Promise.all([publish('orders', 'new', numbers(1, 500)), second.installTap('', changed)]);
  await expect.poll(() => watch.texts().length).toBeGreaterThanOrEqual(500);

  await first.installTap('', { ...changed, mask: { dropBodies: true } });
  await publish('orders', 'paid', ['secret']);
  await second.removeTap(name);
  await expect.poll(() => watch.stream.isDone).toBe(true);
  expect(watch.texts()).toEqual([...numbers(1, 500), expect.toBeOneOf([null, ''])]);
  expect(watch.gaps()).toEqual([]);
});

test('of two installs of one name on two gateways, the second sees the first', async () => {
  const config = await configFor(broker);
  const gateways = await Promise.all([gatewayForTest(config), gatewayForTest(config)]);
  const address = await newQueue(broker);
  const results = await Promise.all(
    gateways.map((gateway, index) => gateway.tryInstallTap(address, { name: 'same', filter: `n = ${index}` })),
  );
  expect(results.map(({ tap }) => tap.generation).toSorted()).toEqual([1, 2]);
  expect(results.map(({ tap }) => tap.status.state)).toEqual(['READY', 'READY']);
  await gateways[0].removeTap('same', ERASE);
});

test('gateways that lack the broker, or cannot reach it, leave its taps to the one that has it', async () => {
  const config = await configFor(broker);
  const able = await gatewayForTest(config);
  const address = await newQueue(broker);
  const names = [await able.installTap(address), await able.installTap(address), await able.installTap(address)];
  const lacking = await gatewayForTest({ ...config, brokers: [brokerEntry(broker, { name: 'renamed' })] });
  const refusing = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => void refusing.close());
  await once(refusing, 'listening');
  const management = `http://127.0.0.1:${refusing.address().port}/console/jolokia`;
  const nodes = [{ name: 'primary', management, amqp: broker.amqpUrl }];
  const cutOff = await gatewayForTest({ ...config, brokers: [brokerEntry(broker, { nodes })] });

  await cutOff.removeTap(names[0], ERASE);
  await lacking.removeTap(names[1]);
  await expect.poll(() => able.tap(names[0])).toBeNull();
  await expect.poll(() => able.stateOf(names[1])).toBe('STOPPED');
  await expectLoads(able, [0, 0, 1]);
  expect(await writerOf(lacking, names[2])).toBe((await gatewaysOf(able))[0].id);
  expect(await lacking.stateOf(names[2])).toBe('READY');

  await Promise.all([able.stop(), cutOff.stop()]);
  await expect.poll(() => lacking.stateOf(names[2])).toBe('FAILED');
  await lacking.removeTap(names[2], ERASE);
});
