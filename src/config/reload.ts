import { isDeepStrictEqual } from 'node:util';
import { StartupError } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import type { Config } from './config.ts';
import { loadConfig } from './load.ts';

interface Reload {
  file: string;
  /** What the gateway started with. */
  running: Config;
  apply(config: Config): void;
  logger: Logger;
}

/** Reads the file again and applies its `auth` and `views`, whole or not at all. The outcome goes to the log. */
export async function reloadConfig({ file, running, apply, logger }: Reload): Promise<void> {
  try {
    const config = await loadConfig(file, process.env);
    apply(config);
    const keys = keysNeedingRestart(running, config);
    if (keys.length > 0) logger.warn({ keys }, 'changed keys need a restart');
    const { auth, views } = config;
    logger.info(
      { tokens: auth?.tokens.length ?? 0, issuers: auth?.oidc.length ?? 0, views: views.list.length },
      'reloaded',
    );
  } catch (err) {
    const cause = err instanceof StartupError ? { reason: err.message } : { err };
    logger.error(cause, 'reload refused; the previous configuration stays in force');
  }
}

function keysNeedingRestart(running: Config, next: Config): string[] {
  return (Object.keys(running) as (keyof Config)[])
    .filter((key) => key !== 'auth' && key !== 'views' && !isDeepStrictEqual(running[key], next[key]))
    .map((key) => key.replace(/Ms$/, ''));
}
