import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatDuration, parseDuration } from '../../src/model/duration.ts';

it.each([
  ['PT90S', 90_000],
  ['P7D', 604_800_000],
  ['P1W', 604_800_000],
  ['P1DT2H', 93_600_000],
  ['PT0.5S', 500],
  ['pt0,5s', 500],
  ['PT10M', 600_000],
  ['500ms', 500],
  ['10m', 600_000],
  ['1m5ms', 60_005],
  ['1h30m', 5_400_000],
  [' 1h 30m ', 5_400_000],
  ['1.5h', 5_400_000],
  ['7d', 604_800_000],
  ['0s', 0],
])('reads %j as %i ms', (text, milliseconds) => {
  expect(parseDuration(text)).toBe(milliseconds);
});

it.each([
  ...['P1M', 'P1Y', 'P1Y2DT3H', '1M', '2y', '3 months'].map((text) => [text, 'Months and years']),
  ...['', '10', 'P', 'PT', 'P1DT', '-5s', '30m1h', '1,000s', '1e3s', 'soon'].map((text) => [
    text,
    'Expected a duration',
  ]),
  ['0.1ms', 'shorter than a millisecond'],
  ['999999999999d', 'too long'],
])('refuses %j', (text, words) => {
  expect(() => parseDuration(text)).toThrow(
    expect.objectContaining({ code: 'INVALID_INPUT', message: expect.stringContaining(words) }),
  );
});

it('writes ISO 8601 in the largest units up to days', () => {
  expect([0, 500, 90_000, 86_400_000, 93_600_001].map(formatDuration)).toEqual([
    'PT0S',
    'PT0.5S',
    'PT1M30S',
    'P1D',
    'P1DT2H0.001S',
  ]);
});

it('reads back whatever it writes', () => {
  fc.assert(
    fc.property(fc.oneof(fc.nat(), fc.maxSafeNat()), (milliseconds) => {
      expect(parseDuration(formatDuration(milliseconds))).toBe(milliseconds);
    }),
    { seed: 1, numRuns: 500 },
  );
});
