import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { sendAmqp } from '../support/clients/amqp.ts';
import { CONTRACT } from '../support/contract.ts';
import { clientOf, configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { request } from '../support/graphql.ts';
import { sharedArtemis } from '../support/servers.ts';
import { newQueue } from '../support/traffic.ts';

const tokenOf = (role) => `${role}-0123456789abcdef0123456789abcdef`;
const ids = ({ nodes }) => nodes.map(({ messageId }) => messageId);
const PAGE = 'nodes { messageId } pageInfo { hasPreviousPage startCursor } scanned unsearched timedOut';

let gateway: TestGateway;
let admin: ReturnType<typeof clientOf>;
const ask = (role, query, variables = {}) => request(gateway.url, query, variables, tokenOf(role));
const messages = async (args) =>
  (await admin.data(`{ tap(name: "orders") { messages(${args}) { ${PAGE} } } }`)).tap.messages;

beforeAll(async () => {
  const broker = await sharedArtemis('2.57.0');
  const tokens = ['viewer', 'reader', 'admin'].map((role) => ({ name: role, role, token: tokenOf(role) }));
  gateway = await startTestGateway(await configFor(broker, { auth: { tokens }, capture: { maxBodyBytes: '4KiB' } }));
  admin = clientOf(gateway.url, tokenOf('admin'));
  const traffic = {
    orders: [
      { message_id: 'a', body: '{"order":{"id":4471}}', application_properties: { region: 'EU' } },
      { message_id: 'b', body: '{"order":{"id":4472}}', application_properties: { region: 'EU' } },
      { message_id: 'c', body: { order: { id: 4471 } }, application_properties: { region: 'US' } },
      { message_id: 'd', body: `{"pad":"${'x'.repeat(5000)}","order":{"id":4471}}` },
    ],
    replies: [{ message_id: 'r', correlation_id: 'a', body: 'done' }],
  };
  for (const [name, sent] of Object.entries(traffic)) {
    const address = await newQueue(broker);
    await admin.installTap(address, { name });
    await sendAmqp(broker, address, sent);
    const stored = async () =>
      (await admin.data(`{ tap(name: "${name}") { storage { messages } } }`)).tap.storage.messages;
    await vi.waitUntil(async () => Number(await stored()) === sent.length, 30_000);
  }
});
afterAll(async () => {
  for (const name of ['orders', 'replies']) await admin?.removeTap(name);
  await gateway?.stop();
});

test("the contract's History pages through a filter, and a stream goes on from its cursor with the same one", async () => {
  const variables = { tap: 'orders', first: 1, filter: { json: [{ path: 'order.id', equals: '4471' }] } };
  const page = (await ask('reader', CONTRACT.History, variables)).data.tap.messages;
  expect([ids(page), page.gaps, page.pageInfo.hasNextPage]).toEqual([['a'], [], true]);
  const after = page.pageInfo.endCursor;
  const rest = (await admin.data(CONTRACT.History, { ...variables, after })).tap.messages;
  expect([ids(rest), rest.pageInfo.hasNextPage]).toEqual([['c'], false]);

  const query = `subscription ($tap: String!, $after: String, $filter: MessageFilter) {
    capturedMessages(tap: $tap, after: $after, filter: $filter) { messages { cursor } }
  }`;
  const live = await admin.watch('orders', { query, after, filter: variables.filter });
  expect(live.messages()).toEqual([{ cursor: rest.nodes[0].cursor }]);
  await live.close();
});

test('a page counts the cut body, and pages backwards', async () => {
  expect(await messages('filter: { bodyContains: "4471" }')).toMatchObject({
    scanned: 4,
    unsearched: 1,
    timedOut: false,
  });
  expect(ids(await messages('filter: { headers: [{ name: "region", equals: "EU" }] }'))).toEqual(['a', 'b']);
  const newest = await messages('last: 3');
  expect([ids(newest), newest.pageInfo.hasPreviousPage]).toEqual([['b', 'c', 'd'], true]);
  expect(ids(await messages(`before: "${newest.pageInfo.startCursor}"`))).toEqual(['a']);
});

test('messagesById gives a request with its reply', async () => {
  const { data } = await ask(
    'reader',
    `{ both: messagesById(id: "a") { nodes { messageId tap { name } } unindexed pageInfo { hasNextPage } }
       replies: messagesById(id: "a", kind: CORRELATION_ID) { nodes { messageId } } }`,
  );
  expect(data.both).toEqual({
    nodes: [
      { messageId: 'a', tap: { name: 'orders' } },
      { messageId: 'r', tap: { name: 'replies' } },
    ],
    unindexed: '0',
    pageInfo: { hasNextPage: false },
  });
  expect(ids(data.replies)).toEqual(['r']);
});

test("an entry is read by its cursor, with a preview that is short whatever the body's size or kind", async () => {
  const fields = '... on CapturedMessage { cursor messageId body { preview } }';
  const { entries } = (await admin.data(`{ tap(name: "orders") { messages { entries { ${fields} } } } }`)).tap.messages;
  expect(entries.map(({ body }) => body.preview)).toEqual([
    '{"order":{"id":4471}}',
    '{"order":{"id":4472}}',
    '{"order":{"id":4471}}',
    `{"pad":"${'x'.repeat(192)}…`,
  ]);
  const entry = (role, tap, cursor) =>
    ask(role, `{ tap(name: "${tap}") { entry(cursor: "${cursor}") { ${fields} } } }`);
  const { cursor } = entries[1];
  expect((await entry('reader', 'orders', cursor)).data.tap.entry).toEqual(entries[1]);
  expect((await entry('viewer', 'orders', cursor)).errors).toMatchObject([{ extensions: { code: 'FORBIDDEN' } }]);
  expect((await entry('reader', 'replies', cursor)).errors).toMatchObject([{ extensions: { code: 'INVALID_CURSOR' } }]);
});

test('mentions finds text in any case, and counts the cut body that may hold it', async () => {
  const page = await messages(`filter: { where: "mentions('us') || mentions('4472')" }`);
  expect([ids(page), page.unsearched]).toEqual([['b', 'c'], 1]);
});

test('a viewer sees a tap and its gaps, and no message', async () => {
  const { data, errors } = await ask(
    'viewer',
    `{ tap(name: "orders") { gaps { totalCount nodes { reason } } messages { ${PAGE} } } }`,
  );
  expect(data.tap).toEqual({ gaps: { totalCount: 0, nodes: [] }, messages: null });
  expect(errors).toMatchObject([{ path: ['tap', 'messages'], extensions: { code: 'FORBIDDEN' } }]);
  expect((await ask('viewer', '{ messagesById(id: "a") { unindexed } }')).errors[0].extensions.code).toBe('FORBIDDEN');
});

test.each([
  ['first: 1, last: 1', 'INVALID_INPUT'],
  ['last: -1', 'INVALID_INPUT'],
  ['last: 1001', 'LIMIT_EXCEEDED'],
  ['before: "x"', 'INVALID_CURSOR'],
  ['filter: { json: [{ path: "a..b" }] }', 'INVALID_INPUT'],
])('messages(%s) is %s', async (args, code) => {
  const { errors } = await ask('reader', `{ tap(name: "orders") { messages(${args}) { scanned } } }`);
  expect(errors).toMatchObject([{ extensions: { code } }]);
});

test('NUL and the ends of time are searched like any other value', async () => {
  const filters = [
    'bodyContains: "\\u0000x"',
    'messageId: "\\u0000"',
    'capturedFrom: "9999-12-31T23:59:59Z"',
    'capturedBefore: "0001-01-01T00:00:00Z"',
  ];
  for (const filter of filters) expect(ids(await messages(`filter: { ${filter} }`))).toEqual([]);
});
