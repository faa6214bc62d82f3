import { createClient } from 'graphql-ws';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import WebSocket from 'ws';
import { parseConfig } from '../../src/config/load.ts';
import { schema } from '../../src/gateway.ts';
import { ResourceRecords } from '../../src/store/resources/resources.ts';
import { brokerEntry, clientOf, configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { subscribeSse, subscribeWs } from '../support/graphql.ts';
import { rabbitByHand, rabbitEntry } from '../support/rabbitmq.ts';
import { type ArtemisEndpoints, sharedArtemis, sharedRabbitMq } from '../support/servers.ts';
import { byHand, newQueue, sendNumbers } from '../support/traffic.ts';
import { selectionsFrom } from './reach.ts';

const READERS = ['ann', 'ben'];

let artemis: ArtemisEndpoints;
let rabbit: ReturnType<typeof rabbitByHand>;
let gateway: TestGateway;
let address: string;
let vhost: string;
let tokens: { name: string }[];

const as = (who) => clientOf(gateway.url, `${who}-token`);
const send = () => sendNumbers(artemis, address, 1, 1);

beforeAll(async () => {
  const [main, rabbitMq] = await Promise.all([sharedArtemis('2.57.0'), sharedRabbitMq()]);
  [artemis, rabbit] = [main, rabbitByHand(rabbitMq)];
  [address, vhost] = await Promise.all([newQueue(artemis), rabbit.newVhost()]);
  await rabbit.put(['exchanges', vhost, address], { type: 'fanout' });
  await rabbit.put(['queues', vhost, address], { durable: true });
  await rabbit.post(['bindings', vhost, 'e', address, 'q', address], {});

  const narrowed = (part) => ({ role: 'reader', addresses: [address, `${address}.${part}`] });
  const grants = {
    ...Object.fromEntries([...READERS, 'cat', 'dan'].map((name) => [name, { role: 'reader' }])),
    root: { role: 'admin' },
    billing: narrowed('billing'),
    shop: narrowed('shop'),
  };
  tokens = Object.entries(grants).map(([name, grant]) => ({ name, token: `${name}-token`, ...grant }));
  const quick = { maxRequestsPerSecond: 10_000 };
  const brokers = [brokerEntry(artemis, quick), rabbitEntry(rabbitMq, { name: 'rabbit', ...quick })];
  const limits = { maxDepth: 100, maxOperationsPerSocket: 1000 };
  gateway = await startTestGateway(await configFor(artemis, { auth: { tokens }, brokers, limits }));
  await as('root').installTap(address, { name: 'orders' });
  await as('root').installTap('', {
    name: 'shop',
    broker: 'rabbit',
    source: { rabbitmq: { vhost, exchange: address } },
  });
  for (const who of READERS) {
    for (const tap of ['orders', 'shop']) {
      await as(who).data(
        `mutation { installDurableSubscription(input: { tap: "${tap}", name: "of-${who}" }) { __typename } }`,
      );
    }
  }
});
afterAll(async () => {
  for (const tap of ['orders', 'shop']) await as('root').removeTap(tap);
  await gateway.stop();
  await rabbit.delete(['vhosts', vhost]);
});

/** Resolves after the stream's opening batch. */
async function open(who, query, subscribe = subscribeWs, variables = {}) {
  const stream = subscribe(gateway.url, query, variables, `${who}-token`);
  onTestFinished(stream.close);
  await expect.poll(() => stream.results.length, { interval: 5 }).toBe(1);
  return stream;
}

/** Sends one message, and gives each stream's result for it. */
async function nextOf(streams) {
  const counts = streams.map(({ results }) => results.length);
  await send();
  const next = () => streams.map(({ results }, index) => results[counts[index]]);
  await expect.poll(() => next().every(Boolean), { interval: 5 }).toBe(true);
  return next();
}

const captured = (selection, tap = 'orders') => `subscription { capturedMessages(tap: "${tap}") { ${selection} } }`;

/** Watches a field of the real schema until the test ends, and can put another resolver in its place. */
function resolverOf(type, field) {
  const resolver = vi.spyOn(schema.getType(type).getFields()[field], 'resolve');
  onTestFinished(() => resolver.mockRestore());
  return resolver;
}

/** It is called once for each execution of a batch with one message. */
const countExecutions = () => resolverOf('CapturedMessage', 'body');
const messageOf = ({ data }) => Object.values(data)[0].messages[0];

function socketOf(who, options = {}) {
  const connectionParams = { authorization: `Bearer ${who}-token` };
  const url = gateway.url.replace('http', 'ws');
  const client = createClient({ url, webSocketImpl: WebSocket, connectionParams, ...options });
  onTestFinished(() => client.dispose());
  return client;
}

test('callers with one grant share one execution, over either transport, and each opens a source', async () => {
  const query = captured('cursor messages { body { text } tap { name status { detail } storage { captured } } }');
  const streams = await Promise.all([open('ann', query), open('ben', query), open('ben', query, subscribeSse)]);
  const executions = countExecutions();
  const [first, ...others] = await nextOf(streams);
  expect(first.data.capturedMessages.messages).toMatchObject([{ body: { text: '1' }, tap: { name: 'orders' } }]);
  expect(others).toEqual([first, first]);
  expect(executions).toHaveBeenCalledTimes(1);
  expect(await as('ann').data('{ tap(name: "orders") { readers } }')).toEqual({ tap: { readers: 3 } });
});

test('nothing is shared between roles or narrowed grants', async () => {
  const [billing, shop] = [await newQueue(artemis, `${address}.billing`), await newQueue(artemis, `${address}.shop`)];
  const transformer = {
    'class-name': 'org.apache.activemq.artemis.core.server.transformer.AddHeadersTransformer',
    properties: { key: 'for operators' },
  };
  const divert = { name: `${address}.divert`, address: billing, 'forwarding-address': shop };
  await byHand(artemis).createDivert({ ...divert, 'transformer-configuration': transformer });
  const filter = `(filter: { nameStartsWith: "${address}." })`;
  const query = captured(`messages { body { text } tap { broker { ... on ArtemisBroker {
    queues${filter} { nodes { name } } diverts${filter} { nodes { transformer { properties { value } } } }
  } } } }`);
  const callers = ['ann', 'root', 'billing', 'shop'].flatMap((who) => [who, who]);
  const streams = await Promise.all(callers.map((who) => open(who, query)));
  const executions = countExecutions();

  const shown = (await nextOf(streams)).map(messageOf).map(({ tap: { broker } }) => ({
    queues: broker.queues.nodes.map(({ name }) => name),
    values: broker.diverts.nodes.map(({ transformer }) => transformer.properties[0].value),
  }));
  const byCaller = {
    ann: { queues: [billing, shop], values: [null] },
    root: { queues: [billing, shop], values: ['for operators'] },
    billing: { queues: [billing], values: [] },
    shop: { queues: [shop], values: [] },
  };
  expect(shown).toEqual(callers.map((who) => byCaller[who]));
  expect(executions).toHaveBeenCalledTimes(4);
});

test('nothing is shared between variables or aliases, or for a field without a key', async () => {
  const query = `subscription ($asText: Boolean!) { capturedMessages(tap: "orders") {
    messages { body { text @include(if: $asText) base64 @skip(if: $asText) } }
  } }`;
  const durable =
    'subscription { durableMessages(tap: "orders", name: "same", start: NOW) { messages { body { text } } } }';
  const streams = await Promise.all([
    open('ann', query, subscribeWs, { asText: true }),
    open('ann', query, subscribeWs, { asText: false }),
    open('ann', query.replace('{ captured', '{ other: captured'), subscribeWs, { asText: true }),
    ...['cat', 'dan'].map((who) => open(who, durable)),
  ]);
  const executions = countExecutions();
  const batch = (body) => ({ messages: [{ body }] });
  expect((await nextOf(streams)).map(({ data }) => data)).toEqual([
    { capturedMessages: batch({ text: '1' }) },
    { capturedMessages: batch({ base64: btoa('1') }) },
    { other: batch({ text: '1' }) },
    ...Array(2).fill({ durableMessages: batch({ text: '1' }) }),
  ]);
  expect(executions).toHaveBeenCalledTimes(5);
});

test("on one socket, each id gets its own operation's result, whatever the id holds", async () => {
  let ids = 0;
  const client = socketOf('ann', { generateID: () => `ü"payload":null}${ids++}` });
  const operation = (name) => captured(`messages { ${name}: body { text } }`).replace('{', `${name} {`);
  const query = `${operation('A')} ${operation('B')}`;
  const names = ['A', 'B', 'A', 'B'];
  const streams = names.map((operationName) => {
    const results = [];
    client.subscribe({ query, operationName }, { next: (each) => results.push(each), error() {}, complete() {} });
    return { results };
  });
  await expect.poll(() => streams.map(({ results }) => results.length), { interval: 5 }).toEqual([1, 1, 1, 1]);
  const executions = countExecutions();
  expect((await nextOf(streams)).map(messageOf)).toEqual(names.map((name) => ({ [name]: { text: '1' } })));
  expect(executions).toHaveBeenCalledTimes(2);
});

test('a withdrawn token gets nothing more, and those who shared with it go on', async () => {
  const query = captured('messages { body { text } }');
  const [withdrawn, ...others] = await Promise.all(['ann', 'ben', 'ben'].map((who) => open(who, query)));
  const reload = (tokens) => gateway.reload(parseConfig({ brokers: [], auth: { tokens } }));
  reload(tokens.filter(({ name }) => name !== 'ann'));
  onTestFinished(() => reload(tokens));
  expect((await nextOf(others)).map(messageOf)).toEqual(Array(2).fill({ body: { text: '1' } }));
  await expect.poll(() => withdrawn.isDone).toBe(true);
  expect(withdrawn).toMatchObject({ results: { length: 1 }, errors: [{ extensions: { code: 'UNAUTHENTICATED' } }] });
});

test("a shared result's errors are masked for each caller", async () => {
  const streams = await Promise.all(READERS.map((who) => open(who, captured('messages { subject }'))));
  resolverOf('CapturedMessage', 'subject').mockRejectedValue(new Error('hunter2'));
  const results = await nextOf(streams);
  expect(results).toMatchObject(Array(2).fill({ errors: [{ extensions: { code: 'INTERNAL' } }] }));
  expect(JSON.stringify(results)).not.toContain('hunter2');
});

test.each(
  Object.entries({
    who: (principal) => ({ ...principal }).id,
    quietly: (principal) =>
      Promise.resolve()
        .then(() => principal.id)
        .catch(() => 'nobody'),
    late: (principal) => new Promise(setImmediate).then(() => JSON.stringify(principal)),
  }),
)('a field that asks who calls, as `%s` does, runs for each caller', async (alias, ask) => {
  const callers = ['ann', 'ben', 'ann'];
  const streams = await Promise.all(callers.map((who) => open(who, captured(`messages { ${alias}: subject }`))));
  resolverOf('CapturedMessage', 'subject').mockImplementation((_message, _args, { principal }) => ask(principal));
  expect((await nextOf(streams)).map(messageOf)).toEqual(
    callers.map((who) => ({ [alias]: expect.stringContaining(`token:${who}`) })),
  );
});

test('an event that gives no data ends the stream, so that none is passed over', async () => {
  const streams = await Promise.all([subscribeWs, subscribeSse].map((over) => open('ann', captured('cursor'), over)));
  resolverOf('CaptureBatch', 'cursor').mockReturnValue(null);
  await send();
  const ended = { isDone: true, results: { length: 1 }, errors: [{ extensions: { code: 'INTERNAL' } }] };
  await expect.poll(() => streams).toMatchObject([ended, ended]);
});

test.each([
  ['WebSocket', subscribeWs],
  ['SSE', subscribeSse],
])('over %s, each reader gets its own durable subscriptions and its own errors', async (_, subscribe) => {
  const own = captured('messages { tap { durableSubscriptions { nodes { principal name } } } }');
  const anns = captured('messages { tap { durableSubscriptions(principal: "token:ann") { totalCount } } }');
  const streams = await Promise.all([own, anns].flatMap((query) => READERS.map((who) => open(who, query, subscribe))));
  for (let round = 0; round < 2; round++) {
    const results = await nextOf(streams);
    expect(results.map(({ data }) => data.capturedMessages.messages[0].tap.durableSubscriptions)).toEqual([
      { nodes: [{ principal: 'token:ann', name: 'of-ann' }] },
      { nodes: [{ principal: 'token:ben', name: 'of-ben' }] },
      { totalCount: 1 },
      null,
    ]);
    expect(results[2].errors).toBeUndefined();
    expect(results[3].errors).toMatchObject([{ message: expect.stringContaining('token:ben has the role reader') }]);
  }
});

test('no field that a subscription can reach shows one reader anything of another', async () => {
  const roots = Object.values(schema.getSubscriptionType().getFields());
  const shared = roots.filter(({ extensions, type }) => extensions.eventKey ?? type.ofType.extensions.eventKey);
  expect(shared.map(({ name }) => name)).toEqual(['capturedMessages']);

  const selections = [...selectionsFrom(shared[0], address).values()];
  const queries = ['orders', 'shop'].flatMap((tap) => selections.map((selection) => captured(selection, tap)));
  const streams = READERS.flatMap((who) => {
    const client = socketOf(who);
    return queries.map((query) => {
      const stream = { who, query, results: [] };
      const keep = (result) => stream.results.push(result);
      client.subscribe({ query }, { next: keep, error: (refusal) => keep({ refusal }), complete() {} });
      return stream;
    });
  });
  const waiting = (count) => streams.filter(({ results }) => results.length < count).length;
  await expect.poll(() => waiting(1)).toBe(0);
  expect(streams.filter(({ results }) => !results[0].data)).toEqual([]);
  await send();
  const message = { properties: {}, routing_key: '', payload: '1', payload_encoding: 'string' };
  await rabbit.post(['exchanges', vhost, address, 'publish'], message);
  await expect.poll(() => waiting(2), { timeout: 60_000 }).toBe(0);

  const textOf = (who) => JSON.stringify(streams.filter((each) => each.who === who).map(({ results }) => results));
  for (const [who, other] of [READERS, READERS.toReversed()]) {
    const text = textOf(who);
    expect(text.match(new RegExp(`.{0,80}(token:|of-)${other}|.{0,80}"INTERNAL"`))?.[0]).toBeUndefined();
    // Fields and errors that name their caller were reached, and so were the far ends of both brokers.
    for (const part of [
      `"of-${who}"`,
      `token:${who} has the role`,
      '"reached":"ArtemisQueue"',
      '"reached":"RabbitMQBinding"',
    ]) {
      expect(text.includes(part), part).toBe(true);
    }
  }
});

test("a stream's tap is current in each batch, shared or not", async () => {
  const selection = 'messages { tap { generation spec { retention { maxMessages } } } }';
  const durable = `subscription { durableMessages(tap: "orders", name: "current") { ${selection} } }`;
  const streams = await Promise.all([open('ann', captured(selection)), open('root', durable)]);
  const tapsOf = async () => (await nextOf(streams)).map(({ data }) => Object.values(data)[0].messages[0].tap);
  expect(await tapsOf()).toMatchObject(Array(2).fill({ generation: 1 }));

  await as('root').installTap(address, { name: 'orders', retention: { maxMessages: 777 } });
  streams.push(await open('ben', captured(selection)));
  expect(await tapsOf()).toEqual(Array(3).fill({ generation: 2, spec: { retention: { maxMessages: 777 } } }));
});

test('a stream that selects its tap outlasts a failed read of it', async () => {
  const streams = [await open('ann', captured('messages { tap { name } }'))];
  const { withIds } = ResourceRecords.prototype;
  let reads = 0;
  // The sweep for orphans calls it too, with no ids.
  const read = vi.spyOn(ResourceRecords.prototype, 'withIds').mockImplementation(async function (ids) {
    if (ids.length > 0 && ++reads === 1) throw new Error('The connection closed.');
    return withIds.call(this, ids);
  });
  onTestFinished(() => read.mockRestore());
  expect(await nextOf(streams)).toMatchObject([
    { data: { capturedMessages: { messages: [{ tap: { name: 'orders' } }] } } },
  ]);
  expect(reads).toBeGreaterThan(1);
});
