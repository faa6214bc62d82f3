import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmod, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import postgres from 'postgres';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { startArtemis } from '../../src/sandbox/artemis.ts';
import { cached } from '../../src/sandbox/cache.ts';
import { jdkTool } from '../../src/sandbox/java.ts';

let scratch: string;
beforeEach(async () => {
  scratch = await mkdtemp(join(tmpdir(), 'tapline-housekeeping-'));
  // Under root, PostgreSQL runs as another user.
  await chmod(scratch, 0o755);
});
afterEach(async () => {
  vi.unstubAllEnvs();
  await rm(scratch, { recursive: true });
});

/** Runs a script with one of the sandbox's modules as `sandbox`, until it has printed something. */
async function inAnotherProcess(module: string, script: string, env: Record<string, string>) {
  const url = new URL(`../../src/sandbox/${module}.ts`, import.meta.url);
  const args = ['--import=tsx', '--input-type=module', '-e', `import * as sandbox from '${url}'; ${script}`];
  const child = spawn(process.execPath, args, {
    env: { ...process.env, TSX_DISABLE_CACHE: '1', ...env },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const [printed] = await once(child.stdout, 'data');
  return { child, printed: String(printed).trim() };
}

test('a server and its directory go when the process that started it is killed', async () => {
  const script = `console.log((await sandbox.startPostgres({ runtime: 'native' })).url)`;
  const { child, printed: url } = await inAnotherProcess('postgres', script, { TMPDIR: scratch });
  const directories = async () => (await readdir(scratch)).filter((name) => name.startsWith('tapline-'));
  async function query() {
    const sql = postgres(url, { max: 1 });
    return sql`select 1`.finally(() => sql.end());
  }
  await query();
  expect(await directories()).toHaveLength(1);

  child.kill('SIGKILL');
  await expect.poll(directories).toEqual([]);
  await expect(query()).rejects.toThrow(/ECONNREFUSED/);
});

const FILL_UNTIL_TOLD = `
  const entry = await sandbox.cached('entry', async ({ directory, run }) => {
    await run({ program: 'touch', args: ['theirs'] });
    console.log('filling');
    await new Promise((resolve) => process.stdin.resume().on('end', resolve));
  });
  console.log(entry);`;

const fillOurs = ({ directory }) => writeFile(join(directory, 'ours'), '');

test('a download that is killed leaves nothing in the cache', async () => {
  const { child } = await inAnotherProcess('cache', FILL_UNTIL_TOLD, { TAPLINE_CACHE_DIR: scratch });
  expect(await readdir(scratch)).toHaveLength(1);
  child.kill('SIGKILL');
  await expect.poll(() => readdir(scratch)).toEqual([]);
});

test('two processes that fill one cache entry at once end up with the same one', async () => {
  const { child } = await inAnotherProcess('cache', FILL_UNTIL_TOLD, { TAPLINE_CACHE_DIR: scratch });
  const ours = await cached('entry', fillOurs, scratch);
  child.stdin.end();
  const [theirs] = await once(child.stdout, 'data');
  expect(String(theirs).trim()).toBe(ours);
  expect(await readdir(ours)).toEqual(['ours']);
  expect((await readdir(scratch)).sort()).toEqual(['entry', basename(ours)]);
});

test('a cache entry is filled once, and again only if it was deleted', async () => {
  const fill = vi.fn(fillOurs);
  const [entry] = await Promise.all([cached('entry', fill, scratch), cached('entry', fill, scratch)]);
  expect(fill).toHaveBeenCalledTimes(1);
  await rm(entry, { recursive: true });
  expect(await readFile(join(await cached('entry', fill, scratch), 'ours'), 'utf8')).toBe('');
});

/** An empty cache, and a PATH with only what a test puts in `scratch`. */
async function bareMachine(programs: { java?: true; mvn?: string }) {
  if (programs.java) await symlink(jdkTool('java'), join(scratch, 'java'));
  if (programs.mvn) await writeFile(join(scratch, 'mvn'), `#!/bin/sh\n${programs.mvn}\n`, { mode: 0o755 });
  vi.stubEnv('JAVA_HOME', undefined);
  vi.stubEnv('PATH', scratch);
  vi.stubEnv('TAPLINE_CACHE_DIR', join(scratch, 'cache'));
}

test.each([
  ['no Java', {}, /^Artemis needs java.*install a JDK.*$/],
  ['no Maven', { java: true }, /^.*install Apache Maven.*$/],
  [
    'a download that fails',
    { java: true, mvn: 'echo "[ERROR] No route to https://me:secret@mirror.invalid/ -> [Help 1]"; exit 1' },
    /^Maven could not download Artemis.*No route to https:\/\/mirror.invalid\/$/,
  ],
  [
    'a download that was altered',
    { java: true, mvn: 'echo other > apache-artemis-2.40.0-bin.tar.gz' },
    /^.*SHA-256.*$/,
  ],
] as const)('with %s, one line says what to do and nothing is cached', async (_, programs, line) => {
  await bareMachine(programs);
  await expect(startArtemis({ version: '2.40.0' })).rejects.toMatchObject({
    name: 'StartupError',
    message: expect.stringMatching(line),
  });
  expect(await readdir(join(scratch, 'cache'))).toEqual([]);
});
