import { execFile } from 'node:child_process';
import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { StartupError } from '../../model/failure.ts';
import { cacheDirectory } from '../cache.ts';
import { fromCondaForge } from '../conda.ts';
import { findProgram, pathDirectories } from '../programs.ts';
import type { Progress } from '../server.ts';
import type { Command } from '../workspace.ts';

const OLDEST_MAJOR = 14;
const CONDA_VERSION = '17';
const DEBIAN_ROOT = '/usr/lib/postgresql';
const ROOT_CACHE = '/var/cache/tapline';
const INSTALL_POSTGRES = `install PostgreSQL ${OLDEST_MAJOR} or later (Debian and Ubuntu: apt-get install postgresql)`;

type Account = Command['account'];

/** PostgreSQL refuses to run as root, so root runs it as `nobody`. */
export async function serverAccount(): Promise<Account> {
  if (process.getuid?.() !== 0) return undefined;
  const [uid, gid] = await Promise.all([outputOf('id', ['-u', 'nobody']), outputOf('id', ['-g', 'nobody'])]);
  if (!uid || !gid)
    throw new StartupError('PostgreSQL cannot run as root: add a user "nobody", or run as another user.');
  return { uid: Number(uid), gid: Number(gid) };
}

/** The directory of an initdb and a postgres that the account can run. Unless a version is asked for, the system's will do. */
export async function postgresBinaries(account: Account, progress: Progress, exactly?: string): Promise<string> {
  for (const directory of exactly ? [] : await systemDirectories()) {
    if (!findProgram('initdb', [directory])) continue;
    const version = await outputOf(join(directory, 'postgres'), ['--version'], account);
    if (Number(/\) (\d+)/.exec(version ?? '')?.[1]) >= OLDEST_MAJOR) return directory;
  }
  const remedy = exactly ? `install postgresql=${exactly} from conda-forge` : INSTALL_POSTGRES;
  const wanted = { name: 'postgresql', version: exactly ?? CONDA_VERSION, label: 'PostgreSQL', remedy };
  return join(await fromCondaForge(wanted, progress, await cacheFor(account)), 'bin');
}

async function systemDirectories(): Promise<string[]> {
  const debian = (await readdir(DEBIAN_ROOT).catch(() => [])).sort((a, b) => Number(b) - Number(a));
  const configured = await outputOf('pg_config', ['--bindir']);
  return [
    ...pathDirectories(),
    ...debian.map((major) => join(DEBIAN_ROOT, major, 'bin')),
    ...(configured ? [configured] : []),
  ];
}

/** Root's own cache is usually closed to other users, and the installation cannot be copied elsewhere. */
async function cacheFor(account: Account): Promise<string> {
  const cache = cacheDirectory();
  if (!account) return cache;
  await mkdir(cache, { recursive: true });
  return (await outputOf('/bin/sh', ['-c', 'cd "$0"', cache], account)) === undefined ? ROOT_CACHE : cache;
}

/** Undefined if the program is missing or fails. */
async function outputOf(program: string, args: string[], account?: Account): Promise<string | undefined> {
  try {
    return (await promisify(execFile)(program, args, { cwd: '/', ...account })).stdout.trim();
  } catch {
    return undefined;
  }
}
