import { checkName, invalid, type Maybe } from '../../../model/input.ts';
import type { InstallRequest, RoutingInput } from '../../../reconcile/changes/input.ts';
import type { RoutingType } from '../inventory/model.ts';
import {
  ADDRESS_DEFAULTS,
  BRIDGE_DEFAULTS,
  type BridgeDefinition,
  type OwnedAddress,
  type OwnedBridge,
  type OwnedQueue,
  type QueueDefinition,
  queueDefaults,
  type Topology,
} from './model.ts';

type Given<Definition> = { [Key in keyof Definition]?: Maybe<Definition[Key]> };
type Input<Definition> = RoutingInput & Given<Definition> & { name: string; adopt?: Maybe<boolean> };

const MAX_CONNECTORS = 100;

function withDefaults<Definition extends object>(defaults: Definition, given: Given<Definition>): Definition {
  const definition = { ...defaults };
  for (const key in definition) definition[key] = given[key] ?? definition[key];
  return definition;
}

function checkLeast(field: string, value: number | null, least: number): void {
  if (value !== null && value < least) throw invalid(field, `must be at least ${least}`);
}

function request<Kept extends Topology>(
  kind: Kept['kind'],
  input: Input<object>,
  definition: Omit<Kept['spec'], 'onDrift'>,
): InstallRequest<Kept> {
  checkName('name', input.name);
  const spec = { ...definition, onDrift: input.onDrift ?? 'REPORT' } as Kept['spec'];
  return { wanted: { kind, name: input.name, spec }, input, isAdopting: input.adopt ?? false };
}

export function addressRequest(input: Input<{ routingTypes: RoutingType[] }>): InstallRequest<OwnedAddress> {
  const routingTypes = [...new Set(input.routingTypes ?? ADDRESS_DEFAULTS.routingTypes)].sort();
  if (routingTypes.length === 0) throw invalid('routingTypes', 'must have ANYCAST, MULTICAST or both');
  return request<OwnedAddress>('ADDRESS', input, { routingTypes });
}

export function queueRequest(input: Input<QueueDefinition>): InstallRequest<OwnedQueue> {
  const queue = withDefaults(queueDefaults(input.name), { ...input, filter: input.filter?.trim() || null });
  checkLeast('maxConsumers', queue.maxConsumers, 0);
  checkLeast('ringSize', queue.ringSize, 1);
  return request<OwnedQueue>('ARTEMIS_QUEUE', input, queue);
}

export function bridgeRequest(
  input: Input<BridgeDefinition> & Pick<BridgeDefinition, 'queue' | 'staticConnectors'>,
): InstallRequest<OwnedBridge> {
  const { queue, staticConnectors } = input;
  const maxRetryInterval = Math.max(BRIDGE_DEFAULTS.maxRetryInterval, input.retryInterval ?? 0);
  const bridge = withDefaults<BridgeDefinition>(
    { queue, staticConnectors, ...BRIDGE_DEFAULTS, maxRetryInterval },
    { ...input, filter: input.filter?.trim() || null },
  );
  if (staticConnectors.length === 0 || staticConnectors.length > MAX_CONNECTORS)
    throw invalid('staticConnectors', `must have 1 to ${MAX_CONNECTORS} names`);
  if (bridge.passwordEnv !== null && bridge.user === null) throw invalid('user', 'must be given with `passwordEnv`');
  if (bridge.retryInterval < 1) throw invalid('retryInterval', 'must be at least 1ms');
  if (bridge.maxRetryInterval < bridge.retryInterval)
    throw invalid('maxRetryInterval', 'must not be less than `retryInterval`');
  checkLeast('retryIntervalMultiplier', bridge.retryIntervalMultiplier, 1);
  checkLeast('reconnectAttempts', bridge.reconnectAttempts, -1);
  return request<OwnedBridge>('BRIDGE', input, bridge);
}
