import { randomBytes } from 'node:crypto';
import { constants } from 'node:fs';
import { access, lstat, open, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf } from '../model/failure.ts';
import { CommandError, EXIT, type ExitStatus } from './terminal.ts';

export function cannotWrite(path: string, error: unknown, status: ExitStatus = EXIT.failed): CommandError {
  return error instanceof CommandError
    ? error
    : new CommandError(`Cannot write ${path} (${messageOf(error)}).`, status);
}

/** Where a file for `path` goes: a link is followed. It throws for what can be told before the work is done. */
export async function destinationOf(path: string, mustBeNew = false): Promise<string> {
  try {
    if (path === '' || path === '-' || path.endsWith('/')) throw new Error('give the name of a file');
    const isTaken = await lstat(path).then(Boolean, () => false);
    if (isTaken && mustBeNew) throw new Error('it exists, and may hold the only copy of messages');
    // Renaming would replace a device or pipe, not write to it.
    if (isTaken && !(await stat(path)).isFile()) throw new Error('it is not a regular file');
    const destination = isTaken ? await realpath(path) : path;
    await access(`${dirname(destination)}/`, constants.W_OK);
    return destination;
  } catch (error) {
    throw cannotWrite(path, error, EXIT.wrongCall);
  }
}

/** A new file takes the place of any old one, so no reader sees half of it, and no wider mode carries over. */
export async function writePrivately(path: string, bytes: Buffer | AsyncIterable<string>): Promise<void> {
  const draft = join(dirname(path), `.tapline-${randomBytes(6).toString('hex')}.part`);
  try {
    await writeFile(draft, bytes, { flag: 'wx', mode: 0o600, flush: true });
    await rename(draft, path);
    // The new name is on disk only once its directory is. Windows cannot open one.
    if (process.platform === 'win32') return;
    const directory = await open(dirname(path));
    await directory.sync().finally(() => directory.close());
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    throw error;
  }
}
