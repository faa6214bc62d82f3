// Lets `npm test` and `npm run demo` work in a fresh clone: installs the locked dependencies unless they are there.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const root = new URL('..', import.meta.url);

function packagesIn(lockFile) {
  const file = new URL(lockFile, root);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {};
}

const installed = packagesIn('node_modules/.package-lock.json');
const isCurrent = Object.entries(packagesIn('package-lock.json')).every(
  ([path, locked]) => path === '' || locked.optional || installed[path]?.version === locked.version,
);

if (!isCurrent) {
  console.error('Installing dependencies…');
  const npm = spawnSync('npm ci --include=dev --no-audit --no-fund', {
    cwd: root,
    shell: true,
    stdio: ['ignore', 2, 2],
  });
  process.exit(npm.status ?? 1);
}
