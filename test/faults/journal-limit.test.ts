import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type ArtemisServer, startArtemis } from '../../src/sandbox/artemis.ts';
import { freePort } from '../../src/sandbox/server.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { sendJava } from '../support/clients/java.ts';
import { exec, read, readQueue } from '../support/clients/management.ts';
import { sendMqtt } from '../support/clients/mqtt.ts';
import { sendStomp } from '../support/clients/stomp.ts';
import { configFor, gatewayForTest } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, uniqueName } from '../support/servers.ts';
import { byHand, durableSubscription, execOnQueue, namesOf, newQueue } from '../support/traffic.ts';

const S = 'java.lang.String';
const SIZES =
  'subscription($tap: String!, $start: StreamStart) { capturedMessages(tap: $tap, start: $start) { gaps { reason missed detail } messages { body { sizeBytes } } } }';

describe.each(ARTEMIS_VERSIONS)("sends near the journal's record limit on Artemis %s", (version) => {
  let broker: ArtemisServer;
  let bodies: Buffer[];
  beforeAll(async () => {
    const port = await freePort();
    // By default, AMQP messages of these sizes are large ones, which never come near the limit.
    const editBrokerXml = (xml) =>
      xml
        .replace(/amqpMinLargeMessageSize=\d+/, 'amqpMinLargeMessageSize=-1')
        .replace(
          '</core>',
          `<connectors><connector name="self">tcp://127.0.0.1:${port}</connector></connectors></core>`,
        );
    broker = await startArtemis({ version, port, editBrokerXml, runtime: 'native' });
    const limit = await read<number>(broker, 'JournalBufferSize');
    // Closer together than the 54 sizes at which an unguarded copy fails its producer.
    bodies = Array.from({ length: 44 }, (_, step) => Buffer.alloc(limit - 2300 + step * 50));
  });
  afterAll(() => broker?.destroy());

  const java =
    (client, options = {}) =>
    (address) =>
      sendJava(broker, [{ client, address, messages: bodies.map((bytes) => ({ bytes })), ...options }]);

  async function overBridge(address) {
    const from = await newQueue(broker);
    const { username: user, password } = broker.users.app;
    const bridge = { name: uniqueName('bridge'), 'queue-name': from, 'forwarding-address': address, user, password };
    const route = { 'static-connectors': ['self'], 'min-large-message-size': 2 ** 20 };
    await exec(broker, `createBridge(${S})`, JSON.stringify({ ...bridge, ...route }));
    await java('qpid-jms')(from);
  }

  const PRODUCERS = {
    MQTT: (address) =>
      sendMqtt(
        broker,
        address,
        bodies.map((payload) => ({ payload })),
      ),
    AMQP: (address) =>
      sendAmqp(
        broker,
        address,
        bodies.map((body) => ({ body, durable: true })),
      ),
    'Qpid JMS': java('qpid-jms'),
    'Qpid JMS to a topic': java('qpid-jms', { routing: 'multicast' }),
    'CORE JMS': java('core-jms'),
    ...(version === '2.40.0' && {
      // A bridge of 2.57 does not carry these in one piece, with or without a tap.
      'Qpid JMS over a core bridge': overBridge,
      OpenWire: java('openwire'),
      STOMP: (address) =>
        sendStomp(
          broker,
          address,
          bodies.map((body) => ({ body, headers: { persistent: 'true' } })),
        ),
    }),
  };

  test.each(Object.keys(PRODUCERS))('%s: each is copied or counted, and none fails', async (producer) => {
    const address = uniqueName('near');
    const isTopic = /MQTT|topic/.test(producer);
    await (isTopic ? durableSubscription : newQueue)(broker, address);
    const queue = isTopic ? `${address}.sub` : address;
    async function sendAll() {
      await PRODUCERS[producer](address);
      await expect.poll(() => readQueue(broker, address, queue, 'MessageCount')).toBe(bodies.length);
      await execOnQueue(broker, queue, 'removeAllMessages()');
    }
    const gateway = await gatewayForTest(await configFor(broker, { capture: { maxBodyBytes: 1024 } }));
    const name = await gateway.installTap(address);
    const { counter } = namesOf(await gateway.tap(name));
    const watch = await gateway.watch(name, { query: SIZES });

    await sendAll();
    const missed = () => watch.gaps().reduce((sum, gap) => sum + Number(gap.missed), 0);
    await expect.poll(() => watch.messages().length + missed()).toBeGreaterThanOrEqual(bodies.length);
    const gaps = await watch.settledGaps();
    expect(watch.messages().length + missed(), JSON.stringify(gaps)).toBe(bodies.length);
    // CORE and STOMP messages of these sizes are large ones, and so are copied.
    expect([...new Set(gaps.map(({ reason }) => reason))]).toEqual(/CORE|STOMP/.test(producer) ? [] : ['SKIPPED']);

    await gateway.stop();
    await byHand(broker).deleteAddress(counter);
    await sendAll();
  });
});
