import { getIntrospectionQuery } from 'graphql';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { request, subscribeSse, subscribeWs } from '../support/graphql.ts';
import { SECRET, startToy, type Toy } from './toy.ts';

const FAULTS = ['ERROR', 'GRAPHQL_ERROR', 'AGGREGATE', 'ABORT', 'TEXT'];
const NOT_FOUND = { message: 'No tap has that name.', extensions: { code: 'NOT_FOUND', field: 'input.name' } };

let toy: Toy;
beforeAll(async () => {
  toy = await startToy({
    limits: { maxRequestBytes: '16KiB', maxDepth: 4, maxAliases: 2, maxTokens: 250, maxCost: 50 },
    auth: {
      tokens: [
        { name: 'ops', token: 'ops-token', role: 'admin' },
        { name: 'wall', token: 'wall-token', role: 'viewer' },
      ],
    },
  });
});
afterAll(() => toy.close());

function streamed(subscribe) {
  return async (query, variables = undefined, token = 'ops-token') => {
    const stream = subscribe(toy.url, query, variables, token);
    await expect.poll(() => stream.isDone, { interval: 5 }).toBe(true);
    expect(stream.cutWith).toBeUndefined();
    await stream.close();
    return { data: stream.results.map(({ data }) => data), errors: stream.errors };
  };
}

async function overHttp(query, variables = undefined, token = 'ops-token') {
  const { data, errors = [] } = await request(toy.url, query, variables, token);
  return { data: data === undefined ? [] : [data], errors };
}

function expectMasked(errors) {
  expect(errors).toMatchObject([{ extensions: { code: 'INTERNAL' } }]);
  expect(JSON.stringify(errors)).not.toContain(SECRET);
  expect(JSON.stringify(toy.logs.filter(({ errorId }) => errorId === errors[0].extensions.errorId))).toContain(SECRET);
}

const STREAMING = [
  ['SSE', streamed(subscribeSse)],
  ['WebSocket', streamed(subscribeWs)],
];

describe.each([['HTTP', overHttp], ...STREAMING])('an operation over %s', (_, run) => {
  it('runs as the owner of its token', async () => {
    expect(await run('{ caller }', {}, 'wall-token')).toEqual({
      data: [{ caller: 'token:wall as viewer' }],
      errors: [],
    });
  });

  it.each([
    ['no token', '', 'UNAUTHENTICATED'],
    ['an unknown token', 'guess', 'UNAUTHENTICATED'],
  ])('cannot even introspect with %s', async (_, token, code) => {
    expect(await run('{ __schema { types { name } } }', {}, token)).toMatchObject({
      data: [],
      errors: [{ extensions: { code } }],
    });
  });

  it('is told the role that it lacks', async () => {
    const { errors } = await run('mutation { change }', {}, 'wall-token');
    expect(errors).toMatchObject([{ message: expect.stringContaining('operator'), extensions: { code: 'FORBIDDEN' } }]);
  });

  it("gets a resolver's Failure beside the other fields, and nothing is logged", async () => {
    const logged = toy.logs.length;
    const { data, errors } = await run('{ echo(text: "é☃") fail(with: FAILURE) }');
    expect(data).toEqual([{ echo: 'é☃', fail: null }]);
    expect(errors).toEqual([{ ...NOT_FOUND, path: ['fail'], locations: [{ line: 1, column: 20 }] }]);
    expect(toy.logs).toHaveLength(logged);
  });

  it.each(FAULTS)("has a resolver's %s logged and masked", async (fault) => {
    expectMasked((await run(`{ fail(with: ${fault}) }`)).errors);
  });

  it.each([
    ['literal', '{ milliseconds(of: "P1M") }'],
    ['variable', 'query ($of: Duration!) { milliseconds(of: $of) }'],
  ])("gets a scalar's Failure about a %s", async (_, query) => {
    expect((await run(query, { of: 'P1M' })).errors).toMatchObject([
      { message: expect.stringContaining('Months and years'), extensions: { code: 'INVALID_INPUT' } },
    ]);
  });

  it("has a scalar's own bug masked", async () => {
    expectMasked((await run('{ broken(value: 1) }')).errors);
    expectMasked((await run('query ($value: Broken) { broken(value: $value) }', { value: 1 })).errors);
  });

  it.each([
    ['bad syntax', '{ caller', {}, 'Syntax Error'],
    ['an unknown field', '{ callers }', {}, 'Did you mean "caller"'],
    ['a missing variable', 'query ($text: String!) { echo(text: $text) }', {}, 'was not provided'],
    ['a wrong variable', 'query ($text: String!) { echo(text: $text) }', { text: 1 }, 'got invalid value'],
    ['a null for a default', 'query ($text: String = "a") { echo(text: $text) }', { text: null }, 'null'],
    ['two operations and no name', 'query A { caller } query B { caller }', {}, 'operationName'],
    ['a fragment cycle', '{ ...A } fragment A on Query { ...A }', {}, 'within itself'],
  ])('gets INVALID_INPUT for %s', async (_, query, variables, words) => {
    expect((await run(query, variables)).errors).toMatchObject([
      { message: expect.stringContaining(words), extensions: { code: 'INVALID_INPUT' } },
    ]);
  });

  it.each([
    ['maxDepth', '{ link { next { ...More } } } fragment More on Link { next { next { name } } }', {}],
    ['maxAliases', '{ a: caller b: caller __typename: caller }', {}],
    ['maxTokens', `{ ${'caller '.repeat(250)} }`, {}],
    ['maxCost', 'query ($size: Int) { items(first: $size) { nodes { name } } }', { size: 50 }],
    ['maxRequestBytes', 'query ($text: String!) { echo(text: $text) }', { text: 'x'.repeat(17_000) }],
  ])('gets LIMIT_EXCEEDED past %s', async (limit, query, variables) => {
    expect(await run(query, variables)).toMatchObject({
      data: [],
      errors: [{ message: expect.stringContaining(`limits.${limit}`), extensions: { code: 'LIMIT_EXCEEDED' } }],
    });
  });

  it('has its keys in the order of the selection, whichever resolver finishes first', async () => {
    const { data } = await run('{ late echo(text: "a") b: late __typename }');
    expect(Object.keys(data[0])).toEqual(['late', 'echo', 'b', '__typename']);
  });

  it('may go right up to the limits', async () => {
    expect((await run('{ items(first: 49) { nodes { name } } }')).errors).toEqual([]);
    expect((await run('{ a: caller b: link { next { next { name } } } }')).errors).toEqual([]);
  });

  it('may introspect under the tightest limits', async () => {
    const { data } = await run(getIntrospectionQuery({ specifiedByUrl: true, inputValueDeprecation: true }));
    expect(data[0].__schema.subscriptionType.name).toBe('Subscription');
  });
});

describe.each(STREAMING)('a subscription over %s', (_, run) => {
  const numbers = (...list) => list.map((number) => ({ count: { number } }));

  it('delivers in order and completes', async () => {
    expect(await run('subscription { count(to: 3) { number } }')).toEqual({ data: numbers(1, 2, 3), errors: [] });
  });

  it("has each event's keys in the order of the selection", async () => {
    const { data } = await run('subscription { count(to: 1) { late number } }');
    expect(Object.keys(data[0].count)).toEqual(['late', 'number']);
  });

  it('opens no source without a token', async () => {
    const { opened } = toy.state;
    expect((await run('subscription { quiet { number } }', {}, '')).errors[0].extensions.code).toBe('UNAUTHENTICATED');
    expect(toy.state.opened).toBe(opened);
  });

  it('gets INVALID_INPUT for a wrong variable', async () => {
    const { errors } = await run('subscription ($to: Int!) { count(to: $to) { number } }', { to: 'many' });
    expect(errors).toMatchObject([{ extensions: { code: 'INVALID_INPUT' } }]);
  });

  it('gets the Failure that subscribe throws', async () => {
    expect(await run('subscription { refuse(with: FAILURE) { number } }')).toMatchObject({
      data: [],
      errors: [NOT_FOUND],
    });
  });

  it('gets a Failure in mid-stream after the events before it, and its source is closed once', async () => {
    const { returned } = toy.state;
    expect(await run('subscription { count(to: 2, thenFail: FAILURE) { number } }')).toMatchObject({
      data: numbers(1, 2),
      errors: [NOT_FOUND],
    });
    expect(toy.state.returned).toBe(returned + 1);
  });

  it.each(FAULTS)('has %s masked in subscribe, in an event and in mid-stream', async (fault) => {
    expectMasked((await run(`subscription { refuse(with: ${fault}) { number } }`)).errors);
    expectMasked((await run(`subscription { count(to: 1) { fail(with: ${fault}) } }`)).errors);
    expectMasked((await run(`subscription { count(to: 1, thenFail: ${fault}) { number } }`)).errors);
  });
});
