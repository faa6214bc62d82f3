import { connect } from 'amqplib';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';
import { MAX_PREFETCH } from '../../src/vendors/rabbitmq/drain/receiver.ts';
import { captureScenario, type StoppedTap } from '../backlog.ts';
import type { BareRabbitJob } from '../bare-rabbitmq.ts';
import type { StoreKind } from '../gateway.ts';
import type { Lab } from '../lab.ts';
import { backlogs, bodyOf, headersOf } from '../messages.ts';
import { spawnProgram } from '../programs.ts';
import type { RabbitMqScenario } from '../scenario.ts';
import { stoppedGateway } from '../stopped.ts';

const CONFIRM_EVERY = 5000;

async function stoppedTap(lab: Lab<RabbitMqEndpoints>, store: StoreKind): Promise<StoppedTap> {
  const { hostname, port } = new URL(lab.broker.amqpUrl);
  const target = { hostname, port: Number(port), ...lab.broker.admin };
  const connection = await connect(target, { noDelay: true });
  // It ends with the lab's broker.
  connection.on('error', () => {});
  const channel = await connection.createConfirmChannel();
  const exchange = `bench.${store}`;
  await channel.assertExchange(exchange, 'fanout');

  const { gateway, tap } = await stoppedGateway(lab, store, exchange, {
    // The exchange has no other queue, so the tap's copies are all that the broker keeps.
    source: { rabbitmq: { vhost: '/', exchange, bindingKeys: ['#'] } },
    acceptHazards: ['UNROUTED_KEYS'],
  });
  // The management counters lag by seconds. This one comes from the queue's own process.
  const ready = async (): Promise<number> => (await channel.checkQueue(tap.queue)).messageCount;

  const nextBacklog = backlogs();
  return {
    gateway,
    tap,
    async fill(count) {
      const backlog = nextBacklog(count);
      for (let sent = backlog.first; sent < backlog.first + count; ) {
        const properties = { persistent: true, correlationId: `order-${sent}`, headers: headersOf(sent) };
        channel.publish(exchange, '', bodyOf(sent), properties);
        if (++sent % CONFIRM_EVERY === 0) await channel.waitForConfirms();
      }
      await channel.waitForConfirms();
      const held = await ready();
      if (held !== count) throw new Error(`The queue holds ${held} messages of ${count}.`);
      // Of those that have left the queue, all but a prefetch must have been acknowledged.
      const total = count - MAX_PREFETCH;
      return { backlog, gauge: { total, taken: async () => total - (await ready()) } };
    },
    spawnBareConsumer: (backlog) =>
      spawnProgram(lab.workspace, 'bare-rabbitmq.ts', { target, queue: tap.queue, backlog } satisfies BareRabbitJob),
  };
}

export const scenario: RabbitMqScenario = { broker: 'rabbitmq', ...captureScenario(stoppedTap) };
