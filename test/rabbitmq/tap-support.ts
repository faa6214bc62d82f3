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
    channel,
    returned,
    source: (exchange: string, bindingKeys?: string[]) => ({ source: { rabbitmq: { vhost, exchange, bindingKeys } } }),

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

    depth: async (queue: string) => (await channel.checkQueue(queue)).messageCount,
  };
}

export function queuesOf(tap): string[] {
  return tap.brokerObjects.filter(({ kind }) => kind === 'QUEUE').map(({ name }) => name);
}
