import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';
import { request, subscribeWs } from '../support/graphql.ts';
import { rabbitByHand, rabbitConfigFor } from '../support/rabbitmq.ts';
import { sharedRabbitMq } from '../support/servers.ts';
import {
  backupClient,
  fileOf,
  type LoggedGateway,
  RESTORE,
  SECRET_KEY,
  startLoggedGateway,
  startPlanned,
  vhostWith,
  withHeldWrites,
} from './backups-support.ts';

let broker: RabbitMqEndpoints;
let hand: ReturnType<typeof rabbitByHand>;
let gateway: LoggedGateway;
beforeAll(async () => {
  broker = await sharedRabbitMq();
  hand = rabbitByHand(broker);
  gateway = await startLoggedGateway(await rabbitConfigFor(broker, { secretKey: SECRET_KEY }));
});
afterAll(() => gateway?.stop());

const queuesIn = async (vhost) => (await hand.get(['definitions', vhost])).queues.map(({ name }) => name).sort();
const byName = (nodes, key) => Object.fromEntries(nodes.map((node) => [node.name, node[key]]));

test('a merge brings a deleted queue back and keeps a newer one, which its safety backup has', async () => {
  const vhost = await vhostWith(broker, 'kept', 'deleted');
  const { backup } = await gateway.create({ vhost });
  await hand.delete(['queues', vhost, 'deleted']);
  await hand.put(['queues', vhost, 'newer'], { durable: true });

  const plan = await gateway.plan({ backup: backup.id });
  expect(plan).toMatchObject({ mode: 'MERGE', vhost });
  expect(plan.summary).toMatch(/create=1 unchanged=1 extra=1.*nothing that is absent from the backup is removed/);
  expect(byName(plan.objects.nodes, 'action')).toEqual({ kept: 'UNCHANGED', deleted: 'CREATE', newer: 'EXTRA' });
  expect(await queuesIn(vhost)).toEqual(['kept', 'newer']);

  const restore = await gateway.ended(await startPlanned(gateway, { backup: backup.id }));
  expect(restore).toMatchObject({ state: 'SUCCEEDED', detail: null, safetyBackup: { source: 'SAFETY', vhost } });
  expect(byName(restore.report.nodes, 'outcome')).toMatchObject({ kept: 'UNCHANGED', deleted: 'RESTORED' });
  expect(restore.counts).toContainEqual({ outcome: 'RESTORED', count: 1 });
  expect(await queuesIn(vhost)).toEqual(['deleted', 'kept', 'newer']);
  expect(gateway.logged('writing to broker')).toContainEqual(
    expect.objectContaining({ actor: 'local', restore: restore.id }),
  );
  const logged = (msg) => gateway.logged(msg).find((line) => line.restore === restore.id);
  expect(logged('restore started')).toMatchObject({ backup: backup.id, vhost, mode: 'MERGE', force: false });
  expect(logged('restore ended')).toMatchObject({ state: 'SUCCEEDED', summary: restore.summary });

  const undo = await gateway.ended(await startPlanned(gateway, { backup: restore.safetyBackup.id, prune: true }));
  expect(undo).toMatchObject({ state: 'SUCCEEDED', mode: 'PRUNE' });
  expect(await queuesIn(vhost)).toEqual(['kept', 'newer']);
});

test('a conflict makes a restore partial, and is named', async () => {
  const vhost = await vhostWith(broker);
  await hand.put(['queues', vhost, 'timed'], { durable: true, arguments: { 'x-message-ttl': 5 } });
  const { id: backup } = await gateway.upload(fileOf('timed', 'plain'));
  const restore = await gateway.ended(await startPlanned(gateway, { backup, vhost }));
  expect(restore).toMatchObject({ state: 'PARTIAL', summary: 'restored=1 conflict=1' });
  expect(restore.detail).toContain('queues "timed" (conflict)');

  const query = `query ($id: ID!) { restore(id: $id) { report(outcomes: [CONFLICT]) { totalCount nodes { name } } }
    restores(state: PARTIAL) { nodes { id } } }`;
  expect(await gateway.data(query, { id: restore.id })).toEqual({
    restore: { report: { totalCount: 1, nodes: [{ name: 'timed' }] } },
    restores: { nodes: [{ id: restore.id }] },
  });
});

test('a digest holds for one backup, target, mode and state of the broker', async () => {
  const [vhost, other] = [await vhostWith(broker), await vhostWith(broker)];
  const { id: backup } = await gateway.upload(fileOf('q'));
  const { id: respelt } = await gateway.upload(`${fileOf('q')}\n`);
  const { digest } = await gateway.plan({ backup, vhost });
  const stale = { code: 'CONFLICT', field: 'digest' };
  for (const change of [{ backup: respelt }, { vhost: other }, { prune: true }]) {
    expect(await gateway.start({ backup, vhost, digest, ...change })).toMatchObject(stale);
  }
  await hand.put(['queues', vhost, 'q'], { durable: true });
  expect(await gateway.start({ backup, vhost, digest })).toMatchObject(stale);
  expect([await queuesIn(vhost), await queuesIn(other)]).toEqual([['q'], []]);
});

test('a backup that does not fit its target has no plan', async () => {
  const { id: ofVhost } = await gateway.upload(fileOf('q'));
  const { id: whole } = await gateway.upload(JSON.stringify({ vhosts: [{ name: 'never-made' }], users: [] }));
  for (const [input, code, field] of [
    [{ backup: ofVhost }, 'INVALID_INPUT', 'vhost'],
    [{ backup: whole, vhost: 'never-made' }, 'INVALID_INPUT', 'vhost'],
    [{ backup: ofVhost, vhost: 'never-made', force: true }, 'INVALID_INPUT', 'force'],
    [{ backup: 'a\0' }, 'NOT_FOUND', 'backup'],
  ]) {
    expect((await gateway.tryPlan(input)).errors).toMatchObject([{ extensions: { code, field } }]);
    expect(await gateway.start({ ...input, digest: '' })).toMatchObject({ code, field });
  }
});

test('pruning with an empty backup waits for its hazard to be accepted', async () => {
  const vhost = await vhostWith(broker);
  const { backup } = await gateway.create({ vhost, acceptHazards: ['EMPTY_BACKUP'] });
  await hand.put(['queues', vhost, 'q'], { durable: true });
  const input = { backup: backup.id, prune: true };
  expect(await gateway.start({ ...input, digest: (await gateway.plan(input)).digest })).toMatchObject({
    code: 'CONFIRMATION_REQUIRED',
    hazards: expect.arrayContaining([{ code: 'EMPTY_BACKUP' }]),
  });
  expect(await queuesIn(vhost)).toEqual(['q']);
});

test('a plan of 10,000 objects is paged and filtered, and its cursors end with it', async () => {
  const vhost = await vhostWith(broker, 'extra');
  const { id: backup } = await gateway.upload(fileOf(...Array.from({ length: 10_000 }, (_, index) => `q${index}`)));
  const query = `query ($input: RestorePlanInput!, $after: String) { restorePlan(input: $input) {
    counts { action count } extra: objects(actions: [EXTRA]) { totalCount nodes { name } }
    objects(actions: [CREATE], first: 6000, after: $after) { nodes { name } pageInfo { endCursor hasNextPage } } } }`;
  const input = { backup, broker: 'main', vhost };
  const first = (await gateway.data(query, { input })).restorePlan;
  const after = first.objects.pageInfo.endCursor;
  const second = (await gateway.data(query, { input, after })).restorePlan;
  expect(first.counts).toContainEqual({ action: 'CREATE', count: 10_000 });
  expect(first.extra).toEqual({ totalCount: 1, nodes: [{ name: 'extra' }] });
  expect(new Set([...first.objects.nodes, ...second.objects.nodes].map(({ name }) => name)).size).toBe(10_000);
  expect([second.objects.nodes.length, second.objects.pageInfo.hasNextPage]).toEqual([4000, false]);

  await hand.delete(['queues', vhost, 'extra']);
  const { errors } = await request(gateway.url, query, { input, after });
  expect(errors).toMatchObject([{ extensions: { code: 'INVALID_CURSOR' } }]);
});

test('a running restore can be followed, and keeps its broker and its backups', async () => {
  const { config, reached, release } = await withHeldWrites(broker);
  const held = await startLoggedGateway(config);
  onTestFinished(held.stop);
  const input = { backup: (await held.upload(fileOf('q'))).id, vhost: await vhostWith(broker) };
  const id = await startPlanned(held, input);
  await reached();

  // A gateway that starts meanwhile leaves it running, and serves it like its own.
  const other = await startLoggedGateway(config);
  onTestFinished(other.stop);
  const stream = subscribeWs(other.url, `subscription ($id: ID!) { restoreChanged(id: $id) { ${RESTORE} } }`, { id });
  onTestFinished(stream.close);
  const latest = () => stream.results.at(-1)?.data.restoreChanged;
  await expect.poll(() => latest()?.progress.phase).toMatch(/^(?!taking a safety backup)/);
  expect(latest()).toMatchObject({ state: 'RUNNING', safetyBackup: { summary: expect.stringContaining('queues=0') } });
  const inUse = { code: 'CONFLICT', message: expect.stringContaining(id) };
  expect(await other.start({ ...input, digest: (await other.plan(input)).digest })).toMatchObject(inUse);
  expect(await held.remove(input.backup)).toMatchObject(inUse);
  expect(await held.remove(latest().safetyBackup.id)).toMatchObject(inUse);

  release();
  await expect.poll(() => stream.isDone).toBe(true);
  expect([latest().state, stream.errors]).toEqual(['SUCCEEDED', []]);
});

test.each([
  ['is withdrawn', () => [], 'withdrawn'],
  ['gets a lower role', (ann) => [{ ...ann, role: 'operator' }], 'needs the role admin'],
  ['is narrowed to another vhost', (ann) => [{ ...ann, vhosts: ['other'] }], 'narrowed'],
  ['is narrowed to the target, and so loses the upload', (ann) => [{ ...ann, brokers: ['main'] }], 'narrowed'],
])('a restore stops in the middle of a write when its token %s', async (_, change, why) => {
  const { config, reached } = await withHeldWrites(broker);
  const [ann, bob] = ['ann', 'bob'].map((name) => ({ name, token: name.repeat(12), role: 'admin' }));
  const held = await startLoggedGateway({ ...config, auth: { tokens: [ann, bob] } }, ann.token);
  onTestFinished(held.stop);
  const id = await startPlanned(held, { backup: (await held.upload(fileOf('q'))).id, vhost: await vhostWith(broker) });
  await reached();
  held.reload(parseConfig({ ...config, auth: { tokens: [...change(ann), bob] } }));
  expect(await backupClient(held.url, bob.token).ended(id)).toMatchObject({
    state: 'FAILED',
    detail: expect.stringMatching(`${why}.*may hold a part of the backup`),
  });
});
