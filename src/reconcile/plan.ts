import { isDeepStrictEqual } from 'node:util';
import { remember } from '../model/memo.ts';
import type { ObjectName } from '../model/resource.ts';
import type { BrokerObject, Observed, Step } from '../port/broker.ts';

export function isSameObject(a: ObjectName, b: ObjectName): boolean {
  return a.kind === b.kind && a.name === b.name;
}

/**
 * The steps that turn what was found into what is wanted: removals first, newest first, then the rest in order.
 * A dry run and a real one both come from here, so they cannot disagree.
 */
export function planSteps(wanted: readonly BrokerObject[], found: readonly BrokerObject[]): Step[] {
  const removals = found
    .filter((object) => !wanted.some((each) => isSameObject(each, object)))
    .toReversed()
    .toSorted((a, b) => b.stage - a.stage)
    .map((object): Step => ({ action: 'remove', object }));
  const changes = wanted
    .toSorted((a, b) => a.stage - b.stage)
    .flatMap((object): Step[] => {
      const existing = found.find((each) => isSameObject(each, object));
      if (!existing) return [{ action: 'create', object }];
      return isDeepStrictEqual(existing.spec, object.spec) ? [] : [{ action: 'update', object, found: existing }];
    });
  return [...removals, ...changes];
}

/** A pass asks for them several times. */
export const stepsToWanted = remember(({ wanted, found }: Observed) => planSteps(wanted, found), new WeakMap());

/** The leading steps that may be taken before the broker is read back. */
export function firstStage(steps: readonly Step[]): Step[] {
  const stageOf = ({ action, object }: Step): string => `${action === 'remove'} ${object.stage}`;
  const [first] = steps;
  const end = first ? steps.findIndex((step) => stageOf(step) !== stageOf(first)) : 0;
  return steps.slice(0, end < 0 ? steps.length : end);
}
