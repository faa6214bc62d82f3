import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, stat, symlink, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Worker } from 'node:worker_threads';
import { sql } from 'drizzle-orm';
import { describe, expect, onTestFinished, test } from 'vitest';
import { lockDirectory } from '../../src/store/engines/directory-lock.ts';
import { openEmbedded } from '../../src/store/engines/embedded.ts';
import { openEngine } from '../../src/store/engines/open.ts';
import { logs, segments } from '../../src/store/tables.ts';
import { copyBodies, freshStoreSettings, silentLogger, temporaryDirectory } from '../support/engines.ts';

const source = (path: string) => JSON.stringify(new URL(`../../src/store/${path}`, import.meta.url));

const HOLD_LOCK = `
  const { lockDirectory } = await import(${source('engines/directory-lock.ts')});
  await lockDirectory(process.argv[1]);
  console.log('locked');
  process.stdin.resume();`;

const WRITE_ROWS = `
  const { openEngine } = await import(${source('engines/open.ts')});
  const { logs } = await import(${source('tables.ts')});
  const engine = await openEngine({ directory: process.argv[1] }, { info() {} });
  for (let rows = 2; rows <= 100_000; rows += 2) {
    await engine.transaction(async ({ db }) => {
      await db.insert(logs).values({});
      await db.insert(logs).values({});
    });
    console.log(rows);
  }
  await engine.close();`;

function run(script: string, directory: string) {
  const child = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script, directory], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const lines: string[] = [];
  createInterface(child.stdout).on('line', (line) => lines.push(line));
  const closed = once(child, 'close');
  const kill = async () => {
    child.kill('SIGKILL');
    await closed;
  };
  onTestFinished(kill);
  return { child, lines, kill };
}

async function holderOf(directory: string) {
  const holder = run(HOLD_LOCK, directory);
  await expect.poll(() => holder.lines).toEqual(['locked']);
  return holder;
}

async function open(directory: string) {
  const engine = await openEngine({ directory }, silentLogger);
  onTestFinished(() => engine.close());
  return engine;
}

const refusal = (text: string) => ({ name: 'StartupError', message: expect.stringContaining(text) });
const inUseBy = (pid?: number) => refusal(`in use by process ${pid},`);

describe('the lock on the directory', () => {
  test('refuses a second open in this process, by any path, until the first has closed', async () => {
    const { directory } = await freshStoreSettings('embedded');
    const alias = join(await temporaryDirectory(), 'alias');
    await symlink(directory, alias);
    const first = await open(directory);
    await expect(open(directory)).rejects.toMatchObject(inUseBy(process.pid));
    await expect(open(alias)).rejects.toMatchObject(inUseBy(process.pid));
    expect(await first.db.$count(logs)).toBe(0);
    await first.close();
    expect(await readdir(directory)).toEqual(['tapline.pgdata']);
  });

  test('holds on a path too long for a socket', async () => {
    const directory = join(await temporaryDirectory(), 'é'.repeat(100), 'long name '.repeat(20));
    await mkdir(directory, { recursive: true });
    const { child, kill } = await holderOf(directory);
    await expect(lockDirectory(directory)).rejects.toMatchObject(inUseBy(child.pid));
    await kill();
    await (await lockDirectory(directory)).release();
    expect(await readdir(directory)).toEqual([]);
  });

  test("holds while the holder is frozen, even once its socket's backlog of 511 is full", async () => {
    const directory = await temporaryDirectory();
    const { child } = await holderOf(directory);
    child.kill('SIGSTOP');
    await expect(lockDirectory(directory)).rejects.toMatchObject(inUseBy(child.pid));
    const [name] = await readdir(join(directory, 'tapline.lock'));
    for (let knock = 0; knock < 520; knock++) {
      const socket = connect(join(directory, 'tapline.lock', name));
      await once(socket, 'connect').catch(() => {});
      socket.destroy();
    }
    await expect(lockDirectory(directory)).rejects.toMatchObject(inUseBy(child.pid));
  });

  test.each([1, process.pid])(
    "goes to exactly one of many at once, though a live process has the dead holder's pid, %i",
    async (pid) => {
      const directory = await temporaryDirectory();
      await (await holderOf(directory)).kill();
      const lock = join(directory, 'tapline.lock');
      const [socket] = await readdir(lock);
      await rename(join(lock, socket), join(lock, socket.replace(/^\d+/, String(pid))));

      const attempts = await Promise.allSettled(Array.from({ length: 20 }, () => lockDirectory(directory)));
      const winners = attempts.filter((attempt) => attempt.status === 'fulfilled');
      const losers = attempts.filter((attempt) => attempt.status === 'rejected');
      await Promise.all(winners.map(({ value }) => value.release()));
      expect(winners).toHaveLength(1);
      expect(losers).toMatchObject(Array(19).fill({ reason: inUseBy(process.pid) }));
    },
  );
});

test('another process is refused, and after kill -9 the store opens with every committed row', async () => {
  const { directory } = await freshStoreSettings('embedded');
  const writer = run(WRITE_ROWS, directory);
  await expect.poll(() => writer.lines.length, { timeout: 60_000 }).toBeGreaterThan(20);
  await expect(open(directory)).rejects.toMatchObject(inUseBy(writer.child.pid));
  await writer.kill();
  const rows = await (await open(directory)).db.$count(logs);
  expect(rows).toBeGreaterThanOrEqual(Number(writer.lines.at(-1)));
  expect(rows % 2).toBe(0);
});

const hasBegunWriting = (directory) =>
  existsSync(directory) && readdirSync(directory).some((name) => existsSync(join(directory, name, 'base')));

test('a first start passes on no preload, and outlasts a signal to its process group', async () => {
  const directory = await temporaryDirectory();
  const script = `
    const { openEmbedded } = await import(${source('engines/embedded.ts')});
    process.on('SIGHUP', () => {});
    await (await openEmbedded(process.argv[1], console)).close();`;
  const onlyOnce = `if (process.execArgv.includes('--no-wasm-tier-up')) process.exit(3)`;
  const child = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script, directory], {
    env: { ...process.env, NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(onlyOnce)}` },
    detached: true,
    stdio: 'inherit',
  });
  const exit = once(child, 'exit');
  await expect.poll(() => hasBegunWriting(directory), { interval: 5, timeout: 60_000 }).toBe(true);
  process.kill(-child.pid, 'SIGHUP');
  expect(await exit).toEqual([0, null]);
});

test('a first start that was killed halfway starts over, in a private directory', async () => {
  const directory = join(await temporaryDirectory(), 'new', 'store');
  const first = run(WRITE_ROWS, directory);
  await expect.poll(() => hasBegunWriting(directory), { interval: 5, timeout: 60_000 }).toBe(true);
  await first.kill();
  expect(await readdir(directory)).toEqual(['tapline.lock', expect.stringContaining('tapline.pgdata.new')]);

  expect(await (await open(directory)).db.$count(logs)).toBe(0);
  for (const path of [directory, join(directory, 'tapline.pgdata')])
    expect((await stat(path)).mode & 0o777).toBe(0o700);
}, 180_000);

test('other things in the directory are left alone', async () => {
  const { directory } = await freshStoreSettings('embedded');
  const names = ['PG_VERSION', 'notes.txt', 'postmaster.pid'];
  for (const name of names) await writeFile(join(directory, name), name);
  await (await open(directory)).close();
  expect(await readdir(directory)).toEqual([...names, 'tapline.pgdata']);
  for (const name of names) expect(await readFile(join(directory, name), 'utf8')).toBe(name);
});

test.each([
  ['tapline.pgdata', 'is not a database'],
  ['tapline.lock', "is not Tapline's"],
])('a %s that holds something else is refused and kept', async (name, reason) => {
  const directory = await temporaryDirectory();
  await mkdir(join(directory, name));
  await writeFile(join(directory, name, 'notes.txt'), 'mine');
  await expect(open(directory)).rejects.toMatchObject(refusal(reason));
  expect(await readdir(directory, { recursive: true })).toEqual([name, join(name, 'notes.txt')]);
});

test('a file in place of the directory is refused by name', async () => {
  const file = join(await temporaryDirectory(), 'file');
  await writeFile(file, '');
  await expect(open(file)).rejects.toMatchObject(refusal(`Cannot open the embedded store at ${file}`));
});

test('the files of another PostgreSQL version are refused with the reason', async () => {
  const { directory } = await freshStoreSettings('embedded');
  await writeFile(join(directory, 'tapline.pgdata', 'PG_VERSION'), '99\n');
  await expect(open(directory)).rejects.toMatchObject(refusal('incompatible'));
});

test('a worker that dies rejects its callers, and the next caller gets a new one', async () => {
  const { directory } = await freshStoreSettings('embedded');
  const spawned = once(process, 'worker') as Promise<[Worker]>;
  const engine = await open(directory);
  const [worker] = await spawned;
  await engine.transaction((transaction) => copyBodies(transaction, 1, [randomBytes(8)]));
  const attempt = engine.transaction(async (transaction) => {
    await copyBodies(transaction, 2, [randomBytes(8)]);
    const endless = transaction.db.execute(sql`do $$ begin for i in 1..2000000000 loop end loop; end $$`);
    await Promise.all([endless, worker.terminate()]);
  });
  await expect(attempt).rejects.toThrow('The embedded database stopped');
  expect(await engine.db.select({ log: segments.log }).from(segments)).toEqual([{ log: 1 }]);
});

test('a fatal error in the database rejects with its cause, and the next caller gets a new worker', async () => {
  const { directory } = await freshStoreSettings('embedded');
  const engine = await open(directory);
  const control = join(directory, 'tapline.pgdata', 'global', 'pg_control');
  await rename(control, `${control}.away`);
  await expect(engine.reclaim()).rejects.toThrow(/stopped: .*pg_control/);
  await rename(`${control}.away`, control);
  expect(await engine.db.$count(logs)).toBe(0);
});

test('a transaction that waits on a query outside itself is rolled back instead of blocking everybody', async () => {
  const driver = await openEmbedded((await freshStoreSettings('embedded')).directory, silentLogger, 200);
  onTestFinished(() => driver.close());
  const attempt = driver.transaction(async (connection) => {
    await connection.query('create table unwanted ()');
    await driver.query('select 1');
  });
  await expect(attempt).rejects.toThrow('idle');
  await expect(driver.query('table unwanted')).rejects.toThrow('does not exist');
});
