import { checkText, invalid, type Maybe } from '../../../model/input.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import type { Guards, InstallRequest, RoutingInput } from '../../../reconcile/changes/input.ts';
import type { RoutingName } from '../../../reconcile/changes/routings.ts';
import type { OwnedBinding, OwnedEnd, OwnedExchange, OwnedPolicy, OwnedQueue, QueueType } from './model.ts';
import { type BindingDefinition, bindingName, nameInVhost, type PolicyTarget } from './model.ts';

interface InVhost extends Guards {
  broker: string;
  vhost?: Maybe<string>;
}

export interface Named extends InVhost {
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

export interface InstallPolicyInput extends Named, Adoptable {
  pattern: string;
  applyTo?: Maybe<PolicyTarget>;
  priority?: Maybe<number>;
  definition?: unknown;
}

interface InstallEndInput<Type> extends Named, Adoptable {
  type?: Maybe<Type>;
  durable?: Maybe<boolean>;
  autoDelete?: Maybe<boolean>;
  arguments?: unknown;
}

/** AMQP's limit for a name or key. */
const MAX_NAME_BYTES = 255;
const MAX_TEXT_LENGTH = 16_384;
export const BROKER_PREFIX = 'amq.';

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

function bindingFrom(input: BindingNamed): BindingDefinition {
  return {
    vhost: checkedName('vhost', input.vhost ?? '/'),
    source: checkedName('source', input.source),
    destination: checkedName('destination', input.destination),
    routingKey: checkedKey('routingKey', input.routingKey ?? ''),
    arguments: tableFrom('arguments', input.arguments ?? {}),
  };
}

export function bindingNamed(kind: OwnedBinding['kind'], input: BindingNamed): RoutingName {
  return { ...input, kind, name: bindingName(bindingFrom(input)) };
}

export function namedInVhost(kind: (OwnedPolicy | OwnedEnd)['kind'], input: Named): RoutingName {
  return { ...input, kind, name: nameInVhost(input.vhost ?? '/', input.name) };
}

export function bindingRequest(
  kind: OwnedBinding['kind'],
  input: BindingNamed & Adoptable,
): InstallRequest<OwnedBinding> {
  const spec = { ...bindingFrom(input), onDrift: input.onDrift ?? 'REPORT' };
  return { wanted: { kind, name: bindingName(spec), spec }, input, isAdopting: input.adopt ?? false };
}

function endFrom(input: InstallEndInput<unknown>): Omit<OwnedQueue['spec'], 'type'> {
  if (input.name.startsWith(BROKER_PREFIX))
    throw invalid('name', `must not start with "${BROKER_PREFIX}", which is the broker's own`);
  return {
    vhost: checkedName('vhost', input.vhost ?? '/'),
    name: checkedName('name', input.name),
    durable: input.durable ?? true,
    autoDelete: input.autoDelete ?? false,
    arguments: tableFrom('arguments', input.arguments ?? {}),
    onDrift: input.onDrift ?? 'REPORT',
  };
}

export function exchangeRequest(
  input: InstallEndInput<string> & { internal?: Maybe<boolean> },
): InstallRequest<OwnedExchange> {
  const spec = {
    ...endFrom(input),
    type: checkedName('type', input.type ?? 'direct'),
    internal: input.internal ?? false,
  };
  if (spec.type !== spec.type.toLowerCase()) throw invalid('type', 'must be in lower case, such as "topic"');
  return {
    wanted: { kind: 'EXCHANGE', name: nameInVhost(spec.vhost, spec.name), spec },
    input,
    isAdopting: input.adopt ?? false,
  };
}

export function queueRequest(input: InstallEndInput<QueueType>): InstallRequest<OwnedQueue> {
  const spec = { ...endFrom(input), type: input.type ?? null };
  if ('x-queue-type' in spec.arguments) throw invalid('arguments', 'must not have "x-queue-type": give `type`');
  if (spec.type && spec.type !== 'CLASSIC' && (!spec.durable || spec.autoDelete))
    throw invalid('type', 'must be CLASSIC for a queue that is auto-delete or not durable');
  return {
    wanted: { kind: 'RABBITMQ_QUEUE', name: nameInVhost(spec.vhost, spec.name), spec },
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
    wanted: { kind: 'POLICY', name: nameInVhost(spec.vhost, spec.policy), spec },
    input,
    isAdopting: input.adopt ?? false,
  };
}
