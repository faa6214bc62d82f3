import { fileURLToPath } from 'node:url';
import type { Running } from '../../src/sandbox/workspace.ts';
import { sendAmqp } from '../../test/support/clients/amqp.ts';
import type { BareJob } from '../bare-consumer.ts';
import { prepareGateway, type StoreKind } from '../gateway.ts';
import type { Lab } from '../lab.ts';
import { type Backlog, messagesOf } from '../messages.ts';
import { countersOf, stopCleanly, timeDrain } from '../queue-clock.ts';
import type { Sample, Scenario } from '../scenario.ts';
import { installTap } from '../tap.ts';

const BARE_CONSUMER = fileURLToPath(new URL('../bare-consumer.ts', import.meta.url));

/** A tap whose gateway is stopped, and two ways to empty a backlog from its queue. */
async function stoppedTap(lab: Lab, store: StoreKind): Promise<Record<'capture' | 'discard', () => Promise<Sample>>> {
  const { broker, messages: count } = lab;
  const source = `bench.${store}`;
  const gateway = await prepareGateway(lab, store);
  const installer = await gateway.start();
  const tap = await installTap(lab, gateway, source);
  await stopCleanly(installer);
  const counters = await countersOf(broker, tap.queue);

  let sent = 0;
  async function fill(): Promise<Backlog> {
    const backlog = { first: sent, count };
    sent += count;
    // The source has no subscriber, so the tap's copies are all that the broker keeps.
    await sendAmqp(broker, source, messagesOf(backlog), { routing: 'multicast' });
    return backlog;
  }

  function spawnBareConsumer(backlog: Backlog): Running {
    const { port, users } = broker;
    const job: BareJob = { port, user: users.gateway, source: `${tap.address}::${tap.queue}`, backlog };
    return lab.workspace.spawn({
      program: process.execPath,
      args: ['--import', import.meta.resolve('tsx'), BARE_CONSUMER],
      env: { BARE_JOB: JSON.stringify(job) },
    });
  }

  return {
    async capture(): Promise<Sample> {
      const backlog = await fill();
      const { sample, consumer } = await timeDrain(counters, count, gateway.spawn);
      await tap.checkStored(backlog);
      await stopCleanly(consumer);
      return sample;
    },
    async discard(): Promise<Sample> {
      const backlog = await fill();
      const { sample, consumer } = await timeDrain(counters, count, () => spawnBareConsumer(backlog));
      await stopCleanly(consumer);
      return sample;
    },
  };
}

export const scenario: Scenario = {
  title: 'A backlog of durable 1 KiB messages, broker to stored',
  async prepare(lab) {
    const postgres = await stoppedTap(lab, 'postgres');
    const embedded = await stoppedTap(lab, 'embedded');
    return [
      { name: 'Bare consumer', run: postgres.discard },
      { name: 'Tapline, PostgreSQL', run: postgres.capture },
      { name: 'Tapline, embedded', run: embedded.capture },
    ];
  },
};
