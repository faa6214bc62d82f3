import { createClient } from 'graphql-ws';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import WebSocket from 'ws';
import { schema } from '../../src/gateway.ts';
import { ResourceRecords } from '../../src/store/resources/resources.ts';
import { brokerEntry, clientOf, configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { subscribeSse, subscribeWs } from '../support/graphql.ts';
import { rabbitByHand, rabbitEntry } from '../support/rabbitmq.ts';
import { type ArtemisEndpoints, sharedArtemis, sharedRabbitMq } from '../support/servers.ts';
import { newQueue, sendNumbers } from '../support/traffic.ts';
import { selectionsFrom } from './reach.ts';

const ROLES = { ann: 'reader', ben: 'reader', root: 'admin' };
const READERS = ['ann', 'ben'];

let artemis: ArtemisEndpoints;
let rabbit: ReturnType<typeof rabbitByHand>;
let gateway: TestGateway;
let address: string;
let vhost: string;

const as = (who) => clientOf(gateway.url, `${who}-token`);
const send = () => sendNumbers(artemis, address, 1, 1);

beforeAll(async () => {
  const [main, rabbitMq] = await Promise.all([sharedArtemis('2.57.0'), sharedRabbitMq()]);
  [artemis, rabbit] = [main, rabbitByHand(rabbitMq)];
  [address, vhost] = await Promise.all([newQueue(artemis), rabbit.newVhost()]);
  await rabbit.put(['exchanges', vhost, address], { type: 'fanout' });
  await rabbit.put(['queues', vhost, address], { durable: true });
  await rabbit.post(['bindings', vhost, 'e', address, 'q', address], {});

  const tokens = Object.entries(ROLES).map(([name, role]) => ({ name, role, token: `${name}-token` }));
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
async function open(who, query, subscribe = subscribeWs) {
  const stream = subscribe(gateway.url, query, {}, `${who}-token`);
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

test('different principals share one execution of all that cannot depend on who they are', async () => {
  const query = captured('cursor messages { body { text } tap { name status { detail } storage { captured } } }');
  const streams = await Promise.all([open('ann', query), open('ben', query), open('ben', query, subscribeSse)]);
  const executions = vi.spyOn(schema.getType('CaptureBatch').getFields().cursor, 'resolve');
  onTestFinished(() => executions.mockRestore());
  const [first, ...others] = await nextOf(streams);
  expect(first.data.capturedMessages.messages).toMatchObject([{ body: { text: '1' }, tap: { name: 'orders' } }]);
  expect(others).toEqual([first, first]);
  expect(executions).toHaveBeenCalledTimes(1);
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
    const connectionParams = { authorization: `Bearer ${who}-token` };
    const client = createClient({ url: gateway.url.replace('http', 'ws'), webSocketImpl: WebSocket, connectionParams });
    onTestFinished(() => client.dispose());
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
  const read = vi.spyOn(ResourceRecords.prototype, 'tap').mockRejectedValueOnce(new Error('The connection closed.'));
  onTestFinished(() => read.mockRestore());
  expect(await nextOf(streams)).toMatchObject([
    { data: { capturedMessages: { messages: [{ tap: { name: 'orders' } }] } } },
  ]);
  expect(read.mock.calls.length).toBeGreaterThan(1);
});
