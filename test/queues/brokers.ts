import { type ChannelModel, type ConfirmChannel, connect } from 'amqplib';
import rhea from 'rhea';
import { expect } from 'vitest';
import { consumeAmqp, sendAmqp } from '../support/clients/amqp.ts';
import { readQueue } from '../support/clients/management.ts';
import { configFor } from '../support/gateway.ts';
import { rabbitByHand, rabbitConfigFor } from '../support/rabbitmq.ts';
import { uniqueName } from '../support/servers.ts';
import { byHand, durableSubscription, execOnQueue, newQueue } from '../support/traffic.ts';

// One way to set up dead letters on either broker. A message is { id, body, headers, contentType, contentEncoding }.

export const order = (n: number, more = {}) => ({
  id: `m${n}`,
  body: JSON.stringify({ n, cause: ['timeout', 'currency', 'stock'][n % 3], currency: 'EURO' }),
  headers: { region: n % 2 ? 'EU' : 'NA' },
  contentType: 'application/json',
  ...more,
});

export const orders = (count: number, more = {}) => Array.from({ length: count }, (_, index) => order(index + 1, more));

export function onArtemis(broker) {
  const addresses = new Map();
  const addressOf = (queue) => addresses.get(queue) ?? queue;
  const depth = (queue) => execOnQueue(broker, queue, 'countMessages()');
  return {
    broker,
    place: { broker: 'main' },
    config: (more = {}) => configFor(broker, more),
    depth,
    newQueue: () => newQueue(broker, uniqueName('q')),

    /** A queue that drops what is past `limit`, if it is given the chance. */
    async bounded(limit) {
      const name = uniqueName('small');
      await byHand(broker).addSettings(name, { addressFullMessagePolicy: 'DROP', maxSizeMessages: limit });
      return newQueue(broker, name);
    },

    /** A subscription whose dead letters go to `dlq`, with a sibling that gets the same messages. */
    async workQueue(dlq) {
      const address = uniqueName('orders');
      await byHand(broker).addSettings(address, { deadLetterAddress: dlq });
      const [queue, sibling] = [`${address}.work`, `${address}.other`];
      for (const name of [queue, sibling]) await durableSubscription(broker, address, name);
      addresses.set(queue, address).set(sibling, address);
      return { queue, sibling };
    },

    send: (queue, messages) =>
      sendAmqp(
        broker,
        addressOf(queue),
        messages.map(({ id, body, headers, contentType, contentEncoding }) => ({
          ...{ message_id: id, durable: true, application_properties: headers },
          ...{ content_type: contentType, content_encoding: contentEncoding },
          body: rhea.message.data_section(Buffer.from(body)),
        })),
        { routing: addresses.has(queue) ? 'multicast' : 'anycast' },
      ),

    fail: (queue) => execOnQueue(broker, queue, 'sendMessagesToDeadLetterAddress(java.lang.String)', ''),

    /** Consumes all that the queue holds. */
    async drain(queue) {
      const count = await depth(queue);
      const consumer = await consumeAmqp(broker, `${addressOf(queue)}::${queue}`);
      await expect.poll(() => consumer.messages.length).toBe(count);
      await consumer.close();
      return consumer.messages.map((each) => ({
        id: each.message_id,
        body: each.body?.content ?? each.body,
        headers: each.application_properties ?? {},
      }));
    },

    killed: (queue) => readQueue(broker, queue, queue, 'MessagesKilled'),
    close: async () => {},
  };
}

export async function onRabbitMq(broker, type: 'classic' | 'quorum') {
  const vhost = await rabbitByHand(broker).newVhost();
  const { hostname, port } = new URL(broker.amqpUrl);
  let connection: ChannelModel;
  let channel: ConfirmChannel;
  async function reconnect() {
    connection = (await connect({ hostname, port, vhost, ...broker.admin })).on('error', () => {});
    channel = await connection.createConfirmChannel();
  }
  await reconnect();
  const exchanges = new Map();
  const depth = async (queue) => (await channel.checkQueue(queue)).messageCount;
  async function declare(args = {}, name = uniqueName('q')) {
    await channel.assertQueue(name, { durable: true, arguments: { 'x-queue-type': type, ...args } });
    return name;
  }
  async function takeAll(queue, settle) {
    const [count, taken] = [await depth(queue), []];
    await channel.prefetch(500);
    const { consumerTag } = await channel.consume(queue, (message) => taken.push(message) && settle(message));
    await expect.poll(() => taken.length).toBe(count);
    await channel.cancel(consumerTag);
    return taken;
  }
  return {
    broker,
    vhost,
    place: { broker: 'main', vhost },
    config: (more = {}) => rabbitConfigFor(broker, more),
    channel: () => channel,
    reconnect,
    depth,
    newQueue: declare,
    bounded: (limit) => declare({ 'x-max-length': limit }),

    /** Its dead letters reach `dlq` only with the key that they were sent with. */
    async workQueue(dlq) {
      const [exchange, dlx] = [uniqueName('orders'), uniqueName('dlx')];
      for (const name of [exchange, dlx]) await channel.assertExchange(name, 'direct');
      await channel.bindQueue(dlq, dlx, 'eu.order');
      const [queue, sibling] = [await declare({ 'x-dead-letter-exchange': dlx }), await declare()];
      for (const name of [queue, sibling]) await channel.bindQueue(name, exchange, 'eu.order');
      exchanges.set(queue, { exchange, dlq });
      return { queue, sibling };
    },

    async send(queue, messages) {
      const { exchange = '' } = exchanges.get(queue) ?? {};
      for (const { id: messageId, body, ...rest } of messages)
        channel.publish(exchange, exchange ? 'eu.order' : queue, Buffer.from(body), {
          messageId,
          persistent: true,
          ...rest,
        });
      await channel.waitForConfirms();
    },

    async fail(queue) {
      const { dlq } = exchanges.get(queue);
      const before = await depth(dlq);
      const { length } = await takeAll(queue, (message) => channel.reject(message, false));
      await expect.poll(() => depth(dlq)).toBe(before + length);
    },

    drain: async (queue) =>
      (await takeAll(queue, (message) => channel.ack(message))).map(({ properties, content, fields }) => ({
        id: properties.messageId,
        body: content,
        headers: properties.headers ?? {},
        routingKey: fields.routingKey,
      })),

    async close() {
      await connection.close().catch(() => {});
      await rabbitByHand(broker).delete(['vhosts', vhost]);
    },
  };
}

export async function deadLetters(lab, messages) {
  const dlq = await lab.newQueue();
  const { queue, sibling } = await lab.workQueue(dlq);
  await lab.send(queue, messages);
  await lab.fail(queue);
  return { dlq, queue, sibling };
}

export type Lab = ReturnType<typeof onArtemis> & Awaited<ReturnType<typeof onRabbitMq>>;

export const idsOf = (messages) => messages.map(({ id }) => id);
