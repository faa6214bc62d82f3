import rhea from 'rhea';
import { expect, onTestFinished, test } from 'vitest';
import type { RabbitMqServer } from '../../../src/sandbox/rabbitmq.ts';
import { operations } from '../../operate/support.ts';
import { productionOn } from '../../rabbitmq/tap-support.ts';
import { CONTRACT } from '../../support/contract.ts';
import { clientOf, gatewayForTest } from '../../support/gateway.ts';
import { rabbitConfigFor, rabbitEntry } from '../../support/rabbitmq.ts';
import { codesOf, routingOf } from '../../support/routing.ts';
import { freshDatabase, uniqueName } from '../../support/servers.ts';
import { numbers } from '../../support/traffic.ts';

const DETAILED = `subscription ($tap: String!, $start: StreamStart) { capturedMessages(tap: $tap, start: $start) {
  gaps { reason detail from to }
  messages {
    routingKey messageId correlationId replyTo subject sentAt durable priority contentType contentEncoding
    headers { name type value } brokerHeaders { name value } body { text sizeBytes }
  }
} }`;
const json = (name: string) => JSON.stringify({ name });
const txMethod = (id: number) => [(90 << 16) + id, {}, (90 << 16) + id + 1];
const [TX_SELECT, TX_ROLLBACK] = [txMethod(10), txMethod(30)];
const ACCEPTED = { acceptHazards: ['TRACES_VHOST'] };

export function defaultExchangeTests(broker: () => RabbitMqServer, hasAmqp1: boolean) {
  async function setUp(overrides = {}) {
    const production = await productionOn(broker());
    const { hand, vhost, channel, source } = production;
    await channel.assertQueue('work');
    const brokers = [rabbitEntry(broker(), { maxRequestsPerSecond: 1000 })];
    const config = await rabbitConfigFor(broker(), { brokers, ...overrides });
    return {
      ...production,
      config,
      gateway: await gatewayForTest(config),
      input: { ...source(''), ...ACCEPTED },
      isTraced: async () => (await hand.get(['vhosts', vhost], '?disable_stats=true')).tracing,
      trace: (tracing) => hand.put(['vhosts', vhost], { tracing }),
    };
  }

  const untraced = (watch) => watch.gaps().filter(({ detail }) => detail.includes('tracing was off'));

  test('gives each message as a tap on a named exchange does, to search, mask and replay', async () => {
    const { gateway, input, channel, declare, publish, source, returned, depth } = await setUp();
    await declare('named', 'direct', ['work']);
    const mask = { headers: ['authorization'], jsonPaths: ['card'] };
    const tap = await gateway.installTap('', { ...input, mask });
    const named = await gateway.installTap('', { ...source('named'), mask });
    const [watch, reference] = await Promise.all([tap, named].map((name) => gateway.watch(name, { query: DETAILED })));
    const id = { '!': 'long', value: 2n ** 53n + 1n };
    const properties = {
      ...{ messageId: 'm-é', correlationId: 'c', replyTo: 'r', type: 't', appId: 'shop', priority: 200 },
      ...{ contentType: 'application/json', contentEncoding: 'utf-8', expiration: '600000', timestamp: 2 ** 31 + 5 },
      ...{ userId: broker().admin.username, CC: ['a'], BCC: ['b'] },
      headers: {
        ...{ id, authorization: 'secret', none: null, bytes: Buffer.from([255]), nested: { list: [id, 'a'] } },
        ...{ properties: { headers: { a: 1 } }, routing_keys: ['x'], long: 'x'.repeat(20_000) },
        price: { '!': 'decimal', value: { places: 3, digits: 23 } },
      },
    };
    for (const exchange of ['', 'named']) {
      await publish(exchange, 'work', ['{"card":"secret","n":1}'], properties);
      await publish(exchange, 'work', [''], { persistent: false });
    }
    await expect.poll(() => [watch.texts().length, reference.texts().length]).toEqual([2, 2]);
    const onDefault = JSON.stringify(reference.messages()).replaceAll('"named"', '""');
    expect(watch.messages()).toEqual(JSON.parse(onDefault));
    expect(watch.messages()[0]).toMatchObject({ routingKey: 'work', messageId: 'm-é', priority: 200, durable: true });
    expect(onDefault).not.toContain('secret');
    const found = await gateway.data(CONTRACT.History, { tap, filter: { messageId: 'm-é' } });
    expect(found.tap.messages.nodes).toHaveLength(1);

    await publish('', 'absent', [json('unrouted')]);
    expect(returned).toEqual([json('unrouted')]);
    await channel.assertQueue('other');
    await publish('', 'other', [json('last')], { messageId: 'last', headers: { n: 1 } });
    await expect.poll(() => watch.texts().slice(2)).toEqual([json('unrouted'), json('last')]);
    const api = operations(gateway);
    const replay = await api.run('replayMessages', { tap, filter: { where: "routingKey == 'other'" } });
    expect(await api.ended(replay)).toMatchObject({ state: 'SUCCEEDED', sent: 1 });
    expect([await depth('work'), await depth('other')]).toEqual([2, 2]);
    await channel.get('other');
    expect((await channel.get('other')).properties).toMatchObject({ messageId: 'last', headers: { n: 1 } });

    const replies = [];
    await channel.consume('amq.rabbitmq.reply-to', ({ content }) => replies.push(`${content}`), { noAck: true });
    await publish('', 'other', [json('question')], { replyTo: 'amq.rabbitmq.reply-to' });
    await publish('', (await channel.get('other')).properties.replyTo, [json('answer')], { mandatory: false });
    await expect
      .poll(() => [replies, watch.texts().slice(-2)])
      .toEqual([[json('answer')], [json('question'), json('answer')]]);
    expect(await watch.settledGaps()).toEqual([]);
  });

  test('shows a publish that is rolled back, and no dead letter, as its notice says', async () => {
    const { gateway, input, connection, channel, publish, depth } = await setUp();
    const watch = await gateway.watch(await gateway.installTap('', input));
    await channel.assertQueue('brief', { messageTtl: 0, deadLetterExchange: '', deadLetterRoutingKey: 'work' });
    await publish('', 'brief', ['dies']);
    await expect.poll(() => depth('work')).toBe(1);
    // amqplib has no transactions, but can send their methods.
    const plain = await connection.createChannel();
    await plain.rpc(...TX_SELECT);
    plain.sendToQueue('work', Buffer.from('undone'));
    await plain.rpc(...TX_ROLLBACK);
    await publish('', 'work', ['last']);
    await expect.poll(watch.texts).toEqual(['dies', 'undone', 'last']);
    expect(await depth('work')).toBe(2);
  });

  test("asks first, keeps the vhost's settings, and ends tracing with the last tap, in any gateway", async () => {
    const { gateway, config, input, hand, vhost, source, isTraced, tapObjects } = await setUp();
    await hand.put(['vhosts', vhost], { description: 'Käse', tags: 'a,b', default_queue_type: 'quorum' });
    const settings = () => hand.get(['vhosts', vhost], '?disable_stats=true');
    const before = await settings();
    const plan = await routingOf(gateway).plan('installTap', gateway.tapInput('', source('')));
    expect(plan.steps).toContainEqual(expect.stringMatching(/^Create tracing /));
    expect(codesOf(plan)).toEqual(['NOTICE READABLE_BY_OTHERS', 'HARMFUL TRACES_VHOST', 'NOTICE NOT_COVERED']);
    expect(await gateway.tryInstallTap('', source(''))).toMatchObject({ code: 'CONFIRMATION_REQUIRED' });
    expect([await isTraced(), await tapObjects()]).toEqual([false, []]);

    const first = await gateway.installTap('', input);
    const second = await gateway.installTap('', { ...source('amq.default'), ...ACCEPTED });
    const raw = { ...source('amq.rabbitmq.trace', ['publish.a']), acceptHazards: ['UNROUTED_KEYS'] };
    const third = await gateway.installTap('', raw);
    expect(await settings()).toEqual({ ...before, tracing: true });
    await gateway.stop();
    const next = await gatewayForTest(config);
    for (const name of [first, second, third]) {
      expect(await isTraced()).toBe(true);
      expect((await next.removeTap(name)).pending).toEqual([]);
    }
    expect([await settings(), await tapObjects()]).toEqual([before, []]);
  });

  test('ends tracing when taps go in one pass, or are swept after the store was lost', async () => {
    const installationId = uniqueName('i').slice(-8);
    const store = async () => ({ store: { url: await freshDatabase(), installationId } });
    const { gateway, config, input, isTraced, tapObjects } = await setUp(await store());
    const state = async () => [await isTraced(), await tapObjects()];
    const taps = [await gateway.installTap('', input), await gateway.installTap('', input)];
    const removeAt = new Date(Date.now() + 2000).toISOString();
    await Promise.all(taps.map((name) => gateway.tryInstallTap('', { ...input, name, removeAt })));
    await expect.poll(state).toEqual([false, []]);

    for (const name of taps) await gateway.installTap('', { ...input, name });
    await gateway.stop();
    await gatewayForTest({ ...config, ...(await store()) });
    await expect.poll(state).toEqual([false, []]);
  });

  test("leaves somebody else's tracing on, and needs an administrator only to switch it", async () => {
    const { gateway, input, tapper, trace, isTraced, tapObjects } = await setUp();
    const { user } = await tapper();
    const modest = await gatewayForTest(await rabbitConfigFor(broker(), { brokers: [rabbitEntry(broker(), user)] }));
    const refusal = await modest.tryInstallTap('', input);
    expect(refusal).toMatchObject({ code: 'REFUSED', message: expect.stringContaining('administrator') });
    expect(await tapObjects()).toEqual([]);
    await trace(true);
    expect(codesOf(await modest.tryInstallTap('', { ...input, name: 'modest' }))).toContain('NOTICE TRACING_OFF');
    await modest.removeTap('modest');
    await gateway.removeTap(await gateway.installTap('', input));
    expect([await isTraced(), await tapObjects()]).toEqual([true, []]);
  });

  test("does not trace while a policy would send the records to production's alternate exchange", async () => {
    const { gateway, input, hand, vhost, declare, publish, depth, trace, isTraced } = await setUp();
    await declare('spare', 'fanout', ['']);
    const tap = await gateway.installTap('', input);
    const watch = await gateway.watch(tap, { query: DETAILED });
    const definition = { 'alternate-exchange': 'spare' };
    await hand.put(['policies', vhost, 'spare'], { pattern: '.*', 'apply-to': 'exchanges', definition });
    await expect.poll(async () => [await isTraced(), await gateway.stateOf(tap)]).toEqual([false, 'DEGRADED']);
    expect(codesOf(await gateway.tryInstallTap('', input))).toContain('BLOCKING TRACING_UNSAFE');
    await gateway.removeTap(tap);
    await expect.poll(() => untraced(watch)).toHaveLength(1);

    await trace(true);
    await publish('', 'work', ['leaks']);
    await expect.poll(() => depth('spare')).toBeGreaterThan(0);
  });

  test('ends tracing after its marker was deleted by hand', async () => {
    const { gateway, input, hand, vhost, isTraced } = await setUp();
    const tap = await gateway.installTap('', input);
    const marker = (await gateway.tap(tap)).brokerObjects.find(({ kind }) => kind === 'TRACING');
    expect((await hand.raw('DELETE', ['exchanges', vhost, marker.name])).status).toBe(204);
    await gateway.removeTap(tap);
    await expect.poll(async () => [await gateway.stateOf(tap), await isTraced()]).toEqual(['STOPPED', false]);
  });

  if (hasAmqp1)
    test('does not trace while an AMQP 1.0 client is connected, whose sends would fail', async () => {
      const { gateway, input, vhost, isTraced, depth } = await setUp();
      const tap = await gateway.installTap('', input);
      const port = Number(new URL(broker().amqpUrl).port);
      const client = rhea
        .create_container()
        .connect({ host: '127.0.0.1', port, hostname: `vhost:${vhost}`, ...broker().admin, reconnect: false });
      onTestFinished(() => client.close());
      await expect.poll(async () => [await isTraced(), await gateway.stateOf(tap)]).toEqual([false, 'DEGRADED']);
      expect(codesOf(await gateway.tryInstallTap('', input))).toContain('BLOCKING TRACING_UNSAFE');

      const application_properties = { id: rhea.types.wrap_uuid(Buffer.alloc(16, 1)) };
      client
        .open_sender('/queues/work')
        .once('sendable', ({ sender }) => sender.send({ body: 'x', application_properties }));
      await expect.poll(() => depth('work')).toBe(1);
      client.close();
      await expect.poll(() => gateway.stateOf(tap)).toBe('READY');
    });

  test('is only for a grant that has the whole vhost, and so is a send by the keys of the messages', async () => {
    const { config, gateway, input, vhost } = await setUp();
    await gateway.stop();
    const grants = { all: {}, vhost: { vhosts: [vhost] }, some: { addresses: ['*', 'amq.#'] } };
    const tokens = Object.entries(grants).map(([name, grant]) => ({
      ...{ name, token: name.padEnd(32, '-'), role: 'admin' },
      ...grant,
    }));
    const { url } = await gatewayForTest({ ...config, auth: { tokens } });
    const [all, ofVhost, some] = tokens.map(({ token }) => clientOf(url, token));
    await expect(some.tryInstallTap('', input)).rejects.toThrow('FORBIDDEN');
    const tap = await ofVhost.installTap('', input);
    expect([await some.stateOf(tap), await all.stateOf(tap)]).toEqual([undefined, 'READY']);
    const send = { to: { rabbitmq: { vhost, exchange: '' } }, message: { body: { text: 'x' } } };
    await expect(operations(some).run('sendMessage', send)).rejects.toThrow('FORBIDDEN');
    expect(await operations(all).run('sendMessage', send)).toMatchObject({ code: 'INVALID_INPUT' });
  });

  test('a buffer that overflows while no gateway runs is a gap', async () => {
    const { gateway, config, input, publish, depth } = await setUp();
    const tap = await gateway.installTap('', { ...input, buffer: { maxMessages: 5 } });
    await gateway.stop();
    await publish('', 'work', numbers(1, 20));
    const watch = await (await gatewayForTest(config)).watch(tap);
    await expect.poll(watch.gaps).toMatchObject([{ reason: 'OVERFLOW' }]);
    expect([watch.texts(), await depth('work')]).toEqual([numbers(16, 20), 20]);
  });

  test('switches tracing on again, and each tap has a gap for the time that it was off', async () => {
    const { gateway, config, input, hand, vhost, trace, isTraced } = await setUp();
    const message = { routing_key: 'work', properties: {}, payload_encoding: 'string' };
    const send = (payload) => hand.post(['exchanges', vhost, 'amq.default', 'publish'], { ...message, payload });
    const tap = await gateway.installTap('', input);
    // Of another installation, which is away while tracing is off.
    const otherConfig = await rabbitConfigFor(broker());
    const other = await gatewayForTest(otherConfig);
    const bystander = await other.installTap('', input);
    await Promise.all([gateway.stop(), other.stop()]);

    async function expectGapFor(sentAt, watch) {
      const covers = ({ from, to }) => Date.parse(from) <= sentAt && Date.parse(to) >= sentAt;
      await expect.poll(() => untraced(watch).some(covers)).toBe(true);
    }
    await trace(false);
    await send('unseen');
    const sentAt = Date.now();
    const next = await gatewayForTest(config);
    const watch = await next.watch(tap, { query: DETAILED });
    await expect.poll(isTraced).toBe(true);
    await expectGapFor(sentAt, watch);
    const returned = await gatewayForTest(otherConfig);
    await expectGapFor(sentAt, await returned.watch(bystander, { query: DETAILED }));
    await returned.removeTap(bystander);

    await broker().restart();
    await expect.poll(() => untraced(watch)).toHaveLength(2);
    await expect.poll(() => next.stateOf(tap)).toBe('READY');
    await send('seen');
    await expect.poll(watch.texts).toEqual(['seen']);
    await expect.poll(() => watch.gaps().map(({ reason }) => reason)).toContain('BROKER_RESTART');
    await next.removeTap(tap);
    expect(await isTraced()).toBe(false);
  });
}
