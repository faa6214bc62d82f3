import { createClient } from 'graphql-ws';
import { createSchema } from 'graphql-yoga';
import { expect, onTestFinished, test } from 'vitest';
import WebSocket from 'ws';
import { Gatekeeper } from '../../src/access/authenticate.ts';
import { parseConfig } from '../../src/config/load.ts';
import { Documents } from '../../src/server/documents.ts';
import { startServer } from '../../src/server/server.ts';
import { Audiences } from '../../src/server/streams/channels.ts';
import { silentLogger } from '../support/engines.ts';
import { subscribeSse, subscribeWs } from '../support/graphql.ts';

const GRANTS = {
  ann: { role: 'reader' },
  ben: { role: 'reader' },
  admin: { role: 'admin' },
  billing: { role: 'reader', addresses: ['billing'] },
  shop: { role: 'reader', addresses: ['shop'] },
};
const tokens = Object.entries(GRANTS).map(([name, grant]) => ({ name, token: `${name}-token`, ...grant }));
const QUERY = 'subscription ($word: String = "é") { shared { grant echo(word: $word) } }';

/** Every stream gets one event at `emit`, whose result shows the grant that it was executed with. */
async function start() {
  const config = parseConfig({ brokers: [], listen: { port: 0 }, auth: { tokens } });
  const state = { opened: [], executed: 0 };
  let emit: () => void;
  const emitted = new Promise<void>((resolve) => {
    emit = resolve;
  });
  const field = {
    subscribe(_root, _args, { principal }) {
      state.opened.push(principal.id);
      const steps = [emitted.then(() => ({ value: {} })), new Promise(() => undefined)];
      return { [Symbol.asyncIterator]: () => ({ next: () => steps.shift() }) };
    },
    resolve: () => ({ number: ++state.executed }),
  };
  const schema = createSchema({
    typeDefs: `type Query { none: Int }
      type Event { grant: String, echo(word: String): String, fail: Int, needed: Int!, who: String, quietly: String, late: String }
      type Subscription { shared: Event!, own: Event }`,
    resolvers: {
      Subscription: { shared: { ...field, extensions: { eventKey: () => 'the one' } }, own: field },
      Event: {
        grant: (_event, _args, { principal }) => `${principal.role} ${principal.narrowing?.addresses ?? 'all'}`,
        echo: (_event, { word }) => word,
        who: (_event, _args, { principal }) => ({ ...principal }).id,
        quietly: (_event, _args, { principal }) =>
          Promise.resolve()
            .then(() => principal.id)
            .catch(() => 'nobody'),
        late: (_event, _args, { principal }) => new Promise(setImmediate).then(() => JSON.stringify(principal)),
        fail: () => Promise.reject(new Error('hunter2')),
      },
    },
  });
  const gatekeeper = new Gatekeeper(config.auth, silentLogger);
  const { url, close } = await startServer({
    ...config,
    schema,
    authenticate: gatekeeper.authenticate,
    createContext: ({ principal }) => ({ principal }),
    isReady: async () => true,
    logger: silentLogger,
  });
  onTestFinished(close);
  return {
    url,
    state,
    emit,
    withdraw: (who) =>
      gatekeeper.reload({ ...config.auth, tokens: config.auth.tokens.filter(({ name }) => name !== who) }),
    open(who, query = QUERY, variables = {}, subscribe = subscribeWs) {
      const stream = subscribe(url, query, variables, `${who}-token`);
      onTestFinished(stream.close);
      return stream;
    },
    opened: (count) => expect.poll(() => state.opened, { interval: 5 }).toHaveLength(count),
    async resultsOf(streams) {
      await this.opened(Math.max(streams.length, state.opened.length));
      emit();
      await expect.poll(() => streams.every(({ results }) => results.length === 1), { interval: 5 }).toBe(true);
      return streams.map(({ results }) => results[0]);
    },
  };
}

const shown = (grant, echo = 'é') => ({ data: { shared: { grant, echo } } });

test('callers with one grant share one execution, over either transport, and each opens a source', async () => {
  const server = await start();
  const streams = [server.open('ann'), server.open('ben'), server.open('ben', QUERY, {}, subscribeSse)];
  expect(await server.resultsOf(streams)).toEqual(Array(3).fill(shown('reader all')));
  expect([server.state.executed, server.state.opened.sort()]).toEqual([1, ['token:ann', 'token:ben', 'token:ben']]);
});

test('nothing is shared between roles or narrowed grants', async () => {
  const server = await start();
  const streams = ['ann', 'admin', 'billing', 'shop'].flatMap((who) => [server.open(who), server.open(who)]);
  const grants = ['reader all', 'admin all', 'reader billing', 'reader shop'];
  expect(await server.resultsOf(streams)).toEqual(grants.flatMap((grant) => [shown(grant), shown(grant)]));
  expect(server.state.executed).toBe(4);
});

test('nothing is shared between variables or aliases, or for a field without a key', async () => {
  const server = await start();
  const streams = [
    server.open('ann', QUERY, { word: 'a' }),
    server.open('ann', QUERY, { word: 'b' }),
    server.open('ann', QUERY.replace('{ shared', '{ other: shared'), { word: 'a' }),
    ...[1, 2].map(() => server.open('ann', 'subscription { own { grant } }')),
  ];
  expect((await server.resultsOf(streams)).slice(0, 3)).toEqual([
    shown('reader all', 'a'),
    shown('reader all', 'b'),
    { data: { other: { grant: 'reader all', echo: 'a' } } },
  ]);
  expect(server.state.executed).toBe(5);
});

test("on one socket, each id gets its own operation's result, whatever the id holds", async () => {
  const server = await start();
  let ids = 0;
  const client = createClient({
    url: server.url.replace('http', 'ws'),
    webSocketImpl: WebSocket,
    connectionParams: { authorization: 'Bearer ann-token' },
    generateID: () => `ü"payload":null}${ids++}`,
    retryAttempts: 0,
  });
  const query = 'subscription A { shared { echo(word: "A") } } subscription B { shared { echo(word: "B") } }';
  const names = ['A', 'B', 'A', 'B'];
  const streams = names.map((operationName) => {
    const results = [];
    client.subscribe({ query, operationName }, { next: (each) => results.push(each), error() {}, complete() {} });
    return { results };
  });
  expect((await server.resultsOf(streams)).map(({ data }) => data.shared.echo)).toEqual(names);
  expect(server.state.executed).toBe(2);
  await client.dispose();
});

test('a withdrawn token gets nothing more, and those who shared with it go on', async () => {
  const server = await start();
  const [withdrawn, ...others] = ['ann', 'ben', 'ben'].map((who) => server.open(who));
  await server.opened(3);
  server.withdraw('ann');
  expect(await server.resultsOf(others)).toEqual(Array(2).fill(shown('reader all')));
  await expect.poll(() => withdrawn.isDone).toBe(true);
  expect(withdrawn).toMatchObject({ results: [], errors: [{ extensions: { code: 'UNAUTHENTICATED' } }] });
});

test("a shared result's errors are masked for each caller", async () => {
  const server = await start();
  const results = await server.resultsOf(
    ['ann', 'ben'].map((who) => server.open(who, 'subscription { shared { fail } }')),
  );
  expect(results).toMatchObject(Array(2).fill({ errors: [{ extensions: { code: 'INTERNAL' } }] }));
  expect(JSON.stringify(results)).not.toContain('hunter2');
});

test.each(['who', 'quietly', 'late'])(
  'a field that asks who calls, as `%s` does, runs for each caller',
  async (field) => {
    const server = await start();
    const callers = ['ann', 'ben', 'ann'];
    const results = await server.resultsOf(
      callers.map((who) => server.open(who, `subscription { shared { ${field} } }`)),
    );
    expect(results).toEqual(callers.map((who) => ({ data: { shared: { [field]: expect.stringContaining(who) } } })));
  },
);

test('a member takes no result that is older than its last, or than its joining', async () => {
  const audiences = new Audiences();
  const join = () => audiences.join({ query: QUERY }, { id: 'ann', role: 'reader' });
  let moment = 0;
  const read = async (seat, key) => JSON.parse((await seat.resultOf(key, async () => ({ data: ++moment }))).bytes).data;
  const [ahead, behind] = [join(), join()];
  expect([await read(ahead, 'a'), await read(behind, 'a'), await read(ahead, 'c')]).toEqual([1, 1, 2]);
  expect([await read(behind, 'b'), await read(behind, 'c'), await read(join(), 'c')]).toEqual([3, 4, 5]);
});

test('an event that gives no data ends the stream, so that none is passed over', async () => {
  const server = await start();
  const streams = [subscribeWs, subscribeSse].map((over) =>
    server.open('ann', 'subscription { shared { needed } }', {}, over),
  );
  await server.opened(2);
  server.emit();
  await expect
    .poll(() => streams)
    .toMatchObject(Array(2).fill({ isDone: true, results: [], errors: [{ extensions: { code: 'INTERNAL' } }] }));
});

test('the documents that were used last are kept, up to a size', () => {
  const documents = new Documents();
  const texts = [...'abcdefghi'].map((letter) => letter.repeat(16 * 1024));
  const tooLong = 'z'.repeat(16 * 1024 + 1);
  for (const text of [...texts.slice(0, 8), texts[0], texts[8], tooLong]) documents.keep(text, { text });
  expect([...texts, tooLong].filter((text) => !documents.find(text)).map(([letter]) => letter)).toEqual(['b', 'z']);
});
