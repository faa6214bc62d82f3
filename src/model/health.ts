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
  /** The broker's own id for the node. Both halves of a failover pair share it. */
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

export function overallHealth(nodes: readonly NodeView[]): Health {
  const troubled = nodes.filter(({ health }) => health.state !== 'UP');
  const detail = troubled.map(({ name, health }) => `Node ${name}: ${health.detail}`).join(' ') || null;
  if (nodes.some(({ active }) => active)) return { state: detail ? 'DEGRADED' : 'UP', detail };
  if (troubled.some(({ health }) => health.state === 'UNAUTHORIZED')) return { state: 'UNAUTHORIZED', detail };
  if (nodes.every(({ health }) => health.state === 'UNKNOWN')) return { state: 'UNKNOWN', detail };
  return { state: 'DOWN', detail: detail ?? 'No node is active.' };
}
