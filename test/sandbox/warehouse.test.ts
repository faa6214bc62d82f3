import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { offerWarehouse } from '../../src/sandbox/warehouse.ts';
import { temporaryDirectory } from '../support/directories.ts';

/** With an empty cache, and the script, if any, as the only micromamba. */
async function offerWith(script?: string) {
  const [cache, programs] = [await temporaryDirectory(), await temporaryDirectory()];
  if (script) await writeFile(join(programs, 'micromamba'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  vi.stubEnv('TAPLINE_CACHE_DIR', cache);
  vi.stubEnv('PATH', programs);
  const progress: string[] = [];
  const offer = offerWarehouse({ onProgress: (line) => progress.push(line) });
  onTestFinished(offer.stop);
  return { ...offer, progress, cached: () => readdir(cache) };
}

it('says in one line how to get RabbitMQ', async () => {
  expect(await (await offerWith()).ready(60_000)).toMatch(/^To get it, put micromamba on the PATH.*$/);
});

it('says in one line why the download failed', async () => {
  const offer = await offerWith('echo no network; exit 1');
  expect(await offer.ready(60_000)).toBe(
    'micromamba could not fetch RabbitMQ (no network). Run the demo again to retry.',
  );
});

it('does not wait for a slow download, and ends it when stopped', async () => {
  const offer = await offerWith('exec /bin/sleep 600');
  await expect.poll(() => offer.progress).toEqual([expect.stringContaining('Downloading')]);
  expect(await offer.ready(10)).toContain('still being downloaded');
  expect(await offer.cached()).toHaveLength(1);
  await offer.stop();
  expect(await offer.cached()).toEqual([]);
});
