import { once } from 'node:events';
import rhea, { type Connection, type Delivery, type EventContext, type Message } from 'rhea';
import type { ArtemisEndpoints } from '../../src/sandbox/artemis.ts';
import { MAX_CREDIT } from '../../src/vendors/artemis/drain/credit.ts';
import { sendAmqp } from '../../test/support/clients/amqp.ts';
import { createAnycastQueue, jolokia } from '../../test/support/clients/management.ts';
import { type DeadLetters, DLQ, deadBodyOf, deadLetterScenario, WORK } from '../dead-letters.ts';

function* deadLettersOf(count: number): Generator<Partial<Message>> {
  for (let number = 0; number < count; number++) {
    const id = rhea.types.wrap_long(number + 1);
    yield {
      ...{ durable: true, message_id: `m${number}`, content_type: 'application/json' },
      message_annotations: { 'x-opt-ORIG-ADDRESS': WORK, 'x-opt-ORIG-QUEUE': WORK, 'x-opt-ORIG-MESSAGE-ID': id },
      body: rhea.message.data_section(deadBodyOf(number)),
    };
  }
}

async function open(broker: ArtemisEndpoints): Promise<DeadLetters> {
  for (const queue of [DLQ, WORK]) await createAnycastQueue(broker, queue);
  async function call(queue: string, operation: string): Promise<number> {
    const [mbean] = await jolokia<string[]>(broker, {
      type: 'search',
      mbean: `org.apache.activemq.artemis:queue="${queue}",*`,
    });
    return jolokia<number>(broker, { type: 'exec', mbean, operation, arguments: [] });
  }
  async function connected(work: (connection: Connection, end: () => void) => void): Promise<void> {
    const options = { reconnect: false, tcp_no_delay: true, session_buffer_size: MAX_CREDIT * 4 };
    const connection = rhea
      .create_container()
      .connect({ host: '127.0.0.1', port: broker.port, ...broker.users.app, ...options });
    // rhea writes acceptances on the next tick.
    work(connection, () => setImmediate(() => connection.close()));
    await once(connection, 'connection_close');
  }
  return {
    depth: (queue) => call(queue, 'countMessages()'),
    async fill(count) {
      for (const queue of [DLQ, WORK]) await call(queue, 'removeAllMessages()');
      await sendAmqp(broker, DLQ, deadLettersOf(count));
    },
    consume: (count) =>
      connected((connection, end) => {
        let left = count;
        connection.open_receiver({ source: DLQ, credit_window: MAX_CREDIT }).on('message', () => --left === 0 && end());
      }),
    forward: (count) =>
      connected((connection, end) => {
        const sender = connection.open_sender({ target: { address: WORK, capabilities: ['queue'] } });
        const receiver = connection.open_receiver({ source: DLQ, credit_window: 0, autoaccept: false });
        const originals = new Map<Delivery | undefined, Delivery | undefined>();
        let left = count;
        receiver.add_credit(MAX_CREDIT);
        receiver.on('message', ({ message, delivery }: EventContext) =>
          originals.set(sender.send(message as Message), delivery),
        );
        sender.on('accepted', ({ delivery }: EventContext) => {
          originals.get(delivery)?.accept();
          originals.delete(delivery);
          receiver.add_credit(1);
          if (--left === 0) end();
        });
      }),
  };
}

export const scenario = deadLetterScenario('Dead letters of 2 KiB on Artemis, sent over AMQP', open);
