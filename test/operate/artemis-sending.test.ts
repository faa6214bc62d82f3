import rhea from 'rhea';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { sendAmqp } from '../support/clients/amqp.ts';
import { sendJava } from '../support/clients/java.ts';
import { exec, readQueue } from '../support/clients/management.ts';
import { configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, durableSubscription, newQueue, numbers, sendNumbers } from '../support/traffic.ts';
import { hazard, operations, textsOf } from './support.ts';

const STORED = `query ($tap: String!) { tap(name: $tap) { messages(first: 1000) { nodes {
  cursor messageId correlationId subject replyTo groupId contentType priority durable sentAt
  headers { name type value } body { kind text base64 }
} } } }`;

const to = (address, more = {}) => ({ artemis: { address, ...more } });

async function stored(gateway, tap, count) {
  const read = async () => (await gateway.data(STORED, { tap })).tap.messages.nodes;
  await expect.poll(async () => (await read()).length).toBe(count);
  return read();
}

async function captured(broker, gateway, count, options = {}) {
  const queue = await newQueue(broker);
  const tap = await gateway.installTap(queue, options);
  await sendNumbers(broker, queue, 1, count);
  return { queue, tap, messages: await stored(gateway, tap, count) };
}

describe.each(ARTEMIS_VERSIONS)('on Artemis %s', (version) => {
  let broker: ArtemisEndpoints;
  let gateway: TestGateway;
  let api: ReturnType<typeof operations>;

  beforeAll(async () => {
    broker = await sharedArtemis(version);
    gateway = await startTestGateway(await configFor(broker, { capture: { maxBodyBytes: '1KiB' } }));
    api = operations(gateway);
  });
  afterAll(() => gateway?.stop());

  const texts = async (queue) => textsOf((await api.browse(queue, { first: 1000 })).nodes);

  test('a sent message reaches a queue or a topic as it was described', async () => {
    const [queue, topic] = [await newQueue(broker), uniqueName('topic')];
    await durableSubscription(broker, topic);
    const tap = await gateway.installTap(queue);
    const headers = [
      { name: 'big', type: 'LONG', value: '9007199254740993' },
      { name: 'region', type: 'STRING', value: '<é>' },
    ];
    const message = { correlationId: 'c', subject: 's', groupId: 'g', priority: 7, headers };
    const { messageId } = await api.run('sendMessage', {
      to: to(queue),
      message: { ...message, body: { text: 'héllo' } },
    });
    await api.run('sendMessage', { to: to(topic), message: { body: { base64: 'AP8=' } } });

    expect(await stored(gateway, tap, 1)).toMatchObject([
      { ...message, messageId, durable: true, body: { kind: 'TEXT', text: 'héllo' } },
    ]);
    expect(await texts(queue)).toEqual(['héllo']);
    expect((await api.browse(`${topic}.sub`)).nodes).toMatchObject([{ body: { kind: 'BYTES', base64: 'AP8=' } }]);
    expect(JSON.stringify(await api.audit())).not.toMatch(/héllo|region/);
  });

  test('a send that would go nowhere, or that the broker refuses, fails and makes nothing', async () => {
    const [missing, bare, full, locked] = ['missing', 'bare', 'full', 'locked'].map(uniqueName);
    await exec(broker, 'createAddress(java.lang.String,java.lang.String)', bare, 'MULTICAST');
    await byHand(broker).addSettings(full, { addressFullMessagePolicy: 'FAIL', maxSizeMessages: 1 });
    for (const name of [full, locked]) await newQueue(broker, name);
    await sendNumbers(broker, full, 1, 1);
    const signature = `addSecuritySettings(${Array(8).fill('java.lang.String')})`;
    await exec(broker, signature, locked, 'app', '', '', '', '', '', '');
    const send = (address, message = {}) =>
      api.run('sendMessage', { to: to(address), message: { body: { text: 'x' }, ...message } });

    expect(await send(missing)).toMatchObject({ code: 'NOT_FOUND' });
    expect(await exec(broker, 'listBindingsForAddress(java.lang.String)', missing)).toBe('');
    expect(await send(bare)).toMatchObject({
      code: 'CONFIRMATION_REQUIRED',
      hazards: [hazard('HARMFUL', 'TARGET_MAY_DROP')],
    });
    expect(await send(locked)).toMatchObject({ code: 'BROKER_UNAUTHORIZED' });
    await send(full);
    expect(await send(full)).toMatchObject({ code: 'REFUSED', message: expect.stringContaining('full') });
    for (const address of ['tapline.x', 'activemq.management', 'a.#', 'a::b']) {
      expect(await send(address)).toMatchObject({ code: 'INVALID_INPUT', field: 'to.artemis.address' });
    }
    expect(await send(full, { headers: [{ name: 'n', type: 'BYTE', value: '128' }] })).toMatchObject({
      code: 'INVALID_INPUT',
    });
    expect(await send(full, { body: { base64: '*' } })).toMatchObject({ field: 'message.body.base64' });
  });

  test('a send whose duplicate id has been used fails, and one that every filter may refuse needs consent', async () => {
    const queue = await newQueue(broker);
    const send = (text, value, address = queue) =>
      api.run('sendMessage', {
        to: to(address),
        message: { body: { text }, headers: [{ name: '_AMQ_DUPL_ID', value }] },
      });
    expect(await send('first', 'a')).toHaveProperty('messageId');
    expect(await send('again', 'a')).toMatchObject({
      code: 'REFUSED',
      message: `The broker dropped a message to "${queue}": it has seen its _AMQ_DUPL_ID before.`,
    });
    expect(await send('second', 'b')).toHaveProperty('messageId');
    expect(await texts(queue)).toEqual(['first', 'second']);
    const ofManyFrames = 'x'.repeat(400_000);
    expect(await send(ofManyFrames, 'large')).toHaveProperty('messageId');
    expect(await send(ofManyFrames, 'large')).toMatchObject({ code: 'REFUSED' });
    expect(await readQueue(broker, queue, queue, 'MessageCount')).toBe(3);

    const name = uniqueName('filtered');
    const filtered = { name, 'routing-type': 'ANYCAST', 'auto-create-address': true, 'filter-string': 'n = 1' };
    await exec(broker, 'createQueue(java.lang.String)', JSON.stringify(filtered));
    expect(await send('unmatched', 'c', name)).toMatchObject({ hazards: [hazard('HARMFUL', 'TARGET_MAY_DROP')] });
  });

  test('a replay to the source is marked, keeps bodies and types, and is neither dropped as a duplicate nor fed by itself', async () => {
    const queue = await newQueue(broker);
    const tap = await gateway.installTap(queue);
    await sendAmqp(broker, queue, [
      {
        body: rhea.message.data_section(Buffer.of(0, 255)),
        message_id: rhea.types.wrap_ulong(7),
        application_properties: { _AMQ_DUPL_ID: uniqueName('once'), n: rhea.types.wrap_short(3) },
      },
    ]);
    const properties = { big: { long: '9007199254740993' } };
    const messages = [
      { text: 'é', properties, correlationId: 'c', priority: 4 },
      { map: { a: { int: 1 } } },
      { object: 'o' },
      { stream: [{ int: 1 }] },
    ];
    await sendJava(broker, [{ client: 'core-jms', address: queue, messages }]);
    const originals = await stored(gateway, tap, 5);

    const started = await api.run('replayMessages', { tap });
    expect(started.hazards).toEqual([hazard('NOTICE', 'DELIVERED_AGAIN')]);
    expect(await api.ended(started)).toMatchObject({
      state: 'SUCCEEDED',
      total: 5,
      sent: 5,
      cursor: originals[4].cursor,
    });

    const marks = (cursor) => [
      { name: 'tapline_replay', type: 'STRING', value: started.replay.id },
      { name: 'tapline_replay_of', type: 'STRING', value: cursor },
    ];
    expect((await stored(gateway, tap, 10)).slice(5)).toEqual(
      originals.map((original) => ({
        ...original,
        cursor: expect.any(String),
        headers: [...original.headers.filter(({ name }) => name !== '_AMQ_DUPL_ID'), ...marks(original.cursor)],
      })),
    );
    expect(await readQueue(broker, queue, queue, 'MessageCount')).toBe(10);
    expect((await api.plan('replayMessages', { tap })).messages).toMatchObject({ count: 5, skipped: 5 });
    expect((await api.plan('replayMessages', { tap, includeReplays: true })).messages).toMatchObject({ count: 10 });
  });

  test('a replay takes a range or a filter to another address, within its cap', async () => {
    const { tap, messages } = await captured(broker, gateway, 12);
    const other = await newQueue(broker);
    const replay = async (input) => api.ended(await api.run('replayMessages', { tap, to: to(other), ...input }));
    await replay({ from: messages[1].cursor, through: messages[3].cursor });
    await replay({ after: messages[10].cursor });
    await replay({ filter: { bodyContains: '0' } });
    expect(await api.run('replayMessages', { tap, to: to(other), maxMessages: 11 })).toMatchObject({
      hazards: [hazard('BLOCKING', 'OVER_CAP')],
    });
    expect(
      await api.run('replayMessages', { tap, after: messages[5].cursor, through: messages[1].cursor }),
    ).toMatchObject({ field: 'through' });
    expect(await api.run('replayMessages', { tap, after: 'nonsense' })).toMatchObject({ code: 'INVALID_CURSOR' });
    expect(await texts(other)).toEqual(['2', '3', '4', '12', '10']);
  });

  test('a cut or masked copy is never replayed', async () => {
    const [queue, other] = [await newQueue(broker), await newQueue(broker)];
    const [plain, masking] = [
      await gateway.installTap(queue),
      await gateway.installTap(queue, { mask: { headers: ['pin'], jsonPaths: ['card'] } }),
    ];
    const bodies = ['{"a":1}', `"${'x'.repeat(2000)}"`, '{"card":"4111"}', 'not JSON'];
    await sendAmqp(broker, queue, [
      ...bodies.map((body) => ({ body })),
      { body: '{}', application_properties: { pin: '1' } },
    ]);
    for (const tap of [plain, masking]) await stored(gateway, tap, 5);

    expect((await api.plan('replayMessages', { tap: plain })).messages).toMatchObject({ count: 4, skipped: 1 });
    const input = { tap: masking, to: to(other) };
    expect(await api.run('replayMessages', input)).toMatchObject({ code: 'CONFIRMATION_REQUIRED' });
    const started = await api.run('replayMessages', { ...input, acceptHazards: ['MESSAGES_SKIPPED'] });
    expect(await api.ended(started)).toMatchObject({ state: 'SUCCEEDED', sent: 1, skipped: 4 });
    expect(await texts(other)).toEqual(['{"a":1}']);
  });

  test('a slow replay holds its tap, is cancelled, and goes on from its cursor with no hole or repeat', async () => {
    const { tap } = await captured(broker, gateway, 30);
    const other = await newQueue(broker);
    const started = await api.run('replayMessages', { tap, node: 'primary', to: to(other), perSecond: 0.1 });
    await expect.poll(async () => (await api.replay(started.replay.id)).sent).toBeGreaterThan(0);
    expect(await api.run('replayMessages', { tap })).toMatchObject({ code: 'CONFLICT' });
    await api.run('cancelReplay', { id: started.replay.id });
    const { state, sent, cursor, through } = await api.ended(started);
    expect([state, await texts(other)]).toEqual(['CANCELLED', numbers(1, sent)]);

    const rest = await api.remainder(started.replay);
    expect(rest).toMatchObject({ tap, node: 'primary', to: to(other), after: cursor, through, maxMessages: 30 - sent });
    const resumed = await api.run('replayMessages', { ...rest, perSecond: 10_000 });
    await api.ended(resumed);
    expect([await texts(other), await api.remainder(resumed.replay)]).toEqual([numbers(1, 30), null]);
    // Whoever still holds the old remainder is stopped too.
    expect(await api.remainder(started.replay)).toBeNull();
    expect(await api.run('replayMessages', rest)).toMatchObject({ hazards: [hazard('HARMFUL', 'DELIVERED_AGAIN')] });
  });

  test.each([
    ['FAIL', 'TARGET_CAN_BLOCK'],
    ['DROP', 'TARGET_MAY_DROP'],
  ])(
    'a replay that fills an address under %s is a hazard, fails, and counts only what arrived',
    async (policy, code) => {
      const { tap } = await captured(broker, gateway, 20);
      const small = uniqueName('small');
      await byHand(broker).addSettings(small, { addressFullMessagePolicy: policy, maxSizeMessages: 5 });
      const input = { tap, to: to(await newQueue(broker, small)), perSecond: 30 };
      expect(await api.run('replayMessages', input)).toMatchObject({ hazards: [hazard('HARMFUL', code)] });
      const replay = await api.ended(await api.run('replayMessages', { ...input, acceptHazards: [code] }));
      expect(replay).toMatchObject({ state: 'FAILED', detail: expect.stringContaining('full') });
      const arrived = await texts(small);
      const doubted = Number(/(\d+) may have arrived/.exec(replay.detail)[1]);
      expect(arrived).toEqual(numbers(1, arrived.length));
      expect(arrived.length - replay.sent).toBeGreaterThanOrEqual(0);
      expect(arrived.length - replay.sent).toBeLessThanOrEqual(doubted);
      const { messages, hazards } = await api.plan('replayMessages', await api.remainder(replay));
      expect(messages.count).toBe(20 - replay.sent);
      expect(hazards).toEqual([
        hazard('BLOCKING', 'TARGET_MAY_DROP'),
        ...(policy === 'FAIL' ? [hazard('HARMFUL', code)] : []),
        ...(doubted > 0 ? [hazard('HARMFUL', 'DELIVERED_AGAIN')] : []),
      ]);
    },
  );

  test('an address with both routing types needs one named, and only that one gets the message', async () => {
    const queue = await newQueue(broker);
    await exec(broker, 'updateAddress(java.lang.String,java.lang.String)', queue, 'ANYCAST,MULTICAST');
    await durableSubscription(broker, queue);
    const send = (routingType) =>
      api.run('sendMessage', { to: to(queue, { routingType }), message: { body: { text: String(routingType) } } });
    expect(await send(null)).toMatchObject({ field: 'to.artemis.routingType' });
    for (const routingType of ['ANYCAST', 'MULTICAST']) await send(routingType);
    expect([await texts(queue), await texts(`${queue}.sub`)]).toEqual([['ANYCAST'], ['MULTICAST']]);
  });
});
