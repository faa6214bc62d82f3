import { randomBytes } from 'node:crypto';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { messageOf, StartupError } from '../model/failure.ts';
import type { StoreSettings } from '../model/settings.ts';
import { moveIntoPlace } from './engines/sync.ts';

const KEY_FILE = 'tapline.key';

/** On disk before anything is sealed under it, and never there in part. */
async function createKeyFile(path: string): Promise<string> {
  const text = `${randomBytes(32).toString('hex')}\n`;
  const unfinished = `${path}.new`;
  await rm(unfinished, { force: true });
  await writeFile(unfinished, text, { flag: 'wx', mode: 0o600 });
  moveIntoPlace(unfinished, path);
  return text;
}

/**
 * The embedded store's own key, made at first use; call it while the store is open, and so locked.
 * Null on PostgreSQL, where a key kept beside the backups would be in every dump of them.
 */
export async function ownSecretKey(settings: StoreSettings): Promise<Buffer | null> {
  if ('url' in settings) return null;
  const path = resolve(settings.directory, KEY_FILE);
  const text = await readFile(path, 'utf8')
    .catch((error: NodeJS.ErrnoException) => (error.code === 'ENOENT' ? createKeyFile(path) : Promise.reject(error)))
    .catch((error: unknown) => {
      throw new StartupError(`Cannot use the key file ${path}: ${messageOf(error)}`);
    });
  if (/^[\da-f]{64}$/i.test(text.trim())) return Buffer.from(text.trim(), 'hex');
  throw new StartupError(
    `The key file ${path} does not hold 64 hexadecimal digits. Put the key back, or delete the file and lose the backups sealed under it.`,
  );
}
