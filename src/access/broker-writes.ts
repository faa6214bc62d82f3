import type { Logger } from '../model/logger.ts';
import { noun } from '../model/resource.ts';
import type { ResourceFacet, Step } from '../port/broker.ts';
import { fromVendors } from '../port/registry.ts';
import { describeStep, differingKeys } from '../port/steps.ts';
import { type AuditTrail, endingOfError } from './audit.ts';

export { RECONCILER } from './audit.ts';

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
export interface NodeTarget extends Target {
  /** The broker's own id for the node. */
  identity: string | null;
  signal: AbortSignal;
}

/** Every write to a broker passes through here, once it is on record. `step` describes it, and holds no secret. */
export async function writeToBroker(
  { broker, node, actor, audit, logger, signal, fence }: Omit<Target, 'facet'>,
  step: string,
  work: () => Promise<void>,
): Promise<void> {
  signal?.throwIfAborted();
  const finish = await audit.begin({ actor, action: 'BROKER_WRITE', broker, node, description: step });
  logger.info({ actor, node, step }, 'writing to broker');
  let isSent = false;
  try {
    signal?.throwIfAborted();
    await fence?.();
    isSent = true;
    await work();
  } catch (error) {
    await finish(isSent ? endingOfError(error) : { outcome: 'NOT_SENT', detail: null });
    throw error;
  }
  await finish({ outcome: 'ACCEPTED', detail: null });
}

/** Of a kind whose values may be secret, only the keys that change are named. */
function describeWithoutSecrets(step: Step): string {
  const { kind, name } = step.object;
  const hasSecrets = fromVendors(({ resourceKinds }) => resourceKinds)[kind]?.hasSecrets;
  const keys = step.action === 'update' && hasSecrets ? differingKeys(step.object, step.found) : [];
  return keys.length > 0 ? `Change ${noun(kind)} ${name}: ${keys.join(', ')}` : describeStep(step);
}

/** It stops at the first failure, since later steps build on it. */
export async function applySteps(target: Target, steps: readonly Step[]): Promise<void> {
  for (const step of steps)
    await writeToBroker(target, describeWithoutSecrets(step), () => target.facet.apply(target.node, step));
}
