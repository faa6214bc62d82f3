import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { inspect } from 'node:util';
import { sql } from 'drizzle-orm';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startPostgres } from '../../src/sandbox/postgres.ts';
import { freePort } from '../../src/sandbox/server.ts';
import { migrate } from '../../src/store/engines/migrate.ts';
import { openEngine } from '../../src/store/engines/open.ts';
import { openPostgres } from '../../src/store/engines/postgres.ts';
import { segments } from '../../src/store/tables.ts';
import { copyBodies, silentLogger } from '../support/engines.ts';
import { freshDatabase } from '../support/servers.ts';

const IMPATIENT = { connections: 2, connectMs: 1500, silenceMs: 1500 };
const BODY = [randomBytes(8)];

async function closedAfterTest<Open extends { close(): Promise<void> }>(opening: Promise<Open>) {
  const open = await opening;
  onTestFinished(() => open.close());
  return open;
}
const open = (url: string, logger = silentLogger) => closedAfterTest(openEngine({ url }, logger));
const openDriver = (url: string, limits?) => closedAfterTest(openPostgres(url, silentLogger, limits));
const changed = (url: string, parts: Partial<URL>) => Object.assign(new URL(url), parts).href;

/** A network path that can drop everything without closing, as a failed switch does. */
async function relayTo(url: string) {
  const { hostname, port } = new URL(url);
  const sockets: Socket[] = [];
  const relay = { url: '', isSilent: false, onData: (_data: Buffer) => {} };
  const server = createServer((client) => {
    const upstream = connect(Number(port), hostname);
    sockets.push(client, upstream);
    let isCut = false;
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      from.on('error', () => {});
      from.on('close', () => isCut || to.destroy());
      from.on('data', (data) => {
        isCut ||= relay.isSilent;
        if (!isCut) to.write(data);
        relay.onData(data);
      });
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  relay.url = changed(url, { hostname: '127.0.0.1', port: String((server.address() as AddressInfo).port) });
  return relay;
}

test.each([
  ['a closed port', async () => ({ port: String(await freePort()) }), 'ECONNREFUSED'],
  ['a wrong password', async () => ({ password: 'wrong-secret' }), 'password authentication failed'],
  ['an unknown database', async () => ({ pathname: '/nowhere' }), '"nowhere" does not exist'],
])('%s is refused at start with the host and the cause, and without the password', async (_, fault, cause) => {
  const url = new URL(changed(await freshDatabase(), await fault()));
  const error = await open(url.href).catch((error) => error);
  expect(error).toMatchObject({ name: 'StartupError', message: expect.stringContaining(cause) });
  expect(error.message).toContain(url.host);
  expect(inspect(error, { showHidden: true })).not.toContain(url.password);
});

test.each(['postgres://me:top/secret@127.0.0.1/db', 'postgres://me:top?secret@127.0.0.1/db', 'me:secret@127.0.0.1'])(
  'the malformed URL %s is refused without being repeated',
  async (url) => {
    const error = await open(url).catch((error) => error);
    expect(error).toMatchObject({ name: 'StartupError', message: expect.stringContaining('percent-encoded') });
    expect(error.message).not.toContain('secret');
  },
);

test('a server that accepts and never answers is refused at start', async () => {
  const relay = await relayTo(await freshDatabase());
  relay.isSilent = true;
  await expect(openDriver(relay.url, IMPATIENT)).rejects.toThrow(/Cannot connect to PostgreSQL at 127.*TIMEOUT/);
});

test('a role without rights is told so, and needs no more than a schema of its own', async () => {
  const url = await freshDatabase();
  const administrator = await openDriver(url);
  const username = `role_${randomBytes(4).toString('hex')}`;
  await administrator.query(`create role ${username} login password 'secret'`);
  const asRole = changed(url, { username, password: 'secret' });
  await expect(open(asRole)).rejects.toMatchObject({
    name: 'StartupError',
    message: expect.stringContaining('permission denied'),
  });
  await administrator.query(`create schema tapline authorization ${username}`);
  expect(await (await open(asRole)).db.$count(segments)).toBe(0);
});

test("commits are durable and times are read right, whatever the database's defaults and the URL say", async () => {
  const url = await freshDatabase();
  const administrator = await openDriver(url);
  for (const setting of ['synchronous_commit = off', `datestyle = 'SQL, DMY'`]) {
    await administrator.query(`alter database ${new URL(url).pathname.slice(1)} set ${setting}`);
  }
  const options = encodeURIComponent('-c synchronous_commit=off');
  const engine = await open(
    `${url}?synchronous_commit=off&Synchronous_Commit=off&options=${options}&application_name=a`,
  );
  await engine.transaction((transaction) => copyBodies(transaction, 1, BODY));
  const [mode, session] = [sql`current_setting('synchronous_commit')`, sql`current_setting('application_name')`];
  const columns = { mode, session, at: segments.firstAt };
  const expected = [{ mode: 'on', session: engine.sharing.session, at: new Date('2000-01-01T00:00:00Z') }];
  expect(await engine.db.select(columns).from(segments)).toEqual(expected);
  expect(await engine.transaction(({ db }) => db.select(columns).from(segments))).toEqual(expected);
});

test('notices go to the log', async () => {
  const logger = { debug: vi.fn(), info: vi.fn(), warn: vi.fn() };
  const engine = await open(await freshDatabase(), logger);
  await engine.db.execute(sql`do $$ begin raise notice 'hello'; raise warning 'beware'; end $$`);
  expect(logger.debug).toHaveBeenCalledWith({ notice: 'hello' }, expect.any(String));
  expect(logger.warn).toHaveBeenCalledWith({ notice: 'beware' }, expect.any(String));
});

test('reclaim does not truncate, which would lock out ingest', async () => {
  const engine = await open(await freshDatabase());
  const size = async () => (await engine.db.execute(sql`select pg_relation_size('tapline.segments') as size`))[0].size;
  await engine.transaction((transaction) => copyBodies(transaction, 1, Array(1000).fill(randomBytes(1000))));
  const full = await size();
  await engine.db.delete(segments);
  await engine.reclaim();
  expect(await size()).toBe(full);
});

test('a rewrite gives up behind a long reader, and lets ingest go on', async () => {
  const engine = await open(await freshDatabase());
  await engine.transaction(async ({ db }) => {
    await db.$count(segments);
    await expect(engine.rewrite('segments')).rejects.toThrow(/statement timeout|no answer for 2 s/);
    await engine.transaction((transaction) => copyBodies(transaction, 1, BODY));
  });
  await engine.rewrite('segments');
  expect(await engine.db.$count(segments)).toBe(1);
});

test.each([
  ['a query', (connection) => connection.query('select 1')],
  ['a COPY', (connection) => copyBodies(connection, 2, BODY)],
  ['the commit', async () => {}],
])('a transaction rejects when the network falls silent before %s, and its locks are freed', async (_, step) => {
  const relay = await relayTo(await freshDatabase());
  const driver = await openDriver(relay.url, IMPATIENT);
  await migrate(driver);
  const attempt = driver.transaction(async (connection) => {
    await copyBodies(connection, 1, BODY);
    relay.isSilent = true;
    await step(connection);
  });
  await expect(attempt).rejects.toThrow('no answer for 1.5 s');
  relay.isSilent = false;
  await expect.poll(() => driver.transaction((connection) => copyBodies(connection, 1, BODY))).toBeUndefined();
});

test('a transaction rejects when the network falls silent in the middle of a COPY', async () => {
  const relay = await relayTo(await freshDatabase());
  const driver = await openDriver(relay.url, IMPATIENT);
  await migrate(driver);
  relay.onData = (data) => {
    relay.isSilent ||= data.includes('PGCOPY');
  };
  const bodies = Array(100).fill(randomBytes(100_000));
  const attempt = driver.transaction((connection) => copyBodies(connection, 1, bodies));
  await expect(attempt).rejects.toThrow('no answer for 1.5 s');
  Object.assign(relay, { isSilent: false, onData() {} });
  expect(await driver.query('table tapline.segments')).toHaveLength(0);
});

test('a transaction rejects when the server dies, and the engine works again after a restart', async () => {
  const server = await startPostgres();
  onTestFinished(() => server.destroy());
  const engine = await open(server.url);
  await engine.transaction((transaction) => copyBodies(transaction, 1, BODY));
  const attempt = engine.transaction(async (transaction) => {
    await copyBodies(transaction, 2, BODY);
    await server.kill();
    await copyBodies(transaction, 3, BODY);
  });
  await expect(attempt).rejects.toMatchObject({ name: 'StoreError' });
  await expect(engine.db.$count(segments)).rejects.toMatchObject({ name: 'StoreError' });

  await server.start();
  await expect.poll(() => engine.db.select({ log: segments.log }).from(segments)).toEqual([{ log: 1 }]);
  await engine.transaction((transaction) => copyBodies(transaction, 2, BODY));
  await engine.reclaim();
  expect(await engine.db.$count(segments)).toBe(2);
});
