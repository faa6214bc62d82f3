import type { Running } from '../../src/sandbox/workspace.ts';
import { exec } from '../../test/support/clients/management.ts';
import { contender } from '../backlog.ts';
import type { BareJob } from '../bare-consumer.ts';
import { cpuSoFar, mapCpu } from '../cpu.ts';
import type { Lab } from '../lab.ts';
import type { Backlog } from '../messages.ts';
import { produce } from '../producer.ts';
import { spawnProgram, stopCleanly } from '../programs.ts';
import { countersOf, type QueueCounters } from '../queue-clock.ts';
import type { Sample, Scenario } from '../scenario.ts';
import { stoppedGateway } from '../stopped.ts';
import { until } from '../until.ts';

/** One pace for all, since a broker's cost for a message falls as its batches grow. */
const PACE = { perSecond: 5000, tickMs: 10 };

/** A queue that gets every message of an address, and whoever empties it. */
interface Outlet {
  counters: QueueCounters;
  start(backlog: Backlog): Running | Promise<Running>;
  check?(backlog: Backlog): Promise<void>;
}

/** A durable queue on the address, with a bare consumer. */
async function bareOutlet({ broker, workspace }: Lab, address: string): Promise<Outlet> {
  const name = `${address}.queue`;
  const queue = { name, address, 'routing-type': 'MULTICAST', durable: true, 'auto-create-address': true };
  await exec(broker, 'createQueue(java.lang.String)', JSON.stringify(queue));
  const job = { port: broker.port, user: broker.users.app, source: `${address}::${name}` };
  return {
    counters: await countersOf(broker, name),
    start: (backlog) => spawnProgram(workspace, 'bare-consumer.ts', { ...job, backlog } satisfies BareJob),
  };
}

async function divertOutlet(lab: Lab, address: string): Promise<Outlet> {
  const target = `${address}.copies`;
  const outlet = await bareOutlet(lab, target);
  const divert = { name: target, address, 'forwarding-address': target, exclusive: false };
  await exec(lab.broker, 'createDivert(java.lang.String)', JSON.stringify(divert));
  return outlet;
}

async function tapOutlet(lab: Lab, address: string): Promise<Outlet> {
  const { gateway, tap } = await stoppedGateway(lab, 'postgres', address);
  return { counters: await countersOf(lab.broker, tap.queue), start: gateway.start, check: tap.checkStored };
}

/** From the first send until every outlet has acknowledged all. */
async function pass(lab: Lab, address: string, outlets: Outlet[], backlog: Backlog): Promise<Sample> {
  const readAll = () => Promise.all(outlets.map(({ counters }) => counters()));
  const consumers = await Promise.all(outlets.map(({ start }) => start(backlog)));
  await until('the consumers are attached', async () => (await readAll()).every((each) => each.ConsumerCount === 1));

  const [cpuAtStart, startedAt] = [cpuSoFar(), performance.now()];
  const broker = { port: lab.broker.port, ...lab.broker.users.app };
  await produce({ broker, address, routing: 'multicast', ...backlog, ...PACE });
  const total = backlog.first + backlog.count;
  await until('all is acknowledged', async () => (await readAll()).every((each) => each.MessagesAcknowledged >= total));
  const [cpuAtEnd, seconds] = [cpuSoFar(), (performance.now() - startedAt) / 1000];

  for (const { check } of outlets) await check?.(backlog);
  await Promise.all(consumers.map(stopCleanly));
  return { messages: backlog.count, seconds, cpuSeconds: mapCpu((part) => cpuAtEnd[part] - cpuAtStart[part]) };
}

export const scenario: Scenario = {
  title: "The broker's CPU for an address with one subscriber, at 5,000 durable 1 KiB messages a second",
  targets(resultOf) {
    const cpuOf = (name: string): number => resultOf(name).cpuSecondsPer100k.broker;
    const value = cpuOf('Tapped') / cpuOf('One plain divert');
    return [{ label: "The broker's CPU when tapped, over that with one plain divert", value, most: 1.2 }];
  },
  async prepare(lab) {
    async function on(name: string, address: string, ...copying: (typeof tapOutlet)[]) {
      const outlets: Outlet[] = [];
      for (const open of [bareOutlet, ...copying]) outlets.push(await open(lab, address));
      return contender(name, Math.ceil(lab.messages / 5), (backlog) => pass(lab, address, outlets, backlog));
    }
    return [
      await on('One plain divert', 'bench.diverted', divertOutlet),
      await on('Tapped', 'bench.tapped', tapOutlet),
      await on('Untapped', 'bench.untapped'),
    ];
  },
};
