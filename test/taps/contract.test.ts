import { describe, expect, onTestFinished, test } from 'vitest';
import { productionOn, queuesOf } from '../rabbitmq/tap-support.ts';
import { consumeAmqp } from '../support/clients/amqp.ts';
import { jolokia } from '../support/clients/management.ts';
import { configFor, gatewayForTest } from '../support/gateway.ts';
import { rabbitConfigFor } from '../support/rabbitmq.ts';
import { ARTEMIS_VERSIONS, sharedArtemis, sharedRabbitMq } from '../support/servers.ts';
import { byHand, namesOf, newQueue, numbers, sendNumbers } from '../support/traffic.ts';

async function artemis() {
  const broker = await sharedArtemis(ARTEMIS_VERSIONS[0]);
  const address = await newQueue(broker);
  return {
    config: await configFor(broker),
    address,
    source: { artemis: { address } },
    foreignSource: { rabbitmq: { exchange: address } },
    send: (first, last) => sendNumbers(broker, address, first, last),
    async consume() {
      const consumer = await consumeAmqp(broker, address);
      onTestFinished(() => consumer.close());
      return () => consumer.messages.map(({ body }) => body);
    },
    cutFeed: async (tap) => {
      for (const divert of namesOf(tap).diverts) await byHand(broker).destroyDivert(divert);
    },
    deleteBuffer: (tap) => byHand(broker).destroyQueue(namesOf(tap).queue),
    /** The broker is shared, so only what has the source's or the tap's name. */
    async objects(tap) {
      const names = [address, ...(tap ? [namesOf(tap).address] : [])];
      const all = await jolokia(broker, { type: 'search', mbean: 'org.apache.activemq.artemis:component=addresses,*' });
      return all.filter((mbean) => names.some((name) => mbean.includes(name))).sort();
    },
  };
}

async function rabbitMq() {
  const broker = await sharedRabbitMq();
  const { hand, vhost, channel, declare, publish } = await productionOn(broker);
  await declare('orders', 'topic', ['eu.#']);
  const names = async (kind) => (await hand.get([kind, vhost])).map(({ name }) => name).sort();
  return {
    config: await rabbitConfigFor(broker),
    address: 'orders',
    source: { rabbitmq: { vhost, exchange: 'orders' } },
    foreignSource: { artemis: { address: 'orders' } },
    send: (first, last) => publish('orders', 'eu.paris', numbers(first, last)),
    async consume() {
      const bodies = [];
      await channel.consume('orders', (message) => message && bodies.push(message.content.toString()), { noAck: true });
      return () => bodies;
    },
    cutFeed: (tap) => channel.unbindQueue(queuesOf(tap)[0], 'orders', 'eu.#'),
    deleteBuffer: (tap) => channel.deleteQueue(queuesOf(tap)[0]),
    objects: () => Promise.all([names('queues'), names('exchanges'), names('policies'), hand.get(['bindings', vhost])]),
  };
}

describe.each([
  ['Artemis', artemis],
  ['RabbitMQ', rabbitMq],
])('a tap on %s', (_vendor, prepare) => {
  async function tapped(options = {}) {
    const side = await prepare();
    const before = await side.objects(null);
    const gateway = await gatewayForTest(side.config);
    const input = { source: side.source, ...options };
    const name = await gateway.installTap(side.address, input);
    return { side, before, gateway, name, input: { ...input, name } };
  }

  /** All that the tap ever stored. */
  async function removed(gateway, name) {
    const watch = await gateway.watch(name);
    await gateway.removeTap(name);
    await expect.poll(() => watch.stream.isDone).toBe(true);
    return watch;
  }

  test('copies everything in order beside a consumer, and its removal leaves the broker as it was', async () => {
    const { side, before, gateway, name, input } = await tapped();
    const tap = await gateway.tap(name);
    expect(await gateway.tryInstallTap(side.address, input)).toMatchObject({ tap: { id: tap.id, generation: 1 } });
    expect(await gateway.tryInstallTap(side.address, { source: side.foreignSource })).toMatchObject({
      code: 'INVALID_INPUT',
      field: 'source',
      hazards: [{ code: 'WRONG_SOURCE_KIND' }],
    });
    expect(await side.objects(tap)).not.toEqual(before);
    const consumed = await side.consume();
    await side.send(1, 1000);

    const watch = await removed(gateway, name);
    expect(watch.texts()).toEqual(numbers(1, 1000));
    expect(watch.messages().filter((each) => each.possibleDuplicate || each.address !== side.address)).toEqual([]);
    expect(watch.gaps()).toEqual([]);
    await expect.poll(consumed).toEqual(numbers(1, 1000));
    expect(await gateway.tap(name)).toMatchObject({ status: { state: 'STOPPED' }, brokerObjects: [] });
    expect(await side.objects(tap)).toEqual(before);
  });

  test('resumes after a stop of the gateway with nothing lost or repeated', async () => {
    const { side, gateway, name } = await tapped();
    await side.send(1, 10);
    await expect.poll((await gateway.watch(name)).texts).toHaveLength(10);
    await gateway.stop();
    await side.send(11, 20);

    const watch = await removed(await gatewayForTest(side.config), name);
    expect(watch.texts()).toEqual(numbers(1, 20));
    expect(watch.gaps()).toEqual([]);
  });

  test('keeps the newest when its buffer overflows, and reports the rest as a gap', async () => {
    const { side, gateway, name } = await tapped({ buffer: { maxMessages: 50 } });
    await gateway.stop();
    const sentFrom = Date.now();
    await side.send(1, 200);
    const sentTo = Date.now();

    const watch = await removed(await gatewayForTest(side.config), name);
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
    const { side, gateway, name, input } = await tapped();
    const watch = await gateway.watch(name);
    const absences = () => watch.gaps().filter(({ reason }) => reason === 'TAP_ABSENT').length;
    for (const [index, damage] of [side.cutFeed, side.deleteBuffer].entries()) {
      const known = absences();
      await damage(await gateway.tap(name));
      await expect.poll(absences).toBeGreaterThan(known);
      await gateway.installTap(side.address, input);
      await side.send(index, index);
      await expect.poll(watch.texts).toEqual(numbers(0, index));
    }
    const gaps = (await removed(gateway, name)).gaps();
    await side.send(2, 2);
    await gateway.installTap(side.address, input);
    await side.send(3, 3);

    const all = await removed(gateway, name);
    expect(all.texts()).toEqual(['0', '1', '3']);
    expect(all.gaps().slice(gaps.length)).toMatchObject([{ reason: 'TAP_ABSENT', accuracy: 'UNKNOWN', missed: null }]);
  });
});
