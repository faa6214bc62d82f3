// Builds for `npm pack` and for an install from git, where `prepare` is the only hook that npm runs.
import { spawnSync } from 'node:child_process';
import { lstatSync, realpathSync } from 'node:fs';
import { join } from 'node:path';

const root = realpathSync(new URL('..', import.meta.url));
const { npm_command: command, npm_config_global: isGlobal, INIT_CWD: calledFrom = root } = process.env;

// npm also runs it after installing a clone's own dependencies. Whatever follows that builds for itself.
const isOwnInstall = ['ci', 'install'].includes(command) && realpathSync(calledFrom) === root && isGlobal !== 'true';

if (!isOwnInstall) {
  // npm would bundle the dependencies under paths that lead out of the package.
  if (lstatSync(join(root, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink()) {
    console.error('Cannot pack while node_modules is a symbolic link. Pack in a clone with its own.');
    process.exit(1);
  }
  // To standard error, because `npm pack` prints the tarball's name on standard output.
  const build = spawnSync('node scripts/ensure-installed.mjs && npm run build', {
    cwd: root,
    // A global install would pass that on to `npm ci`, which refuses it.
    env: { ...process.env, npm_config_global: 'false' },
    shell: true,
    stdio: ['ignore', 2, 2],
  });
  process.exit(build.status ?? 1);
}
