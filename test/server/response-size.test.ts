import fc from 'fast-check';
import { buildSchema, parse } from 'graphql';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { executeWithin, meterFields, TooLarge } from '../../src/server/guards/response-size.ts';
import { splitBatch } from '../../src/stream/batch.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { configFor, gatewayForTest, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { request, subscribeSse, subscribeWs } from '../support/graphql.ts';
import { sharedArtemis, uniqueName } from '../support/servers.ts';
import { newQueue, numbers } from '../support/traffic.ts';

const SEEDED = { seed: 1, numRuns: 200 };
const REFUSED = [
  { message: expect.stringContaining('limits.maxResponseBytes'), extensions: { code: 'LIMIT_EXCEEDED' } },
];
const aliases = (count, field) =>
  numbers(1, count)
    .map((number) => `a${number}: ${field}`)
    .join(' ');

describe('on a tap with twenty bodies of 200 KB', () => {
  let config: Awaited<ReturnType<typeof configFor>>;
  let gateway: TestGateway;
  let address: string;
  beforeAll(async () => {
    const broker = await sharedArtemis('2.57.0');
    config = await configFor(broker, { limits: { maxResponseBytes: '500KB' } });
    gateway = await startTestGateway(config);
    address = await newQueue(broker);
    await gateway.installTap(address, { name: 'large' });
    const messages = numbers(1, 20).map((id) => ({ message_id: id, body: `"${'x'.repeat(200_000)}"`, durable: true }));
    await sendAmqp(broker, address, messages);
    const stored = async () => (await gateway.data('{ tap(name: "large") { storage { messages } } }')).tap.storage;
    await vi.waitUntil(async () => (await stored()).messages === '20', 30_000);
  });
  afterAll(async () => {
    await gateway.removeTap('large');
    await gateway.stop();
  });

  const page = (body) => `messages { nodes { body { ${body} } } }`;
  function open(subscribe, query) {
    const stream = subscribe(gateway.url, query);
    onTestFinished(stream.close);
    return stream;
  }

  test.each(['text', 'json', 'base64'])('by default 49 aliases of %s are refused, and one is not', async (view) => {
    const { url } = await gatewayForTest({ ...config, limits: {} });
    const ask = (count) => request(url, `{ tap(name: "large") { ${page(aliases(count, view))} } }`);
    const { data, errors } = await ask(49);
    expect([data === null, errors]).toMatchObject([true, REFUSED]);
    expect((await ask(1)).data.tap.messages.nodes).toHaveLength(20);
  });

  test('errors about wrong variables name the cause, and do not multiply what was sent', async () => {
    const unknown = Object.fromEntries(numbers(1, 50).map((number) => [`unknown${number}`, 1]));
    const filter = { bodyContains: 'x'.repeat(900_000), ...unknown };
    const query = 'query ($filter: MessageFilter) { tap(name: "large") { messages(filter: $filter) { scanned } } }';
    const { errors } = await request(gateway.url, query, { filter });
    expect(JSON.stringify(errors).length).toBeLessThan(20_000);
    expect(errors[0].message).toMatch(/^Variable "\$filter" .* "unknown1" is not defined/);
  });

  test('a mutation whose response is too large says that it ran, and those after it do not run', async () => {
    const install = (
      name,
      selection,
    ) => `${name}: installDurableSubscription(input: { tap: "large", name: "${name}" }) {
      ... on InstallDurableSubscriptionSuccess { subscription { ${selection} } } }`;
    const query = `mutation { ${install('one', 'name')} ${install('two', `tap { ${page('text')} }`)} ${install('three', 'name')} }`;
    const { errors } = await request(gateway.url, query);
    expect(errors).toMatchObject(REFUSED);
    expect(errors[0].message).toContain('ran all the same, and no others: one, two.');
    const { durableSubscriptions } = await gateway.data('{ durableSubscriptions { nodes { name } } }');
    expect(durableSubscriptions.nodes).toEqual([{ name: 'one' }, { name: 'two' }]);
  });

  describe.each([
    ['WebSocket', subscribeWs],
    ['SSE', subscribeSse],
  ])('over %s', (_, subscribe) => {
    const batch = (count) => `previousCursor cursor messages { messageId body { ${aliases(count, 'text')} } }`;
    const durable = (name, count) => `subscription {
      batch: durableMessages(tap: "large", name: "${name}", start: OLDEST, acknowledgement: AUTOMATIC) { ${batch(count)} } }`;

    async function expectAll({ results, errors }) {
      const batches = () => results.map(({ data }) => data.batch);
      const ids = () => batches().flatMap(({ messages }) => messages.map(({ messageId }) => messageId));
      await expect.poll(() => [ids(), errors]).toEqual([numbers(1, 20), []]);
      const cursors = (key) => batches().map((each) => each[key]);
      expect(cursors('previousCursor').slice(1)).toEqual(cursors('cursor').slice(0, -1));
      expect(Math.max(...results.map((result) => JSON.stringify(result).length))).toBeLessThanOrEqual(500_000);
    }

    test('a query is refused', async () => {
      const { errors } = open(subscribe, `{ tap(name: "large") { ${page('text')} } }`);
      await expect.poll(() => errors).toMatchObject(REFUSED);
    });

    test('a batch that is too large comes in parts, to readers who share it or ask through a fragment', async () => {
      const field = `batch: capturedMessages(tap: "large", start: OLDEST) { ${batch(1)} }`;
      const queries = [field, field, `... { ${field} }`].map((selection) => `subscription { ${selection} }`);
      await Promise.all(queries.map((query) => expectAll(open(subscribe, query))));
    });

    test('a message that is too large by itself ends the stream, and comes to a reader that asks for less', async () => {
      const name = uniqueName('feed');
      const greedy = open(subscribe, durable(name, 3));
      await expect.poll(() => greedy.isDone).toBe(true);
      expect(greedy).toMatchObject({ results: [], errors: REFUSED });
      await expectAll(open(subscribe, durable(name, 1)));
    });
  });
});

describe('an execution', () => {
  const schema = buildSchema('scalar JSON type Query { text: String, json: JSON, items: [Query!], fail: Int }');
  meterFields(schema);
  const run = (limit, query, rootValue) =>
    executeWithin(limit, { schema, document: parse(query), rootValue, contextValue: {} });

  test('is refused exactly when its JSON is past the limit, however that is escaped', async () => {
    const cases = [
      fc.string({ unit: 'binary' }),
      fc.string({ unit: 'binary-ascii', size: '+1' }),
      fc.jsonValue(),
    ] as const;
    await fc.assert(
      fc.asyncProperty(...cases, fc.boolean(), async (wide, narrow, json, fails) => {
        const root = { text: wide + narrow, json: async () => json, fail: fails ? new Error(wide) : 1 };
        const within = (limit) => run(limit, '{ text json fail __typename }', root);
        const bytes = Buffer.byteLength(JSON.stringify(await within(Number.MAX_SAFE_INTEGER)));
        expect(await within(bytes)).not.toBeInstanceOf(TooLarge);
        expect(await within(bytes - 1)).toBeInstanceOf(TooLarge);
      }),
      SEEDED,
    );
  });

  test('resolves nothing more once it is past the limit', async () => {
    const text = vi.fn(() => 'x'.repeat(10_000));
    expect(await run(100_000, '{ items { text } }', { items: Array(100).fill({ text }) })).toBeInstanceOf(TooLarge);
    expect(text).toHaveBeenCalledTimes(10);
  });

  test.each([
    ['a long alias', `{ items { ${'a'.repeat(5000)}: __typename } }`],
    ['the paths of errors', `{ ${'a'.repeat(5000)}: items { fail } }`],
    ['introspection', `{ __schema { ${aliases(50, 'types { description }')} } }`],
  ])('counts %s', async (_, query) => {
    const root = { items: Array(100).fill({ fail: new Error('No.') }) };
    expect(await run(100_000, query, root)).toBeInstanceOf(TooLarge);
  });
});

test('the parts of a batch follow one another, and hold all that it did', () => {
  const partsOf = (batch) => splitBatch(batch)?.flatMap(partsOf) ?? [batch];
  fc.assert(
    fc.property(fc.nat(4), fc.nat(9), (gapCount, messageCount) => {
      // A filter passed over every other entry.
      const entries = Array.from({ length: gapCount + messageCount }, (_, index) => ({ position: 2 * index + 2 }));
      const [gaps, messages] = [entries.slice(0, gapCount), entries.slice(gapCount)];
      const parts = partsOf({ from: 0, to: 99, gaps, messages, unsearched: 3 });
      const ends = entries.slice(0, -1).map(({ position }) => position);
      expect(parts.map(({ from }) => from)).toEqual([0, ...ends]);
      expect(parts.map(({ to }) => to)).toEqual([...ends, 99]);
      expect(['gaps', 'messages'].map((key) => parts.flatMap((part) => part[key]))).toEqual([gaps, messages]);
      expect(parts.reduce((sum, { unsearched }) => sum + unsearched, 0)).toBe(3);
    }),
    SEEDED,
  );
});

test('the default limit grows with the bodies that are captured', () => {
  const limitFor = (maxBodyBytes) => parseConfig({ brokers: [], capture: { maxBodyBytes } }).limits.maxResponseBytes;
  expect(['1MiB', '10MiB', '256MiB'].map((size) => limitFor(size) / 2 ** 20)).toEqual([64, 160, 500]);
});
