import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseQuery } from '../../dashboard/src/tail/query.ts';
import { filterFrom } from '../../src/message/filter/filter.ts';
import { matcherOf } from '../../src/message/filter/matcher.ts';
import { bytesMessage } from '../decode/support.ts';

const SEEDED = { seed: 4, numRuns: 200 };
const verdict = (input: string, message) => matcherOf(filterFrom(parseQuery(input).filter))(message, {});
const header = (name: string, value: string) => ({ name, type: 'STRING', value });

const order = bytesMessage(
  `{"to": "PAYMENTS", "note": "black and white", "order": {"id": 777, "ref": "007", "long": 9007199254740993},
    "total": 120.5, "items": [{"sku": "MUG-1"}, {"sku": "PEN"}], "paid": true, "priority": "high", "a.b": 1}`,
  { correlationId: 'ORD-1', subject: 'Placed', priority: 4, headers: [header('region', 'EU'), header('x-try', '2')] },
);

test.each([
  ...['payments', 'PAYMENTS ', 'ord-1 placed', '"black and white"', '"id": 777', 'payments or refunds'],
  ...["region = 'EU'", 'region=EU', 'region == "EU"', 'region <> US', "region = 'US' OR region = 'EU'", 'x-try >= 2'],
  ...['order.id==777', "order.id = '777'", '$.order.id = 777', 'order.ref = 007', 'order.long = 9007199254740993'],
  ...['total > 100 and paid = true payments', 'total>100&&region=EU', 'items[*].sku = PEN', 'items.0.sku = MUG-1'],
  ...['body.total > 60 * 2', '!masked && priority < 5', '(priority == 4)'],
  ...['correlationId = ORD-1', 'subject = Placed', 'priority = 4', 'priority = high', 'body["a.b"] = 1'],
  ...['body.total > body.order.id - 700', "headers.region in ['EU', 'UK']", 'has(body.paid)', 'messageId == null'],
  ...["body.items.exists(i, i.sku == 'PEN')", '!(priority > 5)', 'priority + 1 == 5', 'body.total < body.order.id'],
])('%s finds the order', (input) => expect(verdict(input, order)).toBe('MATCH'));

test.each([
  ...['refunds', 'payments refunds', '"white and black"', 'region = US', 'region != EU', 'missing != 1'],
  ...['order.id = 77', 'order.ref = 7', 'order.long = 9007199254740992', 'total.deeper = 1', 'to.deeper = 1'],
  ...['correlationId = ORD', 'headers.total = 120.5', 'total > 200 and region = EU or paid = false'],
])('%s does not', (input) => expect(verdict(input, order)).toBe('NO_MATCH'));

test('a comparison finds a value in XML and a header beside any body, and passes over plain text', () => {
  const xml = bytesMessage('<order><id>777</id></order>', { contentType: 'application/xml' });
  const binary = bytesMessage(Buffer.from([0xff]), { headers: [header('region', 'EU')] });
  expect([
    verdict('order.id==777', xml),
    verdict('region = EU', binary),
    verdict('id = 1', binary),
    verdict('id = 1', bytesMessage('plain')),
  ]).toEqual(['MATCH', 'MATCH', 'UNSURE', 'NO_MATCH']);
});

test('it says how it read the input, and uses the index only for an id that every match has', () => {
  expect(parseQuery(" pay region = 'EU' or body.total > 5").meaning).toBe(
    'it mentions "pay" in any case and the header or body field region is "EU", or body.total is over 5',
  );
  expect(parseQuery('messageId = 7 pay').filter.messageId).toBe('7');
  expect(parseQuery('messageId = 7 or pay').filter.messageId).toBeUndefined();
  expect(parseQuery(' \t')).toBeUndefined();
  expect(() => verdict('region =', order)).toThrow('cannot be read at character');
});

test('any quoted value finds itself, as a phrase, a header and a field', () => {
  const values = fc.string({ unit: fc.oneof(fc.constantFrom(...'"\'\\ =|&()\n1.-'), fc.string({ unit: 'binary' })) });
  fc.assert(
    fc.property(values, fc.constantFrom('"', "'"), (value, mark) => {
      const quoted = mark + value.replace(/['"\\]/g, '\\$&') + mark;
      const message = bytesMessage(JSON.stringify({ a: { b: value } }), { headers: [header('h', value)] });
      expect(verdict(`${quoted} h = ${quoted} and a.b==${quoted}`, message)).toBe('MATCH');
      expect(verdict(`h != ${quoted} or a.b <> ${quoted}`, message)).toBe('NO_MATCH');
    }),
    SEEDED,
  );
});

test('any input goes on as it was typed, or becomes an expression that the gateway takes', () => {
  const pieces =
    'a é 1 -0 1e9 body headers durable priority messageId text null and or && || = != > . [0] [*] $ " \' \\ ( )';
  const piece = fc.constantFrom(' ', ' ', ...pieces.split(' '), '9'.repeat(25), ' a=', ' a.b>');
  fc.assert(
    fc.property(fc.string({ unit: piece, minLength: 1 }), (input) => {
      const filter = parseQuery(input)?.filter;
      expect(filter === undefined).toBe(input.trim() === '');
      if (filter && filter.where !== input.trim()) expect(filterFrom(filter).where).toBe(filter.where);
    }),
    { ...SEEDED, numRuns: 1000 },
  );
});
