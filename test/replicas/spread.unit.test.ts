import fc from 'fast-check';
import { expect, test } from 'vitest';
import { spread } from '../../src/reconcile/placement/spread.ts';

const GATEWAYS = ['a', 'b', 'c', 'd'];
const loadsIn = (holders) => GATEWAYS.map((id) => [...holders.values()].filter((each) => each === id).length);

test('taps end up even, with the fewest moves, and stay so', () => {
  const held = fc.array(fc.constantFrom(...GATEWAYS, null), { maxLength: 40, size: 'max' });
  fc.assert(
    fc.property(held, (owners) => {
      const taps = owners.map((_, index) => `tap${index}`);
      const holders = new Map(owners.flatMap((owner, index) => (owner ? [[taps[index], owner]] : [])));
      const plan = spread(taps, holders, GATEWAYS);
      expect(plan.size).toBe(taps.length);
      expect(Math.max(...loadsIn(plan)) - Math.min(...loadsIn(plan))).toBeLessThanOrEqual(1);
      expect(spread(taps, plan, GATEWAYS)).toEqual(plan);

      const shareOf = (rank) => Math.floor(taps.length / 4) + (rank < taps.length % 4 ? 1 : 0);
      const surplus = loadsIn(holders)
        .toSorted((a, b) => b - a)
        .reduce((sum, load, rank) => sum + Math.max(0, load - shareOf(rank)), 0);
      expect([...holders].filter(([tap, owner]) => plan.get(tap) !== owner)).toHaveLength(surplus);
    }),
    { seed: 7 },
  );
});

test("other brokers' taps count as load, and a tap whose holder is no candidate stays", () => {
  const holders = new Map(Object.entries({ elsewhere: 'a', stuck: 'c', stuckToo: 'c' }));
  const plan = spread(['stuck', 'stuckToo', 'free'], holders, ['a', 'b']);
  expect(Object.fromEntries(plan)).toEqual({ elsewhere: 'a', stuck: 'c', stuckToo: 'c', free: 'b' });
});
