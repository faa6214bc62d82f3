import postgres from 'postgres';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { type ArtemisServer, startArtemis } from '../../src/sandbox/artemis.ts';
import { exec, read, readQueue } from '../support/clients/management.ts';
import { configFor, gatewayForTest } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, type ArtemisEndpoints, sharedArtemis } from '../support/servers.ts';
import { byHand, namesOf, newQueue, numbers, sendNumbers } from '../support/traffic.ts';

const S = 'java.lang.String';

/** A tap with no counting objects and fewer pinned settings, and no gateway. Its buffer holds 1 to 5. */
async function earlierTap(broker: ArtemisEndpoints, inherited = {}) {
  const hand = byHand(broker);
  const config = await configFor(broker);
  const away = await gatewayForTest(config);
  const source = await newQueue(broker);
  const name = await away.installTap(source);
  const { address, counter, queue } = namesOf(await away.tap(name));
  await away.stop();
  await hand.destroyDivert(`${address}.c`);
  await hand.deleteAddress(counter);
  await hand.removeRoles(counter);
  await hand.removeSettings(counter);
  const { defaultGroupBuckets, defaultLastValueKey, ...settings } = await hand.settings(address);
  await hand.addSettings(address, { ...settings, ...inherited });
  await exec(broker, `updateQueue(${S})`, JSON.stringify({ name: queue, address, 'group-buckets': -1 }));
  await withoutCounting(config);
  await sendNumbers(broker, source, 1, 5);
  return { config, source, name, address, counter, queue };
}

/** The stored checkpoint has to be one that never saw the counting divert. */
async function withoutCounting({ store }) {
  const sql = postgres(store.url);
  await sql`update tapline.checkpoints
    set state = (state - 'bypass' - 'untapped') #- '{counts,skipped}' #- '{continuity,filters,2}'`;
  await sql.end();
}

async function allOf(gateway, name: string) {
  const watch = await gateway.watch(name);
  await gateway.removeTap(name);
  await expect.poll(() => watch.stream.isDone).toBe(true);
  return { texts: watch.texts(), gaps: watch.gaps().map(({ reason }) => reason) };
}

test.each(ARTEMIS_VERSIONS)('on Artemis %s a tap gains its counting objects with no loss or gap', async (version) => {
  const broker = await sharedArtemis(version);
  const tap = await earlierTap(broker);
  const gateway = await gatewayForTest(tap.config);
  await sendNumbers(broker, tap.source, 6, 500);
  await expect.poll(() => read(broker, 'DivertNames')).toContain(`${tap.address}.c`);
  expect(await allOf(gateway, tap.name)).toEqual({ texts: numbers(1, 500), gaps: [] });
});

describe('on Artemis 2.40.0 with a retroactive address', () => {
  let broker: ArtemisServer;
  beforeAll(async () => {
    broker = await startArtemis({ version: '2.40.0' });
  });
  afterAll(() => broker?.destroy());

  async function waiting(tap) {
    const hand = byHand(broker);
    await hand.addSettings('past', { retroactiveMessageCount: 5 });
    await newQueue(broker, 'past');
    onTestFinished(() => hand.deleteAddress('past'));
    const settings = () => Promise.all([tap.address, tap.counter].map(hand.settings));
    const before = await settings();
    const gateway = await gatewayForTest(tap.config);
    await expect
      .poll(async () => (await gateway.tap(tap.name)).status)
      .toEqual({ state: 'DEGRADED', detail: expect.stringContaining('MAY_DEADLOCK') });
    expect(await settings()).toEqual(before);
    const accept = () => gateway.installTap(tap.source, { name: tap.name, acceptHazards: ['MAY_DEADLOCK'] });
    const diverts = async () => (await read(broker, 'DivertNames')).filter((name) => name.startsWith(tap.address));
    return { gateway, accept, diverts };
  }

  test('a tap goes on capturing, and its settings wait for acceptance', async () => {
    const tap = await earlierTap(broker);
    const { gateway, accept, diverts } = await waiting(tap);
    await sendNumbers(broker, tap.source, 6, 10);
    expect(await read(broker, 'AddressNames')).not.toContain(tap.counter);
    expect(await diverts()).toHaveLength(2);
    expect(await gateway.tryInstallTap(tap.source, { name: tap.name })).toMatchObject({
      code: 'CONFIRMATION_REQUIRED',
    });

    await accept();
    expect(await diverts()).toHaveLength(3);
    expect(await allOf(gateway, tap.name)).toEqual({ texts: numbers(1, 10), gaps: [] });
  });

  test('a buffer that is made anew meanwhile takes no last-value key from them', async () => {
    const tap = await earlierTap(broker, { defaultLastValueKey: 'key' });
    await byHand(broker).destroyQueue(tap.queue);
    await exec(broker, `createQueue(${S})`, JSON.stringify({ name: tap.queue, address: tap.address }));
    const key = () => readQueue(broker, tap.address, tap.queue, 'LastValueKey');
    expect(await key()).toBe('key');
    await waiting(tap);
    expect(await key()).toBeFalsy();
  });

  test('a buffer that has lost its settings is emptied but not fed, since it could block a producer', async () => {
    const tap = await earlierTap(broker);
    await byHand(broker).removeSettings(tap.address);
    const { gateway, accept, diverts } = await waiting(tap);
    expect(await diverts()).toEqual([]);

    await accept();
    await sendNumbers(broker, tap.source, 6, 10);
    const { texts, gaps } = await allOf(gateway, tap.name);
    expect([texts, new Set(gaps)]).toEqual([numbers(1, 10), new Set(['TAP_ABSENT'])]);
  });
});
