import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { TestProject } from 'vitest/node';
import { messageOf } from '../../src/model/failure.ts';
import { type ArtemisVersion, startArtemis } from '../../src/sandbox/artemis.ts';
import { hasDockerEngine } from '../../src/sandbox/docker.ts';
import { startPostgres } from '../../src/sandbox/postgres.ts';
import { startRabbitMq } from '../../src/sandbox/rabbitmq.ts';
import type { Server } from '../../src/sandbox/server.ts';
import { TESTED } from '../../src/sandbox/versions.ts';
import type { EngineKind } from './engines.ts';

declare module 'vitest' {
  interface ProvidedContext {
    sharedServersUrl?: string;
    artemisVersions: ArtemisVersion[];
    engines: EngineKind[];
  }
}

/** Holds the servers that all test files share. Each starts when servers.ts first asks for it. */
export default async function setup(project: Pick<TestProject, 'provide'>) {
  // The workers inherit this, so the servers that a test starts for itself run the same way.
  process.env.TAPLINE_SANDBOX ||= (await hasDockerEngine()) ? 'docker' : 'native';
  process.env.TAPLINE_SANDBOX_QUICK = '1';

  if (process.env.TAPLINE_TEST_SERVERS) return project.provide('sharedServersUrl', process.env.TAPLINE_TEST_SERVERS);

  const ending = new AbortController();
  const options = { signal: ending.signal };
  const started = new Map<string, Promise<Server>>();
  function shared<T extends Server>(name: string, start: () => Promise<T>) {
    if (!started.has(name)) started.set(name, start());
    return started.get(name) as Promise<T>;
  }

  // The path is a secret, because the answers hold passwords.
  const base = `/${randomUUID()}`;
  const routes = new Map<string, () => Promise<unknown>>();
  // Autovacuum would visit each of a run's hundreds of databases every minute, and get in the way of tests of disk use.
  const postgres = () => startPostgres({ ...options, settings: ['autovacuum_naptime=1d'] });
  routes.set(`${base}/database`, async () => (await shared('postgres', postgres)).createDatabase());
  routes.set(`${base}/rabbitmq`, () => shared('rabbitmq', () => startRabbitMq(options)));
  for (const version of TESTED.Artemis) {
    routes.set(`${base}/artemis/${version}`, () => shared(version, () => startArtemis({ ...options, version })));
  }

  const control = createServer(async (request, response) => {
    response.setHeader('connection', 'close');
    try {
      const route = routes.get(request.url ?? '');
      if (!route) throw new Error('There is no such shared server.');
      response.end(JSON.stringify(await route()));
    } catch (error) {
      response.writeHead(500).end(messageOf(error));
    }
  });
  await once(control.listen(0, '127.0.0.1'), 'listening');
  project.provide('sharedServersUrl', `http://127.0.0.1:${(control.address() as AddressInfo).port}${base}`);

  return async () => {
    ending.abort();
    control.close();
    await Promise.allSettled([...started.values()].map(async (server) => (await server).destroy()));
  };
}
