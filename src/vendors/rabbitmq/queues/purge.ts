import type { Channel, Replies } from 'amqplib';
import { Failure } from '../../../model/failure.ts';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { AT_ONCE, preparedPurge, type WholePurge } from '../../../port/bulk.ts';
import type { PreparedBulk, Selection } from '../../../port/queues.ts';
import type { RabbitNode } from '../node.ts';
import type { QueueDetails } from './details.ts';

// The broker's own purge also takes what has arrived since the count. So this one fetches as many as were counted, from
// the head. It does not consume: that would delete an auto-delete queue, and wait behind a single active consumer.

/** A channel has one fetch under way at a time. */
const CHANNELS = 16;
/** From 4.0 on, every quorum queue lets a message above this priority overtake. */
const NORMAL_PRIORITY = 4;
const LIMITS = ['message-ttl', 'max-length', 'max-length-bytes'];

type OnTaken = (count: number) => void;

/** RabbitMQ gives messages no id, so a newer one that reaches the head cannot be told from one that was counted. */
function whyNewerReachHead({ arguments: given = {}, effective_policy_definition: policy = {} }: QueueDetails) {
  if ('x-max-priority' in given) return 'has priorities';
  const limit = LIMITS.find((key) => `x-${key}` in given || key in policy);
  return limit && `drops messages by its ${limit}`;
}

function hazardsOf(queue: QueueDetails, { messageCount, consumerCount }: Replies.AssertQueue): Hazard[] {
  if (messageCount === 0) return [];
  const it = `Queue ${JSON.stringify(queue.name)}`;
  if (queue.type === 'quorum' && queue.arguments?.['x-single-active-consumer']) {
    const message = `${it} is a quorum queue with a single active consumer, which gives up no message singly. ${AT_ONCE}`;
    return [hazard('BLOCKING', 'TAKES_NEWER_MESSAGES', message)];
  }
  const why = consumerCount > 0 ? 'has consumers' : whyNewerReachHead(queue);
  const message = `${it} ${why}, so messages that arrive during the purge can be deleted in place of those counted. No more than the count are.`;
  return why ? [hazard('HARMFUL', 'TAKES_NEWER_MESSAGES', message)] : [];
}

async function fetchAll(channels: readonly Channel[], name: string, count: number, onTaken: OnTaken): Promise<void> {
  let left = count;
  await Promise.all(
    channels.map(async (channel) => {
      // The fetch that caused an error rejects with it.
      channel.on('error', () => {});
      while (left-- > 0) {
        if (await channel.get(name, { noAck: true })) onTaken(1);
        else left = 0;
      }
    }),
  );
}

/** On one channel, so that each answer's count shows whether anything has arrived. */
async function fetchFromQuorum(channel: Channel, name: string, count: number, onTaken: OnTaken): Promise<void> {
  for (let left = count; left > 0; left--) {
    const message = await channel.get(name, { noAck: false });
    if (!message) return;
    if (message.properties.priority > NORMAL_PRIORITY && message.fields.messageCount >= left) {
      const cause = 'Messages are arriving, and one of a high priority may have overtaken those counted. It stays.';
      throw new Failure('CONFLICT', `${cause} ${AT_ONCE}`);
    }
    channel.ack(message);
    onTaken(1);
  }
}

export async function preparePurge(
  { dialer }: RabbitNode,
  vhost: string,
  queue: QueueDetails,
  selection: Selection,
): Promise<PreparedBulk> {
  const { name } = queue;
  // Over AMQP, since the management API's counts lag.
  const check = (): Promise<Replies.AssertQueue> => dialer.using(vhost, ({ channel }) => channel.checkQueue(name));
  const found = await check();
  const count = found.messageCount;
  const purge: WholePurge['purge'] = (onTaken) =>
    dialer.using(vhost, async ({ model, channel }) => {
      if (selection.isAtOnce) onTaken((await channel.purgeQueue(name)).messageCount);
      else if (queue.type === 'quorum') await fetchFromQuorum(channel, name, count, onTaken);
      else {
        const channels = Array.from({ length: Math.min(CHANNELS, count) }, () => model.createChannel());
        await fetchAll(await Promise.all(channels), name, count, onTaken);
      }
      return 0;
    });
  const step = `purge queue ${JSON.stringify(name)} of vhost ${JSON.stringify(vhost)}`;
  const countAfter = async (): Promise<bigint> => BigInt((await check()).messageCount);
  const hazards = selection.isAtOnce ? [] : hazardsOf(queue, found);
  return preparedPurge({ step, queue: name, count, purge, countAfter }, selection, hazards);
}
