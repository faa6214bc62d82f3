import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { ROLES } from '../../src/model/principal.ts';
import { startIdentityProvider } from '../access/identity-provider.ts';
import { clientOf, configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { subscribeSse, subscribeWs } from '../support/graphql.ts';
import { sharedArtemis } from '../support/servers.ts';
import { newQueue, sendNumbers } from '../support/traffic.ts';
import { ROOT_FIELDS } from './root-fields.ts';

const EVERYONE = ['viewer', 'reader', 'operator', 'admin'];
const READERS = ['reader', 'operator', 'admin'];
const OPERATORS = ['operator', 'admin'];
const ADMINS = ['admin'];
const UNKNOWN_SUBSCRIPTION = 'tap: "kept", name: "unknown"';

/** A mutation that reaches its resolver, and fails there without changing anything. */
const refused = (name, roles, fields, code, place = 'broker: "main"') => ({
  [`Mutation.${name}`]: {
    roles,
    query: `mutation { ${name}(input: { ${place}, ${fields} }) { ... on Failure { code } } }`,
    answer: { code },
  },
});

/** Who may use each root field is written out here, not read from the rules under test. */
const CASES = {
  'Query.brokers': { roles: EVERYONE, query: '{ brokers { name } }', answer: [{ name: 'main' }] },
  'Query.broker': { roles: EVERYONE, query: '{ broker(name: "main") { name } }', answer: { name: 'main' } },
  'Query.gateways': { roles: ADMINS, query: '{ gateways { __typename } }', answer: [{ __typename: 'Gateway' }] },
  'Query.node': {
    roles: EVERYONE,
    query: '{ node(id: "WyJCcm9rZXIiLCJtYWluIl0") { __typename } }',
    answer: { __typename: 'ArtemisBroker' },
  },
  'Query.viewer': { roles: EVERYONE, query: '{ viewer { __typename } }', answer: { __typename: 'Viewer' } },
  'Query.auditEvents': {
    roles: ADMINS,
    query: '{ auditEvents(first: 0) { nodes { __typename } } }',
    answer: { nodes: [] },
  },
  'Query.tap': { roles: EVERYONE, query: '{ tap(name: "kept") { name } }', answer: { name: 'kept' } },
  'Query.taps': { roles: EVERYONE, query: '{ taps { totalCount } }', answer: { totalCount: 1 } },
  'Query.plan': {
    roles: OPERATORS,
    query: '{ plan(change: { removeTap: { name: "kept" } }) { __typename } }',
    answer: { __typename: 'Plan' },
  },
  'Query.planResources': { roles: OPERATORS, query: '{ planResources(resources: {}) { action } }', answer: [] },
  'Query.exportResources': {
    roles: OPERATORS,
    query: '{ exportResources }',
    answer: expect.objectContaining({ taps: expect.any(Array) }),
  },
  'Mutation.installTap': {
    roles: OPERATORS,
    query: `mutation {
      installTap(input: { broker: "main", name: "kept", source: { artemis: { address: "OTHER" } } }) {
        ... on Failure { code }
      }
    }`,
    answer: { code: 'SOURCE_CHANGED' },
  },
  'Mutation.removeTap': {
    roles: OPERATORS,
    query: 'mutation { removeTap(input: { name: "kept", ifGeneration: 9 }) { ... on Failure { code } } }',
    answer: { code: 'CONFLICT' },
  },
  'Query.ownedResources': { roles: EVERYONE, query: '{ ownedResources { totalCount } }', answer: { totalCount: 1 } },
  'Query.compareBrokerXml': {
    roles: EVERYONE,
    query: '{ compareBrokerXml(broker: "main", xml: "<diverts/>") { __typename } }',
    answer: { __typename: expect.stringContaining('Comparison') },
  },
  ...refused(
    'installDivert',
    OPERATORS,
    'name: "a", address: "A", forwardingAddress: "B", ifGeneration: 9',
    'CONFLICT',
  ),
  ...refused('removeDivert', OPERATORS, 'name: "a"', 'NOT_FOUND'),
  ...refused('adoptDivert', OPERATORS, 'name: "a"', 'NOT_FOUND'),
  ...refused('adoptResource', OPERATORS, 'kind: DIVERT, name: "a"', 'NOT_FOUND'),
  'Query.brokerResources': {
    roles: EVERYONE,
    query: '{ brokerResources(broker: "main") { totalCount } }',
    answer: { totalCount: 1 },
  },
  ...refused('installQueue', OPERATORS, 'name: ""', 'INVALID_INPUT'),
  ...refused('removeQueue', OPERATORS, 'name: "a"', 'NOT_FOUND'),
  ...refused('pauseQueue', OPERATORS, 'name: ""', 'INVALID_INPUT'),
  ...refused('resumeQueue', OPERATORS, 'name: ""', 'INVALID_INPUT'),
  ...refused('installAddress', OPERATORS, 'name: ""', 'INVALID_INPUT'),
  ...refused('removeAddress', OPERATORS, 'name: "a"', 'NOT_FOUND'),
  ...refused('installBridge', OPERATORS, 'name: "a", queue: "a", staticConnectors: []', 'INVALID_INPUT'),
  ...refused('removeBridge', OPERATORS, 'name: "a"', 'NOT_FOUND'),
  ...refused('installAddressSetting', OPERATORS, 'match: "a", values: {}', 'INVALID_INPUT'),
  ...refused('removeAddressSetting', OPERATORS, 'match: "a"', 'NOT_FOUND'),
  ...refused('installSecuritySetting', ADMINS, 'match: "a", grants: []', 'INVALID_INPUT'),
  ...refused('removeSecuritySetting', ADMINS, 'match: "a"', 'NOT_FOUND'),
  ...refused('release', OPERATORS, 'kind: DIVERT, name: "a"', 'NOT_FOUND'),
  ...refused('acknowledge', READERS, 'through: ""', 'INVALID_CURSOR', UNKNOWN_SUBSCRIPTION),
  ...refused('installDurableSubscription', READERS, 'maxUnacknowledged: 0', 'INVALID_INPUT', UNKNOWN_SUBSCRIPTION),
  ...refused('seekDurableSubscription', READERS, 'to: { start: NOW }', 'NOT_FOUND', UNKNOWN_SUBSCRIPTION),
  ...refused('removeDurableSubscription', READERS, '', 'NOT_FOUND', UNKNOWN_SUBSCRIPTION),
  ...refused('reassignDurableSubscription', ADMINS, 'to: "local"', 'NOT_FOUND', UNKNOWN_SUBSCRIPTION),
  'Query.durableSubscription': {
    roles: READERS,
    query: `{ durableSubscription(${UNKNOWN_SUBSCRIPTION}) { name } }`,
    answer: null,
  },
  'Query.durableSubscriptions': {
    roles: READERS,
    query: '{ durableSubscriptions(first: 0) { nodes { name } } }',
    answer: { nodes: [] },
  },
  'Subscription.durableMessages': {
    roles: READERS,
    query: 'subscription { durableMessages(tap: "kept", name: "feed", start: OLDEST) { messages { body { text } } } }',
    answer: { messages: [{ body: { text: '1' } }] },
  },
  ...refused('removeTopicSubscription', OPERATORS, 'name: "a"', 'NOT_FOUND'),
  ...refused('peekQueue', OPERATORS, 'queue: ""', 'INVALID_INPUT'),
  ...refused('retryMessages', OPERATORS, 'queue: "a"', 'INVALID_INPUT'),
  ...refused('moveMessages', OPERATORS, 'queue: "a", to: "b"', 'INVALID_INPUT'),
  ...refused('purgeMessages', OPERATORS, 'queue: "a"', 'INVALID_INPUT'),
  ...refused(
    'sendMessage',
    OPERATORS,
    'to: { artemis: { address: "" } }, message: { body: { text: "" } }',
    'INVALID_INPUT',
  ),
  ...refused('replayMessages', OPERATORS, 'perSecond: 0', 'INVALID_INPUT', 'tap: "kept"'),
  ...refused('cancelReplay', OPERATORS, '', 'NOT_FOUND', 'id: "x"'),
  ...refused('sendMessages', OPERATORS, 'to: { artemis: { address: "" } }, replay: "r", messages: []', 'INVALID_INPUT'),
  ...refused('summariseQueue', OPERATORS, 'queue: ""', 'INVALID_INPUT'),
  ...refused('planQueueJob', OPERATORS, 'queue: "q", action: RETRY', 'INVALID_INPUT'),
  ...refused('startQueueJob', OPERATORS, '', 'NOT_FOUND', 'plan: "x"'),
  ...refused('cancelQueueJob', OPERATORS, '', 'NOT_FOUND', 'id: "x"'),
  'Query.queueJob': { roles: OPERATORS, query: '{ queueJob(id: "x") { id } }', answer: null },
  'Query.queueJobs': { roles: OPERATORS, query: '{ queueJobs { id } }', answer: [] },
  'Subscription.queueJobChanged': {
    roles: OPERATORS,
    query: 'subscription { queueJobChanged(id: "x") { id } }',
    error: 'NOT_FOUND',
  },
  'Subscription.queueMessages': {
    roles: OPERATORS,
    query: 'subscription { queueMessages(input: { broker: "main", queue: "" }) { total } }',
    error: 'INVALID_INPUT',
  },
  'Query.browseQueue': {
    roles: OPERATORS,
    query: '{ browseQueue(broker: "main", queue: "ExpiryQueue", first: 0) { node } }',
    answer: { node: 'primary' },
  },
  'Query.replay': { roles: OPERATORS, query: '{ replay(id: "x") { id } }', answer: null },
  'Query.replays': { roles: OPERATORS, query: '{ replays(tap: "kept") { id } }', answer: [] },
  'Query.previewMessage': {
    roles: OPERATORS,
    query: '{ previewMessage(tap: "kept", cursor: "x") { ids } }',
    error: 'INVALID_CURSOR',
  },
  'Query.messagesById': {
    roles: READERS,
    query: '{ messagesById(id: "x") { unindexed } }',
    answer: { unindexed: '0' },
  },
  ...refused('installPolicy', OPERATORS, 'name: "a", pattern: "a", definition: { expires: 1 }', 'INVALID_INPUT'),
  ...refused('removePolicy', OPERATORS, 'name: "a"', 'NOT_FOUND'),
  ...refused('installExchangeBinding', OPERATORS, 'source: "a", destination: "b"', 'INVALID_INPUT'),
  ...refused('removeExchangeBinding', OPERATORS, 'source: "a", destination: "b"', 'NOT_FOUND'),
  ...refused('installBinding', OPERATORS, 'source: "a", destination: "b"', 'INVALID_INPUT'),
  ...refused('removeBinding', OPERATORS, 'source: "a", destination: "b"', 'NOT_FOUND'),
  ...refused('installExchange', OPERATORS, 'name: "a"', 'INVALID_INPUT'),
  ...refused('removeExchange', OPERATORS, 'name: "a"', 'NOT_FOUND'),
  ...refused('removeResource', OPERATORS, '', 'NOT_FOUND', 'id: "x"'),
  ...Object.fromEntries(
    ['backups', 'restores', 'backupDownloads'].map((name) => [
      `Query.${name}`,
      { roles: ADMINS, query: `{ ${name} { totalCount } }`, answer: { totalCount: 0 } },
    ]),
  ),
  'Query.backupStatuses': { roles: ADMINS, query: '{ backupStatuses { broker } }', answer: expect.any(Array) },
  'Query.backupDifference': { roles: ADMINS, query: '{ backupDifference(from: "x") { broker } }', error: 'NOT_FOUND' },
  'Query.backup': { roles: ADMINS, query: '{ backup(id: "x") { id } }', answer: null },
  'Query.restore': { roles: ADMINS, query: '{ restore(id: "x") { id } }', answer: null },
  ...refused('createBackup', ADMINS, '', 'NOT_FOUND', 'broker: "none"'),
  ...refused('removeBackup', ADMINS, '', 'NOT_FOUND', 'id: "x"'),
  ...refused('restoreBackup', ADMINS, 'backup: "x", digest: ""', 'NOT_FOUND'),
  'Query.restorePlan': {
    roles: ADMINS,
    query: '{ restorePlan(input: { backup: "x", broker: "main" }) { digest } }',
    error: 'NOT_FOUND',
  },
  'Subscription.restoreChanged': {
    roles: ADMINS,
    query: 'subscription { restoreChanged(id: "x") { id } }',
    error: 'NOT_FOUND',
  },
  'Subscription.statusChanged': {
    roles: EVERYONE,
    query: 'subscription { statusChanged(initial: true) { resource { name } } }',
    answer: { resource: { name: 'kept' } },
  },
  'Subscription.capturedMessages': {
    roles: READERS,
    query: 'subscription { capturedMessages(tap: "kept", start: OLDEST) { messages { body { text } } } }',
    answer: { messages: [{ body: { text: '1' } }] },
  },
};

const tokenOf = (role) => `${role}-0123456789abcdef0123456789abcdef`;

let provider: Awaited<ReturnType<typeof startIdentityProvider>>;
let gateway: TestGateway;
let admin: ReturnType<typeof clientOf>;
beforeAll(async () => {
  const broker = await sharedArtemis('2.57.0');
  const tokens = ROLES.map((role) => ({ name: role, role, token: tokenOf(role) }));
  tokens.push({ name: 'narrowed', role: 'admin', token: tokenOf('narrowed'), addresses: ['billing.#'] });
  provider = await startIdentityProvider();
  const oidc = [provider.entry(ROLES.map((role) => ({ value: `${role}s`, role })))];
  gateway = await startTestGateway(
    await configFor(broker, {
      auth: { tokens, oidc },
      secretKey: '01'.repeat(32),
      limits: { maxFailedLoginsPerMinute: 10_000 },
    }),
  );
  admin = clientOf(gateway.url, tokenOf('admin'));
  const address = await newQueue(broker);
  await admin.installTap(address, { name: 'kept' });
  await sendNumbers(broker, address, 1, 1);
  const storage = async () => (await admin.data('{ tap(name: "kept") { storage { messages } } }')).tap.storage;
  await vi.waitUntil(async () => (await storage()).messages === '1', 30_000);
});
afterAll(async () => {
  await admin?.removeTap('kept');
  await gateway?.stop();
  await provider?.close();
});

/** The first result of an operation; one that has none must have ended. */
const firstOver = (subscribe) => async (query, token) => {
  const stream = subscribe(gateway.url, query, {}, token);
  await expect.poll(() => stream.results.length > 0 || stream.isDone, { interval: 5 }).toBe(true);
  await stream.close();
  return { data: stream.results[0]?.data, errors: stream.errors, cutWith: stream.cutWith };
};

/** A subscription comes as multipart/mixed, of which this takes the first part. */
async function overHttp(query, token) {
  const response = await fetch(gateway.url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
    body: JSON.stringify({ query }),
  });
  if (!response.headers.get('content-type').startsWith('multipart/')) return { errors: [], ...(await response.json()) };
  let text = '';
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    text += chunk;
    const part = /^(\{.*\})\r\n/m.exec(text);
    if (part) return { errors: [], ...JSON.parse(part[1]) };
  }
  throw new Error('The stream ended without a part.');
}

async function overGet(query, token) {
  const response = await fetch(`${gateway.url}?${new URLSearchParams({ query })}`, { headers: bearer(token) });
  return { errors: [], ...(await response.json()) };
}

const bearer = (token) => (token ? { authorization: `Bearer ${token}` } : {});

/** Each kind of caller: its name, its token, and its role or the code that turns it away. */
const CALLERS = [
  ...EVERYONE.flatMap((role) => [
    [`a static ${role}`, async () => tokenOf(role), role],
    [`an OIDC ${role}`, () => provider.sign({ groups: [`${role}s`] }), role],
  ]),
  ['no token', async () => undefined, 'UNAUTHENTICATED'],
  ['a wrong token', async () => tokenOf('stranger'), 'UNAUTHENTICATED'],
  ['an expired JWT', () => provider.sign({ groups: ['admins'], exp: 1 }), 'UNAUTHENTICATED'],
  ['a JWT without a role', () => provider.sign({ groups: ['guests'] }), 'FORBIDDEN'],
];
const refusalOf = (standing) => (standing === 'UNAUTHENTICATED' ? standing : 'FORBIDDEN');

const codesOf = ({ errors }) => errors.map(({ extensions }) => extensions.code);
const valuesOf = ({ data }) => Object.values(data ?? {}).filter((value) => value !== null);

test('every root field and every role has its case', () => {
  expect(Object.keys(CASES).sort()).toEqual(ROOT_FIELDS.map(({ coordinate }) => coordinate).sort());
  expect(EVERYONE).toEqual(ROLES);
});

const TRANSPORTS = [
  ['HTTP', overHttp],
  ['SSE', firstOver(subscribeSse)],
  ['WebSocket', firstOver(subscribeWs)],
];

describe.each(CALLERS)('%s', (_, tokenFor, standing) => {
  test.each([['HTTP GET', overGet], ...TRANSPORTS])('gets as far as its role over %s', async (_, run) => {
    const token = await tokenFor();
    const stream = run === overGet ? 'Query.messagesById' : 'Subscription.capturedMessages';
    for (const coordinate of ['Query.brokers', stream, 'Query.plan', 'Query.backups']) {
      const { roles, query, answer } = CASES[coordinate];
      const result = await run(query, token);
      const expected = roles.includes(standing) ? [[], [answer]] : [[refusalOf(standing)], []];
      expect([codesOf(result), valuesOf(result)], coordinate).toEqual(expected);
    }
  });

  // An admin gets as far as hearing that there is no such backup, and that an empty file is none.
  test.each([
    ['GET', '/metrics', EVERYONE, 200],
    ['GET', '/backups/x', ADMINS, 404],
    ['POST', '/backups', ADMINS, 400],
  ])('gets as far as its role with %s %s', async (method, path, roles, allowed) => {
    const { status } = await fetch(new URL(path, gateway.url), { method, headers: bearer(await tokenFor()) });
    expect(status).toBe(roles.includes(standing) ? allowed : standing === 'UNAUTHENTICATED' ? 401 : 403);
  });
});

test.each([
  ['GET', '/metrics'],
  ['POST', '/backups'],
])('a narrowed admin may not %s %s', async (method, path) => {
  const { status } = await fetch(new URL(path, gateway.url), { method, headers: bearer(tokenOf('narrowed')) });
  expect(status).toBe(403);
});

describe.each(TRANSPORTS)('over %s', (_, run) => {
  test.each(ROOT_FIELDS)('$coordinate answers only the roles that may use it', async ({ coordinate, field }) => {
    const { roles, query, answer, error } = CASES[coordinate];
    for (const role of ROLES) {
      const result = await run(query, tokenOf(role));
      if (roles.includes(role) && !error) {
        expect([result.errors, result.data], role).toEqual([[], { [field.name]: answer }]);
      } else {
        expect([codesOf(result), valuesOf(result)], role).toEqual([[roles.includes(role) ? error : 'FORBIDDEN'], []]);
      }
    }
  });

  test('an alias, a fragment or an allowed neighbour does not get a field past its rule', async () => {
    const query = `{ brokers { name } ...Hidden }
      fragment Hidden on Query { taps: plan(change: { removeTap: { name: "kept" } }) { __typename } }`;
    const result = await run(query, tokenOf('reader'));
    expect([codesOf(result), result.data?.taps]).toEqual([['FORBIDDEN'], null]);
  });

  test('a forbidden removal leaves the tap as it was', async () => {
    const result = await run('mutation { removeTap(input: { name: "kept" }) { __typename } }', tokenOf('reader'));
    expect(codesOf(result)).toEqual(['FORBIDDEN']);
    expect(await admin.stateOf('kept')).toBe('READY');
  });
});

test.each([
  'mutation { release(input: { broker: "main", kind: SECURITY_SETTING, name: "a" }) { __typename } }',
  '{ plan(change: { release: { broker: "main", kind: SECURITY_SETTING, name: "a" } }) { __typename } }',
  '{ plan(change: { installSecuritySetting: { broker: "main", match: "a", grants: [] } }) { __typename } }',
  '{ plan(change: { removeSecuritySetting: { broker: "main", match: "a" } }) { __typename } }',
])('a security setting is for admins alone: %s', async (query) => {
  expect(codesOf(await overHttp(query, tokenOf('operator')))).toEqual(['FORBIDDEN']);
  expect(codesOf(await overHttp(query, tokenOf('admin')))).not.toContain('FORBIDDEN');
});

test.each(ROOT_FIELDS)('$coordinate answers nobody without a known token', async ({ coordinate }) => {
  for (const token of [undefined, tokenOf('stranger')]) {
    const result = await overHttp(CASES[coordinate].query, token);
    expect([codesOf(result), valuesOf(result)]).toEqual([['UNAUTHENTICATED'], []]);
  }
});
