import { sendAmqp } from '../../test/support/clients/amqp.ts';
import { contender } from '../backlog.ts';
import { cpuSoFar, mapCpu } from '../cpu.ts';
import { onPostgres } from '../disk.ts';
import { prepareGateway, type StoreKind } from '../gateway.ts';
import type { Lab } from '../lab.ts';
import { usualRoute } from '../live.ts';
import { type Backlog, messagesOf } from '../messages.ts';
import { stopCleanly } from '../programs.ts';
import { countersOf, type QueueCounters } from '../queue-clock.ts';
import type { Sample, Scenario } from '../scenario.ts';
import { Subscribers, taplineStream } from '../subscribers.ts';
import { installTap } from '../tap.ts';
import { until } from '../until.ts';

const USUAL_QUEUE = 'bench.usual';
/** 200,000 would take it minutes a run. The first 5,000 warm its compiler, and are left out. */
const USUAL = { backlog: 15_000, untimed: 5000 };

/**
 * From the broker's first acknowledgement, as in `capture`, until the subscriber has the last message. Those that were
 * acknowledged by then are not counted, though the subscriber may not have them yet.
 */
async function timeToSubscriber(
  read: QueueCounters,
  { first, count }: Backlog,
  start: () => Promise<Subscribers>,
  untimed = 0,
): Promise<Sample> {
  const before = (await read()).MessagesAcknowledged;
  const firstAcknowledged = until('the contender acknowledges', async () => {
    const taken = (await read()).MessagesAcknowledged - before;
    return taken > untimed && { taken, at: performance.now(), cpu: cpuSoFar() };
  });
  const [{ taken, at, cpu }, subscribers] = await Promise.all([firstAcknowledged, start()]);
  await subscribers.reach(first + count);
  const [seconds, cpuAtEnd] = [(performance.now() - at) / 1000, cpuSoFar()];
  await subscribers.leave();
  return { messages: count - taken, seconds, cpuSeconds: mapCpu((part) => cpuAtEnd[part] - cpu[part]) };
}

async function usualStack(lab: Lab): Promise<(backlog: Backlog) => Promise<Sample>> {
  const url = await lab.postgres.createDatabase();
  return async (backlog) => {
    await sendAmqp(lab.broker, USUAL_QUEUE, messagesOf(backlog));
    const route = { ...(await usualRoute(lab, USUAL_QUEUE, url)), next: backlog.first };
    const counters = await countersOf(lab.broker, USUAL_QUEUE);
    const sample = await timeToSubscriber(counters, backlog, () => route.subscribe(1), USUAL.untimed);
    const [row] = await onPostgres(url, 'select count(*)::int as rows from messages');
    if (row?.rows !== backlog.first + backlog.count) throw new Error(`The usual stack stored ${row?.rows} rows.`);
    await until('all is acknowledged', async () => (await counters()).MessageCount === 0);
    await route.server.kill();
    return sample;
  };
}

async function tapline(lab: Lab, store: StoreKind): Promise<(backlog: Backlog) => Promise<Sample>> {
  const source = `bench.${store}`;
  const gateway = await prepareGateway(lab, store);
  let server = await gateway.start();
  const { queue } = await installTap(lab, gateway, source);
  const head = async (): Promise<string> =>
    (await gateway.data<{ tap: { storage: { cursor: string } } }>(`{ tap(name: "${source}") { storage { cursor } } }`))
      .tap.storage.cursor;
  let cursor = await head();
  await stopCleanly(server);
  const counters = await countersOf(lab.broker, queue);
  return async (backlog) => {
    await sendAmqp(lab.broker, source, messagesOf(backlog), { routing: 'multicast' });
    const sample = await timeToSubscriber(counters, backlog, async () => {
      server = await gateway.start();
      const subscribers = new Subscribers(backlog.first);
      await subscribers.subscribe(gateway.url, taplineStream(source, cursor), 1);
      return subscribers;
    });
    cursor = await head();
    await stopCleanly(server);
    return sample;
  };
}

export const scenario: Scenario = {
  title: 'A backlog of durable 1 KiB messages, broker to stored to one subscriber',
  targets: (resultOf) => [
    { label: "PostgreSQL, times the usual stack's rate", value: resultOf('Tapline, PostgreSQL').ratio, least: 20 },
  ],
  prepare: async (lab) => [
    contender('The usual stack', USUAL.backlog, await usualStack(lab)),
    contender('Tapline, PostgreSQL', lab.messages, await tapline(lab, 'postgres')),
    contender('Tapline, embedded', lab.messages, await tapline(lab, 'embedded')),
  ],
};
