import postgres from 'postgres';
import { expect, onTestFinished, test } from 'vitest';
import { gatewayForTest, spawnGateway } from '../support/gateway.ts';
import { rabbitConfigFor } from '../support/rabbitmq.ts';
import { sharedRabbitMq } from '../support/servers.ts';
import { numbers } from '../support/traffic.ts';
import { productionOn, queuesOf, witnessOf } from './tap-support.ts';

const codes = ({ hazards }) => hazards.map(({ code }) => code);

async function setUp({ by = 'argument', ...overrides } = {}) {
  const broker = await sharedRabbitMq();
  const production = await productionOn(broker);
  const { hand, vhost, channel, declare, publish, depth } = production;
  await declare('spare', 'fanout', ['']);
  await declare('orders', 'direct', ['eu', 'us'], by === 'argument' ? { alternateExchange: 'spare' } : {});
  return {
    ...production,
    config: await rabbitConfigFor(broker, overrides),
    // It matches the tap's own exchange too.
    setPolicy: () =>
      hand.put(['policies', vhost, 'spare'], { pattern: '^[ot]', definition: { 'alternate-exchange': 'spare' } }),
    unbind: () => channel.unbindQueue('orders', 'orders', 'us'),
    async spared(count) {
      await publish('orders', 'us', numbers(1, count));
      return depth('spare');
    },
  };
}

test('a tap next to an alternate exchange goes with a gateway that is killed, and leaves a gap', async () => {
  const { config, source, publish, unbind, spared, tapKeys } = await setUp();
  const gateway = await spawnGateway(config);
  const { tap, ...result } = await gateway.tryInstallTap('orders', source('orders'));
  expect(await tapKeys('orders')).toEqual(['eu', 'us']);
  await gateway.signal('SIGKILL');
  await expect.poll(() => tapKeys('orders')).toEqual([]);
  const sentAt = Date.now();
  await unbind();
  expect(await spared(1000)).toBe(1000);
  expect(codes(result)).toContain('GOES_WITH_GATEWAY');

  const next = await gatewayForTest(config);
  await next.installTap('orders', { name: tap.name, ...source('orders') });
  const watch = await next.watch(tap.name);
  await publish('orders', 'eu', ['back']);
  await expect.poll(watch.texts).toEqual(['back']);
  expect(watch.gaps()).toMatchObject([{ reason: 'TAP_ABSENT' }]);
  const [gap] = watch.gaps();
  expect(Date.parse(gap.from)).toBeLessThan(sentAt);
  expect(Date.parse(gap.to)).toBeGreaterThan(sentAt);
});

test('when a policy brings an alternate exchange, the queue is replaced with no gap by one that goes', async () => {
  const { config, source, publish, setPolicy, tapKeys } = await setUp({ by: 'policy' });
  const gateway = await gatewayForTest(config);
  const name = await gateway.installTap('orders', source('orders'));
  const [lasting] = queuesOf(await gateway.tap(name));
  const watch = await gateway.watch(name);
  await publish('orders', 'eu', ['before']);
  await setPolicy();
  await expect.poll(async () => queuesOf(await gateway.tap(name))).not.toContain(lasting);
  await publish('orders', 'eu', ['after']);
  await expect.poll(watch.texts).toEqual(['before', 'after']);
  expect(await watch.settledGaps()).toEqual([]);
  await gateway.stop();
  await expect.poll(() => tapKeys('orders')).toEqual([]);
});

test('a tap from before there were witnesses is taken over, with its buffer and no gap', async () => {
  const { config, hand, vhost, source, channel, publish, setPolicy, tapKeys } = await setUp({ by: 'policy' });
  const gateway = await gatewayForTest(config);
  const name = await gateway.installTap('orders', source('orders'));
  const tap = await gateway.tap(name);
  const [queue] = queuesOf(tap);
  await gateway.stop();
  expect((await hand.get(['queues', vhost, queue])).arguments).toEqual({
    ...{ 'x-queue-type': 'classic', 'x-overflow': 'drop-head', 'x-expires': 604_800_000 },
    ...{ 'x-max-length': 10_000, 'x-max-length-bytes': 67_108_864, 'x-message-ttl': 86_400_000 },
    'x-dead-letter-exchange': queue.replace(/1$/, 'nowhere'),
    'x-tapline-owner': queue.split('.')[1],
    'x-tapline-birth': expect.any(String),
  });
  await channel.deleteQueue(witnessOf(tap));
  const sql = postgres(config.store.url, { max: 1 });
  await sql`update tapline.checkpoints set state = state - 'witness' #- '{counts,floor}'`.finally(() => sql.end());
  await setPolicy();
  await publish('orders', 'eu', numbers(1, 20));

  const next = await gatewayForTest(config);
  const watch = await next.watch(name);
  await expect.poll(async () => queuesOf(await next.tap(name))).not.toContain(queue);
  expect([witnessOf(await next.tap(name)), await tapKeys('orders')]).toEqual([witnessOf(tap), ['eu', 'us']]);
  await next.removeTap(name);
  await expect.poll(() => watch.stream.isDone).toBe(true);
  expect([watch.texts(), watch.gaps()]).toEqual([numbers(1, 20), []]);
});

test('an unbind there is followed without a reconcile pass, and without a gap', async () => {
  const { config, source, publish, unbind, spared, tapKeys } = await setUp({ reconcileInterval: '1h' });
  const gateway = await gatewayForTest(config);
  const name = await gateway.installTap('orders', source('orders'));
  const watch = await gateway.watch(name);
  await unbind();
  await expect.poll(() => tapKeys('orders')).toEqual(['eu']);
  expect(await spared(10)).toBe(10);
  await publish('orders', 'eu', ['still']);
  await gateway.removeTap(name);
  await expect.poll(() => watch.stream.isDone).toBe(true);
  expect([watch.texts(), watch.gaps()]).toEqual([['still'], []]);
});

test('queries that wait for the management API do not hold up an unbind there', async () => {
  const { config, vhost, source, unbind, tapKeys } = await setUp({ reconcileInterval: '1h' });
  config.brokers[0].maxRequestsPerSecond = 40;
  const gateway = await gatewayForTest(config);
  await gateway.installTap('orders', source('orders'));
  const policies = `vhost(name: ${JSON.stringify(vhost)}) { policies { totalCount } }`;
  const query = `{ broker(name: "main") { ... on RabbitMQBroker { ${policies} } } }`;
  const queries = numbers(1, 80).map(() => gateway.data(query));
  await Promise.race(queries);
  await unbind();
  await expect.poll(() => tapKeys('orders'), { interval: 20 }).not.toContain('us');
  expect(await tapKeys('orders')).toEqual(['eu']);
  await Promise.all(queries);
});

test('a binding that outlived its queue is removed', async ({ skip }) => {
  const { config, hand, vhost, channel, source, tapKeys } = await setUp();
  const gateway = await gatewayForTest(config);
  const name = await gateway.installTap('orders', source('orders'));
  const [queue] = queuesOf(await gateway.tap(name));
  await gateway.stop();
  await expect.poll(() => tapKeys('orders')).toEqual([]);
  const bindUntilGone = async (worker) => {
    const path = ['bindings', vhost, 'e', 'orders', 'q', queue];
    for (const key of numbers(1, 20))
      if ((await hand.raw('POST', path, { routing_key: `${worker}.${key}` })).status !== 201) return;
  };
  for (let tries = 0; (await tapKeys('orders')).length === 0; tries++) {
    if (tries === 40) skip('This version leaves no such binding.');
    await channel.assertQueue(queue);
    const binds = numbers(1, 4).map(bindUntilGone);
    await tapKeys('orders');
    await Promise.all([...binds, channel.deleteQueue(queue)]);
  }

  await gatewayForTest(config);
  await expect.poll(() => tapKeys('orders')).toEqual(['eu', 'us']);
});

test('keeping a buffer there has to be accepted', async () => {
  const { config, source, publish } = await setUp();
  const gateway = await gatewayForTest(config);
  const input = source('orders', undefined, true);
  expect(await gateway.tryInstallTap('orders', input)).toMatchObject({
    code: 'CONFIRMATION_REQUIRED',
    message: expect.stringMatching(/alternate exchange "spare".*STARVES_ALTERNATE/),
  });
  const name = await gateway.installTap('orders', { ...input, acceptHazards: ['STARVES_ALTERNATE'] });
  await gateway.stop();
  await publish('orders', 'eu', ['kept']);

  const watch = await (await gatewayForTest(config)).watch(name);
  await expect.poll(watch.texts).toEqual(['kept']);
  expect(await watch.settledGaps()).toEqual([]);
});

test('a queue there is not bound while capture cannot read it', async () => {
  const { config, source, tapKeys } = await setUp();
  const gateway = await gatewayForTest(config);
  const sql = postgres(config.store.url, { max: 1 });
  onTestFinished(() => sql.end());
  await sql`alter table tapline.checkpoints rename to misplaced`;
  const { tap } = await gateway.tryInstallTap('orders', source('orders'));
  expect(tap.status.state).not.toBe('READY');
  // Each try at capture is a consumer for a moment.
  await expect.poll(() => tapKeys('orders')).toEqual([]);
  await sql`alter table tapline.misplaced rename to checkpoints`;
  await expect.poll(() => gateway.stateOf(tap.name)).toBe('READY');
  expect(await tapKeys('orders')).toEqual(['eu', 'us']);
});
