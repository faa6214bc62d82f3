import { invalid } from '../../../model/input.ts';
import type { Message } from '../../../model/message.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import type { SendingFacet } from '../../../port/sending.ts';
import { readExchange } from '../exchange.ts';
import type { RabbitNode } from '../node.ts';
import { isLong, MAX_SHORT_TEXT, obstacleTo } from './encode.ts';
import { openSender } from './sender.ts';

/** They add routing keys; the last holds a message back on a delayed exchange. */
const steers = (header: string): boolean => ['CC', 'BCC', 'x-delay'].includes(header);

/** For a message that goes to the default exchange with its own key. */
function whyNoQueue({ envelope: { routingKey } }: Message): string | null {
  if (!routingKey) return "The default exchange needs a queue's name as the routing key.";
  return routingKey.startsWith(RESERVED_PREFIX) ? "The routing key names a queue of Tapline's own." : null;
}

export function rabbitSending(named: (node: string) => RabbitNode): SendingFacet {
  return {
    steers,
    async prepare(nodeName, { rabbitmq }) {
      if (!rabbitmq) throw invalid('to', 'must be `rabbitmq` for this broker');
      const { vhost, exchange, routingKey } = rabbitmq;
      const key = 'to.rabbitmq.routingKey';
      if (isLong(routingKey ?? '')) throw invalid(key, `may have ${MAX_SHORT_TEXT} bytes at most`);
      if (exchange === '' && routingKey === '') throw invalid(key, "must be a queue's name, for the default exchange");
      if ((exchange || routingKey)?.startsWith(RESERVED_PREFIX)) throw invalid('to.rabbitmq', "is Tapline's own");
      const node = named(nodeName);
      const found = await readExchange(node.management, vhost, exchange);
      if (!found) return null;
      if (found.internal) throw invalid('to.rabbitmq.exchange', 'is internal, so only other exchanges publish to it');
      return {
        hazards: [],
        bulkHazards: [],
        obstacle: (message) => (exchange === '' && routingKey === null && whyNoQueue(message)) || obstacleTo(message),
        // A message that keeps its own key keeps its other keys too.
        drops: (header) => steers(header) && (header !== 'CC' || routingKey !== null),
        unreached:
          routingKey === null
            ? 'A queue that only a BCC key reached gets nothing, since the broker takes that header off each copy.'
            : 'Only the queues that the given routing key reaches get them.',
        open: () => openSender(node, rabbitmq),
      };
    },
  };
}
