import { invalid } from '../../../model/input.ts';
import type { QueuesFacet } from '../../../port/queues.ts';
import { listQueues } from '../inventory/queues.ts';
import type { ArtemisNode } from '../node.ts';
import { Browser } from './browser.ts';
import { prepareBulk } from './bulk.ts';
import { isClients } from './routes.ts';

export function artemisQueues(named: (node: string) => ArtemisNode): QueuesFacet {
  return {
    browsesFreely: true,
    vhostOf(given) {
      if (given !== null) throw invalid('vhost', 'is for RabbitMQ; Artemis has none');
      return null;
    },
    async open(nodeName, _vhost, name) {
      const node = named(nodeName);
      const queue = (await listQueues(node, name)).find((each) => each.name === name);
      if (!queue) return null;
      const requireClients = (): void => {
        if (!isClients(queue)) throw invalid('queue', "is Tapline's or the broker's own");
      };
      return {
        vhost: null,
        placeName: queue.address,
        browseHazards: async () => [],
        async browse({ filter, offset, size }) {
          requireClients();
          const messages = await new Browser(node, queue, filter).read(offset, size + 1);
          return { messages: messages.slice(0, size), hasMore: messages.length > size };
        },
        async prepare(action, selection) {
          requireClients();
          return prepareBulk(node, queue, action, selection);
        },
      };
    },
  };
}
