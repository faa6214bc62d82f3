import { fileURLToPath } from 'node:url';
import type { Running, Workspace } from '../src/sandbox/workspace.ts';

/** Runs a program of this folder, which finds its job in `BENCH_JOB`. */
export function spawnProgram(workspace: Workspace, file: string, job: object, env: NodeJS.ProcessEnv = {}): Running {
  return workspace.spawn({
    program: process.execPath,
    args: ['--import', import.meta.resolve('tsx'), fileURLToPath(new URL(file, import.meta.url))],
    env: { ...env, BENCH_JOB: JSON.stringify(job) },
  });
}

export async function stopCleanly(program: Running): Promise<void> {
  program.signal('SIGTERM');
  if ((await program.exited) !== 0) throw new Error(`A contender failed as it stopped.\n${program.output()}`);
}
