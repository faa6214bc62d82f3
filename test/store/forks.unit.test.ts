import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeCursor, encodeCursor } from '../../src/store/log/cursor.ts';
import { forkAt } from '../../src/store/log/forks.ts';
import { Cursors } from '../../src/views/cursors.ts';

const KEY = Buffer.alloc(16, 1);
const at = (sequence: number) => ({ sequence, messages: sequence });
const ofView = (tap) => new Cursors(KEY, 'orders', tap);

const CODECS = {
  tap: { encode: encodeCursor, decode: decodeCursor },
  view: { encode: (tap, place) => ofView(tap).ofMessage(place), decode: (tap, text) => ofView(tap).read(text) },
  'salted view': { encode: (tap, place) => ofView(tap).salted(place), decode: (tap, text) => ofView(tap).read(text) },
};

const failovers = fc.array(fc.record({ appended: fc.nat(6), lost: fc.nat(9) }), { maxLength: 5 });

test.each(Object.keys(CODECS))("a %s's cursor gives the last place that it shares with the log", (kind) => {
  const { encode, decode } = CODECS[kind];
  fc.assert(
    fc.property(failovers, (steps) => {
      let tap = { id: 'tap', forks: [] };
      const log: symbol[] = [];
      const given = [];
      for (const [step, { appended, lost }] of steps.entries()) {
        for (let count = 0; count < appended; count++) {
          log.push(Symbol());
          given.push({ cursor: encode(tap, at(log.length)), log: [...log] });
        }
        log.length = Math.max(log.length - lost, 0);
        // A failover loses the records of later forks too.
        const kept = tap.forks.filter(({ sequence }) => sequence <= log.length);
        tap = { ...tap, forks: [...kept, { ...at(log.length), era: 1.8e12 + step }] };
      }
      for (const each of given) {
        const shared = each.log.filter((entry, index) => entry === log[index]).length;
        expect(decode(tap, each.cursor)).toEqual(at(shared));
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a cursor from before a fork keeps its spelling, and a lost one bounds no range', () => {
  const before = { id: 'tap' };
  const after = { ...before, forks: [forkAt(before, at(5))] };
  expect(encodeCursor(after, at(5))).toBe(encodeCursor(before, at(5)));
  expect(() => decodeCursor(after, encodeCursor(before, at(6)), 'from')).toThrow(/`from`.*failover/);
});
