import { once } from 'node:events';
import { connect } from 'amqplib';
import rhea from 'rhea';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { rabbitMqVersionOf } from '../../src/sandbox/rabbitmq.ts';
import { publishExactly } from '../../src/vendors/rabbitmq/queues/frames.ts';
import { hazard } from '../operate/support.ts';
import { gatewayForTest, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { rabbitByHand, rabbitEntry } from '../support/rabbitmq.ts';
import { sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { queueApi, succeeded } from './api.ts';
import { deadLetters, idsOf, onRabbitMq, order, orders } from './brokers.ts';

let lab: Awaited<ReturnType<typeof onRabbitMq>>;
let config: Awaited<ReturnType<typeof lab.config>>;
let gateway: TestGateway;
let api: ReturnType<typeof queueApi>;
beforeAll(async () => {
  lab = await onRabbitMq(await sharedRabbitMq(), 'quorum');
  config = await lab.config();
  gateway = await startTestGateway(config);
  api = queueApi(gateway, lab.place);
});
afterAll(async () => {
  await gateway?.stop();
  await lab?.close();
});

const CLASSIC = { 'x-queue-type': 'classic' };

test('a copy keeps every property and the types of its headers, and no exchange stays behind', async () => {
  const headers = {
    byte: { '!': 'int8', value: 1 },
    long: { '!': 'int64', value: 9007199254740993n },
    list: [{ '!': 'float', value: 1.5 }, Buffer.of(255), { at: { '!': 'timestamp', value: 5 } }],
  };
  const properties = { headers, correlationId: 'c', replyTo: 'r', type: 't', appId: 'a', timestamp: 7, priority: 2 };
  const [queue, to] = [await lab.newQueue(), await lab.newQueue(CLASSIC)];
  await lab.send(to, [order(1, properties)]);
  await lab.send(queue, [order(1, { ...properties, userId: lab.broker.admin.username })]);
  expect((await api.summary(queue)).hazards).toEqual([hazard('NOTICE', 'REPUBLISHES')]);
  expect(await api.carryOut('MOVE', queue, { all: true, to })).toMatchObject(succeeded(1));
  const [sent, moved] = await api.read(to);
  expect(moved).toEqual({ ...sent, key: expect.any(String), routingKey: queue });
  const [first, second] = [await lab.channel().get(to), await lab.channel().get(to)];
  const kept = { 'x-tapline-exchange': '', 'x-tapline-user-id': lab.broker.admin.username };
  expect(second.properties).toEqual({ ...first.properties, headers: { ...first.properties.headers, ...kept } });
  const exchanges = await rabbitByHand(lab.broker).get(['exchanges', lab.vhost]);
  expect(exchanges.filter(({ name }) => name.startsWith('tapline.'))).toEqual([]);
});

test('a look at a queue with a consumer has to be accepted', async () => {
  const queue = await lab.newQueue(CLASSIC);
  await lab.send(queue, orders(5));
  await lab.channel().prefetch(1);
  await lab.channel().consume(queue, () => {});
  expect(await api.summary(queue)).toMatchObject({ code: 'CONFIRMATION_REQUIRED' });
  expect(await api.summary(queue, { acceptHazards: ['MARKS_REDELIVERED'] })).toMatchObject({ matched: 4 });
});

test('a look deletes no auto-delete queue, and sees each message of a queue with priorities once', async () => {
  const [fleeting, ranked] = [uniqueName('q'), await lab.newQueue()];
  await lab.channel().assertQueue(fleeting, { autoDelete: true });
  const mixed = orders(90).map((each, at) => ({ ...each, priority: at % 3 ? 0 : 9 }));
  for (const queue of [fleeting, ranked]) {
    await lab.send(queue, mixed);
    for (let round = 0; round < 25; round++) expect(await api.summary(queue)).toMatchObject({ total: 90, matched: 90 });
    expect((await api.read(queue)).map(({ messageId }) => messageId).sort()).toEqual(idsOf(mixed).sort());
    expect(await lab.depth(queue)).toBe(90);
  }
});

test('a user who may not publish costs a quorum queue no delivery, however often it tries', async () => {
  const [{ dlq }, user, admin] = [
    await deadLetters(lab, orders(3)),
    { username: uniqueName('u'), password: 'p' },
    rabbitByHand(lab.broker),
  ];
  await admin.put(['users', user.username], { password: user.password, tags: 'monitoring' });
  await admin.put(['permissions', lab.vhost, user.username], { configure: '^tapline\\.', write: '', read: '.*' });
  const limited = queueApi(
    await gatewayForTest(await lab.config({ brokers: [rabbitEntry(lab.broker, user)] })),
    lab.place,
  );
  for (let round = 0; round < 22; round++)
    expect(await limited.summary(dlq)).toMatchObject({ code: 'BROKER_UNAUTHORIZED' });
  expect(idsOf(await lab.drain(dlq))).toEqual(['m1', 'm2', 'm3']);
});

test('looks through two gateways at once each see the whole queue', async () => {
  const [{ dlq }, other] = [await deadLetters(lab, orders(500)), queueApi(await gatewayForTest(config), lab.place)];
  const summaries = await Promise.all([api, other, api].map((each) => each.summary(dlq)));
  expect(summaries).toMatchObject(Array(3).fill({ total: 500, matched: 500 }));
});

test('a look ends only once a long queue has its messages back', async () => {
  const queue = await lab.newQueue(CLASSIC);
  await lab.send(queue, orders(20_000));
  for (let round = 0; round < 2; round++)
    expect(await api.summary(queue)).toMatchObject({ total: 20_000, matched: 20_000 });
});

// Before version 4 the broker keeps every message as AMQP 0-9-1, so there is no such message.
if (!rabbitMqVersionOf({}).startsWith('3.'))
  test('a message that AMQP 0-9-1 would refuse as it is survives a look and a move', async () => {
    const [queue, to] = [await lab.newQueue(), await lab.newQueue()];
    const { port } = new URL(lab.broker.amqpUrl);
    const connection = rhea
      .create_container()
      .connect({ host: '127.0.0.1', port: Number(port), hostname: `vhost:${lab.vhost}`, ...lab.broker.admin });
    const sender = connection.open_sender(`/queues/${queue}`);
    await once(sender, 'sendable');
    sender.send({
      message_id: 'cc',
      application_properties: { CC: 'ann' },
      body: rhea.message.data_section(Buffer.from('x')),
    });
    await once(sender, 'accepted');
    connection.close();
    const first = await api.read(queue);
    expect(await api.read(queue)).toEqual(first);
    expect(await api.carryOut('MOVE', queue, { all: true, to })).toMatchObject(succeeded(1));
    expect(await api.read(to)).toMatchObject([{ messageId: 'cc', headers: [{ name: 'CC', value: 'ann' }] }]);
  });

test('a quorum queue that would not take its messages back is not read', async () => {
  const queue = await lab.newQueue({ 'x-max-length-bytes': 100_000, 'x-overflow': 'reject-publish' });
  await lab.send(queue, orders(400, { body: 'x'.repeat(1000) })).catch(() => {});
  const depth = await lab.depth(queue);
  for (let round = 0; round < 25; round++) expect(await api.summary(queue)).toMatchObject({ code: 'REFUSED' });
  expect(await lab.depth(queue)).toBe(depth);
});

test('a Spring AMQP message can be retried again, and a later failure elsewhere counts before old headers', async () => {
  const [errors, work] = [await lab.newQueue(CLASSIC), await lab.newQueue(CLASSIC)];
  let message = order(1);
  await lab.send(work, [message]);
  for (let round = 0; round < 2; round++) {
    const { fields, properties } = await lab.channel().get(work, { noAck: true });
    const failure = { 'x-original-exchange': fields.exchange, 'x-original-routingKey': fields.routingKey };
    message = order(1, { headers: { ...properties.headers, ...failure } });
    await lab.send(errors, [message]);
    expect(await api.carryOut('RETRY', errors)).toMatchObject(succeeded(1));
  }
  const { dlq, queue } = await deadLetters(lab, [order(1, { headers: { 'NServiceBus.FailedQ': work } })]);
  expect((await api.summary(dlq)).groups).toMatchObject([{ queue }]);
});

test('a message whose headers nearly fill a frame is moved once, and what others hold is counted as unread', async () => {
  const [queue, to] = [await lab.newQueue(CLASSIC), await lab.newQueue(CLASSIC)];
  const frameBytes = lab.channel().connection.frameMax;
  const bytes = Buffer.concat([
    Buffer.of(0x20, 0, 0, 0, 0, 0, 1, 0x68, 0x53, 0, 0, 0, 0),
    Buffer.alloc(frameBytes - 40, 'x'),
  ]);
  bytes.writeUInt32BE(bytes.length - 6, 2);
  bytes.writeUInt32BE(bytes.length - 13, 9);
  const { hostname, port } = new URL(lab.broker.amqpUrl);
  const connection = await connect({ hostname, port, vhost: lab.vhost, ...lab.broker.admin });
  onTestFinished(() => connection.close());
  const channel = await connection.createConfirmChannel();
  await lab.send(queue, orders(2));
  await new Promise((resolve) =>
    publishExactly(channel, '', { routingKey: queue, properties: bytes, body: Buffer.of(1) }, resolve),
  );
  await channel.get(queue);
  const planned = await api.plan('MOVE', queue, { all: true, to });
  expect(planned).toMatchObject({ total: 3, unread: 1 });
  expect([await api.ended(await api.start(planned)), await lab.depth(to)]).toMatchObject([succeeded(2), 2]);
});

test('a target that refuses messages ends the job, and those stay', async () => {
  const { dlq } = await deadLetters(lab, orders(30));
  const to = await lab.newQueue({ ...CLASSIC, 'x-max-length': 10, 'x-overflow': 'reject-publish' });
  expect(await api.carryOut('MOVE', dlq, { all: true, to })).toMatchObject({ state: 'FAILED', done: 10 });
  expect(idsOf([...(await lab.drain(to)), ...(await lab.drain(dlq))])).toEqual(idsOf(orders(30)));
});
