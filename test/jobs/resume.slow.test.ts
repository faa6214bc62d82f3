import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { startLoggedGateway, vhostWith } from '../backup/backups-support.ts';
import { operations, textsOf } from '../operate/support.ts';
import { readQueue } from '../support/clients/management.ts';
import { brokerEntry, configFor, gatewayForTest } from '../support/gateway.ts';
import { rabbitByHand, rabbitConfigFor } from '../support/rabbitmq.ts';
import { type ArtemisEndpoints, sharedArtemis, sharedRabbitMq } from '../support/servers.ts';
import { refuse } from '../support/store-faults.ts';
import { numbers } from '../support/traffic.ts';
import { captured, deafAfter, proxyTo, underWay } from './support.ts';

let broker: ArtemisEndpoints;
beforeAll(async () => {
  broker = await sharedArtemis('2.57.0');
});

const depthOf = (queue) => readQueue(broker, queue, queue, 'MessageCount');

test('a replay whose gateway stops goes on at another that has its broker, and sends nothing twice', async () => {
  const config = await configFor(broker);
  const first = await gatewayForTest(config);
  const { input, target, arrived } = await captured(broker, first, 40);
  const elsewhere = [brokerEntry(broker, { name: 'other' })];
  const [second] = await Promise.all([gatewayForTest(config), gatewayForTest({ ...config, brokers: elsewhere })]);
  const started = await underWay(first, { ...input, perSecond: 15 });
  await first.stop();
  expect(await depthOf(target)).toBeLessThan(40);

  const ended = await operations(second).ended(started);
  expect(ended).toMatchObject({ state: 'SUCCEEDED', sent: 40, possibleDuplicates: 0, detail: null });
  expect(await arrived(second)).toEqual(numbers(1, 40));
});

test('a resumed replay keeps to its rate, and is cancelled through any gateway', async () => {
  const config = await configFor(broker);
  const first = await gatewayForTest(config);
  const { input, arrived } = await captured(broker, first, 3);
  const started = await underWay(first, { ...input, perSecond: 0.1 });
  await first.stop();

  const second = operations(await gatewayForTest(config));
  await expect.poll(async () => JSON.stringify(await second.audit())).toContain('send up to 2 messages');
  const third = await gatewayForTest(config);
  await operations(third).run('cancelReplay', { id: started.replay.id });
  expect(await second.ended(started)).toMatchObject({ state: 'CANCELLED', sent: 1, detail: null });
  expect(await arrived(third)).toEqual(['1']);
});

test('a batch that the broker had not confirmed at the stop is sent again, or reported if the replay ends', async () => {
  const config = await configFor(broker);
  const first = await gatewayForTest({ ...config, brokers: await deafAfter(broker, 'tapline_replay_of') });
  const [resumed, cancelled] = [await captured(broker, first, 12), await captured(broker, first, 12)];
  const start = ({ input }) => operations(first).run('replayMessages', { ...input, perSecond: 50 });
  const started = [await start(resumed), await start(cancelled)];
  for (const { target } of [resumed, cancelled]) await expect.poll(() => depthOf(target)).toBe(5);
  await operations(first).run('cancelReplay', { id: started[1].replay.id });
  await first.stop();

  const second = await gatewayForTest(config);
  expect(await Promise.all(started.map(operations(second).ended))).toMatchObject([
    { state: 'SUCCEEDED', sent: 12, possibleDuplicates: 5 },
    { state: 'CANCELLED', sent: 0, possibleDuplicates: 0, detail: expect.stringContaining('Up to 5 messages') },
  ]);
  expect(await resumed.arrived(second)).toEqual([...numbers(1, 5), ...numbers(1, 12)]);
  expect(await cancelled.arrived(second)).toEqual(numbers(1, 5));
});

test('a resumed replay waits for a broker that comes up after its gateway', async () => {
  const config = await configFor(broker);
  const before = await gatewayForTest(config);
  const { input, target, arrived } = await captured(broker, before, 10);
  const started = await underWay(before, { ...input, perSecond: 3 });
  await before.stop();
  expect(await depthOf(target)).toBeLessThan(10);

  let isUp = false;
  const managementUrl = await proxyTo(broker.managementUrl, (client) => isUp || client.destroy());
  const after = await startLoggedGateway({ ...config, brokers: [brokerEntry({ ...broker, managementUrl })] });
  onTestFinished(after.stop);
  await expect.poll(() => after.logged('waiting for the broker').length).toBeGreaterThan(1);
  isUp = true;
  expect(await operations(after).ended(started)).toMatchObject({ state: 'SUCCEEDED', possibleDuplicates: 0 });
  expect(await arrived(after)).toEqual(numbers(1, 10));
});

test('a filter is stored with any character in it', async () => {
  const gateway = await gatewayForTest(await configFor(broker));
  const [{ input }, api] = [await captured(broker, gateway, 1), operations(gateway)];
  const started = await api.run('replayMessages', { ...input, filter: { bodyContains: '\0"é' } });
  expect(await api.ended(started)).toMatchObject({ state: 'SUCCEEDED', total: 0 });
});

test('on RabbitMQ a replay is resumed with its vhost and routing key', async () => {
  const rabbit = await sharedRabbitMq();
  const [config, vhost] = [await rabbitConfigFor(rabbit), await vhostWith(rabbit, 'kept', 'target')];
  await rabbitByHand(rabbit).post(['bindings', vhost, 'e', 'amq.fanout', 'q', 'kept'], {});
  const before = await gatewayForTest(config);
  const source = { rabbitmq: { vhost, exchange: 'amq.fanout' } };
  const input = {
    tap: await before.installTap('', { source }),
    to: { rabbitmq: { vhost, exchange: '', routingKey: 'target' } },
  };
  for (const text of numbers(1, 8))
    await operations(before).run('sendMessage', { to: source, message: { body: { text } } });
  await expect.poll(async () => (await operations(before).plan('replayMessages', input)).messages.count).toBe(8);
  const started = await underWay(before, { ...input, perSecond: 3 });
  await before.stop();

  const after = await startLoggedGateway(config);
  onTestFinished(after.stop);
  const api = operations(after);
  expect(await api.ended(started)).toMatchObject({ state: 'SUCCEEDED', sent: 8, possibleDuplicates: 0 });
  expect(after.logged('replay taken over')).toHaveLength(1);
  expect(
    textsOf((await api.run('peekQueue', { vhost, queue: 'target', acceptHazards: ['MARKS_REDELIVERED'] })).messages),
  ).toEqual(numbers(1, 8));
});

test('a replay waits out a store that takes no writes, and sends nothing twice', async () => {
  const config = await configFor(broker);
  const gateway = await gatewayForTest(config);
  const { input, arrived } = await captured(broker, gateway, 20);
  const started = await underWay(gateway, { ...input, perSecond: 10 });
  const refusal = await refuse(config.store.url, 'update', 'replays');
  await expect.poll(refusal.count).toBeGreaterThan(2);
  await refusal.end();
  expect(await operations(gateway).ended(started)).toMatchObject({ state: 'SUCCEEDED', possibleDuplicates: 0 });
  expect(await arrived(gateway)).toEqual(numbers(1, 20));
});
