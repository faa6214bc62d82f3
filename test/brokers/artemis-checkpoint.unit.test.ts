import fc from 'fast-check';
import { expect, test } from 'vitest';
import { accountFor, withAccepted } from '../../src/vendors/artemis/drain/checkpoint.ts';
import { countLosses, freshCounts } from '../../src/vendors/artemis/drain/counts.ts';

const RING = 5;

/** A ring queue and a drain, small enough to crash at every possible moment. Messages are their send times. */
class Model {
  now = 1;
  waiting = [];
  delivering = [];
  added = 0;
  acknowledged = 0;
  routed = 0;
  sent = [];
  stored = new Set();
  gaps = [];
  checkpoint = null;
  isAttached = false;

  send(count) {
    for (let each = 0; each < count; each++) {
      this.sent.push(++this.now);
      this.waiting.push(this.now);
      this.added++;
      this.routed++;
    }
    this.waiting = this.waiting.slice(-RING);
  }

  reading(overrides = {}) {
    const held = this.waiting.length + this.delivering.length;
    const evicted = this.added - this.acknowledged - held;
    const unadded = this.routed - this.added;
    return {
      ...{ startedAt: ++this.now, endedAt: this.now, identity: 'node', uptimeMs: this.now, queueId: '7' },
      ...{
        added: this.added,
        held,
        acknowledged: this.acknowledged,
        expired: 0,
        killed: 0,
        skipped: 0,
        untapped: [],
        sourceLead: null,
      },
      ...{ evicted: { low: evicted, high: evicted }, unadded: { low: unadded, high: unadded } },
      ...{
        filters: ['s', 'm'],
        wantedFilters: ['s', 'm'],
        fill: held + unadded > 0 ? 'partial' : 'empty',
        bindingIds: ['8', '9'],
        ...overrides,
      },
    };
  }

  read(context = {}, reading = {}) {
    const facts = { before: { killed: 0 }, opening: null, isQuiet: false, tapCreatedAt: 0, gapSpacingMs: 60_000 };
    const { checkpoint, gaps } = accountFor(this.checkpoint, this.reading(reading), { ...facts, ...context });
    this.checkpoint = checkpoint;
    this.gaps.push(...gaps);
    return gaps;
  }

  /** One batch, which a crash may cut short. */
  take(crash) {
    this.delivering = this.waiting.splice(0);
    if (crash !== 'before commit') {
      const redelivered = this.delivering.filter((message) => this.stored.has(message)).length;
      if (!this.isAttached) this.read({ opening: { redelivered } });
      this.checkpoint = withAccepted(this.checkpoint, this.delivering.length);
      for (const message of this.delivering) this.stored.add(message);
    }
    this.isAttached = !crash;
    if (crash) this.waiting = this.delivering;
    else this.acknowledged += this.delivering.length;
    this.delivering = [];
  }
}

const step = fc.oneof(
  fc.integer({ min: 1, max: 2 * RING }).map((count) => (model) => model.send(count)),
  fc.constantFrom(undefined, 'before commit', 'after commit').map((crash) => (model) => model.take(crash)),
  fc.constant((model) => model.isAttached && model.read()),
);

test('through any crashes and overflows, gaps count exactly the messages that were not stored, and cover their times', () => {
  fc.assert(
    fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
      const model = new Model();
      for (const run of steps) run(model);
      model.take();
      model.read();

      const lost = model.sent.filter((message) => !model.stored.has(message));
      expect(model.gaps.reduce((sum, gap) => sum + gap.missed, 0)).toBe(lost.length);
      expect(lost.filter((time) => !model.gaps.some(({ from, to }) => from <= time && time <= to))).toEqual([]);
      expect(model.gaps.filter(({ accuracy }) => accuracy !== 'EXACT')).toEqual([]);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('copies on their way to the journal or in open transactions are no gap', () => {
  const model = new Model();
  model.take();
  for (let round = 0; round < 5; round++) {
    model.send(RING);
    model.take();
    model.routed = model.added + 3;
    model.read();
  }
  model.added = model.routed;
  model.waiting = [0, 0, 0];
  model.read();
  expect([model.gaps, model.checkpoint.counts.doubtedSince]).toEqual([[], null]);
});

test('drops are reported once nothing can be on its way, and merged into one gap a minute', () => {
  const model = new Model();
  model.now = 100_000;
  model.take();
  model.gaps = [];
  const drop = (count) => {
    model.routed += count;
    return model.read({}, { fill: 'empty' });
  };
  // A copy is counted as routed a moment before it takes memory.
  expect([drop(1), drop(-1), drop(2)]).toEqual([[], [], []]);
  expect(drop(0)).toMatchObject([{ reason: 'OVERFLOW', missed: 2, accuracy: 'AT_MOST' }]);
  const from = model.now;
  expect([drop(1), drop(3)]).toEqual([[], []]);
  model.now += 60_000;
  expect(drop(0)).toMatchObject([{ missed: 4, from }]);
});

test('a filter that is changed one divert at a time leaves no gap', () => {
  const model = new Model();
  model.take();
  const wantedFilters = ['s2', 'm2'];
  for (const filters of [['s', 'm'], ['s2', 'm'], wantedFilters]) model.read({}, { filters, wantedFilters });
  expect(model.gaps).toEqual([]);
});

test('a lasting absence is reported while it lasts and when it ends, with nothing uncovered between', () => {
  const model = new Model();
  model.take();
  const lastSeenAt = model.now;
  const absent = { filters: null };

  expect(model.read({}, absent)).toEqual([]);
  model.now += 20_000;
  expect(model.read({}, absent)).toMatchObject([{ reason: 'TAP_ABSENT', from: lastSeenAt }]);
  expect(model.read({}, absent)).toEqual([]);
  expect(model.read()).toMatchObject([{ reason: 'TAP_ABSENT', from: lastSeenAt, to: model.now }]);
  expect(model.read()).toEqual([]);
});

test('a tap that gains its counting divert has no gap, and one that loses it again has', () => {
  const model = new Model();
  model.take();
  const wantedFilters = ['s', 'm', 'c'];
  const counting = { wantedFilters, filters: wantedFilters, bindingIds: ['8', '9', '10'] };
  expect([model.read({}, { wantedFilters }), model.read({}, counting)]).toEqual([[], []]);
  expect(model.read({}, { ...counting, skipped: 2 })).toMatchObject([{ reason: 'SKIPPED', missed: 2 }]);
  expect(model.read({}, { ...counting, skipped: 5 })).toMatchObject([{ reason: 'SKIPPED', missed: 3 }]);
  model.read({}, { wantedFilters });
  expect(model.read({}, { ...counting, bindingIds: ['8', '9', '11'], skipped: 1 })).toMatchObject([
    { reason: 'TAP_ABSENT' },
    { reason: 'SKIPPED', missed: 1 },
  ]);
});

test('a message that is being routed is not taken for one that passed no divert, and those that did are merged', () => {
  const model = new Model();
  model.now = 100_000;
  model.take();
  model.gaps = [];
  const lead = (low, high = low, tapped = 9) => model.read({}, { sourceLead: { low, high, tapped } });
  // The true lead is 10. It is pinned down once the tap's count has stood still.
  for (const range of [[9, 9, 1], [8, 8, 2], [10, 10, 3], [8, 15, 4], [10], [10], [10]]) {
    lead(...range);
    model.now += 2000;
  }
  expect(model.gaps).toEqual([]);

  expect(lead(12)).toMatchObject([{ reason: 'SKIPPED', missed: 2 }]);
  const from = model.now;
  expect([lead(13), lead(15)]).toEqual([[], []]);
  expect(model.read({ isRetiring: true }, { filters: null, sourceLead: null })).toMatchObject([{ missed: 3, from }]);
});

test('a source that is deleted in mid-reading gives no gap for all that it ever counted', () => {
  const model = new Model();
  model.now = 100_000;
  model.take();
  model.read({}, { sourceLead: { low: 0, high: 0, tapped: 5000 } });
  expect(model.read({}, { sourceLead: { low: 0, high: -5000, tapped: 5000 } })).toEqual([]);
});

test('skipped messages are reported once when the buffer is made anew, and counted afresh after a restart', () => {
  const model = new Model();
  model.take();
  model.read({}, { skipped: 3 });
  expect(model.read({}, { skipped: 4, queueId: '8' })).toMatchObject([{ reason: 'TAP_ABSENT' }, { missed: 1 }]);
  expect(model.read({}, { skipped: 6, identity: 'new' })).toMatchObject([{ reason: 'BROKER_RESTART' }, { missed: 6 }]);
});

test('gaps cover all the time in which the cluster may have had an untapped member, and are spaced', () => {
  const readings = fc.array(fc.tuple(fc.boolean(), fc.nat(40_000)), { maxLength: 30 });
  fc.assert(
    fc.property(readings, (steps) => {
      const model = new Model();
      model.take();
      const doubtful = [];
      let [wasThere, arrivals] = [false, 0];
      for (const [isThere, waitMs] of steps) {
        const from = model.now;
        model.now += waitMs;
        model.read({}, { untapped: isThere ? ['A member.'] : [] });
        if (isThere || wasThere) doubtful.push([from, model.now]);
        if (isThere && !wasThere) arrivals++;
        wasThere = isThere;
      }
      for (const _ of [1, 2]) model.read({ isRetiring: true }, { untapped: wasThere ? ['A member.'] : [] });

      expect(doubtful.filter(([from, to]) => !model.gaps.some((gap) => gap.from <= from && to <= gap.to))).toEqual([]);
      expect(model.gaps.length).toBeLessThanOrEqual(arrivals === 0 ? 0 : 2 * arrivals + model.now / 60_000);
    }),
    { seed: 1 },
  );
});

test("a clock that jumps is not taken for a restart, and a promoted backup's longer uptime is", () => {
  const model = new Model();
  model.take();
  model.now += 3_600_000;
  expect(model.read({}, { uptimeMs: 10 })).toEqual([]);
  expect(model.read({}, { uptimeMs: 99_999, bindingIds: ['20', '21'] })).toMatchObject([{ reason: 'BROKER_RESTART' }]);
});

test('beside unreadable copies, acknowledgements that land late are neither taken copies nor new kills', () => {
  const still = { low: 0, high: 0 };
  const reading = (held, acknowledged) => ({
    ...{ added: 103, held, acknowledged, expired: 0, killed: 200, skipped: 0, evicted: still, unadded: still },
    ...{ endedAt: 1000, fill: 'partial' },
  });
  const facts = { before: { killed: 100, hasUnreadable: true }, opening: null, isRetiring: false, isQuiet: true };
  // All 100 were killed again at this attachment, and two stored copies are still in delivery.
  const start = { ...freshCounts(null, reading(0, 0)), killed: 100, accepted: 3 };
  const early = countLosses(start, reading(-98, 1), facts);
  const late = countLosses(early.counts, reading(-100, 3), facts);
  expect([early.losses, late.losses, late.counts.doubtedSince]).toEqual([[], [], null]);
});
