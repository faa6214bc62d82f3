import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { databaseOn } from '../../src/store/engines/database.ts';
import { Disk } from '../../src/store/engines/disk.ts';
import { migrate } from '../../src/store/engines/migrate.ts';
import { openEngine } from '../../src/store/engines/open.ts';
import { convertEntries } from '../../src/store/log/convert.ts';
import { openStore } from '../../src/store/store.ts';
import { ENGINES, silentLogger } from '../support/engines.ts';
import { openDriver, releasedStore } from './released.ts';

const EACH = 25_000;
const LOGS = [1, 2];
const BODY_BYTES = 1280;
const SIZE = `select sum(pg_total_relation_size(oid)) as size from pg_class where relkind = 'r' and relnamespace = 'tapline'::regnamespace`;

/** 64 MB that do not compress, of two logs in turn. The older half lies last in the file, as when space was reused. */
async function fill(driver) {
  const ends = `insert into tapline.logs (head_sequence, head_messages) values (${EACH}, ${EACH})`;
  for (const _ of LOGS) await driver.query(ends);
  await driver.query(`
    with noise as materialized (select string_agg(sha512(int4send(n)), '') as bytes from generate_series(1, 8000) n)
    insert into tapline.entries
    select n, n, n * (48 + ${BODY_BYTES}), now(), log, 1, false, 'node',
      convert_to('{"messageId":"' || md5(body || convert_to(log || ' ' || n, 'utf8')) || '"}', 'utf8'), body
    from noise, generate_series(1, ${EACH}) n, unnest(array[${LOGS}]) log,
      substr(bytes, 1 + n * ${BODY_BYTES} % 500009, ${BODY_BYTES}) body
    order by n <= ${EACH / 2}, n, log`);
}

const addLarge = (driver, from, to) =>
  driver.query(`
    with noise as materialized (select string_agg(sha512(int4send(n)), '') as bytes from generate_series(1, 8000) n)
    insert into tapline.entries select n, n, n * 8002, now(), 1, 1, false, 'node', '{}', substr(bytes, 1 + n, 8000)
    from noise, generate_series(${from}, ${to}) n`);

/** 96 MB of bodies that lie outside their rows. */
async function fillWithLarge(driver) {
  await driver.query('insert into tapline.logs (head_sequence, head_messages) values (12000, 12000)');
  await addLarge(driver, 1, 12_000);
}

/** The same after retention has made room and new ones have taken it, so their file has another order than the rows. */
async function fillWithReused(driver) {
  await fillWithLarge(driver);
  await driver.query('delete from tapline.entries where sequence <= 6000');
  await driver.vacuum('entries');
  await addLarge(driver, 12_001, 18_000);
  await driver.query('update tapline.logs set head_sequence = 18000, head_messages = 18000');
}

async function expectWhole(settings) {
  const store = await openStore(settings, silentLogger);
  onTestFinished(() => store.close());
  for (const log of LOGS) {
    let count = 0;
    for (let read = [null]; read.length > 0; count += read.length) {
      read = await store.reader.after(log, count, { entries: 5000, bytes: 2 ** 30 });
      const isRight = ({ position, envelope, body }, index) => {
        const sequence = count + index + 1;
        const digest = createHash('md5').update(body).update(`${log} ${sequence}`).digest('hex');
        return position.sequence === sequence && position.messages === sequence && envelope.messageId === digest;
      };
      expect(read.filter(isRight).length).toBe(read.length);
    }
    expect(count).toBe(EACH);
  }
}

// It kills itself within the given step, after the rows are deleted and their segments are written.
const KILLED_IN_STEP = `
  const { databaseOn } = await import(${JSON.stringify(new URL('../../src/store/engines/database.ts', import.meta.url))});
  const { openEmbedded } = await import(${JSON.stringify(new URL('../../src/store/engines/embedded.ts', import.meta.url))});
  const { openPostgres } = await import(${JSON.stringify(new URL('../../src/store/engines/postgres.ts', import.meta.url))});
  const { migrate } = await import(${JSON.stringify(new URL('../../src/store/engines/migrate.ts', import.meta.url))});
  const { convertEntries } = await import(${JSON.stringify(new URL('../../src/store/log/convert.ts', import.meta.url))});
  let { url, directory, steps } = JSON.parse(process.argv[1]);
  const driver = await (url ? openPostgres(url, console) : openEmbedded(directory, console));
  await migrate(driver);
  const transaction = (work) => driver.transaction(async (connection) => {
    const bytes = await work({ db: databaseOn(connection), copy: connection.copy });
    if (bytes > 0 && --steps === 0) process.kill(process.pid, 'SIGKILL');
    return bytes;
  });
  await convertEntries({ ...driver, db: databaseOn(driver), transaction }, { info() {} });`;

test.each(ENGINES)('on %s, a conversion that is killed goes on at the next start', async (engine) => {
  const settings = await releasedStore(engine, fill);
  for (const steps of [1, 12]) {
    const given = JSON.stringify({ ...settings, steps });
    const child = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', KILLED_IN_STEP, given], {
      stdio: 'inherit',
    });
    expect(await once(child, 'exit')).toEqual([null, 'SIGKILL']);
  }
  await expectWhole(settings);
});

test.each([
  ...ENGINES.flatMap((engine) => [
    [engine, 'small messages', 32, fill],
    [engine, 'large messages', 32, fillWithLarge],
  ]),
  ['postgres', 'large messages in reused space', 96, fillWithReused],
])(
  'on %s, a conversion of %s logs its progress, and needs under %i MiB more',
  async (engine, _, mebibytes, messages) => {
    const settings = await releasedStore(engine, messages);
    const driver = await openDriver(settings);
    await migrate(driver);
    const sizes = [];
    const measure = async () => sizes.push(Number((await driver.query(SIZE))[0].size));
    await measure();
    const transaction = (work) =>
      driver.transaction((connection) => work({ db: databaseOn(connection), copy: connection.copy })).finally(measure);
    const info = vi.fn();
    await convertEntries({ ...driver, db: databaseOn(driver), transaction }, { info }).finally(driver.close);

    expect(Math.max(...sizes) - sizes[0]).toBeLessThan(mebibytes * 2 ** 20);
    expect([info.mock.calls[0][0], info.mock.lastCall[0]]).toEqual([{ percent: 0 }, { percent: 100 }]);
  },
);

test('a conversion gives up between two steps when the gateway is told to stop', async () => {
  const settings = await releasedStore('postgres', fill);
  const stop = new AbortController();
  const logger = { ...silentLogger, info: () => stop.abort('SIGTERM') };
  await expect(openEngine(settings, logger, stop.signal)).rejects.toBe('SIGTERM');
  await expectWhole(settings);
});

test('gateways that start together convert each entry once', async () => {
  const settings = await releasedStore('postgres', fill);
  await Promise.all([1, 2, 3].map(async () => (await openEngine(settings, silentLogger)).close()));
  await expectWhole(settings);
});

test('an embedded store without room for its conversion is left as it was', async () => {
  const settings = await releasedStore('embedded', fill);
  const free = vi.spyOn(Disk.prototype, 'space').mockReturnValue({ freeBytes: 50 * 2 ** 20, reserveBytes: 0 });
  await expect(openEngine(settings, silentLogger).finally(() => free.mockRestore())).rejects.toThrow(
    'needs 30 MiB more',
  );
  const driver = await openDriver(settings);
  onTestFinished(driver.close);
  expect(await driver.query('select count(*) from tapline.entries')).toEqual([{ count: String(EACH * LOGS.length) }]);
});
