import { describe, expect, onTestFinished, test } from 'vitest';
import { consumeAmqp } from '../support/clients/amqp.ts';
import { generatedBytes, generatedText } from '../support/clients/bodies.ts';
import { type JavaClient, type JavaMessage, sendJava } from '../support/clients/java.ts';
import { createAnycastQueue, exec, jolokia, readQueue } from '../support/clients/management.ts';
import { sendMqtt } from '../support/clients/mqtt.ts';
import { sendStomp } from '../support/clients/stomp.ts';
import { ARTEMIS_VERSIONS, sharedArtemis, uniqueName } from '../support/servers.ts';

const LARGE = generatedBytes(300_000);
const BINARY = Buffer.from([0, 0xff, 0xfe]);

const HEADERS: JavaMessage = {
  correlationId: 'c-1',
  type: 'order',
  replyTo: 'replies',
  priority: 4,
  ttl: 600_000,
  persistent: false,
  groupId: 'g-1',
  properties: {
    yes: { boolean: true },
    tiny: { byte: -8 },
    small: { short: 300 },
    medium: { int: 70_000 },
    huge: { long: '9223372036854775807' },
    half: { float: 0.5 },
    tenth: { double: 0.1 },
    word: { string: 'é' },
  },
};

const RECEIVED_HEADERS = {
  correlation_id: 'c-1',
  subject: 'order',
  reply_to: expect.stringContaining('replies'),
  group_id: 'g-1',
  absolute_expiry_time: expect.any(Date),
  application_properties: {
    yes: true,
    tiny: -8,
    small: 300,
    medium: 70_000,
    huge: Buffer.from('7fffffffffffffff', 'hex'),
    half: 0.5,
    tenth: 0.1,
    word: 'é',
  },
};

async function listen(broker, routing: 'anycast' | 'multicast') {
  const address = `${uniqueName('sandbox')}.in`;
  if (routing === 'anycast') await createAnycastQueue(broker, address);
  const { messages, close } = await consumeAmqp(broker, address, { routing });
  onTestFinished(close);
  async function received(count: number) {
    await expect.poll(() => messages.length).toBe(count);
    return messages;
  }
  return { address, routing, received };
}

/** An address on which the app user has no rights. */
async function closedAddress(broker) {
  const address = uniqueName('sandbox');
  await createAnycastQueue(broker, address);
  await exec(broker, `addSecuritySettings(${Array(9).fill('java.lang.String')})`, address, ...Array(8).fill('amq'));
  return address;
}

describe.each(ARTEMIS_VERSIONS)('on Artemis %s', (version) => {
  test('the Java clients send every kind of body and header, and only what they commit', async () => {
    const broker = await sharedArtemis(version);
    const clients: JavaClient[] = ['core-jms', 'qpid-jms', ...(version === '2.40.0' ? ['openwire' as const] : [])];
    const queues = await Promise.all(clients.map(() => listen(broker, 'anycast')));
    const topic = await listen(broker, 'multicast');
    const messages: JavaMessage[] = [
      { text: 'a\0é', ...HEADERS },
      { bytes: BINARY },
      { bytes: LARGE },
      { map: { n: { int: 1 }, raw: { bytes: BINARY } } },
      { stream: [{ string: 'a' }, { long: '2' }] },
      { object: 'serialized' },
      {},
    ];
    const ids = await sendJava(broker, [
      ...clients.map((client, n) => ({ client, address: queues[n].address, messages })),
      ...[...clients, 'core-api' as const].flatMap((client) =>
        (['rollback', 'commit'] as const).map((transaction) => ({
          client,
          address: topic.address,
          routing: topic.routing,
          transaction,
          messages: [{ text: `${client} ${transaction}`, ...HEADERS, priority: 7 }],
        })),
      ),
    ]);

    for (const [n, client] of clients.entries()) {
      const received = await queues[n].received(messages.length);
      const byId = (message) => message.application_properties?.__HDR_MESSAGE_ID ?? message.message_id;
      const [text, bytes, large, map, stream, object, empty] = ids[n].map((id) => received.find((m) => byId(m) === id));
      expect(text, client).toMatchObject({ body: 'a\0é', ...RECEIVED_HEADERS });
      expect([Boolean(text.durable), bytes.durable], client).toEqual([false, true]);
      expect(bytes.body.content, client).toEqual(BINARY);
      expect(large.body.content.equals(LARGE), client).toBe(true);
      expect(map.body, client).toEqual({ n: 1, raw: BINARY });
      expect(stream.body.content ?? stream.body, client).toEqual(['a', 2]);
      expect(object.body.content.toString('latin1'), client).toMatch(/^\xac\xed.*ArrayList.*serialized/s);
      expect(empty.body ?? null, client).toBeNull();
    }
    expect(await topic.received(clients.length + 1)).toMatchObject(
      [...clients, 'core-api'].map((client) => ({ body: `${client} commit`, priority: 7, ...RECEIVED_HEADERS })),
    );
  });

  test.each(['3.1.1', '5'] as const)('MQTT %s publishes, and rejects when it may not', async (mqtt) => {
    const broker = await sharedArtemis(version);
    const topic = await listen(broker, 'multicast');
    const properties = mqtt === '5' ? { contentType: 'image/png' } : undefined;
    await sendMqtt(broker, topic.address, [{ payload: BINARY, properties }], { version: mqtt });
    const [message] = await topic.received(1);
    expect(message.body.content).toEqual(BINARY);
    expect(message.application_properties?.['mqtt.content.type']).toBe(properties?.contentType);

    const refused = sendMqtt(broker, await closedAddress(broker), [{ payload: 'no' }], { version: mqtt });
    await expect(refused).rejects.toThrow(/Not authorized|closed/);
  });
});

test('CORE JMS sends what AMQP cannot carry: a lone surrogate, bytes in a stream, a compressed body', async () => {
  const broker = await sharedArtemis('2.40.0');
  const address = uniqueName('sandbox');
  const messages = [
    { properties: { odd: { string: 'a\ud800' } } },
    { stream: [{ bytes: BINARY }] },
    { text: generatedText(2_000_000) },
  ];
  await sendJava(broker, [{ client: 'core-jms', address, messages, compressLargeMessages: true }]);
  expect(await readQueue(broker, address, address, 'MessageCount')).toBe(3);
  const mbean = `org.apache.activemq.artemis:broker="sandbox",component=addresses,address="${address}",subcomponent=queues,routing-type="anycast",queue="${address}"`;
  const count = { type: 'exec', mbean, operation: 'countMessages(java.lang.String)', arguments: ["odd = 'a\ud800'"] };
  expect(await jolokia(broker, count)).toBe(1);
  // Uncompressed, CORE would store two bytes a character.
  expect(await readQueue(broker, address, address, 'PersistentSize')).toBeLessThan(2_000_000);
});

test.each(['core-jms', 'core-api', 'qpid-jms', 'openwire'] as const)('%s rejects a refused send', async (client) => {
  const broker = await sharedArtemis('2.40.0');
  const batch = { client, address: await closedAddress(broker), messages: [{ text: 'no', persistent: false }] };
  await expect(sendJava(broker, [batch])).rejects.toThrow(/does not have permission|not authorized/i);
});

test('STOMP sends text and bytes to a queue or a topic, and rejects when it may not', async () => {
  const broker = await sharedArtemis('2.40.0');
  for (const routing of ['anycast', 'multicast'] as const) {
    const { address, received } = await listen(broker, routing);
    await sendStomp(broker, address, [{ body: 'é', headers: { colour: 'a:b' } }, { body: BINARY }], { routing });
    expect(await received(2)).toMatchObject([
      { body: 'é', application_properties: { colour: 'a:b' } },
      { body: { content: BINARY } },
    ]);
  }
  await expect(sendStomp(broker, await closedAddress(broker), [{ body: 'no' }])).rejects.toThrow(/Error sending/);
});
