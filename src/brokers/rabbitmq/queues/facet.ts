import { Failure } from '../../../model/failure.ts';
import type { BulkAction, PreparedBulk, QueuesFacet, Selection } from '../../../model/queued.ts';
import { overCap, purgeHazards } from '../../cap.ts';
import type { CaptureOptions } from '../../port.ts';
import type { RabbitNode } from '../node.ts';
import { peek, peekHazards, type QueueDetails } from './peek.ts';

function unsupported(field: string, problem: string): Failure {
  return new Failure('UNSUPPORTED', problem, { field });
}

function requireWholePurge({ kind }: BulkAction, { ids, filter, isPartial }: Selection): void {
  if (kind !== 'purge') throw unsupported('broker', `RabbitMQ cannot ${kind} messages. Use a shovel.`);
  const field = ids ? 'messageIds' : filter !== null ? 'filter' : isPartial && 'partial';
  if (field) throw unsupported(field, 'RabbitMQ purges only a whole queue. Pass `all: true` alone.');
}

async function preparePurge(node: RabbitNode, vhost: string, name: string, cap: number): Promise<PreparedBulk> {
  // Over AMQP, since the management API's counts lag.
  const waiting = (): Promise<number> =>
    node.dialer.using(vhost, async ({ channel }) => (await channel.checkQueue(name)).messageCount);
  const count = await waiting();
  return {
    tally: { count: Math.min(count, cap), matched: count, skipped: 0, missingIds: [], targets: [] },
    hazards: [...(count > cap ? [overCap(count, cap, 'Raise it.')] : []), ...purgeHazards(name, count)],
    reaches: [],
    async carryOut(write) {
      let done = 0;
      await write(`purge queue ${JSON.stringify(name)} of vhost ${JSON.stringify(vhost)}`, async () => {
        done = (await node.dialer.using(vhost, ({ channel }) => channel.purgeQueue(name))).messageCount;
      });
      return { done, left: 0, messageCount: BigInt(await waiting()) };
    },
  };
}

export function rabbitQueues(named: (node: string) => RabbitNode, { maxBodyBytes }: CaptureOptions): QueuesFacet {
  return {
    browsesFreely: false,
    vhostOf: (given) => given ?? '/',
    async open(nodeName, given, name) {
      const [node, vhost] = [named(nodeName), given as string];
      const queue = await node.management.get<QueueDetails>(['queues', vhost, name]);
      if (!queue) return null;
      const requireNoStream = (): void => {
        if (queue.type === 'stream') throw unsupported('queue', 'A stream can be neither peeked at nor purged.');
      };
      return {
        vhost,
        placeName: name,
        async browseHazards() {
          requireNoStream();
          return peekHazards(queue, (await node.overview()).rabbitmq_version);
        },
        browse: ({ size }) => node.dialer.using(vhost, (line) => peek(line, name, size, maxBodyBytes)),
        async prepare(action, selection) {
          requireWholePurge(action, selection);
          requireNoStream();
          return preparePurge(node, vhost, name, selection.maxMessages);
        },
      };
    },
  };
}
