import { createHash, randomBytes } from 'node:crypto';
import { constants } from 'node:fs';
import { access, lstat, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { backupTooLarge, MAX_BACKUP_BYTES } from '../model/backup.ts';
import { messageOf } from '../model/failure.ts';
import { readUpTo } from './read-file.ts';
import { CommandError, EXIT } from './terminal.ts';

export function sha256Of(bytes: Buffer): string {
  return createHash('sha256').update(bytes).digest('hex');
}

/** Where a backup for `path` goes: a link is followed. It throws for what can be told before a backup is taken. */
export async function destinationOf(path: string): Promise<string> {
  try {
    if (path === '' || path === '-' || path.endsWith('/')) throw new Error('give the name of a file');
    const isTaken = await lstat(path).then(Boolean, () => false);
    // Renaming would replace a device or pipe, not write to it.
    if (isTaken && !(await stat(path)).isFile()) throw new Error('it is not a regular file');
    const destination = isTaken ? await realpath(path) : path;
    await access(`${dirname(destination)}/`, constants.W_OK);
    return destination;
  } catch (error) {
    throw new CommandError(`Cannot write ${path} (${messageOf(error)}).`, EXIT.wrongCall);
  }
}

/** A new file takes the place of any old one, so no reader sees half of it, and no wider mode carries over. */
export async function writePrivately(path: string, bytes: Buffer): Promise<void> {
  const draft = join(dirname(path), `.tapline-${randomBytes(6).toString('hex')}.part`);
  try {
    await writeFile(draft, bytes, { flag: 'wx', mode: 0o600, flush: true });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    throw error;
  }
}

export async function readBackupFile(path: string): Promise<Buffer> {
  const bytes = await readUpTo(path, MAX_BACKUP_BYTES);
  if (bytes) return bytes;
  throw new CommandError(`${path} is too large. ${backupTooLarge().message}`);
}
