import { setTimeout } from 'node:timers/promises';
import { connect } from 'amqplib';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';
import { MAX_PREFETCH } from '../../src/vendors/rabbitmq/drain/receiver.ts';
import { contender } from '../backlog.ts';
import { timed } from '../cpu.ts';
import { call } from '../definitions.ts';
import type { Lab } from '../lab.ts';
import { type Backlog, bodyOf, checkMessage, headersOf } from '../messages.ts';
import { stopCleanly } from '../programs.ts';
import type { Contender, RabbitMqScenario } from '../scenario.ts';
import { stoppedGateway } from '../stopped.ts';
import { until } from '../until.ts';

/** One pace for all, since a broker's cost for a message falls as its batches grow. */
const PACE = { perTick: 20, tickMs: 10 };
const QUEUE = 'work';

/** A vhost with an application that sends to a durable queue by its name, and consumes it. */
async function application({ broker }: Lab<RabbitMqEndpoints>, vhost: string) {
  await call(broker, 'PUT', `vhosts/${vhost}`, '{}');
  const { hostname, port } = new URL(broker.amqpUrl);
  const connection = await connect({ hostname, port: Number(port), vhost, ...broker.admin }, { noDelay: true });
  // It ends with the lab's broker.
  connection.on('error', () => {});
  const [sender, receiver] = [await connection.createConfirmChannel(), await connection.createChannel()];
  await sender.assertQueue(QUEUE);
  await receiver.prefetch(MAX_PREFETCH);
  let received = 0;
  await receiver.consume(QUEUE, (message) => {
    if (!message) throw new Error('The queue was deleted.');
    checkMessage(received++, message.properties.correlationId, message.content);
    if (received % PACE.perTick === 0) receiver.ack(message, true);
  });

  async function pass({ first, count }: Backlog): Promise<void> {
    const startedAt = performance.now();
    for (let sent = first; sent < first + count; ) {
      const properties = { persistent: true, correlationId: `order-${sent}`, headers: headersOf(sent) };
      sender.sendToQueue(QUEUE, bodyOf(sent), properties);
      if (++sent % PACE.perTick > 0) continue;
      await setTimeout(Math.max(0, startedAt + ((sent - first) / PACE.perTick) * PACE.tickMs - performance.now()));
    }
    await sender.waitForConfirms();
    await until('all is consumed', async () => received === first + count);
  }
  return { pass, waitingIn: async (queue: string) => (await sender.checkQueue(queue)).messageCount };
}

export const scenario: RabbitMqScenario = {
  broker: 'rabbitmq',
  title: "The broker's CPU for a queue with one consumer, at 2,000 persistent 1 KiB messages a second",
  async prepare(lab) {
    const count = Math.ceil(lab.messages / 10);
    const [plain, traced, tapped] = [
      await application(lab, 'plain'),
      await application(lab, 'traced'),
      await application(lab, 'tapped'),
    ];
    await call(lab.broker, 'PUT', 'vhosts/traced', '{"tracing":true}');
    const { gateway, tap } = await stoppedGateway(lab, 'postgres', 'default', {
      source: { rabbitmq: { vhost: 'tapped', exchange: '' } },
      acceptHazards: ['TRACES_VHOST'],
    });
    async function sample(work: () => Promise<void>, messages: number) {
      const { seconds, cpuSeconds } = await timed(work);
      return { messages, seconds, cpuSeconds };
    }
    const alone = (name: string, { pass }: typeof plain): Contender =>
      contender(name, count, (backlog) => sample(() => pass(backlog), backlog.count));

    return [
      alone('Untraced', plain),
      // What the vhost's other exchanges pay.
      alone('Traced, not copied', traced),
      contender('Tapped', count, async (backlog) => {
        const running = await gateway.start();
        const result = await sample(async () => {
          await tapped.pass(backlog);
          await until('the copies are taken', async () => (await tapped.waitingIn(tap.queue)) === 0);
        }, backlog.count);
        await tap.checkStored(backlog);
        await stopCleanly(running);
        return result;
      }),
    ];
  },
};
