import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { openStore, type Store } from '../../src/store/store.ts';
import { mergeNodes } from '../../src/vendors/artemis/inventory/merge.ts';
import { subscriberOf } from '../../src/vendors/artemis/inventory/subscriber-names.ts';
import { UsageRecorder } from '../../src/vendors/artemis/inventory/usage.ts';
import { ENGINES, freshStoreSettings, silentLogger } from '../support/engines.ts';
import { uniqueName } from '../support/servers.ts';

const part = (...units) => fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 6 });

test("CORE's escaped names are decoded, and unescaped ones rightly or not at all", () => {
  const escaped = (text) => text.replace(/[.\\]/g, '\\$&');
  const [any, plain] = [part('a', '.', '\\', 'é', '\n'), part('a', 'b', '.')];
  fc.assert(
    fc.property(any, any, (clientId, subscriptionName) => {
      const name = `${escaped(clientId)}.${escaped(subscriptionName)}`;
      expect(subscriberOf(name, 'topic', null)).toEqual({ clientId, subscriptionName });
    }),
    { seed: 5 },
  );
  fc.assert(
    fc.property(plain, plain, (client, name) => {
      const expected = `${client}${name}`.includes('.') ? [null, null] : [client, name];
      expect(Object.values(subscriberOf(`${client}.${name}`, 'topic', null))).toEqual(expected);
    }),
    { seed: 5 },
  );
});

describe.each(ENGINES)('records on the %s engine', (engine) => {
  let store: Store;
  beforeAll(async () => {
    store = await openStore(await freshStoreSettings(engine), silentLogger);
  });
  afterAll(() => store?.close());

  const queue = (name, messagesAcknowledged = 0n, consumerCount = 0n) => ({
    name,
    instance: 'node/1',
    counters: { messagesAcknowledged, consumerCount },
  });
  const seen = (value, unreadNodes = []) => ({
    rows: mergeNodes('main', [{ node: 'a', value }], unreadNodes),
    unreadNodes,
  });

  function newRecorder() {
    const broker = uniqueName('broker');
    const recorder = new UsageRecorder(broker, store.unattended);
    const look = async (...args) => (await recorder.poll(async () => seen(...args))).rows[0]?.unattendedSince;
    return { recorder, look, count: async () => (await store.unattended.of(broker)).size };
  }

  test('only a change is written, whatever the names and however many', async () => {
    const { look, count } = newRecorder();
    const queues = Array.from({ length: 2100 }, (_, index) => queue(`\0${index}`));
    await look(queues);
    expect(await count()).toBe(2100);
    const [save, forget] = ['save', 'forget'].map((method) => vi.spyOn(store.unattended, method));
    await look(queues);
    expect([...save.mock.calls, ...forget.mock.calls].flatMap(([, items]) => items)).toEqual([]);
    await look([], ['b']);
    expect(await count()).toBe(2100);
    await look(queues.slice(0, 1));
    expect(await count()).toBe(1);
  });

  test("a broker's restart, which zeroes the counter, keeps the time; a move after it does not", async () => {
    const { look } = newRecorder();
    const since = await look([queue('q', 7n)]);
    await vi.waitUntil(() => Date.now() > since.getTime(), { interval: 1 });
    expect(await look([queue('q', 0n)])).toEqual(since);
    expect((await look([queue('q', 7n)])).getTime()).toBeGreaterThan(since.getTime());
  });

  test('a slow look does not undo a later one that saw a consumer', async () => {
    const { recorder, look, count } = newRecorder();
    let answer: (listing) => void;
    const slow = recorder.poll(() => new Promise((resolve) => (answer = resolve)));
    await look([queue('q', 0n, 1n)]);
    answer(seen([queue('q')]));
    expect([(await slow).rows[0].unattendedSince, await count()]).toEqual([null, 0]);
  });
});
