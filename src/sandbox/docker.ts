import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { ContainerRuntimeClient, StartedTestContainer, WaitStrategy } from 'testcontainers';
import { messageOf, StartupError } from '../model/failure.ts';
import { lastLines, untilReady } from './readiness.ts';
import type { Instance } from './server.ts';

const STOP_LIMIT_MS = 30_000;

export interface ContainerServer {
  label: string;
  image: string;
  /** Each is published on 127.0.0.1 under its own number, which a restart keeps. */
  ports: readonly number[];
  environment: Record<string, string>;
  command: string[];
  /** By path, put there before the first start. */
  files: Record<string, string | Buffer>;
  probe(): Promise<void>;
}

export interface ContainerInstance extends Instance {
  writeFile(path: string, content: string): Promise<void>;
}

/** Whether containers can run on this machine. An engine elsewhere is no use, as the ports are on its loopback. */
export async function hasDockerEngine(): Promise<boolean> {
  const sockets = [
    '/var/run/docker.sock',
    join(process.env.XDG_RUNTIME_DIR ?? '/run', 'docker.sock'),
    join(homedir(), '.docker/run/docker.sock'),
    join(homedir(), '.docker/desktop/docker.sock'),
  ];
  // Loading testcontainers is slow, so look for a sign of an engine first.
  if (!process.env.DOCKER_HOST && !sockets.some((socket) => existsSync(socket))) return false;
  return localEngine().then(
    () => true,
    () => false,
  );
}

/** A server in a container. Should this process die, testcontainers' reaper removes it. */
export async function containerInstance(server: ContainerServer): Promise<ContainerInstance> {
  const engine = (await localEngine()).container;
  let started: StartedTestContainer | undefined;
  const container = (): ReturnType<typeof engine.getById> => {
    if (!started) throw new Error('This server has been destroyed.');
    return engine.getById(started.getId());
  };
  const alive = async (): Promise<boolean> => started !== undefined && (await container().inspect()).State.Running;
  const stopWithin = async (timeout: number): Promise<void> => {
    if (started) await engine.stop(container(), { timeout });
  };
  // Each line of a log without a terminal comes after an 8-byte header.
  const log = async (): Promise<string> => {
    const framed = await container().logs({ stdout: true, stderr: true, tail: 200 });
    let text = '';
    for (let at = 0; at + 8 <= framed.length; at += 8 + framed.readUInt32BE(at + 4)) {
      text += framed.toString('utf8', at + 8, at + 8 + framed.readUInt32BE(at + 4));
    }
    return lastLines(text);
  };

  started = await runContainer(server);
  return {
    async start(signal): Promise<void> {
      if (!(await alive())) await engine.start(container());
      await untilReady({ label: server.label, probe: server.probe, alive, log }, signal);
    },
    stop: () => stopWithin(STOP_LIMIT_MS),
    async kill(): Promise<void> {
      if (!(await alive())) return;
      await container().kill();
      await container().wait();
    },
    async destroy(): Promise<void> {
      await started?.stop({ remove: true, removeVolumes: true });
      started = undefined;
    },
    log,
    writeFile: async (target, content) => started?.copyContentToContainer([{ content, target, mode: 0o644 }]),
  };
}

async function localEngine(): Promise<ContainerRuntimeClient> {
  try {
    const { getContainerRuntimeClient } = await import('testcontainers');
    const client = await getContainerRuntimeClient();
    const { host } = client.info.containerRuntime;
    if (host !== 'localhost' && host !== '127.0.0.1') throw new Error(`its ports are on ${host}`);
    return client;
  } catch (cause) {
    throw new StartupError(
      `Found no Docker engine here (${messageOf(cause)}): start one, or set TAPLINE_SANDBOX=native.`,
      { cause },
    );
  }
}

async function runContainer(server: ContainerServer): Promise<StartedTestContainer> {
  const { GenericContainer } = await import('testcontainers');
  // testcontainers has no option for the address of a binding, and would publish on every interface.
  class LoopbackContainer extends GenericContainer {
    protected override async beforeContainerCreated(): Promise<void> {
      this.hostConfig.PortBindings = Object.fromEntries(
        server.ports.map((port) => [`${port}/tcp`, [{ HostIp: '127.0.0.1', HostPort: `${port}` }]]),
      );
    }
  }
  // Our own probe decides, at the first start as at later ones.
  const noWait: WaitStrategy = {
    waitUntilReady: async () => {},
    withStartupTimeout: () => noWait,
    isStartupTimeoutSet: () => false,
    getStartupTimeout: () => 0,
  };
  return new LoopbackContainer(server.image)
    .withExposedPorts(...server.ports)
    .withEnvironment(server.environment)
    .withCommand(server.command)
    .withCopyContentToContainer(
      Object.entries(server.files).map(([target, content]) => ({ target, content, mode: 0o644 })),
    )
    .withWaitStrategy(noWait)
    .start();
}
