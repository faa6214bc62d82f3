import fc from 'fast-check';
import { buildSchema, getIntrospectionQuery, getOperationAST, parse } from 'graphql';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { schema } from '../../src/gateway.ts';
import { DEFAULT_PAGE_SIZE } from '../../src/model/paging.ts';
import { estimateCost, UNSTATED_PAGE_SIZE } from '../../src/server/guards/cost.ts';
import { Rate } from '../../src/server/guards/rate.ts';
import { EXAMPLES } from '../../src/server/http/examples.ts';
import { CONTRACT } from '../support/contract.ts';
import { request, subscribeSse, subscribeWs } from '../support/graphql.ts';
import { startToy } from './toy.ts';

const tokens = ['one', 'two'].map((name) => ({ name, token: name, role: 'viewer' }));

async function start(limits) {
  const toy = await startToy({ auth: { tokens }, limits });
  onTestFinished(toy.close);
  return toy;
}

/** No bucket refills while the test runs. */
function stopClock() {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
  onTestFinished(() => clock.mockRestore());
}

const past = (key, more = {}) => [
  { message: expect.stringContaining(`limits.${key}`), extensions: { code: 'LIMIT_EXCEEDED', ...more } },
];

async function begin(subscribe, url, query, token) {
  const stream = subscribe(url, query, {}, token);
  onTestFinished(stream.close);
  await expect.poll(() => stream.results.length > 0 || stream.isDone, { interval: 5 }).toBe(true);
  return stream;
}

describe.each([
  ['HTTP', async (url, token) => (await request(url, '{ caller }', {}, token)).errors ?? []],
  ['SSE', async (url, token) => (await begin(subscribeSse, url, '{ caller }', token)).errors],
  ['WebSocket', async (url, token) => (await begin(subscribeWs, url, '{ caller }', token)).errors],
])('over %s', (_, errorsOf) => {
  it('a principal past its rate is told how long to wait, and no other is held up', async () => {
    const { url } = await start({ maxRequestsPerMinute: 2 });
    stopClock();
    expect([await errorsOf(url, 'one'), await errorsOf(url, 'one')]).toEqual([[], []]);
    expect(await errorsOf(url, 'one')).toMatchObject(past('maxRequestsPerMinute', { retryAfter: 30 }));
    expect(await errorsOf(url, 'two')).toEqual([]);
  });

  it('an address that sends wrong tokens is told to wait, and every valid token from it works', async () => {
    const { url } = await start({ maxFailedLoginsPerMinute: 2 });
    stopClock();
    expect(await errorsOf(url, 'one')).toEqual([]);
    expect(await errorsOf(url, 'guess')).toMatchObject([{ extensions: { code: 'UNAUTHENTICATED' } }]);
    await errorsOf(url, 'guess');
    expect(await errorsOf(url, 'guess')).toMatchObject(past('maxFailedLoginsPerMinute'));
    expect(await errorsOf(url, 'two')).toEqual([]);
    expect(await errorsOf(url, 'one')).toEqual([]);
  });
});

it.each(['/graphql?query={caller}', '/metrics'])('%s past the rate is a 429 with Retry-After', async (path) => {
  const { url } = await start({ maxRequestsPerMinute: 1 });
  stopClock();
  const ask = () => fetch(new URL(path, url), { headers: { authorization: 'Bearer one' } });
  expect((await ask()).status).toBe(200);
  const { status, headers } = await ask();
  expect([status, headers.get('retry-after')]).toEqual([429, '60']);
});

it.each([
  ['SSE', subscribeSse],
  ['WebSocket', subscribeWs],
])("a principal's subscriptions are bounded over %s, and one that ends makes room", async (_, subscribe) => {
  const { url, state } = await start({ maxSubscriptionsPerPrincipal: 1 });
  const quiet = (token) => begin(subscribe, url, 'subscription { quiet { number } }', token);
  for (const failing of ['refuse(with: FAILURE)', 'count(to: 0, thenFail: FAILURE)']) {
    const { errors } = await begin(subscribe, url, `subscription { ${failing} { number } }`, 'one');
    expect(errors[0].extensions.code).toBe('NOT_FOUND');
  }
  const first = await quiet('one');
  expect((await quiet('one')).errors).toMatchObject(past('maxSubscriptionsPerPrincipal'));
  expect((await quiet('two')).errors).toEqual([]);
  await first.close();
  await expect.poll(() => state.returned).toBe(2);
  expect((await quiet('one')).errors).toEqual([]);
});

it("a rate allows a minute's worth at once, then its refill, and saves up no more", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 50 }), (perMinute) => {
      const rate = new Rate(perMinute);
      const taken = (now) => Array.from({ length: 200 }, () => rate.take('a', now)).filter((wait) => wait === 0).length;
      expect([taken(0), taken(60_000 / perMinute + 1), taken(3_600_000)]).toEqual([perMinute, 1, perMinute]);
    }),
    { seed: 1 },
  );
});

describe('cost', () => {
  const pages = buildSchema(`
    type Query { items(first: Int, last: Int): Page }
    type Page { nodes: [Item!]!, info: Item }
    type Item { name: String, items(first: Int, last: Int): Page }`);
  function costOf(query, variables = {}, on = pages) {
    const document = parse(query);
    return estimateCost(on, document, getOperationAST(document), variables);
  }

  it.each([
    ['{ items { nodes { name } } }', {}, 101],
    ['{ items(last: 5) { nodes { name } info { name } } }', {}, 7],
    ['{ a: items(first: 5) { nodes { name } } b: items(first: -5) { nodes { name } } }', {}, 7],
    ['query ($n: Int = 7) { items(first: $n) { nodes { name } } }', {}, 8],
    ['query ($n: Int = 7) { items(first: $n) { nodes { name } } }', { n: 9 }, 10],
    ['query ($n: Int = 7) { items(first: $n) { nodes { name } } }', { n: null }, 101],
    [
      '{ items(first: 2) { ...P } } fragment P on Page { nodes { ... { items(first: 3) { nodes { name } } } } }',
      {},
      11,
    ],
  ])('of %s with %j is %i', (query, variables, cost) => {
    expect(costOf(query, variables)).toBe(cost);
  });

  it('counts fragments that double each other without walking each copy', () => {
    const doubling = Array.from({ length: 45 }, (_, n) => `fragment F${n} on Query { ...F${n + 1} ...F${n + 1} }`);
    expect(costOf(`{ ...F0 } ${doubling.join(' ')} fragment F45 on Query { items { __typename } }`)).toBe(2 ** 45);
  });

  it("by default lets brokers' listings nest, which are stopped as they run, but not the store's", () => {
    const { maxCost } = parseConfig({ brokers: [] }).limits;
    const nested = (step, inmost) => [1, 2, 3, 4].reduce((inner) => step.replace('_', inner), inmost);
    const links = nested('divertsOut { nodes { sources(first: 10000) { nodes { _ } } } }', 'name');
    const records = nested('durableSubscriptions { nodes { tap { _ } } }', 'name');
    const onAddresses = (inner) => `{ brokers { ... on ArtemisBroker { addresses { nodes { ${inner} } } } } }`;
    expect(costOf(onAddresses(links), {}, schema)).toBeLessThan(maxCost);
    expect(costOf(onAddresses(`taps { ${records} }`), {}, schema)).toBeGreaterThan(maxCost);
  });

  it("by default allows the contract, the examples and introspection, and assumes the API's page size", () => {
    const queries = [...Object.values(CONTRACT), ...EXAMPLES.map(({ query }) => query), getIntrospectionQuery()];
    const most = Math.max(...queries.map((query) => costOf(query, { first: 1000 }, schema)));
    expect(most).toBeGreaterThan(1000);
    expect(most).toBeLessThan(parseConfig({ brokers: [] }).limits.maxCost);
    expect(UNSTATED_PAGE_SIZE).toBe(DEFAULT_PAGE_SIZE);
  });
});
