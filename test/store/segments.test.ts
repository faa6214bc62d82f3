import { and, eq } from 'drizzle-orm';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { idsFrom } from '../../src/message/ids.ts';
import { isGap } from '../../src/model/log.ts';
import { openEngine } from '../../src/store/engines/open.ts';
import { BLOCK_ENTRIES, indexBlocks } from '../../src/store/log/id-index.ts';
import { storeOn } from '../../src/store/store.ts';
import * as tables from '../../src/store/tables.ts';
import { History } from '../../src/stream/history/history.ts';
import { Retention } from '../../src/stream/retention.ts';
import { allPages, textsOf, ticks, unhurried } from '../history/support.ts';
import { ENGINES, freshStoreSettings, silentLogger } from '../support/engines.ts';
import { GAP, storedTap, textMessage } from '../support/logs.ts';

const { idBuckets, segments } = tables;
const ALL = { entries: 100_000, bytes: 2 ** 30 };
const range = (first, length) => Array.from({ length }, (_, index) => first + index);

describe.each(ENGINES)('segments on the %s engine', (kind) => {
  let [engine, store, history] = [];
  beforeAll(async () => {
    engine = await openEngine(await freshStoreSettings(kind), silentLogger);
    store = await storeOn(engine, undefined, silentLogger);
    history = new History(store);
  });
  afterAll(() => store?.close());

  const retain = (now = Date.now()) => new Retention(store).runOnce(new Date(now));
  const rowsOf = (table, { claim }) => engine.db.$count(table, eq(table.log, claim.log));
  const limit = ({ tap }, bounds) =>
    store.resources.replace({ ...tap, spec: { retention: { ...tap.spec.retention, ...bounds } } });

  async function appendAt(log, time, messages, gaps = []) {
    vi.setSystemTime(time);
    return log.append(messages, gaps).finally(() => vi.useRealTimers());
  }

  async function followed(id, size, budget = unhurried) {
    const texts = [];
    for (let page = { endCursor: null, hasNextPage: true }; page.hasNextPage; ) {
      page = await history.byId({ id, field: null, after: page.endCursor, size }, budget());
      texts.push(...page.found.map(({ message }) => message.body.toString().trim()));
    }
    return texts;
  }

  test("slow taps' segments are merged, by several gateways at once, and read as before", async () => {
    const logs = [await storedTap(store), await storedTap(store)];
    const start = Date.now() - 1000;
    const appended = [[], []];
    for (const number of range(0, 140)) {
      const message = textMessage(String(number).padEnd(4000), { correlationId: 'slow' });
      appended[number % 2].push(
        ...(await appendAt(logs[number % 2], start + number, [message], number === 40 ? [GAP] : [])),
      );
    }

    await Promise.all([retain(), retain(), retain()]);

    // 32 fit a segment. The newest wait for more, and a gap stands alone.
    expect([await rowsOf(segments, logs[0]), await rowsOf(segments, logs[1])]).toEqual([3 + 18, 2 + 6]);
    for (const [index, log] of logs.entries()) {
      expect(await store.reader.after(log.claim.log, 0, ALL)).toEqual(appended[index]);
    }
    for (const budget of [unhurried, () => ticks(0)])
      expect(await followed('slow', 25, budget)).toEqual(range(0, 140).map(String));
    const state = await logs[1].state();
    for (const ms of [0, 1, 2, 61, 62, 63, 64, 139, 140]) {
      expect((await store.search.positionAt(state, new Date(start + ms))).sequence).toBe(Math.floor(ms / 2));
    }
    expect(await store.reader.nextMessageAt(state.key, 10)).toEqual(new Date(start + 21));
  });

  test('retention is exact to the entry, wherever its bounds fall within merged segments', async () => {
    const log = await storedTap(store);
    const start = Date.now() - 1000;
    const entries = [];
    for (const number of range(0, 60)) {
      const messages = range(0, 1 + (number % 3)).map(() => textMessage('x'.repeat(1800 + number)));
      entries.push(
        ...(await appendAt(log, start + number, messages, number === 25 ? [GAP, GAP] : [])).map((entry) => ({
          entry,
          time: start + number,
        })),
      );
    }
    await retain();
    expect(await rowsOf(segments, log)).toBeLessThan(20);
    const sizeOf = ({ entry }) =>
      isGap(entry) ? JSON.stringify(GAP).length : JSON.stringify(entry.envelope).length + entry.body.length;

    const steps = fc.sample(
      fc.tuple(fc.constantFrom('maxMessages', 'maxBytes', 'maxAgeMs'), fc.integer({ min: 1, max: 6 })),
      { seed: 4, numRuns: 24 },
    );
    let kept = entries;
    for (const [bound, dropped] of steps) {
      const rest = kept.slice(dropped);
      const value = {
        maxMessages: rest.filter(({ entry }) => !isGap(entry)).length,
        maxBytes: rest.reduce((sum, each) => sum + sizeOf(each), 1),
        maxAgeMs: start + 1000 - rest[0].time,
      }[bound];
      const fits = {
        maxMessages: (_, index) => kept.slice(index).filter(({ entry }) => !isGap(entry)).length <= value,
        maxBytes: (_, index) => index >= dropped,
        maxAgeMs: ({ time }) => time >= rest[0].time,
      }[bound];
      kept = kept.slice(kept.findIndex(fits));
      await limit(log, { [bound]: value });
      await retain(start + 1000);

      const { trimmed, storedBytes } = await log.state();
      expect([trimmed.sequence + 1, storedBytes]).toEqual([
        kept[0].entry.position.sequence,
        kept.reduce((sum, each) => sum + sizeOf(each), 0),
      ]);
      expect(await history.countGaps(log.tap)).toBe(kept.filter(({ entry }) => isGap(entry)).length);
    }
    expect(kept.length).toBeLessThan(entries.length / 2);
    expect(await store.reader.after(log.claim.log, 0, ALL)).toEqual([]);
  });

  test('ids are found in indexed blocks, across their edges and after them, and the index goes with its messages', async () => {
    const log = await storedTap(store);
    const total = 2 * BLOCK_ENTRIES + 500;
    const numbered = (number) =>
      textMessage(String(number), { messageId: `m${number}`, correlationId: `c${number % 150}` });
    for (let first = 1; first <= total; first += 5000)
      await log.append(range(first, Math.min(5000, total + 1 - first)).map(numbered));
    const edges = [1, BLOCK_ENTRIES, BLOCK_ENTRIES + 1, 2 * BLOCK_ENTRIES, 2 * BLOCK_ENTRIES + 1, total];
    async function expectFound(from) {
      for (const number of edges) {
        const wanted = number >= from ? [String(number)] : [];
        expect(await followed(`m${number}`, 10)).toEqual(wanted);
        expect(
          (await allPages(history, { tap: log.tap, filter: { messageId: `m${number}` } })).flatMap(textsOf),
        ).toEqual(wanted);
      }
      const shared = range(from, total + 1 - from)
        .filter((number) => number % 150 === 7)
        .map(String);
      expect(await followed('c7', 100)).toEqual(shared);
      const pages = await allPages(history, { tap: log.tap, filter: { correlationId: 'c7' }, isBackward: true });
      expect(pages.flatMap(textsOf)).toEqual(shared);
    }

    await Promise.all([retain(), retain()]);
    expect(await rowsOf(idBuckets, log)).toBe(2 * 256);
    await expectFound(1);

    await limit(log, { maxMessages: total - BLOCK_ENTRIES - 1 });
    await retain();
    expect(await rowsOf(idBuckets, log)).toBe(256);
    await expectFound(BLOCK_ENTRIES + 2);
  });

  test('a reader stops at a hole that deleting has left after a merged segment', async () => {
    const log = await storedTap(store);
    for (const text of ['1', '2', '3']) await log.append([textMessage(text)]);
    await engine.db.delete(segments).where(and(eq(segments.log, log.claim.log), eq(segments.firstSequence, 2)));
    expect(textsOf({ messages: await store.reader.after(log.claim.log, 0, ALL) })).toEqual(['1']);
    expect(await store.search.mark(log.claim.log, 2)).toBeUndefined();
  });

  test('an id that more blocks have than one statement reads is followed to its end, in two logs', async () => {
    const logs = [await storedTap(store), await storedTap(store)];
    const start = Date.now() - 1000;
    for (const number of range(0, 100)) {
      const log = logs[number % 2];
      const { head } = await log.state();
      // A block for each message, without the work of filling it.
      await engine.db
        .update(tables.logs)
        .set({ headSequence: head.sequence + BLOCK_ENTRIES })
        .where(eq(tables.logs.key, log.claim.log));
      await appendAt(log, start + number, [textMessage(String(number), { correlationId: 'sparse' })]);
    }
    for (let pass = 0; pass < 4; pass++) {
      for (const { log } of await store.trimmer.logs()) await indexBlocks(engine.db, log, log.headSequence);
    }
    expect(await rowsOf(idBuckets, logs[0])).toBe(49);
    expect(await followed('sparse', 1000)).toEqual(range(0, 100).map(String));
    const pages = await allPages(history, { tap: logs[0].tap, filter: { correlationId: 'sparse' } });
    expect(pages.flatMap(textsOf)).toEqual(range(0, 50).map((number) => String(2 * number)));
  });

  test('an id that more segments have than one statement lists is followed to its end', async () => {
    const log = await storedTap(store);
    for (const number of range(0, 50)) await log.append([textMessage(String(number), { correlationId: 'long' })]);
    expect(await followed('long', 1000)).toEqual(range(0, 50).map(String));
  });

  test('new ids reach indexed blocks and merged segments, and what is left to do or unreadable is counted', async () => {
    const log = await storedTap(store);
    const idOf = (number) => `${log.tap.id}-${number}`;
    const orders = (first, length) =>
      range(first, length).map((number) => textMessage(`{"a":"${idOf(number)}","b":"b${idOf(number)}"}`));
    const change = async (path) => {
      const spec = { ...log.tap.spec, ids: idsFrom({ jsonPaths: [path] }, null) };
      await store.resources.replace({ ...log.tap, spec });
      return spec;
    };
    const coverage = () => store.ids.coverage([log.tap.id]);
    const settled = () => expect.poll(() => retain().then(coverage)).toEqual({ unindexed: 0, unsearched: 1 });
    const count = async (...ids) => (await Promise.all(ids.map((id) => followed(id, 10)))).map(({ length }) => length);
    await log.append([...orders(0, BLOCK_ENTRIES + 10), textMessage('{', { contentType: 'application/json' })]);
    await retain();

    const idRules = await change('a');
    expect(await coverage()).toEqual({ unindexed: BLOCK_ENTRIES + 11, unsearched: 0 });
    for (const number of range(20_000, 70)) {
      const messages = [textMessage(`{"a":"${idOf(number)}"}`.padEnd(2000))];
      await store.writer.append(log.claim, { node: 'n', gaps: [], messages, idRules });
    }
    expect(await count(idOf(5), idOf(20_001))).toEqual([0, 1]);
    // As a writer stores them that has not heard of the change yet.
    await log.append(orders(30_000, 1));
    await settled();
    await retain();
    expect(await count(...[5, BLOCK_ENTRIES + 5, 20_001, 30_000].map(idOf))).toEqual([1, 1, 1, 1]);

    await change('b');
    await settled();
    expect(await count(idOf(5), `b${idOf(5)}`)).toEqual([0, 1]);
  });
});
