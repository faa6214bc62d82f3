import { Failure } from '../../../model/failure.ts';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { invalid } from '../../../model/input.ts';
import type { BulkAction } from '../../../port/queues.ts';
import { isInternal } from '../address-names.ts';
import type { QueueItem } from '../inventory/model.ts';
import { listQueues } from '../inventory/queues.ts';
import { READ_AS_EMPTY } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { crowdingHazards, displacementIn, fullnessOf, lossHazards, whyClosed } from '../sending/capacity.ts';
import type { Chosen } from './choose.ts';

/** Where the messages of a retry or a move go: each to one queue. */
export interface Routes {
  /** Undefined for a message that has nowhere to go. */
  targetOf(message: Chosen): QueueItem | undefined;
  /** `bounded` are the addresses that lose a message once `isPaging` says that they are full. */
  examine(targets: readonly QueueItem[]): Promise<{ hazards: Hazard[]; bounded: string[] }>;
}

function closedHazards(queue: QueueItem): Hazard[] {
  const why = whyClosed(queue);
  const message = `Queue ${JSON.stringify(queue.name)} ${why}, so the messages would be lost.`;
  return why ? [hazard('BLOCKING', 'TARGET_MAY_DROP', message)] : [];
}

function transienceHazards({ name, durable, temporary }: QueueItem): Hazard[] {
  const message = `Queue ${JSON.stringify(name)} is temporary or not durable, so the messages end with it.`;
  return durable && !temporary ? [] : [hazard('HARMFUL', 'TARGET_MAY_DROP', message)];
}

function moveTarget(source: QueueItem, name: string, target: QueueItem | undefined): QueueItem {
  if (name === source.name) throw invalid('to', 'is the queue that the messages are in');
  if (!target) throw new Failure('NOT_FOUND', `This node has no queue ${JSON.stringify(name)}.`, { field: 'to' });
  if (!isClients(target)) throw invalid('to', "is Tapline's or the broker's own queue");
  if (READ_AS_EMPTY.test(name)) throw invalid('to', 'cannot be passed to the broker');
  return target;
}

export function isClients({ name, address, internal }: QueueItem): boolean {
  return !internal && !isInternal(name) && !isInternal(address);
}

export async function routesOf(
  node: ArtemisNode,
  source: QueueItem,
  action: Exclude<BulkAction, { kind: 'purge' }>,
): Promise<Routes> {
  const all = await listQueues(node, action.kind === 'move' ? action.to : undefined);
  const named = new Map(all.map((queue) => [queue.name, queue]));
  const moveTo = action.kind === 'move' && moveTarget(source, action.to, named.get(action.to));
  return {
    targetOf({ origin }) {
      if (moveTo) return moveTo;
      // A diverted message names its divert here, which is no queue.
      const queue = named.get(origin?.queue ?? '');
      return queue && queue.address === origin?.address && isClients(queue) ? queue : undefined;
    },
    async examine(targets) {
      const addresses = [...new Set(targets.map(({ address }) => address))];
      const fullness = await Promise.all(addresses.map((address) => fullnessOf(node, address)));
      const ofQueues = targets.flatMap((queue) => [
        ...closedHazards(queue),
        ...displacementIn(queue),
        ...transienceHazards(queue),
      ]);
      return {
        hazards: [...ofQueues, ...fullness.flatMap((each) => [...lossHazards(each, 'move'), ...crowdingHazards(each)])],
        bounded: fullness.filter(({ policy }) => policy === 'DROP' || policy === 'FAIL').map(({ address }) => address),
      };
    },
  };
}
