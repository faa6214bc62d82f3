import { type ChannelModel, type ConfirmChannel, connect } from 'amqplib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';
import { clientOf, gatewayForTest, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { rabbitByHand, rabbitConfigFor } from '../support/rabbitmq.ts';
import { sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { numbers } from '../support/traffic.ts';
import { hazard, operations, textsOf } from './support.ts';

let broker: RabbitMqEndpoints;
let gateway: TestGateway;
let api: ReturnType<typeof operations>;
let vhost: string;
let connection: ChannelModel;
let channel: ConfirmChannel;
const CLIENT = uniqueName('billing');

beforeAll(async () => {
  broker = await sharedRabbitMq();
  vhost = await rabbitByHand(broker).newVhost();
  gateway = await startTestGateway(await rabbitConfigFor(broker, { capture: { maxBodyBytes: '1KiB' } }));
  api = operations(gateway);
  const { hostname, port } = new URL(broker.amqpUrl);
  connection = await connect(
    { hostname, port, vhost, ...broker.admin },
    { clientProperties: { connection_name: CLIENT } },
  );
  channel = await connection.createConfirmChannel();
  // Early, so that the statistics have it by the last test.
  await channel.consume(await filled(['1'], {}, 'watched'), () => {}, { consumerTag: 'worker' });
});

afterAll(async () => {
  await connection?.close();
  await gateway?.stop();
  await rabbitByHand(broker).delete(['vhosts', vhost]);
});

async function filled(bodies, args = {}, queue = uniqueName('q')) {
  await channel.assertQueue(queue, { durable: true, arguments: args });
  for (const body of bodies) channel.sendToQueue(queue, Buffer.from(body));
  await channel.waitForConfirms();
  return queue;
}

const depth = async (queue) => (await channel.checkQueue(queue)).messageCount;
const peek = (queue, more = {}) =>
  api.run('peekQueue', { vhost, queue, acceptHazards: ['MARKS_REDELIVERED'], ...more });
const to = (exchange, routingKey) => ({ rabbitmq: { vhost, exchange, routingKey } });

async function deadLetters(count) {
  const dlq = await filled([]);
  const queue = await filled(numbers(1, count), { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': dlq });
  for (let left = count; left > 0; left--) channel.reject(await channel.get(queue), false);
  await expect.poll(() => depth(dlq)).toBe(count);
  return { queue, dlq };
}

test('a peek is a hazard, shows the origin and a cut, and gives every message back in order', async () => {
  const { queue, dlq } = await deadLetters(3);
  await filled(['x'.repeat(2000)], {}, dlq);
  expect(await peek(dlq, { acceptHazards: [] })).toMatchObject({
    code: 'CONFIRMATION_REQUIRED',
    hazards: [hazard('HARMFUL', 'MARKS_REDELIVERED')],
  });
  expect(await peek(dlq, { first: 2 })).toMatchObject({
    hasMore: true,
    messages: ['1', '2'].map((text) => ({
      redelivered: false,
      origin: { address: '', queue, reason: 'rejected' },
      body: { text },
    })),
  });
  await expect.poll(() => depth(dlq)).toBe(4);
  expect(await peek(dlq)).toMatchObject({
    hasMore: false,
    messages: [
      ...[true, true, false].map((redelivered, index) => ({ redelivered, body: { text: String(index + 1) } })),
      { origin: null, body: { text: 'x'.repeat(1024), truncated: true, sizeBytes: '2000' } },
    ],
  });
  await expect.poll(() => depth(dlq)).toBe(4);
});

test('no peek is made where it could cost a message, and a query makes none', async () => {
  const limited = await filled(['1'], { 'x-queue-type': 'quorum', 'x-delivery-limit': 1 });
  expect(await peek(limited, { acceptHazards: ['MARKS_REDELIVERED', 'DELIVERY_LIMIT'] })).toMatchObject({
    code: 'REFUSED',
    hazards: [hazard('BLOCKING', 'DELIVERY_LIMIT')],
  });
  expect(await peek(await filled([], { 'x-queue-type': 'stream' }))).toMatchObject({ code: 'UNSUPPORTED' });
  const queue = await filled(['1']);
  await expect(api.browse(queue)).rejects.toThrow('peekQueue');
  expect((await channel.get(limited, { noAck: true })).fields.redelivered).toBe(false);
});

test('a purge is previewed and capped, and takes only a whole queue', async () => {
  const queue = await filled(numbers(1, 5));
  const input = { vhost, queue, all: true, acceptHazards: ['MESSAGES_LOST'] };
  expect(await api.plan('purgeMessages', input)).toMatchObject({
    messages: { count: 5 },
    hazards: [hazard('HARMFUL', 'MESSAGES_LOST')],
  });
  expect(await api.run('purgeMessages', { ...input, maxMessages: 4 })).toMatchObject({ code: 'REFUSED' });
  expect(await api.run('purgeMessages', { ...input, all: false, filter: 'a = 1' })).toMatchObject({
    code: 'UNSUPPORTED',
  });
  expect(await api.run('retryMessages', input)).toMatchObject({
    code: 'UNSUPPORTED',
    message: expect.stringContaining('use planQueueJob'),
  });
  expect(await depth(queue)).toBe(5);
  expect(await api.run('purgeMessages', input)).toMatchObject({ done: 5, messageCount: '0' });
});

test.each(['classic', 'quorum'])(
  'a purge of a %s queue takes only what it counted, while a producer sends',
  async (type) => {
    const queue = await filled(numbers(1, 300), { 'x-queue-type': type });
    let [sent, isSending] = [300, true];
    const producing = (async () => {
      while (isSending && sent < 5000) await filled([String(++sent)], { 'x-queue-type': type }, queue);
    })();
    const input = { vhost, queue, all: true, maxMessages: 5000, acceptHazards: ['MESSAGES_LOST'] };
    const { done, messages } = await api.run('purgeMessages', input);
    isSending = false;
    await producing;
    expect([done, sent > done]).toEqual([messages.count, true]);
    await expect.poll(() => depth(queue)).toBe(sent - done);
    expect(String((await channel.get(queue, { noAck: true })).content)).toBe(String(done + 1));
  },
);

test('a purge needs consent where newer messages can reach the head', async () => {
  const [consumed, ranked] = [await filled(numbers(1, 3)), await filled(numbers(1, 3), { 'x-max-priority': 5 })];
  const slow = await connection.createChannel();
  await slow.prefetch(1);
  await slow.consume(consumed, () => {});
  for (const queue of [consumed, ranked, await filled(['1'], { 'x-max-length': 1 })]) {
    expect(await api.run('purgeMessages', { vhost, queue, all: true, acceptHazards: ['MESSAGES_LOST'] })).toMatchObject(
      {
        code: 'CONFIRMATION_REQUIRED',
        hazards: expect.arrayContaining([hazard('HARMFUL', 'TAKES_NEWER_MESSAGES')]),
      },
    );
  }
  const acceptHazards = ['MESSAGES_LOST', 'TAKES_NEWER_MESSAGES'];
  expect(await api.run('purgeMessages', { vhost, queue: consumed, all: true, acceptHazards })).toMatchObject({
    done: 2,
  });
  await slow.close();
});

test('a purge of a quorum queue takes no message that has overtaken those counted', async () => {
  const queue = await filled(numbers(1, 500), { 'x-queue-type': 'quorum' });
  const purging = api.run('purgeMessages', { vhost, queue, all: true, acceptHazards: ['MESSAGES_LOST'] });
  await expect.poll(() => depth(queue), { interval: 1 }).toBeLessThan(500);
  channel.sendToQueue(queue, Buffer.from('urgent'), { priority: 9 });
  // Before 4.0 it waits its turn.
  expect(await purging).toMatchObject(broker.version < '4' ? { done: 500 } : { code: 'CONFLICT' });
  await expect
    .poll(async () => String((await channel.get(queue, { noAck: true })).content), { interval: 1 })
    .toBe('urgent');
});

test("a queue that gives up no message singly takes the broker's own purge, which has no cap", async () => {
  const queue = await filled(numbers(1, 1200), { 'x-queue-type': 'quorum', 'x-single-active-consumer': true });
  const purge = (more) =>
    api.run('purgeMessages', { vhost, queue, all: true, acceptHazards: ['MESSAGES_LOST'], ...more });
  expect(await purge({ maxMessages: 2000 })).toMatchObject({
    code: 'REFUSED',
    message: expect.stringContaining('atOnce'),
  });
  expect(await purge({ maxMessages: 2000, atOnce: true })).toMatchObject({ code: 'INVALID_INPUT', field: 'atOnce' });
  expect(await purge({ atOnce: true })).toMatchObject({ done: 1200, messageCount: '0' });
});

test('a sent message keeps its types, and one that is unrouted, refused or unspeakable fails', async () => {
  const queue = await filled([]);
  const headers = [
    { name: 'big', type: 'LONG', value: '9007199254740993' },
    { name: 'map', type: 'MAP', value: '{"!":[1,"a",null]}' },
    { name: 'price', type: 'DECIMAL', value: '-1.23' },
  ];
  const send = (destination, more = {}) =>
    api.run('sendMessage', { to: destination, message: { body: { text: 'é' }, ...more } });
  const { messageId } = await send(to('', queue), { headers, subject: 's' });
  expect((await peek(queue)).messages).toMatchObject([{ messageId, subject: 's', headers, body: { text: 'é' } }]);

  const full = await filled(['1'], { 'x-max-length': 1, 'x-overflow': 'reject-publish' });
  expect(await send(to('', full))).toMatchObject({
    code: 'REFUSED',
    message: expect.stringContaining('refused the message'),
  });
  expect(await send(to('amq.direct', 'nowhere'))).toMatchObject({
    code: 'REFUSED',
    message: expect.stringContaining('no queue'),
  });
  expect(await send(to('missing'))).toMatchObject({ code: 'NOT_FOUND' });
  expect(await send(to('', 'tapline.x'))).toMatchObject({ code: 'INVALID_INPUT' });
  for (const [type, value] of [
    ['ULONG', '1'],
    ['DOUBLE', 'NaN'],
  ]) {
    expect(await send(to('', queue), { headers: [{ name: 'n', type, value }] })).toMatchObject({
      code: 'INVALID_INPUT',
    });
  }
});

test("a replay keeps each message's routing key and CC, or goes to one queue", async () => {
  const [exchange, eu, us, other] = [uniqueName('orders'), await filled([]), await filled([]), await filled([])];
  await channel.assertExchange(exchange, 'direct');
  await channel.bindQueue(eu, exchange, 'eu');
  await channel.bindQueue(us, exchange, 'us');
  const tap = await gateway.installTap('', { source: { rabbitmq: { vhost, exchange } } });
  channel.publish(exchange, 'eu', Buffer.from('1'), { CC: 'us', appId: 'shop', headers: { n: 1 } });
  channel.publish(exchange, 'us', Buffer.from('2'));
  await expect.poll(async () => (await api.plan('replayMessages', { tap })).messages.count).toBe(2);

  expect(await api.ended(await api.run('replayMessages', { tap }))).toMatchObject({ state: 'SUCCEEDED', sent: 2 });
  await api.ended(await api.run('replayMessages', { tap, to: to('', other) }));
  const [inEu, inUs, inOther] = await Promise.all([eu, us, other].map(async (queue) => (await peek(queue)).messages));
  expect([inEu, inUs, inOther].map(textsOf)).toEqual([
    ['1', '1'],
    ['1', '2', '1', '2'],
    ['1', '2'],
  ]);
  expect(inEu[1].headers.map(({ name, type }) => `${name} ${type}`)).toEqual([
    'CC LIST',
    'n BYTE',
    'tapline_replay STRING',
    'tapline_replay_of STRING',
  ]);

  expect(inOther[0].headers.map(({ name }) => name)).not.toContain('CC');
});

test("a failed replay's remainder counts what the broker accepted behind a refused message", async () => {
  const exchange = uniqueName('orders');
  await channel.assertExchange(exchange, 'direct');
  for (const key of ['eu', 'us']) await channel.bindQueue(await filled([]), exchange, key);
  const tap = await gateway.installTap('', { source: { rabbitmq: { vhost, exchange } } });
  for (const key of ['eu', 'us']) channel.publish(exchange, key, Buffer.from(key));
  await expect.poll(async () => (await api.plan('replayMessages', { tap })).messages.count).toBe(2);

  const unrouted = await api.ended(await api.run('replayMessages', { tap, to: to('amq.direct') }));
  expect(unrouted).toMatchObject({ state: 'FAILED', sent: 0, detail: expect.stringContaining('no queue') });
  expect((await api.plan('replayMessages', await api.remainder(unrouted))).hazards).toEqual([]);

  // The first of the burst is refused, and the second accepted.
  const [partly, late] = [uniqueName('partly'), await filled([])];
  await channel.assertExchange(partly, 'direct');
  await channel.bindQueue(late, partly, 'us');
  const holed = await api.ended(await api.run('replayMessages', { tap, to: to(partly) }));
  const rest = await api.remainder(holed);
  expect([holed.state, holed.sent, rest.maxMessages, rest.node]).toEqual(['FAILED', 1, 2, undefined]);
  await channel.bindQueue(late, partly, 'eu');
  expect(await api.run('replayMessages', rest)).toMatchObject({
    code: 'CONFIRMATION_REQUIRED',
    message: expect.stringContaining('Up to 2 messages would arrive twice'),
  });
  const mended = await api.ended(await api.run('replayMessages', { ...rest, acceptHazards: ['DELIVERED_AGAIN'] }));
  expect(mended).toMatchObject({ state: 'SUCCEEDED', sent: 2, possibleDuplicates: 2 });
  expect(await api.remainder(holed)).toBeNull();
  expect(await api.remainder(unrouted)).not.toBeNull();
});

test('when the broker closes the channel over one message of a burst, those before it are in doubt', async () => {
  const [source, target, queue] = [uniqueName('source'), uniqueName('target'), await filled([])];
  for (const exchange of [source, target]) {
    await channel.assertExchange(exchange, 'topic');
    await channel.bindQueue(exchange === target ? queue : await filled([]), exchange, '#');
  }
  const tap = await gateway.installTap('', { source: { rabbitmq: { vhost, exchange: source } } });
  for (const key of ['ok', 'ok', 'denied']) channel.publish(source, key, Buffer.from(key));
  await expect.poll(async () => (await api.plan('replayMessages', { tap })).messages.count).toBe(3);
  await rabbitByHand(broker).put(['topic-permissions', vhost, broker.admin.username], {
    exchange: target,
    write: '^ok$',
    read: '.*',
  });

  const { id, state, sent, detail } = await api.ended(await api.run('replayMessages', { tap, to: to(target) }));
  expect([state, sent + Number(/(\d+) may have arrived/.exec(detail)[1])]).toEqual(['FAILED', 3]);
  await expect.poll(() => depth(queue)).toBe(2);
  const { hazards } = await api.plan('replayMessages', await api.remainder({ id }));
  expect(hazards).toEqual([hazard('HARMFUL', 'DELIVERED_AGAIN')]);
  expect(JSON.stringify(await api.audit())).toContain(`send up to 3 messages to exchange \\"${target}`);
});

test('a consumer leads to its queue and connection, and a channel that has published is a producer', async () => {
  const query = `query ($vhost: String!) { broker(name: "main") { ... on RabbitMQBroker {
    queue(vhost: $vhost, name: "watched") {
      consumers { nodes { name queue { name } connection { clientId vhostName producers { totalCount } } } }
    }
  } } }`;
  await expect
    .poll(async () => (await gateway.data(query, { vhost })).broker.queue.consumers.nodes, { interval: 500 })
    .toEqual([
      {
        name: 'worker',
        queue: { name: 'watched' },
        connection: { clientId: CLIENT, vhostName: vhost, producers: { totalCount: 1 } },
      },
    ]);
  const ofVhost = `query ($vhost: String!) { broker(name: "main") { ... on RabbitMQBroker {
    vhost(name: $vhost) { producers { nodes { vhostName } } }
  } } }`;
  const { nodes } = (await gateway.data(ofVhost, { vhost })).broker.vhost.producers;
  expect(new Set(nodes.map(({ vhostName }) => vhostName))).toEqual(new Set([vhost]));

  // A channel names no exchange, so only a grant for the whole vhost covers it.
  const tokens = ['#', 'watched'].map((pattern, index) => ({
    ...{ name: `narrow${index}`, token: `narrow${index}-secret`, role: 'viewer' },
    ...{ vhosts: [vhost], addresses: [pattern] },
  }));
  const guarded = await gatewayForTest(await rabbitConfigFor(broker, { auth: { tokens } }));
  const seen = await Promise.all(tokens.map(({ token }) => clientOf(guarded.url, token).data(ofVhost, { vhost })));
  expect(seen.map((each) => each.broker.vhost.producers.nodes.length > 0)).toEqual([true, false]);
});
