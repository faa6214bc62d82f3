import { Failure } from '../../../model/failure.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import type { CaptureOptions } from '../../../port/drain.ts';
import type { BulkAction, QueuesFacet, Selection } from '../../../port/queues.ts';
import { whyNotAddressable } from '../management.ts';
import type { RabbitNode } from '../node.ts';
import { countsReturns, type QueueDetails } from './details.ts';
import { readingHazards, targetHazards } from './hazards.ts';
import { queueLevels } from './levels.ts';
import { peek, peekHazards } from './peek.ts';
import { preparePurge } from './purge.ts';
import { readQueue } from './read.ts';

function unsupported(field: string, problem: string): Failure {
  return new Failure('UNSUPPORTED', problem, { field });
}

function requireWholePurge({ kind }: BulkAction, { ids, filter, isPartial }: Selection): void {
  if (kind !== 'purge') throw unsupported('broker', `To ${kind} messages on RabbitMQ, use planQueueJob.`);
  const field = ids ? 'messageIds' : filter !== null ? 'filter' : isPartial && 'partial';
  if (field)
    throw unsupported(field, 'RabbitMQ purges only a whole queue. Pass `all: true` alone, or use planQueueJob.');
}

export function rabbitQueues(
  named: (node: string) => RabbitNode,
  { maxBodyBytes, installationId }: CaptureOptions,
): QueuesFacet {
  /** By vhost and queue. Nothing on the broker shows how often a message was given back, short of taking it again. */
  const failedReadings = new Map<string, number>();
  return {
    browsesFreely: false,
    spansNodes: true,
    levels: (node) => queueLevels(named(node)),
    vhostOf: (given) => given ?? '/',
    async open(nodeName, given, name) {
      const [node, vhost] = [named(nodeName), given as string];
      const find = (wanted: string): Promise<QueueDetails | null> => node.management.get(['queues', vhost, wanted]);
      const queue = await find(name);
      if (!queue) return null;
      const key = JSON.stringify([vhost, name]);
      const version = async (): Promise<string> => (await node.overview()).rabbitmq_version;
      async function requireTarget(wanted: string): Promise<QueueDetails> {
        const target = await find(wanted);
        if (target) return target;
        throw new Failure('NOT_FOUND', `The vhost no longer has a queue ${JSON.stringify(wanted)}.`);
      }
      const requireNoStream = (): void => {
        if (queue.type === 'stream') throw unsupported('queue', 'Tapline can neither read nor purge a stream.');
      };
      return {
        vhost,
        placeName: name,
        async browseHazards() {
          requireNoStream();
          return peekHazards(queue, await version());
        },
        browse: ({ size }) => node.dialer.using(vhost, (line) => peek(line, name, size, maxBodyBytes)),
        async survey() {
          requireNoStream();
          const found = await node.dialer.using(vhost, ({ channel }) => channel.checkQueue(name));
          const totals = { disable_stats: 'true', enable_queue_totals: 'true' };
          const now = await node.management.get<QueueDetails>(['queues', vhost, name], totals);
          // A quorum queue's count lags, and may still show what the last look held.
          const inDelivery =
            queue.type === 'classic' || found.consumerCount > 0 ? (now?.messages_unacknowledged ?? 0) : 0;
          return {
            count: found.messageCount + inDelivery,
            hazards: readingHazards(queue, countsReturns(queue, await version()), found, failedReadings.get(key) ?? 0),
          };
        },
        async *read(reading) {
          const targets = await Promise.all((reading.targets ?? []).map(requireTarget));
          const republishes = countsReturns(queue, await version());
          const noteRisk = (isAtRisk: boolean): void =>
            void (isAtRisk && republishes
              ? failedReadings.set(key, (failedReadings.get(key) ?? 0) + 1)
              : failedReadings.delete(key));
          yield* readQueue({ node, vhost, installationId, queue, republishes, targets, noteRisk }, reading);
        },
        async findTarget(wanted) {
          const isPlain = !whyNotAddressable(wanted) && !wanted.startsWith(RESERVED_PREFIX);
          return isPlain && (await find(wanted)) ? wanted : null;
        },
        workHazards: async ({ targets }) => (await Promise.all(targets.map(requireTarget))).flatMap(targetHazards),
        async prepare(action, selection) {
          requireWholePurge(action, selection);
          requireNoStream();
          return preparePurge(node, vhost, queue, selection);
        },
      };
    },
  };
}
