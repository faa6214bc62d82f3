import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { OPEN_TO_NARROWED } from '../../src/graphql/access/narrowing.ts';
import { restoresOf, SECRET_KEY } from '../backup/rabbitmq-support.ts';
import { queueApi } from '../queues/api.ts';
import { exec } from '../support/clients/management.ts';
import { brokerEntry, clientOf, configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { request, subscribeWs } from '../support/graphql.ts';
import { rabbitByHand, rabbitEntry } from '../support/rabbitmq.ts';
import { READY, routingOf } from '../support/routing.ts';
import { type ArtemisEndpoints, sharedArtemis, sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { byHand, durableSubscription, newQueue, sendNumbers } from '../support/traffic.ts';
import { spelledOut, sweepQueries } from './narrow-sweep.ts';

// Every name outside the grants has "secret" in it.
const [OURS, SECRET, SHOP, OTHER] = ['billing', 'secret', 'shop', 'secret'].map(uniqueName);
const [IN, OUT, STARVED, TOPIC] = ['in', 'out', 'starved', 'topic'].map((word) => `${OURS}.${word}`);
const GRANTS = {
  root: {},
  billing: { brokers: ['main', 'rabbit'], vhosts: [SHOP], addresses: [`${OURS}.#`] },
  shop: { vhosts: [SHOP] },
};
const tokenOf = (who) => `${who}-0123456789abcdef0123456789abcdef`;
const FOREIGN = [
  { name: `${SECRET}-leaves`, address: OUT, 'forwarding-address': SECRET },
  { name: `${SECRET}-enters`, address: `${SECRET}.topic`, 'forwarding-address': OUT },
  { name: `${SECRET}-both`, address: OUT, 'forwarding-address': `${TOPIC},${SECRET}` },
  { name: `${SECRET}-takes`, address: STARVED, 'forwarding-address': SECRET, exclusive: true, 'filter-string': 'a=1' },
];

let artemis: ArtemisEndpoints;
let rabbit: ReturnType<typeof rabbitByHand>;
let gateway: TestGateway;
let secretBackup: string;
let shopBackup: string;

const as = (who) => clientOf(gateway.url, tokenOf(who));
const ask = (who, query, variables = {}) => request(gateway.url, query, variables, tokenOf(who));
const namesOf = ({ nodes }) => nodes.map(({ name }) => name).sort();
const onRabbit = (vhost, exchange) => ({ broker: 'rabbit', source: { rabbitmq: { vhost, exchange } } });

function mutate(who, name, input) {
  const type = `${name[0].toUpperCase()}${name.slice(1)}Input`;
  const query = `mutation ($input: ${type}!) { result: ${name}(input: $input) {
    __typename ... on Failure { code message hazards { code message } } } }`;
  return ask(who, query, { input });
}

async function done(who, name, input) {
  const answer = await mutate(who, name, input);
  expect(answer.data?.result.__typename, JSON.stringify(answer)).toMatch(/Success$/);
}

function plan(who, name, input) {
  const query = 'query ($change: ChangeInput!) { plan(change: $change) { steps { description } hazards { message } } }';
  return ask(who, query, { change: { [name]: input } });
}

beforeAll(async () => {
  const [main, second, rabbitMq] = await Promise.all([
    sharedArtemis('2.57.0'),
    sharedArtemis('2.40.0'),
    sharedRabbitMq(),
  ]);
  artemis = main;
  rabbit = rabbitByHand(rabbitMq);
  for (const address of [IN, OUT, STARVED, SECRET]) await newQueue(artemis, address);
  for (const topic of [TOPIC, `${SECRET}.topic`]) await durableSubscription(artemis, topic);
  for (const divert of FOREIGN) await byHand(artemis).createDivert(divert);
  for (const vhost of [SHOP, OTHER]) {
    await rabbit.newVhost(vhost);
    for (const name of [IN, OUT, SECRET]) await rabbit.put(['exchanges', vhost, name], { type: 'fanout' });
    for (const name of [IN, SECRET]) {
      await rabbit.put(['queues', vhost, name], { durable: true });
      for (const from of [IN, SECRET]) await rabbit.post(['bindings', vhost, 'e', from, 'q', name], {});
    }
    await rabbit.put(['policies', vhost, 'secret'], { pattern: '^secret', definition: { 'max-length': 9 } });
  }

  const tokens = Object.entries(GRANTS).map(([name, grant]) => ({
    name,
    token: tokenOf(name),
    role: 'admin',
    ...grant,
  }));
  const brokers = [
    brokerEntry(main),
    brokerEntry(second, { name: 'secret' }),
    rabbitEntry(rabbitMq, { name: 'rabbit' }),
  ];
  const settings = { brokers, auth: { tokens }, secretKey: SECRET_KEY, reconcileInterval: '5s' };
  gateway = await startTestGateway(await configFor(main, settings));

  await as('root').installTap(SECRET, { name: 'a-secret' });
  await as('root').installTap('', { name: 'a-secret-vhost', ...onRabbit(OTHER, IN) });
  await as('billing').installTap(IN, { name: 'ours' });
  await as('billing').installTap('', { name: 'ours-rabbit', ...onRabbit(SHOP, IN) });
  await as('billing').installTap(STARVED, { name: 'starved', acceptHazards: ['PARTLY_DIVERTED'] });
  const [root, billing] = [routingOf(as('root')), routingOf(as('billing'))];
  const values = { maxDeliveryAttempts: 3 };
  expect(await billing.installDivert({ name: `${OURS}-copy`, address: IN, forwardingAddress: OUT })).toMatchObject(
    READY,
  );
  expect(await billing.installAddressSetting({ match: `${OURS}.*`, values })).toMatchObject(READY);
  expect(await root.installAddressSetting({ match: `${SECRET}.#`, values })).toMatchObject(READY);
  expect(await root.installDivert({ name: `${SECRET}-owned`, address: IN, forwardingAddress: SECRET })).toMatchObject(
    READY,
  );
  for (const tap of ['ours', 'a-secret']) await done('root', 'installDurableSubscription', { tap, name: `on-${tap}` });
  secretBackup = (await restoresOf(as('root')).backUp({ broker: 'rabbit', vhost: OTHER })).id;
  shopBackup = (await restoresOf(as('shop')).backUp({ broker: 'rabbit', vhost: SHOP })).id;
  await sendNumbers(artemis, SECRET, 1, 2, { correlation_id: 'shared' });
  await sendNumbers(artemis, IN, 3, 3, { correlation_id: 'shared' });
});

afterAll(async () => {
  const { ownedResources } = await as('root').data('{ ownedResources { nodes { id } } }');
  for (const { id } of ownedResources.nodes) await mutate('root', 'removeResource', { id });
  await gateway.stop();
  for (const { name } of FOREIGN) await byHand(artemis).destroyDivert(name);
  for (const vhost of [SHOP, OTHER]) await rabbit.delete(['vhosts', vhost]);
});

describe('reading under a narrowed grant', () => {
  test('no field that a query can reach names anything outside it', async () => {
    const answers = [];
    const errorsOf = async (query) => {
      const answer = await ask('billing', query);
      answers.push(spelledOut(answer));
      return answer.errors?.map(({ message }) => `${message} in ${query}`);
    };
    // Others change the shared brokers meanwhile, which can fail a read. Its answer is searched all the same.
    const queries = sweepQueries(OPEN_TO_NARROWED);
    while (queries.length > 0) {
      await Promise.all(queries.splice(0, 6).map((query) => expect.poll(() => errorsOf(query)).toBeUndefined()));
    }
    expect(answers.filter((answer) => answer.includes('secret'))).toEqual([]);
    for (const name of [TOPIC, `${OURS}-copy`, 'on-ours', SHOP, '(withheld)']) expect(answers.join()).toContain(name);
    const taps = sweepQueries(new Set(['Query.taps']))[0];
    expect(spelledOut(await ask('root', taps))).toMatch(/secret/);
  });

  test('node finds each object again by an id of its own, for whoever may list it', async () => {
    await fetch(new URL(`/backups/${secretBackup}`, gateway.url), {
      headers: { authorization: `Bearer ${tokenOf('root')}` },
    });
    const lists = (names) =>
      names
        .split(' ')
        .map((name) => `${name}(first: 2) { nodes { __typename id } }`)
        .join(' ');
    const ours = (names, start) =>
      names
        .split(' ')
        .map((name) => `${name}(filter: { nameContains: "${start}" }) { nodes { __typename id } }`)
        .join(' ');
    const query = (start) => `{
      viewer { __typename id } gateways { __typename id }
      ${lists('auditEvents backups backupDownloads durableSubscriptions')} ownedResources { nodes { __typename id } }
      messagesById(id: "shared") { nodes { __typename id } }
      brokers { __typename id brokerNodes { __typename id } }
      main: broker(name: "main") { ... on ArtemisBroker { ${ours('addresses queues diverts topicSubscriptions', start)}
        queue(name: "${IN}") { id } } }
      rabbit: broker(name: "rabbit") { ... on RabbitMQBroker { ${ours('exchanges queues bindings', start)}
        ${ours('vhosts', OTHER)} policies(filter: { vhost: "${OTHER}" }) { nodes { __typename id } } ${lists('users')} } }
    }`;
    const types = new Map();
    for (const start of [OURS, SECRET]) {
      JSON.stringify(await as('root').data(query(start)), (_key, value) => {
        if (value?.__typename)
          expect(types.get(value.id) ?? types.set(value.id, value.__typename).get(value.id)).toBe(value.__typename);
        return value;
      });
    }
    expect(new Set(types.values()).size).toBeGreaterThan(20);

    const NODE = 'query ($id: ID!) { node(id: $id) { __typename id } }';
    const seen = [];
    for (const [id, __typename] of types) {
      await expect.poll(() => ask('root', NODE, { id })).toEqual({ data: { node: { __typename, id } } });
      const { node } = (await ask('billing', NODE, { id })).data;
      if (node) seen.push(node);
    }
    expect(spelledOut(seen)).not.toMatch(/secret|AuditEvent|Gateway|Viewer|RabbitMQUser|Backup/);
    const count = (type) => seen.filter(({ __typename }) => __typename === type).length;
    expect(['Tap', 'CapturedMessage', 'DurableSubscriptionRecord', 'OwnedDivert', 'Address'].map(count)).toEqual([
      3, 1, 1, 1, 4,
    ]);
    for (const id of ['', '\0', btoa('["Tap","\\u0000"]').replaceAll('=', ''), btoa('["Address","rabbit","x"]')])
      expect(await ask('root', NODE, { id })).toEqual({ data: { node: null } });
  });

  test('viewer tells the grant', async () => {
    const query = '{ viewer { id role narrowing { brokers vhosts addresses } } }';
    expect((await as('root').data(query)).viewer).toEqual({ id: 'token:root', role: 'ADMIN', narrowing: null });
    expect((await as('shop').data(query)).viewer.narrowing).toEqual({ brokers: null, vhosts: [SHOP], addresses: null });
  });

  test('counts and pages are of what it covers', async () => {
    const answer = await as('billing').data(`{
      taps(first: 1) { totalCount nodes { name } pageInfo { endCursor } }
      ownedResources { totalCount } durableSubscriptions(first: 1) { totalCount nodes { name } } backups { totalCount }
      main: broker(name: "main") { ... on ArtemisBroker {
        addresses { totalCount } queues { totalCount } topicSubscriptions { totalCount } diverts { nodes { name } } } }
      rabbit: broker(name: "rabbit") { ... on RabbitMQBroker {
        vhosts { totalCount } exchanges { totalCount } queues { totalCount } bindings { totalCount } users { totalCount } } } }`);
    const counted = (counts) =>
      Object.fromEntries(Object.entries(counts).map(([key, totalCount]) => [key, { totalCount }]));
    expect(answer).toMatchObject({
      taps: { totalCount: 3, nodes: [{ name: 'ours' }] },
      durableSubscriptions: { totalCount: 1, nodes: [{ name: 'on-ours' }] },
      ...counted({ ownedResources: 5, backups: 0 }),
      main: {
        ...counted({ addresses: 4, queues: 4, topicSubscriptions: 1 }),
        diverts: { nodes: [{ name: `${OURS}-copy` }] },
      },
      rabbit: counted({ vhosts: 1, exchanges: 2, queues: 1, bindings: 1, users: 0 }),
    });
    const rest = await as('billing').data(`{ taps(after: "${answer.taps.pageInfo.endCursor}") { nodes { name } } }`);
    expect(namesOf(rest.taps)).toEqual(['ours-rabbit', 'starved']);
  });

  test('what is outside reads as absent when it is asked for by name', async () => {
    const query = `{ tap(name: "a-secret") { name } broker(name: "secret") { name } backup(id: "${secretBackup}") { id }
      durableSubscription(tap: "a-secret", name: "on-a-secret", principal: "token:root") { name }
      main: broker(name: "main") { ... on ArtemisBroker { address(name: "${SECRET}") { name } queue(name: "${SECRET}") { name }
        divert(name: "${SECRET}-both") { name } addressSettings(address: "${SECRET}") { maxDeliveryAttempts }
        grants(address: "${SECRET}") { role } } }
      rabbit: broker(name: "rabbit") { ... on RabbitMQBroker { vhost(name: "${OTHER}") { name }
        exchange(vhost: "${OTHER}", name: "${IN}") { name } policy(vhost: "${SHOP}", name: "secret") { name } } } }`;
    const found = async (who) => {
      const { main, rabbit, ...rest } = await as(who).data(query);
      return Object.values({ ...main, ...rabbit, ...rest }).map((value) => value !== null);
    };
    expect(await found('root')).toEqual(Array(12).fill(true));
    expect(await found('billing')).toEqual(Array(12).fill(false));
  });

  test('a vhost grant has all of its vhost, and nothing of Artemis', async () => {
    const { brokers, taps } = await as('shop').data(`{ taps { nodes { name } } brokers { name ... on RabbitMQBroker {
      policies { nodes { vhostName } } permissions { nodes { vhostName } } users { totalCount } } } }`);
    const own = { nodes: [{ vhostName: SHOP }] };
    expect(brokers).toEqual([{ name: 'rabbit', policies: own, permissions: own, users: { totalCount: 0 } }]);
    expect(namesOf(taps)).toEqual(['ours-rabbit']);
  });

  test('a search by id pages over its own taps alone', async () => {
    const search = async (who, first) =>
      (
        await as(who).data(
          `{ messagesById(id: "shared", first: ${first}) { nodes { address } pageInfo { hasNextPage } } }`,
        )
      ).messagesById;
    await expect.poll(async () => (await search('root', 9)).nodes.length).toBeGreaterThanOrEqual(3);
    await expect
      .poll(() => search('billing', 1))
      .toEqual({ nodes: [{ address: IN }], pageInfo: { hasNextPage: false } });
  });

  test('streams give its own taps and statuses, and no others', async () => {
    const open = (field) => {
      const stream = subscribeWs(gateway.url, `subscription { ${field} }`, {}, tokenOf('billing'));
      onTestFinished(stream.close);
      return stream;
    };
    for (const field of ['capturedMessages(tap: "a-secret")', 'durableMessages(tap: "a-secret", name: "x")']) {
      const refused = open(`${field} { cursor }`);
      await expect.poll(() => refused.errors[0]?.extensions.code).toBe('NOT_FOUND');
    }
    const own = open('capturedMessages(tap: "ours", start: OLDEST) { messages { address } }');
    await expect
      .poll(() => own.results.flatMap(({ data }) => data.capturedMessages.messages))
      .toEqual([{ address: IN }]);
    const statuses = open('statusChanged(initial: true) { resource { name } }');
    const seen = () => [...new Set(statuses.results.map(({ data }) => data.statusChanged.resource.name))].sort();
    await expect.poll(seen).toEqual([`${OURS}-copy`, `${OURS}.*`, 'ours', 'ours-rabbit', 'starved'].sort());
  });

  test("its list of topic subscriptions does not restart the others' idle times", async () => {
    const query = `{ broker(name: "main") { ... on ArtemisBroker {
      topicSubscriptions(filter: { address: "${SECRET}.topic" }) { nodes { unattendedSince } } } } }`;
    const listed = async (who) => (await as(who).data(query)).broker.topicSubscriptions.nodes;
    await expect.poll(() => listed('root')).toEqual([{ unattendedSince: expect.any(String) }]);
    const before = await listed('root');
    expect(await listed('billing')).toEqual([]);
    expect(await listed('root')).toEqual(before);
  });

  test.each(['auditEvents { totalCount }', 'gateways { id }'])('%s is forbidden', async (field) => {
    expect((await ask('billing', `{ ${field} }`)).errors[0].extensions.code).toBe('FORBIDDEN');
  });

  test('a bridge is listed only with both its ends', async () => {
    const S = 'java.lang.String';
    const { username: user, password } = artemis.users.app;
    // Each filter matches nothing, so that no message moves.
    const common = { user, password, 'static-connectors': [OURS], 'filter-string': 'never = 1' };
    await exec(artemis, `addConnector(${S},${S})`, OURS, `tcp://127.0.0.1:${artemis.port}`);
    for (const [end, from, to] of [
      ['within', STARVED, TOPIC],
      ['leaves', OUT, SECRET],
      ['enters', SECRET, TOPIC],
    ]) {
      const bridge = { ...common, name: `${OURS}-${end}`, 'queue-name': from, 'forwarding-address': to };
      await exec(artemis, `createBridge(${S})`, JSON.stringify(bridge));
      onTestFinished(() => exec(artemis, `destroyBridge(${S})`, bridge.name));
    }
    const query = `{ broker(name: "main") { ... on ArtemisBroker {
      bridges(filter: { nameStartsWith: "${OURS}" }) { nodes { name } } } } }`;
    const listed = async (who) => namesOf((await as(who).data(query)).broker.bridges);
    await expect.poll(() => listed('root')).toHaveLength(3);
    expect(await listed('billing')).toEqual([`${OURS}-within`]);
  });

  test('a comparison with broker.xml needs the whole broker', async () => {
    const { errors } = await ask('billing', '{ compareBrokerXml(broker: "main", xml: "<diverts/>") { isFragment } }');
    expect(errors[0].extensions.code).toBe('FORBIDDEN');
  });
});

describe('changing under a narrowed grant', () => {
  const main = (input) => ({ broker: 'main', ...input });
  const tap = (name, address, rest = {}) => main({ name, source: { artemis: { address } }, ...rest });
  const divert = (name, address, forwardingAddress, rest = {}) => main({ name, address, forwardingAddress, ...rest });
  const inShop = (name, table) => ({ broker: 'rabbit', vhost: SHOP, name, arguments: table });
  const binding = (vhost, source, destination) => ({ broker: 'rabbit', vhost, source, destination });
  const send = (to, headers = []) => ({ to, message: { body: { text: '' }, headers } });
  const byDefault = (routingKey, headers) => ({
    broker: 'rabbit',
    ...send({ rabbitmq: { vhost: SHOP, exchange: '', routingKey } }, headers),
  });
  const policy = (vhost) => ({
    broker: 'rabbit',
    vhost,
    name: 'p',
    pattern: '^none$',
    definition: { 'max-length': 1 },
  });

  test.each([
    ['a tap outside', 'installTap', tap('new', SECRET)],
    ['a tap on another broker', 'installTap', tap('new', IN, { broker: 'secret' })],
    ['a tap on a broker that does not exist', 'installTap', tap('new', IN, { broker: 'none' })],
    ['a tap in another vhost', 'installTap', { name: 'new', ...onRabbit(OTHER, IN) }],
    ["the name of another's tap", 'installTap', tap('a-secret', IN, { ifGeneration: 0 })],
    ["another's tap", 'removeTap', { name: 'a-secret', ifGeneration: 9 }],
    ['a divert that leaves', 'installDivert', divert('new', IN, SECRET)],
    ['a divert that enters', 'installDivert', divert('new', SECRET, IN)],
    ['a divert with a transformer', 'installDivert', divert('new', IN, OUT, { transformer: { className: 'a.B' } })],
    ["the name of another's record", 'installDivert', divert(`${SECRET}-owned`, IN, OUT)],
    ["the name of another's divert", 'installDivert', divert(`${SECRET}-leaves`, IN, OUT)],
    ['a divert with one end outside', 'removeDivert', main({ name: `${SECRET}-owned` })],
    ['a divert with one target outside', 'adoptDivert', main({ name: `${SECRET}-both` })],
    ['a divert with one end outside', 'release', main({ kind: 'DIVERT', name: `${SECRET}-owned` })],
    ['a wider match', 'installAddressSetting', main({ match: `*.${OURS}`, values: { maxDeliveryAttempts: 1 } })],
    ['dead letters that leave', 'installAddressSetting', main({ match: IN, values: { deadLetterAddress: SECRET } })],
    ['a match outside', 'removeAddressSetting', main({ match: `${SECRET}.#` })],
    [
      'a match outside',
      'installSecuritySetting',
      main({ match: SECRET, grants: [{ role: 'a', permissions: ['SEND'] }] }),
    ],
    ['a match outside that has no record', 'removeSecuritySetting', main({ match: SECRET })],
    ['a queue outside', 'removeTopicSubscription', main({ name: SECRET })],
    ['a queue outside', 'purgeMessages', main({ queue: SECRET, all: true })],
    ['a queue that does not exist', 'purgeMessages', main({ queue: 'none', all: true })],
    ['a queue in another vhost', 'purgeMessages', { broker: 'rabbit', vhost: OTHER, queue: IN, all: true }],
    ['a queue outside', 'summariseQueue', main({ queue: SECRET })],
    ['a queue outside', 'retryMessages', main({ queue: SECRET, all: true })],
    ['messages that leave', 'moveMessages', main({ queue: IN, to: SECRET, all: true })],
    ['an address outside', 'sendMessage', main(send({ artemis: { address: SECRET } }))],
    ['a queue outside, by the default exchange', 'sendMessage', byDefault(SECRET)],
    [
      'a queue outside, by a header',
      'sendMessage',
      byDefault(IN, [{ name: 'CC', type: 'LIST', value: `["${SECRET}"]` }]),
    ],
    ['messages that leave', 'replayMessages', { tap: 'ours', to: { artemis: { address: SECRET } } }],
    ['a binding that leaves', 'installExchangeBinding', binding(SHOP, IN, SECRET)],
    ['a binding in another vhost', 'removeExchangeBinding', binding(OTHER, IN, OUT)],
    ['a binding to a queue outside', 'installBinding', binding(SHOP, IN, SECRET)],
    ['a binding from outside', 'removeBinding', binding(SHOP, SECRET, IN)],
    ['an exchange outside', 'removeExchange', inShop(SECRET)],
    ['a RabbitMQ queue outside', 'installQueue', inShop(SECRET)],
    ['an alternate outside', 'installExchange', inShop(OUT, { 'alternate-exchange': SECRET })],
    ['dead letters for any queue', 'installQueue', inShop(OUT, { 'x-dead-letter-exchange': '' })],
    ['a policy, without all of its vhost', 'installPolicy', policy(SHOP)],
    ['a policy in another vhost', 'removePolicy', { broker: 'rabbit', vhost: OTHER, name: 'p' }],
  ])('%s: %s and its plan are forbidden', async (_what, name, input) => {
    for (const { errors } of [await plan('billing', name, input), await mutate('billing', name, input)]) {
      expect(errors?.[0].extensions.code).toBe('FORBIDDEN');
      const told = errors[0].message.match(/[\w.#-]*secret[\w.#-]*/g) ?? [];
      for (const word of told) expect(JSON.stringify(input)).toContain(word);
    }
  });

  test('no queue outside is looked at, no dead letter is retried to one, and no replay outside shows', async () => {
    const forbidden = { errors: [{ extensions: { code: 'FORBIDDEN' } }] };
    const browse = (queue) =>
      ask('billing', `{ browseQueue(broker: "main", queue: "${queue}") { nodes { brokerId } } }`);
    expect(await browse(SECRET)).toMatchObject(forbidden);
    expect(await mutate('billing', 'peekQueue', { broker: 'rabbit', vhost: SHOP, queue: SECRET })).toMatchObject(
      forbidden,
    );

    const dead = await newQueue(artemis, `${OURS}.dead`);
    await done('root', 'moveMessages', main({ queue: SECRET, to: dead, all: true, partial: true, maxMessages: 2 }));
    expect((await browse(dead)).data.browseQueue.nodes).toHaveLength(2);
    expect(await mutate('billing', 'retryMessages', main({ queue: dead, all: true }))).toMatchObject(forbidden);

    const retry = main({ queue: dead, action: 'RETRY', all: true });
    expect(await mutate('billing', 'planQueueJob', retry)).toMatchObject(forbidden);
    const [root, billing] = ['root', 'billing'].map((name) => queueApi(as(name), { broker: 'main' }));
    const planned = await root.plan('RETRY', dead);
    expect(await billing.run('startQueueJob', { plan: planned.plan })).toMatchObject({ code: 'NOT_FOUND' });
    const job = await root.start(planned);
    expect([await billing.job(job.id), await as('billing').data('{ queueJobs { id } }')]).toEqual([
      null,
      { queueJobs: [] },
    ]);
    expect(await billing.run('cancelQueueJob', { id: job.id })).toMatchObject({ code: 'NOT_FOUND' });
    await root.ended(job);

    await done('root', 'replayMessages', { tap: 'ours', to: { artemis: { address: SECRET } } });
    const [{ id }] = (await as('root').data('{ replays(tap: "ours") { id } }')).replays;
    expect(await as('billing').data(`{ replays(tap: "ours") { id } replay(id: "${id}") { id } }`)).toEqual({
      replays: [],
      replay: null,
    });
    const ofAllTaps = '{ replays { id tap { name } } interrupted: replays(states: [INTERRUPTED]) { id } }';
    expect(await as('root').data(ofAllTaps)).toEqual({ replays: [{ id, tap: { name: 'ours' } }], interrupted: [] });
    expect((await as('billing').data(ofAllTaps)).replays).toEqual([]);
    const preview = await ask('billing', '{ previewMessage(tap: "a-secret", cursor: "x") { ids } }');
    expect(preview.errors[0].extensions.code).toBe('NOT_FOUND');
    expect((await mutate('billing', 'cancelReplay', { id })).data.result.code).toBe('NOT_FOUND');
  });

  test('an id does not reach what a name does not', async () => {
    const { id } = (await as('root').data('{ tap(name: "a-secret") { id } }')).tap;
    expect((await mutate('billing', 'removeResource', { id })).errors[0].extensions.code).toBe('FORBIDDEN');
    const foreign = { tap: 'a-secret', name: 'on-a-secret', principal: 'token:root' };
    expect((await mutate('billing', 'removeDurableSubscription', foreign)).data.result.code).toBe('NOT_FOUND');
  });

  test('a refusal and a plan give the hazard without the names outside', async () => {
    const input = tap('second', STARVED);
    for (const answer of [await plan('billing', 'installTap', input), await mutate('billing', 'installTap', input)]) {
      expect(JSON.stringify(answer)).toContain('The exclusive divert (withheld) takes');
      expect(JSON.stringify(answer)).not.toMatch(/secret/);
    }
    expect(JSON.stringify(await plan('root', 'installTap', input))).toContain(`${SECRET}-takes`);
  });

  test('a divert that was pointed outside by hand is neither shown nor changed', async () => {
    const name = `${OURS}-moved`;
    await done('billing', 'installDivert', divert(name, OUT, TOPIC));
    onTestFinished(() => done('root', 'removeDivert', main({ name })));
    await byHand(artemis).updateDivert({ name, address: OUT, 'forwarding-address': SECRET });
    const status = () => routingOf(as('billing')).statusOf(name);
    const withheld = expect.objectContaining({ field: 'forwardingAddress', actual: '(withheld)' });
    await expect.poll(async () => (await status()).drift).toContainEqual(withheld);
    expect(JSON.stringify(await status())).not.toMatch(/secret/);
    expect((await mutate('billing', 'removeDivert', main({ name }))).errors[0].extensions.code).toBe('FORBIDDEN');
  });

  test('bindings, queues and policies within it are made and removed', async () => {
    await done('billing', 'installExchangeBinding', binding(SHOP, IN, OUT));
    await done('billing', 'removeExchangeBinding', binding(SHOP, IN, OUT));
    await done('billing', 'installQueue', inShop(`${OURS}.made`));
    await done('billing', 'removeQueue', inShop(`${OURS}.made`));
    await done('shop', 'installPolicy', policy(SHOP));
    await done('shop', 'removePolicy', { broker: 'rabbit', vhost: SHOP, name: 'p' });
  });
});

describe('backups under a narrowed grant', () => {
  const http = async (who, path, init = {}) => {
    const headers = { authorization: `Bearer ${tokenOf(who)}`, 'content-type': 'application/json' };
    const response = await fetch(new URL(path, gateway.url), { headers, ...init });
    await response.arrayBuffer();
    return response.status;
  };

  test.each([
    ['billing', { broker: 'main' }],
    ['billing', { broker: 'rabbit', vhost: SHOP }],
    ['shop', { broker: 'rabbit' }],
    ['shop', { broker: 'rabbit', vhost: OTHER }],
  ])('%s may not back up more than it covers (%#)', async (who, input) => {
    expect((await mutate(who, 'createBackup', input)).errors[0].extensions.code).toBe('FORBIDDEN');
  });

  test('only its own are listed, downloaded and removed, and none is uploaded', async () => {
    expect(await http('root', `/backups/${secretBackup}`)).toBe(200);
    expect(await http('shop', `/backups/${secretBackup}`)).toBe(404);
    expect(await http('billing', `/backups/${shopBackup}`)).toBe(404);
    expect(await http('shop', `/backups/${shopBackup}`)).toBe(200);
    expect(await http('shop', '/backups', { method: 'POST', body: '{}' })).toBe(403);
    expect((await mutate('shop', 'removeBackup', { id: secretBackup })).errors[0].extensions.code).toBe('FORBIDDEN');
    expect(await as('shop').data('{ backups { totalCount nodes { id } } backupDownloads { totalCount } }')).toEqual({
      backups: { totalCount: 1, nodes: [{ id: shopBackup }] },
      backupDownloads: { totalCount: 1 },
    });
  });

  test('a restore needs both its backup and its target', async () => {
    const api = restoresOf(as('shop'));
    const own = { broker: 'rabbit', backup: shopBackup };
    await expect(api.plan({ ...own, backup: secretBackup, vhost: SHOP })).rejects.toThrow('NOT_FOUND');
    await expect(api.plan({ ...own, vhost: OTHER })).rejects.toThrow('FORBIDDEN');
    const { digest } = await restoresOf(as('root')).plan({ ...own, vhost: OTHER });
    const { errors } = await mutate('shop', 'restoreBackup', { ...own, vhost: OTHER, digest });
    expect(errors[0].extensions.code).toBe('FORBIDDEN');
    expect(await api.restore(own)).toMatchObject({ state: 'SUCCEEDED' });
    const counted = async (who) => (await as(who).data('{ restores { totalCount } }')).restores.totalCount;
    expect([await counted('shop'), await counted('billing')]).toEqual([1, 0]);
  });
});
