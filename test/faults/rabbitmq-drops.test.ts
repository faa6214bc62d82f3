import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type RabbitMqServer, startRabbitMq } from '../../src/sandbox/rabbitmq.ts';
import { productionOn, queuesOf, witnessOf } from '../rabbitmq/tap-support.ts';
import { gatewayForTest, spawnGateway } from '../support/gateway.ts';
import { rabbitConfigFor, rabbitEntry } from '../support/rabbitmq.ts';
import { numbers } from '../support/traffic.ts';
import { wireTo } from './suite/wire.ts';

const reasons = (watch) => [...new Set(watch.gaps().map(({ reason }) => reason))];

describe.each([
  ['off', false],
  ['on', true],
])('a RabbitMQ tap, with statistics %s,', (_title, statistics) => {
  let broker: RabbitMqServer;
  beforeAll(async () => {
    broker = await startRabbitMq({ statistics });
  });
  afterAll(() => broker?.destroy());

  /** With the documented rights alone. */
  async function setUp() {
    const production = await productionOn(broker);
    await production.declare('orders', 'fanout', ['']);
    const { user } = await production.tapper();
    const management = await wireTo(broker.managementUrl);
    const brokers = [rabbitEntry({ ...broker, managementUrl: management.url }, user)];
    return { ...production, management, config: await rabbitConfigFor(broker, { brokers }) };
  }

  /** A removal waits for every gap that is due. */
  async function removed(gateway, name) {
    const watch = await gateway.watch(name);
    await gateway.removeTap(name);
    await expect.poll(() => watch.stream.isDone, { timeout: 60_000 }).toBe(true);
    return watch;
  }

  test('has a gap for a burst that overflows its buffer, and none if its buffer takes it all', async () => {
    const { config, management, source, publish } = await setUp();
    const gateway = await gatewayForTest(config);
    const small = await gateway.installTap('orders', { ...source('orders'), buffer: { maxMessages: 100 } });
    const large = await gateway.installTap('orders', source('orders'));
    const watch = await gateway.watch(small);
    // So that no reading happens to find the queue full.
    management.silence();
    await publish('orders', '', numbers(1, 10_000));
    await expect.poll(() => watch.texts().at(-1)).toBe('10000');
    management.mend();

    const [lossy, whole] = [await removed(gateway, small), await removed(gateway, large)];
    expect(lossy.texts().length).toBeLessThan(10_000);
    expect(reasons(lossy)).toEqual(['OVERFLOW']);
    expect([whole.texts().length, whole.gaps()]).toEqual([10_000, []]);
  });

  test.each([
    ["a message's own expiration", 'EXPIRED', ({ publish }) => publish('orders', '', ['lost'], { expiration: 1 })],
    [
      'a dead-lettered body larger than the buffer',
      'OVERFLOW',
      async ({ channel, publish }) => {
        await channel.assertQueue('doomed', { deadLetterExchange: 'orders', maxLength: 0 });
        await publish('', 'doomed', ['lost'.repeat(3000)]);
      },
    ],
  ])('has a gap for %s', async (_cause, reason, lose) => {
    const production = await setUp();
    const { config, source, publish, depth } = production;
    const gateway = await spawnGateway(config);
    const name = await gateway.installTap('orders', { ...source('orders'), buffer: { maxBytes: 8192 } });
    const [queue] = queuesOf(await gateway.tap(name));
    gateway.freeze();
    // Its consumer takes no more than these.
    await publish('orders', '', numbers(1, 1000));
    await expect.poll(() => depth(queue)).toBe(0);
    await lose(production);
    await expect.poll(() => depth(queue)).toBe(0);
    gateway.thaw();

    const watch = await removed(gateway, name);
    expect([watch.texts(), reasons(watch)]).toEqual([numbers(1, 1000), [reason]]);
  });

  test('has a gap for a purge while it was away, but no overflow for a buffer that was just full', async () => {
    const { config, source, channel, publish } = await setUp();
    const gateway = await gatewayForTest(config);
    const full = await gateway.installTap('orders', { ...source('orders'), buffer: { maxMessages: 10 } });
    const purged = await gateway.installTap('orders', source('orders'));
    const [queue] = queuesOf(await gateway.tap(purged));
    await gateway.stop();
    await publish('orders', '', numbers(1, 10));
    await channel.purgeQueue(queue);

    const next = await gatewayForTest(config);
    const watch = await next.watch(purged);
    // Without statistics, nothing shows what befell a queue while nobody read it.
    const blind = statistics ? [] : ['BROKER_RESTART'];
    await expect.poll(() => reasons(watch)).toEqual(statistics ? ['DROPPED'] : blind);
    const kept = await removed(next, full);
    expect([kept.texts(), reasons(kept)]).toEqual([numbers(1, 10), blind]);
  });

  test('gets its witness back, and has a gap for the time without', async () => {
    const { config, source, channel, tapObjects } = await setUp();
    const gateway = await gatewayForTest(config);
    const name = await gateway.installTap('orders', source('orders'));
    const [objects, watch] = [await tapObjects(), await gateway.watch(name)];
    await channel.deleteQueue(witnessOf(await gateway.tap(name)));
    await expect.poll(() => reasons(watch)).toEqual(['DROPPED']);
    await expect.poll(tapObjects).toEqual(objects);
    await removed(gateway, name);
    expect(await tapObjects()).toEqual([]);
  });

  test('on the firehose is degraded by a restart, until tracing is on again', async () => {
    const { config, source, hand, vhost } = await setUp();
    const trace = () => hand.put(['vhosts', vhost], { tracing: true });
    await trace();
    const gateway = await gatewayForTest(config);
    const input = { ...source('amq.rabbitmq.trace', ['publish.#']), acceptHazards: ['UNROUTED_KEYS'] };
    const name = await gateway.installTap('', input);
    const watch = await gateway.watch(name);
    await broker.restart();
    await expect.poll(() => reasons(watch).sort()).toEqual(['BROKER_RESTART', 'TAP_ABSENT']);
    await expect
      .poll(async () => (await gateway.tap(name)).status)
      .toMatchObject({ state: 'DEGRADED', detail: expect.stringContaining('tracing is off') });
    await trace();
    await expect.poll(() => gateway.stateOf(name)).toBe('READY');
  });
});
