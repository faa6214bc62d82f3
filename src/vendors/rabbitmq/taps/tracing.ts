import { randomUUID } from 'node:crypto';
import { Failure } from '../../../model/failure.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import { within } from '../../../model/waiting.ts';
import type { Step } from '../../../port/broker.ts';
import { defaultQueueType } from '../definitions/compare.ts';
import type { Exchange } from '../exchange.ts';
import type { Management } from '../management.ts';
import { remove, type TapParts } from './apply.ts';
import { BIRTH_ARGUMENT } from './queues.ts';
import { boundExchange, FIREHOSE, type RabbitSource } from './spec.ts';

/*
 * Tracing is a switch for one vhost on one node. It has no owner, and a restart turns it off. So before Tapline switches
 * it on, it declares a marker: an exchange that is bound to nothing. The marker tells every gateway that the switch is
 * ours to turn off. It is made anew each time, which tells every tap that tracing was off.
 */

const PEER_MS = 2000;
const MARKERS = `^${RESERVED_PREFIX.replace('.', '\\.')}\\w+\\.tracing\\.`;

type VhostRow = {
  name: string;
  /** Of the node that answers. */
  tracing?: boolean;
  description?: string;
  tags?: string[];
  cluster_state?: Record<string, string>;
};

export interface Tracing {
  /** For each configured node; null if it is silent. Empty if the vhost does not exist. */
  isOn: ReadonlyMap<string, boolean | null>;
  /** The cluster runs more nodes than have answered. */
  hasUnseen: boolean;
  /** Of every installation. */
  markers: { name: string; birth: string }[];
}

export function markerName(installationId: string, node: string): string {
  return `${RESERVED_PREFIX}${installationId}.tracing.${node}`;
}

export function isTraced({ isOn, hasUnseen }: Tracing): boolean {
  return !hasUnseen && ![...isOn.values()].includes(false);
}

async function vhostOn(node: Management, vhost: string): Promise<VhostRow | undefined> {
  // One vhost by its name is shown only to an administrator.
  return (await node.get<VhostRow[]>(['vhosts'], { disable_stats: 'true' }))?.find(({ name }) => name === vhost);
}

async function tracingIn({ management, nodes }: TapParts, vhost: string): Promise<Tracing> {
  const ask = (node: Management): Promise<VhostRow | undefined> =>
    node === management ? vhostOn(node, vhost) : within(PEER_MS, vhostOn(node, vhost)).catch(() => undefined);
  const rows = await Promise.all([...nodes.values()].map(ask));
  const answers = rows.filter((row) => row !== undefined);
  if (answers.length === 0) return { isOn: new Map(), hasUnseen: false, markers: [] };
  // After the switches, so that one which was just turned on is never seen with its earlier marker.
  const query = { name: MARKERS, use_regex: 'true', page: '1', page_size: '500', disable_stats: 'true' };
  const listed = await management.get<{ items: Exchange[] }>(['exchanges', vhost], query);
  const running = Object.values(answers[0]?.cluster_state ?? {}).filter((state) => state === 'running');
  return {
    isOn: new Map([...nodes.keys()].map((name, index) => [name, rows[index]?.tracing ?? null])),
    hasUnseen: running.length > answers.length,
    markers: (listed?.items ?? []).map((each) => ({ name: each.name, birth: `${each.arguments[BIRTH_ARGUMENT]}` })),
  };
}

/** Null unless the source is read through the firehose. */
export async function readTracing(parts: TapParts, source: RabbitSource): Promise<Tracing | null> {
  return boundExchange(source) === FIREHOSE ? tracingIn(parts, source.vhost) : null;
}

/** The request replaces the vhost's settings too, so it repeats them. */
async function setTracing(node: Management, vhost: string, tracing: boolean): Promise<void> {
  const row = await vhostOn(node, vhost);
  // It would make a vhost that is missing.
  if (!row) return;
  const body = JSON.stringify({
    tracing,
    description: row.description ?? '',
    tags: row.tags?.join(',') ?? '',
    default_queue_type: defaultQueueType(row) ?? undefined,
  });
  await node.call({ method: 'PUT', path: ['vhosts', vhost], body });
}

/** Several taps can take the same step, so it looks again first. */
export function switchTracing(parts: TapParts, { action, object }: Step): Promise<void> {
  const { management, nodes, changes } = parts;
  const { vhost, node } = object.spec as { vhost: string; node: string };
  const [path, target] = [['exchanges', vhost, object.name], nodes.get(node) as Management];
  return changes.oneSwitchAtATime(async () => {
    const tracing = await tracingIn(parts, vhost);
    const isOn = tracing.isOn.get(node);
    // A node that is down comes back with tracing off.
    if (isOn === null && tracing.hasUnseen)
      throw new Failure('BROKER_UNREACHABLE', `Node ${node} does not answer, so its tracing cannot be switched.`);
    if (action === 'remove') {
      if (isOn) await setTracing(target, vhost, false);
      return remove(management, { path });
    }
    if (isOn !== false) return;
    await remove(management, { path });
    const marker = { type: 'fanout', durable: true, internal: true, arguments: { [BIRTH_ARGUMENT]: randomUUID() } };
    await management.call({ method: 'PUT', path, body: JSON.stringify(marker) });
    await setTracing(target, vhost, true);
  });
}
