// PGlite takes no lock, and two processes on one directory silently lose rows.
//
// The lock is the folder `tapline.lock`, holding one listening socket named `<pid>-<random>`. The kernel says whether
// its holder lives: a frozen process still accepts connections and a dead one refuses them, whoever has its pid now.
// A contender listens in a folder of its own and renames that into place, which succeeds only while the lock is
// missing or empty, and for one contender only. Removing a dead socket is safe because no name is used twice.
// Sockets do not reach across machines, so this does not guard a directory on a network file system.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, mkdtemp, readdir, rename, rm, rmdir, symlink } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { StartupError } from '../../model/failure.ts';

export interface DirectoryLock {
  release(): Promise<void>;
}

const LOCK = 'tapline.lock';
const SOCKET_NAME = /^(\d+)-[0-9a-f]{12}$/;
/** The shortest limit among the systems that Node runs on. Node 20 cuts a longer path without a word. */
const MAX_SOCKET_PATH_BYTES = 103;

/** `directory` is absolute. */
export async function lockDirectory(directory: string): Promise<DirectoryLock> {
  const name = `${process.pid}-${randomBytes(6).toString('hex')}`;
  const lock = join(directory, LOCK);
  const claim = `${lock}.${name}`;
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    await mkdir(claim, { mode: 0o700 });
    await withShortPath(claim, name, (path) => once(server.listen({ path, exclusive: true }), 'listening'));
    while (!(await renameUnlessOccupied(claim, lock))) await removeDeadHolders(directory, lock);
  } catch (error) {
    server.close();
    await rm(claim, { recursive: true, force: true });
    throw error;
  }
  return {
    async release() {
      server.close();
      await rm(join(lock, name), { force: true });
      // Fails, rightly, when the next holder has moved in already.
      await rmdir(lock).catch(() => {});
    },
  };
}

async function renameUnlessOccupied(claim: string, lock: string): Promise<boolean> {
  return rename(claim, lock).then(() => true, valueFor(['ENOTEMPTY', 'EEXIST'], false));
}

async function removeDeadHolders(directory: string, lock: string): Promise<void> {
  for (const name of await readdir(lock).catch(valueFor(['ENOENT'], []))) {
    const pid = SOCKET_NAME.exec(name)?.[1];
    if (!pid) throw new Error(`${join(lock, name)} is not Tapline's. Move it away.`);
    if (await withShortPath(lock, name, isListening)) {
      throw new StartupError(
        `The embedded store at ${directory} is in use by process ${pid}, and two users at once would corrupt it. ` +
          'Stop that process, choose another directory, or let both gateways share a PostgreSQL server.',
      );
    }
    await rm(join(lock, name), { force: true });
  }
}

async function isListening(path: string): Promise<boolean> {
  const socket = connect(path);
  return (
    once(socket, 'connect')
      .then(() => true, valueFor(['ECONNREFUSED', 'ENOENT', 'ENOTSOCK'], false))
      // A frozen holder's backlog is full, or a live one hung up first.
      .catch(valueFor(['EAGAIN', 'ECONNRESET'], true))
      .finally(() => socket.destroy())
  );
}

async function withShortPath<Result>(
  folder: string,
  name: string,
  use: (path: string) => Promise<Result>,
): Promise<Result> {
  const path = join(folder, name);
  if (Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES) return use(path);
  // Not tmpdir(), which may be long itself.
  const shortcuts = await mkdtemp('/tmp/tapline-');
  try {
    await symlink(folder, join(shortcuts, 'to'));
    return await use(join(shortcuts, 'to', name));
  } finally {
    await rm(shortcuts, { recursive: true });
  }
}

function valueFor<Value>(codes: string[], value: Value): (error: NodeJS.ErrnoException) => Value {
  return (error) => {
    if (codes.includes(error.code ?? '')) return value;
    throw error;
  };
}
