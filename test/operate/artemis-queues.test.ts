import rhea from 'rhea';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { listQueues } from '../../src/vendors/artemis/inventory/queues.ts';
import { ArtemisNode } from '../../src/vendors/artemis/node.ts';
import { Browser } from '../../src/vendors/artemis/queues/browser.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { sendJava } from '../support/clients/java.ts';
import { exec, readQueue } from '../support/clients/management.ts';
import { brokerEntry, configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, execOnQueue, namesOf, newQueue, numbers, sendNumbers } from '../support/traffic.ts';
import { hazard, operations, textsOf } from './support.ts';

const LOST = { acceptHazards: ['MESSAGES_LOST'] };

describe.each(ARTEMIS_VERSIONS)('on Artemis %s', (version) => {
  let broker: ArtemisEndpoints;
  let gateway: TestGateway;
  let api: ReturnType<typeof operations>;

  beforeAll(async () => {
    broker = await sharedArtemis(version);
    gateway = await startTestGateway(await configFor(broker));
    api = operations(gateway);
  });
  afterAll(() => gateway?.stop());

  const depth = (queue) => readQueue(broker, queue, queue, 'MessageCount');
  const texts = async (queue) => textsOf((await api.browse(queue, { first: 1000 })).nodes);
  const numbered = (count) =>
    numbers(1, count).map((body) => ({ body, application_properties: { n: rhea.types.wrap_int(Number(body)) } }));
  const createQueue = (queue) =>
    exec(
      broker,
      'createQueue(java.lang.String)',
      JSON.stringify({ 'routing-type': 'ANYCAST', 'auto-create-address': true, ...queue }),
    );

  async function deadLetter(queue, dlq, address = queue) {
    await byHand(broker).addSettings(address, { deadLetterAddress: dlq });
    await execOnQueue(broker, queue, 'sendMessagesToDeadLetterAddress(java.lang.String)', '');
  }

  async function filled(messages) {
    const queue = await newQueue(broker);
    await sendAmqp(broker, queue, messages);
    return queue;
  }

  async function deadLetters(messages) {
    const [queue, dlq] = [await filled(messages), await newQueue(broker, uniqueName('dlq'))];
    await deadLetter(queue, dlq);
    return { queue, dlq };
  }

  test('browsing pages and filters past the first 200, and takes nothing', async () => {
    const queue = await filled(numbered(450));
    const seen = [];
    for (let after = null, first = 70; first < 1000; first += 43) {
      const { nodes, pageInfo } = await api.browse(queue, { first, after });
      seen.push(...textsOf(nodes));
      if (!pageInfo.hasNextPage) break;
      after = pageInfo.endCursor;
    }
    expect(seen).toEqual(numbers(1, 450));
    expect(textsOf((await api.browse(queue, { filter: 'n > 447' })).nodes)).toEqual(['448', '449', '450']);
    expect(await depth(queue)).toBe(450);
  });

  test('a cursor is refused once a message before it has left, so none is passed over', async () => {
    const queue = await filled(numbered(5));
    const { nodes, pageInfo } = await api.browse(queue, { first: 2 });
    await api.run('purgeMessages', { queue, messageIds: [nodes[0].brokerId], ...LOST });
    await expect(api.browse(queue, { after: pageInfo.endCursor })).rejects.toThrow('INVALID_CURSOR');
  });

  test('a scan passes over no message when others leave the head between its pages', async () => {
    const queue = await filled(numbered(1100));
    const [settings] = parseConfig({ brokers: [brokerEntry(broker)] }).brokers;
    const node = new ArtemisNode(settings.nodes[0], settings);
    onTestFinished(() => node.close());
    const seen = [];
    for await (const { body } of new Browser(node, (await listQueues(node, queue))[0]).scan(5000)) {
      if (seen.push(String(body)) === 1)
        await execOnQueue(broker, queue, 'removeMessages(java.lang.String)', 'n <= 30');
    }
    expect(seen).toEqual(numbers(1, 1100));
  });

  test('a dead letter is shown whole with its origin, unless reading it over AMQP could lose it', async () => {
    const { queue, dlq } = await deadLetters([
      {
        body: 'x'.repeat(300),
        correlation_id: 'c',
        application_properties: { long: 'y'.repeat(300), _AMQ_ORIG_QUEUE: 'forged' },
      },
      { body: rhea.message.data_section(Buffer.from('{"é\\\\":1}')), content_type: 'application/json' },
      { body: rhea.message.data_section(Buffer.alloc(100, 255)) },
      { body: 'z'.repeat(200_000) },
      { body: { a: 1 } },
      { body: 'short, + 5 more' },
    ]);
    await sendJava(broker, [
      {
        client: 'core-jms',
        address: queue,
        messages: [
          { text: 'hi', correlationId: 'cc', groupId: 'g', properties: { big: { long: '9007199254740993' } } },
          { bytes: Buffer.alloc(300, 200) },
          // An AMQP browser would dead-letter this one.
          { stream: [{ bytes: Buffer.of(1) }], properties: { long: { string: 'y'.repeat(300) } } },
        ],
      },
    ]);
    await deadLetter(queue, dlq);

    const { nodes } = await api.browse(dlq);
    expect(nodes.map(({ origin }) => origin)).toEqual(Array(9).fill({ address: queue, queue, reason: null }));
    expect(nodes).toMatchObject([
      { correlationId: 'c', cutHeaders: [], body: { text: 'x'.repeat(300), truncated: false, sizeBytes: '300' } },
      { contentType: 'application/json', body: { kind: 'BYTES', json: { 'é\\': 1 }, truncated: false } },
      { body: { kind: 'BYTES', base64: Buffer.alloc(100, 255).toString('base64'), truncated: false } },
      { body: { sizeBytes: '200000', truncated: false } },
      { body: { kind: 'MAP', json: { a: 1 }, truncated: false } },
      { body: { text: 'short, + 5 more', truncated: false } },
      {
        correlationId: 'cc',
        groupId: 'g',
        headers: [{ name: 'big', type: 'LONG', value: '9007199254740993' }],
        body: { text: 'hi' },
      },
      { body: { kind: 'BYTES', base64: Buffer.alloc(300, 200).toString('base64'), truncated: false } },
      { cutHeaders: ['long'], body: { kind: 'LIST', truncated: true } },
    ]);
    expect([await depth(dlq), await readQueue(broker, dlq, dlq, 'MessagesKilled')]).toEqual([9, 0]);

    const filter = `_AMQ_ORIG_QUEUE = '${queue}' AND big IS NOT NULL OR JMSCorrelationID = 'none'`;
    expect(await api.run('retryMessages', { queue: dlq, filter })).toMatchObject({ done: 1 });
    expect(await api.run('retryMessages', { queue: dlq, all: true })).toMatchObject({ done: 8, messageCount: '0' });
    expect(await depth(queue)).toBe(9);
  });

  test('a retry is previewed, capped, carried out by filter or id, and audited', async () => {
    const { queue, dlq } = await deadLetters(numbered(260));
    const late = { queue: dlq, filter: `n > 205 AND _AMQ_ORIG_QUEUE = '${queue}'` };

    expect(await api.plan('retryMessages', late)).toEqual({
      steps: [{ description: `Retry 55 messages of queue ${dlq} on node primary` }],
      hazards: [],
      messages: { count: 55, matched: 55, skipped: 0, missingIds: [], targets: [{ name: queue, count: 55 }] },
    });
    expect(await api.plan('retryMessages', { ...late, maxMessages: 10 })).toMatchObject({
      hazards: [hazard('BLOCKING', 'OVER_CAP')],
      messages: { count: 10, matched: 55 },
    });
    expect(await api.run('retryMessages', { ...late, maxMessages: 54 })).toMatchObject({ code: 'REFUSED' });
    expect(await depth(dlq)).toBe(260);

    expect(await api.run('retryMessages', { ...late, maxMessages: 52, partial: true })).toMatchObject({
      done: 52,
      left: 0,
      messageCount: '208',
    });
    const [{ brokerId }] = (await api.browse(dlq, { filter: 'n = 260' })).nodes;
    expect(await api.run('retryMessages', { queue: dlq, messageIds: [brokerId, '1'] })).toMatchObject({
      done: 1,
      messages: { missingIds: ['1'] },
      hazards: [hazard('NOTICE', 'MESSAGES_SKIPPED')],
    });
    expect(await texts(queue)).toEqual([...numbers(206, 257), '260']);

    const events = (await api.audit()).filter(({ description }) => description.includes(dlq));
    expect(events).toEqual(
      expect.arrayContaining([
        {
          action: 'BROKER_WRITE',
          actor: 'local',
          outcome: 'ACCEPTED',
          description: `retry messages of queue "${dlq}": ${brokerId}`,
        },
        expect.objectContaining({ action: 'MUTATION', outcome: 'FAILED' }),
        expect.objectContaining({ action: 'BROWSE' }),
      ]),
    );
    expect(JSON.stringify(events)).not.toContain('205 AND');
  });

  test('a message with no original queue is skipped and stays, and a subscription alone gets its own back', async () => {
    const { queue, dlq } = await deadLetters(numbered(2));
    await byHand(broker).destroyQueue(queue);
    await sendNumbers(broker, dlq, 3, 3);
    const topic = uniqueName('topic');
    for (const name of [`${topic}.a`, `${topic}.b`])
      await createQueue({ name, address: topic, 'routing-type': 'MULTICAST' });
    await sendAmqp(broker, topic, [{ body: 'news' }], { routing: 'multicast' });
    await deadLetter(`${topic}.a`, dlq, topic);

    expect(await api.run('retryMessages', { queue: dlq, all: true })).toMatchObject({
      done: 1,
      messages: { count: 1, matched: 4, skipped: 3, targets: [{ name: `${topic}.a`, count: 1 }] },
    });
    expect([await texts(dlq), await texts(`${topic}.a`), await texts(`${topic}.b`)]).toEqual([
      ['1', '2', '3'],
      ['news'],
      ['news'],
    ]);
  });

  test('a move takes what matches to the named queue, in order', async () => {
    const [queue, to] = [await filled(numbered(120)), await newQueue(broker, uniqueName('a "b", c=d'))];
    expect(await api.run('moveMessages', { queue, to, filter: 'n > 10' })).toMatchObject({
      done: 110,
      messageCount: '10',
    });
    expect([await texts(queue), await texts(to)]).toEqual([numbers(1, 10), numbers(11, 120)]);
  });

  test('a move into a queue that would drop the messages is refused, or stops when the target is full', async () => {
    const queue = await filled(numbered(20));
    const [disabled, ring, small] = [uniqueName('off'), uniqueName('ring'), uniqueName('small')];
    await createQueue({ name: disabled, enabled: false });
    await createQueue({ name: ring, 'ring-size': 3 });
    const accepting = { queue, all: true, acceptHazards: ['TARGET_MAY_DROP', 'TARGET_CAN_BLOCK'] };
    expect(await api.run('moveMessages', { ...accepting, to: disabled })).toMatchObject({ code: 'REFUSED' });
    expect(await api.run('moveMessages', { queue, all: true, to: ring })).toMatchObject({
      code: 'CONFIRMATION_REQUIRED',
    });
    const [limited, blocking] = [uniqueName('limited'), uniqueName('blocking')];
    await byHand(broker).addSettings(limited, {
      maxSizeMessages: 1,
      pageLimitMessages: 5,
      pageFullMessagePolicy: 'DROP',
    });
    await byHand(broker).addSettings(blocking, { maxSizeMessages: 1, addressFullMessagePolicy: 'BLOCK' });
    expect(await api.run('moveMessages', { ...accepting, to: await newQueue(broker, limited) })).toMatchObject({
      code: 'REFUSED',
    });
    expect(await api.run('moveMessages', { queue, all: true, to: await newQueue(broker, blocking) })).toMatchObject({
      hazards: [hazard('HARMFUL', 'TARGET_CAN_BLOCK')],
    });
    expect(await depth(queue)).toBe(20);

    for (const policy of ['FAIL', 'DROP']) {
      const to = small + policy;
      await byHand(broker).addSettings(to, { addressFullMessagePolicy: policy, maxSizeMessages: 5 });
      await newQueue(broker, to);
      const before = await depth(queue);
      expect(await api.run('moveMessages', { ...accepting, to })).toMatchObject({
        code: 'REFUSED',
        message: expect.stringContaining('is full'),
      });
      expect(await depth(to)).toBeGreaterThan(0);
      await expect.poll(async () => (await texts(to)).length + (await texts(queue)).length).toBe(before);
      expect((await api.plan('moveMessages', { queue, all: true, to })).hazards).toContainEqual(
        hazard('BLOCKING', 'TARGET_MAY_DROP'),
      );
    }
  });

  test('a purge needs its hazard accepted, and keeps to its cap', async () => {
    const queue = await filled(numbered(30));
    expect(await api.run('purgeMessages', { queue, all: true })).toMatchObject({ code: 'CONFIRMATION_REQUIRED' });
    expect(await api.run('purgeMessages', { queue, all: true, maxMessages: 29, ...LOST })).toMatchObject({
      code: 'REFUSED',
    });
    expect(await api.run('purgeMessages', { queue, filter: 'n > 25', ...LOST })).toMatchObject({ done: 5 });
    expect(await api.run('purgeMessages', { queue, all: true, maxMessages: 5, partial: true, ...LOST })).toMatchObject({
      done: 5,
    });
    expect(await texts(queue)).toEqual(numbers(6, 25));
    expect(await api.run('purgeMessages', { queue, all: true, ...LOST })).toMatchObject({
      done: 20,
      messageCount: '0',
    });
    await sendAmqp(broker, queue, numbered(3));
    expect(await api.run('purgeMessages', { queue, all: true, atOnce: true, ...LOST })).toMatchObject({
      done: 3,
      hazards: [hazard('NOTICE', 'TAKES_NEWER_MESSAGES'), hazard('HARMFUL', 'MESSAGES_LOST')],
    });
  });

  test('a purge of all takes what it counted, scheduled messages too, and nothing that a producer sends meanwhile', async () => {
    const scheduled = { body: 'later', message_annotations: { 'x-opt-delivery-delay': 600_000 } };
    const queue = await filled([scheduled, ...numbered(200)]);
    let [sent, isSending] = [200, true];
    const producing = (async () => {
      // These overtake all that waits.
      while (isSending && sent < 900) await sendAmqp(broker, queue, [{ body: String(++sent), priority: 9 }]);
    })();
    const { done, left, messages } = await api.run('purgeMessages', { queue, all: true, ...LOST });
    isSending = false;
    await producing;
    expect([done, left, sent >= done]).toEqual([messages.count, 0, true]);
    expect(await texts(queue)).toEqual(numbers(done, sent));
    expect(await readQueue(broker, queue, queue, 'ScheduledCount')).toBe(0);
  });

  test('a filter that takes messages is refused if it matches them only for want of a header', async () => {
    const { queue, dlq } = await deadLetters(numbered(3));
    const slips = [
      [
        '_AMQ_ORIG_QUEUE <> "PAYMENTS"',
        `Double quotes name a header, so "PAYMENTS" is not text. For text, use single quotes: 'PAYMENTS'.`,
      ],
      ['NOT (("a.b") = _AMQ_ORIG_QUEUE)', "single quotes: 'a.b'"],
      [`_AMQ_ORIG_QUEUE = "${queue}"`, 'Double quotes'],
      ['_AMQ_ORIG_QUEUE IS NOT NULL AND _AMQ_ORIG_QUEUE <> "PAYMENTS"', 'Double quotes'],
      ['_AMQ_ORIG_QUEUE <> PAYMENTS', 'A bare word'],
    ];
    for (const [filter, words] of slips) {
      for (const [name, more] of [
        ['purgeMessages', LOST],
        ['moveMessages', { to: queue }],
        ['retryMessages', {}],
      ]) {
        expect(await api.run(name, { queue: dlq, filter, ...more })).toMatchObject({
          code: 'INVALID_INPUT',
          field: 'filter',
          message: expect.stringContaining(words),
        });
      }
    }
    expect(await depth(dlq)).toBe(3);
    for (const filter of [`"_AMQ_ORIG_QUEUE" <> 'x'`, '_AMQ_ORIG_QUEUE = "_AMQ_ORIG_ADDRESS"', 'n <> a AND a IS NULL'])
      expect((await api.plan('purgeMessages', { queue: dlq, filter })).messages.count).toBe(3);

    const divert = { broker: 'main', name: uniqueName('d'), address: queue, forwardingAddress: dlq, exclusive: true };
    for (const filter of ['region <> "EU"', 'region <> EU']) {
      const { installDivert } = await gateway.data(
        'mutation ($input: InstallDivertInput!) { installDivert(input: $input) { ... on Failure { field message } } }',
        { input: { ...divert, filter } },
      );
      expect(installDivert).toEqual({ field: 'filter', message: expect.stringContaining("single quotes: 'EU'") });
    }
  });

  test('paged messages are browsed, worked off from the head, and purged; reaching past others is a hazard', async () => {
    const [queue, to] = [uniqueName('paged'), await newQueue(broker)];
    await byHand(broker).addSettings(queue, { maxSizeMessages: 10, maxReadPageMessages: 20 });
    await newQueue(broker, queue);
    await sendAmqp(broker, queue, numbered(160));
    expect(await texts(queue)).toEqual(numbers(1, 160));
    expect(await api.run('moveMessages', { queue, to, filter: 'n > 150' })).toMatchObject({
      hazards: [hazard('HARMFUL', 'PAGED_QUEUE')],
    });

    let moved = 0;
    const round = async () => {
      const { done, left, messages } = await api.run('moveMessages', {
        queue,
        to,
        all: true,
        partial: true,
        maxMessages: 100 - moved,
      });
      expect(done + left).toBe(messages.count);
      moved += done;
      return moved;
    };
    await expect.poll(round).toBe(100);
    expect((await texts(to)).sort((a, b) => a - b)).toEqual(numbers(1, 100));
    expect(await api.run('purgeMessages', { queue, all: true, ...LOST })).toMatchObject({
      done: 60,
      messageCount: '0',
    });
  });

  test("bad input names its field and changes nothing, and a tap's buffer is out of reach", async () => {
    const queue = await filled(numbered(1));
    const buffer = namesOf(await gateway.tap(await gateway.installTap(queue))).queue;
    const cases = [
      [{}, 'INVALID_INPUT', 'all'],
      [{ all: true, filter: 'n = 1' }, 'INVALID_INPUT', 'all'],
      [{ filter: ' ' }, 'INVALID_INPUT', 'filter'],
      [{ filter: 'n ==' }, 'INVALID_INPUT', 'filter'],
      [{ messageIds: [] }, 'INVALID_INPUT', 'messageIds'],
      [{ messageIds: ['ID:1'] }, 'INVALID_INPUT', 'messageIds.0'],
      [{ all: true, maxMessages: 0 }, 'INVALID_INPUT', 'maxMessages'],
      [{ all: true, maxMessages: 10_001 }, 'LIMIT_EXCEEDED', 'maxMessages'],
      [{ all: true, vhost: '/' }, 'INVALID_INPUT', 'vhost'],
      [{ all: true, node: 'other' }, 'NOT_FOUND', 'node'],
      [{ all: true, queue: uniqueName('none') }, 'NOT_FOUND', 'queue'],
      [{ all: true, queue: buffer }, 'INVALID_INPUT', 'queue'],
      [{ all: true, to: buffer }, 'INVALID_INPUT', 'to'],
      [{ all: true, to: queue }, 'INVALID_INPUT', 'to'],
      [{ all: true, to: uniqueName('none') }, 'NOT_FOUND', 'to'],
    ];
    for (const [input, code, field] of cases) {
      expect(await api.run('moveMessages', { queue, to: 'DLQ', ...input }), JSON.stringify(input)).toMatchObject({
        code,
        field,
      });
    }
    await expect(api.browse(buffer)).rejects.toThrow("Tapline's own");
    expect(await depth(queue)).toBe(1);
  });

  test('consumers, producers and connections lead to their queues and to each other', async () => {
    const [queue, clientId] = [await newQueue(broker), uniqueName('billing')];
    const options = { host: '127.0.0.1', port: broker.port, ...broker.users.app, reconnect: false };
    const connection = rhea.create_container({ id: clientId }).connect(options);
    connection.open_receiver({ source: { address: queue, filter: rhea.filter.selector('n = 1') }, autoaccept: false });
    connection.open_sender(queue).once('sendable', ({ sender }) => sender.send(numbered(1)[0]));
    const query = `query ($queue: String!, $clientId: String!) { broker(name: "main") { ... on ArtemisBroker {
      queue(name: $queue) {
        consumers { nodes { filter deliveringCount connection { clientId user protocol } } }
        producers { nodes { addressName messagesSent connection { clientId } } }
      }
      connections(filter: { clientId: $clientId }) { nodes {
        consumers { nodes { queue { name } } } producers { nodes { queues { nodes { name } } } }
      } }
    } } }`;
    try {
      await expect
        .poll(async () => (await gateway.data(query, { queue, clientId })).broker)
        .toEqual({
          queue: {
            consumers: {
              nodes: [
                { filter: 'n = 1', deliveringCount: '1', connection: { clientId, user: 'app', protocol: 'AMQP' } },
              ],
            },
            producers: { nodes: [{ addressName: queue, messagesSent: '1', connection: { clientId } }] },
          },
          connections: {
            nodes: [
              {
                consumers: { nodes: [{ queue: { name: queue } }] },
                producers: { nodes: [{ queues: { nodes: [{ name: queue }] } }] },
              },
            ],
          },
        });
    } finally {
      connection.close();
    }
  });
});
