import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { diagnose } from '../../src/cli/diagnose.ts';
import { parseConfig } from '../../src/config/load.ts';
import { type ArtemisServer, startArtemis } from '../../src/sandbox/artemis.ts';
import { backupClient, SECRET_KEY, startPlanned } from '../backup/backups-support.ts';
import { settingXml, verdicts } from '../comparison/support.ts';
import { consumeAmqp } from '../support/clients/amqp.ts';
import { sendMqtt } from '../support/clients/mqtt.ts';
import { brokerEntry, clientOf, configFor, gatewayForTest } from '../support/gateway.ts';
import { codesOf, READY, routingOf } from '../support/routing.ts';
import { sharedArtemis } from '../support/servers.ts';
import { byHand, newQueue } from '../support/traffic.ts';

const MQTT = { delimiter: '/', singleWord: '+', anyWords: '#' };
const attempts = (count: number) => `<max-delivery-attempts>${count}</max-delivery-attempts>`;

function withSyntax(xml: string, { delimiter, singleWord, anyWords }, settings = ''): string {
  const syntax = `<wildcard-addresses><delimiter>${delimiter}</delimiter><any-words>${anyWords}</any-words><single-word>${singleWord}</single-word></wildcard-addresses>`;
  return xml
    .replace('<address-settings>', `${syntax}<address-settings>${settings}`)
    .replace(/match="(activemq\.management)?#"/g, `match="$1${anyWords}"`);
}

describe.each(['2.33.0', '2.57.0'] as const)("Artemis %s with MQTT's wildcards", (version) => {
  let broker: ArtemisServer;
  let brokerXml: string;
  beforeAll(async () => {
    const settings = settingXml('site/#', attempts(4)) + settingXml('site/+/a.b', attempts(5));
    broker = await startArtemis({ version, editBrokerXml: (xml) => (brokerXml = withSyntax(xml, MQTT, settings)) });
  });
  afterAll(() => broker?.destroy());

  const start = async (more = {}) => gatewayForTest(await configFor(broker, { secretKey: SECRET_KEY, ...more }));

  test('agrees with its own broker.xml, and shows a change', async () => {
    const gateway = await start();
    await newQueue(broker, 'site/north/a.b');
    expect(await verdicts(gateway, brokerXml)).toEqual([]);
    expect(await verdicts(gateway, brokerXml.replace(attempts(5), attempts(6)))).toEqual(['DIFFERENT site/+/a.b']);
    expect(await verdicts(gateway, settingXml('site/#', attempts(4)))).toEqual([]);
    const stock = brokerXml.replace(/<wildcard-addresses>.*<\/wildcard-addresses>/, '');
    expect(await verdicts(gateway, stock)).toContain('UNVERIFIABLE site/#');
  });

  test("a tap takes one address, and its copies reach no subscriber's wildcard", async () => {
    const gateway = await start();
    const subscribers = await Promise.all(
      ['#', '+'].map((each) => consumeAmqp(broker, each, { routing: 'multicast' })),
    );
    expect(codesOf(await gateway.tryInstallTap('plant/+/temp'))).toEqual(['BLOCKING WILDCARD_SOURCE']);
    const name = await gateway.installTap('plant/line*/temp');
    const watch = await gateway.watch(name);

    await sendMqtt(broker, 'plant/line*/temp', [{ payload: '21' }]);
    await sendMqtt(broker, 'plant/line2/temp', [{ payload: '22' }]);
    await expect.poll(watch.messages).toMatchObject([{ address: 'plant/line*/temp', body: { text: '21' } }]);
    expect(await watch.settledGaps()).toEqual([]);
    // The broker's notifications reach them too, and have no body.
    const bodiesOf = (consumer) => consumer.messages.flatMap(({ body }) => body?.content?.toString() ?? []);
    await sendMqtt(broker, 'last', [{ payload: '23' }]);
    await expect.poll(() => subscribers.map(bodiesOf)).toEqual([['21', '22', '23'], ['23']]);
    await Promise.all(subscribers.map(({ close }) => close()));
    await gateway.removeTap(name);
    await expect.poll(() => gateway.stateOf(name)).toBe('STOPPED');
  });

  test('an exclusive divert on a pattern is seen to starve a tap', async () => {
    const hand = byHand(broker);
    await hand.createDivert({ name: 'taker', address: 'taken/+', 'forwarding-address': 'DLQ', exclusive: true });
    onTestFinished(() => hand.destroyDivert('taker'));
    expect(codesOf(await (await start()).tryInstallTap('taken/a.b'))).toContain('BLOCKING EXCLUSIVE_DIVERT');
  });

  test('settings are installed, linked and restored under its patterns', async () => {
    const gateway = await start();
    const [routing, backups, hand] = [routingOf(gateway), backupClient(gateway.url), byHand(broker)];
    const queue = await newQueue(broker, 'mill/line1/temp');
    const [values, grants] = [{ maxDeliveryAttempts: 3 }, [{ role: 'plc', permissions: ['SEND'] }]];

    expect(await routing.installAddressSetting({ match: 'mill.#', values })).toMatchObject({
      code: 'INVALID_INPUT',
      message: expect.stringContaining('`/` between words'),
    });
    expect(await routing.installAddressSetting({ match: 'mill/#', values })).toMatchObject(READY);
    const acceptHazards = ['LOCKS_OUT_ROLES'];
    expect(await routing.installSecuritySetting({ match: 'mill/+/temp', grants, acceptHazards })).toMatchObject(READY);
    const links = `{ broker(name: "main") { ... on ArtemisBroker { address(name: "${queue}") {
      ownedAddressSettings { name } ownedSecuritySettings { name } } } } }`;
    expect((await gateway.data(links)).broker.address).toEqual({
      ownedAddressSettings: [{ name: 'mill/#' }],
      ownedSecuritySettings: [{ name: 'mill/+/temp' }],
    });

    const { backup } = await backups.create({});
    await hand.removeSettings('mill/#');
    await hand.removeRoles('mill/+/temp');
    expect(await backups.ended(await startPlanned(backups, { backup: backup.id }))).toMatchObject({
      state: 'SUCCEEDED',
    });
    expect([await hand.settings('mill/other/temp'), await hand.roles('mill/other/temp')]).toMatchObject([
      values,
      [{ name: 'plc' }],
    ]);

    const stockConfig = await configFor(await sharedArtemis('2.40.0'), { secretKey: SECRET_KEY });
    const stock = backupClient((await gatewayForTest(stockConfig)).url);
    const { id } = await stock.upload(await backups.download(backup.id));
    expect(codesOf(await stock.plan({ backup: id }))).toContain('BLOCKING WILDCARD_SYNTAX');
  });

  test("a caller's grant is read in its syntax", async () => {
    const token = 'a'.repeat(32);
    const gateway = await start({
      auth: { tokens: [{ name: 'line', token, role: 'operator', addresses: ['yard/+'] }] },
    });
    const caller = clientOf(gateway.url, token);
    await expect
      .poll(async () => (await caller.data('{ brokers { health { state } } }')).brokers[0].health.state)
      .toBe('UP');
    const install = (match) =>
      routingOf(caller)
        .installAddressSetting({ match, values: { maxDeliveryAttempts: 2 } })
        .catch(String);

    expect([await install('yard/a.b'), await install('yard/+')]).toMatchObject([READY, READY]);
    for (const match of ['yard/#', 'yard/a/b', 'yard.a'])
      expect(JSON.stringify(await install(match))).toContain('FORBIDDEN');
  });
});

test('a syntax of any characters is learnt, also from the oldest broker', async () => {
  const editBrokerXml = (xml) => withSyntax(xml, { delimiter: ':', singleWord: '#', anyWords: '%' });
  const broker = await startArtemis({ version: '2.28.0', editBrokerXml });
  onTestFinished(broker.destroy);
  const routing = routingOf(await gatewayForTest(await configFor(broker)));

  expect(await routing.installAddressSetting({ match: 'a:#:c:%', values: { maxDeliveryAttempts: 3 } })).toMatchObject(
    READY,
  );
  const attemptsAt = async (address) => (await byHand(broker).settings(address)).maxDeliveryAttempts;
  expect([await attemptsAt('a:b:c:d:e'), await attemptsAt('a:b:b:c')]).toEqual([3, 10]);
});

test('where the syntax cannot be learnt, a name that depends on it is refused until the configuration states it', async () => {
  const deniedOperations = ['addAddressSettings', 'addSecuritySettings'];
  const broker = await startArtemis({
    version: '2.40.0',
    deniedOperations,
    editBrokerXml: (xml) => withSyntax(xml, MQTT),
  });
  onTestFinished(broker.destroy);
  const forwardingAddress = await newQueue(broker);
  async function codesFor(address: string, more = {}) {
    const gateway = await gatewayForTest(await configFor(broker, { brokers: [brokerEntry(broker, more)] }));
    const { hazards } = await routingOf(gateway).plan('installDivert', { name: 'd', address, forwardingAddress });
    return hazards.filter(({ severity }) => severity === 'BLOCKING');
  }
  const namesKey = expect.stringContaining('Set `wildcards`');

  expect(await codesFor('plant/+/temp')).toMatchObject([{ code: 'WILDCARD_SYNTAX', message: namesKey }]);
  expect(await codesFor('plant/+/temp', { wildcards: MQTT })).toMatchObject([{ code: 'WILDCARD_SOURCE' }]);
  expect(await codesFor('plant/line1/temp', { wildcards: MQTT })).toEqual([]);
  expect(await codesFor('orders.eu')).toEqual([]);
  const [{ nodes }] = await diagnose(parseConfig({ brokers: [brokerEntry(broker)] }));
  expect(nodes[0].checks).toContainEqual(expect.objectContaining({ name: 'version', state: 'WARNING', fix: namesKey }));
});
