import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { tapline } from '../comparison/support.ts';
import { read, readQueue } from '../support/clients/management.ts';
import { temporaryDirectory } from '../support/directories.ts';
import { brokerEntry, clientOf, configFor, gatewayForTest } from '../support/gateway.ts';
import { rabbitByHand, rabbitEntry } from '../support/rabbitmq.ts';
import { routingOf } from '../support/routing.ts';
import { type ArtemisEndpoints, sharedArtemis, sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { byHand, newQueue, sendNumbers } from '../support/traffic.ts';

let artemis: ArtemisEndpoints;
beforeAll(async () => {
  artemis = await sharedArtemis('2.57.0');
});

async function setUp(more = {}, token?: string) {
  const gateway = await gatewayForTest(await configFor(artemis, more));
  const directory = await temporaryDirectory();
  const run = (...args) => tapline([...args, '--url', gateway.url], { env: { TAPLINE_TOKEN: token } });
  async function on(command, content, ...args) {
    const file = join(directory, 'r.yaml');
    await writeFile(file, typeof content === 'string' ? content : stringify(content));
    return run(command, '--file', file, ...args);
  }
  const routing = routingOf(clientOf(gateway.url, token));
  const owned = async () => (await routing.owned()).map(({ name }) => name).sort();
  return { gateway, routing, run, on, owned, p: uniqueName('p') };
}

const said = (status, text) => ({ status, stdout: expect.stringMatching(text) });
const queue = (name, more = {}) => ({ broker: 'main', name, ...more });
const divert = (name, address, forwardingAddress, more = {}) => ({
  broker: 'main',
  name,
  address,
  forwardingAddress,
  ...more,
});

test('a file for both brokers is applied in order, changes nothing twice, exports as it was, and is pruned clean', async () => {
  const rabbit = await sharedRabbitMq();
  const hand = rabbitByHand(rabbit);
  const vhost = await hand.newVhost();
  onTestFinished(() => hand.delete(['vhosts', vhost]));
  const { gateway, run, on, owned, p } = await setUp({
    brokers: [brokerEntry(artemis), rabbitEntry(rabbit, { name: 'rabbit' })],
  });
  const there = { broker: 'rabbit', vhost };
  const file = {
    set: 'both',
    taps: [
      {
        broker: 'main',
        name: 'a',
        source: { artemis: { address: `${p}.in`, filter: "a = 'b'" } },
        retention: { maxAge: '2h' },
        mask: { headers: ['x'] },
        ids: { jsonPaths: ['id'] },
        decode: { charset: 'utf-16' },
      },
      { broker: 'rabbit', name: 'r', source: { rabbitmq: { vhost, exchange: 'in' } } },
    ],
    diverts: [divert(`${p}.d`, `${p}.in`, `${p}.out`, { onDrift: 'REPAIR', reason: 'audit' })],
    bindings: [{ ...there, source: 'in', destination: 'work', routingKey: 'k' }],
    exchangeBindings: [{ ...there, source: 'in', destination: 'out', routingKey: 'k' }],
    queues: [queue(`${p}.in`), queue(`${p}.out`), { ...there, name: 'work', arguments: { 'x-max-length': 5 } }],
    addresses: [queue(`${p}.out`, { routingTypes: ['ANYCAST'] })],
    exchanges: ['in', 'out'].map((name) => ({ ...there, name, type: 'direct' })),
    policies: [{ ...there, name: 'ttl', pattern: '^work$', definition: { 'message-ttl': 60_000 } }],
    addressSettings: [
      { broker: 'main', match: `${p}.#`, values: { maxDeliveryAttempts: 3, maxSizeBytes: '9007199254740993' } },
    ],
    securitySettings: [
      {
        broker: 'main',
        match: `${p}.secret`,
        grants: [{ role: 'amq', permissions: ['SEND'] }],
        acceptHazards: ['LOCKS_OUT_ROLES'],
      },
    ],
  };

  expect(await on('plan', file, '--check')).toMatchObject(said(1, /14 to create; 0 resources unchanged.\n$/));
  expect(await on('apply', file)).toMatchObject({ status: 2, stderr: expect.stringContaining('--yes') });
  expect(await owned()).toEqual([]);
  expect(await on('apply', file, '--yes')).toMatchObject(said(0, 'Applied and verified 14 changes'));
  const events = async () => (await gateway.data('{ auditEvents(first: 1) { nodes { id } } }')).auditEvents.nodes;
  const before = await events();
  expect(await on('apply', file, '--yes', '--prune')).toMatchObject(
    said(0, /^Nothing to do; 14 resources unchanged.\n$/),
  );
  expect(await events()).toEqual(before);
  expect(await on('plan', (await run('export')).stdout, '--check')).toMatchObject(said(0, '14 resources unchanged'));

  const empty = { set: 'both' };
  expect(await on('apply', empty, '--prune', '--yes')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--allow-empty'),
  });
  expect(await owned()).toHaveLength(14);
  expect(await on('apply', empty, '--prune', '--yes', '--allow-empty')).toMatchObject(said(0, 'verified 14 changes'));
  expect([await owned(), await hand.get(['queues', vhost])]).toEqual([[], []]);
  expect((await read(artemis, 'QueueNames')).filter((name) => name.startsWith(p))).toEqual([]);
});

test('a mistake or a hazard anywhere in the file stops all of it', async () => {
  const { on, owned, p } = await setUp();
  const queues = [queue(`${p}.in`), queue(`${p}.out`)];
  const wrong = [
    divert(`${p}.d`, `${p}.#`, 'DLQ'),
    divert(`${p}.d`, 'A', 'B'),
    divert('e', 'A', 'B', { broker: 'absent' }),
  ];
  const { status, stderr } = await on('apply', { queues, diverts: wrong }, '--yes');
  expect([status, ...stderr.match(/r\.yaml:\d+: [^:]+/g)]).toEqual([
    1,
    'r.yaml:9: diverts[0].address',
    'r.yaml:11: diverts[1]',
    'r.yaml:15: diverts[2].broker',
  ]);

  const taking = divert(`${p}.d`, `${p}.in`, `${p}.out`, { exclusive: true });
  expect(await on('apply', { queues, diverts: [taking] }, '--yes')).toMatchObject(
    said(1, /add acceptHazards: \[TAKES_FROM_CONSUMERS\]/),
  );
  expect(await owned()).toEqual([]);
  const accepted = { queues, diverts: [{ ...taking, acceptHazards: ['TAKES_FROM_CONSUMERS'] }] };
  const { stdout } = await on('apply', accepted, '--yes', '--json');
  expect(JSON.parse(stdout)).toMatchObject({
    applied: 3,
    problems: [],
    entries: [{}, {}, { kind: 'DIVERT', line: 7 }],
  });
});

test('a plan shows changes by field and drift by step, hides secrets, and apply undoes the drift', async () => {
  const { on, p } = await setUp();
  const [from, to] = [await newQueue(artemis), await newQueue(artemis)];
  const className = 'org.apache.activemq.artemis.core.server.transformer.AddHeadersTransformer';
  const file = (filter, value) => ({
    diverts: [divert(p, from, to, { filter, transformer: { className, properties: [{ name: 'k', value }] } })],
  });
  await on('apply', file('a = 1', 'hunter2'), '--yes');

  const { stdout } = await on('plan', file('a = 2', 'hunter3'));
  expect(stdout).toContain('filter: "a = 1" -> "a = 2"');
  expect(stdout).toContain('transformer.properties: (hidden) -> (hidden)');
  expect(stdout).not.toContain('hunter');
  await byHand(artemis).destroyDivert(p);
  expect(await on('plan', file('a = 1', 'hunter2'), '--check')).toMatchObject(said(1, `Create divert ${p}`));
  expect(await on('apply', file('a = 1', 'hunter2'), '--yes')).toMatchObject(said(0, 'verified 1 change'));
  expect(await read(artemis, 'DivertNames')).toContain(p);
});

test('--prune takes only what its own set created, releases what it adopted, and spares messages', async () => {
  const { on, run, routing, owned, p } = await setUp();
  const [from, found] = [await newQueue(artemis), await newQueue(artemis, `${p}.found`)];
  const ofApi = divert(`${p}.api`, from, 'DLQ');
  await routing.installDivert(ofApi);
  await on('apply', { set: 'other', queues: [queue(`${p}.other`)] }, '--yes');
  const adoptable = parse((await run('export', '--all')).stdout).queues.filter(({ name }) => name === found);
  expect(adoptable).toMatchObject([{ adopt: true }]);
  const queues = [queue(`${p}.kept`), queue(`${p}.full`), queue(`${p}.other`), ...adoptable];
  const first = await on('apply', { set: 'mine', queues, diverts: [{ ...ofApi, filter: 'a = 1' }] }, '--yes');
  expect(first).toMatchObject(said(0, /2 to create, 1 to adopt, 1 to update; 1 resource unchanged/));
  await sendNumbers(artemis, `${p}.full`, 1, 3);
  const rest = { set: 'mine', queues: queues.slice(0, 1) };

  expect(await on('apply', rest, '--yes')).toMatchObject(said(0, 'Nothing to do'));
  expect(await on('apply', rest, '--yes', '--prune')).toMatchObject(said(1, /3 messages.*--accept MESSAGES_LOST/s));
  expect(await readQueue(artemis, `${p}.full`, `${p}.full`, 'MessageCount')).toBe(3);
  expect(await on('apply', rest, '--yes', '--prune', '--accept', 'MESSAGES_LOST')).toMatchObject(
    said(0, '1 to remove, 1 to release'),
  );
  expect(await owned()).toEqual([`${p}.api`, `${p}.kept`, `${p}.other`]);
  expect((await read(artemis, 'QueueNames')).filter((name) => name.startsWith(p)).sort()).toEqual([
    found,
    `${p}.kept`,
    `${p}.other`,
  ]);
});

test('entries that contradict each other are mistakes', async () => {
  const { on, owned, p } = await setUp();
  const [a, b] = [`${p}.a`, `${p}.b`];
  const { status, stderr } = await on(
    'apply',
    {
      addresses: [queue(a, { routingTypes: ['MULTICAST'] })],
      queues: [queue(a), queue(b)],
      diverts: [divert('there', a, b, { exclusive: true }), divert('back', b, a)],
      taps: [{ broker: 'main', name: 't', source: { artemis: { address: a } } }],
    },
    '--yes',
  );
  const paths = [
    'queues[0].routingType',
    'diverts[0].forwardingAddress',
    'diverts[1].forwardingAddress',
    'taps[0].source',
  ];
  expect([status, stderr.match(/\w+\[\d\]\.\w+/g), await owned()]).toEqual([1, paths, []]);
});

test("a consent for one change is not exported, another set's entry is pointed out, and uninstall leaves queues", async () => {
  const { on, run, owned, p } = await setUp();
  await on('apply', { set: 'a', queues: [queue(p, { acceptHazards: ['QUEUE_RECREATED', 'MESSAGES_LOST'] })] }, '--yes');
  await sendNumbers(artemis, p, 1, 2);
  const exported = parse((await run('export')).stdout);
  expect(exported).toEqual({ queues: [queue(p)] });
  expect(await on('plan', exported, '--check')).toMatchObject(said(0, 'The set "a" made it'));

  expect(await run('uninstall', '--yes')).toMatchObject(said(0, 'Released'));
  expect([await owned(), await readQueue(artemis, p, p, 'MessageCount')]).toEqual([[], 2]);
});

test('one file serves two brokers, and pruning one leaves the other', async () => {
  const brokers = [brokerEntry(artemis), brokerEntry(await sharedArtemis('2.40.0'), { name: 'live' })];
  const { on, owned, p } = await setUp({ brokers });
  const file = (...names) => ({ queues: names.map((name) => ({ name: `${p}.${name}` })) });
  for (const broker of ['main', 'live']) await on('apply', file('a', 'b'), '--broker', broker, '--yes');
  expect(await on('apply', file('a'), '--broker', 'main', '--prune', '--yes')).toMatchObject(
    said(0, 'verified 1 change'),
  );
  expect(await owned()).toEqual([`${p}.a`, `${p}.a`, `${p}.b`]);
});

test("a narrowed caller's plan and export keep to its grant", async () => {
  const [root, token] = [uniqueName('own'), 'a'.repeat(32)];
  const { on, run } = await setUp(
    { auth: { tokens: [{ name: 'ci', token, role: 'operator', addresses: [`${root}.#`] }] } },
    token,
  );
  await newQueue(artemis, `${root}.found`);

  expect(parse((await run('export', '--all')).stdout).queues).toMatchObject([{ name: `${root}.found` }]);
  const grants = [{ role: 'r', permissions: ['SEND'] }];
  const { status, stderr } = await on('plan', {
    queues: [queue('DLQ')],
    securitySettings: [{ broker: 'main', match: `${root}.a`, grants }],
  });
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/queues\[0\]: Your grant does not cover.*securitySettings\[0\]: .*admin/s),
  ]);
});
