import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { StoreSettings } from '../../src/model/settings.ts';
import { STORED_IDS_KEPT } from '../../src/port/drain.ts';
import { openEngine } from '../../src/store/engines/open.ts';
import { encodeCursor } from '../../src/store/log/cursor.ts';
import { LostClaimError } from '../../src/store/log/writer.ts';
import { openStore, type Store } from '../../src/store/store.ts';
import { Feed } from '../../src/stream/feed.ts';
import { Retention } from '../../src/stream/retention.ts';
import { bytesIn, ENGINES, freshStoreSettings, silentLogger } from '../support/engines.ts';
import { GAP, storedTap } from '../support/logs.ts';

const ALL = { entries: 10_000, bytes: 2 ** 30 };

const message = (body, headers = []) => ({ envelope: { headers, brokerHeaders: [] }, body: Buffer.from(body) });
const numbered = (first, count) => Array.from({ length: count }, (_, index) => message(String(first + index)));

describe.each(ENGINES)('logs on the %s engine', (engine) => {
  let settings: StoreSettings;
  let store: Store;
  beforeAll(async () => {
    settings = await freshStoreSettings(engine);
    store = await openStore(settings, silentLogger);
  });
  afterAll(() => store?.close());

  async function newLog(retention = {}) {
    const log = await storedTap(store, retention);
    const { tap } = log;
    return {
      ...log,
      async firstBatch(after = null) {
        const stream = await new Feed(store.reader).open(tap, after && encodeCursor(tap, after), 'OLDEST');
        const { value } = await stream.next();
        await stream.return();
        return { ...value, texts: value.messages.map(({ body }) => body.toString()) };
      },
    };
  }

  test("a checkpoint keeps a broker's text, NUL included", async () => {
    const { append, claim } = await newLog();
    const checkpoint = { keys: ['a\0b', '\ud800', '\\u0000'] };
    await append([], [], { checkpoint, scope: 's', ids: [] });
    expect([...(await store.writer.checkpoints(claim)).values()]).toEqual([checkpoint]);
  });

  test('a record reads back as it was written, and a name is unique across brokers', async () => {
    const { tap } = await newLog();
    expect(await store.resources.tap(tap.name)).toEqual({ ...tap, forks: null, set: null });
    await expect(store.resources.create({ ...tap, id: 'other', broker: 'elsewhere' })).rejects.toMatchObject({
      code: 'CONFLICT',
    });

    await store.resources.saveStatus({ ...tap, generation: 7 }, { ...tap.status, state: 'FAILED' });
    expect((await store.resources.tap(tap.name)).status.state).toBe('READY');
    await store.resources.saveStatus(tap, { ...tap.status, detail: 'a\0b\ud800' });
    expect((await store.resources.tap(tap.name)).status.detail).toBe('a\ufffdb\ufffd');
  });

  test('any bytes and any header text come back as they went in, numbered in order', async () => {
    const text = fc.string({ unit: fc.constantFrom('a', '\0', '"', '\\', 'é', '😀', '\ud800') });
    const messages = fc
      .sample(fc.tuple(fc.uint8Array(), text), { seed: 1, numRuns: 200 })
      .map(([body, value]) => message(body, [{ value }]));
    const log = await newLog();

    const appended = [...(await log.append(messages.slice(0, 50), [GAP])), ...(await log.append(messages.slice(50)))];

    const [gap, ...stored] = await store.reader.after(log.claim.log, 0, ALL);
    expect(gap).toEqual({ ...GAP, node: 'nöde', position: { sequence: 1, messages: 0 } });
    expect(appended).toEqual([gap, ...stored]);
    expect(stored).toEqual(
      messages.map((each, index) => ({
        ...each,
        node: 'nöde',
        capturedAt: expect.toSatisfy((time) => time >= log.tap.createdAt && time <= new Date()),
        position: { sequence: index + 2, messages: index + 1 },
      })),
    );
  });

  test('of two idle checkpoints in one commit, only that of the current claim is saved', async () => {
    const log = await newLog();
    const current = await store.writer.claim(log.tap.id);
    const save = (claim, at) =>
      store.writer.append(claim, {
        node: 'n',
        gaps: [],
        messages: [],
        progress: { checkpoint: { at }, scope: 's', ids: [] },
      });
    const [stale, fresh] = await Promise.allSettled([save(log.claim, 1), save(current, 2)]);
    expect([stale.reason, fresh.status]).toEqual([expect.any(LostClaimError), 'fulfilled']);
    expect(await store.writer.checkpoints(current)).toEqual(new Map([['n', { at: 2 }]]));
  });

  test('a writer whose claim was taken over stores nothing, checkpoint and ids included', async () => {
    const log = await newLog();
    await log.append(numbered(1, 2), [], { checkpoint: { at: 1 }, scope: 's', ids: ['1', '2'] });
    const claim = await store.writer.claim(log.tap.id);

    await expect(log.append(numbered(3, 1), [], { checkpoint: { at: 2 }, scope: 's', ids: ['3'] })).rejects.toThrow(
      LostClaimError,
    );

    expect((await log.state()).head).toEqual({ sequence: 2, messages: 2 });
    expect(await store.writer.checkpoints(claim)).toEqual(new Map([['nöde', { at: 1 }]]));
    expect(await store.writer.storedIds(claim, 's')).toEqual(['1', '2']);
  });

  test('a batch is capped in count and bytes, never empty for size, and has its gaps before its messages', async () => {
    const [many, large, mixed] = [await newLog(), await newLog(), await newLog()];
    await many.append(numbered(1, 600));
    await large.append(Array(4).fill(message(Buffer.alloc(1_100_000))));
    await mixed.append(numbered(1, 2), [GAP]);
    await mixed.append(numbered(3, 1), [GAP]);

    expect((await many.firstBatch()).messages).toHaveLength(500);
    expect((await large.firstBatch()).messages).toHaveLength(1);
    const first = await mixed.firstBatch();
    expect([first.gaps.length, first.texts]).toEqual([1, ['1', '2']]);
    expect(await mixed.firstBatch(first.to)).toMatchObject({ from: first.to, gaps: [GAP], texts: ['3'] });
    await expect(mixed.firstBatch({ sequence: 6, messages: 4 })).rejects.toMatchObject({ code: 'INVALID_CURSOR' });
  });

  test('a stream that is waiting ends at once when it is returned, and hears of an append by polling alone', async () => {
    const log = await newLog();
    const stream = await new Feed(store.reader).open(log.tap, null, 'NOW');
    expect((await stream.next()).value.messages).toEqual([]);

    const woken = stream.next();
    await log.append(numbered(1, 1));
    expect((await woken).value.messages).toHaveLength(1);

    const waiting = stream.next();
    await stream.return();
    expect(await waiting).toEqual({ done: true, value: undefined });
  });

  test('retention holds a log to its count, its size and its age', async () => {
    const [counted, sized, aged] = [
      await newLog({ maxMessages: 3 }),
      await newLog({ maxBytes: 2500 }),
      await newLog({ maxAgeMs: 60_000 }),
    ];
    await counted.append(numbered(1, 4), [GAP]);
    await counted.append(numbered(5, 3), [GAP]);
    await sized.append(Array(5).fill(message(Buffer.alloc(1000))));
    await aged.append(numbered(1, 3));
    const retention = new Retention(store);

    await retention.runOnce(new Date());
    expect(await counted.firstBatch()).toMatchObject({ gaps: [GAP], texts: ['5', '6', '7'] });
    expect(await store.reader.after(counted.claim.log, 0, ALL)).toEqual([]);
    expect((await counted.firstBatch({ sequence: 2, messages: 1 })).gaps[0]).toMatchObject({
      reason: 'RETENTION',
      missed: 3,
      accuracy: 'EXACT',
    });
    expect((await counted.firstBatch({ sequence: 0, messages: 0 })).gaps[0]).toMatchObject({
      missed: 4,
      accuracy: 'ESTIMATE',
    });
    expect((await sized.firstBatch()).messages).toHaveLength(2);
    expect((await aged.firstBatch()).messages).toHaveLength(3);

    await retention.runOnce(new Date(Date.now() + 61_000));
    expect(await aged.state()).toMatchObject({ storedBytes: 0, trimmed: { messages: 3 } });
  });

  test("a deleted tap's log goes, and stored ids outlast retention within their own bound", async () => {
    const [deleted, busy] = [await newLog(), await newLog({ maxMessages: 1 })];
    await deleted.append(numbered(1, 3));
    await store.resources.forget(deleted.tap);
    await busy.append(numbered(0, 1), [], { checkpoint: {}, scope: 'old queue', ids: ['0'] });
    const ids = Array.from({ length: STORED_IDS_KEPT + 10_000 }, (_, index) => String(index));
    for (let first = 0; first < ids.length; first += 5000) {
      await busy.append(numbered(first, 5000), [], { checkpoint: {}, scope: 's', ids: ids.slice(first, first + 5000) });
    }

    await new Retention(store).runOnce(new Date());

    expect((await store.trimmer.logs()).map(({ log }) => log.key)).not.toContain(deleted.claim.log);
    expect(await store.reader.after(deleted.claim.log, 0, ALL)).toEqual([]);
    expect(await store.writer.storedIds(busy.claim, 's')).toEqual(ids.slice(-STORED_IDS_KEPT));
    expect(await store.writer.storedIds(busy.claim, 'old queue')).toEqual([]);
  });

  test('disk use stays flat under steady traffic', async () => {
    const log = await newLog({ maxMessages: 1000 });
    const retention = new Retention(store);
    const batch = Array.from({ length: 4000 }, () => message(randomBytes(1500)));
    const measuring = engine === 'postgres' ? await openEngine(settings, silentLogger) : null;
    const largestOver = async (rounds) => {
      let largest = 0;
      for (let round = 0; round < rounds; round++) {
        await log.append(batch);
        await retention.runOnce(new Date());
        largest = Math.max(largest, await bytesIn(settings, measuring));
      }
      return largest;
    };

    const [early, late] = [await largestOver(8), await largestOver(12)];

    // The later rounds wrote 72 MB; a write-ahead log grows by segments of 16 MiB.
    expect(late - early).toBeLessThan(20 * 2 ** 20);
    await measuring?.close();
  });

  if (engine === 'postgres')
    test('deleting entries brings on a vacuum, and storing them does not', async () => {
      const own = await freshStoreSettings(engine);
      const [fresh, watching] = [await openStore(own, silentLogger), await openEngine(own, silentLogger)];
      onTestFinished(async () => void (await Promise.all([fresh.close(), watching.close()])));
      const vacuums = async () => {
        const [row] = await watching.db.execute(
          `select pg_stat_get_vacuum_count('tapline.segments'::regclass) as count`,
        );
        return Number(row.count);
      };
      const log = await storedTap(fresh, { maxAgeMs: 3_600_000, maxBytes: 2 ** 30 });
      await log.append(Array(40).fill(message(Buffer.alloc(2 ** 20))));

      await new Retention(fresh).runOnce(new Date());
      expect(await vacuums()).toBe(0);

      await new Retention(fresh).runOnce(new Date(Date.now() + 7_200_000));
      await expect.poll(vacuums).toBe(1);
    });

  test('the installation id outlives the process', async () => {
    const { installationId } = store;
    await store.close();
    store = await openStore(settings, silentLogger);
    expect(store.installationId).toBe(installationId);
    expect(installationId).toMatch(/^[0-9a-z]{8}$/);
  });
});
