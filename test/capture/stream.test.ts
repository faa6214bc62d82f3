import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { consumeAmqp, sendAmqp } from '../support/clients/amqp.ts';
import { CONTRACT } from '../support/contract.ts';
import { configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { subscribeSse, subscribeWs } from '../support/graphql.ts';
import { ARTEMIS_VERSIONS, type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';

describe.each(ARTEMIS_VERSIONS)('streams from Artemis %s', (version) => {
  let broker: ArtemisEndpoints;
  let gateway: TestGateway;
  beforeAll(async () => {
    broker = await sharedArtemis(version);
    gateway = await startTestGateway(await configFor(broker, { capture: { maxBodyBytes: '4KiB' } }));
  });
  afterAll(() => gateway?.stop());

  test.each([
    ['graphql-ws', subscribeWs],
    ['curl over SSE', subscribeSse],
  ])("the contract's broker and tap operations work through %s", async (_, open) => {
    const run = async (query, variables) => {
      const stream = open(gateway.url, query, variables);
      await expect.poll(() => stream.isDone).toBe(true);
      expect(stream.errors).toEqual([]);
      return stream.results[0].data;
    };
    const address = await newQueue(broker);
    const input = gateway.tapInput(address);

    await expect
      .poll(async () => (await run(CONTRACT.Brokers)).brokers)
      .toMatchObject([
        {
          name: 'main',
          kind: 'ARTEMIS',
          health: { state: 'UP' },
          brokerNodes: [{ name: 'primary', active: true, version }],
        },
      ]);
    expect((await run(CONTRACT.Plan, { change: { installTap: input } })).plan.steps).toHaveLength(10);
    expect((await run(CONTRACT.InstallTap, { input })).installTap.tap).toMatchObject({
      generation: 1,
      status: { state: 'READY' },
    });
    const { brokerObjects } = (await run(CONTRACT.TapStatus, { tap: input.name })).tap;
    expect(brokerObjects.map(({ kind }) => kind)).toEqual([
      ...['ADDRESS_SETTING', 'SECURITY_SETTING', 'ADDRESS_SETTING', 'SECURITY_SETTING', 'ADDRESS', 'ADDRESS'],
      ...['QUEUE', 'DIVERT', 'DIVERT', 'DIVERT'],
    ]);

    const stream = open(gateway.url, CONTRACT.Captured, { tap: input.name });
    await expect.poll(() => stream.results).toHaveLength(1);
    await sendAmqp(broker, address, [{ body: 'hello', message_id: 'm-1', application_properties: { region: 'EU' } }]);
    await expect.poll(() => stream.results).toHaveLength(2);
    expect(stream.results[1].data.capturedMessages).toMatchObject({
      previousCursor: stream.results[0].data.capturedMessages.cursor,
      gaps: [],
      messages: [
        {
          address,
          node: 'primary',
          messageId: 'm-1',
          possibleDuplicate: false,
          headers: [{ name: 'region', type: 'STRING', value: 'EU' }],
          body: { kind: 'TEXT', text: 'hello', base64: 'aGVsbG8=', sizeBytes: '5', truncated: false },
        },
      ],
    });

    const { removeTap } = await run(CONTRACT.RemoveTap, { input: { name: input.name } });
    expect(removeTap).toEqual({ __typename: 'RemoveTapSuccess', removed: brokerObjects.toReversed(), pending: [] });
    await expect.poll(() => stream.isDone).toBe(true);
    expect(stream).toMatchObject({ errors: [], cutWith: undefined, results: { length: 2 } });
  });

  test('a real consumer and a subscriber each get 10,000 messages, once and in order', async () => {
    const address = await newQueue(broker);
    const consumer = await consumeAmqp(broker, address);
    const watch = await gateway.watch(await gateway.installTap(address), { start: 'NOW' });

    await sendNumbers(broker, address, 1, 10_000);

    await expect.poll(() => consumer.messages.length).toBe(10_000);
    await expect.poll(() => watch.messages().length).toBeGreaterThanOrEqual(10_000);
    expect(consumer.messages.map(({ body }) => body)).toEqual(numbers(1, 10_000));
    expect(watch.texts()).toEqual(numbers(1, 10_000));
    expect(await watch.settledGaps()).toEqual([]);
    const batches = watch.batches();
    expect(batches.slice(1).map((batch) => batch.previousCursor)).toEqual(
      batches.slice(0, -1).map((batch) => batch.cursor),
    );
    await Promise.all([consumer.close(), watch.close()]);
  });

  test('a stream starts now, at the oldest or after a cursor, and refuses a cursor that is not its own', async () => {
    const address = await newQueue(broker);
    const [tap, other] = [await gateway.installTap(address), await gateway.installTap(address)];
    await sendNumbers(broker, address, 1, 5);
    const oldest = await gateway.watch(tap);
    await expect.poll(oldest.texts).toEqual(numbers(1, 5));
    const { cursor } = oldest.messages()[2];

    const now = await gateway.watch(tap, { start: undefined });
    const after = await gateway.watch(tap, { after: cursor, start: 'NOW' });
    await sendNumbers(broker, address, 6, 6);

    await expect.poll(now.texts).toEqual(['6']);
    await expect.poll(after.texts).toEqual(numbers(4, 6));
    for (const [name, variables, code] of [
      [other, { after: cursor }, 'INVALID_CURSOR'],
      [tap, { after: 'nonsense' }, 'INVALID_CURSOR'],
      [tap, { after: '' }, 'INVALID_CURSOR'],
      ['no\0such', {}, 'NOT_FOUND'],
    ]) {
      expect((await gateway.watch(name, variables)).stream.errors).toMatchObject([{ extensions: { code } }]);
    }
    await Promise.all([oldest, now, after].map((watch) => watch.close()));
  });

  test('a filter is applied by the broker, and changing it under traffic loses and repeats nothing', async () => {
    const address = await newQueue(broker);
    const name = await gateway.installTap(address, { filter: "region = 'EU' OR region = 'UK'" });
    const watch = await gateway.watch(name);
    const from = (region) => ({ application_properties: { region } });
    await sendNumbers(broker, address, 901, 905, from('US'));

    let sent = 0;
    let isChanged = false;
    const traffic = (async () => {
      for (; !isChanged; sent += 50) await sendNumbers(broker, address, sent + 1, sent + 50, from('EU'));
    })();
    const replaced = await gateway.tryInstallTap(address, {
      name,
      filter: "region IN ('EU', 'US')",
      buffer: { maxMessages: 20_000 },
    });
    isChanged = true;
    await traffic;
    await sendNumbers(broker, address, 911, 915, from('UK'));
    await sendNumbers(broker, address, sent + 1, sent + 1, from('US'));

    expect(replaced.tap).toMatchObject({ generation: 2, status: { state: 'READY' } });
    await gateway.removeTap(name);
    await expect.poll(() => watch.stream.isDone).toBe(true);
    expect(watch.texts()).toEqual(numbers(1, sent + 1));
    expect(watch.gaps()).toEqual([]);
  });

  test("a topic's subscribers, wildcard ones too, get each message once and no copy", async () => {
    const family = uniqueName('events');
    const exact = await consumeAmqp(broker, `${family}.a`, { routing: 'multicast' });
    const wildcard = await consumeAmqp(broker, `${family}.#`, { routing: 'multicast' });
    const watch = await gateway.watch(await gateway.installTap(`${family}.a`));

    await sendAmqp(
      broker,
      `${family}.a`,
      numbers(1, 20).map((body) => ({ body })),
      { routing: 'multicast' },
    );

    await expect.poll(watch.texts).toEqual(numbers(1, 20));
    for (const consumer of [exact, wildcard]) {
      await expect.poll(() => consumer.messages.map(({ body }) => body)).toEqual(numbers(1, 20));
    }
    await Promise.all([exact.close(), wildcard.close(), watch.close()]);
  });

  test('a body far past the limit is cut as it arrives, and keeps its true size', async () => {
    const address = await newQueue(broker);
    const watch = await gateway.watch(await gateway.installTap(address));

    await sendAmqp(broker, address, [{ body: 'x'.repeat(5_000_000) }, { body: 'next' }]);

    await expect
      .poll(() => watch.messages().map(({ body }) => body))
      .toMatchObject([
        { text: 'x'.repeat(4096), sizeBytes: '5000000', truncated: true },
        { text: 'next', truncated: false },
      ]);
    await watch.close();
  });

  test('retention keeps the newest, and a reader that it overtook gets an exact gap', async () => {
    const address = await newQueue(broker);
    const name = await gateway.installTap(address, { retention: { maxMessages: 10 } });
    const early = await gateway.watch(name);
    await early.close();

    await sendNumbers(broker, address, 1, 100);

    const storage = async () =>
      (await gateway.data(`{ tap(name: "${name}") { storage { messages captured } } }`)).tap.storage;
    await expect.poll(storage).toEqual({ messages: '10', captured: '100' });
    const resumed = await gateway.watch(name, { after: early.batches()[0].cursor });
    const oldest = await gateway.watch(name);
    expect(resumed.batches()).toMatchObject([{ gaps: [{ reason: 'RETENTION', missed: '90', accuracy: 'EXACT' }] }]);
    expect([resumed.texts(), oldest.texts(), oldest.gaps()]).toEqual([numbers(91, 100), numbers(91, 100), []]);
    await Promise.all([resumed.close(), oldest.close()]);
  });
});
