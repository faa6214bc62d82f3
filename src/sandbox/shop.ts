import { randomInt } from 'node:crypto';
import type { Connection, EventContext, Message } from 'rhea';
import type { ArtemisEndpoints } from './artemis.ts';
import {
  FIRST_DEAD_LETTERS,
  invoice,
  isWrongPayment,
  order,
  PAYMENT_FAULTS,
  payment,
  pickList,
} from './shop-messages.ts';
import { FIRST_NUMBER, type Flow, startTraffic, type Traffic } from './traffic.ts';

export const SHOP = {
  orders: 'ORDERS',
  express: 'EXPRESS',
  payments: 'PAYMENTS',
  invoices: 'INVOICES',
  picking: 'PICKING',
} as const;

const MOST_DEAD_LETTERS = 1000;
const PAYMENTS_PER_FAILURE = 20;
const WORK_MS = [50, 250] as const;

function queue(address: string): { address: string; capabilities: string[] } {
  return { address, capabilities: ['queue'] };
}

/** The broker dead-letters what a consumer rejects. No right payment is rejected twice, so its retry goes through. */
function openPayments(connection: Connection): Flow {
  const rejected = new Set<unknown>();
  const receiver = connection.open_receiver({ source: queue(SHOP.payments), autoaccept: false });
  receiver.on('message', ({ message, delivery }: EventContext) => {
    const id = message?.correlation_id;
    const isUnlucky = rejected.size < FIRST_DEAD_LETTERS || randomInt(PAYMENTS_PER_FAILURE) === 0;
    const timesOut = isUnlucky && !rejected.has(id) && rejected.size < MOST_DEAD_LETTERS;
    if (!timesOut && !isWrongPayment(message?.body)) return delivery?.accept();
    rejected.add(id);
    // In a turn of its own, since rhea can give the next delivery the same outcome.
    setImmediate(() => delivery?.reject({ condition: 'amqp:internal-error', description: 'The payment failed.' }));
  });
  const sender = connection.open_sender({ target: queue(SHOP.payments) });
  sender.once('sendable', () => {
    for (let back = FIRST_DEAD_LETTERS; back > 0; back--)
      sender.send(payment(FIRST_NUMBER - back, PAYMENT_FAULTS[back % PAYMENT_FAULTS.length]));
  });
  return { sender, message: (number) => payment(number) };
}

/** A service that answers each message of one queue, a moment later, with one to the next. */
function openService(connection: Connection, from: string, to: string, answer: (orderId: string) => Message): void {
  const sender = connection.open_sender({ target: queue(to) });
  connection.open_receiver({ source: queue(from) }).on('message', ({ message }: EventContext) => {
    // Anybody can send to these queues, and only the shop's own orders go on.
    const orderId = String(message?.correlation_id);
    if (!/^ORD-\d+$/.test(orderId) || !message?.subject) return;
    setTimeout(
      () => sender.is_open() && sender.sendable() && sender.send(answer(orderId)),
      randomInt(...WORK_MS),
    ).unref();
  });
}

/** A shop on a plain sandbox broker: orders with their invoices and pick lists, payments, and dead letters in DLQ. */
export function startShop({ port, users }: ArtemisEndpoints): Promise<Traffic> {
  return startTraffic('orders and payments', port, users.app, (connection) => {
    // A consumer's attach makes its queue, and rhea accepts whatever it gets.
    for (const address of [SHOP.express, SHOP.picking]) connection.open_receiver({ source: queue(address) });
    openService(connection, SHOP.orders, SHOP.invoices, invoice);
    openService(connection, SHOP.invoices, SHOP.picking, pickList);
    return [
      { sender: connection.open_sender({ target: queue(SHOP.orders) }), message: order },
      openPayments(connection),
    ];
  });
}
