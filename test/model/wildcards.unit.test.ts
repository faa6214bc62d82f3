import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchesAddress } from '../../src/access/address-pattern.ts';
import { fromStock, toStock } from '../../src/model/wildcards.ts';
import { suggestAddress } from '../../src/vendors/artemis/suggest-address.ts';

const character = fc.constantFrom(...'.*#/+>:');
const syntax = fc
  .uniqueArray(character, { minLength: 3, maxLength: 3 })
  .map(([delimiter, singleWord, anyWords]) => ({ delimiter, singleWord, anyWords }));

test('a text in any syntax has one stock spelling, which leads back to it', () => {
  const text = fc.string({ unit: fc.oneof(character, fc.constantFrom('a', '😀', '\n')) });
  fc.assert(
    fc.property(syntax, text, (wildcards, given) => {
      expect(fromStock(toStock(given, wildcards), wildcards)).toBe(given);
    }),
    { seed: 19 },
  );
});

test("in any syntax, only that syntax's characters are wildcards and delimiters", () => {
  fc.assert(
    fc.property(syntax, character, (wildcards, other) => {
      const { delimiter, singleWord, anyWords } = wildcards;
      fc.pre(!Object.values(wildcards).includes(other));
      const matches = (pattern, address) => matchesAddress(pattern.join(delimiter), address.join(delimiter), wildcards);
      expect(matches(['a', singleWord], ['a', `b${other}c`])).toBe(true);
      expect(matches(['a', singleWord], ['a', 'b', 'c'])).toBe(false);
      expect(matches(['a', anyWords], ['a', 'b', 'c'])).toBe(true);
      expect(matches(['a', other], ['a', 'b'])).toBe(false);
    }),
    { seed: 19 },
  );
});

test.each([
  ['jms.queue.ORDERS', 'ORDERS'],
  ['jms.queue.eu.ORDERS', 'eu.ORDERS'],
  ['plant/line1/temp', 'plant.line1.temp'],
  ['orders', 'ORDERS'],
  ['PAYMNTS', 'PAYMENTS'],
  ['INVOICES', null],
  ['DLX', null],
  ['notifications.activemq.management', null],
])('for the missing address %s, the suggestion is %s', (missing, meant) => {
  const addresses = [
    'DLQ',
    'ORDERS',
    'eu.ORDERS',
    'PAYMENTS',
    'plant.line2.temp',
    'plant.line1.temp',
    'activemq.management',
  ];
  expect(suggestAddress(missing, addresses)).toBe(meant);
});
