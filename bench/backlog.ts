import type { Running } from '../src/sandbox/workspace.ts';
import { sendAmqp } from '../test/support/clients/amqp.ts';
import type { BareJob } from './bare-consumer.ts';
import type { BenchGateway, StoreKind } from './gateway.ts';
import type { Lab } from './lab.ts';
import { type Backlog, backlogs, messagesOf } from './messages.ts';
import { spawnProgram, stopCleanly } from './programs.ts';
import { countersOf, type Gauge, gaugeOf, type Timing, timeDrain } from './queue-clock.ts';
import type { Contender, Sample, Scenario, Target } from './scenario.ts';
import { stoppedGateway } from './stopped.ts';
import type { BenchTap } from './tap.ts';

/** Enough to warm a broker's compiler. */
const WARM_UP_MESSAGES = 30_000;

/** A tap whose gateway is stopped, so that a backlog stays in its queue. */
export interface StoppedTap {
  gateway: BenchGateway;
  tap: BenchTap;
  fill(count: number): Promise<{ backlog: Backlog; gauge: Gauge }>;
  spawnBareConsumer(backlog: Backlog): Running;
}

export async function stoppedArtemisTap(lab: Lab, store: StoreKind): Promise<StoppedTap> {
  const { broker } = lab;
  const source = `bench.${store}`;
  const { gateway, tap } = await stoppedGateway(lab, store, source);
  const counters = await countersOf(broker, tap.queue);

  const nextBacklog = backlogs();
  return {
    gateway,
    tap,
    async fill(count) {
      const backlog = nextBacklog(count);
      // The source has no subscriber, so the tap's copies are all that the broker keeps.
      await sendAmqp(broker, source, messagesOf(backlog), { routing: 'multicast' });
      return { backlog, gauge: await gaugeOf(counters, count) };
    },
    spawnBareConsumer(backlog) {
      const { port, users } = broker;
      const job: BareJob = { port, user: users.gateway, source: `${tap.address}::${tap.queue}`, backlog };
      return spawnProgram(lab.workspace, 'bare-consumer.ts', job);
    },
  };
}

/** Numbers each run's messages on from the last. The first run is the uncounted warm-up, so it takes fewer. */
export function contender(name: string, count: number, run: (backlog: Backlog) => Promise<Sample>): Contender {
  let first = 0;
  return {
    name,
    run() {
      const backlog = { first, count: first === 0 ? Math.min(count, WARM_UP_MESSAGES) : count };
      first += backlog.count;
      return run(backlog);
    },
  };
}

/** Has the gateway store a backlog. `beside` starts with the gateway, and is over before the messages are checked. */
export async function capture(
  { gateway, tap, fill }: StoppedTap,
  count: number,
  beside = async (timing: Promise<Timing>): Promise<Sample> => (await timing).sample,
): Promise<Sample> {
  const { backlog, gauge } = await fill(count);
  const running = gateway.spawn();
  const sample = await beside(timeDrain(gauge, running));
  await tap.checkStored(backlog);
  await stopCleanly(running);
  return sample;
}

async function discard({ fill, spawnBareConsumer }: StoppedTap, count: number): Promise<Sample> {
  const { backlog, gauge } = await fill(count);
  const consumer = spawnBareConsumer(backlog);
  const { sample } = await timeDrain(gauge, consumer);
  await stopCleanly(consumer);
  return sample;
}

/** The race of a bare consumer and the gateway on both stores, for any broker. */
export function captureScenario<Broker>(
  stoppedTap: (lab: Lab<Broker>, store: StoreKind) => Promise<StoppedTap>,
): Scenario<Broker> {
  return {
    title: 'A backlog of durable messages, broker to stored',
    targets: (resultOf): Target[] => [
      { label: "On PostgreSQL, of the bare consumer's rate", value: resultOf('Tapline, PostgreSQL').ratio, least: 0.7 },
      { label: 'The same on the embedded store', value: resultOf('Tapline, embedded').ratio, least: 0.5 },
    ],
    async prepare(lab) {
      const postgres = await stoppedTap(lab, 'postgres');
      const embedded = await stoppedTap(lab, 'embedded');
      return [
        contender('Bare consumer', lab.messages, ({ count }) => discard(postgres, count)),
        contender('Tapline, PostgreSQL', lab.messages, ({ count }) => capture(postgres, count)),
        contender('Tapline, embedded', lab.messages, ({ count }) => capture(embedded, count)),
      ];
    },
  };
}
