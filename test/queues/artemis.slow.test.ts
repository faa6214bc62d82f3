import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { hazard, operations } from '../operate/support.ts';
import { consumeAmqp, sendAmqp } from '../support/clients/amqp.ts';
import { sendJava } from '../support/clients/java.ts';
import { exec } from '../support/clients/management.ts';
import { sendMqtt } from '../support/clients/mqtt.ts';
import { sendStomp } from '../support/clients/stomp.ts';
import { startTestGateway, type TestGateway } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, durableSubscription, execOnQueue, newQueue, numbers } from '../support/traffic.ts';
import { queueApi, SENT, succeeded, where } from './api.ts';
import { deadLetters, idsOf, onArtemis, orders } from './brokers.ts';

const TAPPED = `subscription ($tap: String!, $start: StreamStart) {
  capturedMessages(tap: $tap, start: $start) { gaps { reason } messages { ${SENT} } }
}`;
const CAUTIONS = { acceptHazards: ['TARGET_MAY_DROP', 'TARGET_CAN_BLOCK'] };

describe.each(ARTEMIS_VERSIONS)('on Artemis %s', (version) => {
  let broker: ArtemisEndpoints;
  let lab: ReturnType<typeof onArtemis>;
  let gateway: TestGateway;
  let api: ReturnType<typeof queueApi>;
  beforeAll(async () => {
    broker = await sharedArtemis(version);
    lab = onArtemis(broker);
    gateway = await startTestGateway(await lab.config());
    api = queueApi(gateway, lab.place);
  });
  afterAll(() => gateway?.stop());

  async function withDeadLetterQueue(settings = {}) {
    const [queue, dlq] = [await lab.newQueue(), await lab.newQueue()];
    await byHand(broker).addSettings(queue, { deadLetterAddress: dlq, ...settings });
    return { queue, dlq };
  }
  const asSent = (messages) =>
    messages
      .map(({ key, routingKey, origin, headers, ...rest }) => ({
        ...rest,
        headers: headers.toSorted((a, b) => a.name.localeCompare(b.name)),
      }))
      .sort((a, b) => a.subject.localeCompare(b.subject));

  test('a dead letter of any client is the message that a tap gave, also once it is parked and retried', async () => {
    const [{ queue, dlq }, park] = [await withDeadLetterQueue(), await lab.newQueue()];
    const watch = await gateway.watch(await gateway.installTap(queue), { query: TAPPED });
    const bodies = [
      { text: 'é' },
      { bytes: Buffer.alloc(150_000, 7) },
      { map: { a: { int: 1 } } },
      { object: 'o' },
      {},
    ];
    const clients = ['core-jms', 'qpid-jms', ...(version !== '2.57.0' ? ['openwire'] : [])];
    await sendJava(
      broker,
      clients.map((client) => ({
        client,
        address: queue,
        messages: bodies.map((body, n) => ({
          ...body,
          type: `${client} ${n}`,
          correlationId: 'c',
          properties: { n: { int: n } },
        })),
      })),
    );
    await sendAmqp(broker, queue, [
      { message_id: 'm3', subject: 'rhea', body: 'x' },
      { subject: 'no id', body: 'y' },
    ]);
    const count = clients.length * bodies.length + 2;
    await expect.poll(() => watch.messages().length).toBe(count);
    const tapped = asSent(watch.messages());
    await lab.fail(queue);

    expect(asSent(await api.read(dlq))).toEqual(tapped);
    const browsed = await gateway.data(`{ browseQueue(broker: "main", queue: "${dlq}") { nodes { ${SENT} } } }`);
    expect(asSent(browsed.browseQueue.nodes)).toEqual(tapped);
    expect(await api.carryOut('MOVE', dlq, { all: true, to: park })).toMatchObject(succeeded(count));
    expect((await api.summary(park)).groups).toMatchObject([{ count, queue }]);
    expect(await api.carryOut('RETRY', park)).toMatchObject(succeeded(count));
    expect(asSent(await api.read(queue))).toEqual(tapped);
  });

  test('a message that AMQP cannot carry survives every look, is said to be incomplete, and is retried whole', async () => {
    const { queue, dlq } = await withDeadLetterQueue();
    const messages = [{ stream: [{ bytes: Buffer.of(1) }] }, { object: null }, { text: '{"n":1}' }];
    await sendJava(broker, [{ client: 'core-jms', address: queue, messages }]);
    await lab.fail(queue);
    for (let round = 0; round < 3; round++)
      expect((await api.read(dlq)).map(({ damage }) => damage !== null)).toEqual([true, true, false]);
    expect(await api.summary(dlq, where('body.n == 1'))).toMatchObject({ matched: 1, unsearched: 2 });
    expect((await api.plan('DISCARD', dlq, { all: true, onlyWhole: true })).messages).toMatchObject({
      count: 1,
      skipped: 2,
    });
    expect((await api.plan('MOVE', dlq, { all: true, to: queue })).hazards).toContainEqual(
      hazard('HARMFUL', 'ORIGIN_LOST'),
    );
    expect(await api.carryOut('RETRY', dlq)).toMatchObject(succeeded(3));
    expect([await lab.depth(queue), await lab.depth(dlq), await lab.killed(dlq)]).toEqual([3, 0, 0]);
  });

  test('hundreds of CORE messages are retried and discarded in order, and just those that match', async () => {
    const { queue, dlq } = await withDeadLetterQueue();
    const messages = numbers(1, 700).map((n) => ({ text: `{"n":${n}}` }));
    const [ids] = await sendJava(broker, [{ client: 'core-jms', address: queue, messages, transaction: 'commit' }]);
    await lab.fail(queue);
    expect(await api.carryOut('RETRY', dlq, where('body.n % 2 == 0'))).toMatchObject(succeeded(350));
    expect(await api.carryOut('DISCARD', dlq, where('body.n > 100'))).toMatchObject(succeeded(300));
    expect(idsOf(await lab.drain(queue))).toEqual(ids.filter((_, at) => at % 2));
    expect(idsOf(await lab.drain(dlq))).toEqual(ids.filter((_, at) => at % 2 === 0 && at < 100));
  });

  test('messages without ids are told apart over many pages, while some are taken out', async () => {
    const address = uniqueName('plant');
    const queue = `${address}.sub`;
    await durableSubscription(broker, address);
    const bodies = numbers(1, 600).map((n) => `{"pad":"${'x'.repeat(300)}","n":${n}}`);
    if (version !== '2.57.0')
      await sendStomp(
        broker,
        address,
        bodies.map((body) => ({ body })),
        { routing: 'multicast' },
      );
    else
      await sendMqtt(
        broker,
        address,
        bodies.map((payload) => ({ payload })),
      );
    await expect.poll(() => lab.depth(queue)).toBe(600);
    expect(await api.carryOut('DISCARD', queue, where('body.n % 4 == 0'))).toMatchObject(succeeded(150));
    expect((await api.read(queue)).map(({ body }) => body.text)).toEqual(bodies.filter((_, at) => (at + 1) % 4));
  });

  test.each([false, true])(
    'a retried message that fails again reaches its own dead-letter queue; siblings: %s',
    async (hasSibling) => {
      const [address, dla] = [uniqueName('orders'), uniqueName('dla')];
      await byHand(broker).addSettings(address, { deadLetterAddress: dla, autoCreateDeadLetterResources: true });
      const [queue, dlq] = [`${address}.sub`, `DLQ.${address}`];
      await durableSubscription(broker, address);
      if (hasSibling) await durableSubscription(broker, address, `${address}.other`);
      await sendAmqp(broker, address, [{ body: '{"n":1}', durable: true }], { routing: 'multicast' });
      await lab.fail(queue);
      expect(await api.carryOut('RETRY', dlq)).toMatchObject(succeeded(1));
      await lab.fail(queue);
      expect((await api.summary(dlq)).groups).toMatchObject([{ count: 1, address, queue }]);
      const mending = await api.plan('RETRY', dlq, { all: true, set: [{ path: 'n', json: '2' }] });
      expect(mending.hazards).toEqual(hasSibling ? [hazard('BLOCKING', 'TARGET_MAY_DROP')] : []);
    },
  );

  test.each([true, false])(
    'a divert gets nothing of a retry, and a paused queue is worked on; exclusive: %s',
    async (exclusive) => {
      const [{ dlq, queue }, elsewhere] = [await deadLetters(lab, orders(4)), await lab.newQueue()];
      const [{ address }, name] = [(await api.summary(dlq)).groups[0], uniqueName('divert')];
      await byHand(broker).createDivert({ name, address, 'forwarding-address': elsewhere, exclusive });
      onTestFinished(() => byHand(broker).destroyDivert(name));
      expect(await api.carryOut('RETRY', dlq, where('body.n < 3'))).toMatchObject(succeeded(2));
      const { hazards } = await api.plan('RETRY', dlq, { all: true, set: [{ path: 'n', json: '0' }] });
      expect(hazards).toEqual([
        exclusive ? hazard('BLOCKING', 'TARGET_MAY_DROP') : hazard('HARMFUL', 'DELIVERED_AGAIN'),
      ]);
      await execOnQueue(broker, dlq, 'pause()');
      expect(await api.carryOut('DISCARD', dlq)).toMatchObject(succeeded(2));
      expect([idsOf(await lab.drain(queue)), await lab.depth(elsewhere), await lab.depth(dlq)]).toEqual([
        ['m1', 'm2'],
        0,
        0,
      ]);
    },
  );

  test('a look says what it could not read, and a job leaves a message whose target has gone', async () => {
    const { queue, dlq } = await withDeadLetterQueue();
    await lab.send(queue, orders(3));
    await lab.fail(queue);
    await sendAmqp(broker, dlq, [{ body: 'later', message_annotations: { 'x-opt-delivery-delay': 600_000 } }]);
    expect(await api.summary(dlq)).toMatchObject({ total: 4, matched: 3, unread: 1 });
    const job = await api.start(await api.plan('RETRY', dlq), { perSecond: 0.5 });
    await expect.poll(() => lab.depth(queue)).toBe(1);
    await exec(
      broker,
      'updateQueue(java.lang.String)',
      JSON.stringify({ name: queue, address: queue, enabled: false }),
    );
    expect(await api.ended(job)).toMatchObject({
      state: 'FAILED',
      done: 1,
      detail: expect.stringContaining('disabled'),
    });
    expect(await lab.depth(dlq)).toBe(3);
  });

  test('moveMessages keeps the origin too, and loses nothing to an address that a producer fills meanwhile', async () => {
    const [{ dlq, queue }, park, old] = [
      await deadLetters(lab, orders(200)),
      await lab.newQueue(),
      operations(gateway),
    ];
    expect(await old.run('moveMessages', { queue: dlq, all: true, to: park })).toMatchObject({ done: 200 });
    expect(await old.run('retryMessages', { queue: park, all: true, maxMessages: 5, partial: true })).toMatchObject({
      done: 5,
    });
    expect(idsOf(await lab.drain(queue))).toEqual(idsOf(orders(5)));

    const small = await lab.bounded(60);
    const consumer = await consumeAmqp(broker, small);
    let isMoving = true;
    const flood = (async () => {
      while (isMoving) await sendAmqp(broker, small, Array(200).fill({ body: 'other' }));
    })();
    for (let round = 0; round < 8; round++)
      await old.run('moveMessages', { queue: park, all: true, to: small, ...CAUTIONS });
    isMoving = false;
    await flood;
    await expect.poll(() => lab.depth(small)).toBe(0);
    await consumer.close();
    const moved = consumer.messages.flatMap(({ message_id: id }) => id ?? []);
    expect(new Set([...moved, ...idsOf(await lab.drain(park))]).size).toBe(195);
  });

  test('a job stops at a non-destructive queue, and needs consent for a target that lets messages expire', async () => {
    const [queue, to, fleeting] = [uniqueName('kept'), await lab.newQueue(), await lab.newQueue()];
    const settings = { name: queue, 'routing-type': 'ANYCAST', 'auto-create-address': true, 'non-destructive': true };
    await exec(broker, 'createQueue(java.lang.String)', JSON.stringify(settings));
    await lab.send(queue, orders(3));
    expect(await api.carryOut('MOVE', queue, { all: true, to })).toMatchObject({
      state: 'FAILED',
      done: 0,
      possibleDuplicates: 3,
    });
    await byHand(broker).addSettings(fleeting, { expiryDelay: 100, expiryAddress: '' });
    expect((await api.plan('MOVE', to, { all: true, to: fleeting })).hazards).toEqual([
      hazard('HARMFUL', 'TARGET_MAY_DROP'),
    ]);
  });

  test("a wildcard subscription's dead letter is retried", async () => {
    const [prefix, dlq, queue] = [uniqueName('w'), await lab.newQueue(), uniqueName('sub')];
    await byHand(broker).addSettings(`${prefix}.#`, { deadLetterAddress: dlq });
    await durableSubscription(broker, `${prefix}.#`, queue);
    await sendAmqp(broker, `${prefix}.eu`, [{ body: 'x' }], { routing: 'multicast' });
    await lab.fail(queue);
    expect([await api.carryOut('RETRY', dlq), await lab.depth(queue)]).toMatchObject([succeeded(1), 1]);
  });

  test('a paged queue is read to its end, and moved from its head', async () => {
    const name = uniqueName('paged');
    await byHand(broker).addSettings(name, { maxSizeMessages: 50, maxReadPageMessages: 100, pageSizeBytes: 20_000 });
    const [queue, to] = [await newQueue(broker, name), await lab.newQueue()];
    await lab.send(queue, orders(1500));
    const planned = await api.plan('MOVE', queue, { all: true, to });
    expect(planned).toMatchObject({ matched: 1500, unread: 0, hazards: [hazard('HARMFUL', 'PAGED_QUEUE')] });
    expect(await api.ended(await api.start(planned))).toMatchObject(succeeded(1500));
    expect(idsOf(await lab.drain(to))).toEqual(idsOf(orders(1500)));
  });
});
