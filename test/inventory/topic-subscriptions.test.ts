import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { Fleet } from '../../src/port/fleet.ts';
import { openStore } from '../../src/store/store.ts';
import { artemisBroker } from '../../src/vendors/artemis/broker.ts';
import { SubscriptionRemoval } from '../../src/vendors/artemis/inventory/subscription-removal.ts';
import { trailForTest } from '../audit/support.ts';
import { read } from '../support/clients/management.ts';
import { silentLogger } from '../support/engines.ts';
import { brokerEntry, configFor, gatewayForTest, startTestGateway, type TestGateway } from '../support/gateway.ts';
import {
  ARTEMIS_VERSIONS,
  type ArtemisEndpoints,
  bothSharedArtemis,
  sharedArtemis,
  uniqueName,
} from '../support/servers.ts';
import { byHand } from '../support/traffic.ts';
import { amqpSubscriber, leaveJmsSubscriptions, leaveMqttSubscription, publish } from './subscribers.ts';
import { ask, type CountingProxy, codesIn, countingProxy, createQueue, namesIn, S, see } from './support.ts';

const MULTICAST = { 'routing-type': 'MULTICAST' };
/** Only queries look. */
const AT_REST = { reconcileInterval: '1h' };
const REMOVE = `mutation ($input: RemoveTopicSubscriptionInput!) { removeTopicSubscription(input: $input) {
  ... on RemoveTopicSubscriptionSuccess { name nodes messageCount hazards { code } }
  ... on Failure { code message hazards { code } }
} }`;

const listing = (name, fields) =>
  `topicSubscriptions(filter: { nameStartsWith: ${JSON.stringify(name)} }) { nodes { ${fields} } }`;
const rowOf = async (gateway, { name }, fields) =>
  (await see(gateway, listing(name, fields))).topicSubscriptions.nodes[0];
const sinceOf = async (gateway, subscriber) => (await rowOf(gateway, subscriber, 'unattendedSince')).unattendedSince;
const remove = async (gateway, name, acceptHazards = ['MESSAGES_LOST']) =>
  (await gateway.data(REMOVE, { input: { broker: 'main', name, acceptHazards } })).removeTopicSubscription;

async function abandoned(broker, ...names) {
  const subscriber = amqpSubscriber(broker, ...names);
  await subscriber.visit();
  return subscriber;
}

describe.each(ARTEMIS_VERSIONS)('Artemis %s', (version) => {
  let broker: ArtemisEndpoints;
  let proxy: CountingProxy;
  let gateway: TestGateway;
  beforeAll(async () => {
    broker = await sharedArtemis(version);
    proxy = await countingProxy(broker);
    gateway = await startTestGateway(await configFor({ ...broker, ...proxy }, AT_REST));
  });
  beforeEach(() => void Object.assign(proxy, { drops: () => false, rewrite: String }));
  afterAll(async () => {
    await gateway?.stop();
    proxy?.close();
  });

  test("each client's subscription is listed with its backlog, and its owner where the name tells", async () => {
    const word = uniqueName('w');
    const topic = `${word}.news`;
    await leaveJmsSubscriptions(broker, topic, word);
    await leaveMqttSubscription(broker, topic, `${word}-mqtt.id`);
    await publish(broker, topic, 3);
    proxy.bulks.length = 0;
    const { topicSubscriptions } = await see(
      gateway,
      `topicSubscriptions(filter: { address: "${topic}" }) {
        nodes { clientId subscriptionName addressName user messageCount consumerCount sizeBytes configurationManaged }
      }`,
    );
    expect(proxy.bulks.filter((bulk) => JSON.stringify(bulk).includes('PersistentSize'))).toHaveLength(1);
    expect(topicSubscriptions.nodes.map(({ clientId, subscriptionName }) => [clientId, subscriptionName])).toEqual([
      [`${word}-core.id`, 's.n\\'],
      [null, `${word}-core.shared`],
      [`${word}-mqtt.id`, null],
      [null, null],
      [`${word}-qpid`, 'plain'],
      [null, `${word}-qpid.shared`],
    ]);
    for (const { sizeBytes, ...row } of topicSubscriptions.nodes) {
      expect(row).toMatchObject({ addressName: topic, user: 'app', messageCount: '3', consumerCount: '0' });
      expect([Number(sizeBytes) > 0, row.configurationManaged]).toEqual([true, false]);
    }
  });

  test('other queues are neither listed nor removed', async () => {
    const word = uniqueName('w');
    const others = {
      [`${word}.anycast`]: {},
      [`${word}.volatile`]: { ...MULTICAST, durable: false },
      [`${word}.internal`]: { ...MULTICAST, internal: true },
      [`DLQ.${word}`]: { ...MULTICAST, 'filter-string': `_AMQ_ORIG_ADDRESS = '${word}'` },
      [`tapline.${word}`]: MULTICAST,
    };
    for (const [name, fields] of Object.entries(others)) await createQueue(broker, name, name, fields);
    onTestFinished(() => byHand(broker).deleteAddress(`tapline.${word}`));
    // Such an address could deadlock the shared 2.40.
    const isRetroactive = broker.version === '2.57.0';
    if (isRetroactive) await byHand(broker).addSettings(word, { retroactiveMessageCount: 5 });
    await createQueue(broker, `${word}.sub`, word, MULTICAST);

    const filter = `(filter: { nameContains: "${word}" }) { nodes { name } }`;
    const before = await see(gateway, `queues${filter} topicSubscriptions${filter}`);
    expect(namesIn(before.topicSubscriptions)).toEqual([`${word}.sub`]);
    const rest = namesIn(before.queues).filter((name) => name !== `${word}.sub`);
    expect(rest).toHaveLength(Object.keys(others).length + (isRetroactive ? 2 : 0));
    for (const name of rest) expect(await remove(gateway, name)).toMatchObject({ code: 'REFUSED' });
    expect(await remove(gateway, `${word}::${word}.sub`)).toMatchObject({ code: 'NOT_FOUND' });
    expect(await remove(gateway, '')).toMatchObject({ code: 'INVALID_INPUT' });
    expect((await see(gateway, `queues${filter}`)).queues).toEqual(before.queues);
  });

  test('they are sorted, filtered and paged by size and by how long they have been left', async () => {
    const word = uniqueName('w');
    const [a, b, c] = ['a', 'b', 'c'].map((end) => amqpSubscriber(broker, `${word}.${end}`, `${word}-${end}`));
    await a.attach();
    await c.visit();
    await sinceOf(gateway, c);
    await b.visit();
    await publish(broker, b.topic, 5);
    await publish(broker, c.topic, 1);
    const list = async (args, filter = '') => {
      const field = `topicSubscriptions(${args}, filter: { nameStartsWith: "${word}", ${filter} })`;
      return (await see(gateway, `${field} { nodes { name } pageInfo { endCursor } }`)).topicSubscriptions;
    };
    expect(namesIn(await list('sortBy: SIZE_BYTES, direction: DESC'))).toEqual([b.name, c.name, a.name]);
    const first = await list('sortBy: UNATTENDED_SINCE, first: 1');
    const rest = await list(`sortBy: UNATTENDED_SINCE, after: "${first.pageInfo.endCursor}"`);
    expect([namesIn(first), namesIn(rest)]).toEqual([[c.name], [b.name, a.name]]);
    for (const [filter, expected] of [
      ['unattendedFor: "0s"', [b, c]],
      ['unattendedFor: "1h"', []],
      ['hasConsumers: true', [a]],
      ['minMessageCount: 2', [b]],
      [`clientId: "${word}-c"`, [c]],
    ]) {
      expect(namesIn(await list('first: 9', filter))).toEqual(namesIn({ nodes: expected }));
    }
  });

  test('the time stands while nobody comes or the broker is unread, and starts anew after any sign of use', async () => {
    const subscriber = amqpSubscriber(broker);
    const leave = await subscriber.attach();
    expect(await sinceOf(gateway, subscriber)).toBeNull();
    await leave();
    const left = await sinceOf(gateway, subscriber);
    await publish(broker, subscriber.topic, 2);
    proxy.drops = () => true;
    const unread = await ask(gateway, listing(subscriber.name, 'name'));
    expect([unread.topicSubscriptions, codesIn(unread)]).toEqual([null, ['BROKER_UNREACHABLE']]);
    proxy.drops = () => false;
    expect(await sinceOf(gateway, subscriber)).toBe(left);

    await subscriber.visit();
    expect(Date.parse(await sinceOf(gateway, subscriber))).toBeGreaterThan(Date.parse(left));
    const visited = await sinceOf(gateway, subscriber);
    await byHand(broker).destroyQueue(subscriber.name);
    await subscriber.visit();
    expect(Date.parse(await sinceOf(gateway, subscriber))).toBeGreaterThan(Date.parse(visited));
    await subscriber.attach();
    expect(await sinceOf(gateway, subscriber)).toBeNull();
  });

  test('the gateway looks unasked, reads no sizes for it, and remembers over its restart', async () => {
    const subscriber = await abandoned(broker);
    const config = await configFor({ ...broker, ...proxy }, { reconcileInterval: '50ms' });
    proxy.bulks.length = 0;
    const first = await gatewayForTest(config);
    const store = await openStore(config.store, silentLogger);
    onTestFinished(store.close);
    await expect.poll(async () => (await store.unattended.of('main')).size).toBeGreaterThan(0);
    await first.stop();
    expect(JSON.stringify(proxy.bulks)).not.toContain('ConfigurationManaged');
    const stoppedAt = Date.now();
    const second = await gatewayForTest({ ...config, ...AT_REST });
    expect(Date.parse(await sinceOf(second, subscriber))).toBeLessThan(stoppedAt);
  });

  test('removal is refused with a consumer, needs confirmation without, and leaves the address', async () => {
    const subscriber = amqpSubscriber(broker, uniqueName('t"ö'), uniqueName('c"*ö'));
    const { name, topic } = subscriber;
    const leave = await subscriber.attach();
    const inUse = await remove(gateway, name, ['MESSAGES_LOST', 'HAS_CONSUMER']);
    expect(inUse).toMatchObject({ code: 'REFUSED', message: expect.stringContaining('has 1 consumer,') });
    await leave();
    await publish(broker, topic, 4);
    const message = expect.stringContaining('holds 4 messages');
    expect(await remove(gateway, name, [])).toMatchObject({ code: 'CONFIRMATION_REQUIRED', message });
    const { plan } = await gateway.data(
      'query ($change: ChangeInput!) { plan(change: $change) { steps { action kind name } hazards { message } } }',
      { change: { removeTopicSubscription: { broker: 'main', name } } },
    );
    expect(plan).toEqual({ steps: [{ action: 'REMOVE', kind: 'QUEUE', name }], hazards: [{ message }] });
    expect(await subscriber.attribute('MessageCount')).toBe(4);

    await createQueue(broker, `${topic}.kept`, `${topic}.kept`, { ...MULTICAST, 'configuration-managed': true });
    expect((await remove(gateway, `${topic}.kept`)).hazards).toContainEqual({ code: 'COMES_BACK' });
    expect(await read(broker, 'AddressNames')).toContain(`${topic}.kept`);

    // The broker itself would reap an address that it made, once it has no queue.
    await byHand(broker).addSettings(topic, { autoDeleteAddresses: false });
    const hazards = [{ code: 'MESSAGES_LOST' }];
    expect(await remove(gateway, name)).toEqual({ name, nodes: ['primary'], messageCount: '4', hazards });
    expect(await read(broker, 'QueueNames')).not.toContain(name);
    expect(await read(broker, 'AddressNames')).toContain(topic);
    expect(await remove(gateway, name)).toMatchObject({ code: 'NOT_FOUND' });
  });

  test('the broker refuses if a consumer comes after the check', async () => {
    const subscriber = await abandoned(broker);
    const [settings] = parseConfig({ brokers: [brokerEntry(broker)] }).brokers;
    const real = artemisBroker(settings, { installationId: 'unused', maxBodyBytes: 1, idleAuditMs: 1 });
    onTestFinished(real.close);
    const apply = (node, step) => subscriber.attach().then(() => real.resources.apply(node, step));
    const fleet = new Fleet([{ ...real, resources: { apply } }]);
    const audit = await trailForTest();
    const input = { broker: 'main', name: subscriber.name, acceptHazards: ['MESSAGES_LOST'] };
    await expect(
      new SubscriptionRemoval({ fleet, audit, logger: silentLogger }, input).carryOut({ id: 'local' }),
    ).rejects.toMatchObject({
      code: 'REFUSED',
      message: expect.stringContaining('has consumers'),
    });
    expect(await subscriber.attribute('ConsumerCount')).toBe(1);
  });

  test('a removal that the broker only claims to have made is a failure', async () => {
    const { name } = await abandoned(broker);
    const harmless = { operation: `getRolesAsJSON(${S})`, arguments: [name] };
    proxy.rewrite = (body) =>
      body.includes('destroyQueue') ? JSON.stringify([{ ...JSON.parse(body)[0], ...harmless }]) : body;
    expect(await remove(gateway, name)).toMatchObject({
      code: 'REFUSED',
      message: expect.stringContaining('still has'),
    });
  });
});

test('on several nodes, a consumer on any counts, and an unread one starts no clock and stops a removal', async () => {
  const brokers = await bothSharedArtemis();
  const proxies = await Promise.all(brokers.map(countingProxy));
  for (const proxy of proxies) onTestFinished(proxy.close);
  const nodes = ['old', 'new'].map((name, index) => ({
    name,
    management: proxies[index].managementUrl,
    amqp: brokers[index].amqpUrl,
  }));
  const gateway = await gatewayForTest(
    await configFor(brokers[0], { ...AT_REST, brokers: [brokerEntry(brokers[0], { nodes })] }),
  );
  const names = [uniqueName('topic'), uniqueName('client')];
  const [onOld, onNew] = await Promise.all(brokers.map((broker) => abandoned(broker, ...names)));
  const { name } = onOld;
  const leave = await onNew.attach();
  const row = await rowOf(gateway, onOld, 'nodes differingNodes consumerCount unattendedSince');
  expect(row).toEqual({ nodes: ['old', 'new'], differingNodes: [], consumerCount: '1', unattendedSince: null });
  expect(await remove(gateway, name)).toMatchObject({ code: 'REFUSED' });

  proxies[1].drops = () => true;
  expect(await rowOf(gateway, onOld, 'unreadNodes unattendedSince')).toEqual({
    unreadNodes: ['new'],
    unattendedSince: null,
  });
  expect(await remove(gateway, name)).toMatchObject({ code: 'BROKER_UNREACHABLE' });
  proxies[1].drops = () => false;
  await leave();
  expect(await sinceOf(gateway, onOld)).not.toBeNull();
  expect(await remove(gateway, name)).toMatchObject({ nodes: ['old', 'new'] });
  for (const broker of brokers) expect(await read(broker, 'QueueNames')).not.toContain(name);
});
