import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { consumeAmqp } from '../support/clients/amqp.ts';
import { exec } from '../support/clients/management.ts';
import {
  brokerEntry,
  clientOf,
  configFor,
  gatewayForTest,
  startTestGateway,
  type TestGateway,
} from '../support/gateway.ts';
import { codesOf, READY } from '../support/routing.ts';
import { ARTEMIS_VERSIONS, type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, newQueue, sendNumbers } from '../support/traffic.ts';
import { onBroker, topologyOf } from './topology-api.ts';

const S = 'java.lang.String';

describe.each(ARTEMIS_VERSIONS)('addresses, queues and bridges on Artemis %s', (version) => {
  let broker: ArtemisEndpoints;
  let gateway: TestGateway;
  let api: ReturnType<typeof topologyOf>;
  let hand: ReturnType<typeof byHand>;
  const connector = uniqueName('self');
  beforeAll(async () => {
    broker = await sharedArtemis(version);
    const bridgePasswords = ['BRIDGE_RIGHT', 'BRIDGE_OTHER', 'BRIDGE_UNSET'];
    gateway = await startTestGateway(await configFor(broker, { brokers: [brokerEntry(broker, { bridgePasswords })] }));
    api = topologyOf(gateway);
    hand = byHand(broker);
    await exec(broker, `addConnector(${S},${S})`, connector, broker.amqpUrl.replace('amqp', 'tcp'));
  });
  beforeEach(() => {
    vi.stubEnv('BRIDGE_RIGHT', broker.users.admin.password);
    vi.stubEnv('BRIDGE_OTHER', broker.users.admin.password);
  });
  afterAll(async () => {
    await gateway.stop();
    await exec(broker, `removeConnector(${S})`, connector);
  });

  const queue = (name) => onBroker(broker, 'queue', name);
  const count = (name) => async () => (await queue(name)).MessageCount;
  const json = (operation, fields) => exec(broker, `${operation}(${S})`, JSON.stringify(fields));
  async function filled(messages, fields = {}) {
    const name = uniqueName('orders');
    expect(await api.installQueue({ name, ...fields })).toMatchObject(READY);
    await sendNumbers(broker, name, 1, messages);
    await expect.poll(count(name)).toBe(messages);
    return name;
  }
  async function exported(list, name, all = false) {
    const { exportResources } = await gateway.data(`{ exportResources${all ? '(all: true)' : ''} }`);
    return exportResources[list].find((each) => each.name === name);
  }

  test('a name alone makes a durable anycast queue with its address, which is listed as ours and removed', async () => {
    const name = uniqueName('orders');
    expect(await api.plan('installQueue', { name })).toEqual({ steps: [expect.stringContaining(name)], hazards: [] });
    expect(await queue(name)).toBeNull();
    expect(await api.installQueue({ name })).toMatchObject({ ...READY, hazards: [] });
    expect(await queue(name)).toMatchObject({ Address: name, RoutingType: 'ANYCAST', Durable: true, LastValue: false });
    expect(await api.plan('installQueue', { name })).toEqual({ steps: [], hazards: [] });
    expect(await exported('queues', name)).toEqual({ broker: 'main', name });
    const listed = await gateway.data(
      `{ broker(name: "main") { ... on ArtemisBroker { queue(name: "${name}") { ownership { kind } } } } }`,
    );
    expect(listed.broker.queue.ownership).toEqual({ kind: 'ARTEMIS_QUEUE' });
    expect(await api.removeQueue({ name })).toEqual({ removed: [{ kind: 'ARTEMIS_QUEUE', name }], pending: [] });
    expect([await queue(name), await api.owned(name)]).toEqual([null, []]);
  });

  test("the broker's update erases a filter that it is not given; an install keeps it, and the messages", async () => {
    const filter = 'region IS NULL';
    const name = await filled(2, { filter, maxConsumers: 3 });
    const input = { name, filter, exclusive: true, ringSize: 9 };
    expect(codesOf(await api.installQueue(input))).toEqual(['HARMFUL QUEUE_DROPS_MESSAGES']);
    expect(await api.installQueue({ ...input, acceptHazards: ['QUEUE_DROPS_MESSAGES'] })).toMatchObject(READY);
    expect(await queue(name)).toMatchObject({ Filter: filter, MaxConsumers: -1, Exclusive: true, MessageCount: 2 });
    await json('updateQueue', { name, 'max-consumers': 4 });
    await expect
      .poll(async () => (await api.statusOf(name)).drift.map(({ field }) => field).sort())
      .toEqual(['filter', 'maxConsumers']);
    expect(await queue(name)).toMatchObject({ Filter: null, MaxConsumers: 4 });
    expect(codesOf(await api.installQueue(input))).toEqual(['HARMFUL QUEUE_RECREATED', 'HARMFUL MESSAGES_LOST']);
  });

  test.each([
    [{ durable: false }, { durable: false }, { Durable: false }],
    [{ lastValueKey: 'k' }, { 'last-value-key': 'k' }, { LastValueKey: 'k' }],
    [{ address: 'elsewhere.kept' }, { address: 'elsewhere.kept' }, { Address: 'elsewhere.kept' }],
  ])('the broker ignores the update %j, so the queue is made anew once that is accepted', async (change, raw, seen) => {
    const name = await filled(2);
    await json('updateQueue', { name, ...raw });
    expect(await queue(name)).not.toMatchObject(seen);
    const refusal = await api.installQueue({ name, ...change, acceptHazards: ['QUEUE_RECREATED'] });
    expect(refusal).toMatchObject({ code: 'CONFIRMATION_REQUIRED', message: expect.stringContaining('2 messages') });
    expect(await count(name)()).toBe(2);
    const acceptHazards = ['QUEUE_RECREATED', 'MESSAGES_LOST'];
    expect(await api.installQueue({ name, ...change, acceptHazards })).toMatchObject(READY);
    expect(await queue(name)).toMatchObject({ ...seen, MessageCount: 0 });
    await api.removeQueue({ name });
  });

  test('REPAIR changes a queue in place, but never makes one anew, whatever its install accepted', async () => {
    const given = { onDrift: 'REPAIR', acceptHazards: ['QUEUE_RECREATED', 'MESSAGES_LOST'] };
    const name = await filled(1, given);
    await json('updateQueue', { name, 'max-consumers': 4 });
    await expect.poll(async () => (await queue(name)).MaxConsumers).toBe(-1);

    // A missing queue is repaired only once it has been seen twice, so this one is in its place in time.
    await hand.destroyQueue(name);
    await json('createQueue', { name, address: name, 'routing-type': 'ANYCAST', 'last-value-key': 'k' });
    await sendNumbers(broker, name, 1, 3);
    await expect.poll(async () => (await api.statusOf(name)).detail).toContain('Nobody has accepted');
    expect(await queue(name)).toMatchObject({ LastValueKey: 'k', MessageCount: 3 });
    expect(await api.installQueue({ name, ...given })).toMatchObject(READY);
    expect(await queue(name)).toMatchObject({ LastValue: false, MessageCount: 0 });
  });

  test('deleting a queue with messages or consumers needs acceptance, and gives the counts', async () => {
    const name = await filled(3, { acceptHazards: ['MESSAGES_LOST', 'QUEUE_IN_USE'] });
    await api.pauseQueue({ name });
    const consumer = await consumeAmqp(broker, name);
    onTestFinished(() => consumer.close().catch(() => {}));
    const refusal = await api.removeQueue({ name });
    expect(codesOf(refusal)).toEqual(['HARMFUL MESSAGES_LOST', 'HARMFUL QUEUE_IN_USE']);
    expect(refusal.message).toMatch(/3 messages.*1 consumer/);
    await api.removeQueue({ name, acceptHazards: ['MESSAGES_LOST', 'QUEUE_IN_USE'] });
    expect(await queue(name)).toBeNull();
  });

  test("somebody else's queue and divert are left alone until they are adopted", async () => {
    const [name, divert] = [await newQueue(broker), uniqueName('divert')];
    await sendNumbers(broker, name, 1, 2);
    const input = { name: divert, address: name, forwardingAddress: await newQueue(broker) };
    await hand.createDivert({ name: divert, address: name, 'forwarding-address': input.forwardingAddress });
    expect(await exported('queues', name, true)).toMatchObject({ name });
    expect(await exported('diverts', divert, true)).toMatchObject(input);
    expect([(await api.installQueue({ name })).code, (await api.installDivert(input)).code]).toEqual([
      'CONFLICT',
      'CONFLICT',
    ]);
    expect((await api.removeQueue({ name })).code).toBe('NOT_FOUND');
    expect(await api.installQueue({ name, adopt: true })).toMatchObject(READY);
    expect(await api.installDivert({ ...input, adopt: true })).toMatchObject(READY);
    await api.removeDivert({ name: divert });
    await api.release({ kind: 'ARTEMIS_QUEUE', name });
    expect([await api.owned(name), await count(name)()]).toEqual([[], 2]);
  });

  test('an address changes its routing types, and is not deleted from under a queue, divert or tap', async () => {
    const [name, divert, tap] = [uniqueName('events'), uniqueName('divert'), uniqueName('tap')];
    expect(await api.installAddress({ name, routingTypes: ['MULTICAST'] })).toMatchObject(READY);
    expect(codesOf(await api.installQueue({ name }))).toEqual(['HARMFUL ROUTING_TYPE_ADDED']);
    expect(await api.installAddress({ name, routingTypes: ['MULTICAST', 'ANYCAST'] })).toMatchObject(READY);
    expect(await api.installQueue({ name })).toMatchObject(READY);
    expect(codesOf(await api.installAddress({ name, routingTypes: ['MULTICAST'] }))).toEqual([
      'BLOCKING ADDRESS_IN_USE',
    ]);
    await api.installDivert({ name: divert, address: name, forwardingAddress: await newQueue(broker) });
    await gateway.data('mutation ($input: InstallTapInput!) { installTap(input: $input) { __typename } }', {
      input: { broker: 'main', name: tap, source: { artemis: { address: name } } },
    });
    await sendNumbers(broker, name, 1, 2);
    await expect.poll(count(name)).toBe(2);
    const refusal = await api.removeAddress({ name });
    expect(codesOf(refusal)).toEqual(['HARMFUL ADDRESS_IN_USE', 'HARMFUL MESSAGES_LOST']);
    expect(refusal.message).toMatch(/1 queue.*1 divert.*1 tap.*2 messages/);

    await gateway.data(`mutation { removeTap(input: { name: "${tap}", deleteMessages: true }) { __typename } }`);
    await api.removeDivert({ name: divert });
    await api.release({ kind: 'ARTEMIS_QUEUE', name });
    await api.removeAddress({ name, acceptHazards: ['ADDRESS_IN_USE', 'MESSAGES_LOST'] });
    expect([await onBroker(broker, 'address', name), await queue(name)]).toEqual([null, null]);
  });

  test('a paused queue takes messages and delivers none until it is resumed', async () => {
    const name = await newQueue(broker);
    await hand.addSettings(name, { addressFullMessagePolicy: 'FAIL' });
    onTestFinished(async () => void (await hand.removeSettings(name)));
    expect(codesOf(await api.pauseQueue({ name }))).toEqual(['HARMFUL TARGET_CAN_BLOCK']);
    expect(await api.pauseQueue({ name, acceptHazards: ['TARGET_CAN_BLOCK'] })).toEqual({ queue: { paused: true } });
    const consumer = await consumeAmqp(broker, name);
    onTestFinished(consumer.close);
    await sendNumbers(broker, name, 1, 2);
    await expect.poll(() => queue(name)).toMatchObject({ MessageCount: 2, DeliveringCount: 0, ConsumerCount: 1 });
    expect(await api.resumeQueue({ name })).toEqual({ queue: { paused: false } });
    await expect.poll(() => consumer.messages.length).toBe(2);
    expect((await api.pauseQueue({ name: uniqueName('none') })).code).toBe('NOT_FOUND');
  });

  async function newBridge(fields = {}) {
    const ends = { queue: await newQueue(broker), forwardingAddress: await newQueue(broker) };
    const login = { user: broker.users.admin.username, passwordEnv: 'BRIDGE_RIGHT' };
    const acceptHazards = ['MAY_STOP_BRIDGES'];
    return { name: uniqueName('bridge'), ...ends, staticConnectors: [connector], ...login, acceptHazards, ...fields };
  }

  test('a bridge is made anew for a login that the broker does not show, and moves messages', async () => {
    const input = await newBridge({ retryInterval: 'PT5S' });
    const { name } = input;
    expect(await api.installBridge({ ...input, passwordEnv: 'BRIDGE_OTHER' })).toMatchObject(READY);
    await sendNumbers(broker, input.queue, 1, 3);
    expect((await api.plan('installBridge', input)).steps).toEqual([expect.stringContaining('login')]);
    const { resource } = await api.installBridge(input);
    expect(resource).toMatchObject({
      ...READY.resource,
      brokerXml: expect.stringContaining('{BRIDGE_RIGHT}</password>'),
    });
    await expect.poll(count(input.forwardingAddress)).toBe(3);
    expect((await api.plan('installBridge', input)).steps).toEqual([]);
    expect(await exported('bridges', name)).toEqual({ broker: 'main', ...input, maxRetryInterval: 'PT5S' });
    const trail = await gateway.data('{ auditEvents(first: 20) { nodes { description } } }');
    expect(JSON.stringify(trail)).toContain(name);
    expect(JSON.stringify(trail)).not.toContain(broker.users.admin.password);

    await exec(broker, `destroyBridge(${S})`, name);
    await expect.poll(() => api.statusOf(name)).toMatchObject({ state: 'DEGRADED', drift: [{ field: 'exists' }] });
    expect(await api.installBridge(input)).toMatchObject(READY);
    expect(await api.removeBridge({ name })).toEqual({ removed: [{ kind: 'BRIDGE', name }], pending: [] });
    expect(await onBroker(broker, 'bridge', name)).toBeNull();
  });

  test('what the broker would answer with success and not make is refused first', async () => {
    const input = await newBridge();
    const raw = { name: input.name, 'queue-name': input.queue, 'static-connectors': [connector] };
    await json('createBridge', { name: input.name, queueName: input.queue, staticConnectors: [connector] });
    await json('createBridge', { ...raw, 'queue-name': 'none' });
    await json('createBridge', { ...raw, 'static-connectors': ['none'] });
    for (const [fields, code] of [
      [{ queue: 'none' }, 'SOURCE_MISSING'],
      [{ staticConnectors: ['none'] }, 'CONNECTOR_MISSING'],
      [{ passwordEnv: 'PATH' }, 'PASSWORD_UNAVAILABLE'],
      [{ passwordEnv: 'BRIDGE_UNSET' }, 'PASSWORD_UNAVAILABLE'],
    ])
      expect(codesOf(await api.installBridge({ ...input, ...fields }))).toContain(`BLOCKING ${code}`);
    expect([await onBroker(broker, 'bridge', input.name), await api.owned(input.name)]).toEqual([null, []]);
  });

  test('an adopted bridge keeps its login, and does not lose it unasked', async () => {
    const { user, passwordEnv: _, ...input } = await newBridge();
    await json('createBridge', {
      ...{ name: input.name, 'queue-name': input.queue, 'forwarding-address': input.forwardingAddress },
      ...{ 'static-connectors': [connector], user, password: broker.users.admin.password },
    });
    const { acceptHazards: _accepted, ...shown } = input;
    expect(await exported('bridges', input.name, true)).toMatchObject(shown);
    expect(await api.installBridge({ ...shown, adopt: true })).toMatchObject(READY);
    await sendNumbers(broker, input.queue, 1, 2);
    await expect.poll(count(input.forwardingAddress)).toBe(2);
    expect(codesOf(await api.installBridge({ ...input, filter: 'a = 1' }))).toContain('HARMFUL LOGIN_LOST');
    await api.removeBridge({ name: input.name });
  });

  test('a narrowed grant reaches only the queues of its addresses, and no bridge', async () => {
    const [ours, theirs, token] = [uniqueName('ours'), await newQueue(broker), 'n'.repeat(40)];
    const auth = { tokens: [{ name: 'narrow', token, role: 'operator', addresses: [ours] }] };
    const narrow = topologyOf(clientOf((await gatewayForTest(await configFor(broker, { auth }))).url, token));
    expect(await narrow.installQueue({ name: ours })).toMatchObject(READY);
    expect(await narrow.pauseQueue({ name: ours })).toEqual({ queue: { paused: true } });
    for (const [mutation, input] of [
      ['installQueue', { name: theirs, address: ours, adopt: true }],
      ['installQueue', { name: 'other', address: theirs }],
      ['installAddress', { name: theirs, adopt: true }],
      ['pauseQueue', { name: theirs }],
      ['installBridge', { name: 'out', queue: ours, staticConnectors: [connector] }],
    ])
      await expect(narrow[mutation](input)).rejects.toThrow('FORBIDDEN');
  });

  test.each([
    ['installQueue', { name: 'a::b' }, 'name'],
    ['installQueue', { name: 'a', address: 'a.#' }, 'address'],
    ['installQueue', { name: 'a', filter: 'a = ' }, 'filter'],
    ['installQueue', { name: 'a', ringSize: 0 }, 'ringSize'],
    ['installAddress', { name: 'tapline.a' }, 'name'],
    ['installAddress', { name: 'a', routingTypes: [] }, 'routingTypes'],
    ['installBridge', { name: 'a', queue: 'a', staticConnectors: [] }, 'staticConnectors'],
  ])('%s refuses %j', async (mutation, input, field) => {
    expect(await api[mutation](input)).toMatchObject({ code: 'INVALID_INPUT', field });
  });
});
