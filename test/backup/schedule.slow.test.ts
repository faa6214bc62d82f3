import postgres from 'postgres';
import { afterAll, beforeAll, beforeEach, expect, it, onTestFinished } from 'vitest';
import { type ArtemisServer, startArtemis } from '../../src/sandbox/artemis.ts';
import { tapline } from '../comparison/support.ts';
import { exec } from '../support/clients/management.ts';
import { brokerEntry, configFor } from '../support/gateway.ts';
import { request } from '../support/graphql.ts';
import { uniqueName } from '../support/servers.ts';
import { byHand } from '../support/traffic.ts';
import { createQueue, fill, grant, SECRET } from './artemis-broker.ts';
import { backupClient, SECRET_KEY, startLoggedGateway, startPlanned } from './backups-support.ts';

/** Half a day away, so that no period ends during a test. A day passes by making the backups older. */
const AT = new Date(Date.now() + 12 * 3_600_000).toISOString().slice(11, 16);
const STATUS = '{ backupStatuses { broker every lastGood { id source createdAt } failure { message } } }';
let broker: ArtemisServer;
let queues: string[];

beforeAll(async () => {
  broker = await startArtemis({ version: '2.57.0' });
});
afterAll(() => broker?.destroy());

const destroyQueues = (names: string[]) => Promise.all(names.map((name) => byHand(broker).deleteAddress(name)));

beforeEach(async () => {
  queues = Array.from({ length: 6 }, () => uniqueName('queue'));
  for (const name of queues) await createQueue(broker, name);
  return () => destroyQueues(queues);
});

/** A store, and gateways on it. A short `keep.safety` makes them look at it each second. */
async function installation(entry = {}, rest = {}) {
  const brokers = [brokerEntry(broker, { backups: { at: AT, keep: { count: 2, safety: '1s' } }, ...entry })];
  const config = await configFor(broker, { brokers, secretKey: SECRET_KEY, reconcileInterval: '200ms', ...rest });
  const sql = postgres(config.store.url, { max: 1 });
  onTestFinished(() => sql.end());
  return {
    sql,
    ids: async (source: string) =>
      (await sql`select id from tapline.backups where source = ${source} order by sequence`).map(({ id }) => id),
    nextDay: () => sql`update tapline.backups set created_at = created_at - interval '1 day'`,
    async start(changes = {}, token?: string) {
      const gateway = await startLoggedGateway({ ...config, ...changes }, token);
      onTestFinished(gateway.stop);
      return {
        ...gateway,
        status: async () => (await gateway.data(STATUS)).backupStatuses[0],
        events: async (action: string) =>
          (await gateway.data(`{ auditEvents(filter: { action: ${action} }) { nodes { outcome detail } } }`))
            .auditEvents.nodes,
        gauges: async () => (await (await gateway.http('/metrics')).text()).match(/^tapline_backup_.*/gm),
        run: (...args) => tapline(['backups', ...args, '--url', gateway.url]),
      };
    },
  };
}

it('takes one backup among three gateways, catches up after a restart, and keeps what users took', async () => {
  const { start, ids, nextDay } = await installation();
  const gateways = [await start(), ...(await Promise.all([start(), start()]))];
  const [first] = gateways;
  await expect.poll(() => ids('SCHEDULED')).toHaveLength(1);
  const { backup } = await first.create({});
  const { id: uploaded } = await first.upload(await first.download(backup.id));
  const [oldest] = await ids('SCHEDULED');

  await nextDay();
  await expect.poll(() => ids('SCHEDULED')).toHaveLength(2);
  const { lastGood } = await first.status();
  for (const gateway of gateways) {
    expect(await gateway.gauges()).toEqual([
      `tapline_backup_last_good_timestamp_seconds{broker="main"} ${Date.parse(lastGood.createdAt) / 1000}`,
      'tapline_backup_interval_seconds{broker="main"} 86400',
    ]);
  }
  await Promise.all(gateways.map((gateway) => gateway.stop()));

  await nextDay();
  const restarted = await start();
  await expect.poll(() => restarted.events('BACKUP_EXPIRY')).toHaveLength(1);
  expect(await ids('SCHEDULED')).toEqual([lastGood.id, expect.not.stringContaining(oldest)]);
  expect(await restarted.events('SCHEDULED_BACKUP')).toEqual(Array(3).fill({ outcome: 'SUCCEEDED', detail: null }));
  expect([await ids('TAKEN'), await ids('UPLOADED')]).toEqual([[backup.id], [uploaded]]);

  await restarted.stop();
  const rekeyed = await start({ secretKey: 'cd'.repeat(32) });
  await expect.poll(() => ids('SCHEDULED')).toHaveLength(3);
  expect((await rekeyed.status()).lastGood.id).toBe((await ids('SCHEDULED'))[2]);
});

it.each([
  ['shrunken', 5, /far smaller.*--allow-small/, 'SHRUNKEN_BACKUP'],
  ['empty', 6, /holds nothing.*--allow-small/, 'EMPTY_BACKUP'],
])('reports a broker that is %s, and keeps the good backup until that is accepted', async (_, lost, cause, code) => {
  const { start, ids, nextDay } = await installation({ backups: { at: AT, keep: { age: '1s', safety: '1s' } } });
  const gateway = await start();
  await expect.poll(() => ids('SCHEDULED')).toHaveLength(1);
  const [good] = await ids('SCHEDULED');
  await destroyQueues(queues.splice(0, lost));
  await nextDay();

  await expect.poll(() => gateway.logged('a scheduled backup failed').length).toBeGreaterThan(1);
  expect(await gateway.events('SCHEDULED_BACKUP')).toContainEqual({
    outcome: 'FAILED',
    detail: expect.stringMatching(cause),
  });
  expect(await gateway.status()).toMatchObject({
    lastGood: { id: good },
    failure: { message: expect.stringMatching(cause) },
  });
  expect((await gateway.run('list')).stdout).toMatch(new RegExp(`^${good} .*SCHEDULED.*backup FAILED at`, 'ms'));
  expect(await ids('SCHEDULED')).toEqual([good]);

  await gateway.create({ acceptHazards: [code] });
  await expect.poll(() => ids('SCHEDULED')).toEqual([expect.not.stringContaining(good)]);
  expect(await gateway.status()).toMatchObject({ lastGood: { source: 'SCHEDULED' }, failure: null });
});

it('reports a broker that it cannot use, and gives no time for it', async () => {
  const gateway = await (await installation({ password: 'not-the-password' })).start();
  await expect.poll(gateway.status).toEqual({
    broker: 'main',
    every: 'P1D',
    lastGood: null,
    failure: { message: expect.stringMatching(/^BROKER_UNAUTHORIZED/) },
  });
  expect(await gateway.gauges()).toEqual(['tapline_backup_interval_seconds{broker="main"} 86400']);
  expect(gateway.lines.join()).not.toContain('not-the-password');
});

it('expires safety backups without a schedule, but not the newest, nor one that a restore uses', async () => {
  const { start, ids, sql } = await installation({ backups: { keep: { safety: '1h' } } });
  const gateway = await start();
  const { backup } = await gateway.create({});
  const restores = [];
  while (restores.length < 3) restores.push(await gateway.ended(await startPlanned(gateway, { backup: backup.id })));
  const [used, , newest] = restores.map(({ safetyBackup }) => safetyBackup.id);
  // As if the first were still running. Its gateway would take it over and end it, which needs a new epoch.
  await sql`alter table tapline.restores add check (epoch = 0)`;
  await sql`update tapline.restores set state = 'RUNNING' where id = ${restores[0].id}`;
  await sql`update tapline.backups set created_at = created_at - interval '2 hours'`;

  const other = await start();
  await expect.poll(() => other.events('BACKUP_EXPIRY')).toHaveLength(1);
  expect([await ids('SAFETY'), await ids('TAKEN'), await ids('SCHEDULED')]).toEqual([[used, newest], [backup.id], []]);
});

it('compares only for an admin whose grant covers both sides', async () => {
  const tokens = [
    { name: 'root', token: 'root', role: 'admin' },
    { name: 'part', token: 'part', role: 'admin', addresses: ['billing.#'] },
    { name: 'whole', token: 'whole', role: 'admin', brokers: ['main'] },
  ];
  const gateway = await (await installation({ backups: {} }, { auth: { tokens } })).start({}, 'root');
  const { id } = (await gateway.create({})).backup;
  const { id: uploaded } = await gateway.upload(await gateway.download(id));
  const codeOf = async (token, to) => {
    const query = 'query ($id: ID!, $to: ID) { backupDifference(from: $id, to: $to) { objects { totalCount } } }';
    return (await request(gateway.url, query, { id, to }, token)).errors?.[0].extensions.code;
  };
  expect([await codeOf('root', uploaded), await codeOf('whole', null)]).toEqual([undefined, undefined]);
  expect([await codeOf('whole', uploaded), await codeOf('part', null)]).toEqual(['NOT_FOUND', 'NOT_FOUND']);
  expect(await backupClient(gateway.url, 'part').data(STATUS)).toEqual({ backupStatuses: [] });
});

// Last, since what it makes stays.
it('gives four lines for four changes, against the live broker and against a backup', async () => {
  const gateway = await (await installation({ backups: {} })).start();
  const hand = byHand(broker);
  await fill(broker, 'shop');
  const { id } = (await gateway.create({})).backup;
  expect(await gateway.run('diff', id, '--check')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^No difference/),
  });

  await hand.destroyDivert('shop.take');
  await exec(broker, 'updateQueue(java.lang.String)', JSON.stringify({ name: queues[0], 'max-consumers': 4 }));
  await grant(broker, 'shop.orders.#', 'amq,app', 'amq');
  await hand.updateDivert({
    ...{ name: 'shop.copy', 'forwarding-address': 'shop.topic', 'filter-string': 'size > 1' },
    'transformer-configuration': {
      'class-name': 'org.apache.activemq.artemis.core.server.transformer.AddHeadersTransformer',
      properties: { key: `other-${SECRET}` },
    },
  });
  const later = (await gateway.create({})).backup.id;
  const [live, stored] = await Promise.all([
    gateway.run('diff', id, 'live', '--check'),
    gateway.run('diff', id, later, '--json'),
  ]);
  expect(live.stdout.trim().split('\n')).toEqual([
    '~ addresses shop.orders.in: grants.clerk ["SEND"] -> none',
    '~ diverts shop.copy: transformer.properties.key differs (secret)',
    '- diverts shop.take',
    `~ queues ${queues[0]}: maxConsumers -1 -> 4`,
  ]);
  expect([live.status, stored.status, JSON.parse(stored.stdout).objects.length]).toEqual([1, 0, 4]);
  expect(stored.stdout).not.toContain(SECRET);
});
