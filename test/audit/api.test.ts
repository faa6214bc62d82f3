import postgres from 'postgres';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { fileOf } from '../backup/backups-support.ts';
import { read } from '../support/clients/management.ts';
import { CONTRACT } from '../support/contract.ts';
import { clientOf, configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { request, subscribeSse, subscribeWs } from '../support/graphql.ts';
import { type ArtemisEndpoints, sharedArtemis } from '../support/servers.ts';
import { byHand, namesOf, newQueue } from '../support/traffic.ts';

const EVENTS = `query ($filter: AuditFilter, $first: Int, $after: String) {
  auditEvents(filter: $filter, first: $first, after: $after) {
    totalCount pageInfo { endCursor hasNextPage }
    nodes { id at actor action broker node description outcome detail finishedAt attempts }
  }
}`;
const DURABLE = 'subscription ($tap: String!) { durableMessages(tap: $tap, name: "mine") { cursor } }';
const FILTERED = `subscription ($tap: String!) {
  capturedMessages(tap: $tap, filter: { bodyContains: "hunter2" }) { cursor }
}`;
const tokenOf = (role) => role.padEnd(40, '-');

let broker: ArtemisEndpoints;
let gateway: TestGateway;
let admin: ReturnType<typeof clientOf>;
let sql: postgres.Sql;
let tap: string;
let address: string;
beforeAll(async () => {
  broker = await sharedArtemis('2.57.0');
  const tokens = ['reader', 'operator', 'admin'].map((role) => ({ name: role, role, token: tokenOf(role) }));
  const config = await configFor(broker, { auth: { tokens }, secretKey: 'ab'.repeat(32) });
  gateway = await startTestGateway(config);
  sql = postgres(config.store.url, { max: 1 });
  admin = clientOf(gateway.url, tokenOf('admin'));
  const operator = clientOf(gateway.url, tokenOf('operator'));
  address = await newQueue(broker);
  tap = await operator.installTap(address, { filter: "pin = 'hunter2'", reason: 'an incident' });
});
afterAll(async () => {
  await admin?.removeTap(tap, { deleteMessages: true });
  await Promise.all([gateway?.stop(), sql?.end()]);
});

const page = async (variables) => (await admin.data(EVENTS, variables)).auditEvents;
const events = async (filter) => (await page({ filter })).nodes;

test('an install is on record with each of its writes, and without its filter', async () => {
  const all = await events({ actor: 'token:operator' });
  const write = { action: 'BROKER_WRITE', broker: 'main', node: 'primary', outcome: 'ACCEPTED' };
  expect(all).toMatchObject([...Array(10).fill(write), { action: 'MUTATION', broker: 'main', outcome: 'SUCCEEDED' }]);
  expect(JSON.parse(all.at(-1).description.replace('installTap ', ''))).toMatchObject({
    name: tap,
    reason: 'an incident',
    source: { artemis: { address, filter: '(not recorded)' } },
  });
  expect(JSON.stringify(all)).not.toContain('hunter2');
});

test('a repair is on record as the reconciler', async () => {
  const [divert] = namesOf(await admin.tap(tap)).diverts;
  await byHand(broker).destroyDivert(divert);
  // A pass that runs during the deletion finds the divert listed, but unbound.
  const description = expect.toBeOneOf([`Create divert ${divert}`, `Change divert ${divert}: isBound`]);
  await expect
    .poll(() => events({ actor: 'reconciler', outcome: 'ACCEPTED' }))
    .toContainEqual(expect.objectContaining({ description }));
});

test('a long input does not push its names off the record', async () => {
  const input = { name: 'absent', acceptHazards: Array(500).fill('MASK_DROPPED') };
  await request(gateway.url, CONTRACT.RemoveTap, { input }, tokenOf('admin'));
  const [{ description }] = await events({ actor: 'token:admin', action: 'MUTATION' });
  expect([description.length, description.includes('"name":"absent"')]).toEqual([4000, true]);
});

test('a refused mutation is on record with its code', async () => {
  await admin.removeTap(tap, { ifGeneration: 9 });
  expect(await events({ action: 'MUTATION', outcome: 'FAILED', broker: 'main' })).toMatchObject([
    { actor: 'token:admin', broker: 'main', detail: 'CONFLICT at ifGeneration' },
  ]);
});

test('streams are on record whether or not they open', async () => {
  for (const [open, query, name] of [
    [subscribeWs, FILTERED, tap],
    [subscribeSse, DURABLE, tap],
    [subscribeWs, FILTERED, 'un\0known'],
  ]) {
    const stream = open(gateway.url, query, { tap: name }, tokenOf('reader'));
    await expect.poll(() => stream.results.length + stream.errors.length).toBeGreaterThan(0);
    await stream.close();
  }
  const opened = await events({ actor: 'token:reader', action: 'STREAM_OPEN' });
  expect(opened).toMatchObject([
    { outcome: 'FAILED', broker: null, detail: 'NOT_FOUND at tap' },
    { outcome: 'SUCCEEDED', broker: 'main', description: expect.stringMatching(/^durableMessages .*"mine"/) },
    { outcome: 'SUCCEEDED', broker: 'main', description: expect.stringContaining(tap) },
  ]);
  expect(JSON.stringify(opened)).not.toContain('hunter2');
});

test("a backup's download is on record", async () => {
  const headers = { authorization: `Bearer ${tokenOf('admin')}` };
  const uploaded = await fetch(new URL('/backups', gateway.url), { method: 'POST', headers, body: fileOf('q') });
  const { id } = await uploaded.json();
  expect(await (await fetch(new URL(`/backups/${id}`, gateway.url), { headers })).text()).toBe(fileOf('q'));
  expect(await events({ action: 'BACKUP_DOWNLOAD' })).toMatchObject([
    { actor: 'token:admin', outcome: 'SUCCEEDED', description: expect.stringContaining(id) },
  ]);
});

test('without its event there is no stream, no mutation and no write', async () => {
  const [divert] = namesOf(await admin.tap(tap)).diverts;
  // A sequence outlives the refused transaction, so it counts the attempts.
  const attempts = async () =>
    Number((await sql`select last_value from tapline.audit_events_sequence_seq`)[0].last_value);
  await sql`alter table tapline.audit_events add constraint closed check (false) not valid`;
  try {
    const stream = subscribeWs(gateway.url, FILTERED, { tap }, tokenOf('reader'));
    await expect.poll(() => stream.isDone).toBe(true);
    expect(stream).toMatchObject({ results: [], errors: [{ extensions: { code: 'INTERNAL' } }] });
    await expect(admin.data(CONTRACT.RemoveTap, { input: { name: tap } })).rejects.toThrow('INTERNAL');

    await byHand(broker).destroyDivert(divert);
    const before = await attempts();
    await expect.poll(attempts).toBeGreaterThan(before + 1);
    expect(await read(broker, 'DivertNames')).not.toContain(divert);
  } finally {
    await sql`alter table tapline.audit_events drop constraint closed`;
  }
});

test('events page from the newest, and filter by time and broker', async () => {
  const filter = { actor: 'token:operator' };
  const all = await events(filter);
  const first = await page({ filter, first: 4 });
  const rest = await page({ filter, after: first.pageInfo.endCursor });
  expect([...first.nodes, ...rest.nodes]).toEqual(all);
  expect([first.totalCount, first.pageInfo.hasNextPage, rest.pageInfo.hasNextPage]).toEqual([11, true, false]);
  expect(await events({ ...filter, from: all.at(-1).at, before: '9999-12-31T23:59:59-12:00' })).toEqual(all);
  expect(await events({ ...filter, from: '0000-01-01T00:00:00Z', before: all.at(-1).at })).toEqual([]);
  expect(await events({ broker: 'other\0' })).toEqual([]);
});

test.each([
  ['operator', {}, 'FORBIDDEN'],
  ['admin', { after: 'rubbish' }, 'INVALID_CURSOR'],
  ['admin', { first: 1001 }, 'LIMIT_EXCEEDED'],
  ['admin', { filter: { from: '2026-01-02T00:00:00Z', before: '2026-01-01T00:00:00Z' } }, 'INVALID_INPUT'],
])('%s asking with %j gets %s', async (role, variables, code) => {
  const { errors } = await request(gateway.url, EVENTS, variables, tokenOf(role));
  expect(errors).toMatchObject([{ extensions: { code } }]);
});
