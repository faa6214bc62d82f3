import type { Drift } from '../model/resource.ts';
import type { Observed } from '../port/broker.ts';
import { differingKeys } from '../port/steps.ts';
import { stepsToWanted } from './plan.ts';

/** An effective value that a write changed. Null stands for no value. */
export interface EffectiveChange {
  node: string;
  field: string;
  before: string | null;
  after: string | null;
}

function text(value: unknown): string | null {
  if (value === null || value === undefined) return null;
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

/** Field by field, how what was found departs from what is wanted. */
export function driftOf(node: string, observed: Observed): Drift[] {
  return stepsToWanted(observed).flatMap((step): Drift[] => {
    const { kind, name, spec, isRoutine } = step.object;
    if (isRoutine) return [];
    if (step.action !== 'update') {
      const isWanted = step.action === 'create';
      return [{ node, kind, name, field: 'exists', expected: String(isWanted), actual: String(!isWanted) }];
    }
    return differingKeys(step.object, step.found).map((field) => ({
      node,
      kind,
      name,
      field,
      expected: text(spec[field]),
      actual: text(step.found.spec[field]),
    }));
  });
}

export function describeDrift(drift: readonly Drift[]): string {
  const each = drift.map(({ field, expected, actual }) =>
    field === 'exists' ? 'it is missing' : `${field} is ${JSON.stringify(actual)}, not ${JSON.stringify(expected)}`,
  );
  return `It has drifted: ${each.join('; ')}. Install it again to put it back, or remove or release it.`;
}

export function effectiveChanges(node: string, before: Observed | null, after: Observed | null): EffectiveChange[] {
  const [was, is] = [before?.effective, after?.effective];
  if (!was || !is) return [];
  return [...new Set([...was.keys(), ...is.keys()])]
    .sort()
    .map((field) => ({ node, field, before: was.get(field) ?? null, after: is.get(field) ?? null }))
    .filter((change) => change.before !== change.after);
}
