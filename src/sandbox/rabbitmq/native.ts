import { writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { fromCondaForge } from '../conda.ts';
import { nativeInstance } from '../native.ts';
import { freePort, type Instance, type Progress } from '../server.ts';
import { createWorkspace, prepare } from '../workspace.ts';

export const PLUGINS = '[rabbitmq_management,rabbitmq_shovel,rabbitmq_federation].\n';

export interface RabbitMqPlan {
  version: string;
  label: string;
  ports: readonly number[];
  /** rabbitmq.conf, for the address to listen on. */
  configuration(host: string): string;
  probe(): Promise<void>;
}

/** Idle schedulers would otherwise spin, and take the cores from everything else. */
const NO_BUSY_WAIT = '+sbwt none +sbwtdcpu none +sbwtdio none';

/** Always conda-forge's build: the tests need these very versions, and a distribution's has one. */
export async function nativeRabbitMq(plan: RabbitMqPlan, progress: Progress): Promise<Instance> {
  const remedy = 'start a Docker engine';
  const prefix = await fromCondaForge(
    { name: 'rabbitmq-server', version: plan.version, label: 'RabbitMQ', remedy },
    progress,
  );
  const workspace = await createWorkspace('tapline-rabbitmq');
  return prepare(workspace, async () => {
    const inside = (name: string): string => join(workspace.directory, name);
    await writeFile(inside('rabbitmq.conf'), plan.configuration('127.0.0.1'));
    await writeFile(inside('enabled_plugins'), PLUGINS);
    const env = {
      HOME: workspace.directory,
      PATH: [join(prefix, 'bin'), process.env.PATH].join(delimiter),
      LANG: 'C.UTF-8',
      // Its own port mapper, so that it meets no other node on this machine.
      ERL_EPMD_ADDRESS: '127.0.0.1',
      ERL_EPMD_PORT: `${await freePort()}`,
      ERL_AFLAGS: '-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}',
      RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: NO_BUSY_WAIT,
      RABBITMQ_NODENAME: `r${plan.ports[0]}@localhost`,
      RABBITMQ_DIST_PORT: `${await freePort()}`,
      RABBITMQ_CONFIG_FILE: inside('rabbitmq.conf'),
      RABBITMQ_ENABLED_PLUGINS_FILE: inside('enabled_plugins'),
      RABBITMQ_MNESIA_BASE: inside('data'),
      RABBITMQ_LOG_BASE: inside('log'),
      RABBITMQ_PID_FILE: inside('rabbit.pid'),
    };
    workspace.spawn({ program: join(prefix, 'bin', 'epmd'), args: [], env });
    return nativeInstance(workspace, {
      label: plan.label,
      command: { program: join(prefix, 'lib', 'rabbitmq', 'sbin', 'rabbitmq-server'), args: [], env },
      stopSignal: 'SIGTERM',
      probe: plan.probe,
    });
  });
}
