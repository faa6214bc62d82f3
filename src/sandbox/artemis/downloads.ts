import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { StartupError } from '../../model/failure.ts';
import { cached } from '../cache.ts';
import { jdkTool, requireJava, SHORT_RUN_FLAGS } from '../java.ts';
import { findProgram } from '../programs.ts';
import type { Progress } from '../server.ts';
import { CommandFailed, type Workspace } from '../workspace.ts';

/** The SHA-256 of each release archive. 2.40.0 is the newest on Maven Central. */
const ARCHIVES: Record<string, string> = {
  '2.28.0': 'c175bbacaa6054f2547a133bcab0ca11908765672005546659eb5dd88f8c75d0',
  '2.31.2': '7b4fb50896bc4f9eaf4b7130808f50976d762fd58d81e85e77d24e477904d581',
  '2.33.0': 'b4a04358c34e3fd575b420feec61cc72f8037873cac44654c691df9589cc2f76',
  '2.40.0': '3add67e7b0af89f81eac1e6c577427b049b4e7502fb278c591838465d5ca93b5',
};

export function hasArchive(version: string): boolean {
  return version in ARCHIVES;
}

/** Of what `sha256sum *` prints for the jars, in the C locale. */
const JARS_SHA256 = '073b3b8723221436ade585b362b94504bd8e58a82ee452af6d831a8b22563b4f';

const JARS_POM = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>tapline</groupId><artifactId>sandbox</artifactId><version>1</version>
  <dependencies>
    ${dependency('org.apache.artemis', 'artemis-jakarta-server', '2.57.0')}
    ${dependency('org.apache.artemis', 'artemis-amqp-protocol', '2.57.0')}
    ${dependency('org.apache.artemis', 'artemis-mqtt-protocol', '2.57.0')}
    ${dependency('org.slf4j', 'slf4j-simple', '2.0.17')}
    ${dependency(
      'org.jolokia',
      'jolokia-agent-jvm',
      '2.4.3',
      '<classifier>javaagent</classifier><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>',
    )}
  </dependencies>
</project>`;

const CREATE_OPTIONS = `--silent --name sandbox --user unused --password unused --require-login --no-autotune --nio
  --host 127.0.0.1 --no-amqp-acceptor --no-mqtt-acceptor --no-stomp-acceptor --no-hornetq-acceptor`.split(/\s+/);

export interface Distribution {
  /** The unpacked release. Its lib/ also holds the CORE, OpenWire and Qpid JMS clients. */
  home: string;
  /** The etc/ that `artemis create` writes. */
  stockEtc: string;
}

export async function fetchDistribution(
  { onProgress, signal }: Progress = {},
  version = '2.40.0',
): Promise<Distribution> {
  const entry = await cached(`artemis-${version}`, async (workspace) => {
    const at = (path: string): string => join(workspace.directory, path);
    await requireJava();
    onProgress?.(`Downloading Artemis ${version} (about 50 MB, once)`);
    const artifact = `-Dartifact=org.apache.activemq:apache-artemis:${version}:tar.gz:bin`;
    await maven(workspace, ['dependency:copy', artifact, `-DoutputDirectory=${workspace.directory}`], signal);
    const archive = at(`apache-artemis-${version}-bin.tar.gz`);
    verify('org/apache/activemq/apache-artemis', sha256(await readFile(archive)), ARCHIVES[version]);

    await mkdir(at('home'));
    await workspace.run({ program: 'tar', args: ['-xzf', archive, '-C', 'home', '--strip-components=1'] }, signal);
    const boot = [`-Dartemis.home=${at('home')}`, '-cp', 'home/lib/artemis-boot.jar'];
    const create = ['org.apache.activemq.artemis.boot.Artemis', 'create', 'instance', ...CREATE_OPTIONS];
    await workspace.run({ program: jdkTool('java'), args: [...SHORT_RUN_FLAGS, ...boot, ...create] }, signal);
    await rename(at('instance/etc'), at('etc'));
    await Promise.all([rm(archive), rm(at('instance'), { recursive: true })]);
  });
  return { home: join(entry, 'home'), stockEtc: join(entry, 'etc') };
}

/** The directory of the jars that make up Artemis 2.57.0 with a Jolokia agent. */
export async function fetchJars({ onProgress, signal }: Progress): Promise<string> {
  const entry = await cached('artemis-2.57.0', async (workspace) => {
    onProgress?.('Downloading Artemis 2.57.0 (once)');
    const lib = join(workspace.directory, 'lib');
    await writeFile(join(workspace.directory, 'pom.xml'), JARS_POM);
    const goal = ['dependency:copy-dependencies', '-DincludeScope=runtime', `-DoutputDirectory=${lib}`];
    await maven(workspace, goal, signal);
    let listing = '';
    for (const jar of (await readdir(lib)).sort()) listing += `${sha256(await readFile(join(lib, jar)))}  ${jar}\n`;
    verify('org/apache/artemis and its dependencies', sha256(listing), JARS_SHA256);
  });
  return join(entry, 'lib');
}

async function maven(workspace: Workspace, goal: string[], signal?: AbortSignal): Promise<void> {
  const program = findProgram('mvn');
  if (!program) {
    throw new StartupError(
      'Downloading Artemis needs mvn, which is not on PATH: install Apache Maven (Debian and Ubuntu: apt-get install maven).',
    );
  }
  try {
    // A resumable download has a fixed file name, which two Mavens at once would both write.
    await workspace.run({ program, args: ['-B', '-q', '-Daether.connector.resumeDownloads=false', ...goal] }, signal);
  } catch (cause) {
    if (!(cause instanceof CommandFailed)) throw cause;
    const output = stripVTControlCharacters(cause.output).trim();
    const reason = (/^\[ERROR\] (.+?)(?: -> \[Help.*)?$/m.exec(output)?.[1] ?? output.split('\n')[0] ?? '')
      // A mirror's URL may hold a password.
      .replace(/\/\/[^/\s]*@/g, '//');
    throw new StartupError(`Maven could not download Artemis; check that it reaches Maven Central: ${reason}`);
  }
}

function verify(what: string, actual: string, expected: string | undefined): void {
  if (actual === expected) return;
  throw new StartupError(
    `The Artemis download has SHA-256 ${actual}, not ${expected}: delete ${what} from Maven's local repository and try again.`,
  );
}

function sha256(content: Buffer | string): string {
  return createHash('sha256').update(content).digest('hex');
}

function dependency(group: string, artifact: string, version: string, more = ''): string {
  return `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version>${more}</dependency>`;
}
