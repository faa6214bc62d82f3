import { connect } from 'amqplib';
import { onTestFinished } from 'vitest';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';
import { rabbitByHand } from '../support/rabbitmq.ts';
import { uniqueName } from '../support/servers.ts';

/** A vhost that lasts as long as the test, and an application connected to it. */
export async function productionOn(broker: RabbitMqEndpoints) {
  const hand = rabbitByHand(broker);
  const vhost = await hand.newVhost(uniqueName('taps/%41 é'));
  const { hostname, port } = new URL(broker.amqpUrl);
  const connection = await connect(
    { hostname, port: Number(port), ...broker.admin, vhost: encodeURIComponent(vhost) },
    { noDelay: true },
  );
  connection.on('error', () => {});
  onTestFinished(async () => {
    await connection.close().catch(() => {});
    await hand.delete(['vhosts', vhost]);
  });
  const channel = await connection.createConfirmChannel();
  const returned: string[] = [];
  channel.on('return', ({ content }) => returned.push(content.toString()));

  return {
    hand,
    vhost,
    connection,
    channel,
    returned,
    source: (exchange: string, bindingKeys?: string[], keepBuffer?: boolean) => ({
      source: { rabbitmq: { vhost, exchange, bindingKeys, keepBuffer } },
    }),

    /** An exchange, and a queue of the same name that is bound with the keys. */
    async declare(name: string, type: string, keys: string[], options = {}) {
      await channel.assertExchange(name, type, options);
      await channel.assertQueue(name);
      for (const key of keys) await channel.bindQueue(name, name, key);
    },

    /** Mandatory and persistent. Rejects if any is nacked. */
    async publish(exchange: string, key: string, bodies: string[], options = {}) {
      for (const body of bodies)
        channel.publish(exchange, key, Buffer.from(body), { mandatory: true, persistent: true, ...options });
      await channel.waitForConfirms();
    },

    /** A user with the documented rights, who lasts as long as the test. */
    async tapper(tags = 'monitoring') {
      const user = { username: uniqueName('tapper'), password: uniqueName('password') };
      await hand.put(['users', user.username], { password: user.password, tags });
      onTestFinished(() => hand.delete(['users', user.username]));
      const rights = {
        configure: '^tapline\\.',
        write: '^tapline\\.',
        read: '^(tapline\\.|orders$|amq.rabbitmq.trace$)',
      };
      const admit = () => hand.put(['permissions', vhost, user.username], rights);
      await admit();
      return { user, admit, revoke: () => hand.delete(['permissions', vhost, user.username]) };
    },

    /** The keys by which taps are bound to the exchange. */
    async tapKeys(exchange: string) {
      const bindings = await hand.get(['exchanges', vhost, exchange, 'bindings', 'source']);
      return bindings
        .filter(({ destination }) => destination.startsWith('tapline.'))
        .map(({ routing_key }) => routing_key)
        .sort();
    },

    /** The names of Tapline's queues and exchanges. */
    async tapObjects() {
      const lists = await Promise.all(
        ['queues', 'exchanges'].map((kind) => hand.get([kind, vhost], '?disable_stats=true')),
      );
      return lists
        .flat()
        .map(({ name }) => name)
        .filter((name) => name.startsWith('tapline.'));
    },

    depth: async (queue: string) => (await channel.checkQueue(queue)).messageCount,
  };
}

const namesOfQueues = (tap): string[] =>
  tap.brokerObjects.filter(({ kind }) => kind === 'QUEUE').map(({ name }) => name);

/** Those that hold copies. */
export const queuesOf = (tap) => namesOfQueues(tap).filter((name) => !name.includes('.witness.'));

export const witnessOf = (tap) => namesOfQueues(tap).find((name) => name.includes('.witness.'));
