import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';
import { Management } from '../../src/vendors/rabbitmq/management.ts';
import { deadAddress } from '../comparison/support.ts';
import { clientOf, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { request } from '../support/graphql.ts';
import { rabbitByHand, rabbitConfigFor, rabbitEntry } from '../support/rabbitmq.ts';
import { sharedRabbitMq, uniqueName } from '../support/servers.ts';

const prefix = uniqueName('graph');
const [shop, other, user] = [`${prefix}/shop é`, `${prefix}/zoo`, `${prefix}-ann`];
const EXACT = '{"big":9007199254740993,"one":1.0}';
const tokens = ['viewer', 'admin'].map((role) => ({ name: role, token: `${role}-secret`, role }));
let broker: RabbitMqEndpoints;
let byHand: ReturnType<typeof rabbitByHand>;
let gateway: TestGateway;

const onBroker = (fields) => `{ broker(name: "main") { ... on RabbitMQBroker { ${fields} } } }`;
const ask = (fields, role = 'admin', url = gateway.url) => request(url, onBroker(fields), {}, `${role}-secret`);
const read = async (fields) => (await clientOf(gateway.url, 'admin-secret').data(onBroker(fields))).broker;
const inShop = async (fields) => (await read(`vhost(name: "${shop}") { ${fields} }`)).vhost;

beforeAll(async () => {
  broker = await sharedRabbitMq();
  byHand = rabbitByHand(broker);
  for (const vhost of [shop, other]) {
    await byHand.newVhost(vhost);
    for (const name of ['a', 'b']) await byHand.put(['queues', vhost, `${prefix}-${name}`], { durable: true });
  }
  await byHand.put(['queues', shop, 'log'], { durable: true, arguments: { 'x-queue-type': 'stream' } });
  await byHand.put(['exchanges', shop, 'orders'], { type: 'headers', durable: true });
  await byHand.put(['exchanges', shop, 'audit'], { type: 'fanout', durable: true, internal: true });
  await byHand.post(['bindings', shop, 'e', 'orders', 'q', `${prefix}-a`], `{"arguments":${EXACT}}`);
  await byHand.post(['bindings', shop, 'e', 'orders', 'e', 'audit'], { routing_key: 'k' });
  await byHand.put(['policies', shop, 'cap'], { pattern: '-a$|audit', priority: 3, definition: { 'max-length': 9 } });
  await byHand.put(['operator-policies', shop, 'cap'], {
    pattern: '-b$',
    'apply-to': 'queues',
    definition: { 'max-length': 5 },
  });
  await byHand.put(['users', user], { password: 'ann-secret', tags: 'monitoring' });
  await byHand.put(['permissions', shop, user], { configure: '', write: '^orders$', read: '.*' });
  await byHand.put(['topic-permissions', shop, user], { exchange: 'amq.topic', write: '^eu', read: '.*' });
  gateway = await startTestGateway(await rabbitConfigFor(broker, { auth: { tokens }, reconcileInterval: '1h' }));
});

afterAll(async () => {
  await gateway?.stop();
  await Promise.all([
    byHand.delete(['users', user]),
    ...[shop, other].map((vhost) => byHand.delete(['vhosts', vhost])),
  ]);
});

it('links exchanges, bindings, queues and policies both ways, with exact arguments', async () => {
  const { exchange, queue, policy } = await read(`
    exchange(vhost: "${shop}", name: "orders") {
      type vhost { name } policy { name } taps { name }
      bindingsOut { nodes {
        arguments argumentsText ownership { id } destinationQueue { name }
        destinationExchange { internal bindingsIn { nodes { routingKey source { name } } } }
      } }
    }
    queue(vhost: "${shop}", name: "${prefix}-a") { bindings { nodes { sourceName } } policy { priority definition operator } }
    policy(vhost: "${shop}", name: "cap") { queues { nodes { name } } exchanges { nodes { name } } }`);
  expect(exchange).toMatchObject({ type: 'headers', vhost: { name: shop }, policy: null, taps: [] });
  expect(exchange.bindingsOut.nodes).toMatchObject([
    {
      destinationExchange: { internal: true, bindingsIn: { nodes: [{ routingKey: 'k', source: { name: 'orders' } }] } },
    },
    {
      arguments: { big: '9007199254740993', one: 1 },
      argumentsText: EXACT,
      ownership: null,
      destinationQueue: { name: `${prefix}-a` },
      destinationExchange: null,
    },
  ]);
  expect(queue).toEqual({
    bindings: { nodes: [{ sourceName: '' }, { sourceName: 'orders' }] },
    policy: { priority: '3', definition: { 'max-length': 9 }, operator: false },
  });
  expect(policy).toEqual({ queues: { nodes: [{ name: `${prefix}-a` }] }, exchanges: { nodes: [{ name: 'audit' }] } });
});

it('finds nothing under a name that does not exist or that no path can hold', async () => {
  const lookups = ['absent', '..', ''].map((name, at) => `q${at}: queue(vhost: "${name}", name: "${prefix}-a") { id }`);
  for (const lookup of lookups) expect(Object.values(await read(lookup))).toEqual([null]);
});

it('pages through queues of one name in two vhosts, each with an id of its own', async () => {
  const seen = [];
  for (let after = null, more = true; more; ) {
    const { queues } =
      await read(`queues(filter: { nameStartsWith: "${prefix}" }, first: 1, after: ${JSON.stringify(after)}) {
      nodes { ... on Queue { id name } vhostName } pageInfo { endCursor hasNextPage } }`);
    seen.push(...queues.nodes);
    ({ endCursor: after, hasNextPage: more } = queues.pageInfo);
  }
  expect(seen.map(({ vhostName }) => vhostName)).toEqual([shop, other, shop, other]);
  expect(new Set(seen.map(({ id }) => id)).size).toBe(4);
});

it('counts messages at once, and takes a count that is not yet reported for unknown', async () => {
  await byHand.put(['queues', shop, 'fresh'], { durable: true });
  onTestFinished(() => byHand.delete(['queues', shop, 'fresh']));
  const message = { properties: {}, routing_key: 'fresh', payload: 'x', payload_encoding: 'string' };
  await byHand.post(['exchanges', shop, 'amq.default', 'publish'], message);
  const { queues, idle } = await inShop(`
    queues(filter: { minMessageCount: 1 }) { nodes { name messageCount readyCount deliveringCount consumerCount } }
    idle: queues(filter: { hasConsumers: false, nameStartsWith: "fresh" }) { totalCount }`);
  expect(queues.nodes).toMatchObject([{ name: 'fresh', messageCount: '1', readyCount: '1', deliveringCount: '0' }]);
  // The statistics may catch up at any moment; if they have not by now, they had not before.
  if (
    (await byHand.get(['queues', shop], '?columns=name,consumers')).find(({ name }) => name === 'fresh').consumers ===
    undefined
  ) {
    expect([queues.nodes[0].consumerCount, idle.totalCount]).toEqual([null, 0]);
  }
});

it('shows shovels and upstreams without their passwords', async () => {
  const uri = `amqp://ann:uri-secret@${await deadAddress()}/v?heartbeat=5&password=key-secret`;
  const shown = uri.replace(':uri-secret', '').replace('&password=key-secret', '');
  const shovel = { 'src-uri': [uri, uri], 'src-queue': 'from', 'dest-uri': uri, 'dest-exchange': 'to' };
  await byHand.put(['parameters', 'shovel', shop, 'mover'], { value: shovel });
  onTestFinished(() => byHand.delete(['parameters', 'shovel', shop, 'mover']));
  await byHand.put(['parameters', 'federation-upstream', shop, 'up'], { value: { uri, 'max-hops': 2 } });
  expect(
    await inShop(`shovels { nodes { source { uris queue } destination { uris exchange } } }
      federationUpstreams { nodes { uris maxHops expiresMs } }`),
  ).toEqual({
    shovels: {
      nodes: [{ source: { uris: [shown, shown], queue: 'from' }, destination: { uris: [shown], exchange: 'to' } }],
    },
    federationUpstreams: { nodes: [{ uris: [shown], maxHops: '2', expiresMs: null }] },
  });
});

it('links users and permissions, for an admin only', async () => {
  const fields = `user(name: "${user}") {
    tags permissions { nodes { write vhost { name } user { name } } } topicPermissions { nodes { exchangeName write } } }`;
  expect((await read(fields)).user).toEqual({
    tags: ['monitoring'],
    permissions: { nodes: [{ write: '^orders$', vhost: { name: shop }, user: { name: user } }] },
    topicPermissions: { nodes: [{ exchangeName: 'amq.topic', write: '^eu' }] },
  });
  const { data, errors } = await ask(
    `${fields} users { totalCount } vhost(name: "${shop}") { name permissions { totalCount } }`,
    'viewer',
  );
  expect(data.broker).toEqual({ user: null, users: null, vhost: { name: shop, permissions: null } });
  expect(errors.map(({ extensions }) => extensions.code)).toEqual(Array(3).fill('FORBIDDEN'));
});

it('reads a kind twice at most, however the links run, and bounds a cycle', async () => {
  const sent = vi.spyOn(Management.prototype, 'send');
  onTestFinished(() => sent.mockRestore());
  await read(`vhosts(filter: { nameStartsWith: "${prefix}" }) { nodes { exchanges { nodes { bindingsOut { nodes {
    source { name } destinationQueue { bindings { totalCount } } } } } } } }`);
  const reads = (kind) => sent.mock.calls.filter(([{ path }]) => path[0] === kind).length;
  expect(['vhosts', 'exchanges', 'bindings', 'queues'].map(reads)).toEqual([1, 2, 2, 4]);

  const exchanges = Array.from({ length: 35 }, (_, at) => ({
    name: `e${at}`,
    type: 'direct',
    durable: true,
    auto_delete: false,
    arguments: {},
  }));
  await byHand.post(['definitions', other], { exchanges });
  const around = (fields) => `exchanges { nodes { vhost { ${fields} } } }`;
  const { errors } = await ask(`vhost(name: "${other}") { ${around(around(around('name')))} }`);
  expect(errors).toMatchObject([{ message: expect.stringContaining('objects of brokers') }]);
});

it('takes neither a broker that is down nor a vhost that it may not see for empty', async () => {
  const address = await deadAddress();
  const nodes = [{ name: 'one', management: `http://${address}`, amqp: `amqp://${address}` }];
  const start = async (overrides) => {
    const started = await startTestGateway(
      await rabbitConfigFor(broker, { brokers: [rabbitEntry(broker, overrides)], auth: { tokens } }),
    );
    onTestFinished(started.stop);
    return started.url;
  };
  expect(await ask('name queues { totalCount }', 'admin', await start({ nodes }))).toMatchObject({
    data: { broker: { name: 'main', queues: null } },
    errors: [{ extensions: { code: 'BROKER_UNREACHABLE' } }],
  });
  const fields = `vhosts(filter: { nameStartsWith: "${prefix}" }) { nodes { queues { totalCount } } }`;
  expect(await ask(fields, 'admin', await start({ username: user, password: 'ann-secret' }))).toMatchObject({
    data: { broker: { vhosts: { nodes: [{ queues: { totalCount: 3 } }, { queues: null }] } } },
    errors: [{ extensions: { code: 'BROKER_UNAUTHORIZED' } }],
  });
});

it('names the tap, policy and binding that Tapline owns', async () => {
  const { data } = clientOf(gateway.url, 'admin-secret');
  const place = `broker: "main", vhost: "${other}"`;
  await byHand.post(['bindings', other, 'e', 'amq.topic', 'q', `${prefix}-a`], { routing_key: 'eu.#' });
  expect(
    await data(`mutation {
      installTap(input: { broker: "main", name: "eu", source: { rabbitmq: { vhost: "${other}", exchange: "amq.topic" } } }) { ...Why }
      installPolicy(input: { ${place}, name: "ours", pattern: "^none$", definition: { expires: 9000 } }) { ...Why }
      installExchangeBinding(input: { ${place}, source: "amq.direct", destination: "amq.fanout", routingKey: "k", arguments: { a: 1 } }) { ...Why }
    } fragment Why on Failure { message }`),
  ).toEqual({ installTap: {}, installPolicy: {}, installExchangeBinding: {} });
  const owners = 'nodes { ownership { kind } }';
  const { vhost } = await read(
    `vhost(name: "${other}") { exchanges { ${owners} } queues { ${owners} } policies { ${owners} } bindings { ${owners} } }`,
  );
  const kinds = ({ nodes }) => nodes.map(({ ownership }) => ownership?.kind ?? null);
  expect([vhost.queues, vhost.policies, vhost.bindings].map(kinds)).toEqual([
    [null, null, 'TAP', 'TAP'],
    ['POLICY'],
    [null, null, 'TAP', 'TAP', 'EXCHANGE_BINDING', null, 'TAP', 'TAP'],
  ]);
  expect(kinds(vhost.exchanges).filter(Boolean)).toEqual(['TAP']);
  expect(
    (await data('{ tap(name: "eu") { sourceAddress { name } sourceExchange { name taps { name } } } }')).tap,
  ).toEqual({
    sourceAddress: null,
    sourceExchange: { name: 'amq.topic', taps: [{ name: 'eu' }] },
  });
});

it("gives a queue's consumers and operator policy, and a stream's count, once the broker's statistics have them", async () => {
  const queue = async () =>
    (
      await read(
        `queue(vhost: "${shop}", name: "${prefix}-b") { consumerCount effectivePolicy operatorPolicy { operator queues { totalCount } } }`,
      )
    ).queue;
  await expect.poll(queue, { timeout: 30_000, interval: 500 }).toEqual({
    consumerCount: '0',
    effectivePolicy: { 'max-length': 5 },
    operatorPolicy: { operator: true, queues: { totalCount: 1 } },
  });
  const stream = () => read(`queue(vhost: "${shop}", name: "log") { type messageCount }`);
  await expect.poll(stream, { interval: 500 }).toEqual({ queue: { type: 'stream', messageCount: '0' } });
});
