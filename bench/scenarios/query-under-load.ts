import { setTimeout as sleep } from 'node:timers/promises';
import { capture, contender, type StoppedTap, stoppedArtemisTap } from '../backlog.ts';
import type { StoreKind } from '../gateway.ts';
import { percentile } from '../measure.ts';
import type { Timing } from '../queue-clock.ts';
import type { Sample, Scenario } from '../scenario.ts';
import { until } from '../until.ts';

/** It passes the guards and reads the store, where capture is busy. */
const QUERY = 'query ($tap: String!) { tap(name: $tap) { name status { state } storage { captured } } }';
const EVERY_MS = 20;
const IDLE_MS = 3000;

interface Answer {
  sentAt: number;
  tookMs: number;
}

const timesOf = (answers: Answer[]): number[] => answers.map(({ tookMs }) => tookMs);

/** On a schedule, answered or not, so that a stall counts against every query that it delays. */
async function askUntil(end: Promise<unknown>, ask: () => Promise<void>): Promise<Answer[]> {
  const answers: Promise<Answer>[] = [];
  const timer = setInterval(() => {
    const sentAt = performance.now();
    const answer = ask().then(() => ({ sentAt, tookMs: performance.now() - sentAt }));
    answer.catch(() => {});
    answers.push(answer);
  }, EVERY_MS);
  await end.finally(() => clearInterval(timer));
  return Promise.all(answers);
}

async function queryBeside({ gateway }: StoppedTap, store: StoreKind, timing: Promise<Timing>): Promise<Sample> {
  const tap = `bench.${store}`;
  async function ask(): Promise<void> {
    const data = await gateway.data<{ tap: { name: string } | null }>(QUERY, { tap });
    if (data.tap?.name !== tap) throw new Error(`The query did not find ${tap}.`);
  }
  const isServing = (): Promise<boolean> =>
    ask().then(
      () => true,
      () => false,
    );
  const [answers, { sample, from, to }] = await Promise.all([
    until('the gateway serves', isServing).then(() => askUntil(timing, ask)),
    timing,
  ]);
  const busy = timesOf(answers.filter(({ sentAt }) => sentAt >= from && sentAt <= to));
  if (busy.length === 0) throw new Error('The backlog was gone before a query was timed. Raise --messages.');
  const idle = timesOf(await askUntil(sleep(IDLE_MS), ask));
  const [p99, idleP99] = [percentile(busy, 0.99), percentile(idle, 0.99)];
  const figures = { 'p50 ms': percentile(busy, 0.5), 'p99 ms': p99, 'Idle p99 ms': idleP99, 'More ms': p99 - idleP99 };
  return { ...sample, figures };
}

export const scenario: Scenario = {
  title: 'A small query while a backlog is captured, and when idle',
  targets: (resultOf) => [
    {
      label: 'On PostgreSQL, ms more at p99 than when idle',
      value: resultOf('PostgreSQL').figures['More ms'] ?? Number.NaN,
      most: 50,
    },
    {
      label: 'The same on the embedded store',
      value: resultOf('Embedded').figures['More ms'] ?? Number.NaN,
      most: 100,
    },
  ],
  async prepare(lab) {
    async function on(name: string, store: StoreKind) {
      const stopped = await stoppedArtemisTap(lab, store);
      return contender(name, lab.messages, ({ count }) =>
        capture(stopped, count, (timing) => queryBeside(stopped, store, timing)),
      );
    }
    return [await on('PostgreSQL', 'postgres'), await on('Embedded', 'embedded')];
  },
};
