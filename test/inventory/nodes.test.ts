import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { startArtemis } from '../../src/sandbox/artemis.ts';
import { operations } from '../operate/support.ts';
import { brokerEntry, configFor, gatewayForTest, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, type ArtemisEndpoints, bothSharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, newQueue, sendNumbers } from '../support/traffic.ts';
import { ask, type CountingProxy, codesIn, countingProxy, see } from './support.ts';

// The two shared brokers, one of each version, stand as the two nodes of one broker.

const both = uniqueName('both');
const [onlyOld, onlyNew] = [`${both}.old`, `${both}.new`];
const QUEUES = `queues(filter: { nameStartsWith: "${both}" }) {
  unreadNodes nodes { name nodes differingNodes unreadNodes messageCount perNode { node messageCount } }
}`;

let brokers: ArtemisEndpoints[];
let proxies: CountingProxy[];
let gateway: TestGateway;
beforeAll(async () => {
  brokers = await bothSharedArtemis();
  // One broker has one login, so each proxy signs in with its own broker's.
  proxies = await Promise.all(brokers.map(countingProxy));
  for (const [index, broker] of brokers.entries()) {
    await newQueue(broker, both);
    await newQueue(broker, [onlyOld, onlyNew][index]);
    await sendNumbers(broker, both, 1, 2 + index);
    await byHand(broker).addSettings(both, { maxDeliveryAttempts: 5 + index });
    const divert = { address: onlyOld, 'forwarding-address': onlyNew };
    await byHand(broker).createDivert({ ...divert, name: `${both}.alike` });
    await byHand(broker).createDivert({ ...divert, name: `${both}.unlike`, 'filter-string': `n = ${index}` });
  }
  const nodes = ['old', 'new'].map((name, index) => ({
    name,
    management: proxies[index].managementUrl,
    amqp: brokers[index].amqpUrl,
  }));
  gateway = await startTestGateway(await configFor(brokers[0], { brokers: [brokerEntry(brokers[0], { nodes })] }));
});
beforeEach(() => {
  for (const proxy of proxies) proxy.drops = () => false;
});
afterAll(async () => {
  await gateway?.stop();
  for (const proxy of proxies) proxy.close();
  for (const broker of brokers)
    for (const end of ['alike', 'unlike']) await byHand(broker).destroyDivert(`${both}.${end}`);
});

test('an object is one row, with its counters summed and its nodes inside', async () => {
  const { queues } = await see(gateway, QUEUES);
  const perNode = [
    { node: 'old', messageCount: '2' },
    { node: 'new', messageCount: '3' },
  ];
  expect(queues).toMatchObject({
    unreadNodes: [],
    nodes: [
      { name: both, nodes: ['old', 'new'], differingNodes: [], messageCount: '5', perNode },
      { name: onlyNew, nodes: ['new'] },
      { name: onlyOld, nodes: ['old'] },
    ],
  });
});

test('a divert that differs between nodes says so; their random routing names do not count', async () => {
  const selection = `diverts(filter: { nameStartsWith: "${both}" }) { nodes { differingNodes perNode { filter } } }`;
  expect((await see(gateway, selection)).diverts.nodes).toEqual([
    { differingNodes: [], perNode: [{ filter: null }, { filter: null }] },
    { differingNodes: ['new'], perNode: [{ filter: 'n = 0' }, { filter: 'n = 1' }] },
  ]);
});

test('settings on which nodes disagree are given for each node, and never for the broker', async () => {
  const settings = (node) =>
    `addressSettings(address: "${both}", node: ${JSON.stringify(node)}) { maxDeliveryAttempts }`;
  const result = await ask(gateway, `all: ${settings(null)} old: ${settings('old')} new: ${settings('new')}`);
  expect(result).toMatchObject({ all: null, old: { maxDeliveryAttempts: 5 }, new: { maxDeliveryAttempts: 6 } });
  expect(codesIn(result)).toEqual(['CONFLICT']);
});

test.each([
  ['is down', () => true],
  ['fails after it was seen active', (bulk) => bulk.some(({ type }) => type === 'exec')],
])('a node that %s is named as unread, and nothing that it may have is called absent', async (_, drops) => {
  proxies[0].drops = drops;
  expect((await see(gateway, QUEUES)).queues).toMatchObject({
    unreadNodes: ['old'],
    nodes: [{ name: both, nodes: ['new'], unreadNodes: ['old'], messageCount: '3' }, { name: onlyNew }],
  });
  const result = await ask(gateway, `queue(name: "${onlyOld}") { name } grants(address: "${both}") { role }`);
  expect(result).toMatchObject({ queue: null, grants: null });
  expect(codesIn(result)).toEqual(['BROKER_UNREACHABLE', 'BROKER_UNREACHABLE']);
  expect((await see(gateway, `grants(address: "${both}", node: "new") { role }`)).grants).toContainEqual({
    role: 'app',
  });
});

test("a queue's messages are worked on one node, which has to be named if there may be a choice", async () => {
  const api = operations(gateway);
  const purge = (queue, node?) => api.run('purgeMessages', { queue, node, all: true });
  const counted = async (node) => (await api.plan('purgeMessages', { queue: both, node, all: true })).messages.count;
  expect(await purge(both)).toMatchObject({ code: 'INVALID_INPUT', field: 'node' });
  expect([await counted('old'), await counted('new')]).toEqual([2, 3]);
  expect(await purge(onlyNew)).toMatchObject({ code: 'CONFIRMATION_REQUIRED' });

  proxies[0].drops = () => true;
  expect(await purge(onlyNew)).toMatchObject({ code: 'BROKER_UNREACHABLE' });
  expect(await purge(onlyNew, 'new')).toMatchObject({ code: 'CONFIRMATION_REQUIRED' });
  expect((await see(gateway, 'consumers { unreadNodes }')).consumers.unreadNodes).toEqual(['old']);
});

test('a broker that cannot be read is null with an error, and the rest of the response stands', async () => {
  for (const proxy of proxies) proxy.drops = () => true;
  const result = await ask(gateway, `name ${QUEUES} diverts { totalCount } address(name: "${both}") { name }`);
  expect(result).toMatchObject({ name: 'main', queues: null, diverts: null, address: null });
  expect(codesIn(result)).toEqual(Array(3).fill('BROKER_UNREACHABLE'));
});

test.runIf(ARTEMIS_VERSIONS.includes('2.40.0'))(
  'a passive backup is neither read nor missed, and alone it is unknown, never empty',
  async () => {
    const policy = '<ha-policy><shared-store><backup/></shared-store></ha-policy>';
    const editBrokerXml = (xml) => xml.replace('</core>', `${policy}</core>`);
    const backup = await startArtemis({ version: '2.40.0', editBrokerXml });
    onTestFinished(backup.destroy);
    const proxy = await countingProxy(backup);
    onTestFinished(proxy.close);
    const nodeAt = (name, { managementUrl }) => ({ name, management: managementUrl, amqp: backup.amqpUrl });
    const gatewayOn = async (...nodes) =>
      gatewayForTest(await configFor(backup, { brokers: [brokerEntry(backup, { nodes })] }));

    const pair = await gatewayOn(nodeAt('backup', proxy), nodeAt('new', proxies[1]));
    expect((await see(pair, QUEUES)).queues).toMatchObject({ unreadNodes: [], nodes: [{ nodes: ['new'] }, {}] });
    expect(JSON.stringify(proxy.bulks)).not.toContain('listQueues');

    const result = await ask(await gatewayOn(nodeAt('backup', proxy)), QUEUES);
    expect([result.queues, codesIn(result)]).toEqual([null, ['BROKER_UNREACHABLE']]);
  },
);

test('a broker that repeats an earlier one is refused', async () => {
  const entries = ['first', 'main'].map((name) => brokerEntry(brokers[1], { name }));
  const result = await ask(await gatewayForTest(await configFor(brokers[1], { brokers: entries })), QUEUES);
  expect([result.queues, codesIn(result)]).toEqual([null, ['REFUSED']]);
});
