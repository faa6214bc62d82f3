import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchesAddress } from '../../src/access/address-pattern.ts';
import { STOCK_WILDCARDS } from '../../src/model/wildcards.ts';
import { keyIn, sortedAfter } from '../../src/queues/listing/order.ts';
import { indexByMatch } from '../../src/vendors/artemis/inventory/address-index.ts';

const counts = fc.oneof(fc.bigInt(0n, 2n), fc.bigInt(2n ** 63n - 3n, 2n ** 63n - 1n));
const row = fc.record({ name: fc.string({ unit: 'binary' }), counters: fc.record({ held: counts }) });
const rows = fc.uniqueArray(row, { selector: ({ name }) => name, minLength: 1 });
const order = fc.record({
  list: fc.constantFrom('queues', 'addresses'),
  counter: fc.constantFrom(null, 'held'),
  isDescending: fc.boolean(),
});

test('a key leads to exactly the rows after its own, even when that row and all before it are gone', () => {
  const property = fc.property(rows, order, (rows, order) => {
    const sorted = sortedAfter(order, rows, undefined);
    for (const [index, row] of sorted.entries()) {
      const rest = sorted.slice(index + 1);
      expect(sortedAfter(order, rows, keyIn(order, row))).toEqual(rest);
      expect(sortedAfter(order, rest.toReversed(), keyIn(order, row))).toEqual(rest);
    }
  });
  fc.assert(property, { seed: 1 });
});

test('counters sort as 64-bit numbers, and descending is the exact reverse', () => {
  const property = fc.property(rows, (rows) => {
    const sorted = (isDescending) => sortedAfter({ list: 'queues', counter: 'held', isDescending }, rows, undefined);
    const held = ({ counters }) => counters.held;
    expect(sorted(false).map(held)).toEqual([...BigInt64Array.from(rows.map(held)).sort()]);
    expect(sorted(true)).toEqual(sorted(false).toReversed());
  });
  fc.assert(property, { seed: 1 });
});

test("another order's key, or any other text, is refused", () => {
  const property = fc.property(row, order, order, fc.oneof(fc.string(), fc.json()), (row, one, other, junk) => {
    fc.pre(JSON.stringify(one) !== JSON.stringify(other));
    for (const key of [keyIn(other, row), junk]) {
      expect(() => sortedAfter(one, [row], key)).toThrow(expect.objectContaining({ code: 'INVALID_CURSOR' }));
    }
  });
  fc.assert(property, { seed: 1 });
});

test('the index of matches finds what trying each would', () => {
  const name = fc.array(fc.constantFrom('a', 'b', '*', '#', 'a*'), { minLength: 1, maxLength: 3 });
  const dotted = name.map((words) => words.join('.'));
  const property = fc.property(fc.uniqueArray(dotted), dotted, (matches, address) => {
    const found = indexByMatch(matches, (match) => [match], STOCK_WILDCARDS)(address);
    expect(found.toSorted()).toEqual(matches.filter((match) => matchesAddress(match, address)).sort());
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
