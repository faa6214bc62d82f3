import { setTimeout as sleep } from 'node:timers/promises';
import { untilReady } from '../src/sandbox/readiness.ts';
import { freePort } from '../src/sandbox/server.ts';
import type { Running } from '../src/sandbox/workspace.ts';
import { request } from '../test/support/graphql.ts';
import { cpuSoFar, mapCpu } from './cpu.ts';
import { type BenchGateway, prepareGateway, type StoreKind } from './gateway.ts';
import type { Lab } from './lab.ts';
import { percentile } from './measure.ts';
import { probed, usageOf } from './probe.ts';
import type { PacedJob } from './producer.ts';
import { spawnProgram } from './programs.ts';
import type { Sample } from './scenario.ts';
import { clock, dueAt } from './schedule.ts';
import { Subscribers, taplineStream, USUAL_STREAM } from './subscribers.ts';
import { installTap } from './tap.ts';
import { until } from './until.ts';
import type { UsualJob } from './usual-stack.ts';

/** Where messages go in, and how subscribers get them. */
export interface Route {
  address: string;
  routing: PacedJob['routing'];
  /** None for a consumer that is attached to the broker itself. */
  server?: Running;
  /** The number of the next message to be sent. */
  next: number;
  /** Resolves once that many are attached, and are the only ones. */
  subscribe(count: number): Promise<Subscribers>;
}

/** Each message is delivered `size` times. */
export type Audience = Pick<Subscribers, 'size' | 'frames' | 'onDelivery' | 'reach'>;

export async function usualRoute(lab: Lab, queue: string, databaseUrl: string | null): Promise<Required<Route>> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/graphql`;
  const job: UsualJob = { port, broker: { port: lab.broker.port, ...lab.broker.users.app }, queue, databaseUrl };
  const server = await probed(async () =>
    spawnProgram(lab.workspace, 'usual-stack.ts', job, { NODE_ENV: 'production' }),
  );
  const opened = async (): Promise<number> => (await request(url, '{ subscriptions }')).data.subscriptions;
  await untilReady({ ...server, label: 'The usual stack', probe: async () => void (await opened()) });
  return {
    address: queue,
    routing: 'anycast',
    server,
    next: 0,
    async subscribe(this: Route, count) {
      const [subscribers, before] = [new Subscribers(this.next), await opened()];
      await subscribers.subscribe(url, USUAL_STREAM, count);
      await until('the subscribers are attached', async () => (await opened()) === before + count);
      return subscribers;
    },
  };
}

/** Through a gateway that runs, to a tap that it has. */
export function routeThrough(gateway: BenchGateway, server: Running, tap: string, next: number): Required<Route> {
  const hasReaders = async (count: number): Promise<boolean> =>
    (await gateway.data<{ tap: { readers: number } }>(`{ tap(name: "${tap}") { readers } }`)).tap.readers === count;
  return {
    address: tap,
    routing: 'multicast',
    server,
    next,
    async subscribe(count) {
      await until('earlier subscribers have left', () => hasReaders(0));
      const subscribers = new Subscribers(this.next);
      await subscribers.subscribe(gateway.url, taplineStream(tap), count);
      await until('the subscribers are attached', () => hasReaders(count));
      return subscribers;
    },
  };
}

export async function taplineRoute(lab: Lab, store: StoreKind): Promise<Required<Route>> {
  const gateway = await prepareGateway(lab, store);
  const server = await probed(gateway.start);
  await installTap(lab, gateway, `bench.${store}`);
  return routeThrough(gateway, server, `bench.${store}`, 0);
}

/** Times work that makes that many deliveries. Node's CPU time is that of the route's server alone. */
export async function timeDeliveries(
  { server }: Pick<Route, 'server'>,
  messages: number,
  work: () => Promise<void>,
): Promise<Sample> {
  const cpu = async (): Promise<Sample['cpuSeconds']> => ({
    ...cpuSoFar(),
    node: server ? (await usageOf(server)).cpuSeconds : 0,
  });
  const [before, start] = [await cpu(), clock()];
  await work();
  const [seconds, after] = [(clock() - start) / 1000, await cpu()];
  return { messages, seconds, cpuSeconds: mapCpu((part) => after[part] - before[part]) };
}

/** Sends at an even pace. A delivery's latency runs from when its message was due, so a late sender hides nothing. */
export async function sendPaced(
  lab: Lab,
  route: Omit<Route, 'subscribe'>,
  subscribers: Audience,
  { perSecond, seconds, customers }: { perSecond: number; seconds: number; customers?: number },
): Promise<Sample> {
  const { address, routing, next: first } = route;
  const count = perSecond * seconds;
  const broker = { port: lab.broker.port, ...lab.broker.users.app };
  const job: PacedJob = { broker, address, routing, first, count, perSecond, customers, tickMs: 1 };
  route.next += count;
  const producer = spawnProgram(lab.workspace, 'paced-producer.ts', job);
  const latencies = new Float64Array(count * subscribers.size);
  const schedule = { ...job, startAt: 0 };
  let delivered = 0;
  subscribers.onDelivery = (number, at) => {
    latencies[delivered++] = at - dueAt(schedule, number);
  };
  const announced = (): string | undefined => /starts at ([\d.]+);/.exec(producer.output())?.[1];
  await until('the producer starts', () => announced() !== undefined || !producer.alive());
  if (!announced()) throw new Error(`The producer failed.\n${producer.output()}`);
  const startAt = Number(announced());
  const framesBefore = subscribers.frames;
  await sleep(Math.max(0, startAt - clock() - 20));
  const sample = await timeDeliveries(route, latencies.length, () => subscribers.reach(first + count));
  if ((await producer.exited) !== 0) throw new Error(`The producer failed.\n${producer.output()}`);
  const quantile = (share: number): number => percentile(latencies, share) - startAt;
  const perFrame = delivered / (subscribers.frames - framesBefore || delivered);
  return { ...sample, figures: { 'p50 ms': quantile(0.5), 'p99 ms': quantile(0.99), 'Per frame': perFrame } };
}
