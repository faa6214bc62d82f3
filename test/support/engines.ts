import { existsSync, readFileSync, statSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { sql } from 'drizzle-orm';
import { pino } from 'pino';
import { inject } from 'vitest';
import type { StoreSettings } from '../../src/model/settings.ts';
import { openEmbedded } from '../../src/store/engines/embedded.ts';
import type { Engine, Transaction } from '../../src/store/engines/engine.ts';
import { copySegments } from '../../src/store/log/segment-copy.ts';
import { directories, temporaryDirectory } from './directories.ts';
import { freshDatabase } from './servers.ts';

export { temporaryDirectory };

export type EngineKind = 'postgres' | 'embedded';

/** Those of the running suite: PostgreSQL in `npm test`, the embedded store in `test:versions`, and both in the others. */
export const ENGINES: EngineKind[] = inject('engines');

export const silentLogger = pino({ level: 'silent' });

const NODE_MODULES = fileURLToPath(new URL('../../node_modules', import.meta.url));
let template: Promise<string> | undefined;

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
  const driver = await openEmbedded(unfinished, silentLogger);
  await driver.query('drop schema tapline cascade').finally(driver.close);
  await rename(unfinished, finished).catch((error) => {
    if (!existsSync(finished)) throw error;
  });
  return finished;
}

/** The whole directory, or the database without the write-ahead log that it shares with others. */
export async function bytesIn(settings: StoreSettings, engine: Engine): Promise<number> {
  if ('url' in settings) {
    const [{ size }] = await engine.db.execute(sql`select pg_database_size(current_database()) as size`);
    return Number(size);
  }
  const names = await readdir(settings.directory, { recursive: true });
  // The store may delete a file between the two.
  const sizeOf = (name) => statSync(join(settings.directory, name), { throwIfNoEntry: false })?.size ?? 0;
  return names.reduce((total, name) => total + sizeOf(name), 0);
}

/** Copies in one uncompressed segment for each body, with zeros or nothing in the other columns. */
export function copyBodies(transaction: Pick<Transaction, 'copy'>, log: number, bodies: Buffer[], first = 1) {
  const numbers = { lastSequence: 0, messagesBefore: 0, bytesBefore: 0, size: 0, format: 0 };
  const time = new Date('2000-01-01T00:00:00Z');
  const filler = {
    ...numbers,
    firstAt: time,
    lastAt: time,
    isGap: false,
    envelopesCompressed: false,
    bodiesCompressed: false,
    idKeys: [],
  };
  const rows = bodies.map((each, index) => ({
    ...filler,
    firstSequence: first + index,
    envelopes: Buffer.alloc(0),
    bodies: each,
  }));
  return copySegments(transaction, log, rows);
}
