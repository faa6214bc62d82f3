import { Failure } from '../../../model/failure.ts';
import { invalid } from '../../../model/input.ts';
import type { BulkAction } from '../../../port/queues.ts';
import type { QueueItem } from '../inventory/model.ts';
import { listQueues } from '../inventory/queues.ts';
import { READ_AS_EMPTY } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import type { Chosen } from './choose.ts';
import { isClients } from './targets.ts';

/** Where a message of a retry or a move goes. Undefined if it has nowhere to go. */
export type Route = (message: Chosen) => QueueItem | undefined;

function moveTarget(source: QueueItem, name: string, target: QueueItem | undefined): QueueItem {
  if (name === source.name) throw invalid('to', 'is the queue that the messages are in');
  if (!target) throw new Failure('NOT_FOUND', `This node has no queue ${JSON.stringify(name)}.`, { field: 'to' });
  if (!isClients(target)) throw invalid('to', "is Tapline's or the broker's own queue");
  if (READ_AS_EMPTY.test(name)) throw invalid('to', 'cannot be passed to the broker');
  return target;
}

export async function routeOf(
  node: ArtemisNode,
  source: QueueItem,
  action: Exclude<BulkAction, { kind: 'purge' }>,
): Promise<Route> {
  const all = await listQueues(node, action.kind === 'move' ? action.to : undefined);
  const named = new Map(all.map((queue) => [queue.name, queue]));
  const moveTo = action.kind === 'move' && moveTarget(source, action.to, named.get(action.to));
  return ({ origin }) => {
    if (moveTo) return moveTo;
    // A diverted message names its divert here, which is no queue.
    const queue = named.get(origin?.queue ?? '');
    return queue && queue.address === (origin?.address ?? queue.address) && isClients(queue) ? queue : undefined;
  };
}
