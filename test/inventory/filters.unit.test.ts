import { expect, test } from 'vitest';
import { filtered } from '../../src/queues/listing/filters.ts';

const rows = [
  { name: 'busy', durable: true, tags: ['eu'], counters: { consumerCount: 2n, messageCount: 5n } },
  { name: 'idle', durable: false, tags: [], counters: { consumerCount: 0n, messageCount: 0n } },
  { name: 'unreported', durable: true, tags: ['eu'], counters: {} },
];

const names = (filter, conditions?) => filtered(rows, filter, conditions).map(({ name }) => name);

test('a null field asks for nothing, and false is a value', () => {
  expect(names({ durable: null, nameContains: null })).toEqual(['busy', 'idle', 'unreported']);
  expect(names({ durable: false })).toEqual(['idle']);
});

test('a search ignores case and outer spaces, and nameContains does not', () => {
  expect(names({ search: ' DL ' })).toEqual(['idle']);
  expect([names({ nameContains: 'DL' }), names({ nameContains: 'dl ' })]).toEqual([[], []]);
});

test('a count that is unknown meets no condition', () => {
  expect(names({ hasConsumers: true })).toEqual(['busy']);
  expect(names({ hasConsumers: false })).toEqual(['idle']);
  expect(names({ minMessageCount: 0n })).toEqual(['busy', 'idle']);
});

test("a list's own conditions hold together with the common ones", () => {
  const conditions = { tag: ({ tags }, wanted) => tags.includes(wanted) };
  expect(names({ tag: 'eu', nameStartsWith: 'un' }, conditions)).toEqual(['unreported']);
});
