import { backUpSource, call, checkExport, fillSource, SOURCE, timed } from '../definitions.ts';
import { prepareGateway } from '../gateway.ts';
import type { Contender, RabbitMqScenario } from '../scenario.ts';

const BACKUPS_A_RUN = 3;

export const scenario: RabbitMqScenario = {
  title: 'Backing up a vhost',
  broker: 'rabbitmq',
  unit: 'Queues',
  maxCost: 1.5,
  async prepare(lab) {
    await fillSource(lab);
    const gateway = await prepareGateway(lab, 'postgres');
    await gateway.start();

    /** `open` gives what `take` took as text, once the clock has stopped. */
    const contender = (
      name: string,
      take: () => Promise<string>,
      open: (taken: string) => Promise<string>,
    ): Contender => ({
      name,
      async run() {
        const taken: string[] = [];
        const sample = await timed(lab.queues * BACKUPS_A_RUN, async () => {
          while (taken.length < BACKUPS_A_RUN) taken.push(await take());
        });
        for (const each of taken) checkExport(await open(each), lab.queues);
        return sample;
      },
    });

    return [
      contender(
        'Raw export',
        () => call(lab.broker, 'GET', `definitions/${SOURCE}`),
        async (text) => text,
      ),
      contender(
        'Tapline',
        () => backUpSource(gateway),
        async (id) => (await fetch(new URL(`/backups/${id}`, gateway.url))).text(),
      ),
    ];
  },
};
