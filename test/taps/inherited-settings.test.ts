import { describe, expect, onTestFinished, test } from 'vitest';
import { ADDRESS_SETTINGS } from '../../src/vendors/artemis/settings/address-settings.ts';
import { bufferSettings, COUNTER_SETTINGS, HARMLESS_SETTINGS } from '../../src/vendors/artemis/taps/settings.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { sendJava } from '../support/clients/java.ts';
import { read, readQueue } from '../support/clients/management.ts';
import { sendMqtt } from '../support/clients/mqtt.ts';
import { configFor, gatewayForTest } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, durableSubscription, newQueue, numbers, prefixOf } from '../support/traffic.ts';

const HARMLESS = Object.values(HARMLESS_SETTINGS).flat();

test.each([
  ['buffer', bufferSettings({ maxMessages: 1, maxBytes: 1024, maxAgeMs: 1000 })],
  ['counting address', COUNTER_SETTINGS],
])("every address setting is either set for a tap's %s or known to be harmless", (_, settings) => {
  expect([...Object.keys(settings), ...HARMLESS].sort()).toEqual(Object.keys(ADDRESS_SETTINGS).sort());
});

/** A value for every key, each as bad for a buffer as the broker allows: all on, and every limit at 1. */
function hostileSettings(elsewhere: string) {
  const byType = { boolean: true, int: 1, long: 1, double: 1, string: 'key' };
  const entries = Object.entries(ADDRESS_SETTINGS).map(([key, setting]) => [key, byType[setting.type]]);
  return {
    ...Object.fromEntries(entries),
    ...{ addressFullMessagePolicy: 'FAIL', diskFullMessagePolicy: 'FAIL', pageFullMessagePolicy: 'FAIL' },
    ...{ configDeleteAddresses: 'FORCE', configDeleteQueues: 'FORCE', configDeleteDiverts: 'FORCE' },
    ...{ defaultAddressRoutingType: 'ANYCAST', defaultQueueRoutingType: 'ANYCAST' },
    ...{ slowConsumerPolicy: 'KILL', slowConsumerThreshold: 1e6 },
    defaultGroupFirstKey: 'stamp',
    ...{ deadLetterAddress: elsewhere, expiryAddress: elsewhere },
    ...{ defaultConsumersBeforeDispatch: 9, defaultDelayBeforeDispatch: 1e9, redeliveryDelay: 1e9 },
    ...{ slowConsumerThresholdMeasurementUnit: 'MESSAGES_PER_SECOND', initialQueueBufferSize: 3 },
  };
}

const WHOLE = `subscription($tap: String!, $start: StreamStart) { capturedMessages(tap: $tap, start: $start) {
  gaps { reason missed } messages { body { text } headers { name } brokerHeaders { name } } } }`;

describe.each(ARTEMIS_VERSIONS)('on Artemis %s', (version) => {
  test('hostile values for every setting of a wider match change nothing in a tap', async () => {
    const broker = await sharedArtemis(version);
    const config = await configFor(broker, { capture: { maxBodyBytes: 1024 } });
    const away = await gatewayForTest(config);
    const [source, elsewhere] = [uniqueName('sensor'), await newQueue(broker)];
    await durableSubscription(broker, source);
    const match = `${await prefixOf(away)}#`;
    await byHand(broker).addSettings(match, hostileSettings(elsewhere));
    onTestFinished(() => byHand(broker).removeSettings(match));
    const name = await away.installTap(source);
    await away.stop();

    const alike = { durable: true, group_id: 'g', application_properties: { key: 'same', _AMQ_LVQ_NAME: 'same' } };
    await sendAmqp(
      broker,
      source,
      numbers(1, 5).map((body) => ({ body, ...alike })),
      { routing: 'multicast' },
    );
    const properties = { key: { string: 'same' } };
    const messages = numbers(6, 10).map((text) => ({ text, groupId: 'h', properties }));
    await sendJava(broker, [{ client: 'core-jms', address: source, routing: 'multicast', messages }]);
    await sendMqtt(broker, source, [{ payload: Buffer.alloc((await read(broker, 'JournalBufferSize')) - 1000) }]);

    const gateway = await gatewayForTest(config);
    const watch = await gateway.watch(name, { query: WHOLE });
    await expect.poll(watch.texts).toEqual(numbers(1, 10));
    await gateway.removeTap(name);
    await expect.poll(() => watch.stream.isDone).toBe(true);
    expect([watch.texts(), watch.gaps()]).toEqual([numbers(1, 10), [{ reason: 'SKIPPED', missed: '1' }]]);
    expect(await readQueue(broker, elsewhere, elsewhere, 'MessagesAdded')).toBe(0);
    expect(JSON.stringify(watch.messages())).not.toMatch(/ingress|stamp"/i);
  });
});
