import { createHash } from 'node:crypto';
import { remember } from '../src/model/memo.ts';
import type { Header, Message } from '../src/model/message.ts';

const BODY_BYTES = 1024;
const WORDS =
  `amber basalt cedar delta ember fjord garnet harbour indigo juniper kestrel linen maple nickel olive pewter
  quartz russet slate teal umber velvet walnut xenon yarrow zinc`.split(/\s+/);

export const ORDER_PROTO = `syntax = "proto3";
message Order {
  message Customer { string id = 1; string name = 2; string email = 3; string phone = 4; }
  message Address { string street = 1; string city = 2; string postcode = 3; string country = 4; }
  message Payment { string method = 1; string reference = 2; string currency = 3; double total = 4; }
  message Item { string sku = 1; string name = 2; int32 quantity = 3; double price = 4; }
  string id = 1; string placedAt = 2; Customer customer = 3; Address shipTo = 4; Payment payment = 5;
  repeated Item items = 6; string note = 7;
}`;

/** An order of exactly 1 KiB of JSON. Its keys repeat from one to the next, and nearly all of its values are random. */
export function order(number: number): Message {
  const noise = createHash('shake256', { outputLength: 512 }).update(String(number)).digest();
  let at = 0;
  const next = (bytes: number): Buffer => {
    at += bytes;
    return noise.subarray(at - bytes, at);
  };
  const below = (most: number): number => next(4).readUInt32BE() % most;
  const uuid = (): string =>
    next(16)
      .toString('hex')
      .replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  const words = (count: number): string => [...next(count)].map((byte) => WORDS[byte % WORDS.length]).join(' ');
  const sentAt = 1.7e12 + number * 1000 + below(1000);
  const fields = {
    id: uuid(),
    placedAt: new Date(sentAt),
    customer: { id: uuid(), name: words(2), email: `${words(1)}${below(1e4)}@example.com`, phone: `+44${below(1e9)}` },
    shipTo: { street: `${below(300)} ${words(2)}`, city: words(1), postcode: String(below(1e5)), country: 'GB' },
    payment: { method: 'card', reference: uuid(), currency: 'GBP', total: below(1e5) / 100 },
    items: Array.from({ length: 5 }, () => ({
      sku: `sku-${below(1e6)}`,
      name: words(3),
      quantity: 1 + below(5),
      price: below(1e4) / 100,
    })),
    note: '',
  };
  fields.note = words(100).slice(0, BODY_BYTES - JSON.stringify(fields).length);
  const body = Buffer.from(JSON.stringify(fields));
  const headers: Header[] = [
    { name: 'region', type: 'STRING', value: 'EU' },
    { name: 'number', type: 'INT', value: String(number) },
  ];
  const properties = {
    messageId: `ID:${uuid()}`,
    correlationId: `order-${number}`,
    sentAt,
    durable: true,
    priority: 4,
  };
  return { envelope: { headers, brokerHeaders: [], bodyKind: 'TEXT', bodySize: body.length, ...properties }, body };
}

const SAMPLES = 500;
const sample = remember((number: number) => order(number));

/** One of a few orders, with its own number for an id, and the customers in turn. It is quick enough for a producer. */
export function orderOf(number: number, customers: number): Message {
  const { envelope, body } = sample(number % SAMPLES);
  const ids = [String(number), `customer-${number % customers}`];
  const json = body.toString().replace(/(?<="id":")[^"]*/g, () => String(ids.shift()));
  return { envelope: { ...envelope, bodySize: json.length }, body: Buffer.from(json) };
}
