import { isDeepStrictEqual } from 'node:util';
import { type Hazard, invalidField } from '../model/hazard.ts';
import { noun, type Resource } from '../model/resource.ts';
import type { BrokerObject, Step } from './broker.ts';
import type { MessageTally } from './queues.ts';

export interface PlanStep {
  action: Step['action'];
  kind: Step['object']['kind'];
  name: string;
  node: string;
  description: string;
}

export interface Plan {
  steps: PlanStep[];
  hazards: Hazard[];
  /** For a change that is about messages. */
  messages?: MessageTally;
}

/** The keys, of either, whose values differ. */
export function differingKeys({ spec: wanted }: BrokerObject, { spec: found }: BrokerObject): string[] {
  return Object.keys({ ...wanted, ...found }).filter((key) => !isDeepStrictEqual(wanted[key], found[key]));
}

export function describeStep(step: Step): string {
  const { kind, name, spec } = step.object;
  const object = `${noun(kind)} ${name}`;
  if (step.action !== 'update') return `${step.action === 'create' ? 'Create' : 'Remove'} ${object}`;
  const show = (value: unknown): string => (typeof value === 'bigint' ? String(value) : JSON.stringify(value ?? null));
  const changes = differingKeys(step.object, step.found).map(
    (key) => `${key} from ${show(step.found.spec[key])} to ${show(spec[key])}`,
  );
  return changes.length > 0 ? `Change ${object}: ${changes.join(', ')}` : `Replace ${object}`;
}

export function plannedOn(node: string, step: Step): PlanStep {
  const { kind, name } = step.object;
  return { action: step.action, kind, name, node, description: `${describeStep(step)} on node ${node}` };
}

/** For a resource of the other vendor's, as when a broker's kind was changed in the configuration. */
export function misplaced({ kind }: Resource): Hazard {
  return invalidField('WRONG_BROKER_KIND', 'broker', `This kind of broker has no ${noun(kind)}.`);
}
