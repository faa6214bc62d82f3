import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { page } from '../../src/graphql/paging/paging.ts';
import { configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { request } from '../support/graphql.ts';
import { sharedArtemis } from '../support/servers.ts';
import { newQueue } from '../support/traffic.ts';

const NAMES = ['a', 'b', "c'%_", 'd', 'é😀'];
const TAPS = `query ($first: Int, $after: String, $broker: String) {
  taps(first: $first, after: $after, broker: $broker) {
    nodes { name }
    edges { cursor node { name } }
    pageInfo { hasNextPage hasPreviousPage startCursor endCursor }
    totalCount
  }
}`;

let gateway: TestGateway;
let address: string;
beforeAll(async () => {
  const broker = await sharedArtemis('2.57.0');
  gateway = await startTestGateway(await configFor(broker));
  address = await newQueue(broker);
  for (const name of NAMES.toReversed()) await gateway.installTap(address, { name });
  await gateway.removeTap('b');
});
afterAll(async () => {
  for (const name of NAMES) await gateway?.removeTap(name);
  await gateway?.stop();
});

const taps = async (variables) => (await gateway.data(TAPS, variables)).taps;
const namesIn = ({ nodes }) => nodes.map(({ name }) => name);

test.each([1, 2, 5, 1000])('pages of %i give every tap once, by name, a stopped one included', async (first) => {
  const pages = [await taps({ first })];
  while (pages.at(-1).pageInfo.hasNextPage && pages.length <= NAMES.length) {
    pages.push(await taps({ first, after: pages.at(-1).pageInfo.endCursor }));
  }
  expect(pages.flatMap(namesIn)).toEqual(NAMES);
  expect(pages).toHaveLength(Math.ceil(NAMES.length / first));
  for (const [index, { nodes, edges, pageInfo, totalCount }] of pages.entries()) {
    expect(edges.map(({ node }) => node)).toEqual(nodes);
    expect(totalCount).toBe(NAMES.length);
    expect(pageInfo).toMatchObject({
      hasPreviousPage: index > 0,
      startCursor: edges[0].cursor,
      endCursor: edges.at(-1).cursor,
    });
  }
});

test('an empty page has no cursors, and says whether more follow', async () => {
  const empty = (hasNextPage) => ({ nodes: [], pageInfo: { hasNextPage, startCursor: null, endCursor: null } });
  expect(await taps({ first: 0 })).toMatchObject(empty(true));
  expect(await taps({ after: (await taps()).pageInfo.endCursor })).toMatchObject(empty(false));
});

test('the broker argument narrows both the page and the count', async () => {
  expect(namesIn(await taps({ broker: 'main' }))).toEqual(NAMES);
  expect(await taps({ broker: 'other' })).toMatchObject({ nodes: [], totalCount: 0 });
});

test('a cursor still leads on after its tap is deleted', async () => {
  await gateway.installTap(address, { name: 'cz' });
  const { cursor } = (await taps()).edges.find(({ node }) => node.name === 'cz');
  await gateway.removeTap('cz', { deleteMessages: true });
  await expect.poll(() => gateway.tap('cz')).toBeNull();
  expect(namesIn(await taps({ after: cursor }))).toEqual(['d', 'é😀']);
});

test.each([
  [{ first: -1 }, { code: 'INVALID_INPUT', field: 'first' }],
  [{ first: 1001 }, { code: 'LIMIT_EXCEEDED', field: 'first' }],
  [{ after: 'not a cursor' }, { code: 'INVALID_CURSOR' }],
  [{ after: Buffer.from('page1:a\0').toString('base64url') }, { code: 'INVALID_CURSOR' }],
])('%j is refused as %j', async (variables, extensions) => {
  expect(await request(gateway.url, TAPS, variables)).toMatchObject({ data: null, errors: [{ extensions }] });
});

test("a stream's cursor is not a cursor of the list", async () => {
  const { tap } = await gateway.data('{ tap(name: "a") { storage { cursor } } }');
  const { errors } = await request(gateway.url, TAPS, { after: tap.storage.cursor });
  expect(errors).toMatchObject([{ extensions: { code: 'INVALID_CURSOR' } }]);
});

const pageOf = (keys, request) =>
  page({ keyOf: (key) => key, fetch: async (_, limit) => keys.slice(0, limit), ...request });

test('a page has 100 items unless told otherwise', async () => {
  const { edges, pageInfo } = await pageOf(Array.from({ length: 101 }, (_, index) => `${index}`));
  expect([edges.length, pageInfo.hasNextPage]).toEqual([100, true]);
});

test('any name comes back from its cursor', async () => {
  const names = fc.string({ unit: 'grapheme', minLength: 1 });
  const property = fc.asyncProperty(names, async (name) => {
    const [{ cursor }] = (await pageOf([name])).edges;
    const next = await pageOf([], { after: cursor, fetch: async (afterKey) => [afterKey] });
    expect(next.edges[0].node).toBe(name);
  });
  await fc.assert(property, { seed: 1 });
});
