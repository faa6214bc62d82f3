import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { StartupError } from '../model/failure.ts';
import { cached } from './cache.ts';
import { findProgram } from './programs.ts';
import type { Progress } from './server.ts';
import { CommandFailed } from './workspace.ts';

export interface CondaPackage {
  name: string;
  version: string;
  label: string;
  /** What to do in place of fetching it. */
  remedy: string;
}

/** The prefix of an environment with the package, fetched once. */
export async function fromCondaForge(
  { name, version, label, remedy }: CondaPackage,
  { onProgress, signal }: Progress,
  cache?: string,
): Promise<string> {
  const entry = await cached(
    `${name}-${version}`,
    async ({ directory, run }) => {
      const program = findProgram('micromamba');
      if (!program) throw new StartupError(`Found no ${label} server: ${remedy}, or micromamba to fetch one.`);
      onProgress?.(`Downloading ${label} ${version} from conda-forge (once)`);
      const channel = ['--override-channels', '--channel', 'conda-forge'];
      const args = ['create', '--yes', '--quiet', '--prefix', join(directory, 'env'), ...channel, `${name}=${version}`];
      await run({ program, args }, signal).catch((cause: unknown) => {
        if (!(cause instanceof CommandFailed)) throw cause;
        const reason = stripVTControlCharacters(cause.output).trim().split('\n').at(-1)?.trim();
        throw new StartupError(`micromamba could not fetch ${label} (${reason}): ${remedy}.`);
      });
    },
    cache,
  );
  return join(entry, 'env');
}
