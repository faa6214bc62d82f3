import { once } from 'node:events';
import { chown, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { nativeInstance } from '../../src/sandbox/native.ts';
import { serverAccount } from '../../src/sandbox/postgres/binaries.ts';
import { findProgram, pathDirectories } from '../../src/sandbox/programs.ts';
import { freePort, launch } from '../../src/sandbox/server.ts';
import { createWorkspace } from '../../src/sandbox/workspace.ts';

export async function requireListening(port: number): Promise<void> {
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect').finally(() => socket.destroy());
}

/** In front of every database of that URL's server. Only its addresses, its user and its mode are not the stock ones. */
export async function startPgBouncer(serverUrl: string, mode: 'session' | 'transaction') {
  const program = findProgram('pgbouncer', [...pathDirectories(), '/usr/sbin']);
  if (!program) throw new Error('Install PgBouncer (Debian and Ubuntu: apt-get install pgbouncer).');
  const [server, port, account] = [new URL(serverUrl), await freePort(), await serverAccount()];
  const workspace = await createWorkspace('tapline-pgbouncer');
  if (account) await chown(workspace.directory, account.uid, account.gid);
  await writeFile(join(workspace.directory, 'users.txt'), `"${server.username}" "${server.password}"\n`);
  const settings = `[databases]
* = host=${server.hostname} port=${server.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_file = users.txt
pool_mode = ${mode}
`;
  await writeFile(join(workspace.directory, 'pgbouncer.ini'), settings);
  const command = { program, args: ['pgbouncer.ini'], account };
  const probe = () => requireListening(port);
  return {
    ...(await launch(nativeInstance(workspace, { label: 'PgBouncer', command, stopSignal: 'SIGQUIT', probe }))),
    /** The same database, through the pooler. */
    to: (url: string) => Object.assign(new URL(url), { port }).href,
  };
}
