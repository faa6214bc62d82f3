import { expect, it } from 'vitest';
import { nextLow } from '../../dashboard/src/overview/growth.ts';

const low = { depth: 5, at: 0 };

it.each([
  ['starts at the first depth seen', undefined, 9, 10, { depth: 9, at: 10 }],
  ['stays while the queue is deeper', low, 9, 99, low],
  ['follows a queue that is as deep as it was', low, 5, 10, { depth: 5, at: 10 }],
  ['follows a queue down', low, 2, 10, { depth: 2, at: 10 }],
  ['is forgotten in time', low, 9, 100, { depth: 9, at: 100 }],
])("a dead-letter queue's low %s", (_title, before, depth, now, after) => {
  expect(nextLow(before, depth, now, 100)).toEqual(after);
});
