import postgres from 'postgres';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { BATCH_FIELDS, JSON_LINES, READABLE } from '../../src/cli/tail-format.ts';
import type { RabbitMqEndpoints } from '../../src/sandbox/rabbitmq.ts';
import { contentOf } from '../../src/store/log/segment.ts';
import { productionOn } from '../rabbitmq/tap-support.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { sendJava } from '../support/clients/java.ts';
import { sendMqtt } from '../support/clients/mqtt.ts';
import { CONTRACT } from '../support/contract.ts';
import { brokerEntry, configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { rabbitEntry } from '../support/rabbitmq.ts';
import { type ArtemisEndpoints, sharedArtemis, sharedRabbitMq, uniqueName } from '../support/servers.ts';
import { durableSubscription, newQueue } from '../support/traffic.ts';

const SECRET = 'hunter2';
const JSON_BODY = `{"card":{"number":"${SECRET}"},"total":1.50}`;
const MASKED_BODY = '{"card":{"number":"***"},"total":1.50}';
const MASK = {
  headers: ['Pin', 'correlationId', 'groupId', 'replyTo', 'subject'],
  jsonPaths: ['$.card.number', 'pin'],
};
const query = `subscription ($tap: String!, $start: StreamStart) {
  capturedMessages(tap: $tap, start: $start) { ${BATCH_FIELDS} messages { body { text json masked } } }
}`;

let artemis: ArtemisEndpoints;
let rabbit: RabbitMqEndpoints;
let gateway: TestGateway;
let sql: postgres.Sql;
beforeAll(async () => {
  [artemis, rabbit] = await Promise.all([sharedArtemis('2.40.0'), sharedRabbitMq()]);
  const brokers = [brokerEntry(artemis), { ...rabbitEntry(rabbit), name: 'rabbit' }];
  const config = await configFor(artemis, { brokers, capture: { maxBodyBytes: '1KiB' } });
  gateway = await startTestGateway(config);
  sql = postgres(config.store.url, { max: 1 });
});
afterAll(() => Promise.all([gateway?.stop(), sql?.end()]));

async function install(address, options) {
  const name = await gateway.installTap(address, options);
  onTestFinished(async () => void (await gateway.removeTap(name, { deleteMessages: true })));
  return name;
}

async function captured(name, count) {
  const watch = await gateway.watch(name, { query });
  await expect.poll(watch.messages).toHaveLength(count);
  await watch.close();
  return watch.messages();
}

async function expectNoSecretStored() {
  const rows =
    await sql`select *, envelopes_compressed as "envelopesCompressed", bodies_compressed as "bodiesCompressed" from tapline.segments`;
  expect(rows.length).toBeGreaterThan(0);
  const stored = rows.flatMap((row) => Object.values(contentOf(row))).join('\n');
  for (const spelling of [SECRET, btoa(SECRET).slice(0, 8)]) expect(stored).not.toContain(spelling);
}

test('what AMQP, JMS, OpenWire and MQTT producers send is masked before it is stored', async () => {
  const address = await newQueue(artemis);
  const topic = uniqueName('topic');
  await durableSubscription(artemis, topic);
  const [name, ofTopic] = [await install(address, { mask: MASK }), await install(topic, { mask: MASK })];
  await sendAmqp(artemis, address, [
    { body: JSON_BODY, correlation_id: SECRET, application_properties: { PIN: SECRET, region: 'EU' } },
    { body: `pin=${SECRET}` },
    { body: JSON_BODY + ' '.repeat(1024) },
    { body: '{}' },
  ]);
  const pin = { pin: { string: SECRET } };
  const messages = [
    {
      map: { ...pin, n: { int: 1 } },
      properties: pin,
      correlationId: SECRET,
      groupId: SECRET,
      type: SECRET,
      replyTo: SECRET,
    },
  ];
  await sendJava(
    artemis,
    ['core-jms', 'openwire'].map((client) => ({ client, address, messages })),
  );
  const properties = { correlationData: Buffer.from(SECRET), responseTopic: SECRET, userProperties: { pin: SECRET } };
  await sendMqtt(artemis, topic, [{ payload: JSON_BODY, properties }]);

  const stored = await captured(name, 6);
  const map = { masked: true, groupId: '***', body: { kind: 'MAP', json: { pin: '***', n: 1 } } };
  expect(stored).toMatchObject([
    {
      masked: true,
      correlationId: '***',
      headers: [{ value: '***' }, { value: 'EU' }],
      body: { text: MASKED_BODY, masked: true },
    },
    { body: { withheld: 'UNPARSABLE', text: null, json: null, base64: '', sizeBytes: '11', truncated: false } },
    { body: { withheld: 'CUT' } },
    { masked: false, body: { text: '{}', withheld: null } },
    map,
    map,
  ]);
  expect(await captured(ofTopic, 1)).toMatchObject([{ correlationId: '***', body: { text: MASKED_BODY } }]);
  await expectNoSecretStored();
  expect(READABLE.message(stored[0])[0]).toContain(', masked');
  expect(READABLE.message(stored[1])[0]).toContain('body withheld (UNPARSABLE)');
  expect(JSON.parse(JSON_LINES.message(stored[1])[0]).body).toMatchObject({ withheld: 'UNPARSABLE', text: null });
});

test("on RabbitMQ a mask that is added reaches into a header's tables, and drops bodies", async () => {
  const production = await productionOn(rabbit);
  await production.declare('orders', 'fanout', ['']);
  const options = { broker: 'rabbit', ...production.source('orders') };
  const name = await install('', options);
  await gateway.installTap('', { ...options, name, mask: { headers: ['pin', 'routingKey'], dropBodies: true } });
  await production.publish('orders', SECRET, [JSON_BODY], {
    headers: { user: { cards: [{ PIN: SECRET }] }, CC: [SECRET] },
  });
  const [message] = await captured(name, 1);
  expect(message.body.withheld).toBe('DROPPED');
  expect(message.headers).toContainEqual({ name: 'user', type: 'MAP', value: '{"cards":[{"PIN":"***"}]}' });
  await expectNoSecretStored();
});

test('adding a mask is a notice, and dropping it needs consent, even once the tap is stopped', async () => {
  const address = await newQueue(artemis);
  const name = await install(address, {});
  const masked = await gateway.tryInstallTap(address, { name, mask: MASK });
  expect(masked.hazards).toContainEqual(expect.objectContaining({ code: 'UNMASKED_COPIES', severity: 'NOTICE' }));
  await sendAmqp(artemis, address, [{ body: JSON_BODY }]);
  expect(await captured(name, 1)).toMatchObject([{ body: { text: MASKED_BODY } }]);
  const { tap } = await gateway.data(`{ tap(name: "${name}") { spec { mask { jsonPaths dropBodies } } } }`);
  expect(tap.spec.mask).toEqual({ jsonPaths: ['card.number', 'pin'], dropBodies: false });

  const { plan } = await gateway.data(CONTRACT.Plan, { change: { installTap: gateway.tapInput(address, { name }) } });
  expect(plan.hazards).toContainEqual(expect.objectContaining({ code: 'MASK_DROPPED', severity: 'HARMFUL' }));
  await gateway.removeTap(name);
  await expect.poll(() => gateway.stateOf(name)).toBe('STOPPED');
  expect(await gateway.tryInstallTap(address, { name })).toMatchObject({ code: 'CONFIRMATION_REQUIRED' });
  await gateway.installTap(address, { name, acceptHazards: ['MASK_DROPPED'] });
  await sendAmqp(artemis, address, [{ body: 'plain' }]);
  expect((await captured(name, 2))[1].body.text).toBe('plain');
});

test("what a mask has not matched shows in the tap's status, until it does", async () => {
  const address = await newQueue(artemis);
  const name = await install(address, { mask: { headers: ['pin'], jsonPaths: ['card.number', 'iban'] } });
  const notices = async () => {
    const { tap } = await gateway.data(`{ tap(name: "${name}") { status { hazards { code message } } } }`);
    return tap.status.hazards.filter(({ code }) => code === 'MASK_UNMATCHED').map(({ message }) => message);
  };
  expect(await notices()).toEqual([]);
  await sendAmqp(artemis, address, [{ body: `{"order":[{"Card":{"number":"${SECRET}"}}]}` }]);
  await expect.poll(notices).toEqual([expect.stringContaining('has had the header "pin", the path iban. ')]);
  await sendAmqp(artemis, address, [{ body: `{"iban":"${SECRET}"}`, application_properties: { pin: SECRET } }]);
  await expect.poll(notices).toEqual([]);
  await expectNoSecretStored();
});

test('a preview tries other settings on a stored message, and never shows what the present mask hides', async () => {
  const address = await newQueue(artemis);
  const name = await install(address, {});
  await sendAmqp(artemis, address, [{ body: JSON_BODY, application_properties: { pin: SECRET, order: 'A7' } }]);
  const [{ cursor }] = await captured(name, 1);
  const PREVIEW = `query ($name: String!, $cursor: String!, $mask: MaskInput, $decode: DecodingInput, $ids: TapIdsInput) {
    previewMessage(tap: $name, cursor: $cursor, mask: $mask, decode: $decode, ids: $ids) {
      ids unmatched headers { name value } body { text base64 withheld decodeError { code } } } }`;
  const preview = async (settings) => (await gateway.data(PREVIEW, { name, cursor, ...settings })).previewMessage;

  const mask = { headers: ['pin', 'absent'], jsonPaths: ['card.number'] };
  const ids = { headers: ['order', 'pin'], jsonPaths: ['total', 'card.number'] };
  expect(await preview({ mask, ids })).toMatchObject({
    ids: ['A7', '1.50'],
    unmatched: ['the header "absent"'],
    body: { text: MASKED_BODY },
  });
  expect((await preview({ decode: { format: 'XML' } })).body.decodeError).toEqual({ code: 'MALFORMED' });
  expect((await preview({ mask, decode: { format: 'XML' } })).body.withheld).toBe('UNPARSABLE');
  await expect(preview({ decode: { protobuf: { proto: 'message {' } } })).rejects.toThrow(/INVALID_INPUT/);
  expect((await preview({})).body.text).toBe(JSON_BODY);

  // The message was stored before this mask, so the store still has its secrets.
  await gateway.installTap(address, { name, mask });
  for (const settings of [{}, { ids }, { decode: { format: 'XML' } }, { mask: { headers: ['order'] } }]) {
    const shown = await preview(settings);
    expect(atob(shown.body.base64)).toBe(MASKED_BODY);
    expect(JSON.stringify(shown)).not.toContain(SECRET);
  }
});
