import { Failure } from '../../../model/failure.ts';
import type { Tap } from '../../../model/resource.ts';
import { type Bounds, rabbitSource } from '../../../model/tap.ts';
import type { Route } from '../../../model/tap-bindings.ts';
import type { Management } from '../management.ts';
import type { Inbox, Level } from './inbox.ts';
import { BIRTH_ARGUMENT, listTapQueues, queueName, type TapQueue } from './queues.ts';
import { distinctRoutes, routesFor } from './routes.ts';
import { readSource } from './source.ts';

/** One run of the server that holds the queue. */
export interface Life {
  process: string;
  uptimeMs: number;
  readAt: number;
}

export interface Reading extends Level {
  startedAt: number;
  endedAt: number;
  birth: string;
  /** How many copies the queue was given. It lags, and misses some, but is never too high. Null without statistics. */
  published: number | null;
  /** How many others took with `basic.get`, which an exclusive consumer does not prevent. */
  fetched: number;
  /** The queue's own, or a policy's where that is lower. */
  bounds: Bounds;
  /** Null while the server has no statistics of itself. */
  life: Life | 'forbidden' | null;
  type: string | null;
  bindingKeys: string[] | null;
  wanted: Route[];
  /** On any of the tap's queues. */
  bound: Route[];
  /** The queues that took over, once this one is no longer fed. */
  successors: TapQueue[];
}

interface QueueDetails {
  node?: string;
  messages?: number;
  arguments?: Record<string, unknown>;
  effective_policy_definition?: Record<string, unknown>;
  message_stats?: { publish?: number; get?: number; get_no_ack?: number };
}

export interface ReadingParts {
  management: Management;
  installationId: string;
  inbox: Inbox;
}

/** Those that can be read. */
export async function queuesOf(management: Management, installationId: string, tap: Tap): Promise<TapQueue[]> {
  const queues = await listTapQueues(management, installationId, rabbitSource(tap.spec).vhost);
  return queues.filter(({ tapId, isDown }) => tapId === tap.id && !isDown);
}

export async function lifeOf(management: Management, node: string | undefined): Promise<Reading['life']> {
  if (!node) return null;
  try {
    const row = await management.get<{ os_pid?: string; uptime?: number }>(['nodes', node], {
      columns: 'os_pid,uptime',
    });
    return row?.uptime ? { process: `${node} ${row.os_pid}`, uptimeMs: row.uptime, readAt: Date.now() } : null;
  } catch (error) {
    if (error instanceof Failure && error.code === 'BROKER_UNAUTHORIZED') return 'forbidden';
    throw error;
  }
}

function boundsOf(details: QueueDetails): Bounds {
  const lowest = (key: string): number =>
    Math.min(
      Number(details.arguments?.[`x-${key}`] ?? Number.POSITIVE_INFINITY),
      Number(details.effective_policy_definition?.[key] ?? Number.POSITIVE_INFINITY),
    );
  return { maxMessages: lowest('max-length'), maxBytes: lowest('max-length-bytes'), maxAgeMs: lowest('message-ttl') };
}

/** The level is read last, so that it accounts for all that the lagging counter has seen. */
export async function takeReading(parts: ReadingParts, tap: Tap, queue: TapQueue): Promise<Reading> {
  const { management, installationId, inbox } = parts;
  const startedAt = Date.now();
  const source = rabbitSource(tap.spec);
  const [details, view] = await Promise.all([
    management.get<QueueDetails>(['queues', queue.vhost, queue.name]),
    readSource(management, source),
  ]);
  if (!details || `${details.arguments?.[BIRTH_ARGUMENT] ?? queue.name}` !== queue.birth)
    throw new Failure('BROKER_UNREACHABLE', "The tap's queue was deleted.");
  const prefix = queueName(installationId, tap.id, 0).slice(0, -1);
  const ours = view.taps.filter(({ destination }) => destination.startsWith(prefix));
  const isFed = ours.some(({ destination }) => destination === queue.name);
  const [life, queues] = await Promise.all([
    lifeOf(management, details.node),
    isFed ? [] : queuesOf(management, installationId, tap),
  ]);
  const stats = details.message_stats;
  return {
    ...(await inbox.level(queue)),
    startedAt,
    endedAt: Date.now(),
    birth: queue.birth,
    published: stats?.publish ?? (details.messages === undefined ? null : 0),
    fetched: (stats?.get ?? 0) + (stats?.get_no_ack ?? 0),
    bounds: boundsOf(details),
    life,
    type: view.exchange?.type ?? null,
    bindingKeys: source.bindingKeys,
    wanted: routesFor(tap, view).wanted,
    bound: distinctRoutes(ours.map(({ route }) => route)),
    successors: queues.filter(({ number }) => number > queue.number),
  };
}
