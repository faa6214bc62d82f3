import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { consumeAmqp, sendAmqp } from '../support/clients/amqp.ts';
import { sendJava } from '../support/clients/java.ts';
import { exec, read, readQueue } from '../support/clients/management.ts';
import { CONTRACT } from '../support/contract.ts';
import { brokerEntry, configFor, gatewayForTest, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, namesOf, newQueue, numbers, sendNumbers } from '../support/traffic.ts';

describe.each(ARTEMIS_VERSIONS)('keeping taps in place on Artemis %s', (version) => {
  let broker: ArtemisEndpoints;
  let hand: ReturnType<typeof byHand>;
  let gateway: TestGateway;
  beforeAll(async () => {
    broker = await sharedArtemis(version);
    hand = byHand(broker);
    gateway = await startTestGateway(await configFor(broker));
  });
  afterAll(() => gateway?.stop());

  async function tapped(on = gateway) {
    const source = await newQueue(broker);
    const name = await on.installTap(source);
    return { source, name, ...namesOf(await on.tap(name)) };
  }

  /** Resolves once the broker has the tap exactly as its spec says, and it captures. */
  async function repaired({ source, name }) {
    const change = { installTap: gateway.tapInput(source, { name }) };
    await expect.poll(async () => (await gateway.data(CONTRACT.Plan, { change })).plan.steps).toEqual([]);
    await expect.poll(() => gateway.stateOf(name)).toBe('READY');
  }

  const DAMAGE = {
    'a copying divert is destroyed': ({ address }) => hand.destroyDivert(`${address}.s`),
    'the counting divert is destroyed': ({ address }) => hand.destroyDivert(`${address}.c`),
    'the counting address is deleted': ({ counter }) => hand.deleteAddress(counter),
    'the queue is destroyed': ({ queue }) => hand.destroyQueue(queue),
    'the address is deleted': ({ address }) => hand.deleteAddress(address),
  };

  test.each(Object.keys(DAMAGE))('when %s by hand, the tap is repaired and the stream has a gap', async (damage) => {
    const tap = await tapped();
    const watch = await gateway.watch(tap.name);
    await DAMAGE[damage](tap);
    const damagedAt = Date.now();

    await expect.poll(watch.gaps).toMatchObject([{ reason: 'TAP_ABSENT', accuracy: 'UNKNOWN' }]);
    await repaired(tap);
    await sendNumbers(broker, tap.source, 1, 2);

    await expect.poll(watch.texts).toEqual(['1', '2']);
    expect(Date.parse(watch.gaps()[0].from)).toBeLessThanOrEqual(damagedAt);
    await gateway.removeTap(tap.name);
  });

  test("a divert's filter that was changed by hand is put back, and the stream has a gap", async () => {
    const tap = await tapped();
    const watch = await gateway.watch(tap.name);
    const [name] = tap.diverts.filter((each) => each.endsWith('.s'));
    await hand.updateDivert({
      name,
      'routing-name': name,
      address: tap.source,
      'forwarding-address': `${tap.address}::${tap.queue}`,
      'routing-type': 'STRIP',
      'filter-string': 'never = true',
    });

    await expect.poll(watch.gaps).toMatchObject([{ reason: 'TAP_ABSENT' }]);
    await repaired(tap);
    await gateway.removeTap(tap.name);
  });

  test('settings, grants and queue limits that were changed by hand are put back', async () => {
    const tap = await tapped();
    const watch = await gateway.watch(tap.name);
    const [settings, roles] = [await hand.settings(tap.address), await hand.roles(tap.address)];
    await hand.removeSettings(tap.address);
    await hand.removeRoles(tap.address);
    const queue = {
      name: tap.queue,
      address: tap.address,
      'ring-size': 5,
      'max-consumers': 9,
      'filter-string': 'a = 1',
    };
    await exec(broker, 'updateQueue(java.lang.String)', JSON.stringify(queue));

    await repaired(tap);

    expect([await hand.settings(tap.address), await hand.roles(tap.address)]).toEqual([settings, roles]);
    expect(await readQueue(broker, tap.address, tap.queue, 'RingSize')).toBe(10_000);
    await expect.poll(watch.gaps).toMatchObject([{ reason: 'TAP_ABSENT' }]);
    await gateway.removeTap(tap.name);
  });

  test('a buffer that is a last-value queue is emptied, and then made anew', async () => {
    const config = await configFor(broker);
    const away = await gatewayForTest(config);
    const tap = await tapped(away);
    await away.stop();
    await hand.destroyQueue(tap.queue);
    const queue = { name: tap.queue, address: tap.address, 'last-value-key': 'key' };
    await exec(broker, 'createQueue(java.lang.String)', JSON.stringify(queue));
    await sendNumbers(broker, tap.source, 1, 500);

    const back = await gatewayForTest(config);
    const watch = await back.watch(tap.name);
    await expect.poll(() => readQueue(broker, tap.address, tap.queue, 'LastValueKey')).toBeFalsy();
    await sendNumbers(broker, tap.source, 501, 505, { application_properties: { key: 'same' } });

    await expect.poll(watch.texts).toEqual(numbers(1, 505));
    await back.removeTap(tap.name);
    await expect.poll(() => watch.stream.isDone).toBe(true);
    expect(new Set(watch.gaps().map(({ reason }) => reason))).toEqual(new Set(['TAP_ABSENT']));
  });

  test('a source that is deleted by force and made again is copied again', async () => {
    const tap = await tapped();
    const watch = await gateway.watch(tap.name);
    await hand.deleteAddress(tap.source);
    await newQueue(broker, tap.source);

    await repaired(tap);
    await sendNumbers(broker, tap.source, 1, 2);

    await expect.poll(watch.texts).toEqual(['1', '2']);
    expect(await gateway.removeTap(tap.name)).toMatchObject({ pending: [] });
  });

  test('an exclusive divert that appears later shows in the status, and its time as a gap', async () => {
    const tap = await tapped();
    const watch = await gateway.watch(tap.name);
    const divert = { name: uniqueName('taker'), address: tap.source, 'forwarding-address': 'DLQ', exclusive: true };
    await hand.createDivert(divert);

    const status = async () =>
      (await gateway.data(`{ tap(name: "${tap.name}") { status { state detail hazards { code } } } }`)).tap.status;
    await expect.poll(status).toEqual({
      state: 'DEGRADED',
      detail: expect.stringContaining(divert.name),
      hazards: [{ code: 'EXCLUSIVE_DIVERT' }],
    });
    await hand.destroyDivert(divert.name);

    await expect.poll(status).toEqual({ state: 'READY', detail: null, hazards: [] });
    await expect.poll(watch.gaps).toMatchObject([{ reason: 'TAP_ABSENT' }]);
    await gateway.removeTap(tap.name);
  });

  test('diverts that an operator deleted stay away while a hazard holds', async () => {
    const tap = await tapped();
    const taker = { name: uniqueName('taker'), address: tap.source, 'forwarding-address': 'DLQ', exclusive: true };
    await hand.createDivert(taker);
    await expect.poll(() => gateway.stateOf(tap.name)).toBe('DEGRADED');
    for (const divert of tap.diverts) await hand.destroyDivert(divert);

    await expect.poll(async () => namesOf(await gateway.tap(tap.name)).diverts).toEqual([]);
    await hand.destroyDivert(taker.name);
    await repaired(tap);
  });

  test.runIf(version !== '2.57.0')('a tap stands back while its source dead-letters what has no route', async () => {
    const [source, dead] = [uniqueName('topic'), await newQueue(broker)];
    await exec(broker, 'createAddress(java.lang.String,java.lang.String)', source, 'MULTICAST');
    const name = await gateway.installTap(source);
    const watch = await gateway.watch(name);

    await hand.addSettings(source, { sendToDLAOnNoRoute: true, deadLetterAddress: dead });
    await expect.poll(() => gateway.stateOf(name)).toBe('DEGRADED');
    await sendAmqp(broker, source, [{ body: 'unrouted' }], { routing: 'multicast' });
    await expect.poll(() => readQueue(broker, dead, dead, 'MessageCount')).toBe(1);

    await hand.removeSettings(source);
    await repaired({ source, name });
    await expect.poll(watch.gaps).toContainEqual(expect.objectContaining({ reason: 'TAP_ABSENT' }));
    await gateway.removeTap(name);
  });

  test('other diverts and taps coming and going on the source leave no gap', async () => {
    const tap = await tapped();
    const watch = await gateway.watch(tap.name);
    const divert = { name: uniqueName('audit'), address: tap.source, 'forwarding-address': await newQueue(broker) };
    await hand.createDivert(divert);
    await gateway.removeTap(await gateway.installTap(tap.source));
    await hand.destroyDivert(divert.name);

    await gateway.removeTap(tap.name);

    await expect.poll(() => watch.stream.isDone).toBe(true);
    expect(watch.gaps()).toEqual([]);
  });

  test("with the gateway stopped and the tap's queue and address deleted, every kind of producer succeeds", async () => {
    const gone = await gatewayForTest(await configFor(broker));
    const taps = [await tapped(gone), await tapped(gone)];
    await gone.stop();
    await hand.destroyQueue(taps[0].queue);
    await hand.destroyQueue(taps[1].queue);
    await hand.deleteAddress(taps[1].address);

    const batches = (client) => taps.map(({ source }) => ({ client, address: source, messages: [{ text: client }] }));
    for (const { source } of taps) await sendNumbers(broker, source, 1, 1);
    await sendJava(broker, [...batches('core-jms'), ...batches('qpid-jms')]);

    for (const { source } of taps) expect(await readQueue(broker, source, source, 'MessageCount')).toBe(3);
  });

  test("orphans are swept, but not one that has a consumer, nor another installation's", async () => {
    const { address } = await tapped();
    const installation = address.split('.')[1];
    const source = await newQueue(broker);
    const plant = async (name) => {
      await hand.addSettings(name, { maxDeliveryAttempts: 77 });
      await exec(
        broker,
        'createQueue(java.lang.String)',
        JSON.stringify({ name: `${name}.q`, address: name, 'auto-create-address': true }),
      );
      await hand.createDivert({ name: `${name}.s`, address: source, 'forwarding-address': name });
    };
    const [orphan, used] = ['0rphan0000', 'used000000'].map((id) => `tapline.${installation}.${id}.n0de`);
    const foreign = `tapline.${uniqueName('x').slice(2)}.0rphan0000.n0de`;
    // Attaching makes the queue, so it is never without its consumer.
    const consumer = await consumeAmqp(broker, `${used}::${used}.q`, { routing: 'multicast' });
    await plant(foreign);
    await plant(orphan).catch(() => undefined);
    await hand.createDivert({ name: `${orphan}.m`, address: source, 'forwarding-address': orphan });

    const left = async (name) =>
      [...(await read(broker, 'DivertNames')), ...(await read(broker, 'AddressNames'))].filter((each) =>
        each.startsWith(name),
      );
    const warnings = async () => (await gateway.data('{ broker(name: "main") { warnings } }')).broker.warnings;
    await expect.poll(() => left(orphan)).toEqual([]);
    await expect.poll(async () => (await hand.settings(orphan)).maxDeliveryAttempts).not.toBe(77);
    await expect.poll(warnings).toEqual([expect.stringMatching(/used000000.*consuming/)]);
    expect(await left(used)).toEqual([used]);

    await consumer.close();
    await expect.poll(() => left(used)).toEqual([]);
    expect(await left(foreign)).toHaveLength(2);
  });

  test('taps of a broker that was renamed in the configuration are FAILED, and not swept', async () => {
    const config = await configFor(broker);
    const before = await gatewayForTest(config);
    const tap = await tapped(before);
    await before.stop();

    const after = await gatewayForTest({ ...config, brokers: [brokerEntry(broker, { name: 'renamed' })] });
    const orphan = `${tap.address.split('.', 2).join('.')}.0rphan0000.n0de.s`;
    await hand.createDivert({ name: orphan, address: tap.source, 'forwarding-address': 'DLQ' });

    await expect.poll(() => read(broker, 'DivertNames')).not.toContain(orphan);
    expect(await read(broker, 'DivertNames')).toEqual(expect.arrayContaining(tap.diverts));
    expect((await after.tap(tap.name)).status).toEqual({
      state: 'FAILED',
      detail: expect.stringContaining('no longer in the configuration'),
    });
    expect(await after.removeTap(tap.name, { deleteMessages: true })).toMatchObject({
      removed: [],
      pending: { length: 10 },
    });
    await expect.poll(() => read(broker, 'AddressNames')).not.toContain(tap.address);
  });
});
