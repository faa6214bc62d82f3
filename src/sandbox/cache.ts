import { existsSync } from 'node:fs';
import { chmod, lstat, mkdir, realpath, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import pLimit from 'p-limit';
import { messageOf, StartupError } from '../model/failure.ts';
import { remember } from '../model/memo.ts';
import { createWorkspace, prepare, type Workspace } from './workspace.ts';

export function cacheDirectory(): string {
  const { TAPLINE_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  if (TAPLINE_CACHE_DIR) return resolve(TAPLINE_CACHE_DIR);
  return join(XDG_CACHE_HOME && isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(homedir(), '.cache'), 'tapline');
}

const limitOf = remember((_entry: string) => pLimit(1));

/**
 * Gives the directory of a cache entry, filling it first if need be.
 *
 * An entry is a symbolic link to a finished directory. Making the link is atomic, so a half-filled directory is never
 * seen, and of two processes that race, the loser discards its own. A rename would not do: conda writes a package's
 * path into its files.
 */
export function cached(
  name: string,
  fill: (workspace: Workspace) => Promise<void>,
  root: string = cacheDirectory(),
): Promise<string> {
  const entry = join(root, name);
  return limitOf(entry)(async () => {
    if (!existsSync(entry)) await publish(entry, fill);
    return realpath(entry);
  });
}

async function publish(entry: string, fill: (workspace: Workspace) => Promise<void>): Promise<void> {
  const root = dirname(entry);
  await mkdir(root, { recursive: true }).catch((cause: unknown) => {
    throw new StartupError(`Cannot create the cache (${messageOf(cause)}): set TAPLINE_CACHE_DIR to another place.`);
  });
  // A link whose directory was deleted by hand.
  if ((await lstat(entry).catch(() => null)) && !existsSync(entry)) await rm(entry, { force: true });
  const workspace = await createWorkspace(basename(entry), root);
  await prepare(workspace, async () => {
    await fill(workspace);
    await chmod(workspace.directory, 0o755);
  });
  await workspace.keep();
  try {
    await symlink(basename(workspace.directory), entry);
  } catch (error) {
    await rm(workspace.directory, { recursive: true, force: true });
    if (!existsSync(entry)) throw error;
  }
}
