import { invalid } from '../../../model/input.ts';
import type { SendingFacet } from '../../../model/sending.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import type { RabbitNode } from '../node.ts';
import { isLong, MAX_SHORT_TEXT, obstacleTo } from './encode.ts';
import { openSender } from './sender.ts';

export function rabbitSending(named: (node: string) => RabbitNode): SendingFacet {
  return {
    // They add routing keys; the last holds a message back on a delayed exchange.
    steers: (header) => ['CC', 'BCC', 'x-delay'].includes(header),
    async outlet(nodeName, { rabbitmq }) {
      if (!rabbitmq) throw invalid('to', 'must be `rabbitmq` for this broker');
      const { vhost, exchange, routingKey } = rabbitmq;
      const key = 'to.rabbitmq.routingKey';
      if (isLong(routingKey ?? '')) throw invalid(key, `may have ${MAX_SHORT_TEXT} bytes at most`);
      if (exchange === '' && !routingKey) throw invalid(key, "must be a queue's name, for the default exchange");
      if ((exchange || routingKey)?.startsWith(RESERVED_PREFIX)) throw invalid('to.rabbitmq', "is Tapline's own");
      const node = named(nodeName);
      const found = await node.management.get<{ internal: boolean }>(['exchanges', vhost, exchange || 'amq.default']);
      if (!found) return null;
      if (found.internal) throw invalid('to.rabbitmq.exchange', 'is internal, so only other exchanges publish to it');
      return { hazards: [], obstacle: obstacleTo, open: () => openSender(node, rabbitmq) };
    },
  };
}
