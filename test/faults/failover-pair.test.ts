import { expect, onTestFinished, test } from 'vitest';
import { readBroker } from '../../src/sandbox/artemis.ts';
import { startArtemisPair } from '../../src/sandbox/artemis-topologies.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { read } from '../support/clients/management.ts';
import { brokerEntry, configFor, gatewayForTest } from '../support/gateway.ts';
import { READY, routingOf } from '../support/routing.ts';
import { byHand, namesOf, newQueue } from '../support/traffic.ts';
import {
  activeOn,
  brokerOf,
  capturing,
  nodeEntry,
  numberedTraffic,
  numberOf,
  PATIENTLY,
  repeats,
  statusOf,
  unaccounted,
  ARTEMIS_VERSION as version,
  wireTo,
} from './failover-support.ts';

const UNTOUCHED = { state: 'READY', detail: null, drift: [], lastRepair: null };
const isDurable = (number) => number % 2 === 1;
const gatewayOn = async (server, nodes) =>
  gatewayForTest(await configFor(server, { brokers: [brokerEntry(server, { nodes })] }));
const untilActive = (server) => expect.poll(() => readBroker(server, ['Active']), PATIENTLY).toEqual({ Active: true });

/** Everything under Tapline's prefix that the server lists. */
async function tapObjectsOn(server) {
  const names = await Promise.all(['AddressNames', 'QueueNames', 'DivertNames'].map((list) => read(server, list)));
  return names.flat().filter((name) => name.startsWith('tapline.'));
}

/** A producer that tries the other half after each failure. */
function trafficTo({ primary, backup }, address) {
  const servers = [primary, backup];
  return numberedTraffic((number) =>
    sendAmqp(servers[0], address, [{ body: `${number}`, durable: isDurable(number) }]).catch((error) => {
      servers.reverse();
      throw error;
    }),
  );
}

test.each(['replication', 'shared-store'])('capture follows a %s pair through a failover and back', async (policy) => {
  const pair = await startArtemisPair({ version, policy });
  onTestFinished(pair.destroy);
  const { primary, backup } = pair;
  const wire = await wireTo(backup.managementUrl);
  const gateway = await gatewayOn(primary, [
    nodeEntry('backup', backup, { management: wire.url }),
    nodeEntry('primary', primary),
  ]);
  const api = routingOf(gateway);
  const [orders, audit] = [await newQueue(primary), await newQueue(primary)];
  await expect.poll(() => brokerOf(gateway)).toMatchObject({ health: { state: 'UP' } });
  expect(await activeOn(gateway)).toEqual(['primary']);

  // One tap reaches the backup as it is made, the other when the backup catches up.
  const tap = await gateway.installTap(orders);
  await backup.kill();
  const passing = await gateway.installTap(orders);
  await backup.start();
  await pair.inSync();
  expect(await api.installDivert({ name: 'audit', address: orders, forwardingAddress: audit })).toMatchObject(READY);
  expect(await api.installAddressSetting({ match: 'eu.#', values: { maxDeliveryAttempts: 3 } })).toMatchObject(READY);
  const grants = [{ role: 'ops', permissions: ['SEND'] }];
  expect(await api.installSecuritySetting({ match: 'eu.#', grants, acceptHazards: ['LOCKS_OUT_ROLES'] })).toMatchObject(
    READY,
  );
  const histories = await Promise.all((await api.owned()).map(({ name }) => api.watchStatus(name)));
  const { address } = namesOf(await gateway.tap(tap));
  const guardsOn = async (server) => [await byHand(server).settings(address), await byHand(server).roles(address)];
  const guards = await guardsOn(primary);
  const [watch, passingWatch] = [await gateway.watch(tap), await gateway.watch(passing)];
  const traffic = trafficTo(pair, orders);
  await traffic.flow();
  await capturing(traffic, watch);
  expect(await watch.settledGaps()).toEqual([]);
  expect(wire.sent()).toContain('"Active"');
  expect(wire.sent()).not.toContain('"exec"');

  async function settlesOn(node) {
    await expect.poll(() => activeOn(gateway), PATIENTLY).toEqual([node]);
    await capturing(traffic, watch);
    expect(watch.messages().at(-1).node).toBe(node);
    const statuses = () => Promise.all([tap, 'audit'].map(api.statusOf));
    await expect.poll(statuses).toMatchObject([UNTOUCHED, UNTOUCHED]);
    await expect.poll(() => api.owned('eu.#')).toMatchObject([{ status: UNTOUCHED }, { status: UNTOUCHED }]);
  }

  await traffic.through(() => primary.kill().then(() => untilActive(backup)));
  await settlesOn('backup');
  expect(await guardsOn(backup)).toEqual(guards);
  await expect
    .poll(async () => (await brokerOf(gateway)).health)
    .toMatchObject({
      state: 'DEGRADED',
      detail: expect.stringContaining('Node primary'),
    });

  await capturing(traffic, passingWatch);
  const beforeRemoval = [...traffic.accepted];
  await gateway.removeTap(passing);
  await expect.poll(() => gateway.stateOf(passing)).toBe('STOPPED');
  await expect.poll(() => passingWatch.stream.isDone).toBe(true);
  expect(unaccounted(beforeRemoval, passingWatch)).toEqual([]);
  await gateway.removeTap(passing, { deleteMessages: true });

  await traffic.through(() => primary.start().then(pair.inSync));
  await settlesOn('primary');
  expect(await guardsOn(primary)).toEqual(guards);
  expect((await tapObjectsOn(primary)).filter((name) => !name.startsWith(address))).toEqual([]);

  await traffic.stop();
  const missing = () => {
    const captured = new Set(watch.messages().map(numberOf));
    return traffic.accepted.filter(({ number }) => isDurable(number) && !captured.has(number));
  };
  await expect.poll(missing).toEqual([]);
  await expect.poll(() => unaccounted(traffic.accepted, watch)).toEqual([]);
  expect(repeats(watch)).toEqual([]);
  expect(
    (await watch.settledGaps()).filter(({ reason }) => reason === 'BROKER_RESTART').map(({ node }) => node),
  ).toEqual(['backup', 'primary']);
  expect(traffic.failed.filter(({ isDisturbed, cause }) => !isDisturbed || cause.includes('tapline'))).toEqual([]);
  expect(
    histories.flatMap((history) => history()).filter(({ drift, lastRepair }) => drift.length > 0 || lastRepair),
  ).toEqual([]);
});

test('an unlisted backup is a notice, and a split brain is reported while both halves are captured', async () => {
  // A primary that does not look for its backup becomes active beside it.
  const editBrokerXml = (xml) => xml.replace('<check-for-active-server>true', '<check-for-active-server>false');
  const pair = await startArtemisPair({ version, policy: 'replication', editBrokerXml });
  onTestFinished(pair.destroy);
  const { primary, backup } = pair;
  const orders = await newQueue(primary);

  const halfBlind = await gatewayOn(primary, [nodeEntry('primary', primary)]);
  const hazards = async () => (await routingOf(halfBlind).plan('installTap', halfBlind.tapInput(orders))).hazards;
  await expect.poll(hazards).toContainEqual({
    code: 'UNLISTED_NODE',
    severity: 'NOTICE',
    message: expect.stringContaining(`:${pair.clusterPorts.backup}`),
  });
  await halfBlind.stop();

  const gateway = await gatewayOn(primary, [nodeEntry('primary', primary), nodeEntry('backup', backup)]);
  const tap = await gateway.installTap(orders);
  expect((await statusOf(gateway, tap)).hazards.map(({ code }) => code)).not.toContain('UNLISTED_NODE');
  const watch = await gateway.watch(tap);
  await primary.kill();
  await untilActive(backup);
  await primary.start();
  await expect
    .poll(async () => (await brokerOf(gateway)).health)
    .toEqual({ state: 'DEGRADED', detail: expect.stringContaining('split brain') });
  await sendAmqp(primary, orders, [{ body: '1', durable: true }]);
  await sendAmqp(backup, orders, [{ body: '2', durable: true }]);
  await expect
    .poll(() =>
      watch
        .messages()
        .map(({ node, body }) => `${body.text} ${node}`)
        .sort(),
    )
    .toEqual(['1 primary', '2 backup']);
});
