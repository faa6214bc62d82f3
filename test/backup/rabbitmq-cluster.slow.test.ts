import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type RabbitMqServer, startRabbitMq } from '../../src/sandbox/rabbitmq.ts';
import { startTestGateway, type TestGateway } from '../support/gateway.ts';
import { rabbitByHand, rabbitConfigFor, rabbitEntry } from '../support/rabbitmq.ts';
import { channelTo, restoresOf, SECRET_KEY } from './rabbitmq-support.ts';

const APP = { username: 'app', password: 'Or1ginalPassw0rd' };
const ALL = { configure: '.*', write: '.*', read: '.*' };
const servers = [];
let source: RabbitMqServer;
let empty: RabbitMqServer;
let gateway: TestGateway;
let api: ReturnType<typeof restoresOf>;
let backup: Awaited<ReturnType<typeof api.backUp>>;

async function fillEverySection(broker) {
  const hand = rabbitByHand(broker);
  await hand.put(['vhosts', 'shop'], { description: 'The shop', tags: 'eu' });
  await hand.put(['permissions', 'shop', 'admin'], ALL);
  await hand.put(['users', 'app'], { password: APP.password, tags: 'management' });
  await hand.put(['user-limits', 'app', 'max-connections'], { value: 50 });
  await hand.put(['permissions', 'shop', 'app'], ALL);
  await hand.put(['topic-permissions', 'shop', 'app'], { exchange: 'orders', write: '^eu', read: '.*' });
  await hand.put(['vhost-limits', 'shop', 'max-queues'], { value: 100 });
  await hand.put(['exchanges', 'shop', 'orders'], { type: 'topic', durable: true });
  await hand.put(['queues', 'shop', 'eu'], { durable: true, arguments: { 'x-message-ttl': 60000 } });
  await hand.put(['queues', 'shop', 'audit'], { durable: true, arguments: { 'x-queue-type': 'quorum' } });
  await hand.post(['bindings', 'shop', 'e', 'orders', 'q', 'eu'], { routing_key: 'eu.#' });
  await hand.post(['bindings', 'shop', 'e', 'amq.topic', 'e', 'orders'], { routing_key: '#' });
  await hand.put(['policies', 'shop', 'short'], { pattern: '^eu', definition: { 'max-length': 10 } });
  await hand.put(['operator-policies', 'shop', 'cap'], {
    pattern: '.*',
    'apply-to': 'queues',
    definition: { 'max-length': 99 },
  });
  const uri = `${broker.amqpUrl.replace('//', `//app:${APP.password}@`)}/shop`;
  await hand.put(['parameters', 'shovel', 'shop', 'move'], {
    value: { 'src-uri': uri, 'src-queue': 'eu', 'dest-uri': uri, 'dest-queue': 'audit' },
  });
  await hand.put(['parameters', 'federation-upstream', 'shop', 'up'], { value: { uri } });
  await hand.put(['global-parameters', 'region'], { value: { name: 'eu' } });
  await hand.put(['cluster-name'], { name: 'first' });
}

function withSortedKeys(key, value) {
  // 3.13 writes this for "none" once a vhost has been changed.
  if (key === 'default_queue_type' && value === 'undefined') return undefined;
  return value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;
}

/** Every section, sorted, but for the cluster's identity and the gateway's own account. */
async function sortedExport(broker) {
  const lists = Object.entries(await rabbitByHand(broker).get(['definitions'])).filter(([, list]) =>
    Array.isArray(list),
  );
  const isShared = ({ name }) => !['admin', 'cluster_name', 'internal_cluster_id'].includes(name);
  return Object.fromEntries(
    lists.map(([name, list]) => [
      name,
      list
        .filter(isShared)
        .map((each) => JSON.stringify(each, withSortedKeys))
        .sort(),
    ]),
  );
}

beforeAll(async () => {
  const start = async () => {
    const server = await startRabbitMq();
    servers.push(server);
    return server;
  };
  [source, empty] = await Promise.all([start(), start()]);
  await fillEverySection(source);
  const brokers = [rabbitEntry(source), rabbitEntry(empty, { name: 'empty' })];
  gateway = await startTestGateway(await rabbitConfigFor(source, { brokers, secretKey: SECRET_KEY }));
  api = restoresOf(gateway);
  backup = await api.backUp();
});

afterAll(async () => {
  await gateway?.stop();
  await Promise.all(servers.map((server) => server.destroy()));
});

describe("restoring a whole RabbitMQ broker's backup", () => {
  it('counts and names every section', () => {
    expect(backup.summary).toBe(
      'vhosts=2 queues=2 exchanges=1 bindings=2 users=2 permissions=3 policies=1 parameters=4',
    );
    expect(Object.fromEntries(backup.sections.map(({ name, names }) => [name, names]))).toMatchObject({
      topic_permissions: ['app on orders (vhost shop)'],
      operator_policies: ['cap (vhost shop)'],
      limits: ['limits (user app)', 'limits (vhost shop)'],
      global_parameters: expect.arrayContaining(['region']),
    });
    expect(backup.containsCredentials).toBe(true);
  });

  it('finds nothing to do on the broker that it came from', async () => {
    const { codes, actions } = await api.plan({ backup: backup.id, prune: true });
    expect([codes, actions]).toEqual([[], {}]);
  });

  it('makes an empty broker equal, with the original password, but for its identity and our account', async () => {
    const input = { backup: backup.id, broker: 'empty' };
    const identity = () => rabbitByHand(empty).get(['global-parameters', 'internal_cluster_id']);
    const [before, plan] = [await identity(), await api.plan(input)];
    expect(plan.codes).toEqual([
      'HARMFUL SHOVELS_START',
      'NOTICE CLUSTER_IDENTITY_KEPT',
      'NOTICE FEDERATION_STARTS',
      'NOTICE OWN_ACCOUNT_KEPT',
    ]);
    const done = await api.restore({ ...input, acceptHazards: ['SHOVELS_START'] });
    expect(done).toMatchObject({
      state: 'SUCCEEDED',
      outcomes: { SKIPPED: ['admin', 'cluster_name', 'internal_cluster_id'] },
    });

    expect(await sortedExport(empty)).toEqual(await sortedExport(source));
    expect(await identity()).toEqual(before);
    await expect((await channelTo(empty, 'shop', APP)).checkQueue('eu')).resolves.toMatchObject({ queue: 'eu' });
    const { users } = await rabbitByHand(source).get(['definitions']);
    for (const secret of [APP.password, ...users.map((user) => user.password_hash)]) {
      expect(JSON.stringify([backup, plan, done])).not.toContain(secret);
    }
  });

  it('overwrites what changed and prunes every kind of extra, but never our own account', async () => {
    const hand = rabbitByHand(source);
    const before = await sortedExport(source);
    await hand.put(['users', 'app'], { password: 'R0tated', tags: '' });
    await hand.put(['user-limits', 'app', 'max-connections'], { value: 5 });
    await hand.put(['permissions', 'shop', 'app'], { ...ALL, write: '' });
    await hand.put(['policies', 'shop', 'short'], { pattern: '^us', definition: { expires: 900000 } });
    await hand.put(['vhosts', 'shop'], { description: 'Changed', tags: 'us' });
    await hand.newVhost('later');
    await hand.put(['users', 'later'], { password: 'x', tags: '' });
    await hand.put(['permissions', 'shop', 'later'], ALL);
    await hand.put(['topic-permissions', 'shop', 'app'], { exchange: 'amq.topic', write: '', read: '' });
    await hand.put(['queues', 'later', 'q'], { durable: true });
    await hand.put(['vhost-limits', '/', 'max-queues'], { value: 9 });
    await hand.put(['policies', '/', 'later'], { pattern: 'x', definition: { expires: 9000 } });
    await hand.put(['operator-policies', '/', 'later'], {
      pattern: 'x',
      'apply-to': 'queues',
      definition: { expires: 9000 },
    });
    await hand.put(['parameters', 'federation-upstream', '/', 'later'], { value: { uri: source.amqpUrl } });
    await hand.put(['global-parameters', 'later'], { value: 1 });

    const input = { backup: backup.id, prune: true };
    const plan = await api.plan(input);
    expect(plan.codes).toEqual(['NOTICE ACCOUNTS_OVERWRITTEN']);
    expect(plan.objects).toContainEqual({
      action: 'OVERWRITE',
      section: 'users',
      name: 'app',
      detail: 'Changes password, limits.max-connections, tags.',
    });
    const done = await api.restore(input);
    expect(done.objects.filter(({ outcome }) => outcome === 'FAILED')).toEqual([]);
    expect(done.outcomes.DELETED).toHaveLength(11);
    // 3.10 does not export a description, so there it is neither restored nor compared.
    expect(await sortedExport(source)).toEqual(before);
  });

  it('takes a file written by hand, and is not locked out by it', async () => {
    const file = await api.upload({
      users: [
        { name: 'admin', password: 'another', tags: 'monitoring' },
        { name: 'hand', password: 'Pl41nText', tags: 'management, policymaker' },
      ],
      permissions: [{ user: 'admin', vhost: '/', configure: '', write: '', read: '' }],
      queues: [{ name: 'hand', vhost: '/' }],
      exchanges: [{ name: 'hand', vhost: '/', type: 'fanout' }],
      bindings: [{ source: 'hand', destination: 'hand', destination_type: 'queue', vhost: '/' }],
    });
    const done = await api.restore({ backup: file, broker: 'empty' });
    expect(done).toMatchObject({
      state: 'SUCCEEDED',
      outcomes: { SKIPPED: ['admin', 'admin (vhost /)'], RESTORED: { length: 4 } },
    });
    expect(await rabbitByHand(empty, { username: 'hand', password: 'Pl41nText' }).get(['whoami'])).toMatchObject({
      name: 'hand',
    });
    expect((await api.plan({ backup: file, broker: 'empty' })).actions.OVERWRITE).toBeUndefined();
  });
});
