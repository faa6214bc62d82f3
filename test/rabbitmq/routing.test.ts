import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';
import { bindingName, nameInVhost } from '../../src/vendors/rabbitmq/routing/model.ts';
import { matchingPolicies } from '../../src/vendors/rabbitmq/routing/policy-matching.ts';
import { CONTRACT } from '../support/contract.ts';
import { gatewayForTest, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { rabbitByHand, rabbitConfigFor, rabbitEntry } from '../support/rabbitmq.ts';
import { codesOf, READY, routingOf } from '../support/routing.ts';
import { sharedRabbitMq, uniqueName } from '../support/servers.ts';

let broker: RabbitMqEndpoints;
let gateway: TestGateway;
let api: ReturnType<typeof routingOf>;
let hand: ReturnType<typeof rabbitByHand>;
let vhost: string;
beforeAll(async () => {
  broker = await sharedRabbitMq();
  gateway = await startTestGateway(await rabbitConfigFor(broker));
  [api, hand] = [routingOf(gateway), rabbitByHand(broker)];
});
afterAll(() => gateway.stop());
beforeEach(async () => {
  vhost = await hand.newVhost(uniqueName('a/b%2F ü+?#'));
  return () => hand.delete(['vhosts', vhost]);
});

const exchange = (name, fields = {}) =>
  hand.put(['exchanges', vhost, name], { type: 'topic', durable: true, ...fields });
const queue = (name) => hand.put(['queues', vhost, name], { durable: true });
const publish = async (name, routing_key) =>
  (
    await hand.post(['exchanges', vhost, name, 'publish'], {
      routing_key,
      properties: {},
      payload: 'x',
      payload_encoding: 'string',
    })
  ).routed;

test("records' names are pinned", () => {
  const binding = { vhost: '/', source: 'a/b', destination: 'c%', routingKey: 'k.#', arguments: {} };
  expect([nameInVhost('/', 'ttl'), bindingName(binding)]).toEqual(['%2F/ttl', '%2F/a%2Fb/c%25/k.#']);
  expect(bindingName({ ...binding, arguments: { b: 1, a: 'x' } })).toBe('%2F/a%2Fb/c%25/k.#/a13e089766c9');
});

test('a pattern that JavaScript would misread, or that backtracks without end, is not evaluated', () => {
  const matches = (pattern) =>
    matchingPolicies([{ pattern, 'apply-to': 'all', priority: 0 }], [{ name: `${'a'.repeat(60)}!`, queueType: null }]);
  expect(['^a', '\\Aa', '(?i)a(', '^(a+)+$'].map((pattern) => matches(pattern)?.[0].length ?? null)).toEqual([
    1,
    null,
    null,
    null,
  ]);
});

test('one node of a cluster is in use, and a dead node or a wrong password is told apart', async () => {
  const [node] = rabbitEntry(broker).nodes;
  const dead = { name: 'dead', management: broker.amqpUrl.replace('amqp', 'http'), amqp: broker.amqpUrl };
  const twin = { name: 'two', management: node.management.replace('127.0.0.1', 'localhost'), amqp: node.amqp };
  const brokersOf = async (overrides) => {
    const other = await gatewayForTest(await rabbitConfigFor(broker, { brokers: [rabbitEntry(broker, overrides)] }));
    return async () => (await other.data(CONTRACT.Brokers)).brokers;
  };
  await expect.poll(await brokersOf({ nodes: [dead, node, twin] })).toMatchObject([
    {
      kind: 'RABBITMQ',
      health: { state: 'DEGRADED' },
      brokerNodes: [{ active: null }, { active: true, version: broker.version }, { active: false }],
    },
  ]);
  const health = { state: 'UNAUTHORIZED', detail: expect.stringContaining('refused the credentials') };
  await expect.poll(await brokersOf({ password: 'not-the-password' })).toMatchObject([{ health }]);
});

test('an exchange binding routes, shows drift when deleted by hand, and is removed whatever its key', async () => {
  await Promise.all([exchange('in/1'), exchange('out', { type: 'fanout' }), queue('q')]);
  await hand.post(['bindings', vhost, 'e', 'out', 'q', 'q'], {});
  const input = { vhost, source: 'in/1', destination: 'out', routingKey: 'a+%/.#', arguments: { n: 1, s: 'ü' } };
  const plan = await api.plan('installExchangeBinding', input);
  expect([plan.steps.length, codesOf(plan), await publish('in/1', 'a+%/.x')]).toEqual([
    1,
    ['NOTICE ROUTES_THE_UNROUTED'],
    false,
  ]);

  const installed = await api.installExchangeBinding(input);
  const { resource } = installed;
  expect([installed, await publish('in/1', 'a+%/.x')]).toMatchObject([READY, true]);
  const path = ['bindings', vhost, 'e', 'in/1', 'e', 'out'];
  await hand.delete([...path, (await hand.get(path))[0].properties_key]);
  await expect
    .poll(() => api.statusOf(resource.name))
    .toMatchObject({ state: 'DEGRADED', drift: [{ field: 'exists' }] });
  expect(await api.installExchangeBinding(input)).toMatchObject(READY);

  await hand.post(path, { routing_key: input.routingKey });
  expect(await api.removeExchangeBinding(input)).toMatchObject({
    removed: [{ kind: 'EXCHANGE_BINDING' }],
    pending: [],
  });
  expect([await hand.get(path), await api.owned(resource.name)]).toMatchObject([[{ arguments: {} }], []]);
});

test('a binding that would starve an alternate exchange needs acceptance, and one to nothing is refused', async () => {
  await Promise.all([exchange('in'), exchange('out'), queue('q')]);
  await hand.post(['bindings', vhost, 'e', 'in', 'q', 'q'], { routing_key: 'known' });
  await hand.put(['policies', vhost, 'ae'], { pattern: '^in$', definition: { 'alternate-exchange': 'out' } });
  const input = { vhost, source: 'in', destination: 'out' };
  expect(await api.installExchangeBinding({ ...input, routingKey: '#' })).toMatchObject({
    code: 'CONFIRMATION_REQUIRED',
  });
  expect(codesOf(await api.plan('installExchangeBinding', { ...input, routingKey: 'known' }))).toEqual([]);
  expect(await api.installExchangeBinding({ ...input, destination: 'none' })).toMatchObject({
    code: 'REFUSED',
    message: expect.stringContaining('no exchange "none"'),
  });
  for (const source of ['', 'amq.default', '..', 'a\nb', 'tapline.x', 'x'.repeat(256)]) {
    expect(await api.installExchangeBinding({ ...input, source }), source).toMatchObject({
      code: 'INVALID_INPUT',
      field: 'source',
    });
  }
  const unlistable = { ...input, routingKey: 'a~b', arguments: { n: 1 } };
  expect(await api.installExchangeBinding(unlistable)).toMatchObject({ code: 'INVALID_INPUT', field: 'routingKey' });
  expect(await api.installDivert({ name: 'a', address: 'A', forwardingAddress: 'B' })).toMatchObject({
    field: 'broker',
  });
});

test('the plan names the policy that a new one displaces, and the broker bears it out', async () => {
  await Promise.all([queue('orders'), queue('orders.vip')]);
  await hand.put(['policies', vhost, 'ttl'], { pattern: '^orders', definition: { 'message-ttl': 60_000 } });
  await hand.put(['policies', vhost, 'vip'], { pattern: 'vip', priority: 9, definition: { expires: 600_000 } });
  const input = {
    vhost,
    name: 'cap',
    pattern: '^orders',
    priority: 1,
    applyTo: 'QUEUES',
    definition: { 'max-length': 5 },
  };
  const refusal = await api.installPolicy(input);
  expect(refusal.message).toContain(
    'displaces the policy "ttl" on queue "orders". Policies do not merge, so they lose: message-ttl.',
  );
  expect(codesOf(refusal)).toContain('NOTICE POLICY_OUTRANKED');

  const acceptHazards = ['POLICY_LIMITS_QUEUES'];
  expect(await api.installPolicy({ ...input, acceptHazards: [...acceptHazards, 'DISPLACES_POLICY'] })).toMatchObject(
    READY,
  );
  expect(
    (await api.installPolicy({ ...input, definition: { 'max-length': 6 }, acceptHazards })).resource.generation,
  ).toBe(2);
  await expect
    .poll(async () => (await hand.get(['queues', vhost])).map(({ policy }) => policy).sort())
    .toEqual(['cap', 'vip']);
  await api.removePolicy({ vhost, name: 'cap', acceptHazards });
  expect(await hand.get(['policies', vhost, 'cap'])).toBeNull();
});

test('removing or narrowing a policy asks first, if the one that takes over would drop messages', async () => {
  await queue('orders');
  await hand.put(['policies', vhost, 'low'], { pattern: '', definition: { 'max-length': 1 } });
  const input = { vhost, name: 'roomy', pattern: '^orders', priority: 1, definition: { 'max-length': 1000 } };
  await api.installPolicy({ ...input, acceptHazards: ['DISPLACES_POLICY', 'POLICY_LIMITS_QUEUES'] });
  await publish('amq.default', 'orders');
  const refusal = { code: 'CONFIRMATION_REQUIRED', message: expect.stringContaining('"low" takes over') };
  await expect
    .poll(async () => codesOf(await api.plan('removePolicy', { vhost, name: 'roomy' })))
    .toEqual(['HARMFUL POLICY_LIMITS_QUEUES']);
  expect([
    await api.installPolicy({ ...input, pattern: '^zz' }),
    await api.removePolicy({ vhost, name: 'roomy' }),
  ]).toMatchObject([refusal, refusal]);
  expect(await api.removePolicy({ vhost, name: 'roomy', acceptHazards: ['POLICY_LIMITS_QUEUES'] })).toMatchObject({
    removed: { length: 1 },
  });
});

test("a policy's drift is told field by field or repaired, and a rejected replace leaves it as it was", async () => {
  const input = { vhost, name: 'p', pattern: '^none', definition: { 'message-ttl': 1000 } };
  const { resource } = await api.installPolicy(input);
  expect(await api.installPolicy({ ...input, definition: { 'no-such-key': 1 } })).toMatchObject({
    code: 'REFUSED',
    message: expect.stringMatching(/no-such-key.*stays as it was/s),
  });
  await hand.put(['policies', vhost, 'p'], { pattern: '^none', definition: { 'message-ttl': 2000, expires: 5000 } });
  await expect
    .poll(async () => (await api.statusOf(resource.name)).drift)
    .toMatchObject([
      { field: 'definition.message-ttl', expected: '1000', actual: '2000' },
      { field: 'definition.expires', expected: null, actual: '5000' },
    ]);
  await api.installPolicy({ ...input, onDrift: 'REPAIR' });
  await hand.delete(['policies', vhost, 'p']);
  await expect.poll(() => hand.get(['policies', vhost, 'p'])).toMatchObject({ definition: input.definition });

  const removal = `mutation { removeResource(input: { id: "${resource.id}" }) { __typename } }`;
  expect(await gateway.data(removal)).toEqual({ removeResource: { __typename: 'RemoveResourceSuccess' } });
  expect(await hand.get(['policies', vhost])).toEqual([]);
});

test("somebody's policy is a conflict until it is adopted, and stays when that fails or it is released", async () => {
  await hand.put(['policies', vhost, 'p'], { pattern: '^none', definition: { expires: 5000 } });
  const theirs = await hand.get(['policies', vhost]);
  const input = { vhost, name: 'p', pattern: '^none', definition: { expires: 5000 } };
  expect(await api.installPolicy(input)).toMatchObject({ code: 'CONFLICT' });
  expect(await api.removePolicy({ vhost, name: 'p' })).toMatchObject({ code: 'NOT_FOUND' });
  expect(await api.installPolicy({ ...input, adopt: true, definition: { wrong: 1 } })).toMatchObject({
    code: 'REFUSED',
  });
  const { resource } = await api.installPolicy({ ...input, adopt: true });
  expect(resource).toMatchObject({ ...READY.resource, adoptedAt: expect.any(String) });
  await api.release({ kind: 'POLICY', name: resource.name });
  expect([await hand.get(['policies', vhost]), await api.owned(resource.name)]).toEqual([theirs, []]);
});

test('the removal of a binding that would take its auto-delete source with it has to be accepted', async () => {
  await exchange('fleeting', { auto_delete: true });
  const binding = { vhost, source: 'fleeting', destination: 'amq.fanout' };
  expect(await api.installExchangeBinding(binding)).toMatchObject(READY);
  expect(await api.removeExchangeBinding(binding)).toMatchObject({ code: 'CONFIRMATION_REQUIRED' });
  await api.removeExchangeBinding({ ...binding, acceptHazards: ['AUTO_DELETE_SOURCE'] });
  expect(await hand.get(['exchanges', vhost, 'fleeting'])).toBeNull();
});
