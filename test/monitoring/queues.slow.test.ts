import amqp from 'amqplib';
import { expect, onTestFinished, test } from 'vitest';
import { wireTo } from '../faults/suite/wire.ts';
import { countingProxy } from '../inventory/support.ts';
import { consumeAmqp, sendAmqp } from '../support/clients/amqp.ts';
import { sendJava } from '../support/clients/java.ts';
import { readQueue } from '../support/clients/management.ts';
import { brokerEntry, configFor, gatewayForTest } from '../support/gateway.ts';
import { rabbitByHand, rabbitConfigFor, rabbitEntry } from '../support/rabbitmq.ts';
import { ARTEMIS_VERSIONS, sharedArtemis, sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { newQueue } from '../support/traffic.ts';
import { samplesOf } from './support.ts';

const HOUR_AGO = () => Date.now() - 3_600_000;
const AN_HOUR = expect.toSatisfy((seconds) => seconds >= 3600 && seconds < 3900);

/** The figures of each queue, by the last word of its name, and those of the broker. */
async function queuesOf(gateway) {
  const found = {};
  for (const { name, labels, value } of await samplesOf(gateway)) {
    const [, figure] = /^tapline_queues?_(?:oldest_message_)?([a-z]+)/.exec(name) ?? [];
    if (!figure) continue;
    const key = labels.queue?.split('.').at(-1);
    if (!key) found[figure] = value;
    else found[key] = { ...found[key], [figure]: value, ...(labels.dead_letter === 'true' && { isDead: true }) };
  }
  return found;
}

test.each(ARTEMIS_VERSIONS)('Artemis %s gives depth, consumers and age, and no message is touched', async (version) => {
  const [broker, prefix] = [await sharedArtemis(version), uniqueName('paged')];
  const names = ['amqp', 'core', 'dlq', 'served', 'timeless', 'zbeyond'].map((each) => `${prefix}.${each}`);
  const [stamped, core, , served, timeless] = await Promise.all(names.map((name) => newQueue(broker, name)));
  const old = { body: 'old', creation_time: new Date(HOUR_AGO()), application_properties: { a: 'b' } };
  await sendAmqp(broker, stamped, [old, { body: 'new', creation_time: new Date() }]);
  await sendAmqp(broker, timeless, [{ body: 'when?' }]);
  await sendJava(broker, [{ client: 'core-jms', address: core, messages: [{ text: 'x'.repeat(300_000) }] }]);
  onTestFinished((await consumeAmqp(broker, served)).close);
  const metrics = { queues: [`${prefix}.*`], deadLetterQueues: [`${prefix}*dlq`], maxQueues: 5 };
  const gateway = await gatewayForTest(await configFor(broker, { brokers: [brokerEntry(broker, { metrics })] }));

  await expect
    .poll(() => queuesOf(gateway))
    .toEqual({
      up: 1,
      omitted: 1,
      amqp: { messages: 2, consumers: 0, age: AN_HOUR },
      core: { messages: 1, consumers: 0, age: expect.toSatisfy((seconds) => seconds > 0 && seconds < 300) },
      dlq: { messages: 0, consumers: 0, isDead: true },
      served: { messages: 0, consumers: 1 },
      timeless: { messages: 1, consumers: 0 },
    });

  expect(await readQueue(broker, core, core, 'MessageCount')).toBe(1);
  const consumer = await consumeAmqp(broker, stamped);
  onTestFinished(consumer.close);
  await expect.poll(() => consumer.messages).toMatchObject([old, { body: 'new' }]);
  expect(consumer.messages.map((each) => each.delivery_count ?? 0)).toEqual([0, 0]);
  await expect.poll(async () => (await queuesOf(gateway)).amqp).toEqual({ messages: 0, consumers: 1 });
});

test('RabbitMQ gives depth, consumers and age, and no message is touched', async () => {
  const broker = await sharedRabbitMq();
  const vhost = await rabbitByHand(broker).newVhost();
  onTestFinished(() => rabbitByHand(broker).delete(['vhosts', vhost]));
  const { hostname, port } = new URL(broker.amqpUrl);
  const connection = await amqp.connect({ hostname, port: Number(port), vhost, ...broker.admin });
  onTestFinished(() => connection.close());
  const channel = await connection.createConfirmChannel();
  const seconds = Math.floor(HOUR_AGO() / 1000);
  const timestamps = { classic: seconds, quorum: seconds, millis: Date.now(), 'odd "\\ dlq': undefined };
  for (const [name, timestamp] of Object.entries(timestamps)) {
    await channel.assertQueue(name, { arguments: { 'x-queue-type': name === 'quorum' ? name : 'classic' } });
    channel.sendToQueue(name, Buffer.from('one'), { timestamp });
  }
  await channel.waitForConfirms();
  for (const name of ['served', 'tapline.own']) await channel.assertQueue(name);
  await channel.consume('served', () => undefined);
  const metrics = { queues: ['*'], deadLetterQueues: ['*dlq'], vhosts: [vhost] };
  const gateway = await gatewayForTest(await rabbitConfigFor(broker, { brokers: [rabbitEntry(broker, { metrics })] }));

  await expect
    .poll(() => queuesOf(gateway), { interval: 500 })
    .toEqual({
      up: 1,
      omitted: 0,
      classic: { messages: 1, consumers: 0, age: AN_HOUR },
      quorum: { messages: 1, consumers: 0 },
      millis: { messages: 1, consumers: 0 },
      'odd "\\ dlq': { messages: 1, consumers: 0, isDead: true },
      served: { messages: 0, consumers: 1 },
    });
  // Gateways may each use another node of a cluster, and must still give the same series.
  const { labels } = (await samplesOf(gateway)).find((each) => each.labels.queue === 'classic');
  expect(labels).toEqual({ broker: 'main', node: '', vhost, queue: 'classic', dead_letter: 'false' });
  for (const name of ['classic', 'quorum'])
    expect(await channel.get(name, { noAck: true })).toMatchObject({ fields: { redelivered: false } });
});

test('a vhost that the user may not enter is unread, not empty', async () => {
  const broker = await sharedRabbitMq();
  const [hand, user] = [rabbitByHand(broker), { username: uniqueName('watcher'), password: 'secret' }];
  const vhost = await hand.newVhost();
  await hand.put(['queues', vhost, 'orders'], { durable: true });
  await hand.put(['users', user.username], { password: user.password, tags: 'monitoring' });
  onTestFinished(() => Promise.all([hand.delete(['vhosts', vhost]), hand.delete(['users', user.username])]));
  const brokers = [rabbitEntry(broker, { ...user, metrics: { queues: ['*'], vhosts: [vhost] } })];
  const gateway = await gatewayForTest(await rabbitConfigFor(broker, { brokers }));
  await expect.poll(() => queuesOf(gateway)).toEqual({ up: 0, omitted: 0 });

  await hand.put(['permissions', vhost, user.username], { configure: '^$', write: '^$', read: '^$' });
  await expect.poll(() => queuesOf(gateway)).toMatchObject({ up: 1, orders: { messages: 0 } });
});

async function gatewayThrough(broker, management: string, settings = {}) {
  const queue = await newQueue(broker, `${uniqueName('paged')}.orders`);
  await sendAmqp(broker, queue, [{ body: 'one' }]);
  const metrics = { queues: [queue] };
  const nodes = [{ name: 'primary', management, amqp: broker.amqpUrl }];
  const brokers = [brokerEntry(broker, { metrics, nodes, requestTimeout: '1h' })];
  return gatewayForTest(await configFor(broker, { brokers, ...settings }));
}

const READ = { up: 1, omitted: 0, orders: { messages: 1, consumers: 0 } };

test('a broker that fails or hangs gives no sample, and the scrape still ends', async () => {
  const broker = await sharedArtemis('2.57.0');
  const wire = await wireTo(broker.managementUrl);
  const gateway = await gatewayThrough(broker, wire.url);
  for (const fault of [() => wire.answer('HTTP/1.1 503 Unavailable\r\ncontent-length: 0\r\n\r\n'), wire.silence]) {
    await expect.poll(() => queuesOf(gateway)).toEqual(READ);
    fault();
    await expect.poll(() => queuesOf(gateway)).toEqual({ up: 0 });
    wire.mend();
  }
  await expect.poll(() => queuesOf(gateway)).toEqual(READ);
});

test('scrapes share a reading, whether they come together or in turn', async () => {
  const broker = await sharedArtemis('2.57.0');
  const proxy = await countingProxy(broker);
  onTestFinished(proxy.close);
  const gateway = await gatewayThrough(broker, proxy.managementUrl, { reconcileInterval: '1h' });
  const startedAt = performance.now();
  await Promise.all(Array.from({ length: 20 }, () => queuesOf(gateway)));
  for (let scrapes = 0; scrapes < 20; scrapes++) await queuesOf(gateway);
  const readings = proxy.bulks.flat().filter(({ attribute }) => attribute === 'FirstMessageTimestamp');
  expect(readings.length).toBeGreaterThan(0);
  expect(readings.length).toBeLessThanOrEqual(Math.ceil((performance.now() - startedAt) / 5000));
});
