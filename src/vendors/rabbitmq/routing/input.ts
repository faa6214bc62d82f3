import { checkText, invalid, type Maybe } from '../../../model/input.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import type { Guards, InstallRequest, RoutingInput } from '../../../reconcile/changes/input.ts';
import type { RoutingName } from '../../../reconcile/changes/routings.ts';
import type { OwnedExchangeBinding, OwnedPolicy } from './model.ts';
import { bindingName, type ExchangeBindingDefinition, type PolicyTarget, policyName } from './model.ts';

interface InVhost extends Guards {
  broker: string;
  vhost?: Maybe<string>;
}

export interface PolicyNamed extends InVhost {
  name: string;
}

export interface BindingNamed extends InVhost {
  source: string;
  destination: string;
  routingKey?: Maybe<string>;
  arguments?: unknown;
}

interface Adoptable extends RoutingInput {
  adopt?: Maybe<boolean>;
}

export interface InstallPolicyInput extends PolicyNamed, Adoptable {
  pattern: string;
  applyTo?: Maybe<PolicyTarget>;
  priority?: Maybe<number>;
  definition?: unknown;
}

/** AMQP's limit for a name or key. */
const MAX_NAME_BYTES = 255;
const MAX_TEXT_LENGTH = 16_384;

function checkedKey(field: string, text: string): string {
  checkText(field, text);
  if (Buffer.byteLength(text) > MAX_NAME_BYTES) throw invalid(field, `must have at most ${MAX_NAME_BYTES} bytes`);
  return text;
}

function checkedName(field: string, name: string): string {
  if (name === '') throw invalid(field, 'must not be empty');
  if (name.startsWith(RESERVED_PREFIX))
    throw invalid(field, `must not start with "${RESERVED_PREFIX}", which is Tapline's own`);
  return checkedKey(field, name);
}

/** Only what the broker gives back just as it took it. */
function tableFrom(field: string, given: unknown): Record<string, unknown> {
  if (typeof given !== 'object' || given === null || Array.isArray(given)) throw invalid(field, 'must be an object');
  for (const [key, value] of Object.entries(given)) {
    checkText(field, key);
    for (const each of [value].flat()) {
      if (typeof each === 'string') checkText(field, each);
      else if (typeof each !== 'boolean' && !(typeof each === 'number' && Math.abs(each) <= Number.MAX_SAFE_INTEGER)) {
        throw invalid(field, 'may hold only text, booleans, numbers up to 2^53, and lists of those');
      }
    }
  }
  const json = JSON.stringify(given);
  if (json.length > MAX_TEXT_LENGTH) throw invalid(field, `must have at most ${MAX_TEXT_LENGTH} characters`);
  return JSON.parse(json);
}

function bindingFrom(input: BindingNamed): ExchangeBindingDefinition {
  return {
    vhost: checkedName('vhost', input.vhost ?? '/'),
    source: checkedName('source', input.source),
    destination: checkedName('destination', input.destination),
    routingKey: checkedKey('routingKey', input.routingKey ?? ''),
    arguments: tableFrom('arguments', input.arguments ?? {}),
  };
}

export function bindingNamed(input: BindingNamed): RoutingName {
  return { ...input, kind: 'EXCHANGE_BINDING', name: bindingName(bindingFrom(input)) };
}

export function policyNamed(input: PolicyNamed): RoutingName {
  return { ...input, kind: 'POLICY', name: policyName(input.vhost ?? '/', input.name) };
}

export function bindingRequest(input: BindingNamed & Adoptable): InstallRequest<OwnedExchangeBinding> {
  const spec = { ...bindingFrom(input), onDrift: input.onDrift ?? 'REPORT' };
  return {
    wanted: { kind: 'EXCHANGE_BINDING', name: bindingName(spec), spec },
    input,
    isAdopting: input.adopt ?? false,
  };
}

export function policyRequest(input: InstallPolicyInput): InstallRequest<OwnedPolicy> {
  checkText('pattern', input.pattern);
  if (input.pattern.length > MAX_TEXT_LENGTH)
    throw invalid('pattern', `must have at most ${MAX_TEXT_LENGTH} characters`);
  const spec: OwnedPolicy['spec'] = {
    vhost: checkedName('vhost', input.vhost ?? '/'),
    policy: checkedName('name', input.name),
    pattern: input.pattern,
    applyTo: input.applyTo ?? 'ALL',
    priority: input.priority ?? 0,
    definition: tableFrom('definition', input.definition),
    onDrift: input.onDrift ?? 'REPORT',
  };
  if (Object.keys(spec.definition).length === 0) throw invalid('definition', 'must have at least one key');
  return {
    wanted: { kind: 'POLICY', name: policyName(spec.vhost, spec.policy), spec },
    input,
    isAdopting: input.adopt ?? false,
  };
}
