import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { decodedCount } from '../../src/message/decode/decoded.ts';
import { openStore, type Store } from '../../src/store/store.ts';
import { Feed } from '../../src/stream/feed.ts';
import { History } from '../../src/stream/history/history.ts';
import { Retention } from '../../src/stream/retention.ts';
import { Reader } from '../../src/views/reader.ts';
import { Source } from '../../src/views/source.ts';
import { ticks, unhurried } from '../history/support.ts';
import { ENGINES, freshStoreSettings, silentLogger } from '../support/engines.ts';
import { GAP, storedTap, textMessage } from '../support/logs.ts';
import { compiled, fileWith, ORDER_SDL, OWN, order } from './support.ts';

const idsOf = (messages) => messages.map((message) => Number(message.payload().orderId));
const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index);

describe.each(ENGINES)('a view on the %s engine', (engine) => {
  let store: Store;
  beforeAll(async () => {
    store = await openStore(await freshStoreSettings(engine), silentLogger);
  });
  afterAll(() => store?.close());

  async function viewOn(options = {}) {
    const log = await storedTap(store, options);
    onTestFinished(() => store.resources.forget(log.tap));
    const where = `${OWN} || 'staff' in claims.groups`;
    const [view] = compiled({ tap: log.tap.name, schema: await fileWith(ORDER_SDL), type: 'Order', where }).views;
    const feed = new Feed(store.reader);
    const source = new Source(view, { store, feed, history: new History(store), logger: silentLogger });
    return {
      source,
      feed,
      tap: log.tap,
      async send(numbers, customerOf, gaps = []) {
        await log.append(
          numbers.map((number) => textMessage(JSON.stringify(order(number, customerOf(number))))),
          gaps,
        );
        feed.notify(log.tap.id);
      },
      async index() {
        while (await source.index());
      },
      as: (claims) => new Reader(source, claims),
    };
  }

  test('pages both ways give each caller their own messages and every gap, with or without the index', async () => {
    const { send, index, as } = await viewOn();
    const customerOf = (number) => (number % 700 === 3 ? 'rare' : `c${number % 3}`);
    for (const first of [0, 1100, 2200]) await send(range(1100, first), customerOf, [GAP]);
    const callers = [{ account: 'rare' }, { account: 'c1' }, { account: 'nobody' }, { groups: ['staff'] }, {}];
    for (const prepare of [() => {}, index]) {
      await prepare();
      await fc.assert(
        fc.asyncProperty(
          fc.constantFrom(...callers),
          fc.boolean(),
          fc.constantFrom(2, 333, 1000),
          fc.boolean(),
          async (claims, isBackward, given, isHurried) => {
            const wanted = range(3300).filter((number) => claims.groups || customerOf(number) === claims.account);
            const size = wanted.length > 10 ? Math.max(given, 333) : given;
            const pages = [];
            for (let paging = { after: null, before: null }, hasMore = true; hasMore; ) {
              const page = await as(claims).page({ ...paging, isBackward, size }, isHurried ? ticks(400) : unhurried());
              pages[isBackward ? 'unshift' : 'push'](page);
              hasMore = page.pageInfo[isBackward ? 'hasPreviousPage' : 'hasNextPage'];
              paging = isBackward
                ? { after: null, before: page.pageInfo.startCursor }
                : { after: page.pageInfo.endCursor, before: null };
            }
            expect(idsOf(pages.flatMap(({ nodes }) => nodes))).toEqual(wanted);
            expect(pages.flatMap(({ gaps }) => gaps)).toHaveLength(3);
            if (!isHurried && claims.account) expect(pages).toHaveLength(Math.max(1, Math.ceil(wanted.length / size)));
          },
        ),
        { seed: 17, numRuns: 14 },
      );
    }
  });

  test("a page decodes the caller's messages, and of the others only those that are not yet indexed", async () => {
    const { send, index, as } = await viewOn();
    await send(range(4100), (number) => (number % 1000 === 0 ? 'rare' : 'other'));
    await index();
    const before = decodedCount();
    const { nodes } = await as({ account: 'rare' }).page(
      { after: null, before: null, isBackward: true, size: 20 },
      unhurried(),
    );
    expect(decodedCount() - before).toBe(5 + 4);
    expect(idsOf(nodes)).toEqual([0, 1000, 2000, 3000, 4000]);
  });

  test("no cursor can be stepped through others' messages, to count them", async () => {
    const { send, as } = await viewOn();
    await send(range(12), (number) => (number % 10 ? 'other' : 'me'));
    const page = (paging) =>
      as({ account: 'me' }).page({ after: null, before: null, isBackward: true, size: 1, ...paging }, unhurried());
    const newest = await page({});
    for (const [from, wanted] of [
      [newest.pageInfo.endCursor, [10]],
      [newest.nodes[0].cursor, [0]],
    ]) {
      for (let [before, steps] = [from, 0]; steps < 12; steps++) {
        const { nodes, pageInfo } = await page({ before });
        expect(idsOf(nodes)).toEqual(wanted);
        before = (steps % 2 ? pageInfo : (await page({ before, isBackward: false, size: 5 })).pageInfo).endCursor;
      }
    }
  });

  test('a subscriber that falls behind reads on from the store, and all share one reader of the tap', async () => {
    const { send, as, feed, tap } = await viewOn();
    const streams = await Promise.all(['a', 'b'].map((account) => as({ account }).open(null, 'NOW')));
    const openings = await Promise.all(streams.map((stream) => stream.next()));
    expect(feed.readers(tap)).toBe(1);
    await send(range(1500), (number) => (number === 1499 ? 'b' : 'a'));
    expect(idsOf((await streams[1].next()).value.messages)).toEqual([1499]);
    const got = [];
    for (let { cursor } = openings[0].value; got.length < 1499; ) {
      const { value } = await streams[0].next();
      expect(value.previousCursor).toBe(cursor);
      ({ cursor } = value);
      got.push(...idsOf(value.messages));
    }
    expect(got).toEqual(range(1499));
    await Promise.all(streams.map((stream) => stream.return()));
    expect(feed.readers(tap)).toBe(0);
  });

  test('a cursor that retention has passed gives a gap without a count, and the keys go with their messages', async () => {
    const { send, index, as, source, tap } = await viewOn({ maxMessages: 10 });
    const { pageInfo } = await as({ account: 'a' }).page(
      { after: null, before: null, isBackward: false, size: 1 },
      unhurried(),
    );
    await send(range(2100), (number) => (number % 10 ? 'b' : 'a'));
    await index();
    const indexed = async () =>
      store.keys.indexedThrough((await store.reader.state(tap.id)).key, source.view.ruleOn(tap.spec));
    expect(await indexed()).toBe(2048);
    await new Retention(store).runOnce(new Date());
    const stream = await as({ account: 'a' }).open(pageInfo.endCursor, 'NOW');
    const { value } = await stream.next();
    await stream.return();
    expect(value.gaps).toEqual([
      { reason: 'RETENTION', cursor: expect.any(String), from: expect.any(Number), to: expect.any(Number) },
    ]);
    expect([idsOf(value.messages), await indexed()]).toEqual([[2090], 0]);
  });
});
