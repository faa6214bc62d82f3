import { describe, expect, onTestFinished, test } from 'vitest';
import { startArtemis } from '../../src/sandbox/artemis.ts';
import { read } from '../support/clients/management.ts';
import { brokerEntry, configFor, gatewayForTest } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS } from '../support/servers.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';

async function privateArtemis(options) {
  const broker = await startArtemis(options);
  onTestFinished(() => broker.destroy());
  return broker;
}

const CAPABILITIES = '{ broker(name: "main") { health { state detail } capabilities { name available reason } } }';

describe.each(ARTEMIS_VERSIONS)('Artemis %s behind TLS', (version) => {
  test('needs its private CA, and a user who may not restrict the queue gets no tap', async () => {
    // The mirror's target is the broker's own port, with no credentials, so it never connects.
    const withMirror = (xml) =>
      xml.replace(
        '</core>',
        `<broker-connections><amqp-connection uri="tcp://127.0.0.1:${/<acceptor name="artemis">tcp:\/\/[^:]+:(\d+)/.exec(xml)[1]}" name="dr" retry-interval="600000"><mirror/></amqp-connection></broker-connections></core>`,
      );
    const broker = await privateArtemis({
      version,
      tls: true,
      deniedOperations: ['addSecuritySettings'],
      editBrokerXml: withMirror,
    });
    const address = await newQueue(broker);

    const untrusting = await gatewayForTest(await configFor(broker));
    expect((await untrusting.data(CAPABILITIES)).broker).toMatchObject({
      health: { state: 'DOWN', detail: expect.stringContaining('tls.caFile') },
      capabilities: [{ available: null }, { available: null }],
    });

    const entry = brokerEntry(broker, { tls: { caFile: broker.caFile } });
    const gateway = await gatewayForTest(await configFor(broker, { brokers: [entry] }));
    await expect
      .poll(async () => (await gateway.data(CAPABILITIES)).broker)
      .toEqual({
        health: { state: 'UP', detail: null },
        capabilities: [
          { name: 'TAPS', available: false, reason: expect.stringContaining('may not call addSecuritySettings.') },
          { name: 'CAPTURE', available: true, reason: null },
        ],
      });
    const before = await read(broker, 'AddressNames');
    expect(await gateway.tryInstallTap(address, { name: 'refused' })).toMatchObject({
      code: 'REFUSED',
      message: expect.stringContaining('could not be restricted'),
      hazards: [
        { code: 'MISSING_RIGHTS' },
        { code: 'MIRRORED_BROKER', severity: version !== '2.57.0' ? 'HARMFUL' : 'NOTICE' },
      ],
    });
    expect([await gateway.tap('refused'), await read(broker, 'AddressNames')]).toEqual([null, before]);
  });
});

test('over TLS, a broker without persistence is tapped again after its restart, and drops at its global limit are a gap', async () => {
  const editBrokerXml = (xml) =>
    xml
      .replace('<persistence-enabled>true', '<persistence-enabled>false')
      .replace(/<global-max-messages>-1|<\/core>/, (found) =>
        found === '</core>' ? `<global-max-messages>500</global-max-messages>${found}` : '<global-max-messages>500',
      );
  const broker = await privateArtemis({ version: '2.57.0', tls: true, editBrokerXml });
  const entry = brokerEntry(broker, { tls: { caFile: broker.caFile } });
  const gateway = await gatewayForTest(await configFor(broker, { brokers: [entry] }));
  const address = await newQueue(broker);
  const { tap, hazards } = await gateway.tryInstallTap(address);
  const watch = await gateway.watch(tap.name);
  await sendNumbers(broker, address, 1, 50);
  await expect.poll(watch.texts).toEqual(numbers(1, 50));

  await broker.restart();
  // A reading made before the diverts are back adds a gap for the rest of that time.
  const gaps = () => watch.gaps().filter(({ reason }) => reason !== 'TAP_ABSENT');
  await expect.poll(gaps).toMatchObject([{ reason: 'BROKER_RESTART' }]);
  await expect.poll(() => gateway.stateOf(tap.name)).toBe('READY');
  // The broker's message ids start over, and must not be taken for repeats.
  await sendNumbers(broker, address, 51, 100);

  await expect.poll(watch.texts).toEqual(numbers(1, 100));
  expect(hazards).toMatchObject([{ code: 'NO_PERSISTENCE', severity: 'NOTICE' }]);

  await sendNumbers(broker, await newQueue(broker), 1, 600);
  await sendNumbers(broker, address, 101, 125);
  const accounted = () => watch.texts().length + watch.gaps().reduce((sum, gap) => sum + Number(gap.missed), 0);
  await expect.poll(() => gaps()[1]).toMatchObject({ reason: 'OVERFLOW', accuracy: 'AT_MOST' });
  await gateway.removeTap(tap.name);
  await expect.poll(accounted).toBe(125);
});
