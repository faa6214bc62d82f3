import { gzipSync } from 'node:zlib';
import postgres from 'postgres';
import rhea from 'rhea';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { decodedCount } from '../../src/message/decode/decoded.ts';
import { contentOf } from '../../src/store/log/segment.ts';
import { tapline } from '../comparison/support.ts';
import { productionOn } from '../rabbitmq/tap-support.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { sendJava } from '../support/clients/java.ts';
import { brokerEntry, configFor, startTestGateway } from '../support/gateway.ts';
import { subscribeWs } from '../support/graphql.ts';
import { rabbitEntry } from '../support/rabbitmq.ts';
import { sharedArtemis, sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { newQueue } from '../support/traffic.ts';
import { AVRO, BYTES, CARD, DECLARED, ORDER, PROTOBUF } from './support.ts';

const BODY = 'body { json text base64 masked decodeError { code } }';
const SEARCH = `query ($tap: String!, $filter: MessageFilter) {
  tap(name: $tap) { messages(filter: $filter) { unsearched nodes { ${BODY} } } }
}`;
const query = `subscription ($tap: String!, $start: StreamStart, $filter: MessageFilter) {
  capturedMessages(tap: $tap, start: $start, filter: $filter) { unsearched messages { ${BODY} } }
}`;
const BY_ID = 'query ($id: String!) { messagesById(id: $id) { unindexed nodes { tap { name } } } }';
const FOUND = { where: 'body.city == city && body.items.exists(i, i.sku.matches("^M"))', variables: { city: 'Köln' } };

let [artemis, rabbit, gateway, config] = [];
beforeAll(async () => {
  [artemis, rabbit] = await Promise.all([sharedArtemis('2.57.0'), sharedRabbitMq()]);
  config = await configFor(artemis, { brokers: [brokerEntry(artemis), { ...rabbitEntry(rabbit), name: 'rabbit' }] });
  gateway = await startTestGateway(config);
});
afterAll(() => gateway?.stop());

const search = async (tap, filter = null) => (await gateway.data(SEARCH, { tap, filter })).tap.messages;
const tapsWith = async (id) => (await gateway.data(BY_ID, { id })).messagesById.nodes.map(({ tap }) => tap.name);

/** A tap, and a way to send it `[bytes, contentType, contentEncoding, headers]` that resolves once those are stored. */
async function tapOn(broker, options = {}) {
  const production = broker === 'RabbitMQ' && (await productionOn(rabbit));
  if (production) await production.declare('orders', 'fanout', ['']);
  const address = production ? '' : await newQueue(artemis);
  const place = production ? { broker: 'rabbit', ...production.source('orders') } : {};
  const name = await gateway.installTap(address, { ...place, ...options });
  onTestFinished(async () => void (await gateway.removeTap(name, { deleteMessages: true })));
  let sent = 0;
  const stored = (count) => expect.poll(async () => (await search(name)).nodes.length).toBe(count);
  async function send(...messages) {
    for (const [bytes, contentType, contentEncoding, headers] of messages) {
      const properties = {
        content_type: contentType,
        content_encoding: contentEncoding,
        application_properties: headers,
      };
      if (production) await production.publish('orders', '', [bytes], { contentType, contentEncoding, headers });
      else await sendAmqp(artemis, address, [{ ...properties, body: rhea.message.data_section(Buffer.from(bytes)) }]);
    }
    sent += messages.length;
    await stored(sent);
  }
  return { name, address, send, stored, change: (spec) => gateway.installTap(address, { ...place, name, ...spec }) };
}

test.each(['Artemis', 'RabbitMQ'])(
  'on %s one order is found in every declared form, and bad bodies are counted',
  async (broker) => {
    const { name, send } = await tapOn(broker);
    const watch = await gateway.watch(name, { query, filter: FOUND });
    onTestFinished(watch.close);
    const bad = [[gzipSync(Buffer.alloc(2 ** 23)), undefined, 'gzip'], [BYTES.gzip], ['{"city":', 'application/json']];
    const good = DECLARED.map(([each, ...declared]) => [BYTES[each], ...declared]);
    await send(...bad, ...good);

    const bodies = good.map(([bytes]) => ({
      body: expect.objectContaining({ json: ORDER, base64: bytes.toString('base64') }),
    }));
    for (const filter of [FOUND, { json: [{ path: 'city', equals: 'Köln' }] }, { bodyContains: 'Köln' }]) {
      expect(await search(name, filter)).toEqual({ unsearched: 3, nodes: bodies });
    }
    await expect.poll(watch.messages).toEqual(bodies);
    expect(watch.batches().reduce((sum, { unsearched }) => sum + unsearched, 0)).toBe(3);
    const errors = (await search(name)).nodes.slice(0, 4).map(({ body }) => body.decodeError?.code);
    expect(errors).toEqual(['TOO_LARGE', 'UNDECLARED', 'MALFORMED', undefined]);
  },
);

test.each(['Artemis', 'RabbitMQ'])(
  'on %s Protobuf and gzip are masked, and nothing of their bytes is stored',
  async (broker) => {
    const { name, send } = await tapOn(broker, { decode: PROTOBUF, mask: { jsonPaths: ['card.number'] } });
    await send([BYTES.protobuf], [BYTES.gzip, 'application/json', 'gzip']);
    const body = { masked: true, json: { order_id: 'A-1', card: { number: '***' } } };
    expect(await search(name, FOUND)).toMatchObject({ unsearched: 0, nodes: [{ body }, { body }] });
    const sql = postgres(config.store.url, { max: 1, transform: postgres.toCamel });
    onTestFinished(() => sql.end());
    const rows = await sql`select segments.* from tapline.segments join tapline.logs on key = log
    join tapline.resources on id = tap_id where name = ${name}`;
    const bytes = Buffer.concat(rows.map((row) => contentOf(row).bodies));
    expect([bytes.includes('Köln'), bytes.includes(CARD), bytes.includes(BYTES.gzip.subarray(10, 30))]).toEqual([
      true,
      false,
      false,
    ]);
  },
);

test('a change of decode and ids applies to JMS messages that are stored, and to a stream that is open', async () => {
  const { name, address, stored, change } = await tapOn('Artemis');
  const watch = await gateway.watch(name, { query, filter: FOUND });
  onTestFinished(watch.close);
  const id = uniqueName('id');
  const message = { bytes: BYTES.avro, properties: { Trace_Id: { string: id } } };
  await sendJava(
    artemis,
    ['core-jms', 'qpid-jms'].map((client) => ({ client, address, messages: [message] })),
  );
  await stored(2);
  expect(await search(name, FOUND)).toEqual({ nodes: [], unsearched: 2 });

  const refused = await gateway.tryInstallTap(address, { name, decode: { avro: { schema: '{\n"type": }' } } });
  expect(refused).toMatchObject({ code: 'INVALID_INPUT', message: expect.stringContaining('line 2') });
  await change({ decode: AVRO, ids: { headers: ['trace_id'], jsonPaths: ['items[*].sku'] } });
  expect(await search(name, FOUND)).toMatchObject({ nodes: { length: 2 }, unsearched: 0 });
  await sendAmqp(artemis, address, [{ body: rhea.message.data_section(BYTES.avro) }]);
  await expect.poll(() => watch.messages().at(-1)?.body.json.order_id).toBe('A-1');
  await expect.poll(async () => (await gateway.data(BY_ID, { id })).messagesById.unindexed).toBe('0');
  expect([await tapsWith(id), await tapsWith('TEA')]).toEqual([
    [name, name],
    [name, name, name],
  ]);
});

test.each(['Artemis', 'RabbitMQ'])("on %s a CloudEvent's id finds it, structured and binary", async (broker) => {
  const { name, send } = await tapOn(broker);
  const id = uniqueName('event');
  const event = { specversion: '1.0', id, source: '/shop', type: 'placed', data: { id: 'inner' } };
  await send(
    [JSON.stringify(event), 'application/cloudevents+json; charset=utf-8'],
    [gzipSync(JSON.stringify([event])), 'application/cloudevents-batch+json', 'gzip'],
    ...['cloudEvents:id', 'cloudEvents_id', 'ce-id'].map((header) => [
      '{}',
      'application/json',
      undefined,
      { [header]: id },
    ]),
    ['{}', undefined, undefined, { specversion: '1.0', id }],
    [JSON.stringify(event), 'application/json', undefined, { id }],
  );
  expect([await tapsWith(id), await tapsWith('inner')]).toEqual([Array(6).fill(name), []]);
});

test('subscribers with different filters, durable or not, decode each message once', async () => {
  const { name, address } = await tapOn('Artemis');
  const filters = Array.from({ length: 20 }, (_, least) => ({ where: 'body.total > least', variables: { least } }));
  const watches = await Promise.all(filters.map((filter) => gateway.watch(name, { query, filter })));
  const durable = subscribeWs(gateway.url, query.replace('capturedMessages(', 'durableMessages(name: "d", '), {
    tap: name,
    filter: FOUND,
    start: 'OLDEST',
  });
  for (const { close } of [...watches, durable]) onTestFinished(close);
  await expect.poll(() => durable.results).toHaveLength(1);
  const before = decodedCount();
  await sendAmqp(
    artemis,
    address,
    Array(5).fill({ body: rhea.message.data_section(BYTES.gzip), content_encoding: 'gzip' }),
  );
  await expect.poll(() => watches.flatMap((watch) => watch.messages())).toHaveLength(100);
  await expect.poll(() => durable.results.flatMap(({ data }) => data.durableMessages.messages)).toHaveLength(5);
  expect(decodedCount() - before).toBe(5);
  const kept = await gateway.data(`{ durableSubscription(tap: "${name}", name: "d") { filter { where variables } } }`);
  expect(kept.durableSubscription.filter).toEqual(FOUND);
});

test('tail takes an expression, and trace shows the hops over both brokers and a gap', async () => {
  const id = uniqueName('order');
  const ids = { headers: ['X-Correlation-ID'], jsonPaths: ['order.id'] };
  const [first, second, paused] = [
    await tapOn('Artemis', { ids }),
    await tapOn('RabbitMQ', { ids }),
    await tapOn('Artemis'),
  ];
  const run = (...args) => tapline(args, { env: { ...process.env, TAPLINE_URL: gateway.url } });
  await first.send(['{}'], [gzipSync(JSON.stringify({ order: { id, total: 7 } })), undefined, 'gzip']);
  await gateway.removeTap(paused.name);
  await expect.poll(() => gateway.stateOf(paused.name)).toBe('STOPPED');
  await paused.change({});
  await gateway.settledGaps(paused.name);
  await second.send(['x', undefined, undefined, { 'x-correlation-id': id }]);

  const where = [
    '--where',
    'body.order.id == id && body.order.total > least',
    '--var',
    `id=${id}`,
    '--var-json',
    'least=5',
  ];
  const [tail, text, json, none] = await Promise.all([
    run('tail', first.name, '--from', 'oldest', '-n', '1', '--json', ...where),
    run('trace', id),
    run('trace', id, '--json'),
    run('trace', 'no such id'),
  ]);
  expect(JSON.parse(tail.stdout).body).toMatchObject({
    text: expect.stringContaining(id),
    base64: expect.stringMatching(/^H4sI/),
  });
  expect(text.stdout).toMatch(
    new RegExp(`Z +${first.name} .*\\n.*Z +\\+\\d+\\.\\d{3} s +${second.name} [^]*"${paused.name}" had a gap`),
  );
  const { hops, gaps } = JSON.parse(json.stdout);
  expect(hops.map(({ tap }) => tap)).toEqual([first.name, second.name]);
  expect(hops[1].sincePreviousMs).toBe(Date.parse(hops[1].capturedAt) - Date.parse(hops[0].capturedAt));
  expect(gaps).toMatchObject([{ tap: paused.name, reason: 'TAP_ABSENT' }]);
  expect([text.status, none.status]).toEqual([0, 1]);
});
