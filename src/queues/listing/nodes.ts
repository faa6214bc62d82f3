import { Failure } from '../../model/failure.ts';
import type { Maybe } from '../../model/input.ts';
import type { Broker } from '../../port/broker.ts';
import { activeNodes, type Fleet, type Inspection } from '../../port/fleet.ts';
import type { NodeView } from '../../port/health.ts';

export interface NodeAnswer<Value> {
  node: string;
  value: Value;
}

export const quoted = (names: readonly string[]): string => names.map((name) => JSON.stringify(name)).join(', ');

/** The answers of the nodes that give one. Rejects if none does. */
export async function askEach<Value>(
  nodes: readonly string[],
  ask: (node: string) => Promise<Value>,
): Promise<NodeAnswer<Value>[]> {
  const results = await Promise.allSettled(nodes.map(async (node) => ({ node, value: await ask(node) })));
  const answers = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  for (const result of results) {
    const isFatal = result.status === 'rejected' && (answers.length === 0 || !(result.reason instanceof Failure));
    if (isFatal) throw result.reason;
  }
  return answers;
}

/** It did not answer, and no active node stands for it, as the other of a pair does, or any of a cluster with one state. */
export function isUnread({ active, identity }: NodeView, { nodes }: Inspection): boolean {
  return active === null && !nodes.some((other) => other.active && other.identity === identity);
}

/** The node that was asked for, or else every active one. `isAll` is false if another may be active. */
export async function nodesToAsk(
  fleet: Fleet,
  broker: Broker,
  given: Maybe<string>,
): Promise<{ nodes: string[]; isAll: boolean }> {
  const inspection = await fleet.inspect(broker);
  const active = activeNodes(broker, inspection);
  if (typeof given !== 'string') {
    return { nodes: active, isAll: !inspection.nodes.some((node) => isUnread(node, inspection)) };
  }
  if (active.includes(given)) return { nodes: [given], isAll: true };
  const code = broker.nodeNames.includes(given) ? 'BROKER_UNREACHABLE' : 'NOT_FOUND';
  throw new Failure(code, `No active node is named ${quoted([given])}. Active: ${quoted(active)}.`, { field: 'node' });
}
