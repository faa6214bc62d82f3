import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FIELDS } from '../../dashboard/src/tail/cel.ts';
import { parseQuery } from '../../dashboard/src/tail/query.ts';
import { FIELD_TYPES } from '../../src/message/filter/evaluation.ts';
import { filterFrom } from '../../src/message/filter/filter.ts';
import { matcherOf } from '../../src/message/filter/matcher.ts';
import { bytesMessage } from '../decode/support.ts';

const SEEDED = { seed: 4, numRuns: 200 };
const verdict = (input: string, message, roots = []) =>
  matcherOf(filterFrom(parseQuery(input, roots).filter))(message, { queue: 'orders' });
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
  ...[
    'priority != low',
    'total != 7',
    'order.id != 7',
    'items.0.sku != PEN',
    'items[*].sku != CUP',
    'address = orders',
  ],
  ...['(region = EU or region = US) and total > 100', '(refunds or payments) placed', '((region=US)or(paid=true))'],
  ...['refunds or body.items.exists(i, i.sku == "PEN" || false)', 'has(body.paid) and region = EU', 'placed !masked'],
  ...['not region = US', 'NOT refunds', 'payments not total > 200', 'not not payments', 'not refunds payments'],
  ...['!(region = US)', 'not (region = US or refunds)', 'not (region = EU and refunds)', 'not has(body.coupon)'],
  ...['priority == "high"', 'not messageId == null or placed', '"and" or ")"'],
])('%s finds the order', (input) => expect(verdict(input, order)).toBe('MATCH'));

test.each([
  ...['refunds', 'payments refunds', '"white and black"', 'region = US', 'region != EU', 'missing != 1'],
  ...['order.id = 77', 'order.ref = 7', 'order.long = 9007199254740992', 'total.deeper = 1', 'to.deeper = 1'],
  ...['correlationId = ORD', 'headers.total = 120.5', 'total > 200 and region = EU or paid = false'],
  ...['priority != high', 'priority != "high"', 'priority <> 4', 'items[*].sku != PEN', 'not priority = high'],
  ...['(region = EU or region = US) and total > 200', 'not region = EU', 'not missing = 1', 'not total > 100'],
  ...[
    'not (region = US or payments)',
    'not payments',
    'refunds and priority == 4 or masked',
    'not correlationId = ORD-1',
  ],
])('%s does not', (input) => expect(verdict(input, order)).toBe('NO_MATCH'));

test.each([
  'plain',
  '7',
  'null',
  '[1]',
  '{}',
  '{"a":1}',
  '{"a":[]}',
  '{"a":{"b":"US"}}',
  '{"a":{"0":1},"constructor":1}',
])('a header is not a value beside the body %s, which lacks that value', (body) => {
  const message = bytesMessage(body, { headers: [header('a.b', 'US'), header('a.0', 'US')] });
  expect(verdict('a.b != EU and a.0 != EU', message)).toBe('MATCH');
});

test('it knows every name that the gateway does', () => {
  const names = (...types: string[]) => Object.keys(FIELD_TYPES).filter((name) => types.includes(FIELD_TYPES[name]));
  expect([...Object.values(FIELDS).flat(), 'origin'].sort()).toEqual(Object.keys(FIELD_TYPES).sort());
  expect([FIELDS.texts, FIELDS.numbers, FIELDS.flags].map((each) => each.toSorted())).toEqual(
    ['string', 'int', 'bool'].map((type) => names(type).sort()),
  );
});

test.each([
  ...['body', ...FIELDS.texts, ...FIELDS.numbers, ...FIELDS.flags, ...FIELDS.times].map((name) => `${name} != null`),
  ...FIELDS.texts.map((name) => `${name} == "orders"`),
  ...FIELDS.flags,
  ...['capturedAt > sentAt', 'body.total == 1.2e2', 'messageId != correlationId', 'priority>4', '4<priority'],
  ...['priority%2==0', "'region' in headers", 'body.id == 777', 'body.n > -1', String.raw`text == "a\nb"`],
  ...['durable && priority > 4 ? masked : true', 'has(body.a) || false', '!(durable || masked) && !durable'],
  ...['(body.a + 1) * 2 > 3', '(body.a+1)*2>3', 'subject.lowerAscii()=="a"', "headers['retry-count'] >= 2"],
  ...["capturedAt - sentAt > duration('5s')", "subject.matches('(?i)^a or b')", '( durable )', 'body.a == 0x1F'],
])('%s is CEL, and goes on as it was typed', (where) => {
  expect(filterFrom({ where }).where).toBe(where);
  expect(parseQuery(where)).toMatchObject({ filter: { where }, meaning: `the CEL expression ${where} holds` });
});

test('what only looks like CEL is text', () => {
  const message = bytesMessage(`{"day": "2026-12-31", "note": "don't, won't <subject> text/plain :) error in body"}`, {
    contentType: 'text/plain',
  });
  const inputs = [
    'body.day == 2026-12-31',
    'contentType == text/plain',
    "won't don't",
    '<subject>',
    'error in body :)',
  ];
  expect(inputs.filter((input) => verdict(input, message) !== 'MATCH')).toEqual([]);
});

test("a queue's messages have an origin, beside any header or field of that name", () => {
  const dead = {
    ...bytesMessage('{"origin": "DE", "cors": "cross-origin"}', {
      headers: [header('region', 'EU'), header('x-origin', 'web')],
    }),
    origin: { queue: 'orders', reason: 'rejected' },
  };
  const inputs = [
    ...['origin.queue = orders', 'origin.reason == rejected', 'origin.queue == "orders" and region = EU'],
    ...[
      'x-origin = web',
      'origin = DE',
      'origin == "DE"',
      'cross-origin',
      'has(origin.queue)',
      'origin.queue != bills',
    ],
  ];
  expect(inputs.filter((input) => verdict(input, dead, ['origin']) !== 'MATCH')).toEqual([]);
  expect(verdict('origin.queue = orders', dead)).toBe('NO_MATCH');
});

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
  expect(parseQuery(" pay region = 'EU' or $.total > 5").meaning).toBe(
    'it mentions "pay" in any case and the header or body field region is "EU", or $.total is over 5',
  );
  expect(parseQuery('messageId = 7 pay').filter.messageId).toBe('7');
  expect(parseQuery('messageId = 7 or pay').filter.messageId).toBeUndefined();
  expect(parseQuery('messageId == "7" && durable').filter.messageId).toBe('7');
  for (const input of ['not messageId = 7', '!(messageId == "7")', 'messageId == "7" && durable ? true : masked'])
    expect(parseQuery(input).filter.messageId).toBeUndefined();
  expect(parseQuery('durable not (body.a = 1 and body.b > x)').meaning).toBe(
    'the CEL expression durable holds and (body.a is not 1, or body.b is not over "x")',
  );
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

test('any input has CEL of its own, or becomes an expression that the gateway takes', () => {
  const pieces =
    'a é 1 -0 1e9 body headers durable priority messageId text null and or not && || = != > . [0] [*] $ " \' \\ ( )';
  const piece = fc.constantFrom(' ', ' ', ...pieces.split(' '), '9'.repeat(25), ' a=', ' a.b>');
  fc.assert(
    fc.property(fc.string({ unit: piece, minLength: 1 }), (input) => {
      const { filter, meaning } = parseQuery(input) ?? {};
      expect(filter === undefined).toBe(input.trim() === '');
      if (filter && !meaning.includes('the CEL expression')) expect(filterFrom(filter).where).toBe(filter.where);
    }),
    { ...SEEDED, numRuns: 1000 },
  );
});
