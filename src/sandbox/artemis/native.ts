import { mkdir, rename, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { StartupError } from '../../model/failure.ts';
import { compileJava, jdkTool, requireJava, SHORT_RUN_FLAGS, UNVERIFIED } from '../java.ts';
import { nativeInstance } from '../native.ts';
import type { Progress } from '../server.ts';
import type { Workspace } from '../workspace.ts';
import { fetchJars, hasArchive } from './downloads.ts';
import { type BrokerSettings, KEY_STORE } from './etc.ts';
import { LAUNCHER_SOURCE } from './launcher.ts';
import type { Broker, BrokerPlan } from './plan.ts';

/** The heap starts small and may grow. */
const JVM_FLAGS = ['-Xms96m', '-Xmx1g', '-XX:-UsePerfData', '-XX:+ExitOnOutOfMemoryError'];
/** The benchmark needs the optimising compiler. A test's broker is gone before that has paid for itself. */
const PEAK_FLAGS = ['-XX:+UseParallelGC'];
const QUICK_FLAGS = [...SHORT_RUN_FLAGS, ...UNVERIFIED];

/** 2.40's management guard calls Subject.getSubject, which Java 23 allows only when asked and 24 never. */
export const LAST_JAVA_FOR_2_40 = 23;

export async function nativeBroker(workspace: Workspace, plan: BrokerPlan, progress: Progress): Promise<Broker> {
  const { directory } = workspace;
  const etc = join(directory, 'etc');
  const javaVersion = await requireJava();
  const flavour = hasArchive(plan.version) ? 'distribution' : 'jars';
  if (flavour === 'distribution' && javaVersion > LAST_JAVA_FOR_2_40) {
    throw new StartupError(
      `${plan.label} does not run on Java ${javaVersion}: install JDK 17 or 21 and set JAVA_HOME to it.`,
    );
  }
  const files = await plan.renderEtc({ etc, host: '127.0.0.1', flavour });
  if (flavour === 'jars') files['jolokia.options'] = jolokiaOptions(plan.settings, etc);
  await Promise.all([mkdir(etc), mkdir(join(directory, 'tmp'))]);
  for (const [file, content] of Object.entries(files)) await writeFile(join(etc, file), content);

  const args = [
    ...JVM_FLAGS,
    ...(process.env.TAPLINE_SANDBOX_QUICK ? QUICK_FLAGS : PEAK_FLAGS),
    ...(javaVersion === LAST_JAVA_FOR_2_40 ? ['-Djava.security.manager=allow'] : []),
    '--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED',
    `-Dartemis.instance=${directory}`,
    `-Djava.io.tmpdir=${join(directory, 'tmp')}`,
    `-Djava.security.auth.login.config=${join(etc, 'login.config')}`,
    ...(flavour === 'jars' ? await jarsArguments(etc, progress) : distributionArguments(plan.distribution.home, etc)),
  ];
  const command = { program: jdkTool('java'), args };
  return {
    ...nativeInstance(workspace, { label: plan.label, command, stopSignal: 'SIGTERM', probe: plan.probe }),
    brokerXml: files['broker.xml'],
    async writeBrokerXml(xml): Promise<void> {
      // The broker polls this file, and must never see half of it.
      await writeFile(join(etc, 'broker.xml.new'), xml);
      await rename(join(etc, 'broker.xml.new'), join(etc, 'broker.xml'));
    },
  };
}

/** What an instance's bin/artemis passes. */
function distributionArguments(home: string, etc: string): string[] {
  return [
    `-Dartemis.home=${home}`,
    `-Dartemis.instance.etc=${etc}`,
    '-Dhawtio.disableProxy=true',
    '-Dhawtio.offline=true',
    '-Dhawtio.realm=activemq',
    // Older consoles read the first.
    '-Dhawtio.role=amq',
    '-Dhawtio.roles=amq',
    '-Dhawtio.rolePrincipalClasses=org.apache.activemq.artemis.spi.core.security.jaas.RolePrincipal',
    `-Djolokia.policyLocation=${pathToFileURL(join(etc, 'jolokia-access.xml'))}`,
    '-Dlog4j2.disableJmx=true',
    ...['-cp', join(home, 'lib', 'artemis-boot.jar'), 'org.apache.activemq.artemis.boot.Artemis', 'run'],
  ];
}

async function jarsArguments(etc: string, progress: Progress): Promise<string[]> {
  const jars = join(await fetchJars(progress), '*');
  const launcher = await compileJava('launcher', { 'Launcher.java': LAUNCHER_SOURCE }, jars, progress.signal);
  return [
    '-Dorg.slf4j.simpleLogger.log.org.apache.activemq.audit=off',
    // Otherwise each answer on a kept-alive connection waits 40 ms for a delayed ACK.
    '-Dsun.net.httpserver.nodelay=true',
    ...['-cp', [launcher, jars].join(delimiter), 'Launcher', etc],
  ];
}

function jolokiaOptions({ managementPort, certificates }: BrokerSettings, etc: string): string {
  const options = {
    host: '127.0.0.1',
    port: managementPort,
    agentContext: '/console/jolokia',
    discoveryEnabled: false,
    disableDetectors: true,
    authMode: 'jaas',
    realm: 'activemq',
    // Unused, but without them the agent asks for no credentials at all.
    user: 'any',
    password: 'any',
    policyLocation: pathToFileURL(join(etc, 'jolokia-access.xml')),
    ...(certificates && { protocol: 'https', keystore: join(etc, KEY_STORE), keystorePassword: certificates.password }),
  };
  return Object.entries(options)
    .map(([key, value]) => `${key}=${value}\n`)
    .join('');
}
