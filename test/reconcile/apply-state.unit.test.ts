import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CLAIMED, WRITTEN } from '../../src/model/resource.ts';
import { appliedAfter, appliedOn, hazardsOf, stepsFor } from '../../src/reconcile/apply-state.ts';
import { driftOf } from '../../src/reconcile/drift.ts';

const GENERATION = 2;
const spec = fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.integer({ min: 0, max: 1 }), { noNullPrototype: true });

const situation = fc
  .record({
    isMerged: fc.boolean(),
    wanted: spec,
    found: fc.option(spec),
    intent: fc.constantFrom('present', 'erased'),
    onDrift: fc.constantFrom('REPORT', 'REPAIR'),
    applied: fc.constantFrom(null, CLAIMED, WRITTEN, 1, GENERATION),
    isAsked: fc.boolean(),
  })
  .map(({ isMerged, wanted, found, intent, onDrift, applied, isAsked }) => {
    const kind = isMerged ? 'ADDRESS_SETTING' : 'DIVERT';
    const objects = (spec) => (spec || isMerged ? [{ kind, name: 'x', stage: 0, isMerged, spec: spec ?? {} }] : []);
    const resource = { kind, name: 'x', generation: GENERATION, intent, spec: { onDrift }, status: { nodes: [] } };
    const observed = { wanted: objects(wanted), found: objects(found), hazards: [] };
    return { applyState: { resource, applied, isAsked, isWritten: false }, observed, objects, isMerged };
  });

const check = (predicate) => fc.assert(fc.property(situation, predicate), { seed: 4, numRuns: 2000 });

test('a divert on a node where Tapline put none is never written, and never becomes ours', () => {
  check(({ applyState, observed, isMerged }) => {
    fc.pre(!isMerged && applyState.applied === null && observed.found.length > 0);
    expect([stepsFor(applyState, observed), appliedAfter(applyState, observed)]).toEqual([[], null]);
    expect(hazardsOf(applyState, observed)).toMatchObject([{ code: 'NAME_TAKEN' }]);
  });
});

test('one obeyed write settles any situation, and only REPORT or a conflict leaves drift', () => {
  check(({ applyState, observed, objects }) => {
    const { resource, applied, isAsked } = applyState;
    const steps = stepsFor(applyState, observed);
    const isPresent = resource.intent === 'present';
    if (steps.length === 0) {
      const isReported = applied === GENERATION && !isAsked && resource.spec.onDrift === 'REPORT';
      const isExcused = !isPresent || isReported || hazardsOf(applyState, observed).length > 0;
      return void expect(isExcused || driftOf('n', observed).length === 0).toBe(true);
    }
    const written = { ...applyState, applied: WRITTEN, isWritten: true };
    const obeyed = { ...observed, found: isPresent ? observed.wanted : objects(null) };
    expect([steps.length, stepsFor(written, obeyed)]).toEqual([1, []]);
    expect(appliedAfter(written, obeyed)).toBe(isPresent ? GENERATION : null);
  });
});

test('a setting is written for each install, whatever the broker shows, and removed only where it may be', () => {
  check(({ applyState, observed, isMerged }) => {
    fc.pre(isMerged && (applyState.isAsked || applyState.applied !== GENERATION));
    const isUntouched = applyState.resource.intent === 'erased' && applyState.applied === null;
    expect(stepsFor(applyState, observed)).toHaveLength(isUntouched ? 0 : 1);
  });
});

test('what was applied carries over to a failover partner and to a rebuilt node', () => {
  const status = {
    nodes: [
      { node: 'backup', identity: 'id', isStandby: true },
      { node: 'primary', identity: 'id', applied: 3 },
    ],
  };
  const asked = [
    ['backup', 'id'],
    ['primary', 'rebuilt'],
    ['other', 'else'],
    ['other', null],
  ];
  expect(asked.map(([node, identity]) => appliedOn(status, node, identity))).toEqual([3, 3, null, null]);
});
