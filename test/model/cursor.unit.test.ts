import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeCursor, encodeCursor } from '../../src/store/log/cursor.ts';

const tapId = fc.stringMatching(/^[0-9a-z]{10}$/);
const position = fc
  .tuple(fc.nat(), fc.integer({ min: 0, max: 2 ** 48 }))
  .map(([gaps, messages]) => ({ sequence: messages + gaps, messages }));
const invalid = expect.objectContaining({ code: 'INVALID_CURSOR' });

test('a version 1 cursor keeps its spelling', () => {
  expect(decodeCursor({ id: '0123456789' }, 'MTowMTIzNDU2Nzg5OjQyOjQw')).toEqual({ sequence: 42, messages: 40 });
  expect(encodeCursor({ id: '0123456789' }, { sequence: 42, messages: 40 })).toBe('MTowMTIzNDU2Nzg5OjQyOjQw');
});

test('a cursor gives its position back to its own tap alone', () => {
  fc.assert(
    fc.property(tapId, tapId, position, (own, other, place) => {
      const cursor = encodeCursor({ id: own }, place);
      expect(decodeCursor({ id: own }, cursor)).toEqual(place);
      if (other !== own) expect(() => decodeCursor({ id: other }, cursor)).toThrow(invalid);
    }),
    { seed: 1 },
  );
});

test('other text, or a cursor with stray characters, is refused', () => {
  fc.assert(
    fc.property(
      tapId,
      position,
      fc.string({ unit: 'binary' }),
      fc.constantFrom(' ', '=', '\n', '!'),
      (id, place, text, stray) => {
        expect(() => decodeCursor({ id }, text)).toThrow(invalid);
        expect(() => decodeCursor({ id }, encodeCursor({ id }, place) + stray)).toThrow(invalid);
      },
    ),
    { seed: 1 },
  );
});
