import { addClientFields, consumerList, producerList } from '../../../graphql/brokers/clients.ts';
import { builder } from '../../../graphql/builder.ts';
import { addQueueType } from '../../../graphql/queues/queue.ts';
import { RabbitMQBroker } from './broker.ts';
import { queues, vhosts } from './objects.ts';
import { topologyOf } from './topology-type.ts';

const LAGGING = "On RabbitMQ they come from the broker's statistics, which are some seconds behind.";

addClientFields(RabbitMQBroker, ` ${LAGGING}`);

addQueueType('RABBITMQ', queues.type, ({ vhost, queue: name }, live) =>
  topologyOf(live).find('queues', { vhost: vhost as string, name }),
);

builder.objectField(queues.type, 'consumers', (t) =>
  consumerList(t, `Its consumers. ${LAGGING}`, ({ vhost, name }, { clients }) =>
    clients.list('consumers', { vhost, queue: name }),
  ),
);

builder.objectField(vhosts.type, 'producers', (t) =>
  producerList(
    t,
    `Its channels that have published, to whichever queue. A grant for only some of its names sees none. ${LAGGING}`,
    ({ name }, { clients }) => clients.list('producers', { vhost: name }),
  ),
);
