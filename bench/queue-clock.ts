import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import type { ArtemisEndpoints } from '../src/sandbox/artemis.ts';
import type { Running } from '../src/sandbox/workspace.ts';
import { jolokia } from '../test/support/clients/management.ts';
import { cpuSoFar, mapCpu } from './cpu.ts';
import type { Sample } from './scenario.ts';

const POLL_MS = 20;
const STALL_MS = 120_000;

interface Counters {
  MessageCount: number;
  MessagesAcknowledged: number;
  ConsumerCount: number;
}

export type QueueCounters = () => Promise<Counters>;

/** The broker's view of a backlog that waits in one queue. */
export interface Gauge {
  /** How many of the backlog are known to be acknowledged. */
  taken(): Promise<number>;
  /** What `taken` gives in the end. */
  total: number;
}

export interface Timing {
  sample: Sample;
  /** When the clock started and stopped, by `performance.now()`. */
  from: number;
  to: number;
}

/** Reads over a kept-alive connection, since it is polled while the clock runs. */
export async function countersOf(broker: ArtemisEndpoints, queue: string): Promise<QueueCounters> {
  const pattern = `org.apache.activemq.artemis:queue="${queue}",*`;
  const [mbean] = await jolokia<string[]>(broker, { type: 'search', mbean: pattern });
  const { username, password } = broker.users.admin;
  const authorization = `Basic ${btoa(`${username}:${password}`)}`;
  const headers = { authorization, origin: 'http://localhost', 'content-type': 'application/json' };
  const body = JSON.stringify({
    type: 'read',
    mbean,
    attribute: ['MessageCount', 'MessagesAcknowledged', 'ConsumerCount'],
  });
  return async () => {
    const response = await request(broker.managementUrl, { method: 'POST', headers, body });
    const { value, error } = (await response.body.json()) as { value?: Counters; error?: string };
    if (!value) throw new Error(`Cannot read the counters of ${queue}: ${error}`);
    return value;
  };
}

export async function gaugeOf(read: QueueCounters, count: number): Promise<Gauge> {
  const before = await read();
  if (before.MessageCount !== count) throw new Error(`The queue holds ${before.MessageCount} messages of ${count}.`);
  return { total: count, taken: async () => (await read()).MessagesAcknowledged - before.MessagesAcknowledged };
}

/**
 * Times any consumer by the broker's own count of acknowledgements. The clock starts at the first reading that shows
 * some, which leaves out the consumer's start, and the messages acknowledged by then are left out with it.
 */
export async function timeDrain(gauge: Gauge, consumer: Running): Promise<Timing> {
  const count = gauge.total;
  let last = { taken: 0, at: performance.now() };
  async function reach(least: number): Promise<typeof last> {
    while (last.taken < least) {
      await sleep(POLL_MS);
      const taken = await gauge.taken();
      if (taken > last.taken) last = { taken, at: performance.now() };
      if (!consumer.alive() || performance.now() - last.at > STALL_MS) {
        throw new Error(`The consumer stopped at ${taken} messages of ${count}.\n${consumer.output()}`);
      }
    }
    return last;
  }

  const start = await reach(1);
  const cpuAtStart = cpuSoFar();
  if (start.taken > count / 2) throw new Error('Half the backlog was gone before the clock started. Raise --messages.');
  const end = await reach(count);
  const cpuAtEnd = cpuSoFar();
  const cpuSeconds = mapCpu((part) => cpuAtEnd[part] - cpuAtStart[part]);
  const sample = { messages: end.taken - start.taken, seconds: (end.at - start.at) / 1000, cpuSeconds };
  return { sample, from: start.at, to: end.at };
}
