import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  amountOf,
  BYTES,
  COUNT,
  listOf,
  MILLISECONDS,
  millisecondsOf,
  rateOf,
  spellAmount,
  spellList,
} from '../../dashboard/src/taps/spelling.ts';
import { formatDuration } from '../../src/model/duration.ts';

const SEEDED = { seed: 7, numRuns: 500 };

test.each([
  ['eu.#, us.#,', ['eu.#', 'us.#']],
  [' a \n\n b ,, ', ['a', 'b']],
  ['"", a["x,y"].b', ['', 'a["x,y"].b']],
])('%j lists %j', (text, entries) => expect(listOf(text)).toEqual(entries));

test('a list reads back as it was spelt', () => {
  const entry = fc.string({ unit: fc.constantFrom(...'a",\\ \n\r\u2028[]'), maxLength: 6 });
  const property = fc.property(fc.array(entry), fc.constantFrom('\n', ', '), (entries, separator) => {
    expect(listOf(spellList(entries, separator))).toEqual(entries);
  });
  fc.assert(property, SEEDED);
});

test('an amount reads back as it was spelt, here or by the gateway', () => {
  const amounts = fc.tuple(fc.integer({ min: 1, max: 99_999 }), fc.constantFrom(1, 1000, 1024, 3_600_000, 2 ** 30));
  const property = fc.property(amounts, ([times, unit]) => {
    const amount = times * unit;
    for (const units of [COUNT, BYTES, MILLISECONDS]) expect(amountOf(spellAmount(amount, units), units)).toBe(amount);
    expect(millisecondsOf(formatDuration(amount))).toBe(amount);
  });
  fc.assert(property, SEEDED);
});

test.each([
  [' 10,000 ', COUNT, 10_000],
  ['1.5gib', BYTES, 1.5 * 2 ** 30],
  ['2048 B', BYTES, 2048],
  ['2048', BYTES, undefined],
  ['100.000', COUNT, undefined],
  ['1h 30m', MILLISECONDS, 5_400_000],
  ['10 000', COUNT, undefined],
  ['1,5 GiB', BYTES, undefined],
  ['1M', MILLISECONDS, undefined],
  ['7', MILLISECONDS, undefined],
  ['', COUNT, undefined],
])('%j is read as meant, or not at all', (text, units, amount) => expect(amountOf(text, units)).toBe(amount));

test('a rate is read as meant, or not at all', () => {
  expect(['0.5', ' 1,000 '].map(rateOf)).toEqual([0.5, 1000]);
  for (const text of ['0,5', '0,500', '10/s', '1.2.3', '0', '']) expect(rateOf(text), text).toBeUndefined();
});
