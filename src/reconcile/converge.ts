import type { Footprint, Step, Stray } from '../brokers/port.ts';
import { Failure } from '../model/failure.ts';
import { unaccepted } from '../model/hazard.ts';
import type { Resource } from '../model/resource.ts';
import { applySteps, type Site } from './apply.ts';
import type { Capture } from './capture-port.ts';
import { describeStep, firstStage, planSteps } from './plan.ts';

/** How one resource fared on one node. */
export interface Outcome {
  resource: Resource;
  /** As first and as last read back; null if the node could not be read. */
  before: Footprint | null;
  after: Footprint | null;
  /** The steps last taken. */
  taken: Step[];
  failure: Failure | null;
  isDrained: boolean;
  /** What keeps capture from working. */
  captureProblem: string | null;
}

/** Enough for every stage, both ways; a broker that keeps changing gets the next pass. */
const MAX_ROUNDS = 6;

export function stepsFor({ intent }: Resource, { wanted, found }: Footprint): Step[] {
  return planSteps(intent === 'present' ? wanted : [], found);
}

function hasBuffer({ found }: Footprint): boolean {
  return found.some(({ kind }) => kind === 'QUEUE');
}

function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  throw error;
}

/** A removed tap's buffer is emptied between the removal of what feeds it and its own. False while that goes on. */
async function windDown(site: Site, capture: Capture, outcome: Outcome, steps: readonly Step[]): Promise<boolean> {
  const { resource } = outcome;
  if (resource.intent === 'erased') await capture.unfollow(resource as never, site.node);
  if (resource.intent !== 'removed' || outcome.isDrained) return true;
  await capture.retire(resource as never, site.node);
  if ((steps[0]?.object.stage ?? 0) > 0) return true;
  const hasMessages = steps.some(({ object }) => (object.messages ?? 0) > 0);
  outcome.captureProblem = await capture.finish(resource as never, site.node, hasMessages);
  outcome.isDrained = outcome.captureProblem === null;
  return outcome.isDrained;
}

/** Takes the next stage's steps. True if the node has to be read again. */
async function advance(site: Site, capture: Capture, outcome: Outcome, footprint: Footprint): Promise<boolean> {
  outcome.before ??= footprint;
  outcome.after = footprint;
  const steps = firstStage(stepsFor(outcome.resource, footprint));
  if (outcome.failure || !(await windDown(site, capture, outcome, steps)) || steps.length === 0) return false;

  // What a hazard would have refused at the install is not put back behind the operator's back.
  const isFeeding = steps.some(({ action, object }) => action === 'create' && object.stage > 0);
  if (isFeeding && unaccepted(footprint.hazards, outcome.resource.acceptedHazards).length > 0) return false;

  const tried = new Set(outcome.taken.map(describeStep));
  const ignored = steps.map(describeStep).find((step) => tried.has(step));
  if (ignored) {
    outcome.failure = new Failure('REFUSED', `The broker answered success, but did not do this: ${ignored}.`);
    return false;
  }
  // A change in place leaves no trace, so capture has to see what was wrong before it is mended.
  if (hasBuffer(footprint) && steps.some(({ action }) => action === 'update')) {
    await capture.follow(outcome.resource as never, site.node, true);
  }
  outcome.taken = steps;
  await applySteps(site, steps).catch((error: unknown) => {
    outcome.failure = asFailure(error);
  });
  return true;
}

/** Makes one node match the resources' intent: read, plan, apply a stage, and read back. Install, repair and removal alike. */
export async function converge(
  site: Site,
  capture: Capture,
  resources: readonly Resource[],
): Promise<{ outcomes: Outcome[]; strays: Stray[] }> {
  const outcomes = resources.map((resource): Outcome => {
    const isDrained = resource.status.nodes.some(({ node, isDrained }) => node === site.node && isDrained);
    return { resource, before: null, after: null, taken: [], failure: null, isDrained, captureProblem: null };
  });
  let strays: Stray[] = [];
  let open = outcomes;
  for (let round = 0; round < MAX_ROUNDS && (round === 0 || open.length > 0); round++) {
    try {
      const survey = await site.facet.survey(
        site.node,
        open.map(({ resource }) => resource),
      );
      if (round === 0) strays = survey.strays;
      const goesOn = await Promise.all(
        open.map((outcome) => advance(site, capture, outcome, survey.footprints.get(outcome.resource.id) as Footprint)),
      );
      open = open.filter((_, index) => goesOn[index]);
    } catch (error) {
      for (const outcome of open) outcome.failure ??= asFailure(error);
      break;
    }
  }
  await Promise.all(
    outcomes.map(async (outcome) => {
      const { resource, after, taken } = outcome;
      // A buffer is worth reading even when what should feed it is broken.
      if (resource.intent !== 'present' || !after || !hasBuffer(after)) return;
      const mayHaveMissed = taken.length > 0 || unaccepted(after.hazards, resource.acceptedHazards).length > 0;
      outcome.captureProblem = await capture.follow(resource as never, site.node, mayHaveMissed);
    }),
  );
  return { outcomes, strays };
}
