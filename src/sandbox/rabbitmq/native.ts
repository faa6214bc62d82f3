import { writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { fromCondaForge } from '../conda.ts';
import { nativeInstance } from '../native.ts';
import { freePort, type Instance, type Progress } from '../server.ts';
import { createWorkspace, prepare, type Workspace } from '../workspace.ts';

export interface RabbitMqPlan {
  version: string;
  label: string;
  ports: readonly number[];
  /** rabbitmq.conf, for the address to listen on. */
  configuration(host: string): string;
  /** The file enabled_plugins. */
  enabledPlugins: string;
  probe(): Promise<void>;
  membership?: Membership | undefined;
}

/** What lets the nodes of one cluster find and trust each other. */
export interface Membership {
  name: string;
  /** Every node's name, this one's included. */
  names: readonly string[];
  cookie: string;
  portMapperPort: number;
}

/** Idle schedulers would otherwise spin, and take the cores from everything else. */
const NO_BUSY_WAIT = '+sbwt none +sbwtdcpu none +sbwtdio none';

/** Always conda-forge's build: the tests need these very versions, and a distribution's has one. */
export function fetchRabbitMq(version: string, progress: Progress): Promise<string> {
  return fromCondaForge(
    { name: 'rabbitmq-server', version, label: 'RabbitMQ', remedy: 'start a Docker engine' },
    progress,
  );
}

function spawnPortMapper(workspace: Workspace, prefix: string, port: number): void {
  workspace.spawn({
    program: join(prefix, 'bin', 'epmd'),
    args: ['-address', '127.0.0.1', '-port', `${port}`],
    env: { PATH: pathWith(prefix) },
  });
}

function pathWith(prefix: string): string {
  return [join(prefix, 'bin'), process.env.PATH].join(delimiter);
}

/** A cluster's port mapper, which has to outlive each of its nodes. */
export async function startPortMapper(version: string, port: number, progress: Progress): Promise<Workspace> {
  const prefix = await fetchRabbitMq(version, progress);
  const workspace = await createWorkspace('tapline-epmd');
  spawnPortMapper(workspace, prefix, port);
  return workspace;
}

function peerDiscovery({ names }: Membership): string {
  const nodes = names.map((name, index) => `cluster_formation.classic_config.nodes.${index + 1} = ${name}\n`);
  return `cluster_formation.peer_discovery_backend = classic_config\n${nodes.join('')}`;
}

export async function nativeRabbitMq(plan: RabbitMqPlan, progress: Progress): Promise<Instance> {
  const { membership } = plan;
  const prefix = await fetchRabbitMq(plan.version, progress);
  const portMapperPort = membership?.portMapperPort ?? (await freePort());
  const workspace = await createWorkspace('tapline-rabbitmq');
  return prepare(workspace, async () => {
    const inside = (name: string): string => join(workspace.directory, name);
    await writeFile(
      inside('rabbitmq.conf'),
      plan.configuration('127.0.0.1') + (membership ? peerDiscovery(membership) : ''),
    );
    if (membership) await writeFile(inside('.erlang.cookie'), membership.cookie, { mode: 0o400 });
    await writeFile(inside('enabled_plugins'), plan.enabledPlugins);
    const env = {
      HOME: workspace.directory,
      PATH: pathWith(prefix),
      LANG: 'C.UTF-8',
      // A port mapper of its own, or its cluster's, so that it meets no other node on this machine.
      ERL_EPMD_ADDRESS: '127.0.0.1',
      ERL_EPMD_PORT: `${portMapperPort}`,
      ERL_AFLAGS: '-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}',
      RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: NO_BUSY_WAIT,
      RABBITMQ_NODENAME: membership?.name ?? `r${plan.ports[0]}@localhost`,
      RABBITMQ_DIST_PORT: `${await freePort()}`,
      RABBITMQ_CONFIG_FILE: inside('rabbitmq.conf'),
      RABBITMQ_ENABLED_PLUGINS_FILE: inside('enabled_plugins'),
      RABBITMQ_MNESIA_BASE: inside('data'),
      RABBITMQ_LOG_BASE: inside('log'),
      RABBITMQ_PID_FILE: inside('rabbit.pid'),
    };
    if (!membership) spawnPortMapper(workspace, prefix, portMapperPort);
    return nativeInstance(workspace, {
      label: plan.label,
      command: { program: join(prefix, 'lib', 'rabbitmq', 'sbin', 'rabbitmq-server'), args: [], env },
      stopSignal: 'SIGTERM',
      probe: plan.probe,
    });
  });
}
