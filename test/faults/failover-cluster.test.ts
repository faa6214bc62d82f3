import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { type ArtemisCluster, startArtemisCluster } from '../../src/sandbox/artemis-topologies.ts';
import { countingProxy } from '../inventory/support.ts';
import { consumeAmqp, sendAmqp } from '../support/clients/amqp.ts';
import { sendJava } from '../support/clients/java.ts';
import { jolokia, read, readQueue } from '../support/clients/management.ts';
import { brokerEntry, configFor, gatewayForTest } from '../support/gateway.ts';
import { uniqueName } from '../support/servers.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';
import {
  capturing,
  nodeEntry,
  numberedTraffic,
  PATIENTLY,
  repeats,
  statusOf,
  unaccounted,
  ARTEMIS_VERSION as version,
  wireTo,
} from './failover-support.ts';

let cluster: ArtemisCluster;
let one: ArtemisCluster['nodes'][number];
let two: typeof one;
beforeAll(async () => {
  cluster = await startArtemisCluster({ version });
  [one, two] = cluster.nodes;
});
afterAll(() => cluster?.destroy());

const gatewayOn = async (nodes = [nodeEntry('one', one), nodeEntry('two', two)]) =>
  gatewayForTest(await configFor(one, { brokers: [brokerEntry(one, { nodes })] }));
const capturedOn = (watch, name) =>
  watch
    .messages()
    .filter(({ node }) => node === name)
    .map(({ body }) => body.text);

async function queueOnBoth() {
  const name = await newQueue(one);
  return newQueue(two, name);
}

async function consumer(server, address, options = {}) {
  const attached = await consumeAmqp(server, address, options);
  onTestFinished(attached.close);
  return attached;
}

/** Waits until the node knows of a queue of the address on the other. */
async function knowsPeer(server, address) {
  const [mbean] = await jolokia(server, {
    type: 'search',
    mbean: `org.apache.activemq.artemis:broker=*,component=addresses,address="${address}"`,
  });
  await expect.poll(() => jolokia(server, { type: 'read', mbean, attribute: 'RemoteQueueNames' })).not.toEqual([]);
}

/** How many messages the nodes have handed to the bridges between them. */
async function bridged() {
  const counts = cluster.nodes.map(async (server) => {
    const queue = (await read(server, 'QueueNames')).find((name) => name.includes('.sf.'));
    return readQueue(server, queue, queue, 'MessagesAdded');
  });
  return (await Promise.all(counts)).reduce((sum, count) => sum + count);
}

test('a message that is redistributed or balanced is captured once, where it was sent, and no copy crosses', async () => {
  const gateway = await gatewayOn();
  const orders = await queueOnBoth();
  const tap = await gateway.installTap(orders);
  const watch = await gateway.watch(tap);
  const before = await bridged();

  // With no consumer they stay where they were sent, until one comes to the other node.
  await sendNumbers(one, orders, 1, 20);
  const far = await consumer(two, orders);
  await expect.poll(() => far.messages.length).toBe(20);
  // Now they are forwarded as they come.
  const batch = (client, first) => ({
    client,
    address: orders,
    messages: numbers(first, first + 9).map((text) => ({ text })),
  });
  await sendJava(one, [batch('core-jms', 21), batch('qpid-jms', 31)]);
  await sendNumbers(two, orders, 41, 60);
  await expect.poll(() => far.messages.length).toBe(60);
  expect((await bridged()) - before).toBe(40);

  const near = await consumer(one, orders);
  await sendNumbers(one, orders, 61, 80);
  await sendNumbers(two, orders, 81, 100);
  await expect.poll(() => near.messages.length + far.messages.length).toBe(100);
  expect(await statusOf(gateway, tap)).toMatchObject({ state: 'READY', drift: [], lastRepair: null });

  // The removal empties both buffers, so whatever was copied twice has come by the end.
  await gateway.removeTap(tap);
  await expect.poll(() => watch.stream.isDone).toBe(true);
  expect(capturedOn(watch, 'one')).toEqual([...numbers(1, 40), ...numbers(61, 80)]);
  expect(capturedOn(watch, 'two')).toEqual([...numbers(41, 60), ...numbers(81, 100)]);
  expect(watch.gaps()).toEqual([]);
  for (const server of cluster.nodes)
    await expect
      .poll(async () => (await read(server, 'AddressNames')).filter((name) => name.startsWith('tapline.')))
      .toEqual([]);
});

test('a message with subscribers on both nodes is captured once', async () => {
  const gateway = await gatewayOn();
  const [news, options] = [uniqueName('news'), { routing: 'multicast' }];
  const subscribers = [await consumer(one, news, options), await consumer(two, news, options)];
  await Promise.all(cluster.nodes.map((server) => knowsPeer(server, news)));
  const tap = await gateway.installTap(news);
  const watch = await gateway.watch(tap);
  const before = await bridged();

  await sendAmqp(
    one,
    news,
    numbers(1, 20).map((body) => ({ body })),
    options,
  );
  const batch = (client, first) => ({
    client,
    address: news,
    ...options,
    messages: numbers(first, first + 9).map((text) => ({ text })),
  });
  await sendJava(two, [batch('core-jms', 21), batch('qpid-jms', 31)]);
  await expect.poll(() => subscribers.map(({ messages }) => messages.length)).toEqual([40, 40]);
  await gateway.removeTap(tap);
  await expect.poll(() => watch.stream.isDone).toBe(true);
  expect([capturedOn(watch, 'one'), capturedOn(watch, 'two')]).toEqual([numbers(1, 20), numbers(21, 40)]);
  expect(watch.gaps()).toEqual([]);
  expect((await bridged()) - before).toBe(40);
});

test('a member that the configuration lacks degrades the tap, and leaves gaps until it is added', async () => {
  const config = await configFor(one, { brokers: [brokerEntry(one, { nodes: [nodeEntry('one', one)] })] });
  const halfBlind = await gatewayForTest(config);
  const orders = await queueOnBoth();
  const { name } = (await halfBlind.tryInstallTap(orders)).tap;
  const member = expect.stringContaining(`:${two.port}`);
  expect(await statusOf(halfBlind, name)).toMatchObject({
    state: 'DEGRADED',
    detail: member,
    hazards: [{ code: 'UNLISTED_NODE', message: member }],
  });
  const early = await halfBlind.watch(name);
  const traffic = numberedTraffic((number) => sendNumbers(two, orders, number, number));
  await traffic.flow();
  const sent = [...traffic.accepted];
  await expect.poll(() => unaccounted(sent, early)).toEqual([]);
  expect(early.gaps()[0]).toMatchObject({ reason: 'TAP_ABSENT', accuracy: 'UNKNOWN' });
  await halfBlind.stop();

  const nodes = [nodeEntry('one', one), nodeEntry('two', two)];
  const gateway = await gatewayForTest({ ...config, brokers: [brokerEntry(one, { nodes })] });
  const watch = await gateway.watch(name);
  await capturing(traffic, watch);
  await traffic.stop();
  await expect.poll(() => gateway.stateOf(name)).toBe('READY');
  const readyAt = Date.now();
  await gateway.removeTap(name);
  await expect.poll(() => watch.stream.isDone).toBe(true);
  expect(unaccounted(traffic.accepted, watch)).toEqual([]);
  expect(watch.gaps().filter(({ to }) => Date.parse(to) > readyAt)).toEqual([]);
});

test('a cluster that does not list its members is not taken for a whole one', async () => {
  const proxy = await countingProxy(one);
  onTestFinished(proxy.close);
  proxy.rewrite = (body) => body.replaceAll('listNetworkTopology', 'absent');
  const gateway = await gatewayOn([nodeEntry('one', one, { management: proxy.managementUrl })]);
  const { tap } = await gateway.tryInstallTap(await queueOnBoth());
  expect(tap.status).toEqual({ state: 'DEGRADED', detail: expect.stringContaining('listNetworkTopology') });
  await expect
    .poll((await gateway.watch(tap.name)).gaps)
    .toContainEqual(expect.objectContaining({ reason: 'TAP_ABSENT' }));
});

test('a listed node that is silent when the gateway starts is not taken for an unlisted one', async () => {
  const wire = await wireTo(two.managementUrl);
  const nodes = [nodeEntry('one', one), nodeEntry('two', two, { management: wire.url })];
  const config = await configFor(one, { brokers: [brokerEntry(one, { nodes })] });
  const first = await gatewayForTest(config);
  const orders = await queueOnBoth();
  const name = await first.installTap(orders);
  await first.stop();
  wire.cut();

  const watch = await (await gatewayForTest(config)).watch(name);
  await sendNumbers(one, orders, 1, 1);
  await expect.poll(watch.texts).toEqual(['1']);
  expect(await watch.settledGaps()).toEqual([]);
});

test('a node that gets the tap later than the others has a gap up to then', async () => {
  const wire = await wireTo(two.managementUrl);
  wire.cut();
  const gateway = await gatewayOn([nodeEntry('one', one), nodeEntry('two', two, { management: wire.url })]);
  const orders = await queueOnBoth();
  const { tap } = await gateway.tryInstallTap(orders);
  expect(tap.status).toMatchObject({ state: 'DEGRADED', detail: expect.stringContaining('Node two') });
  const watch = await gateway.watch(tap.name);
  const traffic = numberedTraffic((number) => sendNumbers(two, orders, number, number));
  await traffic.flow();
  await wire.mend();
  await capturing(traffic, watch);
  await traffic.stop();
  expect(watch.gaps().filter(({ node }) => node === 'two')).toMatchObject([{ reason: 'TAP_ABSENT' }]);
  await expect.poll(() => unaccounted(traffic.accepted, watch)).toEqual([]);
});

test('while one node is down the other is captured, and the first is again when it returns', async () => {
  const gateway = await gatewayOn();
  const orders = await queueOnBoth();
  const tap = await gateway.installTap(orders);
  const watch = await gateway.watch(tap);
  await consumer(one, orders);
  const serverOf = (number) => cluster.nodes[number % 2];
  const traffic = numberedTraffic((number) => sendNumbers(serverOf(number), orders, number, number));
  await traffic.flow();

  await traffic.through(async () => {
    await two.kill();
    await expect
      .poll(() => statusOf(gateway, tap))
      .toMatchObject({ state: 'DEGRADED', detail: expect.stringContaining('Node two') });
    await capturing(traffic, watch);
    await two.start();
    await cluster.formed();
  });
  await expect.poll(() => statusOf(gateway, tap), PATIENTLY).toMatchObject({ state: 'READY', lastRepair: null });
  await traffic.stop();
  await expect.poll(watch.texts).toEqual(expect.arrayContaining(traffic.accepted.map(({ number }) => `${number}`)));
  expect(repeats(watch)).toEqual([]);
  expect(watch.gaps()).toContainEqual(expect.objectContaining({ reason: 'BROKER_RESTART', node: 'two' }));
  expect((await watch.settledGaps()).filter(({ node }) => node !== 'two')).toEqual([]);
  expect(traffic.failed.filter(({ number, isDisturbed }) => !isDisturbed || serverOf(number) !== two)).toEqual([]);
});

test('a member that joins later degrades the tap for as long as it stays', async () => {
  await two.stop();
  const gateway = await gatewayOn([nodeEntry('one', one)]);
  const { name } = (await gateway.tryInstallTap(await newQueue(one))).tap;
  await expect.poll(() => gateway.stateOf(name)).toBe('READY');
  const watch = await gateway.watch(name, { start: 'NOW' });

  await two.start();
  await expect.poll(() => gateway.stateOf(name), PATIENTLY).toBe('DEGRADED');
  await expect.poll(watch.gaps).toContainEqual(expect.objectContaining({ reason: 'TAP_ABSENT' }));
  // Otherwise the broker may go on listing the dead member.
  await cluster.formed();
  await two.kill();
  await expect.poll(() => gateway.stateOf(name)).toBe('READY');
});
