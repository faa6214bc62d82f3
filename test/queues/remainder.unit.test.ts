import { expect, test } from 'vitest';
import { remainderOf } from '../../src/queues/replay/remainder.ts';

const selection = { filter: { bodyContains: 'a' }, includesReplays: false, after: 'start' };
const failed = {
  ...{ sequence: 1, state: 'FAILED', total: 9, sent: 4, inDoubt: 0, cursor: 'middle', through: 'end' },
  ...{ broker: 'main', destination: { artemis: { address: 'A' } }, selection },
};
const rest = { ...failed, sequence: 2, selection: { ...selection, after: 'middle' } };

test('nothing is left of a replay whose rest retention took', () => {
  expect(remainderOf({ ...failed, cursor: 'end' }, 'tap', [])).toBeNull();
});

test('a replay that goes on from the cursor takes the remainder over, even if it sends nothing', () => {
  expect([failed, rest].map((each) => remainderOf(each, 'tap', [rest, failed]) !== null)).toEqual([false, true]);
});

test.each([
  { sequence: 0 },
  { broker: 'other' },
  { destination: { artemis: { address: 'B' } } },
  { through: 'sooner' },
  { selection },
  { selection: { ...rest.selection, filter: null } },
])('a replay with %j leaves the remainder', (difference) => {
  expect(remainderOf(failed, 'tap', [{ ...rest, ...difference }])).toMatchObject({ after: 'middle', maxMessages: 5 });
});
