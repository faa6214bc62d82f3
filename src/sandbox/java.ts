import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { StartupError } from '../model/failure.ts';
import { cached } from './cache.ts';
import { findProgram, pathDirectories } from './programs.ts';

const OLDEST_JAVA = 17;
const REMEDY = 'install a JDK, version 17 or 21 (Debian and Ubuntu: apt-get install default-jdk-headless).';

/** For a JVM that runs only for a moment. */
export const SHORT_RUN_FLAGS = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-XX:-UsePerfData'];

/** Loads classes sooner, for tests. */
export const UNVERIFIED = ['-XX:+UnlockDiagnosticVMOptions', '-XX:-BytecodeVerificationRemote'];

export function jdkTool(name: 'java' | 'javac' | 'keytool'): string {
  const { JAVA_HOME } = process.env;
  const tool = findProgram(name, [...(JAVA_HOME ? [join(JAVA_HOME, 'bin')] : []), ...pathDirectories()]);
  if (!tool) throw new StartupError(`Artemis needs ${name}, which is not on PATH: ${REMEDY}`);
  return tool;
}

/** The major version of Java, which is new enough for Artemis. */
export async function requireJava(): Promise<number> {
  const java = jdkTool('java');
  const { stderr } = await promisify(execFile)(java, ['-version']).catch(() => ({ stderr: '' }));
  const major = Number(/version "(?:1\.)?(\d+)/.exec(stderr)?.[1]);
  if (major >= OLDEST_JAVA) return major;
  throw new StartupError(`${java} ${major ? `is Java ${major}, too old for Artemis` : 'does not run'}: ${REMEDY}`);
}

/** Compiles sources, given by file name, once. Gives the directory of the classes. */
export function compileJava(
  name: string,
  sources: Record<string, string>,
  classPath: string,
  signal?: AbortSignal,
): Promise<string> {
  const digest = createHash('sha256').update(JSON.stringify(sources)).digest('hex').slice(0, 12);
  return cached(`${name}-${digest}`, async ({ directory, run }) => {
    for (const [file, source] of Object.entries(sources)) await writeFile(join(directory, file), source);
    const options = ['--release', `${OLDEST_JAVA}`, '-encoding', 'UTF-8', '-proc:none', '-cp', classPath, '-d', '.'];
    const args = [...SHORT_RUN_FLAGS.map((flag) => `-J${flag}`), ...options, ...Object.keys(sources)];
    await run({ program: jdkTool('javac'), args }, signal);
  });
}
