import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { type ArtemisServer, startArtemis } from '../../src/sandbox/artemis.ts';
import { sendJava } from '../support/clients/java.ts';
import { read, readQueue } from '../support/clients/management.ts';
import { CONTRACT } from '../support/contract.ts';
import { brokerEntry, configFor, gatewayForTest } from '../support/gateway.ts';
import { codesOf, READY, routingOf } from '../support/routing.ts';
import { ARTEMIS_VERSIONS, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, newQueue, sendNumbers } from '../support/traffic.ts';

const entry = (match, attempts) =>
  `<address-setting match="${match}"><max-delivery-attempts>${attempts}</max-delivery-attempts></address-setting>`;
const withEntry = (match, attempts) => (xml) => xml.replace('</address-settings>', `${entry(match, attempts)}$&`);
// Only the tests reload, so that none is overtaken by the broker's own file watcher.
const unwatched = (xml) =>
  xml.replace('</core>', '<configuration-file-refresh-period>-1</configuration-file-refresh-period>$&');

describe.each(ARTEMIS_VERSIONS)('diverts and settings on a private Artemis %s', (version) => {
  let broker: ArtemisServer;
  let hand: ReturnType<typeof byHand>;
  beforeAll(async () => {
    broker = await startArtemis({ version, editBrokerXml: (xml) => withEntry('filed', 5)(unwatched(xml)) });
    hand = byHand(broker);
  });
  afterAll(() => broker?.destroy());

  const attemptsOf = async (address) => (await hand.settings(address)).maxDeliveryAttempts;

  test('they survive a restart as ours, changed or not; removed, they are gone after the next', async () => {
    const gateway = await gatewayForTest(await configFor(broker));
    const api = routingOf(gateway);
    const [source, first, second] = [await newQueue(broker), await newQueue(broker), await newQueue(broker)];
    const before = [await hand.settings('orders.eu'), await hand.roles('billing.eu')];
    await hand.createDivert({ name: 'theirs', address: first, 'forwarding-address': second, 'filter-string': 'a = 1' });

    const divert = { name: 'ours', address: source, forwardingAddress: first, filter: 'a = 1' };
    await api.installDivert(divert);
    expect(await api.installDivert({ ...divert, forwardingAddress: second, filter: null })).toMatchObject(READY);
    await api.installAddressSetting({ match: 'orders.#', values: { maxDeliveryAttempts: 3 } });
    const security = {
      match: 'billing.#',
      grants: [
        { role: 'ops', permissions: ['SEND', 'VIEW'] },
        { role: 'ops-admin', permissions: ['MANAGE', 'CREATE_ADDRESS', 'CONSUME', 'BROWSE', 'EDIT'] },
      ],
    };
    const refusal = await api.installSecuritySetting({ ...security, acceptHazards: ['LOCKS_OUT_ROLES'] });
    expect(refusal.message).toContain('also grants: "ops" (MANAGE, CREATE_ADDRESS).');
    await api.installSecuritySetting({ ...security, acceptHazards: ['LOCKS_OUT_ROLES', 'GRANT_WIDENED'] });
    const owned = await api.owned();
    expect(owned).toMatchObject([READY.resource, READY.resource, READY.resource]);

    await broker.stop();
    await expect
      .poll(async () => (await api.owned()).map(({ status }) => status.state))
      .toEqual(Array(3).fill('DEGRADED'));
    expect(await api.installDivert({ ...divert, name: 'unwritten' })).toMatchObject({ code: 'BROKER_UNREACHABLE' });
    await broker.start();
    await expect.poll(api.owned).toEqual(owned);
    expect((await gateway.data(CONTRACT.Routing, { broker: 'main' })).broker.diverts.nodes).toMatchObject([
      { name: 'ours', forwardingAddress: second, filter: null, ownership: { installedBy: 'local' } },
      { name: 'theirs', ownership: null },
    ]);
    await sendNumbers(broker, source, 1, 2);
    await expect.poll(() => readQueue(broker, second, second, 'MessageCount')).toBe(2);
    expect(await attemptsOf('orders.eu')).toBe(3);
    expect(await hand.roles('billing.eu')).toMatchObject([
      { name: 'ops', send: true, consume: false, browse: false, view: false, manage: true, createAddress: true },
      { name: 'ops-admin', send: false, edit: false },
    ]);

    await api.removeDivert({ name: 'ours' });
    await api.removeAddressSetting({ match: 'orders.#' });
    await broker.stop();
    expect(await api.removeSecuritySetting({ match: 'billing.#' })).toMatchObject({
      removed: [],
      pending: { length: 1 },
    });
    expect(await api.owned()).toMatchObject([{ status: { state: 'REMOVING' } }]);
    await broker.start();
    await expect.poll(api.owned).toEqual([]);
    await hand.reload();
    expect(await read(broker, 'DivertNames')).toEqual(['theirs']);
    expect([await hand.settings('orders.eu'), await hand.roles('billing.eu')]).toEqual(before);
  }, 180_000);

  test("the removal of a setting that masks the file's says that its values are still live, and ends", async () => {
    const api = routingOf(await gatewayForTest(await configFor(broker)));
    expect(await api.installAddressSetting({ match: 'filed', values: { maxDeliveryAttempts: 3 } })).toMatchObject(
      READY,
    );
    const removal = await api.removeAddressSetting({ match: 'filed' });
    expect([codesOf(removal), removal.pending, await api.owned()]).toEqual([['NOTICE STILL_LIVE'], [], []]);
    expect(await attemptsOf('filed')).toBe(3);
    await hand.reload();
    expect(await attemptsOf('filed')).toBe(5);
  });

  test('release clears a runtime entry only once the broker has loaded a file that holds it', async () => {
    const api = routingOf(await gatewayForTest(await configFor(broker)));
    await api.installAddressSetting({ match: 'moved', values: { maxDeliveryAttempts: 3 } });
    const input = (attempts) => ({ kind: 'ADDRESS_SETTING', name: 'moved', brokerXml: entry('moved', attempts) });

    expect(await api.release(input(4))).toMatchObject({
      code: 'REFUSED',
      message: expect.stringContaining('does not hold'),
    });
    expect(await api.release(input(3))).toMatchObject({
      code: 'REFUSED',
      message: expect.stringContaining('not loaded'),
    });
    expect([await attemptsOf('moved'), await api.owned()]).toMatchObject([3, [READY.resource]]);

    await broker.editBrokerXml(withEntry('moved', 3));
    await hand.reload();
    expect((await api.plan('release', input(3))).steps).toEqual(['Remove address setting moved on node primary']);
    expect(await api.release(input(3))).toEqual({ runtimeEntryCleared: true });
    expect([await attemptsOf('moved'), await api.owned()]).toEqual([3, []]);

    await broker.editBrokerXml((xml) => xml.replace(entry('moved', 3), entry('moved', 7)));
    await hand.reload();
    expect(await attemptsOf('moved')).toBe(7);
  });

  test('a missing target fails producers just where the plan calls it harmful', async () => {
    const api = routingOf(await gatewayForTest(await configFor(broker)));
    await hand.addSettings('missing.#', { autoCreateAddresses: true, autoCreateQueues: true });
    const grants = [{ role: 'amq', permissions: ['SEND'] }];
    await api.installSecuritySetting({ match: 'missing.#', grants, acceptHazards: ['LOCKS_OUT_ROLES'] });
    const send = async (routingType, acceptHazards) => {
      const address = await newQueue(broker);
      const divert = { name: uniqueName('divert'), address, forwardingAddress: 'missing.target', routingType };
      expect(await api.installDivert({ ...divert, acceptHazards })).toMatchObject(READY);
      return sendJava(broker, [{ client: 'core-jms', address, messages: [{ text: '1' }] }]);
    };
    await send('STRIP', []);
    await expect(send('ANYCAST', ['TARGET_MISSING'])).rejects.toThrow(/AMQ229\d+/);
  });

  test('where a retroactive address can deadlock the broker, a tap or setting needs acceptance', async () => {
    const gateway = await gatewayForTest(await configFor(broker));
    await hand.addSettings('past', { retroactiveMessageCount: 5 });
    await newQueue(broker, 'past');
    onTestFinished(() => hand.deleteAddress('past'));
    const { plan } = routingOf(gateway);
    const plans = [
      plan('installTap', gateway.tapInput('A')),
      plan('installAddressSetting', { match: 'A', values: { expiryDelay: 1 } }),
    ];
    const isWarned = (await Promise.all(plans)).map((each) => codesOf(each).includes('HARMFUL MAY_DEADLOCK'));
    expect(isWarned).toEqual(Array(2).fill(version !== '2.57.0'));
  });

  test("on a node that joins later, somebody's divert of our name is neither changed nor removed", async () => {
    const other = await sharedArtemis(version);
    const nodeOf = (name, { managementUrl, amqpUrl }) => ({ name, management: managementUrl, amqp: amqpUrl });
    const config = await configFor(broker);
    const alone = await gatewayForTest(config);
    const divert = { name: uniqueName('divert'), address: 'A', forwardingAddress: 'B', onDrift: 'REPAIR' };
    const free = { ...divert, name: uniqueName('divert'), address: uniqueName('free') };
    for (const each of [divert, free]) await routingOf(alone).installDivert(each);
    await alone.stop();
    await byHand(other).createDivert({ name: divert.name, address: divert.name, 'forwarding-address': 'C' });
    onTestFinished(() => byHand(other).destroyDivert(divert.name));

    const brokers = [brokerEntry(other, { nodes: [nodeOf('joined', other)] })];
    const api = routingOf(await gatewayForTest({ ...config, brokers }));
    await expect
      .poll(() => api.statusOf(divert.name))
      .toMatchObject({
        state: 'DEGRADED',
        hazards: expect.arrayContaining([expect.objectContaining({ code: 'NAME_TAKEN' })]),
      });
    await expect.poll(() => read(other, 'DivertNames')).toContain(free.name);
    for (const { name } of [divert, free]) await api.removeDivert({ name });
    const names = await read(other, 'DivertNames');
    expect([names.includes(divert.name), names.includes(free.name)]).toEqual([true, false]);
  });
});

test('a broker without persistence is reported as such, and what it loses at a reload is drift', async () => {
  const broker = await startArtemis({
    version: '2.57.0',
    editBrokerXml: (xml) => xml.replace('<persistence-enabled>true', '<persistence-enabled>false'),
  });
  onTestFinished(() => broker.destroy());
  const api = routingOf(await gatewayForTest(await configFor(broker)));
  const installed = await api.installAddressSetting({ match: 'orders', values: { maxDeliveryAttempts: 3 } });
  expect(codesOf(installed)).toContain('NOTICE NO_PERSISTENCE');
  expect(installed.resource.driftNotice).toContain('without persistence');
  await byHand(broker).reload();
  await expect.poll(() => api.statusOf('orders')).toMatchObject({ state: 'DEGRADED', drift: [{ actual: null }] });
});
