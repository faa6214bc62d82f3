import { connect } from 'amqplib';
import postgres from 'postgres';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { type RabbitMqCluster, startRabbitMqCluster } from '../../src/sandbox/rabbitmq-cluster.ts';
import { queuesOf } from '../rabbitmq/tap-support.ts';
import { gatewayForTest } from '../support/gateway.ts';
import { rabbitByHand, rabbitConfigFor, rabbitEntry } from '../support/rabbitmq.ts';
import { freshDatabase, uniqueName } from '../support/servers.ts';
import {
  activeOn,
  brokerOf,
  capturing,
  nodeEntry,
  numberedTraffic,
  numberOf,
  PATIENTLY,
  repeats,
  statusOf,
  unaccounted,
  wireTo,
} from './failover-support.ts';

let cluster: RabbitMqCluster;
let one: RabbitMqCluster['nodes'][number];
let two: typeof one;
let three: typeof one;
beforeAll(async () => {
  cluster = await startRabbitMqCluster();
  [one, two, three] = cluster.nodes;
}, 360_000);
afterAll(() => cluster?.destroy());

const ACCEPTED = { acceptHazards: ['NACKS_WHEN_NODE_DOWN'] };
const gatewayOn = async (nodes, overrides = {}) =>
  gatewayForTest(await rabbitConfigFor(one, { brokers: [rabbitEntry(one, { nodes })], ...overrides }));
const unflagged = (watch) => repeats(watch).filter(({ possibleDuplicate }) => !possibleDuplicate);

/** An exchange with a queue and a confirming publisher, all on the node that stays up. */
async function production() {
  const exchange = uniqueName('orders');
  const connection = await connect(
    { hostname: '127.0.0.1', port: Number(new URL(three.amqpUrl).port), ...three.admin },
    { noDelay: true },
  );
  onTestFinished(() => connection.close());
  const channel = await connection.createConfirmChannel();
  await channel.assertExchange(exchange, 'direct');
  await channel.assertQueue(exchange);
  await channel.bindQueue(exchange, exchange, 'new');
  const publish = (number) =>
    new Promise((resolve, reject) =>
      channel.publish(exchange, 'new', Buffer.from(`${number}`), { persistent: true }, (error) =>
        error ? reject(error) : resolve(),
      ),
    );
  return {
    publish,
    source: { source: { rabbitmq: { exchange } } },
    depth: async () => (await channel.checkQueue(exchange)).messageCount,
  };
}

async function queuesOfTap(gateway, tap) {
  return queuesOf(await gateway.tap(tap));
}

test('capture moves to another node, and to another gateway, with no gap while the queue stays up', async () => {
  const { publish, source } = await production();
  const [management, amqp] = [await wireTo(one.managementUrl), await wireTo(two.amqpUrl)];
  const store = { url: await freshDatabase() };
  const gateway = await gatewayOn(
    [
      nodeEntry('one', one, { management: management.url }),
      nodeEntry('two', two, { amqp: amqp.url }),
      nodeEntry('three', three),
    ],
    { store },
  );
  expect(await gateway.tryInstallTap('', source)).toMatchObject({
    code: 'CONFIRMATION_REQUIRED',
    message: expect.stringContaining('nacks publishers'),
  });
  const tap = await gateway.installTap('', { ...source, ...ACCEPTED });
  const watch = await gateway.watch(tap);
  const traffic = numberedTraffic(publish);
  await capturing(traffic, watch);

  for (const [wire, next] of [
    [management, 'two'],
    [amqp, 'three'],
  ]) {
    wire.cut();
    await expect.poll(() => watch.messages().at(-1).node).toBe(next);
    await expect.poll(() => activeOn(gateway)).toEqual([next]);
    await expect.poll(() => statusOf(gateway, tap)).toMatchObject({ state: 'READY', lastRepair: null });
  }
  await expect
    .poll(async () => (await brokerOf(gateway)).health)
    .toMatchObject({
      state: 'DEGRADED',
      detail: expect.stringMatching(/Node one.*Node two/),
    });
  await gateway.stop();

  const successor = await gatewayOn([nodeEntry('one', one), nodeEntry('two', two), nodeEntry('three', three)], {
    store,
  });
  const whole = await successor.watch(tap);
  await capturing(traffic, whole);
  await traffic.stop();
  await expect.poll(() => new Set(whole.messages().map(numberOf)).size).toBe(traffic.accepted.length);
  expect(whole.messages().at(-1).node).toBe('one');
  await expect.poll(() => statusOf(successor, tap)).toMatchObject({ state: 'READY', lastRepair: null });
  expect(await whole.settledGaps()).toEqual([]);
  expect(unflagged(whole)).toEqual([]);
  expect(traffic.failed).toEqual([]);
});

test('a tap that was installed before the broker became a cluster is degraded until that is accepted', async () => {
  const { source } = await production();
  const store = { url: await freshDatabase() };
  const gateway = await gatewayOn([nodeEntry('one', one)], { store });
  const name = await gateway.installTap('', { ...source, ...ACCEPTED });
  const sql = postgres(store.url, { max: 1 });
  await sql`update tapline.resources set accepted_hazards = '[]'`.finally(() => sql.end());
  await expect
    .poll(() => statusOf(gateway, name))
    .toMatchObject({ state: 'DEGRADED', detail: expect.stringContaining('nacks publishers') });
  await gateway.removeTap(await gateway.installTap('', { name, ...source, ...ACCEPTED }));
});

test('a firehose tap needs tracing on every node', async () => {
  const vhost = await rabbitByHand(one).newVhost();
  const gateway = await gatewayOn([nodeEntry('one', one), nodeEntry('two', two)]);
  const input = {
    source: { rabbitmq: { vhost, exchange: 'amq.rabbitmq.trace', bindingKeys: ['publish.'] } },
    acceptHazards: [...ACCEPTED.acceptHazards, 'UNROUTED_KEYS'],
  };
  const trace = (node) => rabbitByHand(node).put(['vhosts', vhost], { tracing: true });
  await trace(one);
  expect(await gateway.tryInstallTap('', input)).toMatchObject({ message: expect.stringContaining('tracing is off') });
  await trace(two);
  expect(await gateway.tryInstallTap('', input)).toMatchObject({ message: expect.stringContaining('List every node') });
  await trace(three);
  const whole = await gatewayOn([nodeEntry('one', one), nodeEntry('two', two), nodeEntry('three', three)]);
  await whole.removeTap(await whole.installTap('', input));
});

test('a tap on the default exchange traces every node, and ends only the tracing that it began', async () => {
  const hands = cluster.nodes.map((node) => rabbitByHand(node));
  const vhost = await hands[0].newVhost();
  const traced = () =>
    Promise.all(hands.map(async (hand) => (await hand.get(['vhosts', vhost], '?disable_stats=true')).tracing));
  const input = { source: { rabbitmq: { vhost, exchange: '' } }, acceptHazards: ['TRACES_VHOST'] };
  const nodes = cluster.nodes.map((node, index) => nodeEntry(`n${index}`, node));
  const partial = await gatewayOn(nodes.slice(0, -1));
  expect(await partial.tryInstallTap('', input)).toMatchObject({ message: expect.stringContaining('List every node') });
  await hands[0].put(['vhosts', vhost], { tracing: true });
  const gateway = await gatewayOn(nodes);
  const tap = await gateway.installTap('', input);
  const watch = await gateway.watch(tap);
  const message = { routing_key: 'work', properties: {}, payload_encoding: 'string' };
  const send = (hand, payload) => hand.post(['exchanges', vhost, 'amq.default', 'publish'], { ...message, payload });
  for (const [index, hand] of hands.entries()) await send(hand, `${index}`);
  await expect.poll(() => watch.texts().sort()).toEqual(Object.keys(hands));
  expect(await watch.settledGaps()).toEqual([]);

  await cluster.nodes.at(-1).restart();
  await expect.poll(traced, PATIENTLY).not.toContain(false);
  expect(JSON.stringify(await gateway.settledGaps(tap))).toContain('tracing was off');
  expect((await gateway.removeTap(tap)).pending).toEqual([]);
  expect(await traced()).toEqual(hands.map((_, index) => index === 0));
});

test("when its queue's node dies, a tap frees the publishers and goes on elsewhere after a gap", async () => {
  const { publish, source, depth } = await production();
  const gateway = await gatewayOn([nodeEntry('one', one), nodeEntry('two', two)]);
  const [tap, passing] = [
    await gateway.installTap('', { ...source, ...ACCEPTED }),
    await gateway.installTap('', { ...source, ...ACCEPTED }),
  ];
  const hand = rabbitByHand(three);
  const [stranded] = await queuesOfTap(gateway, tap);
  expect(await hand.get(['queues', '/', stranded])).toMatchObject({ node: 'node1@localhost' });
  const watch = await gateway.watch(tap);
  const traffic = numberedTraffic(publish);
  await capturing(traffic, watch);

  await traffic.through(async () => {
    await one.kill();
    await expect.poll(() => watch.messages().at(-1).node, PATIENTLY).toBe('two');
    await expect.poll(() => queuesOfTap(gateway, passing), PATIENTLY).toHaveLength(2);
  });
  await expect.poll(() => gateway.stateOf(tap)).toBe('READY');
  expect(watch.gaps()).toContainEqual(expect.objectContaining({ reason: 'TAP_ABSENT', node: 'two' }));
  await gateway.removeTap(passing);
  await expect
    .poll(() => statusOf(gateway, passing))
    .toMatchObject({ state: 'REMOVING', detail: expect.stringContaining('node1@localhost, which is down') });

  await traffic.through(() => one.start());
  await expect.poll(() => gateway.stateOf(passing), PATIENTLY).toBe('STOPPED');
  await expect.poll(() => queuesOfTap(gateway, tap), PATIENTLY).toEqual([expect.not.stringContaining(stranded)]);
  await expect.poll(() => hand.get(['queues', '/', stranded])).toBeNull();
  await capturing(traffic, watch);
  await traffic.stop();

  const sends = [...traffic.accepted, ...traffic.failed];
  await expect.poll(() => unaccounted(sends, watch)).toEqual([]);
  expect(unflagged(watch)).toEqual([]);
  expect(traffic.failed.filter(({ isDisturbed }) => !isDisturbed)).toEqual([]);
  // Even a message that was nacked has reached production.
  await expect.poll(depth).toBe(sends.length);
});
