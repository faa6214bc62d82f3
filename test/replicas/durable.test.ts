import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import type { Membership } from '../../src/store/gateways/membership.ts';
import { encodeCursor } from '../../src/store/log/cursor.ts';
import { openStore, type Store } from '../../src/store/store.ts';
import { assembleDurables } from '../../src/stream/assemble.ts';
import { Feed } from '../../src/stream/feed.ts';
import { freshStoreSettings, silentLogger } from '../support/engines.ts';
import { storedTap, textMessage } from '../support/logs.ts';
import { numbers } from '../support/traffic.ts';

const DAY_MS = 24 * 60 * 60 * 1000;
const ME = { id: 'token:billing', role: 'admin' };
const NAME = { name: 'feed' };

let store: Store;
beforeAll(async () => {
  store = await openStore(await freshStoreSettings('postgres'), silentLogger);
});
afterAll(() => store?.close());

const read = async (stream) => (await stream.next()).value.messages.map(({ body }) => body.toString());

/** Two gateways' parts, which neither poll nor hear until told to: so each is as good as frozen in between. */
async function twoGateways(longestStepMs = Number.POSITIVE_INFINITY) {
  const { tap, append } = await storedTap(store);
  onTestFinished(() => store.resources.forget(tap));
  const time = { now: 0 };
  const feed = new Feed(store.reader);

  async function gateway() {
    let membership: Membership = await store.join({ leaseTimeMs: 60_000 });
    onTestFinished(() => membership.leave());
    const peers = {
      get self() {
        return membership.self;
      },
      living: () => membership.living(),
      tell: (topic, text) => membership.tell(topic, text),
      hear: (topic, listener) => membership.hear(topic, listener),
    };
    const clock = { monotonic: () => time.now, longestStepMs };
    const { durables, backlogs, attachments } = await assembleDurables(store, feed, peers, silentLogger, clock);
    const find = () => durables.find(tap, NAME, ME);
    return {
      find,
      poll: () => attachments.poll(),
      giveUp: () => membership.leave(),
      async rejoin() {
        membership = await store.join({ leaseTimeMs: 60_000 });
      },
      /** Polls once and never again, so what follows is the work of notices. */
      listen() {
        const stop = new AbortController();
        const running = attachments.run(DAY_MS, stop.signal);
        onTestFinished(() => {
          stop.abort();
          return running;
        });
        return attachments.poll();
      },
      activity: async () => backlogs.activity(await find()),
      install: (input = {}) => durables.install(tap, { ...NAME, start: 'OLDEST', ...input }, ME),
      async attach(input = {}) {
        const stream = await durables.attach(tap, { ...NAME, start: 'OLDEST', ...input }, ME);
        onTestFinished(() => stream.return());
        return stream;
      },
      acknowledge: (n) => durables.acknowledge(tap, NAME.name, encodeCursor(tap, { sequence: n, messages: n }), ME),
      seek: () => durables.seek(tap, NAME, { start: 'OLDEST' }, ME),
      remove: (isForced) => durables.remove(tap, NAME, isForced, ME),
      reassign: () => durables.reassign(tap, NAME, 'token:other', ME),
    };
  }

  async function publish(texts) {
    await append(texts.map((text) => textMessage(text)));
    feed.notify(tap.id);
  }
  return { a: await gateway(), b: await gateway(), time, publish };
}

test.each(['notice', 'poll'])('acknowledgements, limits and removal reach a reader elsewhere by %s', async (way) => {
  const { a, b, publish } = await twoGateways();
  const carry = () => way === 'poll' && a.poll();
  if (way === 'notice') await a.listen();
  await publish(numbers(1, 12));
  await b.install({ maxUnacknowledged: 4 });
  const stream = await a.attach();
  expect(await read(stream)).toEqual(numbers(1, 4));
  expect(await b.activity()).toEqual({ isAttached: true, isThrottled: true, unacknowledged: 4, expiresAt: null });

  expect(await b.acknowledge(3)).toMatchObject({ unacknowledged: 1 });
  await carry();
  expect(await read(stream)).toEqual(numbers(5, 7));
  await b.install({ maxUnacknowledged: 100 });
  await carry();
  expect(await read(stream)).toEqual(numbers(8, 12));
  expect(await b.activity()).toMatchObject({ isThrottled: false, unacknowledged: 9 });

  for (const refused of [b.seek, b.reassign, () => b.remove(false)])
    await expect(refused()).rejects.toMatchObject({ code: 'CONFLICT' });
  await b.remove(true);
  await carry();
  await expect(stream.next()).rejects.toMatchObject({ code: 'NOT_FOUND' });
});

test.each(['leaves', 'leaves unheard', 'loses its gateway'])(
  'a standby waits, and goes on when the reader %s',
  async (how) => {
    const { a, b, publish } = await twoGateways();
    if (how === 'leaves') await b.listen();
    await publish(numbers(1, 3));
    const first = await a.attach({ standby: true });
    const standby = await b.attach({ standby: true });
    expect([await read(first), await read(standby)]).toEqual([numbers(1, 3), []]);
    const takenOver = read(standby);
    await b.poll();
    await publish(['4']);
    expect(await read(first)).toEqual(['4']);
    await a.acknowledge(2);

    await (how === 'loses its gateway' ? a.giveUp() : first.return().then(a.poll));
    if (how !== 'leaves') await b.poll();
    expect(await takenOver).toEqual(['3', '4']);
    await standby.return();
    await b.poll();
    expect(await b.activity()).toMatchObject({ isAttached: false });
  },
);

test('a standby that leaves takes nothing over, and one whose subscription is removed is told', async () => {
  const { a, b } = await twoGateways();
  const [reader, leaving, staying] = [
    await a.attach(),
    await b.attach({ standby: true }),
    await b.attach({ standby: true }),
  ];
  await Promise.all([reader, leaving, staying].map(read));
  const [left, told] = [leaving.next(), expect(staying.next()).rejects.toMatchObject({ code: 'NOT_FOUND' })];
  await leaving.return();
  expect(await left).toMatchObject({ done: true });
  await a.remove(true);
  await b.poll();
  await told;
});

test('an idle reader is superseded from another gateway, and its leaving does not detach the newer', async () => {
  const { a, b } = await twoGateways();
  await a.listen();
  const older = await a.attach();
  await older.next();
  const ended = expect(older.next()).rejects.toMatchObject({ code: 'SUPERSEDED' });
  const newer = await b.attach();
  await ended;
  await newer.next();
  await a.attach();
  await newer.return();
  await b.poll();
  expect(await b.activity()).toMatchObject({ isAttached: true });
});

test.each([
  ['acknowledges automatically', { acknowledgement: 'AUTOMATIC' }, ['1'], []],
  ['settles what its filter passed over', { filter: { bodyContains: 'x' } }, ['1'], []],
  ['delivers', {}, [], ['1']],
])('a superseded reader that has heard nothing no longer %s', async (_what, input, before, after) => {
  const { a, b, publish } = await twoGateways();
  await publish(before);
  const frozen = await a.attach(input);
  await frozen.next();
  await b.attach();
  await publish(after);
  await expect(frozen.next()).rejects.toMatchObject({ code: 'SUPERSEDED' });
  expect((await b.find()).acknowledged.sequence).toBe(0);
});

test('a reader stops acknowledging by itself as soon as another gateway says so', async () => {
  const { a, b, publish } = await twoGateways();
  await publish(['1']);
  const stream = await a.attach({ acknowledgement: 'AUTOMATIC' });
  await stream.next();
  await b.install({ acknowledgement: 'MANUAL' });
  await publish(['2']);
  expect(await read(stream)).toEqual(['2']);
  expect(await b.find()).toMatchObject({ acknowledged: { sequence: 0 }, unacknowledged: 2 });
});

test("under a filter, the reader's gateway corrects the count and settles after an acknowledgement elsewhere", async () => {
  const { a, b, publish } = await twoGateways();
  await publish(['x', 'x', 'a', 'b', 'x', 'c']);
  const stream = await a.attach({ filter: { bodyContains: 'x' } });
  await stream.next();
  await publish(['d']);
  await stream.next();
  await b.acknowledge(2);
  await a.poll();
  expect(await b.activity()).toMatchObject({ unacknowledged: 1 });
  await b.acknowledge(5);
  await a.poll();
  expect(await b.find()).toMatchObject({ unacknowledged: 0, acknowledged: { sequence: 6 } });
});

test('a reader whose gateway was given up goes on when that is back, unless there was a seek', async () => {
  const { a, b, publish } = await twoGateways();
  const stream = await a.attach();
  await stream.next();
  await a.giveUp();
  await b.poll();
  expect(await b.activity()).toMatchObject({ isAttached: false });
  await a.rejoin();
  await a.poll();
  await b.poll();
  expect(await b.activity()).toMatchObject({ isAttached: true });

  await a.giveUp();
  await b.poll();
  await b.seek();
  await publish(['1']);
  await expect(stream.next()).rejects.toMatchObject({ code: 'SUPERSEDED' });
});

test("two gateways keep one clock's pace, which waits for a reader and starts when its gateway dies", async () => {
  const { a, b, time } = await twoGateways();
  async function pass(days, ...gateways) {
    time.now += days * DAY_MS;
    for (const each of gateways) await each.poll();
  }
  await a.install();
  for (let day = 0; day < 6; day++) await pass(1, a, b);
  expect(await b.find()).not.toBeNull();
  await a.attach();
  await pass(30, b, a, b);
  await a.giveUp();
  await pass(0, b);
  await pass(6, b);
  expect(await b.find()).not.toBeNull();
  await pass(1, b);
  expect(await b.find()).toBeNull();
});

test('time in which every gateway was frozen does not count', async () => {
  const { a, b, time } = await twoGateways(10_000);
  await a.install();
  time.now += 30 * DAY_MS;
  await Promise.all([a.poll(), b.poll()]);
  expect(await b.find()).not.toBeNull();
});

test('of two first readers at once, one makes the subscription and one is left', async () => {
  const { a, b, publish } = await twoGateways();
  await publish(['1']);
  const streams = await Promise.all([a.attach(), b.attach()]);
  const outcomes = await Promise.all(streams.map((stream) => read(stream).catch(({ code }) => [code])));
  expect(outcomes.flat().sort()).toEqual(['1', 'SUPERSEDED']);
});

test('a leaving that the store missed is made up for', async () => {
  const { a, b } = await twoGateways();
  const stream = await a.attach();
  await stream.next();
  const detach = vi.spyOn(store.subscriptions, 'detach').mockRejectedValueOnce(new Error('The store is away.'));
  onTestFinished(() => detach.mockRestore());
  await stream.return();
  expect(await b.activity()).toMatchObject({ isAttached: true });
  await a.poll();
  expect(await b.activity()).toMatchObject({ isAttached: false });
});
