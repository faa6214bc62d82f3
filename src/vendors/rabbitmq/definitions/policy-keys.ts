import { type Hazard, hazard } from '../../../model/hazard.ts';
import type { Entry } from './entry.ts';
import { type Fields, fieldsOf, isInteger } from './json.ts';
import { isAtLeast, type Target } from './target.ts';

const WHOLE_NUMBER_KEYS = [
  'message-ttl',
  'expires',
  'max-length',
  'max-length-bytes',
  'max-in-memory-length',
  'max-in-memory-bytes',
  'delivery-limit',
];
const FEDERATION_KEYS = ['federation-upstream', 'federation-upstream-set'];
const OTHER_KEYS = [
  'alternate-exchange',
  'dead-letter-exchange',
  'dead-letter-routing-key',
  'dead-letter-strategy',
  'overflow',
  'queue-mode',
  'queue-version',
  'queue-master-locator',
  'queue-leader-locator',
  'max-age',
  'stream-max-segment-size-bytes',
  'initial-cluster-size',
];
const FIRST_VERSION_OF_KEY = new Map([
  ['consumer-timeout', '3.12'],
  ['stream-filter-size-bytes', '3.13'],
  ['target-group-size', '3.13'],
]);
const KNOWN_KEYS = [...WHOLE_NUMBER_KEYS, ...FEDERATION_KEYS, ...OTHER_KEYS, ...FIRST_VERSION_OF_KEY.keys()];
const QUEUE_TYPE_TARGETS = ['classic_queues', 'quorum_queues', 'streams'];

export function rejected(why: string): Hazard {
  return hazard('BLOCKING', 'IMPORT_WOULD_FAIL', `The broker would reject this: ${why}. Correct the file.`);
}

export function pluginHazards(name: string, { plugins }: Target): Hazard[] {
  if (plugins === null || plugins.some((plugin) => plugin.startsWith('rabbitmq_') && plugin.includes(name))) return [];
  return [hazard('BLOCKING', 'PLUGIN_MISSING', `The plugin rabbitmq_${name} is not running. Enable it first.`)];
}

/** Policy keys have no prefix, and a queue's arguments have `x-`. */
export function wholeNumberHazards(table: Fields, prefix: '' | 'x-'): Hazard[] {
  return WHOLE_NUMBER_KEYS.map((key) => prefix + key)
    .filter((key) => key in table && !isInteger(table[key]))
    .map((key) => rejected(`"${key}" must be a whole number, with no quotes or decimal point`));
}

/** An operator policy is a parameter whose value is the policy. */
function policyOf({ section, fields }: Entry): Fields | null {
  if (section === 'policies') return fields;
  return section === 'operator_policies' ? fieldsOf(fields.value) : null;
}

/** Null if there is nothing to drop. An empty policy is rejected too, so `entry` is null when no key is left. */
export function withoutMirroring(entry: Entry, target: Target): { entry: Entry | null } | null {
  const policy = policyOf(entry);
  const pairs = Object.entries(fieldsOf(policy?.definition));
  const kept = pairs.filter(([key]) => !key.startsWith('ha-'));
  if (kept.length === pairs.length || !isAtLeast(target, '4')) return null;
  if (kept.length === 0) return { entry: null };
  const edited = { ...policy, definition: Object.fromEntries(kept) };
  return { entry: { ...entry, fields: entry.section === 'policies' ? edited : { ...entry.fields, value: edited } } };
}

function keyHazards(key: string, isOperator: boolean, target: Target): Hazard[] {
  const since = FIRST_VERSION_OF_KEY.get(key) ?? (isOperator && !WHOLE_NUMBER_KEYS.includes(key) ? '3.11' : '3');
  if (!isAtLeast(target, since)) return [rejected(`this version does not take the key ${JSON.stringify(key)} here`)];
  if (FEDERATION_KEYS.includes(key)) return pluginHazards('federation', target);
  if (KNOWN_KEYS.includes(key) || key.startsWith('ha-')) return [];
  const message = `Tapline does not know the policy key ${JSON.stringify(key)}. If the broker does not either, the import stops before any queue is made. Check its spelling.`;
  return [hazard('HARMFUL', 'UNKNOWN_POLICY_KEY', message)];
}

export function policyHazards(entry: Entry, target: Target): Hazard[] {
  const policy = policyOf(entry);
  if (!policy) return [];
  const definition = fieldsOf(policy.definition);
  const keys = Object.keys(definition);
  const hazards = keys.flatMap((key) => keyHazards(key, entry.section === 'operator_policies', target));
  if (keys.length === 0) hazards.push(rejected('a policy needs a "definition" with at least one key'));
  if (typeof policy.pattern !== 'string') hazards.push(rejected('a policy needs a "pattern"'));
  if (entry.section === 'operator_policies' && policy.priority === undefined)
    hazards.push(rejected('an operator policy needs a "priority"'));
  if (!isInteger(policy.priority ?? 0)) hazards.push(rejected('"priority" must be a whole number'));
  const appliesTo = ['all', 'queues', 'exchanges', ...(isAtLeast(target, '3.12') ? QUEUE_TYPE_TARGETS : [])];
  if (!appliesTo.includes(String(policy['apply-to'] ?? 'all'))) {
    hazards.push(rejected(`on this version "apply-to" must be one of ${appliesTo.join(', ')}`));
  }
  return [...hazards, ...wholeNumberHazards(definition, '')];
}
