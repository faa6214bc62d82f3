import { EventEmitter, on } from 'node:events';
import { GraphQLError, GraphQLScalarType } from 'graphql';
import { createSchema } from 'graphql-yoga';
import { Authenticator } from '../../src/access/authenticate.ts';
import { requireRole } from '../../src/access/roles.ts';
import { createLogger } from '../../src/cli/logging.ts';
import { parseConfig } from '../../src/config/load.ts';
import { parseDuration } from '../../src/model/duration.ts';
import { Failure } from '../../src/model/failure.ts';
import { startServer } from '../../src/server/server.ts';

export const SECRET = 'hunter2-internal';
/** Events of 64 KiB: far more than the buffers of a loopback connection hold. */
export const FLOOD = 1000;

const typeDefs = `
  scalar Duration
  scalar Broken
  enum Fault { FAILURE, ERROR, GRAPHQL_ERROR, AGGREGATE, ABORT, TEXT }
  type Link { next: Link, name: String }
  type Page { nodes: [Item!]!, info: Link }
  type Item { name: String, items(first: Int, last: Int): Page }
  type Event { number: Int!, padding: String, late: Int, fail(with: Fault!): String }
  type Query {
    caller: String!
    contextNumber: Int!
    link: Link
    late: Int
    items(first: Int, last: Int): Page
    echo(text: String!): String!
    compareBrokerXml(xml: String!): Int!
    milliseconds(of: Duration!): Int
    broken(value: Broken): Int
    fail(with: Fault!): String
  }
  type Mutation { change: Boolean!, held: Boolean! }
  type Subscription {
    count(to: Int!, thenFail: Fault, every: Duration): Event!
    refuse(with: Fault!): Event!
    quiet(isHeld: Boolean): Event!
    flood: Event!
  }
`;

function fail(fault) {
  throw {
    FAILURE: new Failure('NOT_FOUND', 'No tap has that name.', { field: 'input.name', cause: new Error(SECRET) }),
    ERROR: new Error(SECRET),
    GRAPHQL_ERROR: new GraphQLError(SECRET, { extensions: { detail: SECRET } }),
    AGGREGATE: new AggregateError([new Error(SECRET)]),
    ABORT: new DOMException(SECRET, 'AbortError'),
    TEXT: SECRET,
  }[fault];
}

const late = () => new Promise((resolve) => setImmediate(resolve, 1));

/** A server on a small schema, whose sources count how they are used. `settings` is in the file's shape. */
export async function startToy(settings = {}) {
  const config = parseConfig({ brokers: [], ...settings, listen: { port: 0, ...settings.listen } });
  const state = { opened: 0, returned: 0, pulled: 0, held: 0, contexts: 0, isReady: async () => true };
  const logs = [];
  const gate = new Promise((letGo) => Object.assign(state, { letGo }));
  const hold = () => {
    state.held++;
    return gate;
  };

  /** Like a real source, it sees `return()` while it waits. */
  function source(valueAt) {
    const silence = on(new EventEmitter(), 'never');
    let number = 0;
    state.opened++;
    return {
      async next() {
        state.pulled++;
        return valueAt(++number) ?? silence.next();
      },
      async return() {
        state.returned++;
        return silence.return();
      },
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }
  const stream = (subscribe) => ({ subscribe: (_, args) => subscribe(args), resolve: (event) => event });

  const resolvers = {
    Duration: new GraphQLScalarType({ name: 'Duration', parseValue: (text) => parseDuration(String(text)) }),
    Broken: new GraphQLScalarType({ name: 'Broken', parseValue: () => fail('ERROR') }),
    Event: { late, fail: (_, args) => fail(args.with) },
    Query: {
      late,
      caller: (_, __, { principal }) => `${principal.id} as ${principal.role}`,
      contextNumber: (_, __, { number }) => number,
      echo: (_, { text }) => text,
      compareBrokerXml: { resolve: (_, { xml }) => xml.length, extensions: { takesFile: true } },
      milliseconds: (_, { of }) => of,
      fail: (_, args) => fail(args.with),
    },
    Mutation: {
      change(_, __, { principal }) {
        requireRole(principal, 'operator');
        return true;
      },
      held: () => hold().then(() => true),
    },
    Subscription: {
      count: stream(({ to, thenFail }) =>
        source((number) => (number <= to ? { value: { number } } : thenFail ? fail(thenFail) : { done: true })),
      ),
      refuse: stream(async (args) => fail(args.with)),
      quiet: stream(async ({ isHeld }) => {
        if (isHeld) await hold();
        return source((number) => (number === 1 ? { value: { number } } : undefined));
      }),
      flood: stream(() =>
        source((number) => (number <= FLOOD ? { value: { number, padding: 'x'.repeat(65_536) } } : { done: true })),
      ),
    },
  };

  const logger = createLogger('info', { write: (line) => logs.push(JSON.parse(line)) });
  const authenticator = new Authenticator(config.auth, logger);
  const schema = createSchema({ typeDefs, resolvers });
  const server = await startServer({
    listen: config.listen,
    limits: config.limits,
    operators: { schema: () => schema, createContext: ({ principal }) => ({ principal, number: ++state.contexts }) },
    authenticate: authenticator.authenticate,
    metrics: async () => ({ type: 'text/plain', text: 'toy_up 1\n' }),
    isReady: () => state.isReady(),
    logger,
  });
  const reload = (auth) => authenticator.reload(parseConfig({ brokers: [], auth }).auth);
  const stopping = new AbortController();
  const stopped = server.run(stopping.signal);
  const close = () => {
    stopping.abort();
    return stopped;
  };
  return { url: server.url, close, state, logs, reload };
}

export type Toy = Awaited<ReturnType<typeof startToy>>;
