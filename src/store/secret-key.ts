import { randomBytes } from 'node:crypto';
import { open, readFile, rename, rm } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { messageOf, StartupError } from '../model/failure.ts';
import type { StoreSettings } from '../model/settings.ts';

const KEY_FILE = 'tapline.key';

/** On disk before anything is sealed under it, and never there in part. */
async function createKeyFile(path: string): Promise<string> {
  const text = `${randomBytes(32).toString('hex')}\n`;
  const unfinished = `${path}.new`;
  await rm(unfinished, { force: true });
  const file = await open(unfinished, 'wx', 0o600);
  try {
    await file.writeFile(text);
    await file.sync();
  } finally {
    await file.close();
  }
  await rename(unfinished, path);
  // Windows cannot sync a directory.
  if (process.platform === 'win32') return text;
  const directory = await open(dirname(path), 'r');
  await directory.sync().finally(() => directory.close());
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
