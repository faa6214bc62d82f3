import { backUpSource, call, checkExport, fillSource, SOURCE, timed } from '../definitions.ts';
import { type BenchGateway, prepareGateway } from '../gateway.ts';
import type { Contender, RabbitMqScenario } from '../scenario.ts';

const PLAN = 'query ($input: RestorePlanInput!) { restorePlan(input: $input) { digest summary } }';
const START = `mutation ($input: RestoreBackupInput!) { restoreBackup(input: $input) {
  ... on Failure { message } ... on RestoreBackupSuccess { restore { id } } } }`;
const FOLLOW = 'subscription ($id: ID!) { restoreChanged(id: $id) { state detail safetyBackup { id } } }';

type Started = { restoreBackup: { message?: string; restore?: { id: string } } };
type Changed = { restoreChanged: { state: string; detail: string | null; safetyBackup: object | null } };

/** From the plan until the restore has ended. */
async function restore(gateway: BenchGateway, backup: string, vhost: string): Promise<void> {
  const input = { broker: 'main', backup, vhost };
  const { restorePlan } = await gateway.data<{ restorePlan: { digest: string } }>(PLAN, { input });
  const { restoreBackup } = await gateway.data<Started>(START, { input: { ...input, digest: restorePlan.digest } });
  if (!restoreBackup.restore) throw new Error(restoreBackup.message);
  let last: Changed['restoreChanged'] | undefined;
  for await (const { restoreChanged } of gateway.subscribe<Changed>(FOLLOW, restoreBackup.restore)) {
    last = restoreChanged;
  }
  if (last?.state !== 'SUCCEEDED') throw new Error(`A restore ended as ${last?.state}: ${last?.detail}`);
  if (!last.safetyBackup) throw new Error('A restore took no safety backup.');
}

export const scenario: RabbitMqScenario = {
  title: 'Restoring a vhost',
  broker: 'rabbitmq',
  unit: 'Queues',
  maxCost: 2,
  async prepare(lab) {
    const { broker, queues } = lab;
    await fillSource(lab);
    const gateway = await prepareGateway(lab, 'postgres');
    await gateway.start();
    const backup = await backUpSource(gateway);
    const text = await call(broker, 'GET', `definitions/${SOURCE}`);
    let runs = 0;

    // Deleting the queues takes longer than importing them, so each run gets a new vhost.
    const contender = (name: string, fill: (vhost: string) => Promise<unknown>): Contender => ({
      name,
      async run() {
        const vhost = `target-${++runs}`;
        await call(broker, 'PUT', `vhosts/${vhost}`, '{}');
        const sample = await timed(queues, async () => {
          await fill(vhost);
        });
        checkExport(await call(broker, 'GET', `definitions/${vhost}`), queues);
        return sample;
      },
    });

    return [
      contender('Raw import', (vhost) => call(broker, 'POST', `definitions/${vhost}`, text)),
      contender('Tapline', (vhost) => restore(gateway, backup, vhost)),
    ];
  },
};
