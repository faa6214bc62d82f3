import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createClient } from 'graphql-ws';
import WebSocket from 'ws';
import type { StoreSettings } from '../src/model/settings.ts';
import type { ArtemisEndpoints } from '../src/sandbox/artemis.ts';
import type { RabbitMqEndpoints } from '../src/sandbox/rabbitmq.ts';
import { untilReady } from '../src/sandbox/readiness.ts';
import { freePort } from '../src/sandbox/server.ts';
import type { Running } from '../src/sandbox/workspace.ts';
import { request } from '../test/support/graphql.ts';
import type { Lab } from './lab.ts';

const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

export type StoreKind = 'postgres' | 'embedded';

/** The built `tapline serve` with default settings, on a store of its own that lasts over restarts. */
export interface BenchGateway {
  url: string;
  store: StoreSettings;
  spawn(): Running;
  /** Spawns it and waits until it serves. */
  start(): Promise<Running>;
  data<Data>(query: string, variables?: Record<string, unknown>): Promise<Data>;
  /** Through the stock graphql-ws client. */
  subscribe<Data>(query: string, variables: Record<string, unknown>): AsyncGenerator<Data, void>;
}

export async function prepareGateway(
  { broker, postgres, workspace }: Lab<ArtemisEndpoints | RabbitMqEndpoints>,
  kind: StoreKind,
  { auth, ...settings }: { auth?: object; [key: string]: unknown } = {},
): Promise<BenchGateway> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/graphql`;
  const file = join(workspace.directory, `tapline-${port}.json`);
  const store =
    kind === 'postgres'
      ? { url: await postgres.createDatabase() }
      : { directory: join(workspace.directory, `data-${port}`) };
  const nodes = [{ name: 'primary', management: broker.managementUrl, amqp: broker.amqpUrl }];
  const account =
    'users' in broker ? { kind: 'artemis', ...broker.users.gateway } : { kind: 'rabbitmq', ...broker.admin };
  const brokers = [{ name: 'main', ...account, nodes }];
  const secretKey = randomBytes(32).toString('hex');
  const token = auth && secretKey;
  const access = auth && { auth: { tokens: [{ name: 'bench', token, role: 'admin' }], ...auth } };
  await writeFile(file, JSON.stringify({ listen: { port }, store, secretKey, brokers, ...access, ...settings }));

  const spawn = (): Running => workspace.spawn({ program: process.execPath, args: [MAIN, 'serve', '--config', file] });

  async function data<Data>(query: string, variables: Record<string, unknown> = {}): Promise<Data> {
    const result = await request(url, query, variables, token);
    if (result.errors) throw new Error(result.errors[0]?.message);
    return result.data;
  }

  return {
    url,
    store,
    spawn,
    data,
    async start(): Promise<Running> {
      const running = spawn();
      await untilReady({ ...running, label: 'The gateway', probe: () => data('{ __typename }') });
      return running;
    },
    async *subscribe<Data>(query: string, variables: Record<string, unknown>): AsyncGenerator<Data, void> {
      const client = createClient({ url: url.replace('http', 'ws'), webSocketImpl: WebSocket, retryAttempts: 0 });
      try {
        for await (const result of client.iterate<Data>({ query, variables })) {
          if (!result.data || result.errors) throw new Error(result.errors?.[0]?.message);
          yield result.data;
        }
      } finally {
        await client.dispose();
      }
    },
  };
}
