import { existsSync, readFileSync } from 'node:fs';
import { cp, mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { pino } from 'pino';
import { afterAll } from 'vitest';
import type { StoreSettings } from '../../src/model/settings.ts';
import { openEmbedded } from '../../src/store/engines/embedded.ts';
import { freshDatabase } from './servers.ts';

export const ENGINES = ['postgres', 'embedded'] as const;
export type EngineKind = (typeof ENGINES)[number];

export const silentLogger = pino({ level: 'silent' });

const NODE_MODULES = fileURLToPath(new URL('../../node_modules', import.meta.url));
const directories: string[] = [];
let template: Promise<string> | undefined;

// Registered on import, so it runs after the test file's own hooks have closed their stores.
afterAll(async () => {
  await Promise.all(directories.splice(0).map((path) => rm(path, { recursive: true, force: true, maxRetries: 3 })));
});

/** An empty directory that is removed when the test file ends. */
export async function temporaryDirectory(): Promise<string> {
  const directory = await mkdtemp(join(tmpdir(), 'tapline-store-'));
  directories.push(directory);
  return directory;
}

/** An empty, unmigrated database of its own. */
export async function freshStoreSettings(kind: 'postgres'): Promise<{ url: string }>;
export async function freshStoreSettings(kind: 'embedded'): Promise<{ directory: string }>;
export async function freshStoreSettings(kind: EngineKind): Promise<StoreSettings>;
export async function freshStoreSettings(kind: EngineKind): Promise<StoreSettings> {
  if (kind === 'postgres') return { url: await freshDatabase() };
  template ??= embeddedTemplate();
  const directory = await temporaryDirectory();
  await cp(await template, directory, { recursive: true });
  return { directory };
}

/** A first start takes seconds, so it is made once for each PGlite version and shared by all test files. */
async function embeddedTemplate(): Promise<string> {
  const { version } = JSON.parse(readFileSync(join(NODE_MODULES, '@electric-sql/pglite/package.json'), 'utf8'));
  const cache = join(NODE_MODULES, '.cache', 'tapline');
  const finished = join(cache, `pglite-${version}`);
  if (existsSync(finished)) return finished;
  await mkdir(cache, { recursive: true });
  const unfinished = await mkdtemp(`${finished}-`);
  directories.push(unfinished);
  await (await openEmbedded(unfinished, silentLogger)).close();
  await rename(unfinished, finished).catch((error) => {
    if (!existsSync(finished)) throw error;
  });
  return finished;
}
