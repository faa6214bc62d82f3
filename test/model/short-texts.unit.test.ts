import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shortText } from '../../src/message/short-texts.ts';

test('a short text is its bytes, whatever was read before it; anything else is left to the caller', () => {
  const texts = fc.oneof(
    // "Aa" and "BB" have the same hash, so these take each other's slot.
    fc.array(fc.constantFrom('Aa', 'BB'), { maxLength: 34 }).map((pairs) => pairs.join('')),
    fc.string({ unit: 'binary-ascii', maxLength: 70, size: 'max' }),
    fc.string({ unit: 'binary' }),
  );
  const property = fc.property(fc.array(texts, { minLength: 1 }), (all) => {
    const bytes = Buffer.from(all.join(''));
    let start = 0;
    for (const text of all) {
      const size = Buffer.byteLength(text);
      expect(shortText(bytes, start, start + size)).toBe(size === text.length && size <= 64 ? text : null);
      start += size;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
