import { setTimeout as sleep } from 'node:timers/promises';
import { mapCpu } from '../cpu.ts';
import { prepareGateway } from '../gateway.ts';
import { stopCleanly } from '../programs.ts';
import type { Contender, Scenario } from '../scenario.ts';
import { scrape } from '../scrape.ts';

const IDLE_MS = 15_000;
const RESIDENT = 'Resident MiB';
const FIRST = 'The first start';

export const scenario: Scenario = {
  title: 'An idle gateway on the embedded store',
  unit: 'Starts',
  runsOnce: true,
  targets: (resultOf) => [
    { label: 'Resident MiB after the first start', value: resultOf(FIRST).figures[RESIDENT] ?? Number.NaN, most: 430 },
  ],
  async prepare(lab) {
    const gateway = await prepareGateway(lab, 'embedded');
    const run: Contender['run'] = async () => {
      const start = performance.now();
      const running = await gateway.start();
      const seconds = (performance.now() - start) / 1000;
      await sleep(IDLE_MS);
      const { residentBytes } = await scrape(gateway);
      await stopCleanly(running);
      const figures = { [RESIDENT]: residentBytes / 2 ** 20, 'Seconds to serve': seconds };
      return { messages: 1, seconds, cpuSeconds: mapCpu(() => Number.NaN), figures };
    };
    return [FIRST, 'A later start'].map((name) => ({ name, run }));
  },
};
