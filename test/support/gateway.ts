import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';
import { createLogger } from '../../src/cli/logging.ts';
import { parseConfig } from '../../src/config/load.ts';
import { startGateway } from '../../src/gateway.ts';
import { CONTRACT } from './contract.ts';
import { request, subscribeSse, subscribeWs } from './graphql.ts';
import { type ArtemisEndpoints, freshDatabase, uniqueName } from './servers.ts';

const MAIN = join(import.meta.dirname, '../../dist/cli/main.js');

/** A broker's entry in the configuration file. */
export function brokerEntry(broker: ArtemisEndpoints, overrides = {}) {
  return {
    name: 'main',
    kind: 'artemis',
    ...broker.users.gateway,
    nodes: [{ name: 'primary', management: broker.managementUrl, amqp: broker.amqpUrl }],
    ...overrides,
  };
}

/** A configuration file's content, on a fresh database unless `store` is given. */
export async function configFor(broker: ArtemisEndpoints, overrides = {}) {
  return {
    listen: { port: 0 },
    reconcileInterval: '500ms',
    brokers: [brokerEntry(broker)],
    ...('store' in overrides ? {} : { store: { url: await freshDatabase() } }),
    ...overrides,
  };
}

/** A gateway in this process. Set TAPLINE_TEST_LOG=info to see its log. */
export async function startTestGateway(config) {
  const gateway = await startGateway(parseConfig(config), createLogger(process.env.TAPLINE_TEST_LOG ?? 'silent'));
  return { ...clientOf(gateway.url), stop: gateway.stop };
}

/** The contract's operations against a running gateway. */
export function clientOf(url: string, token?: string) {
  async function data(query: string, variables = {}) {
    const result = await request(url, query, variables, token);
    if (result.errors) throw new Error(JSON.stringify(result.errors));
    return result.data;
  }

  /** `InstallTapInput` for an address; `filter` goes into the source. */
  function tapInput(address: string, { filter, ...rest } = {}) {
    return { broker: 'main', name: uniqueName('tap'), source: { artemis: { address, filter } }, ...rest };
  }

  const tryInstallTap = async (address: string, options = {}) =>
    (await data(CONTRACT.InstallTap, { input: tapInput(address, options) })).installTap;

  const tap = async (name: string) => (await data(CONTRACT.TapStatus, { tap: name })).tap;

  return {
    url,
    data,
    tap,
    tapInput,
    tryInstallTap,
    stateOf: async (name: string) => (await tap(name))?.status.state,

    /** Resolves with the tap's name once it is READY. */
    async installTap(address: string, options = {}): Promise<string> {
      const result = await tryInstallTap(address, options);
      expect(result).toMatchObject({ tap: { status: { state: 'READY', detail: null } } });
      return result.tap.name;
    },

    removeTap: async (name: string, options = {}) =>
      (await data(CONTRACT.RemoveTap, { input: { name, ...options } })).removeTap,

    /** Subscribes, from the oldest unless told otherwise, and resolves after the first batch or error. */
    async watch(name: string, { query = CONTRACT.Captured, over = 'ws', ...variables } = {}) {
      const subscribe = over === 'sse' ? subscribeSse : subscribeWs;
      const stream = subscribe(url, query, { tap: name, start: 'OLDEST', ...variables }, token);
      await expect.poll(() => stream.results.length > 0 || stream.isDone, { interval: 5 }).toBe(true);
      const batches = () => stream.results.map((result) => result.data.capturedMessages);
      const messages = () => batches().flatMap((batch) => batch.messages);
      return {
        stream,
        batches,
        messages,
        texts: () => messages().map((message) => message.body.text),
        gaps: () => batches().flatMap((batch) => batch.gaps),
        close: stream.close,
      };
    },
  };
}

export type TestGateway = Awaited<ReturnType<typeof startTestGateway>>;

/** The built `tapline serve` in a process of its own. It is killed when the test ends. */
export async function spawnGateway(config) {
  const directory = await mkdtemp(join(tmpdir(), 'tapline-config-'));
  const file = join(directory, 'tapline.json');
  await writeFile(file, JSON.stringify(config));
  const child = spawn(process.execPath, [MAIN, 'serve', '--config', file], { stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'close').then(([status]) => status);
  const signal = (name) => {
    child.kill(name);
    return exited;
  };
  onTestFinished(async () => {
    await signal('SIGKILL');
    await rm(directory, { recursive: true });
  });
  const log = [];
  createInterface({ input: child.stdout }).on('line', (line) => log.push(JSON.parse(line)));
  const listening = () => log.find(({ msg }) => msg === 'listening');
  await expect.poll(listening, { timeout: 80_000 }).toBeDefined();
  return {
    ...clientOf(listening().url),
    log,
    signal,
    freeze: () => child.kill('SIGSTOP'),
    thaw: () => child.kill('SIGCONT'),
  };
}

/** A gateway in this process that stops when the test ends, if not before. */
export async function gatewayForTest(config) {
  const gateway = await startTestGateway(config);
  onTestFinished(gateway.stop);
  return gateway;
}
