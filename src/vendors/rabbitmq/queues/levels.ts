import { RESERVED_PREFIX } from '../../../model/tap.ts';
import { isUnauthorized } from '../../../port/health.ts';
import type { QueueLevel, QueueLevels } from '../../../port/queue-levels.ts';
import type { RabbitNode } from '../node.ts';
import { rabbitTopology } from '../topology/facet.ts';

interface Row {
  vhost: string;
  name: string;
  messages?: number;
  consumers?: number;
  /** In seconds. */
  head_message_timestamp?: unknown;
}

const keyOf = ({ vhost, name }: Pick<QueueLevel, 'vhost' | 'name'>): string => JSON.stringify([vhost, name]);

/** A user without the tag `monitoring` knows of no vhost but its own. */
function closedVhostsOf(node: RabbitNode): Promise<string[]> {
  return rabbitTopology(() => node)
    .unreadVhosts(node.name)
    .catch((error: unknown) => {
      if (isUnauthorized(error)) return [];
      throw error;
    });
}

/**
 * Only the statistics have the consumers and the head's timestamp. Over AMQP, a passive declare would renew a queue's
 * `x-expires`, and a look at its head would mark that message as redelivered.
 */
export async function queueLevels(node: RabbitNode): Promise<QueueLevels> {
  const { management } = node;
  const [live, sampled, closedVhosts] = await Promise.all([
    management.get<Row[]>(['queues'], {
      columns: 'vhost,name,messages',
      disable_stats: 'true',
      enable_queue_totals: 'true',
    }),
    management.get<Row[]>(['queues'], { columns: 'vhost,name,consumers,head_message_timestamp' }),
    closedVhostsOf(node),
  ]);
  if (!Array.isArray(live) || !Array.isArray(sampled)) throw management.notManagement();
  const statistics = new Map(sampled.map((row) => [keyOf(row), row]));
  return {
    queues: live
      .filter(({ name }) => !name.startsWith(RESERVED_PREFIX))
      .map(({ vhost, name, messages = null }) => ({
        vhost,
        name,
        messages,
        // A queue that does not answer has no count, and its statistics are old.
        consumers: messages === null ? null : (statistics.get(keyOf({ vhost, name }))?.consumers ?? null),
      })),
    closedVhosts,
    headTimes: async (some) =>
      some.map((each) => Number(statistics.get(keyOf(each))?.head_message_timestamp) * 1000 || null),
  };
}
