import type { ArtemisEndpoints } from '../src/sandbox/artemis.ts';
import type { RabbitMqEndpoints } from '../src/sandbox/rabbitmq.ts';
import { timed } from './cpu.ts';
import { type BenchGateway, prepareGateway } from './gateway.ts';
import type { Lab } from './lab.ts';
import type { Contender, Sample, Scenario } from './scenario.ts';
import { scrape } from './scrape.ts';
import { until } from './until.ts';

export const [DLQ, WORK] = ['bench.dlq', 'bench.work'];
export const CAUSES = ['The provider timed out', 'Unknown currency', 'Out of stock'];

/** One broker's dead-letter queue, and the plain clients that Tapline is compared with. */
export interface DeadLetters {
  /** Empties both queues, and puts that many in the dead-letter queue, marked as the broker marks them. */
  fill(count: number): Promise<void>;
  consume(count: number): Promise<void>;
  /** Publishes each to the work queue, and acknowledges it once that is confirmed. */
  forward(count: number): Promise<void>;
  depth(queue: string): Promise<number>;
}

const MOST = 100_000;
const SAMPLE_MS = 250;
const [PEAK, JOB_RATE] = ['Peak MiB', 'A second, the job alone'];
const [BARE, SUMMARY, LOOP, RETRY, TENTH] = [
  'Bare consumer',
  'Summary',
  'Consume and publish',
  'Retry',
  'Retry of a tenth',
];
const FAILURE = '... on Failure { message }';

export const deadBodyOf = (number: number): Buffer =>
  Buffer.from(JSON.stringify({ orderId: number, cause: CAUSES[number % CAUSES.length] }).padEnd(2048));

async function mutate<Result>(gateway: BenchGateway, field: string): Promise<Result> {
  const { result } = await gateway.data<{ result: Result & { message?: string } }>(`mutation { result: ${field} }`);
  if (result.message) throw new Error(result.message);
  return result;
}

async function summarise(gateway: BenchGateway, count: number): Promise<void> {
  const field = `summariseQueue(input: { broker: "main", queue: "${DLQ}" }) { ${FAILURE} ... on SummariseQueueSuccess { groups { count } } }`;
  const { groups } = await mutate<{ groups: { count: number }[] }>(gateway, field);
  if (groups[0]?.count !== count) throw new Error(`The summary has ${groups[0]?.count} messages of ${count}.`);
}

/** Resolves with the seconds that the job took, without its plan. */
async function retry(gateway: BenchGateway): Promise<number> {
  const { plan } = await mutate<{ plan: string }>(
    gateway,
    `planQueueJob(input: { broker: "main", queue: "${DLQ}", action: RETRY, all: true }) { ${FAILURE} ... on PlanQueueJobSuccess { plan } }`,
  );
  const start = performance.now();
  const { job } = await mutate<{ job: { id: string } }>(
    gateway,
    `startQueueJob(input: { plan: "${plan}" }) { ${FAILURE} ... on StartQueueJobSuccess { job { id } } }`,
  );
  const stateOf = async (): Promise<string> =>
    (await gateway.data<{ queueJob: { state: string } }>(`{ queueJob(id: "${job.id}") { state } }`)).queueJob.state;
  await until('the job has ended', async () => (await stateOf()) !== 'RUNNING', 100);
  return (performance.now() - start) / 1000;
}

export function deadLetterScenario<Broker extends ArtemisEndpoints | RabbitMqEndpoints>(
  title: string,
  open: (broker: Broker) => Promise<DeadLetters>,
): Scenario<Broker> {
  return {
    title,
    targets(resultOf) {
      const [rateOf, peakOf] = [
        (name: string) => resultOf(name).rate.median,
        (name: string) => resultOf(name).figures[PEAK] ?? 0,
      ];
      return [
        { label: 'A summary, of a bare consumer', value: rateOf(SUMMARY) / rateOf(BARE), least: 0.333 },
        { label: 'A retry with its plan, of the plain loop', value: rateOf(RETRY) / rateOf(LOOP), least: 0.5 },
        {
          label: 'The job alone, of the plain loop',
          value: (resultOf(RETRY).figures[JOB_RATE] ?? 0) / rateOf(LOOP),
          least: 0.5,
        },
        { label: 'Peak memory at ten times the messages', value: peakOf(RETRY) / peakOf(TENTH), most: 1.25 },
      ];
    },
    async prepare(lab: Lab<Broker>) {
      const [queues, all] = [await open(lab.broker), Math.min(lab.messages, MOST)];
      // One for each size, so that neither has memory from the other's work.
      const [large, small] = [await prepareGateway(lab, 'postgres'), await prepareGateway(lab, 'postgres')];
      for (const gateway of [large, small]) await gateway.start();

      function contender(
        name: string,
        count: number,
        after: [dlq: number, work: number],
        work: () => Promise<Sample['figures']>,
      ): Contender {
        return {
          name,
          async run() {
            await queues.fill(count);
            const { value, ...sample } = await timed(work);
            await until(
              `the queues hold ${after.join(' and ')}`,
              async () => `${[await queues.depth(DLQ), await queues.depth(WORK)]}` === `${after}`,
            );
            return { ...sample, messages: count, figures: value ?? {} };
          },
        };
      }
      const retrying = (name: string, count: number, gateway: BenchGateway): Contender =>
        contender(name, count, [0, count], async () => {
          const readings: ReturnType<typeof scrape>[] = [];
          const sampler = setInterval(() => readings.push(scrape(gateway)), SAMPLE_MS);
          const seconds = await retry(gateway).finally(() => clearInterval(sampler));
          const sizes = (await Promise.all(readings)).map(({ residentBytes }) => residentBytes);
          return { [JOB_RATE]: count / seconds, [PEAK]: Math.max(...sizes) / 2 ** 20 };
        });
      return [
        contender(BARE, all, [0, 0], () => queues.consume(all).then(() => ({}))),
        contender(SUMMARY, all, [all, 0], () => summarise(large, all).then(() => ({}))),
        contender(LOOP, all, [0, all], () => queues.forward(all).then(() => ({}))),
        retrying(RETRY, all, large),
        retrying(TENTH, all / 10, small),
      ];
    },
  };
}
