import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { openStore, type Store } from '../../src/store/store.ts';
import { Feed } from '../../src/stream/feed.ts';
import { Retention } from '../../src/stream/retention.ts';
import { Tail } from '../../src/stream/tail.ts';
import { freshStoreSettings, silentLogger } from '../support/engines.ts';
import { GAP, storedTap, textMessage } from '../support/logs.ts';

const ALL = { entries: 1000, bytes: 2 ** 30 };

let store: Store;
beforeAll(async () => {
  store = await openStore(await freshStoreSettings('postgres'), silentLogger);
});
afterAll(() => store?.close());

const textsOf = (messages) => messages.map(({ body }) => body.toString());

/** A tap with readers at its head. Nothing polls, so each read of the store is the test's doing. */
async function watched(readers: number, retention = {}) {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  const log = await storedTap(store, retention);
  const feed = new Feed(store.reader);
  const streams = await Promise.all(Array.from({ length: readers }, () => feed.open(log.tap, null, 'NOW')));
  const next = () => Promise.all(streams.map(async (stream) => (await stream.next()).value));
  await next();
  const reads = vi.spyOn(store.reader, 'after');
  onTestFinished(async () => {
    reads.mockRestore();
    await Promise.all(streams.map((stream) => stream.return()));
    vi.useRealTimers();
  });
  const commit = (...texts) => log.append(texts.map((text) => textMessage(text)));
  const write = async (...texts) => feed.appended(log.tap.id, await commit(...texts));
  return { ...log, feed, next, reads, commit, write };
}

test('what this gateway commits reaches its readers without a read, just as the store has it', async () => {
  const { tap, feed, next, reads, append, claim } = await watched(3);
  feed.appended(tap.id, await append([textMessage('a', { correlationId: 'c' })], [GAP]));
  const batches = await next();
  expect(reads).not.toHaveBeenCalled();
  const stored = await store.reader.after(claim.log, 0, ALL);
  expect(batches.map(({ gaps, messages }) => [...gaps, ...messages])).toEqual([stored, stored, stored]);
});

test('what another gateway commits is read once for all readers', async () => {
  const { tap, feed, next, reads, commit } = await watched(20);
  await commit('a', 'b');
  feed.notify(tap.id);
  expect((await next()).map(({ messages }) => textsOf(messages))).toEqual(Array(20).fill(['a', 'b']));
  expect(reads).toHaveBeenCalledOnce();
});

test('a commit that nobody announced is not skipped', async () => {
  const { next, commit, write } = await watched(1);
  await write('a');
  expect(textsOf((await next())[0].messages)).toEqual(['a']);
  await commit('b');
  await write('c');
  expect(textsOf((await next())[0].messages)).toEqual(['b', 'c']);
});

test('what retention has taken becomes a gap, though it was in memory', async () => {
  const { tap, feed, next, write } = await watched(1, { maxMessages: 1 });
  await write('a', 'b', 'c');
  await new Retention(store).runOnce(new Date());
  feed.notify(tap.id);
  const [{ gaps, messages }] = await next();
  expect([gaps, textsOf(messages)]).toMatchObject([[{ reason: 'RETENTION', missed: 2 }], ['c']]);
});

test('a stream ends after the last entry of a stopped tap', async () => {
  const { tap, feed, next, write } = await watched(1);
  await write('a');
  await store.resources.saveStatus(tap, { ...tap.status, state: 'STOPPED' });
  feed.notify(tap.id);
  expect(textsOf((await next())[0].messages)).toEqual(['a']);
  expect(await next()).toEqual([undefined]);
});

test('a tail keeps 8 MiB at most, gives a page at a time, and empties when the tap is quiet', () => {
  const tail = new Tail(store.reader, { id: 'none' });
  const large = textMessage('x'.repeat(1_000_000));
  for (let sequence = 1; sequence <= 20; sequence++) {
    tail.append([{ ...large, position: { sequence, messages: sequence }, capturedAt: new Date(), node: 'n' }]);
  }
  const after = (sequence, limits = ALL) => tail.after(sequence, limits).map(({ position }) => position.sequence);
  expect([after(11), after(12).length]).toEqual([[], 8]);
  expect([after(12, { ...ALL, bytes: 2 ** 20 }), after(12, { ...ALL, entries: 1 })]).toEqual([[13, 14], [13]]);
  tail.age();
  expect(after(19)).toEqual([20]);
  tail.age();
  expect(after(19)).toEqual([]);
});
