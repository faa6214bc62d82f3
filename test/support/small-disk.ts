import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { freshStoreSettings, temporaryDirectory } from './engines.ts';

const SIZE = 256 * 2 ** 20;

function usedIn(directory: string): number {
  const sizeOf = (name) => {
    const stats = fs.statSync(join(directory, name), { throwIfNoEntry: false });
    return stats?.isFile() ? stats.size : 0;
  };
  return fs.readdirSync(directory, { recursive: true }).reduce((sum, name) => sum + sizeOf(name), 0);
}

/** Has the system report the directory as a disk of its own, and fails the test if it ever holds too much. */
function simulateDisk(root: string): void {
  vi.stubEnv('TAPLINE_TEST_SIMULATED_DISK', JSON.stringify({ root, size: SIZE }));
  vi.stubEnv('NODE_OPTIONS', `--require "${join(import.meta.dirname, 'refuse-when-full.cjs')}"`);
  const { statfsSync } = fs;
  let mostUsed = 0;
  fs.statfsSync = () => {
    const used = usedIn(root);
    mostUsed = Math.max(mostUsed, used);
    return { bsize: 1, blocks: SIZE, bavail: SIZE - used };
  };
  syncBuiltinESMExports();
  onTestFinished(() => {
    fs.statfsSync = statfsSync;
    syncBuiltinESMExports();
    expect(mostUsed).toBeLessThanOrEqual(SIZE);
  });
}

/** An embedded store on a disk of 256 MiB. Only root can mount one, so it is simulated unless a real one is named. */
export async function storeOnSmallDisk() {
  const mounted = process.env.TAPLINE_TEST_SMALL_DISK;
  const root = mounted ? fs.mkdtempSync(join(mounted, 'tapline-')) : await temporaryDirectory();
  if (mounted) onTestFinished(() => fs.rmSync(root, { recursive: true }));
  else simulateDisk(root);
  const settings = { directory: join(root, 'store') };
  fs.cpSync((await freshStoreSettings('embedded')).directory, settings.directory, { recursive: true });
  const freeBytes = () => {
    const { bavail, bsize } = fs.statfsSync(root);
    return bavail * bsize;
  };
  /** To the last byte, as another program would. */
  const fill = () => fs.appendFileSync(join(root, 'filler'), Buffer.alloc(freeBytes()));
  return { settings, freeBytes, fill };
}
