import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { exec } from '../../test/support/clients/management.ts';
import { request } from '../../test/support/graphql.ts';
import { timed } from '../definitions.ts';
import { prepareGateway } from '../gateway.ts';
import type { Contender, Scenario } from '../scenario.ts';

const QUEUES = 2000;
const PLANS_A_RUN = 5;
const MAIN = join(import.meta.dirname, '../../dist/cli/main.js');
const PLAN = 'query ($resources: ResourcesInput!) { planResources(resources: $resources) { action name } }';
const [RAW, WHOLE, QUARTER] = ['Raw listQueues', 'planResources', 'planResources, a quarter of the file'];

const queues = Array.from({ length: QUEUES }, (_, index) => ({ broker: 'main', name: `bench.plan.${index}` }));

/** `count` gives how many resources it found in place. */
function contender(name: string, expected: number, count: () => Promise<number>): Contender {
  return {
    name,
    run: () =>
      timed(expected * PLANS_A_RUN, async () => {
        for (let round = 0; round < PLANS_A_RUN; round++)
          if ((await count()) !== expected) throw new Error(`${name} did not find ${expected} queues unchanged.`);
      }),
  };
}

export const scenario: Scenario = {
  title: 'Planning a file of 2,000 unchanged queues',
  unit: 'Resources',
  targets: (resultOf) => [
    { label: 'The plan, times as long as the listing', value: 1 / resultOf(WHOLE).ratio, most: 3 },
    {
      label: 'Time for each resource, over that in a quarter',
      value: resultOf(QUARTER).ratio / resultOf(WHOLE).ratio,
      most: 1.2,
    },
  ],
  async prepare(lab) {
    const gateway = await prepareGateway(lab, 'postgres');
    await gateway.start();
    const input = JSON.stringify({ queues });
    async function command(...args: string[]): Promise<string> {
      const running = promisify(execFile)(process.execPath, [MAIN, ...args, '--file', '-', '--url', gateway.url], {
        maxBuffer: 2 ** 26,
      });
      running.child.stdin?.end(input);
      return (await running).stdout;
    }
    async function unchanged(count: number): Promise<number> {
      const { data } = await request(gateway.url, PLAN, { resources: { queues: queues.slice(0, count) } });
      return data.planResources.filter(({ action }: { action: string }) => action === 'UNCHANGED').length;
    }
    await command('apply', '--yes');

    return [
      contender(RAW, QUEUES, async () => {
        const json = await exec<string>(lab.broker, 'listQueues(java.lang.String,int,int)', '', -1, -1);
        return JSON.parse(json).data.filter(({ name }: { name: string }) => name.startsWith('bench.plan.')).length;
      }),
      contender(WHOLE, QUEUES, () => unchanged(QUEUES)),
      contender(QUARTER, QUEUES / 4, () => unchanged(QUEUES / 4)),
      contender('tapline plan, with its start', QUEUES, async () =>
        Number(/(\d+) resources unchanged/.exec(await command('plan'))?.[1]),
      ),
    ];
  },
};
