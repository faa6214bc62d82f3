import type { ResourceFacet, Step } from '../brokers/port.ts';
import type { Logger } from '../model/logger.ts';
import { describeStep } from './plan.ts';

/** The actor of whatever no caller asked for: repairs, sweeps and timed removals. */
export const RECONCILER = 'reconciler';

/** One active node, and on whose behalf it is being changed. */
export interface Site {
  facet: ResourceFacet;
  node: string;
  /** The broker's own id for the node. */
  identity: string | null;
  actor: string;
  logger: Logger;
  signal: AbortSignal;
}

/** Every write to a broker passes through here. It stops at the first failure, since later steps build on it. */
export async function applySteps({ facet, node, actor, logger, signal }: Site, steps: readonly Step[]): Promise<void> {
  for (const step of steps) {
    signal.throwIfAborted();
    logger.info({ actor, node, step: describeStep(step) }, 'writing to broker');
    await facet.apply(node, step);
  }
}
