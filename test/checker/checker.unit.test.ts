import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { checkHistory, checkProduction, checkTap } from './checker.ts';

const ALWAYS = [{ from: 0, to: Infinity }];
const SEEDED = { seed: 1, numRuns: 500 };

/** Number n is sent from 10n to 10n + 1. */
const sendsTo = (last, outcomes = {}) =>
  Array.from({ length: last }, (_, index) => index + 1).map((number) => ({
    number,
    from: number * 10,
    to: number * 10 + 1,
    outcome: outcomes[number] ?? 'confirmed',
  }));
const copy = (number, possibleDuplicate = false) => ({ cursor: `${number}`, number, capturedAt: 0, possibleDuplicate });
const gap = (first, last, accuracy = 'UNKNOWN', missed = null) => ({
  cursor: 'gap',
  reason: 'OVERFLOW',
  from: first * 10,
  to: last * 10 + 1,
  accuracy,
  missed,
});
const tap = (delivered, gaps = [], rest = {}) => ({
  vendor: 'artemis',
  sends: sendsTo(5),
  copies: delivered.map((each) => (typeof each === 'number' ? copy(each) : each)),
  gaps,
  mayLose: ALWAYS,
  ...rest,
});
const rules = (violations) => violations.map(({ rule }) => rule);
const ALL = [1, 2, 3, 4, 5];
const RABBIT = { vendor: 'rabbitmq' };

describe('a tap', () => {
  it.each([
    ['everything delivered', tap(ALL, [], { mayLose: [] }), []],
    ['a loss with no gap', tap([1, 2, 5]), ['silent-loss']],
    ['a lost tail', tap([1, 2, 3, 4]), ['silent-loss']],
    ['a loss beside its gap', tap([1, 2, 4, 5], [gap(1, 2)]), ['silent-loss']],
    ['an exact count', tap([1, 4, 5], [gap(1, 4, 'EXACT', 2)]), []],
    ['an exact count too low', tap([1, 4, 5], [gap(1, 4, 'EXACT', 1)]), ['undercount']],
    ['an exact count too high', tap([1, 4, 5], [gap(1, 4, 'EXACT', 3)]), ['overcount']],
    ['a loss counted twice', tap([1, 3, 4, 5], [gap(1, 3, 'EXACT', 1), gap(2, 4, 'EXACT', 1)]), ['overcount']],
    ['errors that cancel', tap([3, 5], [gap(1, 2, 'EXACT', 1), gap(4, 5, 'EXACT', 2)]), ['undercount', 'overcount']],
    ['a high count beside an unknown', tap([1, 3, 4, 5], [gap(1, 5), gap(1, 5, 'EXACT', 2)]), ['overcount']],
    ['a bound that holds', tap([1, 4, 5], [gap(1, 4, 'AT_MOST', 3)]), []],
    ['a bound that does not', tap([1, 4, 5], [gap(1, 4, 'AT_MOST', 1)]), ['undercount']],
    ['an estimate that is off', tap([1, 4, 5], [gap(1, 4, 'ESTIMATE', 1)]), []],
    ['a failed send, not copied', tap([1, 3, 4, 5], [], { sends: sendsTo(5, { 2: 'failed' }) }), []],
    ['a failed send, counted', tap([1, 3, 4, 5], [gap(1, 3, 'EXACT', 1)], { sends: sendsTo(5, { 2: 'failed' }) }), []],
    ['a copy of a refused send', tap(ALL, [], { sends: sendsTo(5, { 2: 'refused' }) }), ['invented']],
    ['a number never sent', tap([...ALL, 6]), ['invented']],
    ['a gap without a fault', tap(ALL, [gap(1, 2)], { mayLose: [] }), ['needless-gap']],
    ['a huge gap for a short fault', tap([1], [gap(0, 999)], { mayLose: [{ from: 20, to: 21 }] }), ['needless-loss']],
    ['a gap of the right kind', tap([1], [gap(1, 5)], { mayLose: [{ ...ALWAYS[0], reasons: ['OVERFLOW'] }] }), []],
    [
      'a gap of another kind',
      tap([1], [gap(1, 5)], { mayLose: [{ ...ALWAYS[0], reasons: ['TAKEN'] }] }),
      ['wrong-reason'],
    ],
    ['an endless gap', tap(ALL, [gap(1, Infinity)]), ['malformed-gap']],
    ['a backward gap', tap(ALL, [gap(3, 1)]), ['malformed-gap']],
    ['an exact gap with no count', tap(ALL, [gap(1, 3, 'EXACT')]), ['malformed-gap']],
    ['a swap', tap([1, 3, 2, 4, 5]), ['order']],
    ['a flagged swap on RabbitMQ', tap([1, 3, copy(2, true), 4, 5], [], RABBIT), ['order']],
    ['a flagged repeat on Artemis', tap([...ALL, copy(4, true)]), ['duplicate']],
    ['a flagged repeat on RabbitMQ', tap([...ALL, copy(4, true)], [], RABBIT), []],
    ['a bare repeat on RabbitMQ', tap([...ALL, 4], [], RABBIT), ['duplicate']],
  ])('with %s', (_, record, broken) => {
    expect(rules(checkTap(record))).toEqual(broken);
  });

  it('passes exactly when some way of sharing the losses among the gaps meets every count', () => {
    const anyGap = fc
      .tuple(fc.nat(5), fc.nat(5), fc.constantFrom('EXACT', 'EXACT', 'AT_MOST', 'ESTIMATE'), fc.nat(2))
      .map(([first, length, accuracy, more]) => gap(first, first + length, accuracy, 1 + more));
    const fates = fc.array(fc.constantFrom('delivered', 'confirmed', 'failed'), { minLength: 5, maxLength: 5 });
    const verdicts = new Set();

    function canShare([send, ...rest], gaps, given) {
      if (!send) {
        return gaps.every(({ accuracy, missed }, at) => {
          const count = given.filter((each) => each === at).length;
          return accuracy === 'EXACT' ? count === missed : accuracy !== 'AT_MOST' || count <= missed;
        });
      }
      if (send.outcome === 'failed' && canShare(rest, gaps, given)) return true;
      return gaps.some(
        ({ from, to }, at) => from <= send.to && send.from <= to && canShare(rest, gaps, [...given, at]),
      );
    }

    const property = fc.property(fates, fc.array(anyGap, { maxLength: 3 }), (fate, gaps) => {
      const delivered = ALL.filter((number) => fate[number - 1] === 'delivered');
      const sends = sendsTo(5, [null, ...fate.map((each) => (each === 'failed' ? each : null))]);
      const missing = sends.filter(({ number }) => !delivered.includes(number));
      const passes = checkTap(tap(delivered, gaps, { sends })).length === 0;
      verdicts.add(passes);
      expect(passes).toBe(canShare(missing, gaps, []));
    });
    fc.assert(property, SEEDED);
    expect(verdicts.size).toBe(2);
  });
});

it.each([
  ['the same', tap([1, 2], [gap(3, 4)]), []],
  ['a copy more', tap([1, 2, 3], [gap(3, 4)]), ['history']],
  ['a copy fewer', tap([1], [gap(3, 4)]), ['history']],
  ['another order', tap([2, 1], [gap(3, 4)]), ['history']],
  ['another gap', tap([1, 2], [gap(3, 5)]), ['history']],
])('history that has, beside the stream, %s', (_, history, broken) => {
  expect(rules(checkHistory(tap([1, 2], [gap(3, 4)]), history))).toEqual(broken);
});

it.each([
  ['all received', {}, [1, 2, 3], [], []],
  ['a failure in an outage', { 2: 'failed' }, [1, 3], [{ from: 15, to: 25 }], []],
  ['a failure after an outage', { 3: 'failed' }, [1, 2], [{ from: 15, to: 25 }], ['producer-failed']],
  ['a refusal with no outage', { 2: 'refused' }, [1, 3], [], ['producer-failed']],
  ['a loss, even in an outage', {}, [1, 3], ALWAYS, ['production-loss']],
  ['a repeat across an outage', {}, [1, 2, 2, 3], [{ from: 25, to: 26 }], []],
  ['a repeat after an outage', {}, [1, 2, 2, 3], [{ from: 1, to: 2 }], ['production-duplicate']],
])('production with %s', (_, outcomes, numbers, outages, broken) => {
  const received = numbers.map((number, index) => ({ number, at: (index + 1) * 10 }));
  expect(rules(checkProduction({ sends: sendsTo(3, outcomes), received, outages }))).toEqual(broken);
});
