import { Failure } from '../../../model/failure.ts';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { invalid } from '../../../model/input.ts';
import type { CaptureOptions } from '../../../port/drain.ts';
import type { BrowseWindow, QueueHandle, QueuesFacet } from '../../../port/queues.ts';
import type { QueueItem } from '../inventory/model.ts';
import type { ArtemisNode } from '../node.ts';
import { fullnessOf } from '../sending/capacity.ts';
import { Browser, checkedFilter } from './browser.ts';
import { prepareBulk } from './bulk.ts';
import { queueLevels } from './levels.ts';
import { readQueue } from './read.ts';
import { canBeTarget, findQueue, isClients, targetHazards, targetsNamed } from './targets.ts';
import { fetchable, fetchWhole, type Wholes, wholeOr } from './whole.ts';

/** A user who may not browse over AMQP still gets what management shows. */
function noneIfRefused(error: unknown): Wholes {
  if (error instanceof Failure && error.code === 'BROKER_UNAUTHORIZED') return new Map();
  throw error;
}

async function browse(
  place: Parameters<typeof fetchWhole>[0],
  { filter, offset, size }: BrowseWindow,
): ReturnType<QueueHandle['browse']> {
  const listed = await new Browser(place.node, place.queue, checkedFilter(filter)).read(offset, size + 1);
  const messages = [];
  for (const some of fetchable(listed.slice(0, size), place.maxBodyBytes)) {
    const wholes = await fetchWhole(place, some).catch(noneIfRefused);
    messages.push(...some.map((each) => wholeOr(each, wholes)));
  }
  return { messages, hasMore: listed.length > size };
}

async function pagingHazards(node: ArtemisNode, { address }: QueueItem): Promise<Hazard[]> {
  if (!(await fullnessOf(node, address)).hasPages) return [];
  const message = `Address ${JSON.stringify(address)} is paging. The broker reads pages only while few messages are in memory, so the job may not get past those that stay. Acting on a CORE message may make it read all before that one into memory. It is safer to move or discard all, from the head.`;
  return [hazard('HARMFUL', 'PAGED_QUEUE', message)];
}

export function artemisQueues(named: (node: string) => ArtemisNode, { maxBodyBytes }: CaptureOptions): QueuesFacet {
  return {
    browsesFreely: true,
    spansNodes: false,
    levels: (node) => queueLevels(named(node)),
    vhostOf(given) {
      if (given !== null) throw invalid('vhost', 'is for RabbitMQ; Artemis has none');
      return null;
    },
    async open(nodeName, _vhost, name) {
      const node = named(nodeName);
      const queue = await findQueue(node, name);
      if (!queue) return null;
      const clients = (): QueueItem => {
        if (!isClients(queue)) throw invalid('queue', "is Tapline's or the broker's own");
        return queue;
      };
      return {
        vhost: null,
        placeName: queue.address,
        browseHazards: async () => [],
        browse: async (window) => browse({ node, queue: clients(), maxBodyBytes }, window),
        survey: async () => ({ count: Number(clients().counters.messageCount), hazards: [] }),
        read: (reading) => readQueue(node, clients(), reading),
        async findTarget(wanted) {
          const target = await findQueue(node, wanted);
          return target && canBeTarget(target) ? target.address : null;
        },
        workHazards: async ({ targets, isRetry, isMended }) => [
          ...targetHazards(await targetsNamed(node, targets), isRetry, isMended),
          ...(await pagingHazards(node, queue)),
        ],
        prepare: async (action, selection) => prepareBulk(node, clients(), action, selection),
      };
    },
  };
}
