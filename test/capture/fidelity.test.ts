import { beforeAll, describe, expect, it, vi } from 'vitest';
import * as amqp from '../support/amqp-bytes.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { generatedBytes, generatedText } from '../support/clients/bodies.ts';
import { sendJava } from '../support/clients/java.ts';
import { exec } from '../support/clients/management.ts';
import { sendMqtt } from '../support/clients/mqtt.ts';
import { sendStomp } from '../support/clients/stomp.ts';
import { configFor, startTestGateway } from '../support/gateway.ts';
import { subscribeWs } from '../support/graphql.ts';
import { ARTEMIS_VERSIONS, sharedArtemis, uniqueName } from '../support/servers.ts';

const QUERY = `subscription ($tap: String!) {
  capturedMessages(tap: $tap, start: OLDEST) {
    gaps { reason }
    messages {
      messageId correlationId subject replyTo groupId priority durable contentType damage
      headers { name type value }
      brokerHeaders { name type value }
      body { kind text json base64 sizeBytes truncated }
    }
  }
}`;

const LIMIT = 256 * 1024;
const TEXT = '\uFEFFgrüße \0 😀';
const BYTES = amqp.hex('00 ff fe 80');
const LARGE_BYTES = generatedBytes(2_000_000);
const LARGE_TEXT = generatedText(300_000);
const BIG = '9007199254740993';

const body = (kind, content, more = {}) => {
  const bytes = Buffer.from(content);
  const base64 = bytes.subarray(0, LIMIT).toString('base64');
  return { body: { kind, base64, sizeBytes: `${bytes.length}`, truncated: bytes.length > LIMIT, ...more } };
};
const header = (name, type, value) => ({ name, type, value });
const damaged = (reason) => ({ damage: expect.stringMatching(reason) });
const byName = (headers) => headers.toSorted((a, b) => a.name.localeCompare(b.name));

// A case is [what it is, what is sent, what is captured]. Unless it says so, it has no header and no damage.

const JMS_CASES = [
  ['text', { text: TEXT }, body('TEXT', TEXT, { text: TEXT })],
  ['JSON', { text: `{"id":${BIG}}` }, { body: { json: { id: BIG } } }],
  ['empty bytes', { bytes: Buffer.alloc(0) }, body('BYTES', '')],
  ['empty text', { text: '' }, body('TEXT', '', { text: '' })],
  ['null text', { text: null }, body('EMPTY', '', { text: null })],
  ['no body', {}, body('EMPTY', '')],
  ['bytes that are not UTF-8', { bytes: BYTES }, body('BYTES', BYTES, { text: null, json: null })],
  ['large bytes', { bytes: LARGE_BYTES }, body('BYTES', LARGE_BYTES)],
  ['large text', { text: LARGE_TEXT }, body('TEXT', LARGE_TEXT, { text: LARGE_TEXT.slice(0, LIMIT) })],
  [
    'a map',
    { map: { id: { long: BIG }, raw: { bytes: BYTES }, note: { string: 'grüße' } } },
    { body: { kind: 'MAP', text: null, json: { id: BIG, raw: BYTES.toString('base64'), note: 'grüße' } } },
  ],
  [
    'a stream',
    { stream: [{ long: BIG }, { boolean: true }, { float: 0.1 }, { string: TEXT }] },
    { body: { kind: 'LIST', json: [BIG, true, 0.1, TEXT] } },
  ],
  ['a Java object', { object: 'x' }, { body: { kind: 'OBJECT', base64: expect.stringMatching(/^rO0AB/), json: null } }],
  [
    'typed headers',
    {
      properties: {
        a: { boolean: true },
        b: { byte: -1 },
        c: { short: -300 },
        d: { int: 70_000 },
        e: { long: BIG },
        f: { float: 0.1 },
        g: { double: 1e-7 },
        h: { string: 'grüße' },
      },
    },
    {
      headers: [
        header('a', 'BOOLEAN', 'true'),
        header('b', 'BYTE', '-1'),
        header('c', 'SHORT', '-300'),
        header('d', 'INT', '70000'),
        header('e', 'LONG', BIG),
        header('f', 'FLOAT', '0.1'),
        header('g', 'DOUBLE', '1e-7'),
        header('h', 'STRING', 'grüße'),
      ],
    },
  ],
  [
    'the JMS fields',
    { correlationId: 'c-1', type: 'order', replyTo: 'replies', groupId: 'g', priority: 7, persistent: false },
    { correlationId: 'c-1', subject: 'order', replyTo: 'replies', groupId: 'g', priority: 7, durable: false },
  ],
  ['half a surrogate pair', { text: 'a\udc00b' }, { body: { text: 'a?b' }, ...damaged(/surrogate/) }],
];

const unusualCharacters = (text, more = {}) => [
  [
    'NUL and emoji in a header',
    { properties: { a: { string: '\0 😀' } } },
    { headers: [header('a', 'STRING', text)], ...more },
  ],
  ['NUL and emoji in a map', { map: { a: { string: '\0 😀' } } }, { body: { json: { a: text } }, ...more }],
];

const CORE_CASES = [
  [
    'half a surrogate pair in a header',
    { text: 'whole', properties: { a: { string: 'x\udc00y' }, b: { int: 1 } } },
    {
      ...body('TEXT', 'whole'),
      headers: [header('a', 'STRING', 'x?y'), header('b', 'INT', '1')],
      ...damaged(/headers/),
    },
  ],
  [
    'a header of the broker',
    { properties: { _AMQ_LVQ_NAME: { string: 'key' } } },
    { brokerHeaders: expect.arrayContaining([header('_AMQ_LVQ_NAME', 'STRING', 'key')]) },
  ],
];

const COMPRESSED_TEXT = ['compressed text', { text: LARGE_TEXT }, body('TEXT', LARGE_TEXT)];
const COMPRESSED_BYTES = { bytes: Buffer.from(LARGE_TEXT) };

const CORE_API_CASES = [
  ['an untyped string', { text: 'hi' }, { ...body('TEXT', 'hi'), ...damaged(/no type/) }],
  ['untyped bytes that vanish', { bytes: BYTES }, { ...body('EMPTY', ''), ...damaged(/no type/) }],
  ['untyped bytes that become an error', { bytes: amqp.hex('010203040506') }, damaged(/could not convert/)],
];

const UUID = '00112233-4455-6677-8899-aabbccddeeff';
const { NULL } = amqp;
const AMQP_CASES = [
  ['no body', {}, body('EMPTY', '')],
  ['a string that is not UTF-8', { body: [amqp.value(amqp.str(BYTES))] }, body('TEXT', BYTES, { text: null })],
  ['a binary value', { body: [amqp.value(amqp.bin(BYTES))] }, body('BYTES', BYTES)],
  ['a number', { body: [amqp.value(amqp.long(5n))] }, body('OBJECT', amqp.long(5n))],
  ['data sections', { body: [amqp.data(BYTES), amqp.data(BYTES)] }, body('BYTES', Buffer.concat([BYTES, BYTES]))],
  [
    'large data sections',
    { body: [amqp.data(LARGE_BYTES), amqp.data(LARGE_BYTES)] },
    body('BYTES', Buffer.concat([LARGE_BYTES, LARGE_BYTES])),
  ],
  [
    'sequence sections',
    { body: [amqp.sequence(amqp.str('a')), amqp.sequence(amqp.long(BigInt(BIG)), NULL)] },
    { body: { kind: 'LIST', json: ['a', BIG, null] } },
  ],
  [
    'a UUID and a binary id',
    { fields: [amqp.hex(`98${UUID.replaceAll('-', '')}`), NULL, NULL, NULL, NULL, amqp.bin(BYTES), amqp.sym('a/b')] },
    { messageId: UUID, correlationId: '00fffe80', contentType: 'a/b' },
  ],
  ['a ulong id', { fields: [amqp.hex('80 ffffffffffffffff')] }, { messageId: '18446744073709551615' }],
  [
    'the types that JMS lacks',
    { headers: { a: amqp.hex('80 ffffffffffffffff'), b: amqp.sym('s'), c: amqp.bin(BYTES), 'd\0': NULL } },
    {
      headers: [
        header('a', 'ULONG', '18446744073709551615'),
        header('b', 'SYMBOL', 's'),
        header('c', 'BINARY', BYTES.toString('base64')),
        header('d\0', 'NULL', null),
      ],
    },
  ],
  [
    "headers named like the broker's",
    { headers: { __HDR_MESSAGE_ID: amqp.str('mine'), _AMQ_ORIG_MESSAGE_ID: amqp.long(1n) } },
    { headers: [header('__HDR_MESSAGE_ID', 'STRING', 'mine'), header('_AMQ_ORIG_MESSAGE_ID', 'LONG', '1')] },
  ],
  [
    'a footer',
    { body: [amqp.data(BYTES), amqp.footer({ 'x-sum': amqp.long(1n) })] },
    { ...body('BYTES', BYTES), brokerHeaders: [header('x-sum', 'LONG', '1')] },
  ],
];

const MQTT_CASES = [
  ['bytes', { payload: BYTES }, body('BYTES', BYTES)],
  ['an empty payload', { payload: '' }, body('BYTES', '')],
  ['a large payload', { payload: LARGE_BYTES }, body('BYTES', LARGE_BYTES)],
  [
    'the MQTT 5 properties',
    {
      payload: TEXT,
      properties: {
        payloadFormatIndicator: true,
        contentType: 'text/plain',
        responseTopic: 'replies/1',
        correlationData: Buffer.from('c-1'),
        userProperties: { 'a.b': ['2', '1'] },
      },
    },
    {
      ...body('TEXT', TEXT),
      contentType: 'text/plain',
      replyTo: 'replies/1',
      correlationId: 'c-1',
      headers: [header('a.b', 'STRING', '2'), header('a.b', 'STRING', '1')],
      brokerHeaders: expect.arrayContaining([header('mqtt.qos.level', 'INT', '1')]),
    },
  ],
];

const STOMP_FRAME_HEADERS = ['destination', 'destination-type', 'content-length', 'receipt'];
const STOMP_CASES = [
  [
    'text',
    { body: 'grüße', headers: { 'content-type': 'text/plain', 'correlation-id': 'c-1', region: 'EU' } },
    {
      ...body('TEXT', 'grüße'),
      contentType: 'text/plain',
      correlationId: 'c-1',
      headers: [header('region', 'STRING', 'EU')],
    },
  ],
  ['bytes', { body: BYTES }, body('BYTES', BYTES)],
  ['large bytes', { body: LARGE_BYTES }, body('BYTES', LARGE_BYTES)],
];

describe.each(ARTEMIS_VERSIONS)('a message captured on Artemis %s', (version) => {
  const hasEveryProtocol = version !== '2.57.0';
  const label = (producer, cases, more = {}) =>
    cases.map(([what, sent, expected]) => ({ title: `${what} from ${producer}`, sent, expected, ...more }));
  const batch = (client, cases, compressLargeMessages = false) => ({
    client,
    compressLargeMessages,
    cases: label(client, cases),
  });
  const javaBatches = [
    batch('core-jms', [...JMS_CASES, ...unusualCharacters('\0 😀'), ...CORE_CASES]),
    batch('core-jms', [COMPRESSED_TEXT, ['compressed bytes', COMPRESSED_BYTES, damaged(/300000 bytes/)]], true),
    batch('core-api', CORE_API_CASES),
    batch('qpid-jms', [...JMS_CASES, ...unusualCharacters('\0 😀')]),
    ...(hasEveryProtocol
      ? [
          batch('openwire', [...JMS_CASES, ...unusualCharacters('\uFFFD\uFFFD \uFFFD\uFFFD', damaged(/OpenWire/))]),
          batch('openwire', [COMPRESSED_TEXT, ['compressed bytes', COMPRESSED_BYTES, body('BYTES', LARGE_TEXT)]], true),
        ]
      : []),
  ];
  const amqpCases = label('AMQP', AMQP_CASES);
  const mqttCases = label('MQTT', MQTT_CASES);
  const stompCases = label('STOMP', hasEveryProtocol ? STOMP_CASES : [], { frameHeaders: STOMP_FRAME_HEADERS });
  const cases = [...javaBatches.flatMap((each) => each.cases), ...amqpCases, ...mqttCases, ...stompCases];

  // Priorities reorder copies, so each message names its case in a header.
  const captured = new Map();
  const sentIds = new Map();

  beforeAll(async () => {
    const broker = await sharedArtemis(version);
    const address = uniqueName('fidelity');
    const routing = 'multicast';
    await exec(broker, 'createAddress(java.lang.String,java.lang.String)', address, 'MULTICAST');
    const gateway = await startTestGateway(await configFor(broker));
    const tap = await gateway.installTap(address);
    const stream = subscribeWs(gateway.url, QUERY, { tap });
    const streamed = (field) => stream.results.flatMap(({ data }) => data.capturedMessages[field]);

    const ids = await sendJava(
      broker,
      javaBatches.map(({ cases, ...options }) => ({
        ...options,
        address,
        routing,
        messages: cases.map(({ title, sent }) => ({
          ...sent,
          properties: { ...sent.properties, title: { string: title } },
        })),
      })),
    );
    for (const [index, id] of ids.flat().entries()) sentIds.set(cases[index].title, id);

    const encoded = amqpCases.map(({ title, sent: { fields = [], headers, body = [] } }) =>
      Buffer.concat([amqp.properties(...fields), amqp.headers({ ...headers, title: amqp.str(title) }), ...body]),
    );
    await sendAmqp(broker, address, encoded, { routing });
    const published = mqttCases.map(({ title, sent }) => ({
      ...sent,
      properties: { ...sent.properties, userProperties: { ...sent.properties?.userProperties, title } },
    }));
    await sendMqtt(broker, address, published);
    const frames = stompCases.map(({ title, sent }) => ({ ...sent, headers: { ...sent.headers, title } }));
    if (hasEveryProtocol) await sendStomp(broker, address, frames, { routing });

    await vi.waitFor(() => expect(streamed('messages').length).toBe(cases.length), { timeout: 60_000 });
    expect([...(await gateway.settledGaps(tap)), ...streamed('gaps'), ...stream.errors]).toEqual([]);
    for (const message of streamed('messages')) {
      captured.set(message.headers.find(({ name }) => name === 'title')?.value, message);
    }
    return async () => {
      await stream.close();
      await gateway.removeTap(tap);
      await gateway.stop();
    };
  });

  it.each(cases.map((each) => [each.title, each]))('is right for %s', (title, { expected, frameHeaders = [] }) => {
    const message = captured.get(title);
    const headers = byName(message.headers.filter(({ name }) => name !== 'title' && !frameHeaders.includes(name)));
    expect({ ...message, headers }).toMatchObject({
      messageId: sentIds.get(title) ?? null,
      damage: null,
      ...expected,
      headers: byName(expected.headers ?? []),
    });
    expect(JSON.stringify(message.brokerHeaders)).not.toMatch(/ORIG|tapline\./);
  });
});
