import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { filterFrom } from '../../src/message/filter/filter.ts';
import { matcherOf } from '../../src/message/filter/matcher.ts';
import { spellPath } from '../../src/message/json-path.ts';
import { isGap } from '../../src/model/log.ts';
import { encodeCursor } from '../../src/store/log/cursor.ts';
import { idKey } from '../../src/store/log/segment.ts';
import { openStore, type Store } from '../../src/store/store.ts';
import { decodeMoment, encodeMoment } from '../../src/stream/history/by-id.ts';
import { History } from '../../src/stream/history/history.ts';
import { MAX_SEARCHES } from '../../src/stream/history/limits.ts';
import { Retention } from '../../src/stream/retention.ts';
import { ENGINES, freshStoreSettings, silentLogger } from '../support/engines.ts';
import { GAP, storedTap, textMessage } from '../support/logs.ts';
import { numbers } from '../support/traffic.ts';
import { allPages, awkwardText, cut, encodedMessage, textsOf, ticks, unhurried } from './support.ts';

const numbered = (first, last, envelope = {}) => numbers(first, last).map((text) => textMessage(text, envelope));
const sequences = (entries) => entries.map(({ position }) => position.sequence);
const foundTexts = ({ found }) => found.map(({ message }) => message.body.toString());
const lookUp = (history, id, request = {}) =>
  history.byId({ id, field: null, after: null, size: 100, ...request }, unhurried());

test('the hash of an id is pinned, since stores hold it', () => {
  expect([idKey('messageId', ''), idKey('messageId', 'foobar'), idKey('correlationId', 'foobar')]).toEqual([
    0x811c9dc5 | 0,
    0xbf9cf968 | 0,
    0xbf9cf969 | 0,
  ]);
  expect(idKey('messageId', 'costarring')).toBe(idKey('messageId', 'liquid'));
});

test('a cursor of messagesById reads back, and other text is refused', () => {
  const moments = fc.record({ time: fc.nat(), log: fc.nat(1e8), sequence: fc.nat() });
  fc.assert(
    fc.property(moments, fc.string({ minLength: 1 }), (moment, junk) => {
      expect(decodeMoment(encodeMoment(moment))).toEqual(moment);
      expect(() => decodeMoment(junk + encodeMoment(moment))).toThrow('not a cursor');
    }),
    { seed: 5 },
  );
});

describe.each(ENGINES)('history on the %s engine', (engine) => {
  let store: Store;
  let history: History;
  beforeAll(async () => {
    store = await openStore(await freshStoreSettings(engine), silentLogger);
    history = new History(store);
  });
  afterAll(() => store?.close());

  const retain = () => new Retention(store).runOnce(new Date());

  async function newLog(retention = {}) {
    const log = await storedTap(store, retention);
    const { tap } = log;
    return {
      ...log,
      cursor: (sequence, messages = sequence) => encodeCursor(tap, { sequence, messages }),
      page: (request = {}, budget = unhurried()) =>
        history.page(
          { tap, after: null, before: null, isBackward: false, size: 100, filter: null, ...request },
          budget,
        ),
      async appendAt(time, messages, gaps = []) {
        vi.setSystemTime(time);
        await log.append(messages, gaps).finally(() => vi.useRealTimers());
      },
    };
  }

  test('pages run both ways, between cursors, and say exactly whether more follows', async () => {
    const log = await newLog();
    expect(await log.page()).toMatchObject({ messages: [], end: { sequence: 0 }, hasNextPage: false });
    await log.append(numbered(1, 6));
    for (const isBackward of [false, true]) {
      const pages = await allPages(history, { tap: log.tap, size: 3, isBackward });
      expect(pages.map(textsOf)).toEqual([numbers(1, 3), numbers(4, 6)]);
      expect(pages).toMatchObject([
        { start: { sequence: 1 }, end: { sequence: 3 }, hasPreviousPage: false, hasNextPage: true, scanned: 3 },
        { start: { sequence: 4 }, end: { sequence: 6 }, hasPreviousPage: true, hasNextPage: false, scanned: 3 },
      ]);
      expect(textsOf(await log.page({ after: log.cursor(2), before: log.cursor(5), isBackward }))).toEqual(['3', '4']);
    }
    for (const after of [log.cursor(7), (await newLog()).cursor(0), '']) {
      await expect(log.page({ after })).rejects.toMatchObject({ code: 'INVALID_CURSOR' });
    }
  });

  test('any filter, direction, size and deadline gives what the matcher of the streams gives, and every gap', async () => {
    const word = fc.sample(awkwardText, { seed: 2, numRuns: 5 });
    const words = fc.constantFrom(...word, '4471', 'é');
    const shapes = [
      (value) => textMessage(JSON.stringify(value)),
      (value) => textMessage(JSON.stringify(value).replaceAll('é', '\\u00e9').replaceAll('/', '\\/')),
      (value) => cut(textMessage(JSON.stringify(value)), 9),
      encodedMessage,
      (value) => textMessage(JSON.stringify(value), { contentType: 'application/json' }),
      (value) => ({
        ...textMessage('', { bodyKind: 'BYTES', contentEncoding: 'gzip' }),
        body: gzipSync(JSON.stringify(value)),
      }),
    ];
    const messages = (some) =>
      fc
        .tuple(fc.constantFrom(...some), words, fc.oneof(words, fc.constant(4471)), words, words)
        .map(([shape, key, value, messageId, correlationId]) => {
          const { envelope, body } = shape({ [key]: value });
          const headers = [{ name: key, type: 'STRING', value: messageId }];
          return { envelope: { ...envelope, messageId, correlationId, headers }, body };
        });
    const log = await newLog();
    const start = Date.now();
    // A segment whose messages are all of one shape is searched in another way.
    for (const [batch, some] of [shapes, shapes, shapes, ...shapes.map((shape) => [shape])].entries()) {
      await log.appendAt(
        start + batch * 7,
        fc.sample(messages(some), { seed: batch, numRuns: 20 }),
        batch % 2 ? [GAP] : [],
      );
    }
    const stored = await store.reader.after(log.claim.log, 0, { entries: 1000, bytes: 2 ** 30 });
    const time = (least, most) => fc.integer({ min: start + least, max: start + most }).map((ms) => new Date(ms));
    const part = fc.oneof(
      fc.record({ capturedFrom: time(-5, 30) }),
      fc.record({ capturedBefore: time(31, 60) }),
      fc.record({ messageId: words }),
      fc.record({ correlationId: words }),
      fc.record({ bodyContains: words }),
      fc.record({
        where: fc.constantFrom('word in body', 'body[word] == 4471 || messageId == word'),
        variables: fc.record({ word: words }),
      }),
      fc.record({ headers: fc.tuple(fc.record({ name: words, equals: fc.option(words) })) }),
      fc.record({
        json: fc.tuple(fc.record({ path: words.map((key) => spellPath([key])), equals: fc.option(words) })),
      }),
    );
    const filters = fc
      .array(part, { minLength: 1, maxLength: 2 })
      .map((parts) => filterFrom(Object.assign({}, ...parts)));
    let matches = 0;
    await fc.assert(
      fc.asyncProperty(
        filters,
        fc.boolean(),
        fc.integer({ min: 5, max: 50 }),
        fc.integer({ min: 10, max: 99 }),
        async (filter, isBackward, size, patience) => {
          const pages = await allPages(history, { tap: log.tap, filter, isBackward, size }, () => ticks(patience));
          const judged = (verdict) =>
            stored.filter((entry) => !isGap(entry) && matcherOf(filter ?? {})(entry, {}) === verdict);
          expect(sequences(pages.flatMap((page) => page.messages))).toEqual(sequences(judged('MATCH')));
          expect(pages.flatMap((page) => page.gaps)).toEqual(stored.filter(isGap));
          expect(pages.reduce((sum, page) => sum + page.unsearched, 0)).toBe(judged('UNSURE').length);
          matches += judged('MATCH').length;
        },
      ),
      { seed: 5, numRuns: 40 },
    );
    expect(matches).toBeGreaterThan(200);
  });

  test('a search that runs out of time stops with a cursor, and times and ids need no scan', async () => {
    const log = await newLog();
    const now = Date.now();
    await log.appendAt(now, numbered(1, 5500));
    await log.appendAt(now + 10, [textMessage('needle', { correlationId: 'wanted' })]);
    await log.appendAt(now + 20, numbered(1, 5500));

    for (const isBackward of [false, true]) {
      const pages = await allPages(history, { tap: log.tap, filter: { bodyContains: 'needle' }, isBackward }, () =>
        ticks(0),
      );
      expect(pages.at(isBackward ? -1 : 0)).toMatchObject({ messages: [], timedOut: true, scanned: 1000 });
      expect(pages.flatMap(textsOf)).toEqual(['needle']);
      expect(pages.reduce((sum, page) => sum + page.scanned, 0)).toBe(11_001);
    }
    for (const filter of [{ correlationId: 'wanted' }, { capturedFrom: now + 1, capturedBefore: now + 20 }]) {
      const page = await log.page({ filter, size: 1 });
      expect([textsOf(page), page.scanned, page.hasNextPage, page.end.sequence]).toEqual([
        ['needle'],
        1,
        false,
        11_001,
      ]);
    }
    const state = await log.state();
    const places = [0, 10, 11, 21].map((ms) => store.search.positionAt(state, new Date(now + ms)));
    expect((await Promise.all(places)).map(({ sequence }) => sequence)).toEqual([0, 5500, 5501, 11_001]);

    const shared = ticks(0);
    const both = await Promise.all([1, 2].map(() => log.page({ filter: { bodyContains: 'no' } }, shared)));
    expect(both).toMatchObject([{ scanned: 1000 }, { scanned: 0, timedOut: true, hasNextPage: true }]);
  });

  test('a page is capped in bytes, and a request in bytes and searches', async () => {
    const log = await newLog();
    await log.append(Array(6).fill(textMessage('x'.repeat(2 ** 21))));
    expect(await log.page({ filter: { bodyContains: 'y' } }, ticks(0))).toMatchObject({ scanned: 2, timedOut: true });
    const shared = unhurried();
    const pages = await Promise.all(numbers(1, 5).map(() => log.page({}, shared)));
    expect(pages.map((page) => page.hasNextPage && page.messages.length)).toEqual([2, 2, 2, 2, 0]);
    for (let used = 5; used < MAX_SEARCHES; used++) await shared.serially(async () => {});
    await expect(log.page({}, shared)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
  });

  test('a trimmed cursor gives a gap, either way', async () => {
    const log = await newLog({ maxMessages: 3 });
    await log.append(numbered(1, 10));
    await retain();
    const lost = (missed, accuracy = 'EXACT') => ({ gaps: [{ reason: 'RETENTION', missed, accuracy }] });

    expect(await log.page()).toMatchObject({ gaps: [], scanned: 3 });
    for (const isBackward of [false, true]) {
      expect(await log.page({ after: log.cursor(2), isBackward })).toMatchObject({ ...lost(5), scanned: 3 });
    }
    expect(await log.page({ before: log.cursor(5), isBackward: true })).toMatchObject({
      ...lost(4),
      hasPreviousPage: false,
    });
    expect(await log.page({ after: log.cursor(2), filter: { messageId: 'x' } })).toMatchObject(lost(5, 'AT_MOST'));
  });

  test.each([false, true])('what retention takes during a search is a gap (backward: %s)', async (isBackward) => {
    const log = await newLog({ maxMessages: 3 });
    await log.append(numbered(1, 10));
    const candidates = store.search.candidates.bind(store.search);
    const spy = vi
      .spyOn(store.search, 'candidates')
      .mockImplementationOnce((...given) => retain().then(() => candidates(...given)));
    onTestFinished(() => spy.mockRestore());

    const page = await log.page({ isBackward });
    expect([textsOf(page), page.gaps]).toMatchObject([numbers(8, 10), [{ reason: 'RETENTION', missed: 7 }]]);
  });

  test('a range of time that retention has reached has a gap, and a later one has none', async () => {
    const log = await newLog({ maxMessages: 1 });
    const start = Date.now();
    for (const number of [0, 1, 2]) await log.appendAt(start + number, numbered(number, number));
    await retain();
    for (const isBackward of [false, true]) {
      const gapsOf = async (filter) => (await log.page({ filter, isBackward })).gaps;
      const lost = [{ reason: 'RETENTION', missed: 2, accuracy: 'AT_MOST' }];
      expect(await gapsOf({ capturedFrom: start + 1 })).toMatchObject(lost);
      expect(await gapsOf({ capturedBefore: start + 1 })).toMatchObject(lost);
      expect(await gapsOf({ capturedFrom: start + 2 })).toEqual([]);
    }
  });

  test('a search by time finds all that a writer with a slower clock stored', async () => {
    const log = await newLog();
    const start = Date.now();
    await log.appendAt(start, numbered(1, 1));
    const claim = await store.writer.claim(log.tap.id);
    vi.setSystemTime(start - 5000);
    await store.writer
      .append(claim, { node: 'a', gaps: [], messages: numbered(2, 8) })
      .finally(() => vi.useRealTimers());
    expect(textsOf(await log.page({ filter: { capturedFrom: start } }))).toContain('1');
  });

  test('a compressed body is searched, and one that cannot be decoded is counted', async () => {
    const log = await newLog();
    const text = JSON.stringify({ id: 'needle'.repeat(20) });
    const packed = { ...textMessage('', { bodyKind: 'BYTES', contentEncoding: 'gzip' }), body: gzipSync(text) };
    // Each in a segment of its own, so that none is let through for another's sake.
    for (const message of [
      packed,
      textMessage('{}', { contentEncoding: 'UTF-8' }),
      { ...packed, envelope: { ...packed.envelope, contentEncoding: undefined } },
      textMessage('{"a":', { contentType: 'application/json' }),
      textMessage('<a>', { contentType: 'text/xml' }),
    ])
      await log.append([message]);
    for (const filter of [{ bodyContains: 'needleneedle' }, { json: [{ path: 'id' }] }, { where: 'has(body.id)' }]) {
      expect(await log.page({ filter })).toMatchObject({ messages: [packed], unsearched: 3 });
    }
  });

  test('gaps are listed alone', async () => {
    const log = await newLog();
    for (const missed of [1, 2, 3]) await log.append(numbered(1, 2), [{ ...GAP, missed }]);
    const missedOn = async (isBackward) =>
      (await allPages(history, { tap: log.tap, filter: 'GAPS', size: 2, isBackward })).map(({ gaps }) =>
        gaps.map(({ missed }) => missed),
      );
    expect(await missedOn(false)).toEqual([[1, 2], [3]]);
    expect(await missedOn(true)).toEqual([[1], [2, 3]]);
    expect(await history.countGaps(log.tap)).toBe(3);
  });

  test('an id is followed across taps in the order of capture, without its hash twin, the trimmed or the deleted', async () => {
    const [a, b, gone] = [await newLog({ maxMessages: 4 }), await newLog(), await newLog()];
    const now = Date.now();
    await a.appendAt(now, [textMessage('trimmed', { messageId: 'liquid' })]);
    await b.appendAt(now + 1, numbered(1, 1, { messageId: 'liquid', correlationId: 'liquid' }));
    await a.appendAt(now + 2, [
      textMessage('twin', { messageId: 'costarring' }),
      ...numbered(2, 4, { correlationId: 'liquid' }),
    ]);
    await b.appendAt(now + 2, numbered(5, 6, { correlationId: 'liquid' }));
    await gone.append([textMessage('deleted', { messageId: 'liquid' })]);
    await store.resources.forget(gone.tap);
    const retained = (await store.trimmer.logs()).find(({ log }) => log.tapId === a.tap.id);
    await store.trimmer.trim(retained, new Date());

    const pages = [await lookUp(history, 'liquid', { size: 2 })];
    while (pages.at(-1).hasNextPage)
      pages.push(await lookUp(history, 'liquid', { size: 2, after: pages.at(-1).endCursor }));
    expect(pages.map(foundTexts)).toEqual([numbers(1, 2), numbers(3, 4), numbers(5, 6)]);
    expect(pages[0]).toMatchObject({ found: [{ tap: b.tap }, { tap: a.tap }] });
    expect(foundTexts(await lookUp(history, 'liquid', { field: 'messageId' }))).toEqual(['1']);
    expect(textsOf(await a.page({ filter: { messageId: 'liquid' } }))).toEqual([]);
  });
});
