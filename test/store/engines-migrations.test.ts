import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Driver } from '../../src/store/engines/driver.ts';
import { migrate } from '../../src/store/engines/migrate.ts';
import { openEngine } from '../../src/store/engines/open.ts';
import * as tables from '../../src/store/tables.ts';
import { ENGINES, freshStoreSettings, silentLogger, temporaryDirectory } from '../support/engines.ts';
import { openDriver } from './released.ts';

const MIGRATIONS = fileURLToPath(new URL('../../drizzle', import.meta.url));
const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8'));
const journal = readJson(MIGRATIONS, 'meta/_journal.json');

// Its ES module build cannot load its own dependencies.
const { generateDrizzleJson, generateMigration } = createRequire(import.meta.url)('drizzle-kit/api');

/** The migrations of a later version, which has one more. */
async function migrationsWith(...statements: string[]) {
  const folder = await temporaryDirectory();
  cpSync(MIGRATIONS, folder, { recursive: true });
  writeFileSync(join(folder, 'next.sql'), statements.join('--> statement-breakpoint\n'));
  const entries = [...journal.entries, { tag: 'next', when: journal.entries.at(-1).when + 1 }];
  writeFileSync(join(folder, 'meta/_journal.json'), JSON.stringify({ entries }));
  return folder;
}

async function namesIn(driver: Driver) {
  const rows = await driver.query(
    `select nspname || '.' || coalesce(tablename, '') from pg_namespace left join pg_tables on schemaname = nspname
     where nspname !~ '^(pg_|information_schema|public)' or (nspname = 'public' and tablename is not null) order by 1`,
    [],
    'array',
  );
  return [...rows].flat();
}

test('the committed migrations are fresh against tables.ts (else run `npm run migration`)', async () => {
  const snapshots = readdirSync(join(MIGRATIONS, 'meta')).filter((name) => name.endsWith('_snapshot.json'));
  const committed = readJson(MIGRATIONS, 'meta', snapshots.sort().at(-1));
  const current = JSON.parse(JSON.stringify(generateDrizzleJson(tables)));
  const withoutIds = ({ id, prevId, _meta, ...schema }) => schema;
  expect(withoutIds(current)).toEqual(withoutIds(committed));
});

test('the SQL of the migrations builds the tables that tables.ts describes', async () => {
  const migrated = await openDriver(await freshStoreSettings('postgres'));
  const declared = await openDriver(await freshStoreSettings('postgres'));
  try {
    await migrate(migrated);
    await migrated.query('drop table tapline.migrations');
    for (const statement of await generateMigration(generateDrizzleJson({}), generateDrizzleJson(tables))) {
      await declared.query(statement);
    }
    const definitions = `
      select concat_ws(' ', table_name, column_name, udt_name, datetime_precision, is_nullable, column_default, is_identity)
        from information_schema.columns where table_schema = 'tapline'
      union all select conname || pg_get_constraintdef(oid) from pg_constraint where connamespace = 'tapline'::regnamespace
      union all select indexdef from pg_indexes where schemaname = 'tapline' order by 1`;
    expect([...(await migrated.query(definitions))]).toEqual([...(await declared.query(definitions))]);
  } finally {
    await Promise.all([migrated.close(), declared.close()]);
  }
});

test('gateways that start at once on one PostgreSQL migrate it once', async () => {
  const settings = await freshStoreSettings('postgres');
  const drivers = await Promise.all([1, 2, 3, 4].map(() => openDriver(settings)));
  const applied = await Promise.all(drivers.map((driver) => migrate(driver).finally(driver.close)));
  expect(applied.sort()).toEqual([0, 0, 0, journal.entries.length]);
});

// These follow one database through its life, in order.
describe.each(ENGINES)('migrations on the %s engine', (kind) => {
  let settings: Awaited<ReturnType<typeof freshStoreSettings>>;
  let driver: Driver;
  beforeAll(async () => {
    settings = await freshStoreSettings(kind);
    driver = await openDriver(settings);
  });
  afterAll(() => driver.close());

  test('leave nothing behind when the last statement fails', async () => {
    await expect(migrate(driver, await migrationsWith('select 1 / 0'))).rejects.toThrow('division by zero');
    expect(await namesIn(driver)).toEqual([]);
  });

  test("run once, keep to the tapline schema, and ignore another Drizzle application's journal", async () => {
    await driver.query('create schema drizzle');
    await driver.query(`create table drizzle.__drizzle_migrations as select 1 id, 'x' hash, 9999999999999 created_at`);
    expect([await migrate(driver), await migrate(driver)]).toEqual([journal.entries.length, 0]);
    const names = await namesIn(driver);
    expect(names).toContain('tapline.segments');
    expect(names.filter((name) => !name.startsWith('tapline.'))).toEqual(['drizzle.__drizzle_migrations']);
  });

  test('apply only what is new on an upgrade', async () => {
    expect(await migrate(driver, await migrationsWith('create table tapline.later ()'))).toBe(1);
    expect(await namesIn(driver)).toContain('tapline.later');
  });

  test('refuse a database that is newer than the program, and leave it as it was', async () => {
    const state = async () => [await namesIn(driver), [...(await driver.query('table tapline.migrations'))]];
    const before = await state();
    await driver.close();
    await expect(openEngine(settings, silentLogger)).rejects.toMatchObject({
      name: 'StartupError',
      message: expect.stringContaining('newer than this program'),
    });
    driver = await openDriver(settings);
    expect(await state()).toEqual(before);
  });
});
