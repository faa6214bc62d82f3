import { beforeAll, describe, expect, test } from 'vitest';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';
import { restoresOf, SECRET_KEY } from '../backup/rabbitmq-support.ts';
import { gatewayForTest } from '../support/gateway.ts';
import { rabbitConfigFor, rabbitEntry } from '../support/rabbitmq.ts';
import { sharedRabbitMq } from '../support/servers.ts';
import { numbers } from '../support/traffic.ts';
import { productionOn, queuesOf, witnessOf } from './tap-support.ts';

const COVERED = 'query ($name: String!) { tap(name: $name) { coveredKeys coveredHeaders } }';
const DETAILED = `subscription ($tap: String!, $start: StreamStart) { capturedMessages(tap: $tap, start: $start) {
  gaps { reason detail }
  messages {
    routingKey messageId subject sentAt durable contentType possibleDuplicate
    headers { name type value } brokerHeaders { name value } body { text sizeBytes truncated }
  }
} }`;

describe('taps on RabbitMQ', () => {
  let broker: RabbitMqEndpoints;
  beforeAll(async () => {
    broker = await sharedRabbitMq();
  });

  async function setUp(overrides = {}) {
    const production = await productionOn(broker);
    const config = await rabbitConfigFor(broker, overrides);
    const gateway = await gatewayForTest(config);
    const input = (exchange, { keys, ...rest } = {}) => ({ ...production.source(exchange, keys), ...rest });
    return {
      ...production,
      config,
      gateway,
      install: (exchange, options) => gateway.installTap(exchange, input(exchange, options)),
      attempt: (exchange, options) => gateway.tryInstallTap(exchange, input(exchange, options)),
      covered: async (name) => (await gateway.data(COVERED, { name })).tap,
    };
  }

  const codes = ({ hazards }) => hazards.map(({ code }) => code);

  test('mandatory messages still return and alternate exchanges are still fed, until a catch-all is accepted', async () => {
    const { hand, vhost, gateway, declare, publish, depth, returned, install, attempt } = await setUp();
    await declare('spare', 'fanout', ['']);
    await declare('plain', 'topic', ['eu.#']);
    await declare('by-argument', 'direct', ['eu'], { alternateExchange: 'spare' });
    await declare('by-policy', 'direct', ['eu']);
    const definition = { 'alternate-exchange': 'spare' };
    await hand.put(['policies', vhost, 'spare'], { pattern: '^by-policy$', 'apply-to': 'exchanges', definition });

    for (const exchange of ['plain', 'by-argument', 'by-policy']) {
      const watch = await gateway.watch(await install(exchange));
      await publish(exchange, 'us', ['unrouted']);
      await publish(exchange, 'eu', ['routed']);
      await expect.poll(watch.texts).toEqual(['routed']);
      const refusal = await attempt(exchange, { keys: ['#'] });
      expect(refusal.code).toBe('CONFIRMATION_REQUIRED');
      expect(refusal.message.includes('alternate exchange "spare"')).toBe(exchange !== 'plain');
    }
    expect(returned).toEqual(['unrouted']);
    expect(await depth('spare')).toBe(2);

    await install('plain', { keys: ['eu.paris'] });
    const watch = await gateway.watch(await install('plain', { keys: ['#'], acceptHazards: ['UNROUTED_KEYS'] }));
    await publish('plain', 'us', ['caught']);
    await expect.poll(watch.texts).toEqual(['caught']);
    expect(returned).toEqual(['unrouted']);
  });

  test('no drop is dead-lettered and no publisher nacked, whatever policies match', async () => {
    const { hand, vhost, gateway, channel, declare, publish, depth, install, tapObjects } = await setUp();
    await declare('dead', 'fanout', ['']);
    await declare('orders', 'fanout', ['']);
    const definition = { 'dead-letter-exchange': 'dead', overflow: 'reject-publish' };
    await hand.put(['policies', vhost, 'all'], { pattern: '.*', 'apply-to': 'queues', priority: 99, definition });
    const brief = { ...definition, 'message-ttl': 1000 };
    await hand.put(['policies', vhost, 'brief'], { pattern: 'witness', priority: 100, definition: brief });
    const name = await install('orders', { buffer: { maxMessages: 5, maxAge: '1s' } });
    const tap = await gateway.tap(name);
    const [[queue], witness] = [queuesOf(tap), witnessOf(tap)];
    await gateway.stop();

    await publish('orders', 'dead', numbers(1, 30), { CC: ['dead'] });
    await expect.poll(async () => [await depth(queue), await depth(witness)]).toEqual([0, 0]);
    expect([await depth('orders'), await depth('dead')]).toEqual([30, 0]);
    for (const each of [queue, witness])
      expect((await hand.get(['queues', vhost, each])).arguments).toMatchObject({ 'x-expires': 604_800_000 });
    // The policy does work on a queue that is not a tap's.
    channel.nack(await channel.get('orders'), false, false);
    await expect.poll(() => depth('dead')).toBe(1);

    // When Tapline stays away, the queues' expiry leaves nothing else behind.
    const expiring = { pattern: '^tapline', priority: 101, 'apply-to': 'queues', definition: { expires: 100 } };
    await hand.put(['policies', vhost, 'expiring'], expiring);
    await expect.poll(tapObjects).toEqual([]);
  });

  test("follows binds and unbinds, but not another tap's, and a binding found late is a gap", async () => {
    const { gateway, channel, declare, publish, returned, install, covered } = await setUp();
    await declare('orders', 'topic', ['eu.#', '..', 'a+b %~\n']);
    await channel.assertExchange('onward', 'fanout');
    await channel.bindExchange('onward', 'orders', 'asia.*');
    await install('orders', { keys: ['theirs'], acceptHazards: ['UNROUTED_KEYS', 'ROUTED_ONWARD'] });
    await expect(install('orders')).rejects.toThrow();
    const name = await install('orders', { acceptHazards: ['ROUTED_ONWARD'] });
    const keys = async () => (await covered(name)).coveredKeys;
    expect(await keys()).toEqual(['..', 'a+b %~\n', 'asia.*', 'eu.#']);
    const watch = await gateway.watch(name, { query: DETAILED });

    await channel.bindQueue('orders', 'orders', 'eu.paris');
    for (const key of ['..', 'a+b %~\n']) await channel.unbindQueue('orders', 'orders', key);
    await expect.poll(keys).toEqual(['asia.*', 'eu.#', 'eu.paris']);
    await publish('orders', '..', ['unbound']);
    expect(returned).toEqual(['unbound']);

    await channel.bindQueue('orders', 'orders', 'us.#');
    await expect.poll(keys).toContain('us.#');
    await publish('orders', 'us.ny', ['late']);
    await expect.poll(watch.texts).toEqual(['late']);
    await expect.poll(watch.gaps).toEqual([{ reason: 'TAP_ABSENT', detail: expect.stringContaining('key "us.#":') }]);
    expect(await gateway.stateOf(name)).toBe('READY');
  });

  test('follows headers bindings exactly, and keeps typed headers, properties and the start of a large body', async () => {
    const { gateway, channel, declare, publish, returned, install, covered } = await setUp({
      capture: { maxBodyBytes: 1024 },
    });
    const long = (value) => ({ '!': 'long', value });
    const id = long(2n ** 53n + 1n);
    await declare('orders', 'headers', []);
    await channel.bindQueue('orders', 'orders', '', { 'x-match': 'all', id });
    const name = await install('orders');
    await channel.bindQueue('orders', 'orders', '', { present: null });
    await expect.poll(() => gateway.stateOf(name)).toBe('DEGRADED');
    await install('orders', { name, acceptHazards: ['UNFOLLOWED_BINDING'] });
    expect((await covered(name)).coveredHeaders).toEqual(['{"id":9007199254740993,"x-match":"all"}']);
    const watch = await gateway.watch(name, { query: DETAILED });

    await publish('orders', '', ['rounded'], { headers: { id: long(2n ** 53n) } });
    expect(returned).toEqual(['rounded']);
    const typed = [
      ['id', id, 'LONG', '9007199254740993'],
      ['small', { '!': 'short', value: -2 }, 'SHORT', '-2'],
      ['whole', { '!': 'double', value: 1 }, 'DOUBLE', '1'],
      ['price', { '!': 'decimal', value: { places: 3, digits: 23 } }, 'DECIMAL', '0.023'],
      ['at', { '!': 'timestamp', value: 5 }, 'TIMESTAMP', '5000'],
      ['text', 'é\0', 'STRING', 'é\0'],
      ['bytes', Buffer.from([255]), 'BINARY', '/w=='],
      ['none', null, 'NULL', null],
      ['nested', { list: [id, 1, true, 'a'] }, 'MAP', '{"list":["9007199254740993",1,true,"a"]}'],
    ];
    const headers = Object.fromEntries(typed);
    const properties = {
      headers,
      messageId: 'm1',
      type: 'made',
      timestamp: 1,
      contentType: 'text/plain',
      appId: 'shop',
    };
    await publish('orders', 'the.key', ['x'.repeat(300_000), 'next'], properties);
    await expect.poll(watch.texts).toEqual(['x'.repeat(1024), 'next']);
    const [message] = watch.messages();
    expect(message).toMatchObject({
      routingKey: 'the.key',
      messageId: 'm1',
      subject: 'made',
      sentAt: '1970-01-01T00:00:01.000Z',
      durable: true,
      contentType: 'text/plain',
      brokerHeaders: expect.arrayContaining([{ name: 'app-id', value: 'shop' }]),
      body: { sizeBytes: '300000', truncated: true },
    });
    expect(new Set(message.headers)).toEqual(new Set(typed.map(([name, , type, value]) => ({ name, type, value }))));
    expect((await gateway.removeTap(name)).pending).toEqual([]);
    await expect.poll(watch.gaps).toMatchObject([{ reason: 'TAP_ABSENT', detail: expect.stringContaining('present') }]);
  });

  test('changes its bounds under traffic with nothing lost, and flags every repeat', async () => {
    const { hand, vhost, gateway, declare, publish, install } = await setUp();
    await declare('orders', 'direct', ['a', 'b']);
    const name = await install('orders');
    const [first] = queuesOf(await gateway.tap(name));
    const watch = await gateway.watch(name);
    let sent = 0;
    let isSending = true;
    const sending = (async () => {
      while (isSending) await publish('orders', sent % 2 ? 'a' : 'b', [String(++sent)]);
    })();
    try {
      await install('orders', { name, buffer: { maxMessages: 20_000 } });
      await expect.poll(async () => queuesOf(await gateway.tap(name))).not.toContain(first);
    } finally {
      isSending = false;
      await sending;
    }
    const [second] = queuesOf(await gateway.tap(name));
    expect((await hand.get(['queues', vhost, second])).arguments).toMatchObject({ 'x-max-length': 20_000 });
    await expect.poll(() => new Set(watch.texts())).toEqual(new Set(numbers(1, sent)));
    const seen = new Set();
    const repeats = watch.messages().filter(({ body }) => seen.has(body.text) || !seen.add(body.text));
    expect(repeats.filter(({ possibleDuplicate }) => !possibleDuplicate)).toEqual([]);
    expect(await watch.settledGaps()).toEqual([]);
  });

  test('flags a redelivery, and reports copies that expired or were purged while it was away', async () => {
    const { config, gateway, channel, declare, publish, depth, install } = await setUp();
    const taps = {};
    for (const [exchange, buffer] of Object.entries({ peeked: {}, purged: {}, aged: { maxAge: '1s' } })) {
      await declare(exchange, 'fanout', ['']);
      const name = await install(exchange, { buffer });
      taps[exchange] = { name, queue: queuesOf(await gateway.tap(name))[0] };
    }
    await gateway.stop();
    for (const exchange of Object.keys(taps)) await publish(exchange, '', numbers(1, 2));
    channel.nack(await channel.get(taps.peeked.queue));
    await channel.purgeQueue(taps.purged.queue);
    await expect.poll(() => depth(taps.aged.queue)).toBe(0);

    const next = await gatewayForTest(config);
    const [peeked, purged, aged] = await Promise.all(Object.values(taps).map(({ name }) => next.watch(name)));
    await expect.poll(aged.gaps).toMatchObject([{ reason: 'EXPIRED', missed: '2', accuracy: 'ESTIMATE' }]);
    await expect.poll(purged.gaps).toMatchObject([{ reason: 'DROPPED', missed: '2', accuracy: 'ESTIMATE' }]);
    expect(peeked.messages().map(({ possibleDuplicate }) => possibleDuplicate)).toEqual([true, false]);
    expect(await peeked.settledGaps()).toEqual([]);
  });

  test("a deleted queue comes back under a new name, so that it does not inherit the old one's statistics", async () => {
    const { hand, vhost, gateway, declare, install } = await setUp();
    await declare('orders', 'topic', ['a']);
    const name = await install('orders');
    const [deleted] = queuesOf(await gateway.tap(name));
    await hand.delete(['queues', vhost, deleted]);
    await expect.poll(async () => queuesOf(await gateway.tap(name))).toEqual([deleted.replace(/1$/, '2')]);
  });

  test("a backup leaves out all of a tap's objects", async () => {
    const { vhost, gateway, declare, install } = await setUp({ secretKey: SECRET_KEY });
    await declare('orders', 'fanout', ['']);
    await install('orders');
    expect((await restoresOf(gateway).backUp({ vhost })).summary).toContain('queues=1 exchanges=1 bindings=1');
  });

  test('a firehose tap is degraded while tracing is off, and has a gap for that time', async () => {
    const { hand, vhost, gateway, declare, publish, install, attempt } = await setUp();
    await declare('orders', 'fanout', ['']);
    const trace = (tracing) => hand.put(['vhosts', vhost], { tracing });
    const firehose = { keys: ['publish.orders'], acceptHazards: ['UNROUTED_KEYS'] };
    await trace(true);
    const name = await install('amq.rabbitmq.trace', firehose);
    const watch = await gateway.watch(name);

    await trace(false);
    await expect.poll(() => gateway.stateOf(name)).toBe('DEGRADED');
    await expect.poll(watch.gaps).toMatchObject([{ reason: 'TAP_ABSENT' }]);
    expect(codes(await attempt('amq.rabbitmq.trace', firehose))).toContain('TRACING_OFF');
    await publish('orders', '', ['unseen']);
    const sentAt = Date.now();
    await trace(true);
    await expect.poll(() => gateway.stateOf(name)).toBe('READY');
    await expect.poll(() => Date.parse(watch.gaps().at(-1).to)).toBeGreaterThan(sentAt);
    await publish('orders', '', ['seen']);
    await expect.poll(watch.texts).toEqual(['seen']);
  });

  test('refuses what it cannot tap safely, and writes nothing then', async () => {
    const { hand, vhost, channel, declare, install, attempt } = await setUp();
    await declare('fleeting', 'topic', ['a'], { autoDelete: true });
    await declare('orders', 'topic', ['a']);
    for (const exchange of ['', 'amq.default'])
      expect(await attempt(exchange, { keys: ['orders'] })).toMatchObject({
        code: 'INVALID_INPUT',
        message: expect.stringContaining('filter by `routingKey`'),
      });
    expect(codes(await attempt('..'))).toEqual(['UNSAFE_NAME']);
    expect(codes(await attempt('tapline.x'))).toEqual(['RESERVED_NAME']);
    expect(codes(await attempt('orders', { keys: ['x'.repeat(256)] }))).toEqual(['UNSAFE_NAME']);
    expect(codes(await attempt('absent'))).toContain('SOURCE_MISSING');
    expect((await attempt('fleeting')).message).toContain('acceptHazards: [AUTO_DELETE_SOURCE]');
    // The only such type that needs no plugin came with version 4.
    if (!broker.version.startsWith('3.')) {
      await channel.assertExchange('random', 'x-local-random');
      expect(await attempt('random')).toMatchObject({
        code: 'REFUSED',
        message: expect.stringMatching(/fanout exchange in front/),
      });
    }
    expect(await hand.get(['queues', vhost])).toHaveLength(2);

    const name = await install('orders');
    expect(await attempt('fleeting', { name })).toMatchObject({ code: 'SOURCE_CHANGED' });
    const elsewhere = { rabbitmq: { exchange: 'orders' } };
    expect(await attempt('orders', { name, source: elsewhere })).toMatchObject({ code: 'SOURCE_CHANGED' });
  });

  test('names who else can read, sweeps an orphan, and works with the documented rights', async () => {
    const { gateway, channel, declare, publish, source, attempt, tapper, tapObjects } = await setUp();
    await declare('orders', 'topic', ['a']);
    await declare('secret', 'topic', ['a']);
    const { user } = await tapper();

    const result = await attempt('orders');
    expect(codes(result)).toEqual(['READABLE_BY_OTHERS', 'CONFIRMS_WAIT', 'FOLLOWS_BINDINGS']);
    expect(result.hazards[0].message).toContain(user.username);
    const own = await tapObjects();
    const orphan = queuesOf(await gateway.tap(result.tap.name))[0].replace(/\w+\.1$/, 'orphan');
    await channel.assertExchange(`${orphan}.nowhere`, 'fanout');
    for (const queue of ['1', 'witness.1']) await channel.assertQueue(`${orphan}.${queue}`);
    await expect.poll(tapObjects).toEqual(own);

    const modest = await gatewayForTest(await rabbitConfigFor(broker, { brokers: [rabbitEntry(broker, user)] }));
    expect(await modest.tryInstallTap('secret', source('secret'))).toMatchObject({ code: 'BROKER_UNAUTHORIZED' });
    const name = await modest.installTap('orders', source('orders'));
    const watch = await modest.watch(name);
    await publish('orders', 'a', ['seen']);
    await expect.poll(watch.texts).toEqual(['seen']);
    expect((await modest.removeTap(name)).pending).toEqual([]);
    expect(await watch.settledGaps()).toEqual([]);
  });
});
