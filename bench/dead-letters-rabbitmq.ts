import { connect, type Message } from 'amqplib';
import type { RabbitMqEndpoints } from '../src/sandbox/rabbitmq.ts';
import { type DeadLetters, DLQ, deadBodyOf, deadLetterScenario, WORK } from './dead-letters.ts';
import type { RabbitMqScenario } from './scenario.ts';

const [PREFETCH, ACKNOWLEDGE_EVERY, CONFIRM_EVERY] = [2000, 500, 5000];
const DEATH = { count: 1, reason: 'rejected', queue: WORK, exchange: 'orders', 'routing-keys': ['eu'] };

async function open({ amqpUrl, admin }: RabbitMqEndpoints, type: string): Promise<DeadLetters> {
  const { hostname, port } = new URL(amqpUrl);
  // They end with the lab's broker.
  const dial = async () =>
    (await connect({ hostname, port: Number(port), ...admin }, { noDelay: true })).on('error', () => {});
  const [reading, writing] = [await (await dial()).createChannel(), await (await dial()).createConfirmChannel()];
  await reading.prefetch(PREFETCH);

  /** `handle` calls back, in order, when a message may be acknowledged. */
  async function take(count: number, handle: (message: Message, done: () => void) => void): Promise<void> {
    let left = count;
    await new Promise<void>((resolve) => {
      const onMessage = (message: Message): void =>
        handle(message, () => {
          if (--left % ACKNOWLEDGE_EVERY === 0) reading.ack(message, true);
          if (left === 0) resolve();
        });
      void reading.consume(DLQ, (message) => message && onMessage(message), { consumerTag: 'bench' });
    });
    await reading.cancel('bench');
  }

  return {
    depth: async (queue) => (await reading.checkQueue(queue)).messageCount,
    async fill(count) {
      for (const queue of [DLQ, WORK]) {
        await writing.deleteQueue(queue);
        await writing.assertQueue(queue, { durable: true, arguments: { 'x-queue-type': type } });
      }
      for (let number = 1; number <= count; number++) {
        const properties = { persistent: true, messageId: `m${number}`, contentType: 'application/json' };
        writing.sendToQueue(DLQ, deadBodyOf(number), { ...properties, headers: { 'x-death': [DEATH] } });
        if (number % CONFIRM_EVERY === 0 || number === count) await writing.waitForConfirms();
      }
    },
    consume: (count) => take(count, (_message, done) => done()),
    forward: (count) =>
      take(count, ({ content, properties }, done) => writing.sendToQueue(WORK, content, properties, done)),
  };
}

export function onRabbitMq(type: 'classic' | 'quorum'): RabbitMqScenario {
  const title = `Dead letters of 2 KiB in RabbitMQ's ${type} queues`;
  return { broker: 'rabbitmq', ...deadLetterScenario(title, (broker: RabbitMqEndpoints) => open(broker, type)) };
}
