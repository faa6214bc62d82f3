import { expect, test } from 'vitest';
import { gatewayForTest, spawnGateway } from '../support/gateway.ts';
import { rabbitConfigFor } from '../support/rabbitmq.ts';
import { sharedRabbitMq } from '../support/servers.ts';
import { numbers } from '../support/traffic.ts';
import { productionOn, queuesOf } from './tap-support.ts';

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
  await expect.poll(() => tapKeys('orders'), { timeout: 10_000 }).toEqual([]);
  const sentAt = Date.now();
  await unbind();
  expect(await spared(1000)).toBe(1000);
  expect(codes(result)).toContain('GOES_WITH_GATEWAY');

  const next = await gatewayForTest(config);
  await next.installTap('orders', { name: tap.name, ...source('orders') });
  const watch = await next.watch(tap.name);
  await publish('orders', 'eu', ['back']);
  await expect.poll(watch.texts).toEqual(['back']);
  const [gap] = watch.gaps();
  expect(gap.reason).toBe('TAP_ABSENT');
  expect(Date.parse(gap.from)).toBeLessThan(sentAt);
  expect(Date.parse(gap.to)).toBeGreaterThan(sentAt);
});

test('it does so after a policy has brought the alternate exchange, and with a gateway that is frozen', async () => {
  const { config, source, publish, setPolicy, unbind, spared, tapKeys } = await setUp({ by: 'policy' });
  const gateway = await spawnGateway(config);
  const name = await gateway.installTap('orders', source('orders'));
  const [lasting] = queuesOf(await gateway.tap(name));
  const watch = await gateway.watch(name);
  await publish('orders', 'eu', ['before']);
  await setPolicy();
  await expect.poll(async () => queuesOf(await gateway.tap(name))).not.toContain(lasting);
  await publish('orders', 'eu', ['after']);
  await expect.poll(watch.texts).toEqual(['before', 'after']);
  expect(watch.gaps()).toEqual([]);

  gateway.freeze();
  // More than the socket takes, so that the broker is stuck writing to it.
  await publish('orders', 'eu', Array(300).fill('x'.repeat(100_000)), { persistent: false });
  await expect.poll(() => tapKeys('orders'), { timeout: 20_000 }).toEqual([]);
  await unbind();
  expect(await spared(10)).toBe(10);
  gateway.thaw();
  await expect.poll(() => tapKeys('orders')).toEqual(['eu']);
  await expect.poll(watch.gaps).toContainEqual(expect.objectContaining({ reason: 'TAP_ABSENT' }));
});

test('an unbind there is followed without a reconcile pass, and without a gap', async () => {
  const { config, source, publish, unbind, spared, tapKeys } = await setUp({ reconcileInterval: '1h' });
  const gateway = await gatewayForTest(config);
  const name = await gateway.installTap('orders', source('orders'));
  const watch = await gateway.watch(name);
  await unbind();
  await expect.poll(() => tapKeys('orders'), { timeout: 10_000 }).toEqual(['eu']);
  expect(await spared(10)).toBe(10);
  await publish('orders', 'eu', ['still']);
  await gateway.removeTap(name);
  await expect.poll(() => watch.stream.isDone).toBe(true);
  expect([watch.texts(), watch.gaps()]).toEqual([['still'], []]);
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
  expect(watch.gaps()).toEqual([]);
});
