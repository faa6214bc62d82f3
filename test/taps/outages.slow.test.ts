import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type ArtemisServer, startArtemis } from '../../src/sandbox/artemis.ts';
import { read } from '../support/clients/management.ts';
import { CONTRACT } from '../support/contract.ts';
import { configFor, gatewayForTest } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS } from '../support/servers.ts';
import { byHand, namesOf, newQueue, numbers, sendNumbers } from '../support/traffic.ts';

describe.each(ARTEMIS_VERSIONS)('a private Artemis %s that reloads, stops and dies', (version) => {
  let broker: ArtemisServer;
  beforeAll(async () => {
    broker = await startArtemis({ version });
  });
  afterAll(() => broker?.destroy());

  test('taps ride out each outage with a gap, and their removal leaves the broker as it was', async () => {
    const hand = byHand(broker);
    const source = await newQueue(broker);
    const config = await configFor(broker);
    let gateway = await gatewayForTest(config);
    const lists = async () =>
      Promise.all(['DivertNames', 'AddressNames', 'QueueNames'].map(async (list) => (await read(broker, list)).sort()));
    const effective = (address) => Promise.all([hand.settings(address), hand.roles(address)]);
    const before = { lists: await lists(), source: await effective(source), other: await effective('tapline.other') };
    const expectAsBefore = async (taps) => {
      expect(await lists()).toEqual(before.lists);
      expect(await effective(source)).toEqual(before.source);
      for (const { address } of taps) expect(await effective(address)).toEqual(before.other);
    };

    const brief = await gateway.installTap(source);
    const briefNames = namesOf(await gateway.tap(brief));
    expect(await effective(briefNames.address)).not.toEqual(before.other);
    await gateway.removeTap(brief);
    await expectAsBefore([briefNames]);

    const name = await gateway.installTap(source);
    const names = namesOf(await gateway.tap(name));
    let watch = await gateway.watch(name);
    const reasons = () => watch.gaps().map(({ reason }) => reason);

    await hand.reload();
    await expect.poll(reasons).toContain('TAP_ABSENT');
    await expect.poll(() => gateway.stateOf(name)).toBe('READY');
    await sendNumbers(broker, source, 1, 300);
    await expect.poll(watch.texts).toEqual(numbers(1, 300));

    // Each reading in mid-reload, and a repair that races it, can give a gap of its own.
    const ofReload = reasons();
    expect(new Set(ofReload)).toEqual(new Set(['TAP_ABSENT']));

    // A kill loses acknowledgements that had not reached the journal, so stored copies come again.
    await broker.kill();
    await expect.poll(() => gateway.stateOf(name)).toBe('DEGRADED');
    await gateway.stop();
    gateway = await gatewayForTest(config);
    watch = await gateway.watch(name);
    expect(watch.texts()).toEqual(numbers(1, 300));
    await expect
      .poll(async () => (await gateway.data(CONTRACT.Brokers)).brokers)
      .toMatchObject([
        { health: { state: 'DOWN', detail: expect.stringContaining('ECONNREFUSED') }, brokerNodes: [{ active: null }] },
      ]);
    expect(await gateway.tryInstallTap(source, { name: 'unwritten' })).toMatchObject({ code: 'BROKER_UNREACHABLE' });
    expect(await gateway.tap('unwritten')).toBeNull();

    await broker.start();
    await sendNumbers(broker, source, 301, 310);
    await expect.poll(watch.texts).toEqual(numbers(1, 310));
    await expect.poll(() => gateway.stateOf(name)).toBe('READY');
    expect(reasons()).toEqual([...ofReload, 'BROKER_RESTART']);

    await broker.stop();
    expect(await gateway.removeTap(name)).toMatchObject({ removed: [], pending: { length: 10 } });
    expect(await gateway.stateOf(name)).toBe('REMOVING');
    await broker.start();
    await expect.poll(() => gateway.stateOf(name)).toBe('STOPPED');
    await expect.poll(() => watch.stream.isDone).toBe(true);
    expect([watch.texts(), reasons()]).toEqual([numbers(1, 310), [...ofReload, 'BROKER_RESTART', 'BROKER_RESTART']]);
    await hand.reload();
    await expectAsBefore([briefNames, names]);
  }, 180_000);
});
