import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { temporaryDirectory } from '../support/directories.ts';
import { ROOT } from './blocks.ts';

/** A reader's project: a page's files, the packages that it installs from this checkout, and the command `tapline`. */
export async function createProject({ files, packages }) {
  const directory = await temporaryDirectory();

  async function place(path: string): Promise<string> {
    await mkdir(dirname(join(directory, path)), { recursive: true });
    return join(directory, path);
  }

  async function writeFiles(adapt = (code: string) => code): Promise<void> {
    for (const { path, code } of files) await writeFile(await place(path), adapt(code));
  }

  /** Runs a shell command there, until the test ends at the latest. */
  function start(command: string, env = {}) {
    // In a group of its own, because npx does not pass SIGKILL on.
    const child = spawn('sh', ['-c', command], {
      cwd: directory,
      env: {
        ...process.env,
        PATH: `${directory}/bin:${process.env.PATH}`,
        no_proxy: '*',
        npm_config_offline: 'true',
        // Tests compare stderr, where npm warns of the machine's own configuration.
        npm_config_loglevel: 'error',
        ...env,
      },
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: true,
    });
    const output = { stdout: '', stderr: '', status: undefined };
    for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (output[name] += text));
    const ended = once(child, 'close').then(([status]) => Object.assign(output, { status }));
    onTestFinished(async () => {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
      await ended;
    });
    const interrupt = () => {
      process.kill(-child.pid, 'SIGINT');
      return ended;
    };
    return { output, ended, interrupt, lines: () => output.stdout.split('\n').slice(0, -1) };
  }

  for (const name of [...packages, '.bin']) {
    await symlink(join(ROOT, 'node_modules', name), await place(`node_modules/${name}`));
  }
  await symlink(join(ROOT, 'schema'), await place('node_modules/tapline/schema'));
  const tapline = `#!/bin/sh\nexec node '${join(ROOT, 'dist/cli/main.js')}' "$@"\n`;
  await writeFile(await place('bin/tapline'), tapline, { mode: 0o755 });
  await writeFile(await place('package.json'), JSON.stringify({ type: 'module' }));
  await writeFile(
    await place('tsconfig.json'),
    JSON.stringify({ extends: join(ROOT, 'tsconfig.json'), include: ['.'] }),
  );
  await writeFiles();
  return { directory, writeFiles, start };
}

export async function startDemo(project, command: string) {
  const demo = project.start(`exec ${command} --port 0`);
  // The first start may have to download the broker.
  await expect
    .poll(() => demo.output, { timeout: 240_000 })
    .toMatchObject({ stdout: expect.stringContaining('Ctrl-C') });
  const [url] = /http:\S+\/graphql/.exec(demo.output.stdout);
  return { demo, url };
}
