import { execFile } from 'node:child_process';
import { readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { temporaryDirectory } from '../support/engines.ts';

const source = (path: string) => JSON.stringify(new URL(`../../src/store/${path}`, import.meta.url));

const SCRIPT = `
  const { writeSync } = await import('node:fs');
  const { openEngine } = await import(${source('engines/open.ts')});
  const { ownSecretKey } = await import(${source('secret-key.ts')});
  const { logs } = await import(${source('tables.ts')});
  const done = () => writeSync(1, 'done\\n');
  const settings = { directory: process.argv[1] };
  const engine = await openEngine(settings, { info() {} });
  done();
  for (let pair = 0; pair < 5; pair++) {
    await engine.db.insert(logs).values({});
    done();
    await engine.transaction(({ db }) => db.insert(logs).values({}));
    done();
  }
  await engine.reclaim();
  done();
  await ownSecretKey(settings);
  done();
  await engine.close();`;

let root: string;
/** For each step of the script, what it did to which file, in order. */
let steps: string[][][];

beforeAll(async () => {
  root = await temporaryDirectory();
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--import=tsx', '--input-type=module', '-e', SCRIPT, join(root, 'new', 'store')],
    {
      env: { ...process.env, NODE_OPTIONS: `--require "${join(import.meta.dirname, 'record-syncs.cjs')}"` },
      maxBuffer: 2 ** 26,
    },
  );
  steps = stdout
    .split('done\n')
    .map((step) =>
      [...step.matchAll(/^(\w+) (.*)$/gm)]
        .filter(([, , path]) => path.startsWith(root))
        .map(([, action, path]) => [action, relative(root, path)]),
    );
}, 180_000);

const pathsOf = (step, wanted) => step.filter(([action]) => action === wanted).map(([, path]) => path);
/** Those whose last write no sync followed. */
const unsynced = (step) =>
  pathsOf(
    [...new Map(step.map(([action, path]) => [path, action]))].map(([path, last]) => [last, path]),
    'write',
  );

test('each commit has its write-ahead log synced before it resolves', () => {
  for (const commit of steps.slice(1, 11)) {
    expect(pathsOf(commit, 'write')).toContainEqual(expect.stringContaining('pg_wal'));
    expect(unsynced(commit).filter((path) => path.includes('pg_wal'))).toEqual([]);
  }
});

test('a checkpoint syncs the tables that it writes, their directories and the control file', () => {
  const checkpoint = steps[11];
  expect(pathsOf(checkpoint, 'write')).toContainEqual(expect.stringMatching(/base\/\d+\/\d+$/));
  // PostgreSQL starts pg_subtrans afresh after a crash, and the spare file only takes up space.
  expect(unsynced(checkpoint).filter((path) => !/pg_subtrans|spare/.test(path))).toEqual([]);
  const data = 'new/store/tapline.pgdata';
  expect(pathsOf(checkpoint, 'sync')).toEqual(expect.arrayContaining([`${data}/global/pg_control`, `${data}/pg_xact`]));
});

test('a new store is on disk, with the directories above it, before it is used', async () => {
  const synced = pathsOf(steps[0], 'sync').map((path) => path.replace(/pgdata\.new\w+/, 'pgdata.new'));
  const template = await readdir(join(root, 'new/store/tapline.pgdata/base/1'));
  expect(template.filter((name) => !synced.includes(`new/store/tapline.pgdata.new/base/1/${name}`))).toEqual([]);
  expect(synced).toEqual(expect.arrayContaining(['', 'new', 'new/store', 'new/store/tapline.pgdata.new/base/1']));
});

test('the secret key is synced, and then its name', () => {
  expect(pathsOf(steps[12], 'sync')).toEqual(['new/store/tapline.key.new', 'new/store']);
});
