import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CLAIMED, WRITTEN } from '../../src/model/resource.ts';
import { driftOf } from '../../src/reconcile/drift.ts';
import { appliedAfter, appliedOn, hazardsOf, stepsFor } from '../../src/reconcile/standing.ts';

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
    const footprint = { wanted: objects(wanted), found: objects(found), hazards: [] };
    return { standing: { resource, applied, isAsked, isWritten: false }, footprint, objects, isMerged };
  });

const check = (predicate) => fc.assert(fc.property(situation, predicate), { seed: 4, numRuns: 2000 });

test('a divert on a node where Tapline put none is never written, and never becomes ours', () => {
  check(({ standing, footprint, isMerged }) => {
    fc.pre(!isMerged && standing.applied === null && footprint.found.length > 0);
    expect([stepsFor(standing, footprint), appliedAfter(standing, footprint)]).toEqual([[], null]);
    expect(hazardsOf(standing, footprint)).toMatchObject([{ code: 'NAME_TAKEN' }]);
  });
});

test('one obeyed write settles any situation, and only REPORT or a conflict leaves drift', () => {
  check(({ standing, footprint, objects }) => {
    const { resource, applied, isAsked } = standing;
    const steps = stepsFor(standing, footprint);
    const isPresent = resource.intent === 'present';
    if (steps.length === 0) {
      const isReported = applied === GENERATION && !isAsked && resource.spec.onDrift === 'REPORT';
      const isExcused = !isPresent || isReported || hazardsOf(standing, footprint).length > 0;
      return void expect(isExcused || driftOf('n', footprint).length === 0).toBe(true);
    }
    const written = { ...standing, applied: WRITTEN, isWritten: true };
    const obeyed = { ...footprint, found: isPresent ? footprint.wanted : objects(null) };
    expect([steps.length, stepsFor(written, obeyed)]).toEqual([1, []]);
    expect(appliedAfter(written, obeyed)).toBe(isPresent ? GENERATION : null);
  });
});

test('a setting is written for each install, whatever the broker shows, and removed only where it may be', () => {
  check(({ standing, footprint, isMerged }) => {
    fc.pre(isMerged && (standing.isAsked || standing.applied !== GENERATION));
    const isUntouched = standing.resource.intent === 'erased' && standing.applied === null;
    expect(stepsFor(standing, footprint)).toHaveLength(isUntouched ? 0 : 1);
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
