import fc from 'fast-check';
import { expect, test } from 'vitest';
import { filterFrom } from '../../src/message/filter/filter.ts';
import { keyPlanOf } from '../../src/message/filter/keys.ts';
import { matcherOf } from '../../src/message/filter/matcher.ts';
import { BYTES, bytesMessage } from '../decode/support.ts';
import { awkwardText } from './support.ts';

const SEEDED = { seed: 16, numRuns: 300 };
const verdict = (where, message, variables?) => matcherOf(filterFrom({ where, variables }))(message, {});
const of = (body, envelope?) => bytesMessage(typeof body === 'string' ? body : JSON.stringify(body), envelope);

const order = of(
  `{"total": 120.5, "count": 3, "id": 9007199254740993, "exact": 1234567890.123456789012, "note": null, "paid": true,
    "items": [{"sku": "MUG-1", "n": 2}, {"gift": true}], "mixed": [1, "a", null], "team": {"constructor": "x", "wins": 2}}`,
  {
    ...{ messageId: 'm', priority: 4, sentAt: Date.UTC(2026, 0, 1), durable: true },
    headers: [
      { name: 'region', type: 'STRING', value: 'EU' },
      { name: 'retry-count', type: 'INT', value: '2' },
      { name: 'urgent', type: 'BOOLEAN', value: 'false' },
    ],
    brokerHeaders: [{ name: 'x-death', type: 'LIST', value: '[{"count":3}]' }],
  },
);

test.each([
  "body.total > 100 && headers.region in ['EU', 'UK']",
  'body.count == 3 && body.count in [1, 3] && body.count * 2 == 6 && body.count % 2 == 1 && body.count / 2 == 1.5',
  '!(body.count in []) && "a" in body.mixed && null in body.mixed && "total" in body && -body.count < -2',
  'body.id == 9007199254740993 && body.id == "9007199254740993" && body.id in [9007199254740993]',
  'body.id > 9007199254740992 && body.exact > 100 && body.exact == 1234567890.123456789012',
  'body.exact > 1234567890.123456789011 && 1234567890.123456789013 > body.exact && body.exact == 1234567890.1234567890120',
  'body.id == 9007199254740993u && body.count != 9007199254740993 && body.items[0].sku != 9007199254740993',
  'body.items.exists(i, i.sku.matches(r"^MUG-\\d$")) && body.items.exists(i, i.gift) && size(body.items) == 2',
  'body.items.filter(it, has(it.n)).map(node, node.n * 2) == [4.0] && !body.items.all(i, has(i.sku))',
  'body.note == null && !has(body.other) && body.paid && body.team.wins == 2 && body.team.constructor == "x"',
  'headers["retry-count"] >= 2 && !headers.urgent && brokerHeaders["x-death"][0].count == 3',
  'messageId == "m" && priority < 5 && durable && !masked && subject == null && messageId != null && node == "primary"',
  'sentAt > timestamp("2025-12-31T00:00:00Z") && sentAt - capturedAt > duration("1h") && sentAt.getHours("UTC") == 0',
  'text.contains("MUG") && type(body.total) == double && (body.paid ? 1 : 2) == 1 // a comment',
  'body.other == 1 || body.paid',
  'mentions("mug-1") && mentions("eu") && mentions("RETRY-") && mentions(body.items[0].sku)',
  '{"a": 1}["a"] == 1 && b"a".size() == 1 && """a"b""".startsWith(\'a"\')',
])('%s matches', (where) => expect(verdict(where, order)).toBe('MATCH'));

test.each([
  'body.total > 1000',
  'mentions("x-death") || mentions(body.note)',
  'body.other == 1',
  'body.other != 1',
  '!(body.other.deeper > 1)',
  'subject != "x"',
  'headers.missing == "x"',
  'body.note > 1',
  'body.note',
  'body.note.startsWith("a") || !body.note || body.note.exists(x, x) || body.note.matches("a")',
  'body.items[5].sku == "x"',
  'body.items.sku == "x"',
  'body.count == "3"',
  'body.id == 9007199254740992',
])('%s does not', (where) => expect(verdict(where, order)).toBe('NO_MATCH'));

test('what cannot be decided is unsure, unless the rest decides', () => {
  const broken = bytesMessage(BYTES.gzip, { subject: 'a' });
  const wheres = [
    'body.a == 1',
    '!has(body.a)',
    'text.contains("a")',
    'body.a == 1 && subject == "b"',
    'body.a == 1 || subject == "a"',
  ];
  expect(wheres.map((where) => verdict(where, broken))).toEqual(['UNSURE', 'UNSURE', 'UNSURE', 'NO_MATCH', 'MATCH']);
  expect(verdict('body.a == 1', of('{"a":', { contentType: 'application/json' }))).toBe('UNSURE');
  expect(verdict('body.a == 1', of('plain text'))).toBe('NO_MATCH');
  expect(verdict('body.items > 1', order)).toBe('UNSURE');
  for (const undeclared of [of('<a>1</a>'), of('\x08\x01')]) {
    expect(verdict('body.a == 1', undeclared)).toBe('UNSURE');
    expect(matcherOf({ json: [{ path: 'a' }] })(undeclared, {})).toBe('UNSURE');
  }
});

test('in XML one element stands for a list of one, and numbers are text that can be ordered', () => {
  const xml = (...skus) =>
    of(`<o><total>120</total>${skus.map((sku) => `<item><sku>${sku}</sku></item>`).join('')}</o>`, {
      contentType: 'text/xml',
    });
  for (const message of [xml('a'), xml('b', 'a')]) {
    expect(verdict('body.o.total > 99 && body.o.item.exists(i, i.sku == "a")', message)).toBe('MATCH');
    for (const path of ['o.item[*].sku', 'o.item.sku'])
      expect(matcherOf({ json: [{ path, equals: 'a' }] })(message, {})).toBe('MATCH');
  }
  expect(verdict('body.o.item[0].sku == "a" && !brokerHeaders.exists(k, true)', xml('a'))).toBe('MATCH');
  expect(verdict('body.o.item.exists(i, i.sku == "c")', xml('b', 'a'))).toBe('NO_MATCH');
  for (const where of ['body.o.item.sku == "a"', 'has(body.o.item.sku)', 'body.o["item"] == "a"'])
    expect(verdict(where, xml('b', 'a')), where).toBe('UNSURE');
  const withAttribute = of('<id scheme="x">7</id>', { contentType: 'text/xml' });
  expect(verdict('body.id == "7"', withAttribute)).toBe('UNSURE');
  expect(matcherOf({ json: [{ path: 'id', equals: '7' }] })(withAttribute, {})).toBe('MATCH');
});

test('a variable is a value, whatever it spells', () => {
  fc.assert(
    fc.property(awkwardText, awkwardText, (name, wanted) => {
      const message = of({ name });
      expect(verdict('body.name == wanted', message, { wanted }) === 'MATCH').toBe(name === wanted);
      expect(verdict('body.name in it.all', message, { it: { all: [wanted] } }) === 'MATCH').toBe(name === wanted);
    }),
    SEEDED,
  );
  expect(verdict('body.items[0].sku.matches(start) && priority == four', order, { start: '^MUG', four: 4 })).toBe(
    'MATCH',
  );
});

test('any expression of comparisons and logic gives what JavaScript does', () => {
  const small = fc.integer({ min: -2, max: 2 });
  const { test: expression } = fc.letrec((tie) => ({
    number: fc.oneof(
      small.map((n) => [`${n}`, `(${n})`]),
      fc.constantFrom('a', 'b').map((key) => [`body.${key}`, `body.${key}`]),
      fc
        .tuple(fc.constantFrom('a', 'b'), fc.constantFrom('+', '-', '*'), small)
        .map(([key, op, n]) => Array(2).fill(`(body.${key} ${op} (${n}))`)),
    ),
    test: fc.oneof(
      { maxDepth: 3 },
      fc
        .tuple(tie('number'), fc.constantFrom('<', '<=', '==', '!=', '>', '>='), tie('number'))
        .map(([a, op, b]) => [0, 1].map((at) => `${a[at]} ${op} ${b[at]}`)),
      tie('number').map(([cel, js]) => [`${cel} in body.list`, `body.list.includes(${js})`]),
      tie('test').map(([cel, js]) => [
        `body.list.exists(x, x > 0 && (${cel}))`,
        `body.list.some((x) => x > 0 && (${js}))`,
      ]),
      tie('test').map((both) => both.map((each) => `!(${each})`)),
      fc
        .tuple(tie('test'), fc.constantFrom('&&', '||'), tie('test'))
        .map(([a, op, b]) => [0, 1].map((at) => `${a[at]} ${op} ${b[at]}`)),
    ),
  }));
  fc.assert(
    fc.property(
      expression,
      fc.record({ a: small, b: small, list: fc.array(small, { maxLength: 3 }) }),
      ([cel, js], body) => {
        expect(verdict(cel, of(body))).toBe(new Function('body', `return ${js}`)(body) ? 'MATCH' : 'NO_MATCH');
      },
    ),
    SEEDED,
  );
});

test('a pattern that would backtrack is answered, and a costly expression is given up', () => {
  expect(verdict('text.matches("^(a+)+$")', of(`${'a'.repeat(5000)}!`))).toBe('NO_MATCH');
  const large = of({ list: Array(20_000).fill(1), text: 'a'.repeat(100_000) });
  expect(verdict('body.list.exists(x, x == 2)', large)).toBe('NO_MATCH');
  for (const where of [
    'body.list.exists(x, body.list.exists(y, body.list.exists(z, x + y == z)))',
    'body.list.exists(x, body.text.contains("b"))',
    'body.list.exists(x, 2 in body.list)',
    'body.list.map(x, text + text).size() == 0',
    `[text]${'.map(t, t + t)'.repeat(30)}.size() == 0`,
    'body.text.matches("(a{1,900})b")',
    `body.text.contains("${'a'.repeat(1500)}b${'a'.repeat(1500)}")`,
  ]) {
    expect(verdict(where, large), where).toBe('UNSURE');
  }
});

test.each([
  ['body.total >', /character 13: /],
  ['body.total > 1 &&\n  bdy.x', /line 2, character 3: bdy is neither .* Did you mean body\?$/],
  ['region == "EU"', /character 1: region is neither .* headers.region/],
  ['headers.region = "EU"', /character 16/],
  ['true && frob(1)', /character 9: .*frob/],
  ['body.a.frob()', /character 1: .*frob/],
  ['priority == "high"', /character 1: no such overload/],
  ['priority + 1', /true or false/],
  ['text.matches("(?=a)")', /character 14: .*regexp/],
  ['text.matches(body.pattern)', /character 14: this must be text/],
  [`text.matches("${'.{1000}'.repeat(140)}")`, /character 14: the patterns repeat too much/],
  ['subject == "a" and true', /write && and \|\|/],
  ['it.counted(1) == 1', /character 1: /],
  ['body.list.join() == ""', /join is not offered/],
  [`${'('.repeat(200)}true${')'.repeat(200)}`, /maxDepth/],
])('%j is refused with its position', (where, message) => {
  expect(() => filterFrom({ where })).toThrow(
    expect.objectContaining({ code: 'INVALID_INPUT', field: 'filter.where', message: expect.stringMatching(message) }),
  );
});

test.each([
  [{ where: `"${'a'.repeat(4096)}" == text` }, 'LIMIT_EXCEEDED', 'where'],
  [{ where: 'true', variables: { a: 'a'.repeat(70_000) } }, 'LIMIT_EXCEEDED', 'variables'],
  [{ where: 'true', variables: { subject: 'a' } }, 'INVALID_INPUT', 'variables'],
  [{ where: 'true', variables: [1] }, 'INVALID_INPUT', 'variables'],
  [{ where: 'true', variables: { a: [2 ** 53] } }, 'INVALID_INPUT', 'variables'],
  [
    { where: 'true', variables: JSON.parse(`{"a":${'['.repeat(2e4)}${']'.repeat(2e4)}}`) },
    'INVALID_INPUT',
    'variables',
  ],
  [{ variables: { a: 1 } }, 'INVALID_INPUT', 'variables'],
])('bad filter %# is refused', (filter, code, field) => {
  expect(() => filterFrom(filter)).toThrow(expect.objectContaining({ code, field: `filter.${field}` }));
});

test('any text is refused or gives a verdict', () => {
  const words = [
    'body',
    '.a',
    '[',
    ']',
    '(',
    ')',
    '1',
    '"a"',
    '==',
    '>',
    '&&',
    '!',
    ' in ',
    ',',
    '.exists(x,',
    'x',
    '?',
    ':',
    '-',
    'has(',
    'null',
    '{',
    '}',
    'matches(',
    '.',
  ];
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...words), minLength: 1, maxLength: 7 }), (where) => {
      let outcome: string;
      try {
        outcome = verdict(where, order);
      } catch (error) {
        outcome = error.code;
      }
      expect(['MATCH', 'NO_MATCH', 'UNSURE', 'INVALID_INPUT']).toContain(outcome);
    }),
    { ...SEEDED, numRuns: 3000 },
  );
});

test('a view takes mentions for a condition on the message, and not on its caller', () => {
  const { ofMessage, ofCaller } = keyPlanOf("mentions('eu') && claims.team == 'ops'");
  const keys = ofMessage({ message: order, spec: {} });
  expect([keys, keys.length]).toEqual([ofCaller({ claims: { team: 'ops' } }), 1]);
});
