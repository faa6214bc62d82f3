import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openEmbedded } from '../../src/store/engines/embedded.ts';
import { migrate } from '../../src/store/engines/migrate.ts';
import { openPostgres } from '../../src/store/engines/postgres.ts';
import { freshStoreSettings, silentLogger, temporaryDirectory } from '../support/engines.ts';

const RELEASED_MIGRATIONS = 7;

export const openDriver = (settings) =>
  'url' in settings ? openPostgres(settings.url, silentLogger) : openEmbedded(settings.directory, silentLogger);

/** The settings of a store with the tables of commit b792904, after `fill` has had its driver. */
export async function releasedStore(engine, fill) {
  const folder = await temporaryDirectory();
  cpSync(new URL('../../drizzle', import.meta.url), folder, { recursive: true });
  const journal = join(folder, 'meta/_journal.json');
  const { entries } = JSON.parse(readFileSync(journal, 'utf8'));
  writeFileSync(journal, JSON.stringify({ entries: entries.slice(0, RELEASED_MIGRATIONS) }));
  const settings = await freshStoreSettings(engine);
  const driver = await openDriver(settings);
  await migrate(driver, folder);
  await fill(driver).finally(driver.close);
  return settings;
}
