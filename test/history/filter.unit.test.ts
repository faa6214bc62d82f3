import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { filterFrom } from '../../src/message/filter/filter.ts';
import { matcherOf } from '../../src/message/filter/matcher.ts';
import { parsePath, spellPath } from '../../src/message/json-path.ts';
import { textMessage } from '../support/logs.ts';
import { awkwardText, cut, encodedMessage } from './support.ts';

const SEEDED = { seed: 5, numRuns: 150 };
const verdict = (input, message) => matcherOf(filterFrom(input) ?? {})({ capturedAt: new Date(1000), ...message }, {});
const at = (path, equals?) => ({ json: [{ path, equals }] });
const refusal = (code, field) => expect.objectContaining({ code, field });

describe('paths', () => {
  test.each([
    ['order.items[0].sku', ['order', 'items', '0', 'sku']],
    ['$.items.0', ['items', '0']],
    ['items[*]["a.b"]', ['items', null, 'a.b']],
    ['$ref', ['$ref']],
    ['$', []],
  ])('%s is read', (path, steps) => expect(parsePath(path)).toEqual(steps));

  test.each(['', 'a..b', 'a.', '.a', 'a[', 'a[-1]', 'a[01]', "a['b']", 'a.*', 'a b', '["\\x"]', 'a[0]b'])(
    '%j is refused',
    (path) => expect(() => filterFrom(at(path))).toThrow(refusal('INVALID_INPUT', 'filter.json.0.path')),
  );

  test('any keys have a spelling that reads back', () => {
    const steps = fc.array(fc.option(awkwardText), { maxLength: 6 });
    fc.assert(
      fc.property(steps, (each) => void expect(parsePath(spellPath(each))).toEqual(each)),
      SEEDED,
    );
  });
});

describe('the canonical form', () => {
  test('is pinned, since subscriptions store it', () => {
    const filter = filterFrom({
      json: [
        { path: '$.b.0["c"]', equals: '1' },
        { path: 'a', equals: null },
        { path: 'b[0].c', equals: '1' },
      ],
      headers: [{ equals: '', name: 'z' }, { name: 'y' }],
      messageId: null,
      capturedFrom: new Date(5),
    });
    expect(JSON.stringify(filter)).toBe(
      '{"capturedFrom":5,"headers":[{"name":"y"},{"name":"z","equals":""}],"json":[{"path":"a"},{"path":"b[0].c","equals":"1"}]}',
    );
    expect(filterFrom({ headers: [], bodyContains: '', json: null })).toBeNull();
  });

  test.each([
    [{ bodyContains: 'x'.repeat(1025) }, 'LIMIT_EXCEEDED', 'filter.bodyContains'],
    [{ headers: Array(17).fill({ name: 'a' }) }, 'LIMIT_EXCEEDED', 'filter.headers'],
    [at(Array(33).fill('a').join('.')), 'LIMIT_EXCEEDED', 'filter.json.0.path'],
    [{ bodyContains: '\ud800' }, 'INVALID_INPUT', 'filter.bodyContains'],
    [{ capturedFrom: new Date(2), capturedBefore: new Date(1) }, 'INVALID_INPUT', 'filter.capturedBefore'],
  ])('bad filter %# is refused with its field', (input, code, field) =>
    expect(() => filterFrom(input)).toThrow(refusal(code, field)),
  );
});

describe('matching', () => {
  const order = textMessage(
    '\uFEFF {"order": {"id": 4471, "big": 9007199254740993, "price": 1.50, "note": null, "a.b": "\\u00e9"}, "items": [{"sku": "x"}, {"sku": "y"}], "d": 1, "d": 2}',
    { messageId: 'm', correlationId: 'c', headers: [{ name: 'n', value: '7' }], brokerHeaders: [{ name: 'b' }] },
  );

  test.each([
    at('order.id', '4471'),
    at('order.big', '9007199254740993'),
    at('order.price', '1.50'),
    at('order.price', '1.5'),
    at('order.note', 'null'),
    at('order["a.b"]', 'é'),
    at('items[1].sku', 'y'),
    at('items[*].sku', 'y'),
    at('d', '2'),
    at('order'),
    { messageId: 'm', correlationId: 'c', headers: [{ name: 'n', equals: '7' }, { name: 'b' }], bodyContains: 'sku' },
    { capturedFrom: new Date(1000), capturedBefore: new Date(1001) },
  ])('%j matches', (input) => expect(verdict(input, order)).toBe('MATCH'));

  test.each([
    at('order.id', '447'),
    at('order.big', '9007199254740992'),
    at('order.price', '1'),
    at('order.a.b'),
    at('items[2]'),
    at('items.length'),
    at('constructor'),
    at('order.__proto__'),
    at('d', '1'),
    { messageId: 'c' },
    { messageId: 'm', bodyContains: 'SKU' },
    { headers: [{ name: 'n', equals: '8' }] },
    { capturedBefore: new Date(1000) },
    { capturedFrom: new Date(1001) },
  ])('%j does not', (input) => expect(verdict(input, order)).toBe('NO_MATCH'));

  test('maps and lists are searched by their values, and text that is not JSON has no paths', () => {
    const map = encodedMessage({ order: { id: 4471 } });
    expect(verdict({ ...at('order.id', '4471'), bodyContains: '447' }, map)).toBe('MATCH');
    expect(verdict(at('[1]', 'true'), encodedMessage(['a', true]))).toBe('MATCH');
    expect(verdict(at('order.id', '4471'), cut(map, 12))).toBe('UNSURE');
    expect(verdict(at('a', '1'), textMessage('{"a": 1, oops}'))).toBe('NO_MATCH');
  });

  test('a cut body is decided by what was kept, where that is enough', () => {
    const message = cut(textMessage('{"id": 7, "total": 1234, "tail": "x"}'), 21);
    const inputs = [at('id', '7'), at('id', '8'), at('total', '12'), at('tail'), { bodyContains: 'tail' }];
    expect(inputs.map((input) => verdict(input, message))).toEqual(['MATCH', 'NO_MATCH', 'UNSURE', 'UNSURE', 'UNSURE']);
    expect(verdict({ bodyContains: 'tail', messageId: 'other' }, message)).toBe('NO_MATCH');
  });

  function* leaves(value, steps = []) {
    if (typeof value !== 'object' || value === null) yield [steps, String(value)];
    else for (const [key, item] of Object.entries(value)) yield* leaves(item, [...steps, key]);
  }

  test('every value that JSON.parse sees is found, and no cut turns it into a refusal or another value into a match', () => {
    const documents = fc.array(fc.jsonValue({ maxDepth: 3, stringUnit: awkwardText }), { minLength: 1, maxLength: 3 });
    fc.assert(
      fc.property(documents, fc.nat(2), fc.nat(), (document, indent, length) => {
        const text = JSON.stringify(document, null, indent);
        const whole = textMessage(text);
        const part = cut(whole, length % whole.body.length);
        for (const [steps, value] of leaves(JSON.parse(text))) {
          const [right, wrong] = [at(spellPath(steps), value), at(spellPath(steps), `${value}x`)];
          expect([verdict(right, whole), verdict(wrong, whole)]).toEqual(['MATCH', 'NO_MATCH']);
          expect(verdict(right, part)).not.toBe('NO_MATCH');
          expect(verdict(wrong, part)).not.toBe('MATCH');
        }
      }),
      SEEDED,
    );
  });

  test('any text gets a verdict', () => {
    const junk = fc.string({ unit: fc.constantFrom('{', '}', '[', ']', '"a"', '"', ':', ',', '\\', '1', ' ') });
    fc.assert(
      fc.property(junk, fc.constantFrom('a', '[*].a', '[1][0]'), (text, path) => {
        expect(verdict(at(path, 'x'), textMessage(text))).toBe('NO_MATCH');
        expect(verdict(at(path, 'x'), cut(textMessage(text), 99))).not.toBe('MATCH');
      }),
      SEEDED,
    );
  });
});
