import { chown, realpath, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { nativeInstance } from '../native.ts';
import type { Instance, Progress } from '../server.ts';
import { createWorkspace, prepare } from '../workspace.ts';
import { postgresBinaries, serverAccount } from './binaries.ts';

export interface PostgresPlan {
  port: number;
  password: string;
  /** Settings as `-c name=value` arguments. */
  settings: readonly string[];
  /** The URL of the server that it is a standby of. */
  primary?: string | undefined;
  version?: string | undefined;
  probe(): Promise<void>;
}

export async function nativePostgres(plan: PostgresPlan, progress: Progress): Promise<Instance> {
  const account = await serverAccount();
  const binaries = await postgresBinaries(account, progress, plan.version);
  const workspace = await createWorkspace('tapline-postgres');
  return prepare(workspace, async () => {
    const data = join(workspace.directory, 'data');
    const passwordFile = join(workspace.directory, 'password');
    await writeFile(passwordFile, plan.password);
    if (account) {
      for (const path of [workspace.directory, passwordFile]) await chown(path, account.uid, account.gid);
    }
    const env = { LC_ALL: 'C' };
    const access = ['--username=postgres', `--pwfile=${passwordFile}`, '--auth=scram-sha-256'];
    const [program, ...args] = plan.primary
      ? ['pg_basebackup', `--dbname=${plan.primary}`, '--write-recovery-conf', '--checkpoint=fast']
      : ['initdb', ...access, '--encoding=UTF8', '--locale=C'];
    // PATH may have links to only a few of an installation's programs.
    const installed = dirname(await realpath(join(binaries, 'initdb')));
    const command = { program: join(installed, program), args: ['-D', data, ...args, '--no-sync'], env, account };
    await workspace.run(command, progress.signal);
    return nativeInstance(workspace, {
      label: 'PostgreSQL',
      command: {
        program: join(binaries, 'postgres'),
        args: ['-D', data, '-h', '127.0.0.1', '-p', `${plan.port}`, '-c', 'unix_socket_directories=', ...plan.settings],
        env,
        account,
        // As abrupt as SIGKILL, with recovery at the next start, but it leaves no backend or shared memory behind.
        killSignal: 'SIGQUIT',
      },
      // SIGTERM would wait for every client to leave.
      stopSignal: 'SIGINT',
      probe: plan.probe,
    });
  });
}
