import type { QueueLevel, QueueLevels } from '../../../port/queue-levels.ts';
import type { QueueItem } from '../inventory/model.ts';
import { listQueues } from '../inventory/queues.ts';
import { read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { isClients } from './targets.ts';

async function headTimes(node: ArtemisNode, queues: readonly QueueItem[]): Promise<(number | null)[]> {
  if (queues.length === 0) return [];
  // `FirstMessageAge` counts from 1970 for a message without a timestamp.
  const { answers } = await node.query((mbeans) =>
    Object.fromEntries(queues.map((queue, index) => [index, read(mbeans.queue(queue), 'FirstMessageTimestamp')])),
  );
  // A queue may have gone since it was listed, which must not cost the others their answer.
  return queues.map((_, index) => (answers[index]?.reply.status === 200 && Number(answers[index].value())) || null);
}

export async function queueLevels(node: ArtemisNode): Promise<QueueLevels> {
  const items = new Map<QueueLevel, QueueItem>();
  for (const queue of (await listQueues(node)).filter(isClients)) {
    const { messageCount, consumerCount } = queue.counters;
    items.set(
      { vhost: null, name: queue.name, messages: Number(messageCount), consumers: Number(consumerCount) },
      queue,
    );
  }
  return {
    queues: [...items.keys()],
    closedVhosts: [],
    headTimes: (some) =>
      headTimes(
        node,
        some.map((level) => items.get(level) as QueueItem),
      ),
  };
}
