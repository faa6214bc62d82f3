import { randomBytes } from 'node:crypto';
import postgres from 'postgres';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { migrate } from '../../src/store/engines/migrate.ts';
import { openPostgres } from '../../src/store/engines/postgres.ts';
import { LostClaimError } from '../../src/store/log/writer.ts';
import { wireTo } from '../faults/suite/wire.ts';
import { copyBodies, silentLogger } from '../support/engines.ts';
import { storedTap, textMessage } from '../support/logs.ts';
import { startPgBouncer } from '../support/pgbouncer.ts';
import { freshDatabase } from '../support/servers.ts';
import { expectGatewaysToWorkOn, expectSpaceToGoBackOn, storeForTest } from './store-journey.ts';

const IMPATIENT = { connections: 2, connectMs: 5000, silenceMs: 1500 };
const BODY = [randomBytes(8)];
const SESSION = `select pg_backend_pid() as pid,
  (select jsonb_object_agg(name, setting) from pg_settings where name not like 'plpgsql.%') as settings,
  (select count(*) from pg_prepared_statements) as prepared,
  (select count(*) from pg_listening_channels()) as channels,
  (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()) as locks`;

function clientOf(url: string, max = 1) {
  const sql = postgres(url, { max, prepare: false, fetch_types: false });
  onTestFinished(() => sql.end({ timeout: 0 }));
  return sql;
}

async function migrated(url: string, limits?) {
  const driver = await openPostgres(url, silentLogger, limits);
  onTestFinished(driver.close);
  await migrate(driver);
  return driver;
}

describe.each(['session', 'transaction'] as const)('behind PgBouncer in %s mode', (mode) => {
  let pooler: Awaited<ReturnType<typeof startPgBouncer>>;
  beforeAll(async () => {
    pooler = await startPgBouncer(await freshDatabase(), mode);
  });
  afterAll(() => pooler?.destroy());

  async function database(...defaults: string[]) {
    const direct = await freshDatabase();
    const sql = clientOf(direct);
    for (const each of defaults) await sql.unsafe(`alter database ${new URL(direct).pathname.slice(1)} set ${each}`);
    return { direct, sql, pooled: pooler.to(direct) };
  }

  test('two gateways work, and leave nothing in the sessions that other programs get', async () => {
    const { pooled, sql } = await database();
    const first = clientOf(pooled);
    const [{ pid: _, ...untouched }] = await first.unsafe(SESSION);
    await first.end();
    await expectGatewaysToWorkOn(pooled);

    // Held all at once, so that each is another session.
    const used = await sql`select pid from pg_stat_activity where datname = current_database()`;
    const other = clientOf(pooled, used.length);
    const seen = [];
    const hold = (left: number) =>
      other.begin(async (each) => {
        seen.push(...(await each.unsafe(SESSION)));
        if (left > 1) await hold(left - 1);
      });
    await hold(used.length - 1);
    expect(seen.filter(({ pid }) => used.some((row) => row.pid === pid)).length).toBeGreaterThan(1);
    for (const { pid: __, ...session } of seen) expect(session).toEqual(untouched);
  });

  test("each commit is durable and has our settings, whatever the database's defaults and the URL say", async () => {
    const { pooled, sql } = await database(
      'synchronous_commit = off',
      `default_transaction_isolation = 'serializable'`,
      `datestyle = 'SQL, DMY'`,
      `bytea_output = 'escape'`,
    );
    const store = await storeForTest(`${pooled}?Synchronous_Commit=off`);
    // A deferred trigger runs as part of the commit.
    await sql.unsafe(`
      create table commits (settings text);
      create function note() returns trigger language plpgsql as $$ begin
        insert into commits select concat_ws(', ', current_setting('synchronous_commit'),
          current_setting('transaction_isolation'), current_setting('statement_timeout'),
          current_setting('idle_in_transaction_session_timeout'));
        return null; end $$;
      create constraint trigger noting after insert on tapline.segments
        initially deferred for each row execute function note()`);
    const log = await storedTap(store);
    const written = [
      ...(await log.append([textMessage('in one statement')])),
      ...(await log.append([{ ...textMessage(''), body: randomBytes(60_000) }])),
    ];
    expect(await sql`table commits`).toEqual(Array(2).fill({ settings: 'on, read committed, 30s, 30s' }));
    expect(await store.reader.after(log.claim.log, 0, { entries: 2, bytes: 1e6 })).toEqual(written);
  });

  test('a claim on a log voids the one before it', async () => {
    const { pooled } = await database();
    const log = await storedTap(await storeForTest(pooled));
    await (await storeForTest(pooled)).writer.claim(log.tap.id);
    await expect(log.append([textMessage('late')])).rejects.toThrow(LostClaimError);
  });

  test('gateways hear each other, with and without the pooler, and no notice stays behind', async () => {
    const { direct, pooled, sql } = await database();
    const peers = [];
    for (const url of [pooled, direct, pooled]) peers.push(await (await storeForTest(url)).join({ leaseTimeMs: 6e5 }));
    const heard = new Set();
    for (const [at, each] of peers.entries()) each.hear('news', (from) => heard.add(`${from} to ${at}`));
    await expect
      .poll(() => {
        for (const [at, each] of peers.entries()) each.tell('news', `${at}`);
        return [...heard].sort();
      })
      .toEqual(['0 to 1', '0 to 2', '1 to 0', '1 to 2', '2 to 0', '2 to 1']);
    await sql`insert into tapline.notices values ('of a gateway that is gone', '[]')`;
    await expect.poll(() => sql`table tapline.notices`).toEqual([]);
  });

  test("a silent gateway's transaction is ended by another gateway, and no other program's is", async () => {
    const { pooled, sql } = await database();
    const silent = await migrated(pooled);
    await sql`insert into tapline.gateways (id, host_name, session, expires_at, brokers, unreached)
      values ('silent', 'h', ${silent.sharing.session}, now(), '[]', '[]')`;
    await clientOf(pooled).begin(async (bystander) => {
      const frozen = silent.transaction(async ({ query }) => {
        await query(`select from tapline.gateways for update`);
        const peers = await (await storeForTest(pooled)).join({ leaseTimeMs: 1000 });
        await expect.poll(() => peers.living()).toEqual([peers.self]);
      });
      await expect(frozen).rejects.toMatchObject({ name: 'StoreError' });
      expect(await bystander`select 1`).toHaveLength(1);
    });
  });

  test.each([
    ['between two statements', ({ query }) => query('select 1')],
    ['in the middle of a COPY', (connection) => copyBodies(connection, 2, Array(100).fill(randomBytes(100_000)))],
  ])('the locks of a connection that is lost %s are freed', async (where, step) => {
    const { pooled, sql } = await database();
    const wire = await wireTo(pooled);
    const driver = await migrated(wire.url, IMPATIENT);
    const attempt = driver.transaction(async (connection) => {
      await copyBodies(connection, 1, BODY);
      if (where.includes('COPY')) wire.loseAt('PGCOPY');
      else wire.lose(false);
      await step(connection);
    });
    await expect(attempt).rejects.toThrow('no answer for 1.5 s');
    // Here the server needs nobody's help.
    if (!where.includes('COPY')) await sql.begin((own) => own`lock tapline.segments`);
    await expect.poll(() => driver.transaction((connection) => copyBodies(connection, 1, BODY))).toBeUndefined();
  });

  test('a statement that fails leaves its connection usable', async () => {
    const driver = await migrated((await database()).pooled, { ...IMPATIENT, connections: 1, silenceMs: 30_000 });
    await expect(driver.query('select 1 / $1::integer', [0])).rejects.toMatchObject({ code: '22012' });
    await expect(driver.query('select from nowhere where $1', [true])).rejects.toMatchObject({ code: '42P01' });
    expect(await driver.query('select $1::text', ['next'], 'array')).toEqual([['next']]);
  });

  test('space goes back to the disk, and the server gives a rewrite up behind a long reader', async () => {
    const { pooled, sql } = await database();
    await expectSpaceToGoBackOn(pooled);
    const driver = await migrated(pooled);
    await sql.begin(async (reader) => {
      await reader`lock tapline.segments in access share mode`;
      await expect(driver.rewrite('segments')).rejects.toThrow(/statement timeout|no answer for 2 s/);
      await driver.transaction((connection) => copyBodies(connection, 99, BODY));
    });
  });

  test('a read-only database is refused at start', async () => {
    const { pooled } = await database('default_transaction_read_only = on');
    await expect(storeForTest(pooled)).rejects.toThrow(/Cannot connect.*read-only/);
  });
});
