import { messageOf, StartupError } from '../../model/failure.ts';
import type { Logger } from '../../model/logger.ts';
import type { StoreSettings } from '../../model/settings.ts';
import { convertEntries, requireRoomToConvert } from '../log/convert.ts';
import { databaseOn } from './database.ts';
import { openEmbedded } from './embedded.ts';
import type { Engine } from './engine.ts';
import { migrate } from './migrate.ts';
import { openPostgres } from './postgres.ts';

/** Opens and migrates the store, or throws a `StartupError` and leaves nothing open. */
export async function openEngine(settings: StoreSettings, logger: Logger, stop?: AbortSignal): Promise<Engine> {
  const driver =
    'url' in settings ? await openPostgres(settings.url, logger) : await openEmbedded(settings.directory, logger);
  const engine: Engine = {
    ...driver,
    db: databaseOn(driver),
    transaction: (work) =>
      driver.transaction((connection) => work({ db: databaseOn(connection), copy: connection.copy })),
  };
  try {
    await requireRoomToConvert(driver);
    const migrationsApplied = await migrate(driver);
    await convertEntries(engine, logger, stop);
    logger.info(
      { store: driver.description, isPooled: driver.sharing?.isPooled, migrationsApplied },
      'The store is open',
    );
    return engine;
  } catch (error) {
    await driver.close();
    if (error instanceof StartupError || error === stop?.reason) throw error;
    throw new StartupError(`Cannot set up Tapline's tables in ${driver.description}: ${messageOf(error)}`);
  }
}
