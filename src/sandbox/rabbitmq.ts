import { once } from 'node:events';
import { connect } from 'node:net';
import { request } from 'undici';
import { StartupError } from '../model/failure.ts';
import { containerInstance } from './docker.ts';
import { type Membership, nativeRabbitMq, type RabbitMqPlan } from './rabbitmq/native.ts';
import { freePort, type Instance, launch, newPassword, runtimeOf, type Server, type ServerOptions } from './server.ts';
import { TESTED } from './versions.ts';

const DEFAULT_VERSION = '4.2.5';
const PLUGINS = ['rabbitmq_management', 'rabbitmq_shovel', 'rabbitmq_federation'];

/** No suite runs 3.10.8, the oldest that Tapline works with. It is there to be asked for by hand. */
export const RABBITMQ_VERSIONS = ['3.10.8', ...TESTED.RabbitMQ] as const;
export type RabbitMqVersion = (typeof RABBITMQ_VERSIONS)[number];

export interface RabbitMqOptions extends ServerOptions {
  /** By default what TAPLINE_RABBITMQ says, or else 4.2.5. */
  version?: RabbitMqVersion | undefined;
  /** False switches the management plugin's statistics off. */
  statistics?: boolean | undefined;
  /** Further lines of rabbitmq.conf. */
  configuration?: readonly string[] | undefined;
  /** Further plugins, such as `rabbitmq_stream`. */
  plugins?: readonly string[] | undefined;
  /** For a node of a cluster, which has one administrator for all. */
  cluster?: (Membership & Pick<RabbitMqEndpoints, 'admin'>) | undefined;
}

export interface RabbitMqEndpoints {
  version: RabbitMqVersion;
  managementUrl: string;
  amqpUrl: string;
  /** The only user: an administrator with every permission on the vhost `/`. */
  admin: { username: string; password: string };
}

export interface RabbitMqServer extends RabbitMqEndpoints, Server {}

export function rabbitMqVersionOf(options: RabbitMqOptions): RabbitMqVersion {
  const asked = options.version ?? (process.env.TAPLINE_RABBITMQ || DEFAULT_VERSION);
  const version = RABBITMQ_VERSIONS.find((each) => each === asked);
  if (!version) throw new StartupError(`The sandbox has RabbitMQ ${RABBITMQ_VERSIONS.join(', ')}, not ${asked}.`);
  return version;
}

/** Starts a private node with the management, shovel and federation plugins, on free loopback ports. */
export async function startRabbitMq(options: RabbitMqOptions = {}): Promise<RabbitMqServer> {
  const version = rabbitMqVersionOf(options);
  const [port, managementPort] = [await freePort(), await freePort()];
  const admin = options.cluster?.admin ?? { username: 'admin', password: newPassword() };
  const endpoints = {
    version,
    admin,
    managementUrl: `http://127.0.0.1:${managementPort}`,
    amqpUrl: `amqp://127.0.0.1:${port}`,
  };
  const plan: RabbitMqPlan = {
    version,
    label: `RabbitMQ ${version}`,
    ports: [port, managementPort],
    configuration: (host) =>
      [
        `listeners.tcp.1 = ${host}:${port}`,
        `management.tcp.ip = ${host}`,
        `management.tcp.port = ${managementPort}`,
        `default_user = ${admin.username}`,
        `default_pass = ${admin.password}`,
        `management_agent.disable_metrics_collector = ${options.statistics === false}`,
        ...(options.configuration ?? []),
        '',
      ].join('\n'),
    enabledPlugins: `[${[...PLUGINS, ...(options.plugins ?? [])].join(',')}].\n`,
    probe: () => probe(endpoints, port),
    membership: options.cluster,
  };
  const instance = await (runtimeOf(options) === 'docker' ? dockerRabbitMq(plan) : nativeRabbitMq(plan, options));
  options.onProgress?.(`Starting ${plan.label}`);
  return { ...endpoints, ...(await launch(instance, options.signal)) };
}

function dockerRabbitMq({
  version,
  label,
  ports,
  configuration,
  enabledPlugins,
  probe,
}: RabbitMqPlan): Promise<Instance> {
  return containerInstance({
    label,
    image: `rabbitmq:${version}-management`,
    ports,
    environment: {},
    command: ['rabbitmq-server'],
    files: {
      '/etc/rabbitmq/conf.d/90-sandbox.conf': configuration('0.0.0.0'),
      '/etc/rabbitmq/enabled_plugins': enabledPlugins,
    },
    probe,
  });
}

async function probe({ managementUrl, admin }: RabbitMqEndpoints, port: number): Promise<void> {
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect').finally(() => socket.destroy());
  const authorization = `Basic ${Buffer.from(`${admin.username}:${admin.password}`).toString('base64')}`;
  const { statusCode, body } = await request(`${managementUrl}/api/overview`, {
    headers: { authorization },
    reset: true,
  });
  const takesOnlyTokens = (await body.text()).includes('basic auth disabled');
  if (statusCode !== 200 && !takesOnlyTokens) throw new Error(`The management API answers ${statusCode}.`);
}
