import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startTestGateway, type TestGateway } from '../support/gateway.ts';
import { rabbitByHand, rabbitConfigFor } from '../support/rabbitmq.ts';
import { routingOf } from '../support/routing.ts';
import { sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { channelTo, prepareDirectly, restoresOf, SECRET_KEY } from './rabbitmq-support.ts';

let broker: Awaited<ReturnType<typeof sharedRabbitMq>>;
let hand: ReturnType<typeof rabbitByHand>;
let gateway: TestGateway;
let api: ReturnType<typeof restoresOf>;

beforeAll(async () => {
  broker = await sharedRabbitMq();
  hand = rabbitByHand(broker);
  gateway = await startTestGateway(await rabbitConfigFor(broker, { secretKey: SECRET_KEY }));
  api = restoresOf(gateway);
});
afterAll(() => gateway?.stop());

async function newVhost(...queues: string[]) {
  const vhost = await hand.newVhost(uniqueName('restore/'));
  onTestFinished(() => hand.raw('DELETE', ['vhosts', vhost]));
  for (const name of queues) await addQueue(vhost, name);
  return vhost;
}

const addQueue = (vhost, name, table = {}) => hand.put(['queues', vhost, name], { durable: true, arguments: table });
const namesIn = async (vhost, list) => (await hand.get(['definitions', vhost]))[list].map(({ name }) => name).sort();
const queue = (name, table = {}) => ({ name, durable: true, auto_delete: false, arguments: table });

describe("restoring a RabbitMQ vhost's backup", () => {
  it('brings a deleted queue back, and removes a newer one only when pruning', async () => {
    const vhost = await newVhost('old', 'kept');
    const backup = await api.backUp({ vhost });
    expect(backup.summary).toBe(
      'vhosts=0 queues=2 exchanges=0 bindings=0 users=0 permissions=0 policies=0 parameters=0',
    );
    expect(backup.omitted.join()).toMatch(/Messages.*nobody allowed to use them/);
    await hand.delete(['queues', vhost, 'old']);
    await addQueue(vhost, 'new');
    await hand.put(['exchanges', vhost, 'x'], { type: 'topic' });
    for (const to of ['new', 'kept']) await hand.post(['bindings', vhost, 'e', 'x', 'q', to], { routing_key: 'a+%~/' });

    const input = { backup: backup.id, vhost };
    expect(await api.plan(input)).toMatchObject({
      codes: [],
      actions: { CREATE: ['old'], EXTRA: expect.arrayContaining(['new']) },
    });
    expect(await api.restore(input)).toMatchObject({ state: 'SUCCEEDED', outcomes: { RESTORED: ['old'] } });
    expect(await namesIn(vhost, 'queues')).toEqual(['kept', 'new', 'old']);

    expect(await api.restore({ ...input, prune: true })).toMatchObject({
      state: 'SUCCEEDED',
      outcomes: { DELETED: { length: 4 } },
    });
    expect(await hand.get(['definitions', vhost])).toMatchObject({
      queues: { length: 2 },
      exchanges: [],
      bindings: [],
    });
  });

  it("spares a staying queue's dead-letter route, and an auto-delete exchange that the file has", async () => {
    const vhost = await newVhost('dead', 'newer');
    await addQueue(vhost, 'work', { 'x-dead-letter-exchange': 'dlx' });
    const fleeting = { name: 'fleeting', type: 'fanout', durable: true, auto_delete: true };
    await hand.put(['exchanges', vhost, 'fleeting'], fleeting);
    await hand.put(['exchanges', vhost, 'dlx'], { type: 'fanout' });
    await hand.put(['exchanges', vhost, 'inner'], { type: 'fanout', internal: true });
    await hand.post(['bindings', vhost, 'e', 'dlx', 'q', 'dead'], {});
    await hand.post(['bindings', vhost, 'e', 'fleeting', 'q', 'newer'], {});
    const backup = await api.upload({
      queues: [queue('work', { 'x-dead-letter-exchange': 'dlx' })],
      exchanges: [fleeting],
      bindings: [],
    });
    expect(await api.restore({ backup, vhost, prune: true })).toMatchObject({ state: 'SUCCEEDED' });
    expect([await namesIn(vhost, 'queues'), await namesIn(vhost, 'exchanges')]).toEqual([
      ['dead', 'work'],
      ['dlx', 'fleeting', 'inner'],
    ]);
    expect((await hand.get(['definitions', vhost])).bindings).toMatchObject([{ source: 'dlx' }]);
  });

  it("keeps its digest as extras come, warns of displacing Tapline's policy, and is partial if the file loses objects", async () => {
    const vhost = await newVhost('work');
    const ours = { vhost, name: 'ours', pattern: '^work', definition: { 'dead-letter-exchange': 'dlx' } };
    await routingOf(gateway).installPolicy(ours);
    const backup = await api.upload({
      queus: [queue('lost')],
      policies: [{ name: 'all', pattern: '.*', priority: 5, definition: { 'max-length': 9 } }],
      bindings: [{ source: 'amq.topic', destination: 'lost', destination_type: 'queue' }],
    });
    const plan = await api.plan({ backup, vhost });
    expect(plan.codes.join()).toContain('DISPLACES_POLICY');
    await addQueue(vhost, 'passing');
    expect((await api.plan({ backup, vhost })).digest).toEqual(expect.stringMatching(`^${plan.digest}$`));
    const acceptHazards = ['DISPLACES_POLICY', 'UNKNOWN_SECTION', 'DANGLING_BINDING'];
    expect(await api.restore({ backup, vhost, acceptHazards })).toMatchObject({
      state: 'PARTIAL',
      outcomes: { FAILED: { length: 2 } },
    });
    await routingOf(gateway).removePolicy({ vhost, name: 'ours' });
  });

  it('names a queue whose TTL differs as a conflict, and restores the rest', async () => {
    const vhost = await newVhost('plain');
    await addQueue(vhost, 'ttl', { 'x-message-ttl': 2000 });
    const backup = await api.upload({
      queues: [queue('ttl', { 'x-message-ttl': 1000 }), { name: 'plain' }, { name: 'bare' }],
    });
    const done = await api.restore({ backup, vhost });
    expect(done.state).toBe('PARTIAL');
    expect(done.outcomes).toEqual({ CONFLICT: ['ttl'], RESTORED: ['bare'] });
    expect(done.objects.at(-1).detail).toBe('arguments.x-message-ttl is 2000 on the broker and 1000 in the backup.');
  });

  it('prunes a queue with messages only when forced, and spares what clients and Tapline rest on', async () => {
    const vhost = await newVhost('kept');
    const { id: backup } = await api.backUp({ vhost });
    const channel = await channelTo(broker, vhost);
    await Promise.all([
      addQueue(vhost, 'full'),
      addQueue(vhost, 'tapline.other'),
      channel.assertExchange('replies', 'fanout'),
    ]);
    await channel.bindQueue((await channel.assertQueue('', { exclusive: true })).queue, 'replies', '');
    channel.sendToQueue('full', Buffer.from('precious'));
    await channel.waitForConfirms();
    const policy = { broker: 'main', vhost, name: 'ours', pattern: '^none$', definition: { 'max-length': 5 } };
    await gateway.data('mutation ($policy: InstallPolicyInput!) { installPolicy(input: $policy) { __typename } }', {
      policy,
    });

    const input = { backup, vhost, prune: true };
    expect(await api.plan(input)).toMatchObject({
      codes: ['BLOCKING QUEUE_IN_USE'],
      actions: { DELETE: ['full'], EXTRA: ['ours', 'replies'] },
    });
    expect(await api.start(input)).toMatchObject({ code: 'REFUSED' });
    expect(await api.restore({ ...input, force: true })).toMatchObject({
      state: 'SUCCEEDED',
      outcomes: { DELETED: ['full'] },
    });
    expect(await namesIn(vhost, 'queues')).toEqual(['kept', 'tapline.other']);

    const other = await api.upload({ policies: [{ name: 'ours', pattern: '.*', definition: { 'max-length': 1 } }] });
    expect(await api.plan({ backup: other, vhost })).toMatchObject({
      codes: ['NOTICE OWNED_LEFT_OUT'],
      actions: { SKIP: ['ours'] },
    });
  });

  it("brings Tapline's own policy and binding back, as they are recorded", async () => {
    const vhost = await newVhost('orders');
    const { installPolicy, installExchangeBinding, owned } = routingOf(gateway);
    for (const name of ['from', 'to']) await hand.put(['exchanges', vhost, name], { type: 'fanout', durable: true });
    const policy = (ttl) =>
      installPolicy({ vhost, name: 'ours', pattern: '^none$', definition: { 'message-ttl': ttl } });
    await policy(1000);
    const { id: backup } = await api.backUp({ vhost });
    await policy(2000);
    const acceptHazards = ['ROUTES_THE_UNROUTED'];
    expect(await installExchangeBinding({ vhost, source: 'from', destination: 'to', acceptHazards })).toHaveProperty(
      'resource',
    );
    const states = async () =>
      (await owned()).filter(({ name }) => name.includes(vhost.split('/')[1])).map(({ status }) => status.state);
    await hand.delete(['vhosts', vhost]);
    await expect.poll(states).not.toContain('READY');

    expect(await api.restore({ backup, vhost })).toMatchObject({ state: 'SUCCEEDED' });
    expect(await hand.get(['definitions', vhost])).toMatchObject({
      policies: [{ name: 'ours', definition: { 'message-ttl': 2000 } }],
      bindings: [{ source: 'from', destination: 'to' }],
    });
    await expect.poll(states).toEqual(['READY', 'READY']);
  });

  it('makes a queue that was exported with the type "undefined" a classic one, which clients can declare', async () => {
    const vhost = await newVhost();
    const queues = [queue('text', { 'x-queue-type': 'undefined' }), queue('null', { 'x-queue-type': null })];
    const backup = await api.upload({ queues });
    expect(await api.restore({ backup, vhost })).toMatchObject({ state: 'SUCCEEDED' });
    const channel = await channelTo(broker, vhost);
    for (const { name } of queues) expect(await channel.assertQueue(name)).toMatchObject({ queue: name });
    expect((await api.plan({ backup, vhost })).actions).toEqual({});
  });

  it.each(['classic', 'quorum'])('never prunes a %s queue that came into use after the plan', async (type) => {
    const vhost = await newVhost('kept');
    for (const name of ['filled', 'idle', 'used']) await addQueue(vhost, name, { 'x-queue-type': type });
    await hand.post(['bindings', vhost, 'e', 'amq.fanout', 'q', 'used'], {});
    const apply = await prepareDirectly(broker, { queues: [queue('kept')], bindings: [] }, { vhost, prune: true });

    const channel = await channelTo(broker, vhost);
    await channel.consume('used', () => {});
    channel.sendToQueue('filled', Buffer.from('precious'));
    await channel.waitForConfirms();
    const outcomes = (await apply()).map(({ name, outcome }) => [name, outcome]);
    expect(outcomes).toEqual([
      ['filled', 'FAILED'],
      ['idle', 'DELETED'],
      ['kept', 'UNCHANGED'],
      ['used', 'FAILED'],
      [expect.stringContaining('amq.fanout'), 'FAILED'],
    ]);
  });

  it('leaves out taps and server-named queues, doubles no binding, and keeps every digit', async () => {
    const vhost = await newVhost('q', 'tapline.old');
    const channel = await channelTo(broker, vhost);
    await channel.bindQueue((await channel.assertQueue('', { durable: true })).queue, 'amq.fanout', '');
    await channel.bindQueue('q', 'amq.headers', '', { small: 1 });
    await hand.post(
      ['bindings', vhost, 'e', 'amq.match', 'q', 'q'],
      '{"arguments":{"id":9007199254740993,"ratio":1.0}}',
    );
    const { id: backup, summary } = await api.backUp({ vhost });
    expect(summary).toContain('queues=2 exchanges=0 bindings=3');

    const copy = uniqueName('copy-ü');
    onTestFinished(() => hand.raw('DELETE', ['vhosts', copy]));
    expect((await api.plan({ backup, vhost: copy })).codes).toEqual(
      ['ARGUMENT_TYPES_LOST', 'SERVER_NAMED_QUEUES', 'TAP_OBJECTS_LEFT_OUT', 'VHOST_CREATED'].map(
        (code) => `NOTICE ${code}`,
      ),
    );
    expect(await api.restore({ backup, vhost: copy })).toMatchObject({
      state: 'SUCCEEDED',
      outcomes: { SKIPPED: { length: 3 } },
    });
    // 4.2 cannot export a vhost of this name by itself.
    expect((await api.backUp({ vhost: copy })).summary).toContain('queues=1 exchanges=0 bindings=2');
    expect((await hand.raw('GET', ['bindings', copy])).text).toContain('{"id":9007199254740993,"ratio":1.0}');

    const exported = (await hand.raw('GET', ['definitions', vhost])).text;
    const { bindings } = JSON.parse(exported);
    const same = await api.upload({
      queues: [queue('more')],
      bindings: bindings.filter(({ source }) => source === 'amq.headers'),
    });
    expect((await api.restore({ backup: same, vhost })).outcomes).toEqual({ RESTORED: ['more'] });
    expect((await hand.get(['definitions', vhost])).bindings).toHaveLength(bindings.length);
  });

  it('refuses, before any write, what this broker would reject', async () => {
    const vhost = await newVhost();
    const backup = await api.upload({
      queues: [queue('fine'), queue('bad', { 'x-message-ttl': '5' })],
      exchanges: [{ name: 'later', type: 'x-delayed-message' }],
      bindings: [{ source: 'nowhere', destination: 'fine', destination_type: 'queue' }],
      polices: [{ name: 'misspelt' }],
    });
    expect((await api.plan({ backup, vhost })).codes).toEqual([
      'BLOCKING IMPORT_WOULD_FAIL',
      'BLOCKING PLUGIN_MISSING',
      'HARMFUL DANGLING_BINDING',
      'HARMFUL UNKNOWN_SECTION',
    ]);
    expect(await api.start({ backup, vhost })).toMatchObject({ code: 'REFUSED' });
    expect(await namesIn(vhost, 'queues')).toEqual([]);
  });

  it('drops mirroring keys only where the version rejects them', async () => {
    const vhost = await newVhost();
    const policy = (name, more) => ({ name, pattern: name, definition: { 'ha-mode': 'all', ...more } });
    const backup = await api.upload({
      policies: [policy('both', { 'max-length': 9 }), policy('only', {})],
      queues: [queue('q')],
    });
    const { state } = await api.restore({ backup, vhost, acceptHazards: ['MIRRORING_DROPPED'] });
    expect([state, await namesIn(vhost, 'policies')]).toEqual([
      'SUCCEEDED',
      broker.version < '4' ? ['both', 'only'] : ['both'],
    ]);
  });

  it('reports a refusal without the secret that the broker repeats', async () => {
    const vhost = await newVhost();
    const value = { uri: 'wrong://user:Sw0rdfish<&>Tr0ut@127.0.0.1:1' };
    const file = { parameters: [{ component: 'federation-upstream', name: 'up', value }], queues: [queue('never')] };
    expect((await hand.raw('POST', ['definitions', vhost], { parameters: file.parameters })).text).toContain(
      'Sw0rdfish',
    );
    const done = await api.restore({ backup: await api.upload(file), vhost });
    expect(done.outcomes.FAILED).toEqual(['federation-upstream up', 'never']);
    expect(done.state).not.toBe('SUCCEEDED');
    expect(JSON.stringify(done)).toContain('refused the import');
    expect(JSON.stringify(done)).not.toMatch(/Sw0rd|Tr0ut/);
  });

  it('waits for an import that goes on after its refusal', async () => {
    const vhost = await newVhost();
    const queues = Array.from({ length: 30 }, (_, index) => queue(`q${index}`));
    const done = await api.restore({
      backup: await api.upload({ queues: [queue('bad', { 'x-overflow': 'no' }), ...queues] }),
      vhost,
    });
    expect(done.outcomes.FAILED).toContain('bad');
    expect(done.outcomes.RESTORED?.sort() ?? []).toEqual(await namesIn(vhost, 'queues'));
  });

  it("imports a file past the broker's limit for JSON, and one in UTF-16", async () => {
    const vhost = await newVhost();
    const large = JSON.stringify({ queues: [queue('large')] }) + ' '.repeat(10_000_000);
    const wide = Buffer.from(`\uFEFF${JSON.stringify({ queues: [queue('wide-ü')] })}\r\n`, 'utf16le');
    for (const file of [large, wide]) await api.restore({ backup: await api.upload(file), vhost });
    expect(await namesIn(vhost, 'queues')).toEqual(['large', 'wide-ü']);
  });
});
