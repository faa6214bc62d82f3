import { randomBytes, randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { inspect } from 'node:util';
import { and, count, eq, lte, sql } from 'drizzle-orm';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Engine } from '../../src/store/engines/engine.ts';
import { isUniqueViolation } from '../../src/store/engines/errors.ts';
import { openEngine } from '../../src/store/engines/open.ts';
import { resources, segments } from '../../src/store/tables.ts';
import { bytesIn, copyBodies, ENGINES, freshStoreSettings, silentLogger } from '../support/engines.ts';

const SECRET = 'a-secret-body';

function resource(overrides = {}) {
  const id = randomUUID();
  const now = new Date();
  return {
    ...{ id, broker: 'main', kind: 'TAP', name: id, spec: {}, generation: 1, intent: 'INSTALLED' },
    ...{ acceptedHazards: [], status: {}, createdAt: now, installedBy: 'local', installedAt: now, ...overrides },
  };
}

const failureOf = (query) => query.then(expect.unreachable, (error) => error);

describe.each(ENGINES)('the %s engine', (kind) => {
  let settings: Awaited<ReturnType<typeof freshStoreSettings>>;
  let engine: Engine;
  let lastLog = 0;
  const segmentsIn = (log: number) => engine.db.$count(segments, eq(segments.log, log));
  const isStored = async ({ id }) => (await engine.db.$count(resources, eq(resources.id, id))) === 1;

  beforeAll(async () => {
    settings = await freshStoreSettings(kind);
    engine = await openEngine(settings, silentLogger);
  });
  afterAll(() => engine.close());

  test('stores JSON as objects and arrays, and gives back text and times as they were', async () => {
    const row = resource({
      spec: { filter: `a = 'é"\\😀'` },
      acceptedHazards: ['X'],
      reason: `'; drop table --`,
      adoptedAt: new Date(),
    });
    await engine.db.insert(resources).values(row);
    const [stored] = await engine.db
      .select({
        row: resources,
        types: sql`jsonb_typeof(${resources.spec}) || ' ' || jsonb_typeof(${resources.acceptedHazards})`,
      })
      .from(resources)
      .where(eq(resources.id, row.id));
    expect(stored).toEqual({ row: { ...row, forks: null, set: null }, types: 'object array' });
  });

  test('gives raw results one shape, with 64-bit integers exact, and takes a Date as a parameter', async () => {
    const rows = await engine.db.execute(
      sql`select 9007199254740993 as big, 1::bigint as small, ${new Date(0)} < now() as past`,
    );
    expect([...(rows as object[])]).toEqual([{ big: '9007199254740993', small: '1', past: true }]);
  });

  test('returns any bytes unchanged, whether copied in or used as a parameter', async () => {
    const bodies = fc.array(fc.uint8Array({ maxLength: 300 }), { minLength: 1 });
    const roundTrip = fc.asyncProperty(bodies, async (arrays) => {
      const log = ++lastLog;
      const sent = arrays.map((bytes) => Buffer.from(bytes));
      await engine.transaction((transaction) => copyBodies(transaction, log, sent));
      const rows = await engine.db
        .select({ body: segments.bodies, isFirst: sql`${segments.bodies} = ${sent[0]}` })
        .from(segments)
        .where(eq(segments.log, log))
        .orderBy(segments.firstSequence);
      expect(rows.map(({ body }) => body)).toEqual(sent);
      expect(rows[0].isFirst).toBe(true);
    });
    await fc.assert(roundTrip, { seed: 1, numRuns: 25 });
  });

  test('runs the queries and the COPY of a transaction on one connection, and returns its result', async () => {
    const log = ++lastLog;
    const seen = await engine.transaction(async (transaction) => {
      await copyBodies(transaction, log, [randomBytes(8), randomBytes(3_000_000)]);
      return transaction.db.select({ rows: count() }).from(segments).where(eq(segments.log, log));
    });
    expect(seen).toEqual([{ rows: 2 }]);
    expect(await segmentsIn(log)).toBe(2);
  });

  test('rolls back when the work throws, and passes on the very error', async () => {
    const [log, row, reason] = [++lastLog, resource(), new RangeError('changed my mind')];
    const attempt = engine.transaction(async (transaction) => {
      await transaction.db.insert(resources).values(row);
      await copyBodies(transaction, log, [randomBytes(8)]);
      throw reason;
    });
    await expect(attempt).rejects.toBe(reason);
    expect([await isStored(row), await segmentsIn(log)]).toEqual([false, 0]);
  });

  test.each([
    [
      'a duplicate key',
      '23505',
      (transaction, log) => copyBodies(transaction, log, Array(3000).fill(randomBytes(999))),
    ],
    ['malformed data', '22P04', ({ copy }) => copy('tapline.segments', randomBytes(3_000_000))],
    ['an unknown table', '42P01', ({ copy }) => copy('tapline.nothing', randomBytes(8))],
  ])('rejects and rolls back a COPY with %s', async (_, code, copyBadly) => {
    const log = ++lastLog;
    const attempt = engine.transaction(async (transaction) => {
      await copyBodies(transaction, log, [randomBytes(8)]);
      await copyBadly(transaction, log);
    });
    await expect(attempt).rejects.toMatchObject({ code });
    expect(await segmentsIn(log)).toBe(0);
  });

  test('does not report a commit after a failure that the work swallowed', async () => {
    const row = resource();
    const attempt = engine.transaction(async (transaction) => {
      await transaction.db.insert(resources).values(row);
      await copyBodies(transaction, 0, [randomBytes(8)]);
      await copyBodies(transaction, 0, [randomBytes(8)]).catch(() => {});
    });
    await expect(attempt).rejects.toMatchObject({ name: 'StoreError' });
    expect(await isStored(row)).toBe(false);
  });

  test('keeps other queries out of an open transaction', async () => {
    const [inside, outside] = [resource(), resource()];
    let meanwhile: Promise<unknown[]> | undefined;
    const attempt = engine.transaction(async ({ db }) => {
      await db.insert(resources).values(inside);
      meanwhile = Promise.all([isStored(inside), engine.db.insert(resources).values(outside)]);
      await setImmediate();
      await db.select().from(resources);
      throw new Error('roll back');
    });
    await expect(attempt).rejects.toThrow('roll back');
    expect((await meanwhile)?.[0]).toBe(false);
    expect(await isStored(outside)).toBe(true);
  });

  test('loses no update among many transactions at once', async () => {
    const row = resource({ generation: 0 });
    const isRow = eq(resources.id, row.id);
    await engine.db.insert(resources).values(row);
    const increment = async ({ db }) => {
      const [{ generation }] = await db.select().from(resources).where(isRow).for('update');
      await db
        .update(resources)
        .set({ generation: generation + 1 })
        .where(isRow);
    };
    await Promise.all(Array.from({ length: 30 }, () => engine.transaction(increment)));
    expect(await engine.db.select().from(resources).where(isRow)).toMatchObject([{ generation: 30 }]);
  });

  test('refuses a query on a transaction that has ended', async () => {
    const { db } = await engine.transaction(async (transaction) => transaction);
    await expect(db.select().from(resources)).rejects.toThrow('transaction has ended');
  });

  test('tells a unique violation from other failures', async () => {
    const row = resource();
    await engine.db.insert(resources).values(row);
    const clash = { ...row, id: 'other', broker: 'other' };
    const duplicate = await failureOf(engine.transaction(({ db }) => db.insert(resources).values(clash)));
    const missingValue = await failureOf(engine.db.insert(resources).values(resource({ intent: null })));
    expect([duplicate, missingValue, new Error('23505'), null].map(isUniqueViolation)).toEqual([
      true,
      false,
      false,
      false,
    ]);
    expect(duplicate.constraint).toBe('resources_tap_name');
  });

  test.each([
    ['a constraint', 'not-null', (db) => db.insert(resources).values(resource({ reason: SECRET, intent: null }))],
    [
      'a wrong type',
      'integer',
      (db) => db.insert(resources).values(resource({ generation: `"${SECRET}"\n${SECRET}` })),
    ],
    ['NUL in JSON', 'Unicode', (db) => db.insert(resources).values(resource({ spec: { a: `${SECRET}\0` } }))],
    ['NUL in text', '0x00', (db) => db.insert(resources).values(resource({ reason: `${SECRET}\0` }))],
  ])('names the cause but no parameter when a query fails on %s', async (_, cause, run) => {
    for (const error of [await failureOf(run(engine.db)), await failureOf(engine.transaction(({ db }) => run(db)))]) {
      expect(error.message).toContain(cause);
      expect(inspect(error, { showHidden: true, depth: null })).not.toContain(SECRET);
    }
  });

  test('stays the same size under steady COPY, DELETE and reclaim', async () => {
    const log = ++lastLog;
    const bodies = Array.from({ length: 4000 }, () => randomBytes(1024));
    const sizes: number[] = [];
    for (let round = 0; round < 24; round++) {
      const written = round * bodies.length;
      await engine.transaction((transaction) => copyBodies(transaction, log, bodies, written + 1));
      await engine.db.delete(segments).where(and(eq(segments.log, log), lte(segments.firstSequence, written)));
      await engine.reclaim();
      sizes.push(await bytesIn(settings, engine));
    }
    // The second half writes 48 MiB. The log may gain a segment of 16.
    expect(Math.max(...sizes.slice(12)) - Math.max(...sizes.slice(0, 12))).toBeLessThan(20 * 2 ** 20);
  });

  test('finishes running work when it closes, refuses more, and has the rows when opened again', async () => {
    const row = resource();
    const first = engine;
    let closing: Promise<void> | undefined;
    await first.transaction(async ({ db }) => {
      closing = first.close();
      await db.insert(resources).values(row);
    });
    await Promise.all([closing, first.close()]);
    await expect(first.db.select().from(resources)).rejects.toMatchObject({ code: 'CONNECTION_ENDED' });
    engine = await openEngine(settings, silentLogger);
    expect([engine.sharing ? 'postgres' : 'embedded', await isStored(row)]).toEqual([kind, true]);
  });
});
