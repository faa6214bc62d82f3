import { prepareGateway, type StoreKind } from '../gateway.ts';
import type { Lab } from '../lab.ts';
import { routeThrough, sendPaced } from '../live.ts';
import { memoryOf, probed, usageOf } from '../probe.ts';
import { stopCleanly } from '../programs.ts';
import type { Sample, Scenario } from '../scenario.ts';
import { installTap } from '../tap.ts';

const SUBSCRIBERS = 1000;
/** Enough messages for the compilers of the broker and of a new gateway to settle. */
const ALONE = { perSecond: 2000, seconds: 3 };
const WARM_UP = { perSecond: 100, seconds: 3 };
const PACE = { perSecond: 100, seconds: 6 };

/** A new gateway for each run, since a process keeps memory that earlier subscribers made it take. */
async function crowdOn(lab: Lab, store: StoreKind): Promise<() => Promise<Sample>> {
  const gateway = await prepareGateway(lab, store);
  const tap = `bench.${store}`;
  let isInstalled = false;
  return async () => {
    const server = await probed(gateway.start);
    if (!isInstalled) await installTap(lab, gateway, tap);
    isInstalled = true;
    const route = routeThrough(gateway, server, tap, 0);
    const one = await route.subscribe(1);
    await sendPaced(lab, route, one, ALONE).finally(() => one.leave());
    const before = await memoryOf(server);

    const crowd = await route.subscribe(SUBSCRIBERS);
    await sendPaced(lab, route, crowd, WARM_UP);
    const cpuAtStart = process.cpuUsage();
    const sample = await sendPaced(lab, route, crowd, PACE);
    const { user, system } = process.cpuUsage(cpuAtStart);
    const { residentBytes } = await usageOf(server);
    const after = await memoryOf(server);
    await crowd.leave();
    await stopCleanly(server);
    const kibEach = (bytes: number): number => bytes / SUBSCRIBERS / 1024;
    const memory = {
      'Heap KiB each': kibEach(after.heapUsed + after.external - before.heapUsed - before.external),
      'Resident MB': residentBytes / 1e6,
      'Resident KiB each': kibEach(residentBytes - before.rss),
    };
    return {
      ...sample,
      figures: { ...sample.figures, ...memory, "Clients' cores": (user + system) / 1e6 / sample.seconds },
    };
  };
}

export const scenario: Scenario = {
  title: '1,000 live subscribers of one tap, at 100 messages a second',
  unit: 'Deliveries',
  targets(resultOf) {
    const { figures } = resultOf('Tapline, PostgreSQL');
    return Object.entries({ 'p99 ms': 250, 'Heap KiB each': 100, 'Resident KiB each': 100 }).map(([name, most]) => ({
      label: `PostgreSQL, ${name}`,
      value: figures[name] ?? Number.NaN,
      most,
    }));
  },
  prepare: async (lab) => [
    { name: 'Tapline, PostgreSQL', run: await crowdOn(lab, 'postgres') },
    { name: 'Tapline, embedded', run: await crowdOn(lab, 'embedded') },
  ],
};
