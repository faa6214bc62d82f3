import type { ResourceFacet, Step } from '../brokers/port.ts';
import { describeStep } from '../brokers/steps.ts';
import type { Logger } from '../model/logger.ts';
import type { AuditTrail } from './audit.ts';

/** The actor of whatever no caller asked for: repairs, sweeps and timed removals. */
export const RECONCILER = 'reconciler';

/** One active node, and on whose behalf it is being changed. */
export interface Target {
  facet: ResourceFacet;
  broker: string;
  node: string;
  actor: string;
  audit: AuditTrail;
  logger: Logger;
  signal?: AbortSignal;
  /** Called last before each write. Rejects if this gateway has lost its right to make it. */
  fence?: () => Promise<void>;
}

/** A target of the reconciler's. */
export interface Site extends Target {
  /** The broker's own id for the node. */
  identity: string | null;
  signal: AbortSignal;
}

/** Every write to a broker passes through here. `step` describes it, and holds no secret. */
export async function writeToBroker(
  { node, actor, logger, signal, fence }: Omit<Target, 'facet'>,
  step: string,
  work: () => Promise<void>,
): Promise<void> {
  signal?.throwIfAborted();
  logger.info({ actor, node, step }, 'writing to broker');
  await fence?.();
  await work();
}

/** It stops at the first failure, since later steps build on it. */
export async function applySteps(target: Target, steps: readonly Step[]): Promise<void> {
  for (const step of steps)
    await writeToBroker(target, describeStep(step), () => target.facet.apply(target.node, step));
}
