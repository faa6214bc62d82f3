import { Failure } from '../../../model/failure.ts';
import type { CaptureOptions } from '../../../port/drain.ts';
import type { BulkAction, QueuesFacet, Selection } from '../../../port/queues.ts';
import type { RabbitNode } from '../node.ts';
import { peek, peekHazards, type QueueDetails } from './peek.ts';
import { preparePurge } from './purge.ts';

function unsupported(field: string, problem: string): Failure {
  return new Failure('UNSUPPORTED', problem, { field });
}

function requireWholePurge({ kind }: BulkAction, { ids, filter, isPartial }: Selection): void {
  if (kind !== 'purge') throw unsupported('broker', `Tapline cannot ${kind} messages on RabbitMQ.`);
  const field = ids ? 'messageIds' : filter !== null ? 'filter' : isPartial && 'partial';
  if (field) throw unsupported(field, 'RabbitMQ purges only a whole queue. Pass `all: true` alone.');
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
          return preparePurge(node, vhost, queue, selection);
        },
      };
    },
  };
}
