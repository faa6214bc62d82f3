import { Agent, request } from 'undici';
import { StartupError } from '../model/failure.ts';
import { createCertificates } from './artemis/certificates.ts';
import { dockerBroker } from './artemis/docker.ts';
import { fetchDistribution, hasArchive } from './artemis/downloads.ts';
import { type BrokerSettings, type BrokerUsers, renderEtc } from './artemis/etc.ts';
import { LAST_JAVA_FOR_2_40, nativeBroker } from './artemis/native.ts';
import type { BrokerPlan } from './artemis/plan.ts';
import { requireJava } from './java.ts';
import { freePort, launch, newPassword, runtimeOf, type Server, type ServerOptions } from './server.ts';
import { TESTED } from './versions.ts';
import { createWorkspace, prepare } from './workspace.ts';

export type { BrokerUser, BrokerUsers } from './artemis/etc.ts';

export type ArtemisVersion = (typeof TESTED.Artemis)[number];
/** Those that every suite runs. The older ones are for the version suite. */
export const ARTEMIS_VERSIONS: readonly ArtemisVersion[] = TESTED.Artemis.slice(-2);

export interface ArtemisOptions extends ServerOptions {
  /** By default 2.40.0, which has the web console and every protocol; 2.57.0 where Java is too new for that. */
  version?: ArtemisVersion | undefined;
  /** The broker's name, by default `sandbox`. */
  name?: string | undefined;
  /** By default new ones; brokers that work together share theirs. */
  users?: BrokerUsers | undefined;
  /** The messaging port, by default a free one. */
  port?: number | undefined;
  editBrokerXml?: ((xml: string) => string) | undefined;
  /** Changes or adds files of etc/, after `editBrokerXml`. It is shown the text files only. */
  editEtc?: ((files: Record<string, string>) => Record<string, string>) | undefined;
  /** The content of etc/broker.properties, which the broker lays over broker.xml. */
  brokerProperties?: string | undefined;
  /** HTTPS and AMQPS only, with a new private CA. */
  tls?: boolean | undefined;
  /** JMX operations, by bare name, that the management endpoint refuses to every user. */
  deniedOperations?: readonly string[] | undefined;
}

export interface ArtemisEndpoints {
  version: ArtemisVersion;
  managementUrl: string;
  amqpUrl: string;
  /** Serves every messaging protocol. */
  port: number;
  users: BrokerUsers;
  caFile?: string;
  caPem?: string;
}

export interface ArtemisServer extends ArtemisEndpoints, Server {
  /** Rewrites broker.xml. A running broker reloads it within `configuration-file-refresh-period`, by default 5 s. */
  editBrokerXml(edit: (xml: string) => string): Promise<void>;
}

/** Starts a private broker on free loopback ports, downloading it first if need be. */
export async function startArtemis(options: ArtemisOptions = {}): Promise<ArtemisServer> {
  const { signal } = options;
  const version = options.version ?? ((await requireJava()) > LAST_JAVA_FOR_2_40 ? '2.57.0' : '2.40.0');
  if (!TESTED.Artemis.includes(version)) {
    throw new StartupError(`The sandbox has Artemis ${TESTED.Artemis.join(', ')}, not ${version}.`);
  }
  const createBroker = runtimeOf(options) === 'docker' ? dockerBroker : nativeBroker;
  const distribution = await fetchDistribution(options, hasArchive(version) ? version : undefined);
  const workspace = await createWorkspace('tapline-artemis');
  return prepare(workspace, async () => {
    const settings: BrokerSettings = {
      name: options.name ?? 'sandbox',
      users: options.users ?? newUsers(),
      port: options.port ?? (await freePort()),
      managementPort: await freePort(),
      certificates: options.tls ? await createCertificates(workspace, signal) : undefined,
      deniedOperations: options.deniedOperations ?? [],
    };
    const endpoints = endpointsOf(version, settings);
    const plan: BrokerPlan = {
      label: `Artemis ${version}`,
      version,
      settings,
      distribution,
      probe: () => probe(endpoints),
      async renderEtc(placement) {
        const files = await renderEtc(distribution.stockEtc, settings, placement);
        if (options.brokerProperties !== undefined) files['broker.properties'] = options.brokerProperties;
        files['broker.xml'] = options.editBrokerXml?.(files['broker.xml']) ?? files['broker.xml'];
        const texts = Object.entries(files).filter((file): file is [string, string] => typeof file[1] === 'string');
        return { ...files, ...options.editEtc?.(Object.fromEntries(texts)) };
      },
    };
    const broker = await createBroker(workspace, plan, options);
    options.onProgress?.(`Starting ${plan.label}`);
    let { brokerXml } = broker;
    return {
      ...endpoints,
      ...(await launch(broker, signal)),
      async editBrokerXml(edit): Promise<void> {
        brokerXml = edit(brokerXml);
        await broker.writeBrokerXml(brokerXml);
      },
    };
  });
}

export function newUsers(): BrokerUsers {
  return {
    admin: { username: 'admin', password: newPassword() },
    gateway: { username: 'gateway', password: newPassword() },
    app: { username: 'app', password: newPassword() },
  };
}

function endpointsOf(version: ArtemisVersion, settings: BrokerSettings): ArtemisEndpoints {
  const { port, managementPort, users, certificates } = settings;
  return {
    version,
    managementUrl: `${certificates ? 'https' : 'http'}://127.0.0.1:${managementPort}/console/jolokia`,
    amqpUrl: `${certificates ? 'amqps' : 'amqp'}://127.0.0.1:${port}`,
    port,
    users,
    ...(certificates && { caFile: certificates.caFile, caPem: certificates.caPem }),
  };
}

/** A broker turns active only after its acceptors have opened. A backup is ready without that. */
async function probe(endpoints: ArtemisEndpoints): Promise<void> {
  const state = await readBroker(endpoints, ['Active', 'Backup']);
  if (state.Active !== true && state.Backup !== true) throw new Error('not active');
}

type Attributes = Record<string, unknown>;

/** Attributes of the broker's own MBean. */
export async function readBroker(endpoints: ArtemisEndpoints, attribute: readonly string[]): Promise<Attributes> {
  return (await readMBeans(endpoints, attribute, ''))[0];
}

/** Attributes of each MBean whose name goes on with `part`. Rejects if there is none. */
export async function readMBeans(
  { managementUrl, users, caPem }: ArtemisEndpoints,
  attribute: readonly string[],
  part: string,
): Promise<[Attributes, ...Attributes[]]> {
  const dispatcher = new Agent({ connect: { ca: caPem } });
  try {
    const response = await request(managementUrl, {
      dispatcher,
      method: 'POST',
      headers: {
        authorization: `Basic ${btoa(`${users.admin.username}:${users.admin.password}`)}`,
        origin: 'http://localhost',
        'content-type': 'application/json',
      },
      body: JSON.stringify({
        type: 'read',
        mbean: `org.apache.activemq.artemis:broker=*${part}`,
        attribute,
      }),
      signal: AbortSignal.timeout(5000),
    });
    if (response.statusCode !== 200) throw new Error(`HTTP ${response.statusCode}`);
    const answer = (await response.body.json()) as { value?: Record<string, Attributes>; error?: string };
    const [first, ...others] = Object.values(answer.value ?? {});
    if (!first) throw new Error(answer.error ?? 'no such MBean');
    return [first, ...others];
  } finally {
    await dispatcher.destroy();
  }
}
