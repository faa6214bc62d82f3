import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { operations } from '../operate/support.ts';
import { startTestGateway, type TestGateway } from '../support/gateway.ts';
import { sharedArtemis, sharedRabbitMq } from '../support/servers.ts';
import { queueApi, succeeded, where } from './api.ts';
import { deadLetters, idsOf, type Lab, onArtemis, onRabbitMq, order, orders } from './brokers.ts';

const LABS = {
  'Artemis 2.40': async () => onArtemis(await sharedArtemis('2.40.0')),
  'Artemis 2.57': async () => onArtemis(await sharedArtemis('2.57.0')),
  'classic queues': async () => onRabbitMq(await sharedRabbitMq(), 'classic'),
  'quorum queues': async () => onRabbitMq(await sharedRabbitMq(), 'quorum'),
};

describe.each(Object.keys(LABS))('on %s', (name) => {
  let lab: Lab;
  let gateway: TestGateway;
  let api: ReturnType<typeof queueApi>;
  beforeAll(async () => {
    lab = await LABS[name]();
    gateway = await startTestGateway(await lab.config());
    api = queueApi(gateway, lab.place);
  });
  afterAll(async () => {
    await gateway?.stop();
    await lab?.close();
  });

  test('a look gives every message whole and in order, however often, and even if its client leaves', async () => {
    const sent = [...orders(150), order(151, { body: JSON.stringify({ pad: 'x'.repeat(1_500_000) }) }), order(152)];
    const { dlq, queue } = await deadLetters(lab, sent);
    const first = await api.read(dlq);
    expect(first.map(({ messageId, body }) => [messageId, body.text])).toEqual(sent.map(({ id, body }) => [id, body]));
    expect(first[0]).toMatchObject({ origin: { queue }, headers: [{ name: 'region', value: 'EU' }], damage: null });
    for (let round = 0; round < 25; round++) expect(await api.summary(dlq)).toMatchObject({ matched: 152, unread: 0 });
    const left = api.stream(dlq);
    await expect.poll(() => left.results.length, { interval: 1 }).toBeGreaterThan(0);
    await left.close();
    expect(await api.read(dlq)).toEqual(first);
    expect(idsOf(await lab.drain(dlq))).toEqual(idsOf(sent));
  });

  test("a summary groups by origin and by the frameworks' errors, or by an expression", async () => {
    const { dlq, queue } = await deadLetters(lab, orders(9));
    const failed = (headers, count = 1) =>
      Array.from({ length: count }, (_, n) => order(100 + n, { headers: headers(n) }));
    await lab.send(dlq, [
      ...failed((n) => ({ 'x-original-exchange': 'shop', 'x-exception-message': `No order ${4471 + n}` }), 4),
      ...failed(
        () => ({ 'MT-Reason': 'fault', 'MT-Fault-InputAddress': 'rabbitmq://mq/v/ship', 'MT-Fault-Message': 'No van' }),
        3,
      ),
      ...failed(
        (n) => ({ 'NServiceBus.FailedQ': 'Sales', 'NServiceBus.TimeOfFailure': `2030-01-3${n} 09:30:00:120000 Z` }),
        2,
      ),
      { id: 'binary', body: Buffer.of(255, 254) },
    ]);
    expect((await api.summary(dlq)).groups).toMatchObject([
      { count: 9, queue, error: null, sample: { messageId: 'm1' } },
      { count: 4, address: 'shop', queue: null, error: 'No order …' },
      { count: 3, queue: 'ship', reason: 'fault', error: 'No van' },
      { count: 2, queue: 'Sales', oldestAt: '2030-01-30T09:30:00.120Z', newestAt: '2030-01-31T09:30:00.120Z' },
      { count: 1, queue: null, reason: null },
    ]);
    const byRegion = await api.summary(dlq, { by: 'headers.region', ...where(`origin.queue == '${queue}'`) });
    expect(byRegion.groups.map(({ value, count }) => [value, count])).toEqual([
      ['EU', 5],
      ['NA', 4],
    ]);
    expect(await api.summary(dlq, where('body.n < 3'))).toMatchObject({ total: 19, matched: 2, unsearched: 1 });
    expect(await api.summary(dlq, { by: 'body.cause' })).toMatchObject({ matched: 19, ungrouped: 1 });
    expect(await api.summary(dlq, { by: 'bodi.x' })).toMatchObject({ code: 'INVALID_INPUT', field: 'by' });
  });

  test('a retry takes what its plan counted to the original queue alone, from where it can fail again', async () => {
    const { dlq, queue, sibling } = await deadLetters(lab, orders(300));
    const planned = await api.plan('RETRY', dlq, where("body.cause == 'timeout'"));
    expect(planned.messages).toMatchObject({ count: 100, targets: [{ name: queue, count: 100 }] });
    await lab.send(queue, [order(303)]);
    await lab.fail(queue);
    expect(await api.ended(await api.start(planned))).toMatchObject(succeeded(100));
    expect([await lab.depth(queue), await lab.depth(sibling), await lab.depth(dlq)]).toEqual([100, 301, 201]);
    expect(await api.run('startQueueJob', { plan: planned.plan })).toMatchObject({ code: 'NOT_FOUND' });

    const [{ address }] = (await api.summary(dlq)).groups;
    await lab.fail(queue);
    expect((await api.summary(dlq)).groups).toMatchObject([{ count: 301, queue, address }]);
    const byIds = await api.plan('RETRY', dlq, { ids: ['m6', (await api.read(dlq))[0].key, 'none'] });
    expect(byIds.messages).toMatchObject({ count: 2, missingIds: ['none'] });
    expect(await api.ended(await api.start(byIds))).toMatchObject(succeeded(2));
    const key = lab.vhost && { routingKey: 'eu.order' };
    expect(await lab.drain(queue)).toMatchObject(
      [1, 6].map((n) => ({ id: `m${n}`, body: Buffer.from(order(n).body), ...key })),
    );
    const [kept, again] = [
      orders(300).filter((_, at) => (at + 1) % 3),
      orders(300).filter((_, at) => (at + 1) % 3 === 0),
    ];
    expect(idsOf(await lab.drain(dlq))).toEqual(
      idsOf([...kept, order(303), ...again]).filter((id) => !/^m[16]$/.test(id)),
    );
  });

  test("a group's key chooses that group alone, and `first` one of two that are alike", async () => {
    const dlq = await lab.newQueue();
    const failed = (n, exchange, error) =>
      order(n, { headers: { ...(exchange && { 'x-original-exchange': exchange }), 'x-exception-message': error } });
    const sent = [
      failed(1, 'shop', 'No order 4471'),
      failed(2, 'shop', 'No order 4472'),
      failed(3, null, 'No order 4471'),
    ];
    await lab.send(dlq, [...sent, failed(4, 'null', 'No order 4471'), order(5), order(5)]);
    const idsIn = async (more) => {
      const { groups } = await api.summary(dlq, more);
      const found = [];
      for (const { key } of groups)
        found.push((await api.read(dlq, { ...more, group: key })).map((each) => each.messageId));
      return found;
    };
    expect(await idsIn({})).toEqual([['m1', 'm2'], ['m5', 'm5'], ['m3'], ['m4']]);
    expect(await idsIn({ by: 'body.cause', ...where('body.n > 1') })).toEqual([['m2', 'm5', 'm5'], ['m3'], ['m4']]);
    expect(await api.plan('DISCARD', dlq, { group: '' })).toMatchObject({ code: 'INVALID_INPUT', field: 'group' });
    expect(await api.plan('DISCARD', dlq, { all: true, first: 0 })).toMatchObject({ field: 'first' });

    const [{ key: group }, { key: twins }] = (await api.summary(dlq)).groups;
    expect(await api.carryOut('DISCARD', dlq, { group })).toMatchObject(succeeded(2));
    const [to, set] = [await lab.newQueue(), [{ path: 'n', json: '9007199254740993' }]];
    const planned = await api.plan('MOVE', dlq, { group: twins, first: 1, to, set });
    expect(planned).toMatchObject({ matched: 2, messages: { count: 1, skipped: 0 } });
    expect(planned.mendedBody.text).toBe(order(5).body.replace('5', set[0].json));
    await api.ended(await api.start(planned));
    expect(idsOf(await lab.drain(dlq))).toEqual(['m3', 'm4', 'm5']);
    const jobs = await gateway.data(
      `query ($broker: String, $vhost: String, $dlq: String, $to: String) {
        here: queueJobs(broker: $broker, vhost: $vhost, queue: $dlq) { action plan }
        there: queueJobs(queue: $to) { id } elsewhere: queueJobs(broker: "other") { id }
      }`,
      { ...lab.place, dlq, to },
    );
    expect(jobs).toMatchObject({ here: [{ plan: planned.plan }, { action: 'DISCARD' }], there: [], elsewhere: [] });
  });

  test('a message that stays is none the worse for many jobs', async () => {
    const { dlq, queue } = await deadLetters(lab, orders(30));
    for (let n = 30; n > 8; n--)
      expect(await api.carryOut('DISCARD', dlq, { ids: [`m${n}`] })).toMatchObject(succeeded(1));
    expect((await api.summary(dlq)).groups).toMatchObject([{ count: 8, queue }]);
    expect(idsOf(await lab.drain(dlq))).toEqual(idsOf(orders(8)));
  });

  test('parking keeps the origin', async () => {
    const [{ dlq, queue }, park] = [await deadLetters(lab, orders(5)), await lab.newQueue()];
    expect(await api.carryOut('MOVE', dlq, { all: true, to: park })).toMatchObject(succeeded(5));
    expect(await api.carryOut('RETRY', park)).toMatchObject(succeeded(5));
    expect([idsOf(await lab.drain(queue)), await lab.depth(dlq), await lab.depth(park)]).toEqual([
      idsOf(orders(5)),
      0,
      0,
    ]);
  });

  test('a body is mended in its own encoding, a header too, and the audit trail has both ids', async () => {
    const packed = order(2, {
      body: gzipSync('{ "currency": "EURO", "big": 12345678901234567890 }'),
      contentEncoding: 'gzip',
    });
    const { dlq, queue } = await deadLetters(lab, [
      order(1),
      packed,
      order(3, { body: 'no JSON', contentType: undefined }),
    ]);
    const setHeaders = [
      { name: 'region', json: 'null' },
      { name: 'attempt', json: '2' },
    ];
    const planned = await api.plan('RETRY', dlq, { all: true, set: [{ path: 'currency', json: '"EUR"' }], setHeaders });
    expect(planned.messages).toMatchObject({ count: 2, skipped: 1 });
    expect(await api.ended(await api.start(planned))).toMatchObject(succeeded(2));
    const [plain, zipped] = await lab.drain(queue);
    expect(plain).toMatchObject({
      id: 'm1',
      body: Buffer.from(order(1).body.replace('EURO', 'EUR')),
      headers: { attempt: 2 },
    });
    expect(plain.headers).not.toHaveProperty('region');
    expect(String(gunzipSync(zipped.body))).toBe('{ "currency": "EUR", "big": 12345678901234567890 }');
    const trail = JSON.stringify(await operations(gateway).audit());
    expect(trail).toMatch(new RegExp(`m1\\\\" \\(key \\w+\\) becomes ${plain.headers.tapline_mended}`));
    expect(trail).not.toContain('EUR');
    expect(idsOf(await lab.drain(dlq))).toEqual(['m3']);
  });

  test('a discard needs consent, and of messages that are alike takes no more than it counted', async () => {
    const [queue, alike] = [await lab.newQueue(), Array(40).fill({ body: 'ping' })];
    await lab.send(queue, alike);
    const planned = await api.plan('DISCARD', queue);
    expect(await api.run('startQueueJob', { plan: planned.plan })).toMatchObject({ code: 'CONFIRMATION_REQUIRED' });
    await lab.send(queue, alike.slice(0, 3));
    expect(await api.read(queue, { plan: planned.plan })).toHaveLength(40);
    expect(await api.ended(await api.start(planned))).toMatchObject(succeeded(40));
    expect(await lab.depth(queue)).toBe(3);
  });

  test('a job keeps to its rate, takes its queue alone, and can be cancelled', async () => {
    const { dlq, queue } = await deadLetters(lab, orders(60));
    const [planned, rival] = [await api.plan('RETRY', dlq), await api.plan('RETRY', dlq)];
    const job = await api.start(planned, { perSecond: 0.1 });
    await expect.poll(async () => (await api.job(job.id)).done).toBe(1);
    const acceptHazards = ['MARKS_REDELIVERED', 'REPUBLISHES'];
    expect(await api.run('startQueueJob', { plan: rival.plan, acceptHazards })).toMatchObject({ code: 'CONFLICT' });
    await api.run('cancelQueueJob', { id: job.id });
    expect(await api.ended(job)).toMatchObject({ state: 'CANCELLED', done: 1, possibleDuplicates: 0 });
    expect(await api.ended(await api.start(rival))).toMatchObject({
      state: 'FAILED',
      done: 59,
      detail: expect.stringContaining('did not find 1 message'),
    });
    expect(idsOf(await lab.drain(queue))).toEqual(idsOf(orders(60)));
  });

  test('a move stops at a target that fills, and loses nothing', async () => {
    const [{ dlq }, small] = [await deadLetters(lab, orders(50)), await lab.bounded(20)];
    const planned = await api.plan('MOVE', dlq, { all: true, to: small });
    const keepsOrder = !planned.hazards.some(({ code }) => code === 'ORDER_CHANGES');
    expect(keepsOrder).toBe(!!lab.vhost);
    const job = await api.ended(await api.start(planned));
    expect(job).toMatchObject({ state: 'FAILED', detail: expect.stringContaining('is full'), possibleDuplicates: 0 });
    const moved = await lab.drain(small);
    expect([moved.length, job.done > 0]).toEqual([job.done, true]);
    // An address at its limit can drop one copy and take the next, so the two queues need not divide at one place.
    const [all, there] = [idsOf(orders(50)), idsOf(moved)];
    const inOrder = all.filter((id) => there.includes(id));
    expect(keepsOrder ? there : there.toSorted()).toEqual(keepsOrder ? inOrder : inOrder.toSorted());
    expect(idsOf(await lab.drain(dlq))).toEqual(all.filter((id) => !there.includes(id)));
  });

  test('bad input names its field, and a message with no origin is left out of a retry', async () => {
    const queue = await lab.newQueue();
    await lab.send(queue, [order(1), order(2, { headers: { 'NServiceBus.FailedQ': 'tapline.x' } })]);
    const refused = [
      ['RETRY', {}, 'all'],
      ['RETRY', where(' '), 'all'],
      ['RETRY', { all: true, ids: ['a'] }, 'all'],
      ['MOVE', { all: true }, 'to'],
      ['MOVE', { all: true, to: queue }, 'to'],
      ['MOVE', { all: true, to: 'nowhere' }, 'to'],
      ['RETRY', { all: true, set: [{ path: 'a', json: 'EUR' }] }, 'set.0.json'],
      [
        'RETRY',
        { all: true, setHeaders: [{ name: lab.vhost ? 'BCC' : '_AMQ_ROUTE_TO', json: '1' }] },
        'setHeaders.0.name',
      ],
    ];
    for (const [action, more, field] of refused) expect(await api.plan(action, queue, more)).toMatchObject({ field });
    expect((await api.plan('RETRY', queue)).messages).toMatchObject({ count: 0, skipped: 2 });
    expect(await lab.depth(queue)).toBe(2);
  });
});
