import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, vi } from 'vitest';
import { createLogger } from '../../src/cli/logging.ts';
import { parseConfig } from '../../src/config/load.ts';
import { startGateway } from '../../src/gateway.ts';
import { CONTRACT } from './contract.ts';
import { request, subscribeSse, subscribeWs } from './graphql.ts';
import { type ArtemisEndpoints, freshDatabase, uniqueName } from './servers.ts';

const MAIN = join(import.meta.dirname, '../../dist/cli/main.js');
const STORED_GAPS =
  'query ($name: String!) { tap(name: $name) { gaps(first: 1000) { nodes { cursor reason detail } } } }';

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
  return { ...clientOf(gateway.url), reload: gateway.reload, stop: gateway.stop };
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

  /** For each node that this gateway captures the tap from: before when all is stored or covered by a gap. */
  async function completeThrough(name: string): Promise<number[]> {
    const askedAt = Date.now();
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    const lines = (await (await fetch(new URL('/metrics', url), { headers })).text()).split('\n');
    const valuesOf = (metric: string) =>
      lines
        .filter(
          (line) => line.startsWith(`tapline_capture_${metric}{`) && line.includes(`tap=${JSON.stringify(name)},`),
        )
        .map((line) => Number(line.split(' ').at(-1)));
    const lags = valuesOf('lag_seconds');
    // A node has no lag before its first reading.
    return valuesOf('up').map((_, index) => askedAt - 1000 * (lags[index] ?? Number.POSITIVE_INFINITY));
  }

  /**
   * The tap's stored gaps, once all that was lost until now has one. That takes a reading of the broker's counters, so
   * "no gap" means nothing any earlier. The tap must be stopped, or captured by this gateway.
   */
  async function settledGaps(name: string) {
    const since = Date.now();
    async function isSettled() {
      const times = await completeThrough(name);
      return times.length > 0 ? times.every((time) => time > since) : (await tap(name)).status.state === 'STOPPED';
    }
    await vi.waitUntil(isSettled, { timeout: 60_000, interval: 100 });
    return (await data(STORED_GAPS, { name })).tap.gaps.nodes;
  }

  return {
    url,
    data,
    tap,
    settledGaps,
    tapInput,
    tryInstallTap,
    stateOf: async (name: string) => (await tap(name))?.status.state,

    /** Resolves with the tap's name once it is READY. */
    async installTap(address: string, options = {}): Promise<string> {
      const result = await tryInstallTap(address, options);
      const detail = expect.toBeOneOf([null, expect.stringContaining('does not exist')]);
      expect(result).toMatchObject({ tap: { status: { state: 'READY', detail } } });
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
      const gaps = () => batches().flatMap((batch) => batch.gaps);
      return {
        stream,
        batches,
        messages,
        texts: () => messages().map((message) => message.body.text),
        gaps,
        /** As the gateway's, for a stream that began before the tap's first gap. */
        async settledGaps() {
          const stored = await settledGaps(name);
          await expect
            .poll(() => gaps().length, { message: JSON.stringify(stored) })
            .toBeGreaterThanOrEqual(stored.length);
          return gaps();
        },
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
