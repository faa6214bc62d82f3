import type { Channel } from 'amqplib';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import type { PreparedBulk } from '../../../model/queued.ts';
import { overCap, purged, purgeHazards } from '../../bulk.ts';
import type { RabbitNode } from '../node.ts';
import type { QueueDetails } from './peek.ts';

// The broker's own purge also takes what has arrived since the count. So this one fetches as many as were counted, from
// the head. It does not consume: that would delete an auto-delete queue, and wait behind a single active consumer.

/** A channel has one fetch under way at a time. */
const CHANNELS = 16;

/** RabbitMQ gives messages no id, so a newer one that reaches the head cannot be told from one that was counted. */
function overtakingHazards({ name, arguments: given }: QueueDetails, consumers: number): Hazard[] {
  const why = consumers > 0 ? 'has consumers' : given?.['x-max-priority'] !== undefined && 'has priorities';
  const message = `Queue ${JSON.stringify(name)} ${why}, so messages that arrive during the purge can be deleted in place of those counted. No more than the count are.`;
  return why ? [hazard('HARMFUL', 'TAKES_NEWER_MESSAGES', message)] : [];
}

export async function preparePurge(
  { dialer }: RabbitNode,
  vhost: string,
  queue: QueueDetails,
  cap: number,
): Promise<PreparedBulk> {
  const { name } = queue;
  // Over AMQP, since the management API's counts lag.
  const check = () => dialer.using(vhost, ({ channel }) => channel.checkQueue(name));
  const { messageCount: count, consumerCount } = await check();

  const purge = (onTaken: (count: number) => void): Promise<number> =>
    dialer.using(vhost, async ({ model }) => {
      let left = count;
      async function fetchOn(channel: Channel): Promise<void> {
        // The fetch that caused an error rejects with it.
        channel.on('error', () => {});
        while (left-- > 0) {
          if (await channel.get(name, { noAck: true })) onTaken(1);
          else left = 0;
        }
      }
      await Promise.all(Array.from({ length: Math.min(CHANNELS, count) }, () => model.createChannel().then(fetchOn)));
      return 0;
    });

  return {
    tally: { count: Math.min(count, cap), matched: count, skipped: 0, missingIds: [], targets: [] },
    hazards: [
      ...(count > cap ? [overCap(count, cap, 'Raise it.')] : []),
      ...purgeHazards(name, count),
      ...(count > 0 ? overtakingHazards(queue, consumerCount) : []),
    ],
    reaches: [],
    carryOut: (write) =>
      purged(write, `purge queue ${JSON.stringify(name)} of vhost ${JSON.stringify(vhost)}`, purge, async () =>
        BigInt((await check()).messageCount),
      ),
  };
}
