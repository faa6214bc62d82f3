import { operations } from '../operate/support.ts';
import { productionOn, queuesOf } from '../rabbitmq/tap-support.ts';
import { rabbitEntry } from '../support/rabbitmq.ts';
import { sharedRabbitMq } from '../support/servers.ts';
import { numbers } from '../support/traffic.ts';
import type { BrokerFixture } from './fixture.ts';

export async function rabbitMqFixture(): Promise<BrokerFixture> {
  const broker = await sharedRabbitMq();
  const { hand, vhost, channel, declare, publish, depth } = await productionOn(broker);
  await declare('orders', 'topic', ['eu.#']);
  const names = async (kind) => (await hand.get([kind, vhost])).map(({ name }) => name).sort();
  const policy = (value) => ({ pattern: '^orders$', definition: { 'max-length': value } });
  return {
    kind: 'RABBITMQ',
    version: broker.version,
    entry: rabbitEntry(broker),
    address: 'orders',
    queue: 'orders',
    scope: { vhost },
    selectQueue: (selection) => `... on RabbitMQBroker { queue(vhost: "${vhost}", name: "orders") { ${selection} } }`,

    send: (first, last) => publish('orders', 'eu.paris', numbers(first, last)),
    async consume() {
      const bodies = [];
      await channel.consume('orders', (message) => message && bodies.push(message.content.toString()), { noAck: true });
      return () => bodies;
    },
    depth: () => depth('orders'),
    deleteQueue: () => channel.deleteQueue('orders'),

    taps: {
      source: { rabbitmq: { vhost, exchange: 'orders' } },
      foreignSource: { artemis: { address: 'orders' } },
      cutFeed: (tap) => channel.unbindQueue(queuesOf(tap)[0], 'orders', 'eu.#'),
      deleteBuffer: (tap) => channel.deleteQueue(queuesOf(tap)[0]),
      objects: () =>
        Promise.all([names('queues'), names('exchanges'), names('policies'), hand.get(['bindings', vhost])]),
    },

    resource: {
      kind: 'Policy',
      key: { vhost, name: 'limit' },
      spec: policy,
      read: async () => (await hand.get(['policies', vhost, 'limit']))?.definition['max-length'],
      write: (value) => hand.put(['policies', vhost, 'limit'], policy(value)),
    },

    async browse(gateway) {
      const input = { vhost, queue: 'orders', acceptHazards: ['MARKS_REDELIVERED'] };
      return (await operations(gateway).run('peekQueue', input)).messages;
    },
    destination: (exchange) => ({ rabbitmq: { vhost, exchange, routingKey: 'eu.paris' } }),
    ownPartOf: (backup) => backup,
  };
}
