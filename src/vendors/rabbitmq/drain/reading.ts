import { Failure } from '../../../model/failure.ts';
import type { Tap } from '../../../model/resource.ts';
import type { Exchange } from '../exchange.ts';
import type { Management } from '../management.ts';
import type { TapParts } from '../taps/apply.ts';
import type { Route } from '../taps/bindings.ts';
import { BIRTH_ARGUMENT, listTapQueues, type TapQueue, tapPrefix } from '../taps/queues.ts';
import { distinctRoutes, routesFor } from '../taps/routes.ts';
import { alternateOf, readSource } from '../taps/source.ts';
import { rabbitSource } from '../taps/spec.ts';
import { isTraced, readTracing } from '../taps/tracing.ts';
import { type WitnessReading, witnessBindings } from '../taps/witness.ts';
import type { Level, Receiver } from './receiver.ts';

/** One run of the server that holds the queue. */
export interface ServerRun {
  process: string;
  uptimeMs: number;
  readAt: number;
}

export interface Reading extends Level, WitnessReading {
  startedAt: number;
  endedAt: number;
  birth: string;
  hasStatistics: boolean;
  /**
   * How many copies the queue was given; null without statistics. It is never too high. It lags, and misses what
   * arrives by dead-lettering, and on 3.10 a short-lived publisher.
   */
  published: number | null;
  /** How many others took with `basic.get`, which an exclusive consumer does not prevent. */
  fetched: number;
  /** The queue held as many copies as it may when this drain attached. */
  wasFull: boolean;
  /** After so long a drop can have left no trace: a policy's age limit holds for the witness too. */
  traceMs: number;
  /** Null while the server has no statistics of itself yet; hidden if they are off, or not shown to this user. */
  life: ServerRun | 'hidden' | null;
  /** The source, if it has an alternate exchange. */
  withAlternate: Exchange | null;
  /** The tap reads the firehose, and that is or may be off on some node. */
  isUntraced: boolean;
  /** Tapline switches it on again for this tap. */
  keepsTracing: boolean;
  /** Each time that a gateway switches it on, a new one appears here. */
  tracingBirths: string[];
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

export type ReadingParts = TapParts & { hasStatistics: boolean };

/** Its queues of copies that can be read. */
export async function queuesOf({ management, installationId }: TapParts, tap: Tap): Promise<TapQueue[]> {
  const queues = await listTapQueues(management, installationId, rabbitSource(tap.spec).vhost);
  return queues.filter(({ tapId, isDown, isWitness }) => tapId === tap.id && !isDown && !isWitness);
}

export async function lifeOf(management: Management, node: string | undefined): Promise<Reading['life']> {
  if (!node) return null;
  try {
    const row = await management.get<{ os_pid?: string; uptime?: number }>(['nodes', node], {
      columns: 'os_pid,uptime',
    });
    return row?.uptime ? { process: `${node} ${row.os_pid}`, uptimeMs: row.uptime, readAt: Date.now() } : null;
  } catch (error) {
    if (error instanceof Failure && error.code === 'BROKER_UNAUTHORIZED') return 'hidden';
    throw error;
  }
}

/** The level is read after the lagging counter, so that it accounts for all that has seen; and the witness after both. */
export async function takeReading(parts: ReadingParts, tap: Tap, receiver: Receiver): Promise<Reading> {
  const { management, installationId, hasStatistics } = parts;
  const { queue, witness } = receiver;
  const startedAt = Date.now();
  const source = rabbitSource(tap.spec);
  const [details, view, tracing, witnesses] = await Promise.all([
    management.get<QueueDetails>(['queues', queue.vhost, queue.name]),
    readSource(management, source),
    readTracing(parts, source),
    witnessBindings({ ...parts, vhost: queue.vhost, tapId: tap.id }),
  ]);
  if (!details || `${details.arguments?.[BIRTH_ARGUMENT] ?? queue.name}` !== queue.birth)
    throw new Failure('BROKER_UNREACHABLE', "The tap's queue was deleted.");
  const ours = view.taps.filter(({ destination }) => destination.startsWith(tapPrefix(installationId, tap.id)));
  const isFed = ours.some(({ destination }) => destination === queue.name);
  const [life, queues, alternate] = await Promise.all([
    hasStatistics ? lifeOf(management, details.node) : ('hidden' as const),
    isFed ? [] : queuesOf(parts, tap),
    alternateOf(management, source.vhost, view.exchange),
  ]);
  const successors = queues.filter(({ number }) => number > queue.number);
  for (const { name, settings } of successors) if (settings.auto_delete) await witness.renew(name);
  const level = await receiver.level();
  const witnessed = await witness.look(witnesses.at(-1));

  const { message_stats: stats, arguments: own, effective_policy_definition: policy } = details;
  const { wanted, unfollowed } = routesFor(tap, view);
  const isDefault = source.exchange === '';
  // The statistics count nothing that comes from the firehose, so no gap need wait for its number.
  const isCounted = hasStatistics && tracing === null;
  const limit = (value: unknown): number => Number(value ?? Number.POSITIVE_INFINITY);
  return {
    ...level,
    ...witnessed,
    startedAt,
    endedAt: Date.now(),
    birth: queue.birth,
    hasStatistics: isCounted,
    published: isCounted ? (stats?.publish ?? (details.messages === undefined ? null : 0)) : null,
    fetched: (stats?.get ?? 0) + (stats?.get_no_ack ?? 0),
    wasFull: receiver.found >= Math.min(limit(own?.['x-max-length']), limit(policy?.['max-length'])),
    traceMs: Math.min(limit(policy?.['message-ttl']), limit(witnessed.witness ? null : own?.['x-message-ttl'])),
    life,
    withAlternate: alternate && !isDefault ? view.exchange : null,
    isUntraced: tracing !== null && !isTraced(tracing),
    keepsTracing: isDefault,
    tracingBirths: tracing?.markers.map(({ birth }) => birth) ?? [],
    type: view.exchange?.type ?? null,
    bindingKeys: source.bindingKeys,
    wanted: tap.acceptedHazards.includes('UNFOLLOWED_BINDING') ? wanted : [...wanted, ...unfollowed],
    bound: distinctRoutes(ours.map(({ route }) => route)),
    successors,
  };
}
