import { createHash } from 'node:crypto';
import postgres from 'postgres';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { type Gateway, startGateway } from '../../src/gateway.ts';
import { inSeconds, startIdentityProvider } from '../access/identity-provider.ts';
import { operations } from '../operate/support.ts';
import { silentLogger } from '../support/engines.ts';
import { clientOf, configFor } from '../support/gateway.ts';
import { request } from '../support/graphql.ts';
import { type ArtemisEndpoints, sharedArtemis } from '../support/servers.ts';
import { captured, underWay } from './support.ts';

const admin = { name: 'admin', token: 'secret-of-the-admin-0123456789abcdef', role: 'admin' };
const ann = { name: 'ann', token: 'secret-of-ann-0123456789abcdef-0123', role: 'operator' };
const ops = { claim: 'groups', value: 'ops', role: 'operator' };
const twin = { ...ops, value: 'others' };

let broker: ArtemisEndpoints;
let provider: Awaited<ReturnType<typeof startIdentityProvider>>;
let config: Awaited<ReturnType<typeof configFor>>;
let first: Gateway;
let second: Gateway;
let api: ReturnType<typeof operations>;
let messages: Awaited<ReturnType<typeof captured>>;
const authWith = ({ tokens = [ann], oidc = [provider.entry([ops, twin])] } = {}) => ({
  tokens: [admin, ...tokens],
  oidc,
});
const reload = (gateway, change?) => gateway.reload(parseConfig({ ...config, auth: authWith(change) }));

beforeAll(async () => {
  [broker, provider] = await Promise.all([sharedArtemis('2.57.0'), startIdentityProvider()]);
  config = await configFor(broker, { auth: authWith() });
  first = await startGateway(parseConfig(config), silentLogger);
  second = await startGateway(parseConfig(config), silentLogger);
  api = operations(clientOf(first.url, admin.token));
});
beforeEach(async () => {
  messages ??= await captured(broker, clientOf(first.url, admin.token), 30);
});
afterAll(() => Promise.all([first?.stop(), second?.stop(), provider?.close()]));

/** On the first gateway. Every setting is put back afterwards. */
function replayAs(token: string, perSecond = 0.1) {
  onTestFinished(() => [first, second].forEach((gateway) => void reload(gateway)));
  return underWay(clientOf(first.url, token), { ...messages.input, perSecond });
}

const stopped = (why: string) => ({ state: 'FAILED', sent: 1, detail: expect.stringContaining(why) });

test.each([
  ['is withdrawn', () => [], 'token:ann was withdrawn'],
  ['gets a lower role', () => [{ ...ann, role: 'reader' }], 'needs the role operator'],
  ['loses the source', () => [{ ...ann, addresses: [messages.target] }], 'narrowed'],
  ['loses the destination', () => [{ ...ann, addresses: [messages.source] }], 'narrowed'],
])('a replay stops before its next message when its token %s', async (_, tokens, why) => {
  const started = await replayAs(ann.token);
  reload(first, { tokens: tokens() });
  expect(await api.ended(started)).toMatchObject(stopped(why));
});

test('a reload of one gateway stops a replay that runs on another', async () => {
  const started = await replayAs(ann.token);
  reload(second, { tokens: [] });
  expect(await api.ended(started)).toMatchObject(stopped('withdrawn'));
});

test('a replay outlasts a new secret, a grant that still covers it, and a gateway that does not know its token yet', async () => {
  const bob = { ...ann, name: 'bob', token: `${ann.token}-bob` };
  reload(first, { tokens: [bob] });
  const started = await replayAs(bob.token, 15);
  reload(second);
  reload(first, { tokens: [{ ...bob, token: `${bob.token}-2`, addresses: [messages.source, messages.target] }] });
  expect(await api.replay(started.replay.id)).toMatchObject({ state: 'RUNNING' });
  expect(await api.ended(started)).toMatchObject({ state: 'SUCCEEDED', sent: 30 });
});

test.each([
  ['issuer is removed', () => []],
  ['issuer gets another audience', () => [provider.entry([ops], { audience: 'other' })]],
  ['grant is removed, though one like it stays', () => [provider.entry([twin])]],
])("an OIDC caller's replay stops when its %s", async (_, oidc) => {
  const started = await replayAs(await provider.sign({ groups: ['ops'] }));
  reload(first, { oidc: oidc() });
  expect(await api.ended(started)).toMatchObject(stopped('withdrawn'));
});

test("an OIDC caller's replay outlasts its JWT, and one of its two grants", async () => {
  const token = await provider.sign({ groups: ['ops', 'others'], exp: inSeconds(4) });
  const started = await replayAs(token, 5);
  await expect.poll(async () => (await request(first.url, '{ viewer { id } }', {}, token)).errors).toBeDefined();
  reload(first, { oidc: [provider.entry([twin])] });
  expect(await api.replay(started.replay.id)).toMatchObject({ state: 'RUNNING' });
  expect(await api.ended(started)).toMatchObject({ state: 'SUCCEEDED', sent: 30 });

  const sql = postgres(config.store.url);
  onTestFinished(() => sql.end());
  const stored = JSON.stringify(await sql`select * from tapline.replays`);
  const digests = ['hex', 'base64'].map((form) => createHash('sha256').update(ann.token).digest(form));
  expect(stored).toContain(started.replay.id);
  for (const secret of [...token.split('.'), ann.token, ...digests]) expect(stored).not.toContain(secret);
});

test('a replay whose token was withdrawn while no gateway ran is not resumed', async () => {
  const own = await configFor(broker, { auth: authWith() });
  const before = await startGateway(parseConfig(own), silentLogger);
  onTestFinished(before.stop);
  const client = clientOf(before.url, ann.token);
  const started = await underWay(client, { ...(await captured(broker, client, 2)).input, perSecond: 0.1 });
  await before.stop();

  const after = await startGateway(parseConfig({ ...own, auth: authWith({ tokens: [] }) }), silentLogger);
  onTestFinished(after.stop);
  expect(await operations(clientOf(after.url, admin.token)).ended(started)).toMatchObject(stopped('withdrawn'));
});
