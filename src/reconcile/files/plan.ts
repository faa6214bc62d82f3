import pLimit from 'p-limit';
import { Failure } from '../../model/failure.ts';
import { type Hazard, type HazardCode, unaccepted } from '../../model/hazard.ts';
import { once } from '../../model/memo.ts';
import { isTap, type Resource } from '../../model/resource.ts';
import type { Broker } from '../../port/broker.ts';
import type { Inspection } from '../../port/fleet.ts';
import { resourceKind } from '../../port/registry.ts';
import type { PlanStep } from '../../port/steps.ts';
import { activeViews, observeOn, planOf, type Seen, usableFacet } from '../changes/preflight.ts';
import type { Draft } from '../changes/record.ts';
import { driftOf } from '../drift.ts';
import { type FieldChange, fieldChanges } from './entry.ts';

export const ENTRY_ACTIONS = {
  CREATE: 'Tapline does not own it, and installs it.',
  ADOPT: 'The broker has it, and Tapline takes it over.',
  UPDATE: 'Its record differs from the file, or the broker from its record.',
  UNCHANGED: 'The file, the record and the broker agree.',
  REMOVE: 'The set installed it, and the file no longer has it.',
  RELEASE: 'The set adopted it, and the file no longer has it. It stays on the broker.',
} as const;

export type EntryAction = keyof typeof ENTRY_ACTIONS;

export interface Verdict {
  action: EntryAction;
  changes: FieldChange[];
  steps: PlanStep[];
  hazards: Hazard[];
  /** The codes of those that stand in the way. */
  unaccepted: HazardCode[];
  /** Why it cannot be planned. */
  failure: Failure | null;
}

/** Each runs its own requests. */
const PREFLIGHTS_AT_ONCE = 16;

export function verdict(action: EntryAction, more: Partial<Verdict> = {}): Verdict {
  return { action, changes: [], steps: [], hazards: [], unaccepted: [], failure: null, ...more };
}

export function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  throw error;
}

function isInPlace({ applyState: { resource, node, applied }, observed }: Seen): boolean {
  return !observed.failure && applied === resource.generation && driftOf(node, observed).length === 0;
}

function actionOf({ next, existing, isAdopting }: Draft, seen: readonly Seen[]): EntryAction {
  if (next.intent !== 'present') return 'REMOVE';
  if (existing?.intent === 'present') return 'UPDATE';
  return isAdopting && seen.some(({ observed }) => observed.found.length > 0) ? 'ADOPT' : 'CREATE';
}

/** A plan is made before anything is written, so it finds hazards that earlier steps of the same apply will end. */
function outlasting(drafts: readonly Draft[]): (hazard: Hazard) => boolean {
  const all = drafts.map(({ next }) => next);
  const provided = new Set(
    all.flatMap(
      (each) => (each.intent === 'present' && !isTap(each) && resourceKind(each.kind).provides?.(each)) || [],
    ),
  );
  const keyOf = (each: Resource): string => `${each.kind} ${isTap(each) ? each.id : each.name}`;
  const going = new Set(all.filter(({ intent }) => intent !== 'present').map(keyOf));
  return ({ awaits, heldBy }) =>
    !(awaits !== undefined && provided.has(awaits)) &&
    !(heldBy?.length && heldBy.every(({ kind, name }) => going.has(`${kind} ${name}`)));
}

/** Plans one broker's installs and removals from one observation of each node. Only what changes gets a preflight. */
export async function planOnBroker(
  broker: Broker,
  inspection: Inspection,
  drafts: readonly Draft[],
): Promise<Verdict[]> {
  const facet = usableFacet(broker);
  const installs = drafts.map(({ next }) => next).filter(({ intent }) => intent === 'present');
  const conflicts = facet.conflicts?.(installs);
  const invalid = new Map(
    installs.map((next, index) => [next, [...facet.validate(next), ...(conflicts?.[index] ?? [])]]),
  );
  const valid = drafts.map(({ next }) => next).filter((next) => !invalid.get(next)?.length);
  const byNode = await Promise.all(activeViews(broker, inspection).map((view) => observeOn(facet, view, valid)));
  const seenOf = new Map(valid.map((resource, index) => [resource, byNode.map((seen) => seen[index] as Seen)]));
  const [outlasts, limit] = [once(() => outlasting(drafts)), pLimit(PREFLIGHTS_AT_ONCE)];

  async function judge(draft: Draft): Promise<Verdict> {
    const { next, existing } = draft;
    const seen = seenOf.get(next) ?? [];
    const action = actionOf(draft, seen);
    const changes = action === 'REMOVE' ? [] : fieldChanges(action === 'UPDATE' ? existing : null, next);
    const withHazards = (chosen: EntryAction, hazards: Hazard[], steps: PlanStep[] = []): Verdict => {
      const codes = unaccepted(hazards, next.acceptedHazards).map(({ code }) => code);
      return verdict(chosen, { changes, steps, hazards, unaccepted: [...new Set(codes)] });
    };
    if (!seenOf.has(next)) return withHazards(action, invalid.get(next) ?? []);
    if (
      action === 'UPDATE' &&
      next.generation === existing?.generation &&
      changes.length === 0 &&
      seen.every(isInPlace)
    )
      return verdict('UNCHANGED');
    try {
      const { steps, hazards } = await limit(() => planOf(facet, draft, seen));
      return withHazards(action, hazards.filter(outlasts()), steps);
    } catch (error) {
      return verdict(action, { changes, failure: asFailure(error) });
    }
  }
  return Promise.all(drafts.map(judge));
}
