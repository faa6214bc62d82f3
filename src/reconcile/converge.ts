import { isDeepStrictEqual } from 'node:util';
import { applySteps, type NodeTarget, RECONCILER } from '../access/broker-writes.ts';
import { ERROR_CODES, Failure } from '../model/failure.ts';
import { unaccepted } from '../model/hazard.ts';
import { type Drift, isTap, type Resource, type Tap, WRITTEN } from '../model/resource.ts';
import { pause } from '../model/waiting.ts';
import type { Observed, Step, Unmatched } from '../port/broker.ts';
import { describeStep } from '../port/steps.ts';
import { type ApplyState, appliedOn, stepsFor } from './apply-state.ts';
import type { Capture } from './capture-port.ts';
import { driftOf } from './drift.ts';
import { firstStage } from './plan.ts';

/** How one resource fared on one node. */
export interface Outcome extends ApplyState {
  /** As first and as last read back; null if the node could not be read. */
  before: Observed | null;
  after: Observed | null;
  /** Nothing was written since `after` was read. */
  isReadBack: boolean;
  /** As found, before any repair. */
  drift: Drift[];
  /** The steps last taken. */
  taken: Step[];
  failure: Failure | null;
  isDrained: boolean;
  /** What keeps capture from working. */
  captureProblem: string | null;
}

/** Enough for every stage, both ways; a broker that keeps changing gets the next pass. */
const MAX_ROUNDS = 6;
/** In mid-reload a broker shows only a part of what it has, so new drift counts when it is still there after this. */
const CONFIRM_DRIFT_MS = 300;

function hasBuffer({ found }: Observed): boolean {
  return found.some(({ kind }) => kind === 'QUEUE');
}

/** Whatever goes wrong for one resource is its outcome, so that it holds up no other. */
function asFailure({ logger, node, signal }: NodeTarget, err: unknown): Failure {
  if (err instanceof Failure) return err;
  if (signal?.aborted) throw err;
  logger.error({ err, node }, 'reconciling failed');
  return new Failure('INTERNAL', ERROR_CODES.INTERNAL);
}

/** A removed tap's buffer is emptied between the removal of what feeds it and its own. False while that goes on. */
async function windDown(
  target: NodeTarget,
  capture: Capture,
  tap: Tap,
  outcome: Outcome,
  steps: readonly Step[],
): Promise<boolean> {
  if (tap.intent === 'erased') await capture.unfollow(tap, target.node);
  if (tap.intent !== 'removed' || outcome.isDrained) return true;
  await capture.retire(tap, target.node);
  if ((steps[0]?.object.stage ?? 0) > 0) return true;
  const hasMessages = steps.some(({ object }) => (object.messages ?? 0) > 0);
  outcome.captureProblem = await capture.finish(tap, target.node, hasMessages);
  outcome.isDrained = outcome.captureProblem === null;
  return outcome.isDrained;
}

/** Notes what has drifted. False if that is news, and has to be seen once more. */
function noteDrift(target: NodeTarget, outcome: Outcome, observed: Observed): boolean {
  const { resource, applied, isAsked } = outcome;
  const known = outcome.drift;
  outcome.drift =
    resource.intent === 'present' && applied === resource.generation ? driftOf(target.node, observed) : [];
  return isAsked || isTap(resource) || outcome.drift.length === 0 || isDeepStrictEqual(known, outcome.drift);
}

/** Takes the next stage's steps. True if the node has to be read again. */
async function advance(target: NodeTarget, capture: Capture, outcome: Outcome, observed: Observed): Promise<boolean> {
  const { resource } = outcome;
  const { highestNumber } = observed;
  if (highestNumber) outcome.resource = { ...resource, status: { ...resource.status, highestNumber } };
  if (observed.failure) {
    outcome.failure ??= observed.failure;
    return false;
  }
  if (!outcome.before && !noteDrift(target, outcome, observed)) {
    await pause(CONFIRM_DRIFT_MS, target.signal);
    return true;
  }
  outcome.before ??= observed;
  outcome.after = observed;
  outcome.isReadBack = true;
  const steps = firstStage(stepsFor(outcome, observed));
  if (outcome.failure || (isTap(resource) && !(await windDown(target, capture, resource, outcome, steps))))
    return false;
  if (steps.length === 0) return false;

  // What a hazard would have refused at the install is not put back behind the operator's back.
  const isRisky = steps.some(({ action, object }) =>
    isTap(resource) ? action === 'create' && object.stage > 0 : action !== 'remove' && !outcome.isAsked,
  );
  if (isRisky && unaccepted(observed.hazards, resource.acceptedHazards).length > 0) return false;

  const tried = new Set(outcome.taken.map(describeStep));
  const ignored = steps.map(describeStep).find((step) => tried.has(step));
  if (ignored) {
    const shadow = observed.effective ? ' Another match may rank above this one for the same addresses.' : '';
    outcome.failure = new Failure(
      'REFUSED',
      `The broker answered success, but does not show this: ${ignored}.${shadow}`,
    );
    return false;
  }
  // A repair can leave no trace, so capture has to store what was wrong first: the gateway may die just after it.
  const isRepair = outcome.taken.length === 0 && outcome.applied === resource.generation;
  const hidesLoss = steps.some(({ action }) => action === 'update' || (action === 'create' && isRepair));
  if (isTap(resource) && hasBuffer(observed) && hidesLoss) {
    await capture.follow(resource, target.node, true);
  }
  // The steps wait for the consumer and capture waits for the steps, so they run together. A later call reports any failure.
  if (isTap(resource) && steps.some(({ object }) => object.needsConsumer))
    void capture.follow(resource, target.node, true).catch(() => {});
  outcome.taken = steps;
  // From here on, what was last read may no longer be true.
  outcome.isReadBack = false;
  try {
    await applySteps(target, steps);
    outcome.isWritten = true;
    if (outcome.applied !== resource.generation) outcome.applied = WRITTEN;
  } catch (error) {
    outcome.failure = asFailure(target, error);
  }
  return true;
}

function opening({ node, identity, actor }: NodeTarget, resource: Resource): Outcome {
  const last = resource.status.nodes.find((each) => each.node === node);
  return {
    resource,
    node,
    applied: appliedOn(resource.status, node, identity),
    isAsked: actor !== RECONCILER,
    isWritten: false,
    before: null,
    after: null,
    isReadBack: false,
    drift: last?.drift ?? [],
    taken: [],
    failure: null,
    isDrained: last?.isDrained ?? false,
    captureProblem: null,
  };
}

/** Makes one node match the resources' intent: read, plan, apply a stage, and read back. Install, repair and removal alike. */
export async function converge(
  target: NodeTarget,
  capture: Capture,
  resources: readonly Resource[],
  wantsUnmatched: boolean,
): Promise<{ outcomes: Outcome[]; unmatched: Unmatched[] }> {
  const outcomes = resources.map((resource) => opening(target, resource));
  let unmatched: Unmatched[] = [];
  let open = outcomes;
  for (let round = 0; round < MAX_ROUNDS && (round === 0 || open.length > 0); round++) {
    try {
      const observation = await target.facet.observe(
        target.node,
        open.map(({ resource }) => resource),
        wantsUnmatched && round === 0,
      );
      if (round === 0) unmatched = observation.unmatched;
      const goesOn = await Promise.all(
        open.map((outcome) =>
          advance(target, capture, outcome, observation.byResource.get(outcome.resource.id) as Observed).catch(
            (error: unknown) => {
              outcome.failure ??= asFailure(target, error);
              return false;
            },
          ),
        ),
      );
      open = open.filter((_, index) => goesOn[index]);
    } catch (error) {
      const failure = asFailure(target, error);
      for (const outcome of open) outcome.failure ??= failure;
      break;
    }
  }
  await Promise.all(
    outcomes.map(async (outcome) => {
      const { resource, after, taken } = outcome;
      // A buffer is worth reading even when what should feed it is broken.
      if (!isTap(resource) || resource.intent !== 'present' || !after || !hasBuffer(after)) return;
      const mayHaveMissed = taken.length > 0 || unaccepted(after.hazards, resource.acceptedHazards).length > 0;
      outcome.captureProblem = await capture.follow(resource, target.node, mayHaveMissed);
    }),
  );
  return { outcomes, unmatched };
}
