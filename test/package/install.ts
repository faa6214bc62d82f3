import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { temporaryDirectory } from '../support/directories.ts';

export const ROOT = join(import.meta.dirname, '../..');

/** A user's shell has none of the settings that `npm run` passes down. */
const ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_(registry|cache)$)|NODE_(PATH|ENV)$)/.test(name)),
);

async function npm(cwd: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)('npm', args, { cwd, env: ENV })).stdout.trim();
}

/** Installs the packed checkout, or whatever TAPLINE_TEST_PACKAGE names, into a new project. Gives its directory. */
export async function installPackage(): Promise<string> {
  const project = await temporaryDirectory();
  await writeFile(join(project, 'package.json'), '{}');
  const install = (...args: string[]) => npm(project, 'install', '--engine-strict', '--no-audit', '--no-fund', ...args);
  if (process.env.TAPLINE_TEST_PACKAGE) {
    await install(process.env.TAPLINE_TEST_PACKAGE);
  } else {
    const tarball = await npm(ROOT, 'pack', '--silent', '--pack-destination', project);
    // With no registry and an empty cache, a dependency that is not bundled fails the install.
    await install(`./${tarball}`, '--offline', '--cache', await temporaryDirectory());
  }
  return project;
}

/** Starts the project's `tapline` command, and resolves with the gateway's address once `ready` is printed. */
export async function startTapline(project: string, args: string[], ready: RegExp) {
  const child = spawn(join(project, 'node_modules/.bin/tapline'), args, { cwd: project, env: ENV });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const exited = once(child, 'close').then(([status]) => status);
  const stop = () => {
    child.kill('SIGINT');
    return exited;
  };
  onTestFinished(async () => void (await stop()));
  await expect.poll(() => ready.test(output) || child.exitCode !== null, { timeout: 240_000 }).toBe(true);
  expect(output).toMatch(ready);
  return { url: `${/http:\/\/127\.0\.0\.1:\d+(?=\/graphql)/.exec(output)[0]}/graphql`, stop };
}
