import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { Readable } from 'node:stream';
import postgres from 'postgres';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { MAX_BACKUP_BYTES } from '../../src/model/backup.ts';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';
import { CONTRACT } from '../support/contract.ts';
import { ENGINES, freshStoreSettings } from '../support/engines.ts';
import { configFor } from '../support/gateway.ts';
import { request } from '../support/graphql.ts';
import { rabbitByHand, rabbitConfigFor } from '../support/rabbitmq.ts';
import { ARTEMIS_VERSIONS, sharedArtemis, sharedRabbitMq } from '../support/servers.ts';
import { newQueue } from '../support/traffic.ts';
import {
  backupClient,
  fileOf,
  type LoggedGateway,
  PASSWORD,
  SECRET_KEY,
  startLoggedGateway,
  vhostWith,
} from './backups-support.ts';

const DOWNLOADS = 'totalCount nodes { backupId principal format address }';

let broker: RabbitMqEndpoints;
let config: Awaited<ReturnType<typeof rabbitConfigFor>>;
let gateway: LoggedGateway;
beforeAll(async () => {
  broker = await sharedRabbitMq();
  const tokens = ['admin', 'operator'].map((role) => ({ name: role, token: `${role}-token`, role }));
  const listen = { port: 0, allowedHosts: ['tapline.example'] };
  config = await rabbitConfigFor(broker, { secretKey: SECRET_KEY, auth: { tokens }, listen });
  gateway = await startLoggedGateway(config, 'admin-token');
});
afterAll(() => gateway?.stop());

const backupCount = async () => (await gateway.data('{ backups { totalCount } }')).backups.totalCount;
const downloadsOf = async (id) =>
  (await gateway.data(`query ($id: ID) { backupDownloads(backup: $id) { ${DOWNLOADS} } }`, { id })).backupDownloads;

/** An upload whose body the test writes, if at all. */
function openUpload(headers = {}) {
  const upload = httpRequest(new URL('/backups', gateway.url), {
    method: 'POST',
    headers: { authorization: 'Bearer admin-token', ...headers },
  });
  upload.on('error', () => undefined).flushHeaders();
  onTestFinished(() => void upload.destroy());
  return { upload, status: () => once(upload, 'response').then(([response]) => response.statusCode) };
}

test("a backup is the broker's own bytes, and its password shows nowhere else", async () => {
  const hand = rabbitByHand(broker);
  const vhost = await vhostWith(broker, 'orders', 'invoices');
  // No policy uses the upstream, so nothing connects to it.
  const uri = broker.amqpUrl.replace('//', `//someone:${PASSWORD}@`);
  await hand.put(['parameters', 'federation-upstream', vhost, 'far'], { value: { uri } });

  const { backup } = (await gateway.data(CONTRACT.CreateBackup, { input: { broker: 'main', vhost } })).createBackup;
  const bytes = await gateway.download(backup.id);
  expect(String(bytes)).toBe((await hand.raw('GET', ['definitions', vhost])).text);
  expect(String(bytes)).toContain(PASSWORD);
  expect(backup).toMatchObject({
    sha256: createHash('sha256').update(bytes).digest('hex'),
    summary: expect.stringMatching(/queues=2 .*parameters=1/),
    containsCredentials: true,
    omitted: expect.arrayContaining([expect.stringMatching(/^Messages/), expect.stringMatching(/^Users/)]),
  });

  const query = `query ($id: ID!) { backup(id: $id) { vhost createdBy brokerXmlNotes downloads { ${DOWNLOADS} }
    sections { name count names objects(first: 1) { nodes { name } pageInfo { hasNextPage } } } } }`;
  const shown = (await gateway.data(query, { id: backup.id })).backup;
  expect(shown).toMatchObject({ vhost, createdBy: 'token:admin', brokerXmlNotes: null });
  expect(shown.sections).toContainEqual({
    ...{ name: 'queues', count: 2, names: ['invoices', 'orders'] },
    objects: { nodes: [{ name: 'invoices' }], pageInfo: { hasNextPage: true } },
  });
  expect(shown.downloads.nodes).toEqual([
    { backupId: backup.id, principal: 'token:admin', format: 'ORIGINAL', address: '127.0.0.1' },
  ]);
  expect(gateway.logged('backup downloaded')).toMatchObject([{ actor: 'token:admin', backup: backup.id }]);
  expect(JSON.stringify([shown, gateway.lines])).not.toContain(PASSWORD);
});

test('an empty export, or a far smaller one, is stored only if the caller insists', async () => {
  const hand = rabbitByHand(broker);
  const vhost = await vhostWith(broker);
  const refusal = (code, summary) => ({
    ...{ code: 'CONFIRMATION_REQUIRED', hazards: [{ code }] },
    message: expect.stringMatching(summary),
  });
  const before = await backupCount();
  expect(await gateway.create({ vhost })).toMatchObject(refusal('EMPTY_BACKUP', /queues=0/));
  expect(await backupCount()).toBe(before);
  expect(await gateway.create({ vhost, acceptHazards: ['EMPTY_BACKUP'] })).toHaveProperty('backup');

  await hand.post(['definitions', vhost], fileOf('a', 'b', 'c'));
  expect(await gateway.create({ vhost })).toHaveProperty('backup');
  for (const name of ['a', 'b']) await hand.delete(['queues', vhost, name]);
  expect(await gateway.create({ vhost })).toMatchObject(refusal('SHRUNKEN_BACKUP', /queues=1.*queues=3/));
  expect(await gateway.create({ vhost, acceptHazards: ['SHRUNKEN_BACKUP'] })).toHaveProperty('backup');
  const { backup: newest } = await gateway.create({ vhost });

  const list = `query ($vhost: String, $after: String) {
    backups(vhost: $vhost, first: 3, after: $after) { totalCount nodes { id summary } pageInfo { endCursor } } }`;
  const { backups } = await gateway.data(list, { vhost });
  expect(backups).toMatchObject({ totalCount: 4, nodes: [{ id: newest.id }, {}, {}] });
  const rest = await gateway.data(list, { vhost, after: backups.pageInfo.endCursor });
  expect(rest.backups.nodes).toMatchObject([{ summary: expect.stringContaining('queues=0') }]);
});

test.each([
  [{ broker: 'other' }, 'NOT_FOUND', 'broker'],
  [{ vhost: 'no-such-vhost' }, 'NOT_FOUND', 'vhost'],
  [{ vhost: '' }, 'INVALID_INPUT', 'vhost'],
  [{ vhost: 'a\0' }, 'INVALID_INPUT', 'vhost'],
])('createBackup refuses %j', async (input, code, field) => {
  expect(await gateway.create(input)).toMatchObject({ code, field });
});

test('an upload in UTF-16 is kept as it came, and its downloads stay on the record once it is removed', async () => {
  const bytes = Buffer.from(`\ufeff${fileOf('größe')}\r\n`, 'utf16le');
  const { status, id, summary } = await gateway.upload(bytes);
  expect([status, summary]).toEqual([201, expect.stringContaining('queues=1')]);
  expect(await gateway.download(id)).toEqual(bytes);
  expect((await gateway.http(`/backups/${id}?format=xml`)).status).toBe(400);
  expect((await gateway.http(`/backups/${id}?format=yaml`)).status).toBe(400);
  expect((await gateway.http(`/backups/${id}`, { method: 'DELETE' })).status).toBe(405);

  expect(await gateway.remove(id)).toEqual({ id });
  expect(await gateway.remove(id)).toMatchObject({ code: 'NOT_FOUND' });
  expect((await gateway.http(`/backups/${id}`)).status).toBe(404);
  expect(await downloadsOf(id)).toMatchObject({ totalCount: 1 });
});

test.each([
  ['', 'empty'],
  ['{}', 'neither'],
  ['[]', 'neither'],
  ['null', 'neither'],
  ['{"name": "tapline", "dependencies": {}}', 'neither'],
  ['{"queues": [], "users": []}', 'empty'],
  [`{"users": [\n{"password": ${PASSWORD}}]}`, 'line 2'],
])('the upload %j is refused', async (body, cause) => {
  const before = await backupCount();
  const { status, error } = await gateway.upload(body);
  expect([status, error.extensions.code]).toEqual([400, 'INVALID_INPUT']);
  expect(error.message).toContain(cause);
  expect(JSON.stringify([error, gateway.lines])).not.toContain('hunter2');
  expect(await backupCount()).toBe(before);
});

test('over 64 MiB is refused: unread if it is declared, and else once it is reached', async () => {
  expect(await openUpload({ 'content-length': MAX_BACKUP_BYTES + 1 }).status()).toBe(413);
  const { upload, status } = openUpload();
  Readable.from(Array(65).fill(Buffer.alloc(2 ** 20, ' '))).pipe(upload, { end: false });
  expect(await status()).toBe(413);
});

test('clients that leave in the middle of a transfer give their turns back', async () => {
  const { id } = await gateway.upload(fileOf('q').padEnd(8 * 2 ** 20));
  for (let count = 0; count < 3; count++) {
    await (await gateway.http(`/backups/${id}`)).body.cancel();
    const { upload } = openUpload({ expect: '100-continue' });
    await once(upload, 'continue');
    upload.destroy();
  }
  expect(await gateway.upload(fileOf('q'))).toMatchObject({ status: 201 });
});

test('the bytes move only for an admin, under the Host and Origin guards', async () => {
  const { id } = await gateway.upload(fileOf('q'));
  const before = await backupCount();
  const statuses = async (client, headers = {}) => [
    (await client.http(`/backups/${id}`, { headers })).status,
    (await client.upload(fileOf('q'), { headers })).status,
  ];
  expect(await statuses(backupClient(gateway.url))).toEqual([401, 401]);
  expect(await statuses(backupClient(gateway.url, 'operator-token'))).toEqual([403, 403]);
  expect(await statuses(gateway, { origin: 'https://other.example' })).toEqual([403, 403]);
  expect(await openUpload({ host: 'other.example' }).status()).toBe(403);
  const { errors } = await request(gateway.url, '{ backups { totalCount } }', {}, 'operator-token');
  expect(errors).toMatchObject([{ extensions: { code: 'FORBIDDEN' } }]);
  expect([await backupCount(), (await downloadsOf(id)).totalCount]).toEqual([before, 0]);
});

test('no bytes leave if the download cannot be recorded', async () => {
  const { id } = await gateway.upload(fileOf('kept-inside'));
  const sql = postgres(config.store.url);
  await sql`alter table tapline.backup_downloads add constraint closed check (false) not valid`;
  onTestFinished(async () => {
    await sql`alter table tapline.backup_downloads drop constraint closed`;
    await sql.end();
  });
  const response = await gateway.http(`/backups/${id}`);
  expect(response.status).toBe(500);
  expect(await response.text()).not.toContain('kept-inside');
});

test('on PostgreSQL without a key backups are refused, with the remedy', async () => {
  const keyless = await startLoggedGateway({ ...config, secretKey: undefined }, 'admin-token');
  onTestFinished(keyless.stop);
  const message = expect.stringContaining('Set secretKey');
  expect(await keyless.create({})).toMatchObject({ code: 'REFUSED', message });
  expect(await keyless.upload(fileOf('q'))).toMatchObject({ status: 409, error: { message } });
});

test.runIf(ENGINES.includes('embedded'))('the embedded store keeps backups over a restart, with no key', async () => {
  const embedded = await rabbitConfigFor(broker, { store: await freshStoreSettings('embedded') });
  const first = await startLoggedGateway(embedded);
  onTestFinished(first.stop);
  const { id } = await first.upload(fileOf('q'));
  await first.stop();
  const second = await startLoggedGateway(embedded);
  onTestFinished(second.stop);
  expect(String(await second.download(id))).toBe(fileOf('q'));
});

test.each(ARTEMIS_VERSIONS)('a backup of Artemis %s is also served as broker.xml, on the record', async (version) => {
  const artemis = await sharedArtemis(version);
  const address = await newQueue(artemis);
  const own = await startLoggedGateway(await configFor(artemis, { secretKey: SECRET_KEY }));
  onTestFinished(own.stop);
  expect(await own.create({ vhost: 'shop' })).toMatchObject({ field: 'vhost' });
  const { backup } = await own.create({});
  const response = await own.http(`/backups/${backup.id}?format=xml`);
  expect(response.headers.get('content-type')).toBe('application/xml');
  expect(await response.text()).toContain(`<address name="${address}"`);
  expect(await own.data('{ backupDownloads { nodes { format } } }')).toEqual({
    backupDownloads: { nodes: [{ format: 'XML' }] },
  });

  const { id } = await gateway.upload(await own.download(backup.id));
  expect((await gateway.tryPlan({ backup: id })).errors).toMatchObject([
    { message: 'This is a backup of Artemis, and broker "main" is RabbitMQ.' },
  ]);
});
