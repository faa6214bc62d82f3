import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseSize } from '../../src/config/size.ts';

it.each([
  ['256KiB', 262_144],
  ['10MB', 10_000_000],
  ['1.5 gib', 1_610_612_736],
  ['1.1kB', 1100],
  ['12B', 12],
])('reads %j as %i bytes', (text, bytes) => {
  expect(parseSize(text)).toBe(bytes);
});

it.each(['', 'MB', '10M', '1,000', '1.5', '-1', '99999TiB', 1.5, Number.NaN])('refuses %j', (size) => {
  expect(() => parseSize(size)).toThrow(expect.objectContaining({ code: 'INVALID_INPUT' }));
});

it('reads any count of bytes exactly, as a number or as text', () => {
  fc.assert(
    fc.property(fc.maxSafeNat(), (bytes) => {
      expect([parseSize(bytes), parseSize(`${bytes} B`)]).toEqual([bytes, bytes]);
    }),
    { seed: 1 },
  );
});
