import { expect, test } from 'vitest';
import { entityId, entityParts } from '../../src/graphql/builder.ts';
import { newestFirst, pageOfList } from '../../src/graphql/paging/lists.ts';
import { page } from '../../src/graphql/paging/paging.ts';
import { browseCursor } from '../../src/queues/queues.ts';
import { decodeMoment, encodeMoment } from '../../src/stream/history/by-id.ts';

// Clients keep these, so each must keep its spelling. A tap's own cursor is in cursor.unit.test.ts.

test('a cursor of a queue', () => {
  expect(browseCursor.encode(3, '4294967301')).toBe('YnJvd3NlMTozOjQyOTQ5NjczMDE');
  expect(browseCursor.decode('YnJvd3NlMTozOjQyOTQ5NjczMDE')).toEqual(['3', '4294967301']);
});

test('a cursor of messagesById', () => {
  const moment = { time: 1767000000000, log: 2, sequence: 42 };
  expect(encodeMoment(moment)).toBe('aWQxOjE3NjcwMDAwMDAwMDA6Mjo0Mg');
  expect(decodeMoment('aWQxOjE3NjcwMDAwMDAwMDA6Mjo0Mg')).toEqual(moment);
});

test.each([
  ['orders', 'cGFnZTE6b3JkZXJz'],
  ['["queues","messageCount",true,"7","é"]', 'cGFnZTE6WyJxdWV1ZXMiLCJtZXNzYWdlQ291bnQiLHRydWUsIjciLCLDqSJd'],
])('a cursor of a list, with the key %s', async (key, cursor) => {
  const { edges } = await page({ after: cursor, keyOf: (node) => node, fetch: async (afterKey) => [afterKey] });
  expect([edges[0].node, edges[0].cursor]).toEqual([key, cursor]);
});

test('a cursor of a list that is newest first', async () => {
  const { edges } = await newestFirst({ after: 'cGFnZTE6NDI' }, async ({ before }) => [{ sequence: before }]);
  expect([edges[0].node.sequence, edges[0].cursor]).toEqual([42, 'cGFnZTE6NDI']);
});

test("a cursor of a document's objects", async () => {
  const items = [{ name: 'a' }, { name: 'b' }];
  expect((await pageOfList({ first: 1 }, 'v1', items)).pageInfo.endCursor).toBe('cGFnZTE6djE6MA');
  expect((await pageOfList({ after: 'cGFnZTE6djE6MA' }, 'v1', items)).edges).toMatchObject([{ node: { name: 'b' } }]);
});

test("an entity's id", () => {
  expect(entityId('Tap', '0123456789')).toBe('WyJUYXAiLCIwMTIzNDU2Nzg5Il0');
  expect(entityParts('WyJUYXAiLCIwMTIzNDU2Nzg5Il0')).toEqual(['Tap', '0123456789']);
});
