import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { encodeCursor } from '../../src/store/log/cursor.ts';
import { CONTRACT } from '../support/contract.ts';
import { clientOf, configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { request, subscribeSse, subscribeWs } from '../support/graphql.ts';
import { type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';

const ROLES = { alice: 'reader', bob: 'reader', viewer: 'viewer', root: 'admin' };
const tokenOf = (who) => `${who}-0123456789abcdef0123456789abcdef`;
const FIELDS = `name principal cursor backlog lost oldestMessageAge attached unacknowledged throttled expiresAt
  maxUnacknowledged inactiveTimeout acknowledgement filter { bodyContains }`;
const FILTERED = `subscription ($tap: String!, $name: String!, $start: StreamStart, $filter: MessageFilter,
  $acknowledgement: Acknowledgement) { durableMessages(tap: $tap, name: $name, start: $start, filter: $filter,
  acknowledgement: $acknowledgement) { cursor messages { cursor body { text } } } }`;

let broker: ArtemisEndpoints;
let gateway: TestGateway;
/** It holds the numbers from 1 to 12. */
let tap: string;
const as = (who) => clientOf(gateway.url, tokenOf(who));

beforeAll(async () => {
  broker = await sharedArtemis('2.57.0');
  const tokens = Object.entries(ROLES).map(([name, role]) => ({ name, role, token: tokenOf(name) }));
  gateway = await startTestGateway(await configFor(broker, { auth: { tokens } }));
  const address = await newQueue(broker);
  tap = await as('root').installTap(address);
  await sendNumbers(broker, address, 1, 12);
  const stored = async () => (await as('root').data(`{ tap(name: "${tap}") { storage { messages } } }`)).tap.storage;
  await vi.waitUntil(async () => (await stored()).messages === '12', 30_000);
});
afterAll(async () => {
  await as('root').removeTap(tap);
  await gateway.stop();
});

/** One subscription name, as one caller. */
function subscriptionOf(who, name = uniqueName('feed'), tapName = tap) {
  const which = { tap: tapName, name };
  const mutate = (verb) => async (input) => {
    const type = `${verb[0].toUpperCase()}${verb.slice(1)}DurableSubscription`;
    const query = `mutation ($input: ${type}Input!) { result: ${verb}DurableSubscription(input: $input) {
      ... on Failure { code field } ... on ${type}Success { subscription { ${FIELDS} } } } }`;
    const { data, errors } = await request(gateway.url, query, { input: { ...which, ...input } }, tokenOf(who));
    return errors?.[0].extensions ?? data.result.subscription ?? data.result;
  };
  const view = async () => {
    const query = `query ($tap: String!, $name: String!) { durableSubscription(tap: $tap, name: $name) { ${FIELDS} } }`;
    return (await as(who).data(query, which)).durableSubscription;
  };
  return {
    name,
    view,
    ...Object.fromEntries(['install', 'seek', 'remove', 'reassign'].map((verb) => [verb, mutate(verb)])),
    acknowledge: async (through) =>
      (await as(who).data(CONTRACT.Acknowledge, { input: { ...which, through } })).acknowledge,
    async attach({ query = CONTRACT.Durable, subscribe = subscribeWs, ...variables } = {}) {
      const stream = subscribe(gateway.url, query, { ...which, start: 'OLDEST', ...variables }, tokenOf(who));
      onTestFinished(stream.close);
      await expect.poll(() => stream.results.length > 0 || stream.isDone, { interval: 5 }).toBe(true);
      const messages = () => stream.results.flatMap(({ data }) => data.durableMessages.messages);
      return {
        stream,
        texts: () => messages().map(({ body }) => body.text),
        cursorOf: (text) => messages().find(({ body }) => body.text === text).cursor,
        codes: () => stream.errors.map(({ extensions }) => extensions.code),
        async leave() {
          await stream.close();
          await expect.poll(view, { interval: 5 }).toMatchObject({ attached: false });
        },
      };
    },
  };
}

test.each([
  ['graphql-ws', subscribeWs],
  ['SSE', subscribeSse],
])('over %s a reader resumes after what it acknowledged, whatever its variables say', async (_, subscribe) => {
  const feed = subscriptionOf('alice');
  const first = await feed.attach({ subscribe });
  expect(first.texts()).toEqual(numbers(1, 12));
  expect(await feed.acknowledge(first.cursorOf('5'))).toEqual({ __typename: 'AcknowledgeSuccess' });
  expect(await feed.acknowledge(first.cursorOf('2'))).toEqual({ __typename: 'AcknowledgeSuccess' });
  expect(await feed.view()).toMatchObject({ backlog: '7', unacknowledged: 7, attached: true, expiresAt: null });
  await first.leave();
  expect(await feed.view()).toMatchObject({
    inactiveTimeout: 'P7D',
    maxUnacknowledged: 10_000,
    oldestMessageAge: expect.stringMatching(/^PT/),
    expiresAt: expect.any(String),
  });
  expect((await feed.attach({ subscribe, start: 'NOW' })).texts()).toEqual(numbers(6, 12));
});

test('a foreign cursor, one past the head and an unknown name are errors', async () => {
  const feed = subscriptionOf('alice');
  const { cursor } = await feed.install({ start: 'OLDEST' });
  const tapId = Buffer.from(cursor, 'base64url').toString().split(':')[1];
  for (const wrong of [
    '',
    encodeCursor({ id: 'other' }, { sequence: 1, messages: 1 }),
    encodeCursor({ id: tapId }, { sequence: 13, messages: 12 }),
  ]) {
    expect(await feed.acknowledge(wrong)).toMatchObject({ code: 'INVALID_CURSOR' });
  }
  expect(await subscriptionOf('alice').acknowledge(cursor)).toMatchObject({ code: 'NOT_FOUND' });
  expect(await subscriptionOf('alice', 'a\0').install({})).toEqual({ code: 'INVALID_INPUT', field: 'name' });
  expect(await feed.install({ maxUnacknowledged: 0 })).toEqual({ code: 'INVALID_INPUT', field: 'maxUnacknowledged' });
  expect(await feed.view()).toMatchObject({ cursor, backlog: '12', maxUnacknowledged: 10_000 });
});

test('delivery pauses at the cap, visibly, and goes on with an acknowledgement or a higher cap', async () => {
  const feed = subscriptionOf('alice');
  await feed.install({ start: 'OLDEST', maxUnacknowledged: 4 });
  const reader = await feed.attach();
  expect([reader.texts(), await feed.view()]).toMatchObject([numbers(1, 4), { throttled: true, unacknowledged: 4 }]);
  await feed.acknowledge(reader.cursorOf('3'));
  await expect.poll(reader.texts).toEqual(numbers(1, 7));
  await feed.install({ maxUnacknowledged: 100 });
  await expect.poll(reader.texts).toEqual(numbers(1, 12));
  expect(await feed.view()).toMatchObject({ throttled: false, unacknowledged: 9 });
});

test('with automatic acknowledgement the position follows delivery, and no cap stops it', async () => {
  const feed = subscriptionOf('alice');
  await feed.install({ start: 'OLDEST', maxUnacknowledged: 5 });
  const reader = await feed.attach({ query: FILTERED, acknowledgement: 'AUTOMATIC' });
  await expect.poll(reader.texts).toEqual(numbers(1, 12));
  await expect.poll(feed.view).toMatchObject({ backlog: '0', oldestMessageAge: null });
});

test('a newer reader takes over, and another filter is a conflict that disturbs nobody', async () => {
  const feed = subscriptionOf('alice');
  const older = await feed.attach({ query: FILTERED, filter: { bodyContains: '1' } });
  const other = await feed.attach({ query: FILTERED, filter: { bodyContains: '2' } });
  expect([other.codes(), older.stream.isDone]).toEqual([['CONFLICT'], false]);
  expect(await feed.install({ filter: {} })).toEqual({ code: 'CONFLICT', field: 'filter' });

  const newer = await feed.attach();
  expect(newer.texts()).toEqual(['1', '10', '11', '12']);
  await expect.poll(older.codes).toEqual(['SUPERSEDED']);
  expect(await feed.view()).toMatchObject({ attached: true, unacknowledged: 4, filter: { bodyContains: '1' } });
});

test('seek goes to a cursor, a time and either end, but not under a reader; nor does removal unless forced', async () => {
  const feed = subscriptionOf('alice');
  const reader = await feed.attach();
  expect([await feed.seek({ to: { start: 'NOW' } }), await feed.remove({})]).toMatchObject(
    Array(2).fill({ code: 'CONFLICT' }),
  );
  await reader.leave();
  const targets = [
    [{ start: 'NOW' }, '0'],
    [{ time: '2020-01-01T00:00:00Z' }, '12'],
    [{ time: '2999-01-01T00:00:00Z' }, '0'],
    [{ start: 'OLDEST' }, '12'],
    [{ cursor: reader.cursorOf('9') }, '3'],
  ];
  for (const [to, backlog] of targets) expect(await feed.seek({ to })).toMatchObject({ backlog });

  const again = await feed.attach();
  expect(again.texts()).toEqual(numbers(10, 12));
  await feed.remove({ force: true });
  await expect.poll(again.codes).toEqual(['NOT_FOUND']);
  expect(await feed.view()).toBeNull();
});

test("principals never share a backlog, and only an admin sees, seeks, reassigns and removes another's", async () => {
  const alice = subscriptionOf('alice');
  const [bob, root] = ['bob', 'root'].map((who) => subscriptionOf(who, alice.name));
  const reader = await alice.attach();
  await bob.install({ start: 'OLDEST' });
  await alice.acknowledge(reader.cursorOf('8'));
  await reader.leave();
  expect([await alice.view(), await bob.view(), await root.view()]).toMatchObject([
    { backlog: '4' },
    { backlog: '12' },
    null,
  ]);

  const listed = async (who, args = '') => {
    const query = `{ tap(name: "${tap}") { durableSubscriptions${args} { nodes { name principal } } } }`;
    const { data, errors } = await request(gateway.url, query, {}, tokenOf(who));
    const nodes = data.tap.durableSubscriptions?.nodes.filter(({ name }) => name === alice.name);
    return errors?.[0].extensions.code ?? nodes.map(({ principal }) => principal).sort();
  };
  expect(await listed('bob')).toEqual(['token:bob']);
  expect(await listed('root')).toEqual(['token:alice', 'token:bob']);
  expect([await listed('viewer'), await listed('bob', '(principal: "token:alice")')]).toEqual([
    'FORBIDDEN',
    'FORBIDDEN',
  ]);
  const hers = { principal: 'token:alice' };
  const tries = [bob.install(hers), bob.remove(hers), bob.seek({ ...hers, to: { start: 'NOW' } })];
  expect(await Promise.all(tries)).toEqual(Array(3).fill({ code: 'FORBIDDEN' }));

  expect(await root.reassign({ ...hers, to: 'token:bob' })).toEqual({ code: 'CONFLICT', field: 'to' });
  expect(await root.reassign({ ...hers, to: 'bob' })).toEqual({ code: 'INVALID_INPUT', field: 'to' });
  await root.seek({ ...hers, to: { cursor: reader.cursorOf('10') } });
  await root.remove({ principal: 'token:bob' });
  await root.reassign({ ...hers, to: 'token:bob' });
  expect([await alice.view(), (await bob.attach()).texts()]).toEqual([null, ['11', '12']]);
});

test('a query that circles between a tap and its subscriptions is stopped', async () => {
  for (let count = 0; count < 12; count++) await subscriptionOf('bob').install({});
  const query = `{ tap(name: "${tap}") { ${'durableSubscriptions { nodes { tap { '.repeat(4)} name ${'} } } '.repeat(4)} } }`;
  const { errors } = await request(gateway.url, query, {}, tokenOf('bob'));
  expect(errors[0].extensions.code).toBe('LIMIT_EXCEEDED');
});

test('a running gateway reclaims an idle one', async () => {
  const feed = subscriptionOf('alice');
  expect(await feed.install({ inactiveTimeout: '1s' })).toMatchObject({ inactiveTimeout: 'PT1S' });
  await expect.poll(feed.view).toBeNull();
});

test("a stopped tap's backlog is read to its end, and goes when the tap is deleted", async () => {
  const address = await newQueue(broker);
  const name = await as('root').installTap(address);
  const feed = subscriptionOf('alice', 'feed', name);
  await feed.install({});
  await sendNumbers(broker, address, 1, 3);
  await as('root').removeTap(name);
  const reader = await feed.attach({ start: 'NOW' });
  await expect.poll(() => reader.stream.isDone).toBe(true);
  expect([reader.texts(), reader.codes()]).toEqual([numbers(1, 3), []]);

  await as('root').removeTap(name, { deleteMessages: true });
  await as('root').installTap(address, { name });
  expect(await feed.view()).toBeNull();
  await as('root').removeTap(name);
});
