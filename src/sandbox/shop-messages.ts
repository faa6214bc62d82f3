import { randomInt, randomUUID } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import protobuf from 'protobufjs';
import rhea, { type Message } from 'rhea';

const MARKETS = [
  { region: 'EU', country: 'DE', currency: 'EUR' },
  { region: 'EU', country: 'FR', currency: 'EUR' },
  { region: 'EU', country: 'NL', currency: 'EUR' },
  { region: 'NA', country: 'US', currency: 'USD' },
  { region: 'NA', country: 'CA', currency: 'CAD' },
  { region: 'APAC', country: 'AU', currency: 'AUD' },
] as const;

/** What is shipped was ordered before the demo began. */
const ORDERS_UNTIL_SHIPPED = 50_000;

/** Few, so that each has an order every few seconds. */
const CUSTOMERS = 5;

const CHANNELS = ['web', 'web', 'mobile', 'store'] as const;

const CATALOGUE = [
  { sku: 'COF-1000', name: 'Coffee beans, 1 kg', cents: 2450 },
  { sku: 'FLT-0100', name: 'Paper filters', cents: 495 },
  { sku: 'GRN-0200', name: 'Hand grinder', cents: 6900 },
  { sku: 'KTL-0900', name: 'Electric kettle', cents: 8990 },
  { sku: 'MUG-0350', name: 'Stoneware mug', cents: 1400 },
  { sku: 'TEA-0250', name: 'Green tea, 250 g', cents: 1175 },
] as const;

function oneOf<Item>(items: readonly Item[]): Item {
  return items[randomInt(items.length)] as Item;
}

function envelope(subject: string, orderId: string): Omit<Message, 'body'> {
  return {
    durable: true,
    message_id: randomUUID(),
    correlation_id: orderId,
    subject,
    content_type: 'application/json',
    creation_time: new Date(),
  };
}

export function order(number: number): Message {
  const { region, country, currency } = oneOf(MARKETS);
  const products = new Set(Array.from({ length: randomInt(1, 4) }, () => oneOf(CATALOGUE)));
  const lines = [...products].map((product) => ({ ...product, quantity: randomInt(1, 4) }));
  const totalCents = lines.reduce((sum, { cents, quantity }) => sum + cents * quantity, 0);
  const orderId = `ORD-${number}`;
  return {
    ...envelope('OrderPlaced', orderId),
    application_properties: {
      region,
      channel: oneOf(CHANNELS),
      express: randomInt(5) === 0,
      totalCents: rhea.types.wrap_int(totalCents),
    },
    body: JSON.stringify({
      orderId,
      customerId: `CUS-${1000 + randomInt(1, CUSTOMERS + 1)}`,
      country,
      currency,
      total: totalCents / 100,
      items: lines.map(({ sku, name, quantity, cents }) => ({ sku, name, quantity, price: cents / 100 })),
    }),
  };
}

/** A payment with a wrong currency or amount fails until it is mended. The third cause is the provider's timeout. */
export const PAYMENT_FAULTS = ['provider', 'currency', 'provider', 'amount', 'provider'];
export const FIRST_DEAD_LETTERS = 25;

/** Anybody can send to the demo's queues, so the body may be anything. */
export const isWrongPayment = (body: unknown): boolean => /"currency":"EURO"|"amount":0[,}]/.test(String(body));

export interface Payment {
  orderId: string;
  currency: string;
  amount: number;
}

/** With `fault`, one that is wrong in that way. */
export function paymentOf(number: number, fault?: string): Payment {
  const [{ currency }, { cents }] = [oneOf(MARKETS), oneOf(CATALOGUE)];
  return {
    orderId: `ORD-${number}`,
    currency: fault === 'currency' ? 'EURO' : currency,
    amount: fault === 'amount' ? 0 : cents / 100,
  };
}

export function payment(number: number, fault?: string): Message {
  const body = paymentOf(number, fault);
  return {
    ...envelope('PaymentRequested', body.orderId),
    application_properties: { method: oneOf(['card', 'card', 'transfer', 'wallet']) },
    body: JSON.stringify(body),
  };
}

/** JSON, compressed and declared as that. */
export function invoice(orderId: string): Message {
  const json = JSON.stringify({ orderId, number: orderId.replace('ORD', 'INV'), dueInDays: oneOf([14, 30]) });
  return {
    ...envelope('InvoiceIssued', orderId),
    content_encoding: 'gzip',
    body: rhea.message.data_section(gzipSync(json)),
  };
}

export const PICK_LIST_PROTO = `syntax = "proto3";
package shop;

message PickList {
  string order_id = 1;
  string aisle = 2;
  int32 parcels = 3;
}
`;

const PickList = protobuf.parse(PICK_LIST_PROTO, { keepCase: true }).root.lookupType('shop.PickList');

/** Protobuf that declares nothing, and has the order's id only in its body. */
export function pickList(orderId: string): Message {
  const bytes = PickList.encode({
    order_id: orderId,
    aisle: oneOf(['A', 'B', 'C']),
    parcels: randomInt(1, 4),
  }).finish();
  return {
    durable: true,
    message_id: randomUUID(),
    subject: 'PickListMade',
    body: rhea.message.data_section(Buffer.from(bytes)),
  };
}

/** In a data section, which RabbitMQ hands to its other protocols as plain bytes. */
export function shipment(number: number, region: string): Message {
  const orderId = `ORD-${number - ORDERS_UNTIL_SHIPPED}`;
  const body = JSON.stringify({ orderId, parcel: `PCL-${randomInt(100_000, 1_000_000)}`, grams: randomInt(200, 5000) });
  return {
    ...envelope('ParcelShipped', orderId),
    application_properties: { region },
    body: rhea.message.data_section(Buffer.from(body)),
  };
}
