import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { accountFor, handedOver } from '../../src/vendors/rabbitmq/drain/checkpoint.ts';
import { coveredBy, tapBindingName } from '../../src/vendors/rabbitmq/taps/bindings.ts';
import { topicCovers } from '../../src/vendors/rabbitmq/taps/routes.ts';

const ROUTE = { by: 'key', value: 'a' };

/** Accounts for one reading after the other. Each gives its second, and what differs from a healthy, idle tap. */
function gapsOver(readings, describe = ({ reason, missed, accuracy }) => `${reason} ${missed} ${accuracy}`) {
  let checkpoint = null;
  return readings.flatMap(({ second, stored = 0, redelivered = 0, isOpening = false, rebound = [], ...rest }) => {
    const at = second * 1000;
    const reading = {
      ...{ startedAt: at, endedAt: at, birth: 'one', type: 'direct', bindingKeys: null, successors: [] },
      ...{ ready: 0, twice: 0, arrived: 0, wasSaturated: false, published: 0, fetched: 0 },
      ...{ wanted: [ROUTE], bound: [ROUTE], life: { process: 'p', uptimeMs: 1e6 + at, readAt: at } },
      ...{ witness: 'first', dropped: null, traceMs: 1e9, wasFull: false, hasStatistics: true, isUntraced: false },
      ...{ keepsTracing: false, tracingBirths: [] },
      ...rest,
    };
    if (checkpoint) checkpoint.counts.received += stored;
    if (redelivered) checkpoint.counts.redelivered = redelivered;
    const isLeaving = reading.ready === 0 && reading.successors.length > 0;
    const context = { unstored: 0, isOpening, rebound, isLeaving, isRetiring: false, tapCreatedAt: 0 };
    const result = accountFor(checkpoint, reading, context);
    checkpoint = isLeaving ? handedOver(result.checkpoint, reading.successors[0].birth, 0) : result.checkpoint;
    return result.gaps.map(describe);
  });
}

describe("a RabbitMQ tap's checkpoint", () => {
  test('finds no gap in a run without faults, however the statistics lag', () => {
    const step = fc.record({ stored: fc.nat(500), waiting: fc.nat(99), lag: fc.nat(5000), isOpening: fc.boolean() });
    fc.assert(
      fc.property(fc.array(step, { maxLength: 40 }), (steps) => {
        let [total, given, published] = [0, 0, 0];
        const readings = steps.map(({ stored, waiting, lag, isOpening }, index) => {
          total += stored;
          given = Math.max(given, total + waiting);
          published = Math.max(published, given - lag);
          return { second: 2 + index * 2, stored, ready: given - total, published, isOpening };
        });
        expect(gapsOver([{ second: 0 }, ...readings])).toEqual([]);
      }),
      { seed: 1 },
    );
  });

  test('a loss under steady traffic is within a gap, even if the statistics lag by just as much', () => {
    const run = fc.record({
      lost: fc.integer({ min: 1, max: 3 }),
      wasWitnessed: fc.boolean(),
      extraLags: fc.array(fc.nat(1), { minLength: 10, maxLength: 30 }),
    });
    const property = fc.property(run, ({ lost, wasWitnessed, extraLags }) => {
      const steady = extraLags.map((extra, index) => {
        const dropped = index === 0 && wasWitnessed ? 'OVERFLOW' : null;
        return { second: 2 + index * 2, stored: 20, dropped, published: 20 * (index + 1) - extra };
      });
      const lull = [100, 101].map((second) => ({ second, published: 20 * steady.length + lost }));
      const isCovering = ({ from, to }) => from <= 1000 && to >= 2000;
      expect(gapsOver([{ second: 0 }, ...steady, ...lull], isCovering)).toContain(true);
      if (wasWitnessed) expect(gapsOver([{ second: 0 }, ...steady], isCovering)).toContain(true);
    });
    fc.assert(property, { seed: 1 });
  });

  const [two, three] = [2, 3].map((number) => ({ birth: `queue ${number}`, number }));
  test.each([
    ['is read next', { successors: [two, three] }, []],
    ['is passed over', { successors: [three] }, ['TAP_ABSENT from 10000 to 40000']],
    ['is lost with the queue before it', { birth: three.birth, isOpening: true }, ['TAP_ABSENT from 10000 to 40000']],
  ])('accounts for a queue that took over and %s', (_title, end, gaps) => {
    const readings = [
      { second: 0 },
      { second: 10 },
      { second: 20, ready: 5, published: 5, successors: [two] },
      { second: 30, stored: 5, published: 5 },
      { second: 40, published: 5, ...end },
    ];
    expect(gapsOver(readings, ({ reason, from, to }) => `${reason} from ${from} to ${to}`)).toEqual(gaps);
  });

  test('dates the loss of a queue that has just taken over from when it was first fed', () => {
    const readings = [
      { second: 0 },
      { second: 10 },
      { second: 20, ready: 5, published: 5, successors: [two] },
      { second: 30, stored: 5, published: 5, successors: [two] },
      { second: 40, birth: three.birth, isOpening: true },
    ];
    expect(gapsOver(readings, ({ reason, from }) => [reason, from].join())).toEqual(['TAP_ABSENT,10000']);
  });

  const full = { second: 1, isOpening: true, wasFull: true, stored: 100 };
  const overflowed = { ...full, dropped: 'OVERFLOW' };
  const blind = { published: null, hasStatistics: false, life: 'hidden' };
  const born = (second) => ({ process: 'p', uptimeMs: 3000, readAt: second * 1000 });
  test.each([
    [
      'a full queue whose counter shows a loss',
      [overflowed, { second: 5, published: 130 }, { second: 6, published: 130 }],
      ['OVERFLOW 30 ESTIMATE'],
    ],
    [
      'repeats that may hide a loss, and a later loss that they must not',
      [
        { second: 1, stored: 90, redelivered: 40, published: 60 },
        { second: 20, published: 60 },
        { second: 21, published: 65 },
        { second: 22, published: 65 },
      ],
      ['DROPPED 10 AT_MOST', 'DROPPED 5 ESTIMATE'],
    ],
    [
      'repeats that explain the whole surplus',
      [
        { second: 1, stored: 90, redelivered: 40, published: 50 },
        { second: 20, published: 50 },
      ],
      [],
    ],
    ['a queue that was just full', [full, ...[20, 30, 40].map((second) => ({ second, published: 100 }))], []],
    [
      'a full queue whose counter missed messages',
      [overflowed, { second: 20, published: 7 }],
      ['OVERFLOW null UNKNOWN'],
    ],
    ['a drop without statistics, at once', [{ second: 1, dropped: 'EXPIRED', ...blind }], ['EXPIRED null UNKNOWN']],
    [
      'a purge without statistics, of copies that were seen waiting',
      [
        { second: 1, ready: 50, ...blind },
        { second: 2, stored: 20, ...blind },
        ...[3, 4].map((second) => ({ second, ...blind })),
      ],
      ['DROPPED 30 ESTIMATE'],
    ],
    [
      'copies that were counted both as waiting and as come',
      [{ second: 1, ready: 50, stored: 50, twice: 50, ...blind }, ...[2, 3].map((second) => ({ second, ...blind }))],
      [],
    ],
    [
      'a witness that was made anew',
      [1, 20, 40].map((second) => ({ second, witness: 'second' })),
      ['DROPPED null UNKNOWN'],
    ],
    [
      "an absence that outlasts a policy's age limit",
      [
        { second: 9, isOpening: true, traceMs: 5000 },
        { second: 30, traceMs: 5000 },
      ],
      ['EXPIRED null UNKNOWN'],
    ],
    [
      'a copy that was only on its way',
      [
        { second: 1, published: 1 },
        { second: 2, published: 1, stored: 1 },
      ],
      [],
    ],
    ['a restart, by the uptime', [{ second: 30, isOpening: true, life: born(30) }], ['BROKER_RESTART null UNKNOWN']],
    [
      'a restart, by the counter, before the uptime is known',
      [
        { second: 1, stored: 5, published: 5 },
        { second: 30, isOpening: true, life: null },
        { second: 35, life: born(35) },
      ],
      ['BROKER_RESTART null UNKNOWN'],
    ],
    [
      'a restart that shows late',
      [
        { second: 30, isOpening: true, life: null },
        ...[35, 36].map((second) => ({ second, stored: second === 35 ? 4 : 0, published: 4, life: born(second) })),
      ],
      ['BROKER_RESTART null UNKNOWN'],
    ],
    [
      'a reconnection without the monitoring tag',
      [{ second: 9, isOpening: true, life: 'hidden' }],
      ['BROKER_RESTART null UNKNOWN'],
    ],
    [
      'a binding that was put back between two readings',
      [{ second: 1, rebound: ['key "a"'] }],
      ['TAP_ABSENT null UNKNOWN'],
    ],
    [
      'tracing that was switched on between two readings',
      [1, 2].map((second) => ({ second, tracingBirths: ['new'] })),
      ['TAP_ABSENT null UNKNOWN'],
    ],
    ['a binding that stays away', [1, 20, 40].map((second) => ({ second, bound: [] })), ['TAP_ABSENT null UNKNOWN']],
  ])('accounts for %s', (_title, readings, gaps) => {
    expect(gapsOver([{ second: 0 }, ...readings])).toEqual(gaps);
  });
});

test('a topic pattern covers another only if it matches every key that the other does', () => {
  const matches = ([part, ...parts], words) => {
    if (part === undefined) return words.length === 0;
    if (part === '#') return matches(parts, words) || (words.length > 0 && matches([part, ...parts], words.slice(1)));
    return words.length > 0 && (part === '*' || part === words[0]) && matches(parts, words.slice(1));
  };
  const list = (...words) => fc.array(fc.constantFrom(...words), { maxLength: 4 });
  fc.assert(
    fc.property(list('a', 'b', '*', '#'), list('a', 'b', '*', '#'), list('a', 'b'), (wide, narrow, key) => {
      expect(topicCovers(wide.join('.'), key.join('.'))).toBe(matches(wide, key));
      if (topicCovers(wide.join('.'), narrow.join('.')) && matches(narrow, key)) expect(matches(wide, key)).toBe(true);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("any key can be read back from a binding's name", () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), (value) => {
      const objects = [{ kind: 'BINDING', name: tapBindingName('tapline.a.b.1', { by: 'key', value }) }];
      expect([coveredBy('key', objects), coveredBy('headers', objects)]).toEqual([[value], []]);
    }),
    { seed: 1 },
  );
});
