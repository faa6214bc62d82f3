import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchesAddress } from '../../src/access/address-pattern.ts';

function byDefinition([part, ...parts], words) {
  if (part === undefined) return words.length === 0;
  if (part === '#')
    return byDefinition(parts, words) || (words.length > 0 && byDefinition([part, ...parts], words.slice(1)));
  return words.length > 0 && (part === '*' || part === words[0]) && byDefinition(parts, words.slice(1));
}

test('`*` is one word and `#` any number of them', () => {
  const list = (...words) => fc.array(fc.constantFrom(...words), { minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(list('a', 'b', '*', '#'), list('a', 'b', ''), (pattern, words) => {
      expect(matchesAddress(pattern.join('.'), words.join('.'))).toBe(byDefinition(pattern, words));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
