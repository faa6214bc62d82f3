import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';
import { Management } from '../../src/vendors/rabbitmq/management.ts';
import { nameInVhost } from '../../src/vendors/rabbitmq/routing/model.ts';
import { restoresOf, SECRET_KEY } from '../backup/rabbitmq-support.ts';
import { gatewayForTest, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { rabbitConfigFor, rabbitEntry } from '../support/rabbitmq.ts';
import { codesOf, READY, routingOf } from '../support/routing.ts';
import { sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { productionOn } from './tap-support.ts';

let broker: RabbitMqEndpoints;
let gateway: TestGateway;
let api: ReturnType<typeof routingOf>;
let app: Awaited<ReturnType<typeof productionOn>>;
let vhost: string;
beforeAll(async () => {
  broker = await sharedRabbitMq();
  gateway = await startTestGateway(await rabbitConfigFor(broker, { secretKey: SECRET_KEY }));
  api = routingOf(gateway);
});
afterAll(() => gateway.stop());
beforeEach(async () => {
  app = await productionOn(broker);
  vhost = app.vhost;
});

const GONE = { removed: { length: 1 }, pending: [] };
const queueRow = (name) => app.hand.get(['queues', vhost, name], '?disable_stats=true');
const statusOf = (name, of = api) => of.statusOf(nameInVhost(vhost, name));
const inVhost = (rows) => rows.map((row) => ({ broker: 'main', vhost, ...row }));

async function planFile(resources, options = {}) {
  const query = `query ($resources: ResourcesInput!, $set: String, $pruneOn: [String!]) {
    planResources(resources: $resources, set: $set, pruneOn: $pruneOn) { action kind unaccepted failure { message } } }`;
  const { planResources } = await gateway.data(query, { resources, ...options });
  return planResources.map(({ action, kind, unaccepted, failure }) =>
    [action, kind, ...unaccepted, ...(failure ? [failure.message] : [])].join(' '),
  );
}

async function installOrders(more = {}) {
  return [
    await api.installExchange({ vhost, name: 'in/1', type: 'topic', ...more }),
    await api.installQueue({ vhost, name: 'orders', ...more }),
    await api.installBinding({ vhost, source: 'in/1', destination: 'orders', routingKey: 'eu+%.#', ...more }),
  ];
}

test('a plain exchange, queue and binding need no acceptance, route, show their owner, and are removed', async () => {
  expect(await installOrders()).toMatchObject([READY, READY, READY]);
  await app.publish('in/1', 'eu+%.x', ['one']);
  expect([await app.depth('orders'), await queueRow('orders')]).toMatchObject([1, { durable: true, type: 'classic' }]);

  const rows = '(filter: { vhost: $vhost }) { nodes { ownership { kind } } }';
  const { broker: topology } = await gateway.data(
    `query ($vhost: String) { broker(name: "main") { ... on RabbitMQBroker { exchanges${rows} queues${rows} bindings${rows} } } }`,
    { vhost },
  );
  expect(Object.values(topology).map(({ nodes }) => nodes.flatMap(({ ownership }) => ownership?.kind ?? []))).toEqual([
    ['EXCHANGE'],
    ['RABBITMQ_QUEUE'],
    ['QUEUE_BINDING'],
  ]);

  await app.channel.purgeQueue('orders');
  expect([
    await api.removeBinding({ vhost, source: 'in/1', destination: 'orders', routingKey: 'eu+%.#' }),
    await api.removeQueue({ vhost, name: 'orders' }),
    await api.removeExchange({ vhost, name: 'in/1' }),
    await queueRow('orders'),
  ]).toMatchObject([GONE, GONE, GONE, null]);
});

test('bad input names its field, and what the broker rejects leaves no record', async () => {
  for (const name of ['', 'amq.x', '..', 'a\nb', 'tapline.x', 'x'.repeat(256)]) {
    const refusal = { code: 'INVALID_INPUT', field: 'name' };
    const results = [await api.installQueue({ vhost, name }), await api.installExchange({ vhost, name })];
    expect(results, name).toMatchObject([refusal, refusal]);
  }
  expect([
    await api.installQueue({ vhost, name: 'q', type: 'QUORUM', durable: false }),
    await api.installQueue({ vhost, name: 'q', arguments: { 'x-queue-type': 'quorum' } }),
    await api.installQueue({ vhost, name: 'q', arguments: { 'x-max-length': 'many' } }),
    await api.installExchange({ vhost, name: 'q', type: 'topik' }),
    await api.installQueue({ vhost: 'no such vhost', name: 'q' }),
    await api.installBinding({ vhost, source: 'amq.topic', destination: 'q' }),
    await api.owned(nameInVhost(vhost, 'q')),
  ]).toMatchObject([
    { field: 'type' },
    { field: 'arguments' },
    { code: 'REFUSED', message: expect.stringContaining('was undone') },
    { code: 'REFUSED', message: expect.stringContaining('topik') },
    { code: 'REFUSED', message: expect.stringContaining('does not exist') },
    { code: 'REFUSED', message: expect.stringContaining('no queue "q"') },
    [],
  ]);
});

test("a queue without a type takes its vhost's default, and a client can declare it as before", async () => {
  await app.hand.put(['vhosts', vhost], { default_queue_type: 'quorum' });
  expect(await api.installQueue({ vhost, name: 'plain' })).toMatchObject(READY);
  expect(await api.installQueue({ vhost, name: 'typed', type: 'CLASSIC' })).toMatchObject(READY);
  await app.channel.assertQueue('plain');
  expect([await queueRow('plain'), await queueRow('typed')]).toMatchObject([{ type: 'quorum' }, { type: 'classic' }]);
});

test.each([
  ['CLASSIC', 'has 2 messages'],
  ['QUORUM', 'has 2 messages'],
  ['STREAM', 'is a stream'],
])('the messages of a %s queue are a hazard at once', async (type, words) => {
  await api.installQueue({ vhost, name: 'q', type, acceptHazards: ['MESSAGES_LOST'] });
  await app.publish('', 'q', ['a', 'b']);
  expect(await api.removeQueue({ vhost, name: 'q' })).toMatchObject({
    code: 'CONFIRMATION_REQUIRED',
    message: expect.stringContaining(words),
  });
  expect(await api.removeQueue({ vhost, name: 'q', acceptHazards: ['MESSAGES_LOST'] })).toMatchObject(GONE);
});

test.each(['CLASSIC', 'QUORUM'])("a %s queue's consumer, and the message that it holds, are hazards", async (type) => {
  await api.installQueue({ vhost, name: 'q', type });
  await app.publish('', 'q', ['held']);
  await new Promise((resolve) => app.channel.consume('q', resolve));
  const refusal = await api.removeQueue({ vhost, name: 'q', acceptHazards: ['QUEUE_IN_USE'] });
  expect([refusal.code, codesOf(refusal), refusal.hazards[1].message]).toEqual([
    'CONFIRMATION_REQUIRED',
    ['HARMFUL MESSAGES_LOST', 'HARMFUL QUEUE_IN_USE'],
    expect.stringContaining('has 1 consumer,'),
  ]);
});

test('a removal that was recorded while the broker could not be asked deletes no messages', async () => {
  const { user, revoke } = await app.tapper();
  const allow = () => app.hand.put(['permissions', vhost, user.username], { configure: '.*', write: '.*', read: '.*' });
  await allow();
  const other = routingOf(
    await gatewayForTest(await rabbitConfigFor(broker, { brokers: [rabbitEntry(broker, user)] })),
  );
  await other.installQueue({ vhost, name: 'q', acceptHazards: ['MESSAGES_LOST', 'QUEUE_IN_USE'] });
  await app.publish('', 'q', ['held']);
  // The broker's own `if-empty` would overlook it.
  const held = await app.channel.get('q');
  await revoke();
  expect(await other.removeQueue({ vhost, name: 'q' })).toMatchObject({ removed: [], pending: { length: 1 } });
  await allow();
  await expect
    .poll(() => statusOf('q', other))
    .toMatchObject({ state: 'REMOVING', detail: expect.stringMatching(/has 1 message.*it is kept/) });
  app.channel.ack(held);
  await expect.poll(() => queueRow('q')).toBeNull();
});

test('an exchange that a binding or a tap needs, or that would go with a queue, is a hazard', async () => {
  await installOrders();
  const name = await gateway.installTap('in/1', app.source('in/1'));
  expect(await api.removeExchange({ vhost, name: 'in/1' })).toMatchObject({
    code: 'CONFIRMATION_REQUIRED',
    message: expect.stringContaining('has 1 binding and 1 tap'),
  });
  await gateway.removeTap(name);
  expect(await api.removeExchange({ vhost, name: 'in/1', acceptHazards: ['EXCHANGE_IN_USE'] })).toMatchObject(GONE);

  await api.installExchange({ vhost, name: 'fleeting', autoDelete: true, arguments: { 'alternate-exchange': 'x' } });
  const binding = { vhost, source: 'fleeting', destination: 'orders' };
  expect(codesOf(await api.installBinding(binding))).toContain('HARMFUL ROUTES_THE_UNROUTED');
  await api.installBinding({ ...binding, acceptHazards: ['ROUTES_THE_UNROUTED'] });
  expect(codesOf(await api.removeQueue({ vhost, name: 'orders' }))).toEqual([
    'HARMFUL BINDINGS_LOST',
    'HARMFUL AUTO_DELETE_SOURCE',
  ]);
});

test('a change makes a queue or exchange anew only once that is accepted, and its bindings come back', async () => {
  await installOrders();
  await app.channel.bindQueue('orders', 'amq.headers', '', { n: 1 });
  await app.publish('in/1', 'eu+%.x', ['old']);
  const change = { vhost, name: 'orders', arguments: { 'x-max-length': 5 } };
  expect(codesOf(await api.installQueue(change))).toEqual(['HARMFUL MESSAGES_LOST', 'HARMFUL QUEUE_RECREATED']);
  const acceptHazards = ['MESSAGES_LOST', 'QUEUE_RECREATED'];
  expect(await api.installQueue({ ...change, arguments: { 'x-max-length': 'many' }, acceptHazards })).toMatchObject({
    message: expect.stringContaining('stays as it was'),
  });
  expect(await app.depth('orders')).toBe(1);

  expect(await api.installQueue({ ...change, acceptHazards })).toMatchObject(READY);
  const fanout = { vhost, name: 'in/1', type: 'fanout' };
  expect(codesOf(await api.installExchange(fanout))).toEqual(['HARMFUL EXCHANGE_IN_USE', 'HARMFUL EXCHANGE_RECREATED']);
  await api.installExchange({ ...fanout, acceptHazards: ['EXCHANGE_IN_USE', 'EXCHANGE_RECREATED'] });
  await app.publish('in/1', 'any', ['new']);
  await app.publish('amq.headers', '', ['new'], { headers: { n: 1 } });
  expect([await app.depth('orders'), await queueRow('orders'), await app.tapObjects()]).toMatchObject([
    2,
    { arguments: change.arguments },
    [],
  ]);
});

test('a repair creates what is missing, but neither it nor an undoing makes anew, whatever was once accepted', async () => {
  const acceptHazards = ['MESSAGES_LOST', 'QUEUE_RECREATED'];
  const input = { vhost, name: 'q', acceptHazards, onDrift: 'REPAIR' };
  await api.installQueue(input);
  await app.channel.deleteQueue('q');
  await expect.poll(() => queueRow('q')).not.toBeNull();

  // It is swapped while no gateway looks.
  const config = await rabbitConfigFor(broker);
  const first = await startTestGateway(config);
  await routingOf(first).installQueue({ ...input, name: 'swapped' });
  await first.stop();
  await app.channel.deleteQueue('swapped');
  await app.channel.assertQueue('swapped', { maxLength: 9 });
  await app.publish('', 'swapped', ['theirs']);
  const second = routingOf(await gatewayForTest(config));
  await expect
    .poll(() => statusOf('swapped', second))
    .toMatchObject({
      detail: expect.stringContaining('never does by itself'),
      drift: [{ field: 'arguments.x-max-length', expected: null, actual: '9' }],
    });
  const rejected = await second.installQueue({ ...input, name: 'swapped', arguments: { 'x-max-length': 'many' } });
  expect([rejected.code, await app.depth('swapped')]).toEqual(['REFUSED', 1]);
  expect([await second.installQueue({ ...input, name: 'swapped' }), await app.depth('swapped')]).toMatchObject([
    READY,
    0,
  ]);
});

test("somebody's queue is a conflict until it is adopted, and keeps its messages when it is released", async () => {
  await app.channel.assertQueue('q', { arguments: { team: 'a' } });
  await app.publish('', 'q', ['theirs']);
  const input = { vhost, name: 'q', arguments: { team: 'a' } };
  expect(await api.installQueue(input)).toMatchObject({ code: 'CONFLICT' });
  // The broker would answer this declaration with success, and change nothing.
  const other = await api.installQueue({ ...input, adopt: true, arguments: { team: 'b' } });
  expect(codesOf(other)).toContain('HARMFUL QUEUE_RECREATED');
  const { resource } = await api.installQueue({ ...input, adopt: true });
  await api.release({ kind: resource.kind, name: resource.name });
  expect([resource.status.state, await app.depth('q'), await api.owned(resource.name)]).toEqual(['READY', 1, []]);
});

test('a file plans clean before anything exists, reads back unchanged, and prunes without hazards', async () => {
  const set = uniqueName('set');
  const tap = { broker: 'main', name: uniqueName('tap'), ...app.source('in/1', ['eu+%.#']) };
  const file = {
    taps: [tap],
    bindings: inVhost([{ source: 'in/1', destination: 'orders', routingKey: 'eu+%.#' }]),
    queues: inVhost([{ name: 'orders' }]),
    exchanges: inVhost([{ name: 'in/1', type: 'topic' }]),
  };
  const kinds = ['EXCHANGE', 'RABBITMQ_QUEUE', 'QUEUE_BINDING', 'TAP'];
  expect(await planFile(file)).toEqual(kinds.map((kind) => `CREATE ${kind}`));
  await api.installExchange({ ...file.exchanges[0], set });
  expect((await planFile(file)).at(-1)).toBe('CREATE TAP');
  await installOrders({ set });
  await gateway.installTap('in/1', { ...tap, set });
  expect(await planFile(file)).toEqual(kinds.map((kind) => `UNCHANGED ${kind}`));
  expect(await planFile({}, { set, pruneOn: ['main'] })).toEqual(kinds.map((kind) => `REMOVE ${kind}`).toReversed());
});

test('what is exported for adoption needs no write, leaves out the temporary, and is read in one list each', async () => {
  const names = Array.from({ length: 10 }, (_, index) => `q${index}`);
  for (const name of names) await app.declare(name, 'headers', ['k'], { internal: name === 'q0' });
  await app.channel.assertQueue('quorum', { arguments: { 'x-queue-type': 'quorum', 'x-max-length': 3 } });
  await app.channel.bindExchange('q1', 'amq.headers', '', { n: 1 });
  await app.hand.put(['policies', vhost, 'p'], { pattern: '^none', definition: { expires: 5000 } });
  for (const options of [{ exclusive: true }, { autoDelete: true }, { durable: false }])
    await app.channel.bindQueue((await app.channel.assertQueue(uniqueName('brief'), options)).queue, 'q1', '');
  await gateway.installTap('q2', app.source('q2'));

  const { exportResources } = await gateway.data('{ exportResources(all: true) }');
  const lists = Object.entries(exportResources).map(([list, rows]) => [
    list,
    rows.filter((row) => row.vhost === vhost),
  ]);
  expect(Object.fromEntries(lists.map(([list, rows]) => [list, rows.length]))).toEqual({
    ...{ policies: 1, exchanges: 10, queues: 11, bindings: 10, exchangeBindings: 1, taps: 0 },
  });
  const file = Object.fromEntries(lists);
  const query = 'query ($file: ResourcesInput!) { planResources(resources: $file) { action steps { description } } }';
  const { planResources } = await gateway.data(query, { file });
  expect(planResources).toEqual(Array(33).fill({ action: 'ADOPT', steps: [] }));

  for (const input of file.queues) await api.installQueue(input);
  for (const input of file.bindings) await api.installBinding(input);
  const send = vi.spyOn(Management.prototype, 'send');
  const plan = await planFile({ queues: file.queues, bindings: file.bindings });
  const paths = send.mock.calls.map(([{ path }]) => path);
  send.mockRestore();
  expect(new Set(plan)).toEqual(new Set(['UNCHANGED RABBITMQ_QUEUE', 'UNCHANGED QUEUE_BINDING']));
  expect(paths.filter((path) => path[1] === vhost && path.includes('q5'))).toEqual([]);
});

test('a restore prunes nothing that is owned, and brings it back with the type that it had', async () => {
  const restores = restoresOf(gateway);
  await app.channel.assertQueue('adopted', { arguments: { 'x-queue-type': 'quorum' } });
  await api.installQueue({ vhost, name: 'adopted', adopt: true });
  const { id: backup } = await restores.backUp({ vhost });
  await installOrders();
  await app.channel.assertQueue('stray');
  const restore = () => restores.restore({ backup, vhost, prune: true });
  expect((await restore()).outcomes.DELETED).toEqual(['stray']);

  for (const name of ['adopted', 'orders']) await app.channel.deleteQueue(name);
  await app.channel.deleteExchange('in/1');
  expect(await restore()).toMatchObject({ state: 'SUCCEEDED' });
  await app.publish('in/1', 'eu+%.x', ['back']);
  expect([await app.depth('orders'), await queueRow('adopted')]).toMatchObject([1, { type: 'quorum' }]);
});
