import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { composeServices } from '@apollo/composition';
import { createGatewayRuntime } from '@graphql-hive/gateway-runtime';
import { Client, fetchExchange } from '@urql/core';
import { parse } from 'graphql';
import { createSchema, createYoga } from 'graphql-yoga';
import { EventSource } from 'undici';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { createGateway } from '../../src/index.ts';
import { startIdentityProvider } from '../access/identity-provider.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { clientOf, configFor, gatewayForTest, startTestGateway } from '../support/gateway.ts';
import { request, subscribeSse, subscribeWs } from '../support/graphql.ts';
import { sharedArtemis, uniqueName } from '../support/servers.ts';
import { newQueue } from '../support/traffic.ts';
import { fileWith, ORDER_SDL, OWN, order } from './support.ts';
import { cache } from './urql-cache.ts';

const ADMIN = 'admin-token';
const PAGE = `query ($where: TaplineOrderWhere, $after: String, $first: Int) { orders(where: $where, after: $after, first: $first) {
  nodes { id cursor payload { orderId } } pageInfo { endCursor hasNextPage } } }`;
const STREAM = `subscription ($start: TaplineStreamStart, $after: String, $where: TaplineOrderWhere) {
  orders(start: $start, after: $after, where: $where) { previousCursor cursor gaps { reason } messages { id payload { orderId } } } }`;
const NODE = 'query ($id: ID!) { node(id: $id) { id ... on TaplineOrdersMessage { payload { orderId } } } }';
const TRUSTED = 'query Mine { locked(last: 1) { nodes { ...Id } } } fragment Id on TaplineLockedMessage { id }';

let [broker, provider, gateway, config, address, url] = [];
const tap = uniqueName('tap');
const idsOf = (messages) => messages.map(({ payload }) => payload?.orderId ?? null);
const streamed = ({ results }) => idsOf(results.flatMap(({ data }) => data.orders.messages));
const codeOf = ({ errors }) => errors?.[0]?.extensions.code;
const post = (to, body, token) =>
  fetch(to, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
  });

async function listening(handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(server, { origin: `http://127.0.0.1:${server.address().port}` });
}

let stored = 0;
async function send(...bodies) {
  await sendAmqp(
    broker,
    address,
    bodies.map((body) => ({ body: JSON.stringify(body) })),
  );
  stored += bodies.length;
  const count = async () =>
    (await clientOf(gateway.url, ADMIN).data(`{ tap(name: "${tap}") { storage { messages } } }`)).tap.storage.messages;
  await expect.poll(count).toBe(String(stored));
}

async function customer(claims = {}) {
  const account = uniqueName('account');
  const token = await provider.sign({ sub: account, groups: ['customer'], account, ...claims });
  async function watch(variables = {}, subscribe = subscribeWs, query = STREAM) {
    const stream = subscribe(url, query, variables, token);
    onTestFinished(stream.close);
    await expect.poll(() => stream.results.length > 0 || stream.isDone).toBe(true);
    return stream;
  }
  return { account, token, watch, ask: (query, variables?) => request(url, query, variables, token) };
}

beforeAll(async () => {
  [broker, provider] = await Promise.all([sharedArtemis('2.57.0'), startIdentityProvider()]);
  const view = { tap, schema: await fileWith(ORDER_SDL), type: 'Order', where: OWN };
  const trustedDocuments = await fileWith(JSON.stringify({ mine: TRUSTED }), 'documents.json');
  config = await configFor(broker, {
    views: [
      { name: 'orders', ...view },
      { name: 'locked', ...view, trustedDocuments },
      { name: 'everything', ...view, where: undefined },
    ],
    auth: {
      tokens: [
        { name: 'admin', token: ADMIN, role: 'admin' },
        { name: 'kiosk', token: 'kiosk', views: ['orders'], claims: { account: 'kiosk' } },
      ],
      oidc: [
        provider.entry([
          { value: 'customer', views: ['orders'] },
          { value: 'app', views: ['locked'] },
        ]),
      ],
    },
  });
  gateway = await startTestGateway(config);
  url = new URL('/views/graphql', gateway.url).href;
  const early = await request(url, PAGE, {}, 'kiosk');
  expect([codeOf(early), JSON.stringify(early).includes(tap)]).toEqual(['NOT_FOUND', false]);
  address = await newQueue(broker);
  await clientOf(gateway.url, ADMIN).installTap(address, { name: tap });
});
afterAll(async () => {
  await clientOf(gateway.url, ADMIN).removeTap(tap, { deleteMessages: true });
  await Promise.all([gateway.stop(), provider.close()]);
});

describe('a customer', () => {
  test('gets their own messages alone, by stream, page and node', async () => {
    const [one, two, nobody] = await Promise.all([customer(), customer(), customer({ account: undefined })]);
    const streams = await Promise.all([one.watch(), two.watch({}, subscribeSse), nobody.watch({ start: 'OLDEST' })]);
    await send(order('1', one.account), order('2', two.account), order('3', one.account), order('k', 'kiosk'), {
      orderId: 'none',
    });
    await expect.poll(() => streams.map(streamed)).toEqual([['1', '3'], ['2'], []]);
    const pages = await Promise.all([one, two, nobody].map(async ({ ask }) => (await ask(PAGE)).data.orders.nodes));
    expect(pages.map(idsOf)).toEqual([['1', '3'], ['2'], []]);
    expect(idsOf((await request(url, PAGE, {}, 'kiosk')).data.orders.nodes)).toEqual(['k']);
    const { id } = streams[0].results[1].data.orders.messages[0];
    expect(await one.ask(NODE, { id })).toEqual({ data: { node: { id, payload: { orderId: '1' } } } });
    for (const [who, asked] of [
      [two, id],
      [nobody, id],
      [one, 'orders.x'],
      [one, ''],
    ])
      expect(await who.ask(NODE, { id: asked })).toEqual({ data: { node: null } });
  });

  test("learns nothing of other customers' traffic", async () => {
    const me = await customer();
    await send(order('1', me.account));
    const stream = await me.watch();
    const page = async () => (await me.ask(PAGE, { first: 1 })).data.orders;
    const [first, again] = [await page(), await page()];
    for (const each of ['2', '3']) await send(order(each, 'other'));
    const after = await page();
    expect([first, again, after].map(({ nodes, pageInfo }) => [nodes, pageInfo.hasNextPage])).toEqual(
      Array(3).fill([first.nodes, false]),
    );
    expect(new Set([first, again, after].map(({ pageInfo }) => pageInfo.endCursor)).size).toBe(3);
    await send(order('4', me.account));
    await expect.poll(() => stream.results.map(({ data }) => idsOf(data.orders.messages))).toEqual([[], ['4']]);
    expect(codeOf(await me.ask('{ orders { gaps { missed } } }'))).toBe('INVALID_INPUT');
    expect(codeOf(await me.ask(PAGE, { where: { customer: { secret: { eq: 'hidden' } } } }))).toBe('INVALID_INPUT');
  });

  test('reaches nothing else', async () => {
    const me = await customer();
    for (const path of ['/graphql', '/metrics', '/backups'])
      expect((await post(new URL(path, url), { query: '{ __typename }' }, me.token)).status, path).toBe(403);
    const socket = subscribeWs(gateway.url, '{ __schema { types { name } } }', {}, me.token);
    await expect.poll(() => codeOf(socket)).toBe('FORBIDDEN');
    expect(codeOf(await me.ask('{ everything { nodes { id } } }'))).toBe('FORBIDDEN');
    expect(codeOf(await me.watch({}, subscribeWs, 'subscription { everything { cursor } }'))).toBe('FORBIDDEN');
    await send(order('1', me.account));
    const { id } = (await request(url, '{ everything(last: 1) { nodes { id } } }', {}, ADMIN)).data.everything.nodes[0];
    expect(await me.ask(NODE, { id })).toEqual({ data: { node: null } });
    expect((await post(url, { query: PAGE }, 'wrong')).status).toBe(401);
  });

  test('filters by the type, and gets an error on a misfit alone, which the operator can count', async () => {
    const me = await customer();
    const where = {
      total: { gt: 100 },
      or: [{ status: { in: ['PAID'] } }, { items: { some: { sku: { eq: 'MUG' } } } }],
    };
    const stream = await me.watch({ where });
    const misfits = async () =>
      Number(
        /tapline_view_misfits_total\{view="orders"\} (\d+)/.exec(
          await (await fetch(new URL('/metrics', url), { headers: { authorization: `Bearer ${ADMIN}` } })).text(),
        )[1],
      );
    const before = await misfits();
    const paid = { total: 101, status: 'PAID' };
    const bodies = [
      paid,
      { ...paid, total: 100 },
      { ...paid, total: 'secret' },
      { total: 101 },
      { total: 200, items: [{ sku: 'MUG' }] },
    ];
    await send(...bodies.map((more, index) => order(String(index), me.account, more)));
    await expect.poll(() => streamed(stream)).toEqual(['0', null, '4']);
    const { data, errors } = await me.ask(PAGE, { where });
    expect(idsOf(data.orders.nodes)).toEqual(['0', null, '4']);
    expect(errors).toMatchObject([
      {
        message: 'The message does not fit Order: payload.total is not of the type Float.',
        path: ['orders', 'nodes', 1, 'payload'],
        extensions: { code: 'INVALID_PAYLOAD' },
      },
    ]);
    expect([stream.isDone, (await misfits()) - before]).toEqual([false, 1]);
  });

  test('is held by the guards, and is on the audit trail', async () => {
    const me = await customer();
    await me.watch({ where: { orderId: { eq: 'private' } } });
    const query =
      'query ($actor: String) { auditEvents(filter: { actor: $actor }) { nodes { action outcome description } } }';
    const { auditEvents } = await clientOf(gateway.url, ADMIN).data(query, {
      actor: `oidc:${provider.issuer}#${me.account}`,
    });
    expect(auditEvents.nodes).toEqual([
      {
        action: 'STREAM_OPEN',
        outcome: 'SUCCEEDED',
        description: 'view orders {"start":"NOW","where":"(not recorded)"}',
      },
    ]);
    const aliases = Array.from({ length: 60 }, (_, at) => `a${at}: __typename`).join(' ');
    const deep = `{"query":${JSON.stringify(PAGE)},"variables":{"where":${'{"not":'.repeat(20_000)}{}${'}'.repeat(20_000)}}}`;
    const answers = [
      await me.ask(`{ ${aliases} }`),
      await me.ask(PAGE, { first: 1001 }),
      await me.ask(PAGE, { after: 'x'.repeat(2 ** 20) }),
      await (
        await fetch(url, {
          method: 'POST',
          headers: { 'content-type': 'application/json', authorization: `Bearer ${me.token}` },
          body: deep,
        })
      ).json(),
    ];
    expect(answers.map(codeOf)).toEqual(Array(4).fill('LIMIT_EXCEEDED'));
    expect(codeOf(await me.ask(PAGE, { after: 'nonsense' }))).toBe('INVALID_CURSOR');
    expect((await fetch(url, { headers: { origin: 'https://elsewhere.example' } })).status).toBe(403);
  });
});

test('a reload ends the streams of a changed view alone, and a bad one changes nothing', async () => {
  const me = await customer();
  const reload = (change) =>
    gateway.reload(parseConfig({ ...config, views: config.views.map((view) => ({ ...view, ...change[view.name] })) }));
  onTestFinished(() => reload({}));
  const stream = await me.watch();
  expect(() => reload({ orders: { where: 'body.' } })).toThrow('views[0].where');
  reload({ everything: { where: 'false' } });
  await send(order('1', me.account), order('2', me.account, { total: 99 }));
  await expect.poll(() => streamed(stream)).toEqual(['1', '2']);

  reload({
    orders: {
      where: `${OWN} && body.total > 50`,
      schema: await fileWith('type Sale { orderId: ID! note: String }'),
      type: 'Sale',
    },
  });
  await expect.poll(() => codeOf(stream)).toBe('FORBIDDEN');
  const resumed = await me.watch(
    {},
    subscribeWs,
    `subscription { orders(after: "${stream.results[0].data.orders.cursor}") { messages { payload { orderId note } } } }`,
  );
  expect(streamed(resumed)).toEqual(['2']);
});

test('persisted queries work on both schemas, and a view can take only trusted documents', async () => {
  const app = await customer({ groups: ['app', 'customer'] });
  const byHash = (sha256Hash) => ({ extensions: { persistedQuery: { version: 1, sha256Hash } } });
  const ask = async (to, body, token) => (await post(to, body, token)).json();
  for (const [to, token] of [
    [url, app.token],
    [gateway.url, ADMIN],
  ]) {
    const query = `{ ${uniqueName('a').replace(/\W/g, '')}: __typename }`;
    const hash = byHash(createHash('sha256').update(query).digest('hex'));
    expect((await ask(to, hash, token)).errors).toEqual([
      { message: 'PersistedQueryNotFound', extensions: { code: 'PERSISTED_QUERY_NOT_FOUND' } },
    ]);
    expect(codeOf(await ask(to, { ...hash, query: '{ __typename }' }, token))).toBe('INVALID_INPUT');
    expect(codeOf(await ask(to, byHash({ toString: 1 }), token))).toBe('INVALID_INPUT');
    const answer = await ask(to, { ...hash, query }, token);
    const byGet = await fetch(`${to}?${new URLSearchParams({ extensions: JSON.stringify(hash.extensions) })}`, {
      headers: { authorization: `Bearer ${token}` },
    });
    expect([Object.values(answer.data), await byGet.json()]).toEqual([['Query'], answer]);
  }

  await send(order('1', app.account));
  const { data } = await ask(url, byHash('mine'), app.token);
  const [{ id }] = data.locked.nodes;
  expect((await app.ask(TRUSTED.replace('nodes', '__typename\nnodes'))).data.locked.nodes).toEqual([{ id }]);
  const entities = `{ _entities(representations: [{ __typename: "TaplineLockedMessage", id: "${id}" }]) { __typename } }`;
  for (const query of [TRUSTED.replace('{ id }', '{ id cursor }'), `{ node(id: "${id}") { id } }`, entities])
    expect(codeOf(await app.ask(query)), query).toBe('FORBIDDEN');
  expect(codeOf(await app.watch({}, subscribeWs, 'subscription { locked { cursor } }'))).toBe('FORBIDDEN');
});

test.each([
  ['a view', '/views/graphql', 'subscription { batch: all { messages { payload { orderId } } } }'],
  ['a tap', '/graphql', `subscription { batch: capturedMessages(tap: "${tap}") { messages { body { json } } } }`],
])(
  'an EventSource on %s misses nothing when its connection is cut, behind a mounted handler',
  async (_, path, query) => {
    const { auth: _auth, views, ...open } = config;
    const mounted = await createGateway({
      ...open,
      brokers: [],
      log: { level: 'silent' },
      views: [{ ...views[0], name: 'all', where: undefined }],
    });
    onTestFinished(mounted.stop);
    let isOpen = Promise.resolve();
    const server = await listening((...exchange) => isOpen.then(() => mounted.handler(...exchange)));
    const source = new EventSource(`${server.origin}${path}?${new URLSearchParams({ query })}`, {
      node: { reconnectionTime: 50 },
    });
    onTestFinished(() => source.close());
    const batches = [];
    source.addEventListener('next', ({ data }) => batches.push(JSON.parse(data).data.batch));
    await expect.poll(() => batches.length).toBe(1);
    isOpen = send(order('while away', 'a'));
    server.closeAllConnections();
    await isOpen;
    await send(order('back', 'a'));
    await expect
      .poll(() =>
        batches.flatMap(({ messages }) => messages.map(({ payload, body }) => (payload ?? body.json).orderId)),
      )
      .toEqual(['while away', 'back']);

    server.on('upgrade', mounted.upgrade);
    const socket = subscribeWs(server.origin + path, query);
    onTestFinished(socket.close);
    await expect.poll(() => socket.results.length).toBe(1);
  },
);

test("a federation gateway joins a streamed order to the company's own, and the other way", async () => {
  const typeDefs = `
    extend schema @link(url: "https://specs.apollo.dev/federation/v2.4", import: ["@key"])
    interface Node { id: ID! }
    type Order @key(fields: "orderId") { orderId: ID! carrier: String }
    type Viewer implements Node { id: ID! }
    type PageInfo { total: Int }
    type Query { order(id: ID!): Order viewer: Viewer node(id: ID!): Node page: PageInfo }`;
  const resolvers = {
    Query: { order: (_, { id }) => ({ orderId: id }), _entities: (_, { representations }) => representations },
    Order: { carrier: ({ orderId }) => `carrier of ${orderId}` },
  };
  const served = `${typeDefs.replace(/extend schema.*|@key\(.*?\)/g, '')}
    scalar _Any union _Entity = Order extend type Query { _entities(representations: [_Any!]!): [_Entity]! }`;
  const company = await listening(
    createYoga({ schema: createSchema({ typeDefs: served, resolvers }), logging: false }),
  );
  const [me, other] = await Promise.all([customer(), customer()]);
  const { sdl } = (await me.ask('{ _service { sdl } }')).data._service;
  const { supergraphSdl, errors } = composeServices([
    { name: 'company', url: `${company.origin}/graphql`, typeDefs: parse(typeDefs) },
    { name: 'tapline', url, typeDefs: parse(sdl) },
  ]);
  expect(errors).toBeUndefined();
  const runtime = createGatewayRuntime({
    supergraph: supergraphSdl,
    logging: false,
    propagateHeaders: {
      fromClientToSubgraphs: ({ request }) => ({ authorization: request.headers.get('authorization') }),
    },
  });
  onTestFinished(() => runtime.dispose());
  const router = `${(await listening(runtime)).origin}/graphql`;

  const stream = subscribeSse(
    router,
    'subscription { orders { messages { payload { total carrier } } } }',
    {},
    me.token,
  );
  onTestFinished(stream.close);
  await expect.poll(() => stream.results.length + stream.errors.length).toBe(1);
  expect(stream.errors).toEqual([]);
  await send(order('A', me.account), order('B', other.account), order('A', me.account, { total: 20 }));
  await expect
    .poll(() => [
      stream.errors,
      stream.results.flatMap(({ data }) => data.orders.messages.map(({ payload }) => payload)),
    ])
    .toEqual([[], [10, 20].map((total) => ({ total, carrier: 'carrier of A' }))]);
  const { data } = await request(
    router,
    '{ a: order(id: "A") { total } b: order(id: "B") { status customer { id } } }',
    {},
    me.token,
  );
  expect(data).toEqual({ a: { total: 20 }, b: null });
});

test("a router's batch of keys takes one pass, and a request's keys are bounded", async () => {
  const me = await customer();
  const ids = Array.from({ length: 300 }, (_, index) => `order-${index}`);
  await send(...ids.map((id) => order(id, me.account)));
  const field = '_entities(representations: $all) { ... on Order { orderId } }';
  const all = [...ids, 'none'].map((orderId) => ({ __typename: 'Order', orderId }));
  expect(await me.ask(`query ($all: [_Any!]!) { ${field} }`, { all })).toEqual({
    data: { _entities: [...ids.map((orderId) => ({ orderId })), null] },
  });
  expect(
    codeOf(await me.ask(`query ($all: [_Any!]!) { ${[...'abcd'].map((alias) => `${alias}: ${field}`)} }`, { all })),
  ).toBe('LIMIT_EXCEEDED');
});

test('a cursor and an id hold on another gateway of the store', async () => {
  const me = await customer();
  await send(order('1', me.account), order('2', me.account));
  const [{ id, cursor }] = (await me.ask(PAGE)).data.orders.nodes;
  const second = new URL('/views/graphql', (await gatewayForTest({ ...config, brokers: [] })).url).href;
  expect((await request(second, NODE, { id }, me.token)).data.node.id).toBe(id);
  expect(idsOf((await request(second, PAGE, { after: cursor }, me.token)).data.orders.nodes)).toEqual(['2']);
});

test("urql's cache, set up as the manual says, joins pages and keeps each message's payload", async () => {
  const me = await customer();
  await send(order('A', me.account), order('A', me.account, { total: 20 }));
  const warn = vi.spyOn(console, 'warn');
  onTestFinished(() => warn.mockRestore());
  const client = new Client({
    url,
    exchanges: [cache, fetchExchange],
    fetchOptions: { headers: { authorization: `Bearer ${me.token}` } },
  });
  const query = `query ($after: String) { orders(first: 1, after: $after) {
    edges { node { id payload { total customer { id } } } } pageInfo { endCursor hasNextPage } } }`;
  const first = await client.query(query, {});
  const { data } = await client.query(query, { after: first.data.orders.pageInfo.endCursor });
  expect([data.orders.edges.map(({ node }) => node.payload.total), warn.mock.calls]).toEqual([[10, 20], []]);
});
