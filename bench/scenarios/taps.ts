import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_BUFFER } from '../../src/model/tap.ts';
import { sendAmqp } from '../../test/support/clients/amqp.ts';
import { cpuSoFar, mapCpu } from '../cpu.ts';
import { withStore } from '../filled.ts';
import { type BenchGateway, prepareGateway } from '../gateway.ts';
import type { Lab } from '../lab.ts';
import { checkMessage, messagesOf } from '../messages.ts';
import { stopCleanly } from '../programs.ts';
import type { Sample, Scenario } from '../scenario.ts';
import { type Scrape, scrape } from '../scrape.ts';
import { installTap } from '../tap.ts';
import { until } from '../until.ts';

const [FEW, MANY] = [20, 200];
const MOST_GROWTH = 10;
const MOST_IDLE_PERCENT = 3;
/** The gateway's default. */
const INTERVAL_MS = 10_000;
const PASSES = { postgres: 3, embedded: 1 };
/** Seldom, since each reading costs the idle gateway some of what is measured. */
const POLL_MS = 250;

const LATEST = `query ($tap: String!) {
  tap(name: $tap) { messages(last: 1) { nodes { correlationId body { base64 } } } }
}`;

interface Latest {
  tap: { messages: { nodes: { correlationId: string; body: { base64: string } }[] } };
}

const sourceOf = (index: number): string => `bench.taps.${index}`;

function afterPasses(gateway: BenchGateway, count: number): Promise<Scrape> {
  return until(
    'a pass finds every tap ready',
    async () => {
      const now = await scrape(gateway);
      return now.convergedPasses >= count && now;
    },
    POLL_MS,
  );
}

/** Whole intervals, from the end of one reconcile pass to the end of a later one. */
async function idle(gateway: BenchGateway, taps: number, intervals: number): Promise<Sample> {
  const ready = await afterPasses(gateway, 1);
  const before = await afterPasses(gateway, ready.convergedPasses + 1);
  const [cpuAtStart, start] = [cpuSoFar(), performance.now()];
  await sleep(intervals * INTERVAL_MS);
  const after = await afterPasses(gateway, before.convergedPasses + intervals);
  const [cpuAtEnd, seconds] = [cpuSoFar(), (performance.now() - start) / 1000];
  const passes = after.passes - before.passes;
  if (passes !== after.convergedPasses - before.convergedPasses) throw new Error('An idle tap did not stay ready.');
  const cpuSeconds = mapCpu((part) => cpuAtEnd[part] - cpuAtStart[part]);
  const passSeconds = after.passSeconds - before.passSeconds;
  const figures = {
    'Pass ms': (passSeconds / passes) * 1000,
    'Resident MB': after.residentBytes / 1e6,
    'Node %': (cpuSeconds.node / seconds) * 100,
    'PostgreSQL %': (cpuSeconds.postgres / seconds) * 100,
    'Broker %': (cpuSeconds.broker / seconds) * 100,
  };
  return { messages: taps * passes, seconds: passSeconds, cpuSeconds, figures };
}

/** Each tap must capture a message of its own. They are numbered from `first`. */
async function checkCapture({ broker }: Lab, gateway: BenchGateway, taps: number, first: number): Promise<void> {
  for (let index = 0; index < taps; index++) {
    await sendAmqp(broker, sourceOf(index), messagesOf({ first: first + index, count: 1 }), { routing: 'multicast' });
  }
  for (let index = 0; index < taps; index++) {
    const { correlationId, body } = await until(`${sourceOf(index)} has its message`, async () => {
      const { nodes } = (await gateway.data<Latest>(LATEST, { tap: sourceOf(index) })).tap.messages;
      return nodes.find((node) => node.correlationId === `order-${first + index}`);
    });
    checkMessage(first + index, correlationId, Buffer.from(body.base64, 'base64'));
  }
}

export const scenario: Scenario = {
  title: 'Idle taps, and the reconcile passes over them',
  unit: 'Taps',
  runsOnce: true,
  targets(resultOf) {
    const figure = (taps: number, name: string): number => resultOf(`PostgreSQL, ${taps}`).figures[name] ?? Number.NaN;
    const growth = (name: string): number => figure(MANY, name) / figure(FEW, name);
    return [
      { label: 'A pass over 200 taps, times as long as over 20', value: growth('Pass ms'), most: MOST_GROWTH },
      { label: 'Resident memory, times as much', value: growth('Resident MB'), most: MOST_GROWTH },
      { label: "The idle gateway's percentage of a core", value: figure(MANY, 'Node %'), most: MOST_IDLE_PERCENT },
    ];
  },
  async prepare(lab) {
    const original = await prepareGateway(lab, 'postgres');
    const { maxMessages, maxBytes } = DEFAULT_BUFFER;
    let [installed, sent] = [0, 0];

    async function measure(gateway: BenchGateway, intervals: number): Promise<Sample> {
      const sample = await idle(gateway, installed, intervals);
      await checkCapture(lab, gateway, installed, sent);
      sent += installed;
      return sample;
    }

    async function onPostgres(taps: number): Promise<Sample> {
      const running = await original.start();
      const [added, start] = [taps - installed, performance.now()];
      while (installed < taps) await installTap({ buffer: { maxMessages, maxBytes } }, original, sourceOf(installed++));
      const installMs = (performance.now() - start) / added;
      const sample = await measure(original, PASSES.postgres);
      await stopCleanly(running);
      return { ...sample, figures: { ...sample.figures, 'ms an install': installMs } };
    }

    /** Takes over the same taps, so that the broker holds no others. */
    async function onEmbedded(): Promise<Sample> {
      const copy = await prepareGateway(lab, 'embedded');
      await withStore(original.store, ({ installationId, resources }) =>
        withStore({ ...copy.store, installationId }, async (store) => {
          for (const tap of await resources.all()) await store.resources.create(tap);
        }),
      );
      const running = await copy.start();
      const sample = await measure(copy, PASSES.embedded);
      await stopCleanly(running);
      return sample;
    }

    return [FEW, MANY].flatMap((taps) => [
      { name: `PostgreSQL, ${taps}`, run: () => onPostgres(taps) },
      { name: `Embedded, ${taps}`, run: onEmbedded },
    ]);
  },
};
