import { createHash, randomBytes } from 'node:crypto';
import { constants, createReadStream } from 'node:fs';
import { access, lstat, open, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { backupTooLarge, MAX_BACKUP_BYTES } from '../model/backup.ts';
import { messageOf } from '../model/failure.ts';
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
  const file = await open(draft, 'wx', 0o600);
  try {
    await file.writeFile(bytes);
    await file.sync();
    await file.close();
    await rename(draft, path);
  } catch (error) {
    await Promise.allSettled([file.close(), rm(draft, { force: true })]);
    throw error;
  }
}

/** `-` is standard input. A pipe has no size to ask for, so it is read up to the limit. */
export async function readBackupFile(path: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  try {
    if (path === '-' || (await stat(path)).size <= MAX_BACKUP_BYTES) {
      let size = 0;
      for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
        size += chunk.length;
        if (size > MAX_BACKUP_BYTES) break;
        chunks.push(chunk);
      }
      if (size <= MAX_BACKUP_BYTES) return Buffer.concat(chunks);
    }
  } catch (error) {
    throw new CommandError(`Cannot read ${path} (${messageOf(error)}).`, EXIT.wrongCall);
  }
  throw new CommandError(`${path} is too large. ${backupTooLarge().message}`);
}
