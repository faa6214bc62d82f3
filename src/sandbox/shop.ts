import { randomInt } from 'node:crypto';
import type { Connection, EventContext } from 'rhea';
import type { ArtemisEndpoints } from './artemis.ts';
import { order, payment } from './shop-messages.ts';
import { FIRST_NUMBER, type Flow, startTraffic, type Traffic } from './traffic.ts';

export const SHOP = { orders: 'ORDERS', express: 'EXPRESS', payments: 'PAYMENTS' } as const;

const FIRST_DEAD_LETTERS = 25;
const MOST_DEAD_LETTERS = 1000;
const PAYMENTS_PER_FAILURE = 20;
const TIMED_OUT = 'The payment provider timed out.';

function queue(address: string): { address: string; capabilities: string[] } {
  return { address, capabilities: ['queue'] };
}

/** The broker dead-letters what a consumer rejects. No payment is rejected twice, so a retry goes through. */
function openPayments(connection: Connection): Flow {
  const rejected = new Set<unknown>();
  const receiver = connection.open_receiver({ source: queue(SHOP.payments), autoaccept: false });
  receiver.on('message', ({ message, delivery }: EventContext) => {
    const id = message?.correlation_id;
    const isUnlucky = rejected.size < FIRST_DEAD_LETTERS || randomInt(PAYMENTS_PER_FAILURE) === 0;
    if (!isUnlucky || rejected.has(id) || rejected.size >= MOST_DEAD_LETTERS) return delivery?.accept();
    rejected.add(id);
    // In a turn of its own, since rhea can give the next delivery the same outcome.
    setImmediate(() => delivery?.reject({ condition: 'amqp:internal-error', description: TIMED_OUT }));
  });
  const sender = connection.open_sender({ target: queue(SHOP.payments) });
  sender.once('sendable', () => {
    for (let back = FIRST_DEAD_LETTERS; back > 0; back--) sender.send(payment(FIRST_NUMBER - back));
  });
  return { sender, message: payment };
}

/** A shop on a plain sandbox broker: orders and payments, a consumer for each queue, and dead letters in DLQ. */
export function startShop({ port, users }: ArtemisEndpoints): Promise<Traffic> {
  return startTraffic('orders and payments', port, users.app, (connection) => {
    // A consumer's attach makes its queue, and rhea accepts whatever it gets.
    for (const address of [SHOP.orders, SHOP.express]) connection.open_receiver({ source: queue(address) });
    return [
      { sender: connection.open_sender({ target: queue(SHOP.orders) }), message: order },
      openPayments(connection),
    ];
  });
}
