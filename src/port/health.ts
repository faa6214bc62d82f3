import { Failure, messageOf } from '../model/failure.ts';

export const HEALTH_STATES = {
  UP: 'Every node answers, and at least one is active.',
  DEGRADED: 'It answers, but not everything works; `detail` says what.',
  DOWN: 'It cannot be reached, or has no active node.',
  UNAUTHORIZED: "It refuses Tapline's credentials, Origin or rights.",
  UNKNOWN: 'It has not been read.',
} as const;

export type HealthState = keyof typeof HEALTH_STATES;

export interface Health {
  state: HealthState;
  detail: string | null;
}

/** One node as it answered just now. What it did not tell is null. */
export interface NodeView {
  name: string;
  health: Health;
  active: boolean | null;
  version: string | null;
  /** The broker's own id for the node. Nodes that stand in for each other share it; a silent one has it while its partner is active. */
  identity: string | null;
  persistent: boolean | null;
}

export const CAPABILITIES = {
  TAPS: 'Taps can be installed and removed.',
  CAPTURE: "Messages can be read from taps' buffers.",
} as const;

export interface Capability {
  name: keyof typeof CAPABILITIES;
  /** Null when the broker cannot be asked. */
  available: boolean | null;
  reason: string | null;
}

export function noCapabilities(available: false | null, reason: string | null): Capability[] {
  return (Object.keys(CAPABILITIES) as Capability['name'][]).map((name) => ({ name, available, reason }));
}

export function unreadNode(name: string, health: Health): NodeView {
  return { name, health, active: null, version: null, identity: null, persistent: null };
}

export function isUnauthorized(error: unknown): boolean {
  return error instanceof Failure && error.code === 'BROKER_UNAUTHORIZED';
}

export function failedNode(name: string, error: unknown): NodeView {
  return unreadNode(name, { state: isUnauthorized(error) ? 'UNAUTHORIZED' : 'DOWN', detail: messageOf(error) });
}

/** Two active nodes with one id: a pair whose halves have lost each other, or one server that is listed twice. */
function splitBrains(nodes: readonly NodeView[]): string[] {
  const active = nodes.filter((node) => node.active && node.identity !== null);
  return active.flatMap((node) => {
    const first = active.find(({ identity }) => identity === node.identity) as NodeView;
    if (first === node) return [];
    return `Nodes ${first.name} and ${node.name} are both active under one node id. Either they are a pair with a split brain, or they are one server and the configuration should list it once.`;
  });
}

export function overallHealth(nodes: readonly NodeView[]): Health {
  const troubled = nodes.filter(({ health }) => health.state !== 'UP');
  const troubles = troubled.map(({ name, health }) => `Node ${name}: ${health.detail}`);
  const detail = [...troubles, ...splitBrains(nodes)].join(' ') || null;
  if (nodes.some(({ active }) => active)) return { state: detail ? 'DEGRADED' : 'UP', detail };
  if (troubled.some(({ health }) => health.state === 'UNAUTHORIZED')) return { state: 'UNAUTHORIZED', detail };
  if (nodes.every(({ health }) => health.state === 'UNKNOWN')) return { state: 'UNKNOWN', detail };
  return { state: 'DOWN', detail: detail ?? 'No node is active.' };
}
