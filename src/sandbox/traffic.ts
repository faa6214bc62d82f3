import { randomInt, randomUUID } from 'node:crypto';
import rhea, { type AmqpError, type EventContext, type Message } from 'rhea';
import { messageOf, StartupError } from '../model/failure.ts';
import { within } from '../model/waiting.ts';
import type { ArtemisEndpoints } from './artemis.ts';

export const ORDERS_ADDRESS = 'ORDERS';

const SHORTEST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 600;
const ATTACH_LIMIT_MS = 30_000;
const GOODBYE_MS = 1000;

const MARKETS = [
  { region: 'EU', country: 'DE', currency: 'EUR' },
  { region: 'EU', country: 'FR', currency: 'EUR' },
  { region: 'EU', country: 'NL', currency: 'EUR' },
  { region: 'NA', country: 'US', currency: 'USD' },
  { region: 'NA', country: 'CA', currency: 'CAD' },
  { region: 'APAC', country: 'AU', currency: 'AUD' },
] as const;

const CHANNELS = ['web', 'web', 'mobile', 'store'] as const;

const CATALOGUE = [
  { sku: 'COF-1000', name: 'Coffee beans, 1 kg', cents: 2450 },
  { sku: 'FLT-0100', name: 'Paper filters', cents: 495 },
  { sku: 'GRN-0200', name: 'Hand grinder', cents: 6900 },
  { sku: 'KTL-0900', name: 'Electric kettle', cents: 8990 },
  { sku: 'MUG-0350', name: 'Stoneware mug', cents: 1400 },
  { sku: 'TEA-0250', name: 'Green tea, 250 g', cents: 1175 },
] as const;

export interface Traffic {
  stop(): Promise<void>;
}

function oneOf<Item>(items: readonly Item[]): Item {
  return items[randomInt(items.length)] as Item;
}

function order(number: number): Message {
  const { region, country, currency } = oneOf(MARKETS);
  const products = new Set(Array.from({ length: randomInt(1, 4) }, () => oneOf(CATALOGUE)));
  const lines = [...products].map((product) => ({ ...product, quantity: randomInt(1, 4) }));
  const totalCents = lines.reduce((sum, { cents, quantity }) => sum + cents * quantity, 0);
  const orderId = `ORD-${number}`;
  return {
    durable: true,
    message_id: randomUUID(),
    correlation_id: orderId,
    subject: 'OrderPlaced',
    content_type: 'application/json',
    creation_time: new Date(),
    application_properties: {
      region,
      channel: oneOf(CHANNELS),
      express: randomInt(5) === 0,
      totalCents: rhea.types.wrap_int(totalCents),
    },
    body: JSON.stringify({
      orderId,
      customerId: `CUS-${randomInt(1000, 10_000)}`,
      country,
      currency,
      total: totalCents / 100,
      items: lines.map(({ sku, name, quantity, cents }) => ({ sku, name, quantity, price: cents / 100 })),
    }),
  };
}

/** A shop on a plain sandbox broker: a producer sends a few orders a second to ORDERS, and a consumer takes them. */
export async function startOrderTraffic({ port, users }: ArtemisEndpoints): Promise<Traffic> {
  const container = rhea.create_container();
  // It reconnects by itself, as it must after a laptop has slept.
  const connection = container.connect({ host: '127.0.0.1', port, ...users.app, max_reconnect_delay: 1000 });
  const terminus = { address: ORDERS_ADDRESS, capabilities: ['queue'] };
  // The consumer's attach makes the queue, and rhea accepts whatever it gets.
  connection.open_receiver({ source: terminus });
  const sender = connection.open_sender({ target: terminus });

  let timer: NodeJS.Timeout | undefined;
  function sendFrom(number: number): void {
    const canSend = sender.is_open() && sender.sendable();
    if (canSend) sender.send(order(number));
    timer = setTimeout(sendFrom, randomInt(SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS), canSend ? number + 1 : number);
  }

  async function stop(): Promise<void> {
    clearTimeout(timer);
    const closed = new Promise((resolve) => connection.once('connection_close', resolve));
    connection.set_reconnect(false);
    connection.close();
    await within(GOODBYE_MS, closed);
  }

  // The listeners stay, since rhea prints or throws what nobody listens for.
  const attached = new Promise<string | null>((resolve) => {
    sender.once('sendable', () => resolve(null));
    container.on('disconnected', ({ error }: EventContext) => resolve(messageOf(error ?? 'the broker hung up')));
    container.on('error', (error: AmqpError) => resolve(error.description ?? messageOf(error)));
  });
  const problem = await within(ATTACH_LIMIT_MS, attached);
  if (problem !== null) {
    await stop();
    throw new StartupError(`Cannot send orders to ${ORDERS_ADDRESS}: ${problem ?? 'the broker did not answer'}.`);
  }
  sendFrom(100_001);
  return { stop };
}
