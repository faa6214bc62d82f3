import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { restoresOf, SECRET_KEY } from '../backup/rabbitmq-support.ts';
import { operations, textsOf } from '../operate/support.ts';
import { gatewayForTest } from '../support/gateway.ts';
import { request } from '../support/graphql.ts';
import { READY, routingOf } from '../support/routing.ts';
import { ARTEMIS_VERSIONS, freshDatabase, uniqueName } from '../support/servers.ts';
import { numbers } from '../support/traffic.ts';
import { artemisFixture } from './artemis.ts';
import type { BrokerFixture } from './fixture.ts';
import { rabbitMqFixture } from './rabbitmq.ts';

// What every vendor must do, through the gateway's API and on a real broker. A new vendor adds its fixture here.
const VENDORS: [string, () => Promise<BrokerFixture>][] = [
  ...ARTEMIS_VERSIONS.map((version) => [`Artemis ${version}`, () => artemisFixture(version)]),
  ['RabbitMQ', rabbitMqFixture],
];

const STATE = `kind version health { state detail } brokerNodes { name active version health { state } }
  capabilities { name available }`;

const onMain = (selection: string) => `{ broker(name: "main") { ${selection} } }`;
const capabilities = (available) => ['CAPTURE', 'TAPS'].map((name) => ({ name, available }));

async function configOf({ entry }: BrokerFixture, overrides = {}) {
  const [store, brokers] = [{ url: await freshDatabase() }, [{ ...entry, ...overrides }]];
  return { listen: { port: 0 }, reconcileInterval: '500ms', secretKey: SECRET_KEY, store, brokers };
}

/** The address of a server that hangs up on everybody. */
async function hangingUp() {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return `127.0.0.1:${server.address().port}`;
}

describe.each(VENDORS)('%s', (_vendor, fixture) => {
  async function start(overridesFor = async (_broker: BrokerFixture) => ({})) {
    const broker = await fixture();
    const gateway = await gatewayForTest(await configOf(broker, await overridesFor(broker)));
    const see = async (selection) => (await gateway.data(onMain(selection))).broker;
    const queue = async (selection) => (await see(broker.selectQueue(selection))).queue;
    return { broker, gateway, see, queue, api: operations(gateway) };
  }

  test('is up, with its node, its version and every capability', async () => {
    const { broker, see } = await start();
    const { kind, version, entry } = broker;
    await expect
      .poll(() => see(STATE))
      .toEqual({
        kind,
        version,
        health: { state: 'UP', detail: null },
        brokerNodes: [{ name: entry.nodes[0].name, active: true, version, health: { state: 'UP' } }],
        capabilities: expect.arrayContaining(capabilities(true)),
      });
  });

  async function unreachable({ entry }: BrokerFixture) {
    const [[node], host] = [entry.nodes, await hangingUp()];
    const moved = (url) => url.replace(new URL(url).host, host);
    return { nodes: [{ ...node, management: moved(node.management), amqp: moved(node.amqp) }] };
  }

  // A broker may throttle a user after failed logins, so this one is nobody's.
  const unknownUser = async () => ({ username: uniqueName('nobody') });

  test.each([
    ['DOWN', 'BROKER_UNREACHABLE', unreachable],
    ['UNAUTHORIZED', 'BROKER_UNAUTHORIZED', unknownUser],
  ])('while it is %s, it is unknown and never empty, and an install records nothing', async (state, code, cause) => {
    const { broker, gateway, see } = await start(cause);
    await expect
      .poll(() => see(STATE))
      .toMatchObject({
        version: null,
        health: { state, detail: expect.any(String) },
        brokerNodes: [{ active: null, health: { state } }],
        capabilities: expect.arrayContaining(capabilities(null)),
      });
    const { errors } = await request(gateway.url, onMain(broker.selectQueue('name')));
    expect(errors).toMatchObject([{ path: ['broker', 'queue'], extensions: { code } }]);
    expect(await gateway.tryInstallTap(broker.address, { source: broker.taps.source })).toMatchObject({ code });
    expect(await routingOf(gateway).owned()).toEqual([]);
  });

  test('a resource is installed, shows a change by hand as drift, is put back, and is removed clean', async () => {
    const { broker, gateway } = await start();
    const { kind, key, spec, read, write } = broker.resource;
    const api = routingOf(gateway);
    const install = (value) => api[`install${kind}`]({ ...key, ...spec(value) });
    const before = await read();

    expect(await install(3)).toMatchObject({ resource: { ...READY.resource, generation: 1 } });
    expect(await read()).toBe(3);
    expect(await install(3)).toMatchObject({ resource: { generation: 1 } });
    expect(await install(4)).toMatchObject({ resource: { ...READY.resource, generation: 2 } });
    expect(await read()).toBe(4);

    await write(5);
    const drift = [{ expected: expect.stringContaining('4'), actual: expect.stringContaining('5') }];
    await expect.poll(() => api.owned()).toMatchObject([{ status: { state: 'DEGRADED', drift } }]);
    expect(await read()).toBe(5);
    expect(await install(4)).toMatchObject(READY);
    expect(await read()).toBe(4);

    expect(await api[`remove${kind}`](key)).toMatchObject({ removed: { length: 1 }, pending: [] });
    expect([await read(), await api.owned()]).toEqual([before, []]);
  });

  test('a queue is counted, read without losing a message, and purged once that is accepted', async () => {
    const { broker, gateway, queue, api } = await start();
    await broker.send(1, 3);
    await expect
      .poll(() => queue('name durable messageCount'))
      .toEqual({ name: broker.queue, durable: true, messageCount: '3' });
    expect(textsOf(await broker.browse(gateway))).toEqual(numbers(1, 3));
    await expect.poll(broker.depth).toBe(3);

    const input = { ...broker.scope, queue: broker.queue, all: true };
    const refusal = await api.run('purgeMessages', input);
    expect([refusal.code, await broker.depth()]).toEqual(['CONFIRMATION_REQUIRED', 3]);
    const acceptHazards = refusal.hazards.map(({ code }) => code);
    expect(await api.run('purgeMessages', { ...input, acceptHazards })).toMatchObject({ done: 3 });
    await expect.poll(broker.depth).toBe(0);

    await broker.deleteQueue();
    expect(await queue('name')).toBeNull();
  });

  test('a consumer leads to its queue and its connection', async () => {
    const { broker, queue } = await start();
    await broker.consume();
    const connection = { user: expect.any(String), remoteAddress: expect.stringContaining('127.0.0.1') };
    await expect
      .poll(() => queue('consumers { nodes { queue { name } connection { user remoteAddress } } }'), { interval: 250 })
      .toEqual({ consumers: { nodes: [{ queue: { name: broker.queue }, connection }] } });
  });

  test('a sent message reaches the consumer, and one to an address that is not there fails', async () => {
    const { broker, api } = await start();
    const consumed = await broker.consume();
    const send = (address, text) =>
      api.run('sendMessage', { to: broker.destination(address), message: { body: { text } } });
    expect(await send(uniqueName('absent'), 'lost')).toMatchObject({ code: 'NOT_FOUND' });
    expect(await send(broker.address, 'hello')).toMatchObject({ node: broker.entry.nodes[0].name });
    await expect.poll(consumed).toEqual(['hello']);
  });

  test('a backup leaves taps out, and its restore brings a deleted queue back into use', async () => {
    const { broker, gateway, queue } = await start();
    const { backUp, upload, plan, restore } = restoresOf(gateway);
    const tap = await gateway.installTap(broker.address, { source: broker.taps.source });
    const { id, sections } = await backUp(broker.scope);
    const names = sections.flatMap(({ names }) => names);
    expect(names).toContainEqual(expect.stringContaining(broker.queue));
    expect(names.filter((name) => name.includes('tapline.'))).toEqual([]);
    await gateway.removeTap(tap);
    const file = await (await fetch(new URL(`/backups/${id}`, gateway.url))).json();
    const input = { ...broker.scope, backup: await upload(broker.ownPartOf(file)) };

    await broker.deleteQueue();
    const { CREATE } = (await plan(input)).actions;
    expect(CREATE).toContain(broker.queue);
    expect(CREATE.join()).not.toContain('tapline.');
    expect(await queue('name')).toBeNull();
    expect(await restore(input)).toMatchObject({ state: 'SUCCEEDED' });
    expect((await plan(input)).actions.CREATE).toBeUndefined();
    await broker.send(1, 1);
    await expect.poll(broker.depth).toBe(1);
  });

  describe('a tap', () => {
    async function tapped(options = {}) {
      const broker = await fixture();
      const before = await broker.taps.objects(null);
      const config = await configOf(broker);
      const gateway = await gatewayForTest(config);
      const input = { source: broker.taps.source, ...options };
      const name = await gateway.installTap(broker.address, input);
      return { broker, before, config, gateway, name, input: { ...input, name } };
    }

    /** All that the tap ever stored. */
    async function removed(gateway, name) {
      const watch = await gateway.watch(name);
      await gateway.removeTap(name);
      await expect.poll(() => watch.stream.isDone).toBe(true);
      return watch;
    }

    test('copies everything in order beside a consumer, and its removal leaves the broker as it was', async () => {
      const { broker, before, gateway, name, input } = await tapped();
      const tap = await gateway.tap(name);
      expect(await gateway.tryInstallTap(broker.address, input)).toMatchObject({ tap: { id: tap.id, generation: 1 } });
      expect(await gateway.tryInstallTap(broker.address, { source: broker.taps.foreignSource })).toMatchObject({
        code: 'INVALID_INPUT',
        field: 'source',
        hazards: [{ code: 'WRONG_SOURCE_KIND' }],
      });
      expect(await broker.taps.objects(tap)).not.toEqual(before);
      const consumed = await broker.consume();
      await broker.send(1, 1000);

      const watch = await removed(gateway, name);
      expect(watch.texts()).toEqual(numbers(1, 1000));
      expect(watch.messages().filter((each) => each.possibleDuplicate || each.address !== broker.address)).toEqual([]);
      expect(watch.gaps()).toEqual([]);
      await expect.poll(consumed).toEqual(numbers(1, 1000));
      expect(await gateway.tap(name)).toMatchObject({ status: { state: 'STOPPED' }, brokerObjects: [] });
      expect(await broker.taps.objects(tap)).toEqual(before);
    });

    test('resumes after a stop of the gateway with nothing lost or repeated', async () => {
      const { broker, config, gateway, name } = await tapped();
      await broker.send(1, 10);
      await expect.poll((await gateway.watch(name)).texts).toHaveLength(10);
      await gateway.stop();
      await broker.send(11, 20);

      const watch = await removed(await gatewayForTest(config), name);
      expect(watch.texts()).toEqual(numbers(1, 20));
      expect(watch.gaps()).toEqual([]);
    });

    test('keeps the newest when its buffer overflows, and reports the rest as a gap', async () => {
      const { broker, config, gateway, name } = await tapped({ buffer: { maxMessages: 50 } });
      await gateway.stop();
      const sentFrom = Date.now();
      await broker.send(1, 200);
      const sentTo = Date.now();

      const watch = await removed(await gatewayForTest(config), name);
      expect(watch.texts()).toEqual(numbers(151, 200));
      const [gap] = watch.gaps();
      expect(gap.reason).toBe('OVERFLOW');
      expect(Date.parse(gap.from)).toBeLessThanOrEqual(sentFrom);
      expect(Date.parse(gap.to)).toBeGreaterThanOrEqual(sentTo);
      const missed = watch.gaps().reduce((sum, each) => sum + Number(each.missed), 0);
      // An estimate can be taken while the broker's statistics are half way.
      expect(missed).toBeGreaterThanOrEqual(gap.accuracy === 'EXACT' ? 150 : 1);
      expect(missed).toBeLessThanOrEqual(150);
    });

    test('is repaired after a gap when its feed or its buffer is deleted, and resumes after a removal', async () => {
      const { broker, gateway, name, input } = await tapped();
      const watch = await gateway.watch(name);
      const absences = (gaps) => gaps.filter(({ reason }) => reason === 'TAP_ABSENT').length;
      expect(await watch.settledGaps()).toEqual([]);
      for (const [index, damage] of [broker.taps.cutFeed, broker.taps.deleteBuffer].entries()) {
        const known = absences(await watch.settledGaps());
        await damage(await gateway.tap(name));
        // With no polling, which shows that `settledGaps` waits for a gap that is due.
        expect(absences(await watch.settledGaps())).toBeGreaterThan(known);
        await gateway.installTap(broker.address, input);
        await broker.send(index, index);
        await expect.poll(watch.texts).toEqual(numbers(0, index));
      }
      const gaps = (await removed(gateway, name)).gaps();
      await broker.send(2, 2);
      await gateway.installTap(broker.address, input);
      await broker.send(3, 3);

      const all = await removed(gateway, name);
      expect(all.texts()).toEqual(['0', '1', '3']);
      expect(all.gaps().slice(gaps.length)).toMatchObject([
        { reason: 'TAP_ABSENT', accuracy: 'UNKNOWN', missed: null },
      ]);
    });
  });
});
