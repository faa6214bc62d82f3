import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { temporaryDirectory } from '../support/directories.ts';
import { FILES, PACKAGES } from './page.ts';

const ROOT = join(import.meta.dirname, '../..');

/** A reader's project: the page's files, and of this checkout's packages only those that the page installs. */
export async function createProject() {
  const directory = await temporaryDirectory();

  async function place(path: string): Promise<string> {
    await mkdir(dirname(join(directory, path)), { recursive: true });
    return join(directory, path);
  }

  async function writeFiles(adapt = (code: string) => code): Promise<void> {
    for (const { path, code } of FILES) await writeFile(await place(path), adapt(code));
  }

  /** Runs a shell command there, until the test ends at the latest. */
  function start(command: string, env = {}) {
    // In a group of its own, because npx does not pass SIGKILL on.
    const child = spawn('sh', ['-c', command], {
      cwd: directory,
      env: { ...process.env, no_proxy: '*', npm_config_offline: 'true', ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: true,
    });
    const output = { stdout: '', stderr: '', status: undefined };
    for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (output[name] += text));
    const ended = once(child, 'close').then(([status]) => Object.assign(output, { status }));
    onTestFinished(async () => {
      if (child.exitCode === null) process.kill(-child.pid, 'SIGKILL');
      await ended;
    });
    return { output, ended, lines: () => output.stdout.split('\n').slice(0, -1) };
  }

  for (const name of [...PACKAGES, '.bin']) {
    await symlink(join(ROOT, 'node_modules', name), await place(`node_modules/${name}`));
  }
  await symlink(join(ROOT, 'schema'), await place('node_modules/tapline/schema'));
  await writeFile(await place('package.json'), JSON.stringify({ type: 'module' }));
  await writeFile(
    await place('tsconfig.json'),
    JSON.stringify({ extends: join(ROOT, 'tsconfig.json'), include: ['.'] }),
  );
  await writeFiles();
  return { writeFiles, start };
}
