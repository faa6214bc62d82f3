import { addClientFields, consumerList, ProducerType, producerList } from '../../../graphql/brokers/clients.ts';
import { builder } from '../../../graphql/builder.ts';
import { AddressType } from './address.ts';
import { ArtemisBroker } from './broker.ts';
import { linksOf } from './listed.ts';
import { ArtemisQueue, queueList } from './queue.ts';

addClientFields(ArtemisBroker);

const NAMED_ONLY = 'Those that name an address for each message, or reach it by a divert, are not listed.';

builder.objectFields(ArtemisQueue, (t) => ({
  consumers: consumerList(t, 'Its consumers.', ({ name }, { clients }) => clients.list('consumers', { queue: name })),
  producers: producerList(t, `The producers on its address. ${NAMED_ONLY}`, async ({ address, name }, { clients }) => {
    const found = await clients.list('producers', { address });
    return { ...found, rows: found.rows.filter(({ queue }) => queue === null || queue === name) };
  }),
}));

builder.objectField(AddressType, 'producers', (t) =>
  producerList(t, `Its producers. ${NAMED_ONLY}`, ({ name }, { clients }) =>
    clients.list('producers', { address: name }),
  ),
);

builder.objectFields(ProducerType, (t) => ({
  queues: queueList(t, 'The queues of its address; none without `addressName`.', async ({ address, queue }, live) => {
    const found = address === null ? { rows: [], unreadNodes: [] } : await linksOf(live).queuesOf(address);
    return { ...found, rows: found.rows.filter(({ name }) => queue === null || queue === name) };
  }),
}));
