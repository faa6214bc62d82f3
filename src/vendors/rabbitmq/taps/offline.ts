import { type Hazard, hazard } from '../../../model/hazard.ts';
import type { Management } from '../management.ts';
import { listTapQueues, readTapQueue, type TapPlace, type TapQueue } from './queues.ts';

/*
 * A classic queue lives on one node. While that is down the queue is offline: it takes nothing and cannot be read or
 * deleted. 3.10 lists it as down and hides its bindings. 4.2 keeps them and nacks every publisher that they match, and
 * after a crash leaves the queue out of lists, though it can still be asked for by name.
 */

export interface LocatedQueues {
  /** Oldest first. */
  queues: TapQueue[];
  /** The names of those whose node is down. */
  offline: string[];
}

/** Adds to a tap's listed queues those that are only known by name. */
export async function locateQueues(
  place: TapPlace,
  listed: readonly TapQueue[],
  knownNames: readonly string[],
): Promise<LocatedQueues> {
  const { management, installationId, vhost } = place;
  const unlisted = [...new Set(knownNames)].filter((name) => !listed.some((queue) => queue.name === name));
  const found = await Promise.all(unlisted.map((name) => readTapQueue(place, name)));
  // Their counts are statistics, and may be old.
  const hidden = found.flat().map((queue) => ({ ...queue, messages: null }));
  const queues = [...listed, ...hidden].sort((a, b) => a.number - b.number);
  const suspects = [...listed.filter(({ isDown }) => isDown), ...hidden];
  if (suspects.length === 0) return { queues, offline: [] };
  // A queue may have come since the listing; and one on the node that answers is only still being recovered.
  const [again, overview] = await Promise.all([
    listTapQueues(management, installationId, vhost),
    management.get<{ node?: string }>(['overview'], { columns: 'node', disable_stats: 'true' }),
  ]);
  const isUp = (name: string): boolean => again.some((queue) => queue.name === name && !queue.isDown);
  const offline = suspects.filter(({ name, node }) => node !== overview?.node && !isUp(name));
  return { queues, offline: offline.map(({ name }) => name) };
}

export async function clusterHazards(management: Management): Promise<Hazard[]> {
  // The list of nodes needs the monitoring tag, but a vhost names them to any user.
  const vhosts = await management.get<{ cluster_state?: object }[]>(['vhosts'], { disable_stats: 'true' });
  if (!vhosts?.some(({ cluster_state: nodes = {} }) => Object.keys(nodes).length > 1)) return [];
  const message =
    "The broker is a cluster, and the tap's queue lives on one node. When that node goes down, RabbitMQ nacks publishers of the tapped keys, although production's queues take their messages: on 3.10 until the node has gone, and on 4.2 all of them until a running gateway has unbound the queue. Configure several nodes so that it can, and remove the tap before planned maintenance.";
  return [hazard('HARMFUL', 'NACKS_WHEN_NODE_DOWN', message)];
}
