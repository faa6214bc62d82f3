import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { productionOn } from '../rabbitmq/tap-support.ts';
import { brokerEntry, clientOf, configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { rabbitEntry } from '../support/rabbitmq.ts';
import { READY, routingOf } from '../support/routing.ts';
import { type ArtemisEndpoints, sharedArtemis, sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { byHand, newQueue } from '../support/traffic.ts';

const SEARCH = `query ($broker: String = "main", $adoptable: Boolean, $kind: ResourceKind, $search: String, $first: Int, $after: String) {
  found: brokerResources(broker: $broker, adoptable: $adoptable, kind: $kind, search: $search, first: $first, after: $after) {
    totalCount unreadNodes pageInfo { endCursor hasNextPage } nodes { kind name installInput ownership { generation installInput } } } }`;
const WITHIN = uniqueName('within');
const GRANTS = {
  operator: { role: 'operator' },
  viewer: { role: 'viewer' },
  narrow: { role: 'operator', addresses: [`${WITHIN}.#`] },
};
const tokenOf = (who) => `${who}-0123456789abcdef0123456789abcdef`;

let artemis: ArtemisEndpoints;
let gateway: TestGateway;
const as = (who) => clientOf(gateway.url, tokenOf(who));
const search = async (variables, who = 'operator') => (await as(who).data(SEARCH, variables)).found;
const namesOf = ({ nodes }) => nodes.map(({ kind, name }) => `${kind} ${name}`);

beforeAll(async () => {
  artemis = await sharedArtemis('2.57.0');
  const tokens = Object.entries(GRANTS).map(([name, grant]) => ({ name, token: tokenOf(name), ...grant }));
  const brokers = [brokerEntry(artemis), rabbitEntry(await sharedRabbitMq(), { name: 'rabbit' })];
  gateway = await startTestGateway(await configFor(artemis, { brokers, auth: { tokens } }));
});
afterAll(() => gateway?.stop());

test("a record's input installs it as it is, and a viewer gets none that may hold a secret", async () => {
  const [api, address] = [routingOf(as('operator')), await newQueue(artemis)];
  const className = 'org.apache.activemq.artemis.core.server.transformer.AddHeadersTransformer';
  const transformer = { className, properties: [{ name: 'key', value: 'hush' }] };
  const divert = { name: uniqueName('divert'), address, forwardingAddress: await newQueue(artemis), transformer };
  const setting = {
    match: address,
    values: { pageLimitMessages: '9007199254740993' },
    onDrift: 'REPAIR',
    reason: 'why',
  };
  expect(await api.installDivert(divert)).toMatchObject(READY);
  onTestFinished(() => api.removeDivert({ name: divert.name }));
  expect(await api.installAddressSetting(setting)).toMatchObject(READY);
  onTestFinished(() => api.removeAddressSetting({ match: address }));

  const inputsFor = async (who) =>
    (await search({ search: address.toUpperCase() }, who)).nodes.map(({ installInput, ownership }) => {
      expect(ownership.installInput).toEqual(installInput);
      return installInput;
    });
  const inputs = await inputsFor('operator');
  expect(inputs).toEqual([setting, divert].map((input) => ({ broker: 'main', ...input })));
  expect(await api.installAddressSetting(inputs[0])).toMatchObject({ resource: { generation: 1 } });
  expect(await api.installDivert(inputs[1])).toMatchObject({ resource: { generation: 1 } });
  expect(await inputsFor('viewer')).toEqual([inputs[0], null]);

  await api.release({ kind: 'DIVERT', name: divert.name });
  const adoptable = { adoptable: true, kind: 'DIVERT', search: address };
  expect((await search(adoptable, 'viewer')).nodes).toMatchObject([{ name: divert.name, installInput: null }]);
  expect(await api.adoptResource({ kind: 'DIVERT', name: divert.name })).toMatchObject(READY);
  expect(await inputsFor('operator')).toEqual(inputs);
});

test('what could be adopted is paged, and a narrowed grant sees and adopts only its own', async () => {
  const [inside, outside] = [await newQueue(artemis, `${WITHIN}.a`), await newQueue(artemis, `not-${WITHIN}`)];
  const divert = { name: `leaves-${WITHIN}`, address: inside, 'forwarding-address': outside };
  await byHand(artemis).createDivert(divert);
  onTestFinished(() => byHand(artemis).destroyDivert(divert.name));
  const asked = { adoptable: true, search: WITHIN, first: 3 };
  const first = await search(asked);
  expect(first).toMatchObject({ totalCount: 5, unreadNodes: [], pageInfo: { hasNextPage: true } });
  expect([...namesOf(first), ...namesOf(await search({ ...asked, after: first.pageInfo.endCursor }))]).toEqual([
    ...['ADDRESS', 'ARTEMIS_QUEUE'].flatMap((kind) => [`${kind} ${outside}`, `${kind} ${inside}`]),
    `DIVERT ${divert.name}`,
  ]);

  const narrow = routingOf(as('narrow'));
  expect(namesOf(await search(asked, 'narrow'))).toEqual([`ADDRESS ${inside}`, `ARTEMIS_QUEUE ${inside}`]);
  for (const [kind, name] of Object.entries({ ARTEMIS_QUEUE: outside, ADDRESS: outside, DIVERT: divert.name }))
    expect(await narrow.adoptResource({ kind, name })).toMatchObject({ code: 'NOT_FOUND' });
  for (const kind of ['ADDRESS', 'ARTEMIS_QUEUE']) {
    expect(await narrow.adoptResource({ kind, name: inside })).toMatchObject(READY);
    expect(await narrow.adoptResource({ kind, name: inside })).toMatchObject({ code: 'CONFLICT' });
  }
  expect(await routingOf(as('operator')).adoptResource({ kind: 'DIVERT', name: divert.name })).toMatchObject(READY);
  expect((await search(asked, 'narrow')).totalCount).toBe(0);
  expect((await search({ search: WITHIN }, 'narrow')).totalCount).toBe(2);
});

test('every kind on RabbitMQ is adopted without a change, and what no spec describes is not', async () => {
  const { vhost, hand, channel, declare } = await productionOn(await sharedRabbitMq());
  await declare('orders', 'topic', ['eu.#'], { alternateExchange: 'amq.fanout' });
  await channel.bindExchange('amq.fanout', 'orders', 'a/b', { size: 5, text: '5' });
  await channel.assertQueue('nested', { arguments: { table: { a: 1 } } });
  await hand.put(['policies', vhost, 'cap'], { pattern: '^orders', definition: { 'max-length': 9 } });
  const read = () =>
    Promise.all(
      ['exchanges', 'queues', 'bindings', 'policies'].map((list) =>
        hand.get([list, vhost], '?columns=name,type,durable,arguments,source,destination,routing_key,definition'),
      ),
    );
  const before = await read();

  const api = routingOf(as('operator'));
  const { nodes } = await search({ broker: 'rabbit', adoptable: true, search: vhost });
  expect(nodes.map(({ kind }) => kind).join(' ')).toBe('EXCHANGE EXCHANGE_BINDING POLICY QUEUE_BINDING RABBITMQ_QUEUE');
  for (const { kind, name } of nodes) {
    expect(await api.plan('adoptResource', { broker: 'rabbit', kind, name })).toMatchObject({ steps: [] });
    expect(await api.adoptResource({ broker: 'rabbit', kind, name })).toMatchObject(READY);
  }
  const nested = { broker: 'rabbit', kind: 'RABBITMQ_QUEUE', name: nodes[4].name.replace(/orders$/, 'nested') };
  expect(await api.adoptResource(nested)).toMatchObject({ code: 'NOT_FOUND' });
  expect(await read()).toEqual(before);
});
