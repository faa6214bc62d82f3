import fc from 'fast-check';
import { expect, test } from 'vitest';
import { converge } from '../../src/reconcile/converge.ts';
import { firstStage, isSameObject, planSteps } from '../../src/reconcile/plan.ts';
import { silentLogger } from '../support/engines.ts';

const objects = fc.uniqueArray(
  fc
    .record({
      kind: fc.constantFrom('ADDRESS', 'QUEUE', 'DIVERT'),
      name: fc.constantFrom('a', 'b', 'c'),
      size: fc.nat(1),
    })
    .map(({ kind, name, size }) => ({ kind, name, spec: { size }, stage: kind === 'DIVERT' ? 1 : 0 })),
  { comparator: isSameObject },
);

function applied(found, { action, object }) {
  const others = found.filter((each) => !isSameObject(each, object));
  expect(others.length < found.length).toBe(action !== 'create');
  return action === 'remove' ? others : [...others, object];
}

test('taking the first stage again and again reaches what is wanted, by the steps that the plan showed', () => {
  fc.assert(
    fc.property(objects, objects, (wanted, start) => {
      let found = start;
      const taken = [];
      for (
        let steps = firstStage(planSteps(wanted, found));
        steps.length > 0;
        steps = firstStage(planSteps(wanted, found))
      ) {
        found = steps.reduce(applied, found);
        taken.push(...steps);
      }
      expect(new Set(found)).toEqual(new Set(wanted));
      expect(taken).toEqual(planSteps(wanted, start));
    }),
    { seed: 1 },
  );
});

test('a divert is made after all that it feeds, and removed before it', () => {
  fc.assert(
    fc.property(objects, (some) => {
      const stages = (steps) => steps.map(({ object }) => object.stage);
      const rising = some.map(({ stage }) => stage).sort();
      expect(stages(planSteps(some, []))).toEqual(rising);
      expect(stages(planSteps([], some))).toEqual(rising.toReversed());
    }),
    { seed: 1 },
  );
});

// A real broker cannot be made to ignore a well-formed setting.
test('a write that the broker ignores is a failure, and nothing is built on it', async () => {
  const wanted = [
    { kind: 'SECURITY_SETTING', name: 't', spec: {}, stage: 0 },
    { kind: 'DIVERT', name: 't.s', spec: {}, stage: 1 },
  ];
  const written = [];
  const facet = {
    observe: async () => ({ byResource: new Map([['id', { wanted, found: [], hazards: [] }]]), unmatched: [] }),
    apply: async (_node, { object }) => written.push(object.kind),
  };
  const audit = { begin: async () => async () => {} };
  const { signal } = new AbortController();
  const site = { facet, broker: 'b', node: 'n', actor: 'local', audit, logger: silentLogger, signal };

  const { outcomes } = await converge(site, {}, [{ id: 'id', intent: 'present', status: { nodes: [] } }]);

  expect(outcomes[0].failure.message).toBe(
    'The broker answered success, but does not show this: Create security setting t.',
  );
  expect(written).toEqual(['SECURITY_SETTING']);
});
