import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { diagnose } from '../../src/cli/diagnose.ts';
import { parseConfig } from '../../src/config/load.ts';
import { type ArtemisServer, startArtemis } from '../../src/sandbox/artemis.ts';
import { TESTED } from '../../src/sandbox/versions.ts';
import { backupClient, SECRET_KEY, startPlanned } from '../backup/backups-support.ts';
import { compare, settingXml, verdicts } from '../comparison/support.ts';
import { proxyTo } from '../jobs/support.ts';
import { queueApi, succeeded, where } from '../queues/api.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { sendJava } from '../support/clients/java.ts';
import { read, readQueue } from '../support/clients/management.ts';
import { brokerEntry, configFor, gatewayForTest } from '../support/gateway.ts';
import { codesOf, READY, routingOf } from '../support/routing.ts';
import { uniqueName } from '../support/servers.ts';
import { byHand, namesOf, newQueue, numbers, sendNumbers } from '../support/traffic.ts';

describe.each(TESTED.Artemis.filter((version) => version < '2.38'))('Artemis %s', (version) => {
  const hasTaps = version >= '2.32';
  let broker: ArtemisServer;
  let brokerXml: string;
  beforeAll(async () => {
    broker = await startArtemis({ version, editBrokerXml: (xml) => (brokerXml = xml) });
  });
  afterAll(() => broker?.destroy());

  const start = async () => gatewayForTest(await configFor(broker, { secretKey: SECRET_KEY }));
  const depth = (queue: string) => readQueue(broker, queue, queue, 'MessageCount');
  const restart = () => broker.stop().then(() => broker.start());

  test('agrees with its own broker.xml, and shows a change', async () => {
    const gateway = await start();
    const { differences } = await compare(gateway, brokerXml);
    const unshown = {
      state: 'UNVERIFIABLE',
      message: expect.stringContaining('This version of Artemis does not show'),
    };
    expect(differences).toMatchObject(hasTaps ? [] : [unshown, unshown]);

    const edited = (xml) => brokerXml.replace('</address-settings>', `${xml}</address-settings>`);
    const attempts = (count) => edited(settingXml('a.#', `<max-delivery-attempts>${count}</max-delivery-attempts>`));
    expect(await verdicts(gateway, attempts(3))).toContain('ONLY_IN_FILE a.#');
    const withoutDeadLetters = brokerXml.replaceAll('<dead-letter-address>DLQ</dead-letter-address>', '');
    expect(await verdicts(gateway, withoutDeadLetters)).toContain('DIFFERENT #');
  });

  test('says what it cannot do in capabilities, the plan and doctor', async () => {
    const gateway = await start();
    const [address, forwardingAddress] = [await newQueue(broker), await newQueue(broker)];
    const { capabilities } = (await gateway.data('{ broker(name: "main") { capabilities { name available reason } } }'))
      .broker;
    const { plan } = routingOf(gateway);
    const plans = [
      await plan('installTap', gateway.tapInput(address)),
      await plan('installDivert', { name: 'planned', address, forwardingAddress }),
    ];
    const [{ nodes }] = await diagnose(parseConfig({ brokers: [brokerEntry(broker)] }));
    const open = nodes[0].checks.filter(({ state }) => state !== 'PASSED');

    const reason = hasTaps ? null : expect.stringContaining('Upgrade the broker to 2.33.0');
    expect(capabilities).toContainEqual({ name: 'TAPS', available: hasTaps, reason });
    expect(plans.map((each) => codesOf(each).includes('BLOCKING OLD_VERSION'))).toEqual([!hasTaps, !hasTaps]);
    expect(open).toMatchObject(
      hasTaps ? [] : [{ name: 'version', state: 'WARNING', detail: expect.stringContaining('Taps') }],
    );
  });

  test('lists queues, sends, and works off waiting messages', async () => {
    const gateway = await start();
    const [from, to] = [await newQueue(broker), await newQueue(broker)];
    await sendAmqp(
      broker,
      from,
      numbers(1, 6).map((body) => ({ body, application_properties: { n: Number(body) } })),
    );
    const messages = [{ text: 'core', properties: { n: { int: 7 } } }];
    await sendJava(broker, [{ client: 'core-jms', address: from, messages }]);
    const queues = queueApi(gateway, { broker: 'main' });

    const listing =
      '{ broker(name: "main") { ... on ArtemisBroker { queues(first: 100) { nodes { name messageCount } } } } }';
    expect((await gateway.data(listing)).broker.queues.nodes).toContainEqual({ name: from, messageCount: '7' });
    expect((await queues.read(from)).map(({ body }) => body.text)).toEqual([...numbers(1, 6), 'core']);
    expect(await queues.carryOut('MOVE', from, { ...where('headers.n > 4'), to })).toMatchObject(succeeded(3));
    expect([await depth(from), await depth(to)]).toEqual([4, 3]);
  });

  test('takes settings, and a backup brings back what was deleted', async () => {
    const gateway = await start();
    const [routing, backups, hand] = [routingOf(gateway), backupClient(gateway.url), byHand(broker)];
    const root = uniqueName('shop');
    const [match, queue] = [`${root}.#`, await newQueue(broker, `${root}.orders`)];
    const before = await hand.settings(queue);
    const values = { maxDeliveryAttempts: 3, redeliveryDelay: '500', maxSizeBytes: '9007199254740991' };
    const grants = [{ role: 'billing', permissions: ['SEND'] }];

    expect(await routing.installAddressSetting({ match, values })).toMatchObject(READY);
    expect(await routing.installSecuritySetting({ match, grants, acceptHazards: ['LOCKS_OUT_ROLES'] })).toMatchObject(
      READY,
    );
    const set = { maxDeliveryAttempts: 3, redeliveryDelay: 500, maxSizeBytes: 2 ** 53 - 1 };
    expect(await hand.settings(queue)).toEqual({ ...before, ...set, ...(!hasTaps && { maxRedeliveryDelay: 5000 }) });
    expect(await hand.roles(queue)).toMatchObject([{ name: 'billing', send: true, consume: false }]);
    const fewer = await routing.plan('installAddressSetting', { match, values: { idCacheSize: 5 } });
    expect(codesOf(fewer).filter((code) => code.startsWith('BLOCKING'))).toEqual(
      hasTaps ? [] : ['BLOCKING IGNORED_SETTING', 'BLOCKING OLD_VERSION'],
    );

    const { backup } = await backups.create({});
    await hand.deleteAddress(queue);
    await hand.removeSettings(match);
    const restored = await backups.ended(await startPlanned(backups, { backup: backup.id }));
    expect(restored).toMatchObject({ state: 'SUCCEEDED' });
    expect([await depth(queue), await hand.settings(queue)]).toMatchObject([0, set]);

    await routing.removeAddressSetting({ match });
    await routing.removeSecuritySetting({ match });
    expect(await hand.settings(queue)).toEqual(before);
  });

  test("a setting that would override another match's values must be confirmed", async () => {
    const routing = routingOf(await start());
    await newQueue(broker, 'sales.eu');
    await routing.installAddressSetting({ match: '*.eu', values: { deadLetterAddress: 'DLQ.EU' } });
    const result = await routing.installAddressSetting({ match: 'sales.*', values: { maxDeliveryAttempts: 3 } });

    const refusal = {
      code: 'CONFIRMATION_REQUIRED',
      message: expect.stringContaining('"sales.eu" (deadLetterAddress)'),
    };
    expect(result).toMatchObject(hasTaps ? READY : refusal);
    expect((await byHand(broker).settings('sales.eu'))[hasTaps ? 'deadLetterAddress' : 'DLA']).toBe('DLQ.EU');
  });

  test.each(hasTaps ? [version] : [])(
    'a tap harms no producer, holds its bounds, and keeps large messages whole',
    async () => {
      const config = await configFor(broker, { capture: { maxBodyBytes: '1MiB' } });
      const first = await gatewayForTest(config);
      const source = await newQueue(broker);
      const name = await first.installTap(source, { buffer: { maxMessages: 100 } });
      const names = namesOf(await first.tap(name));
      const live = await first.watch(name);
      const large = 'x'.repeat(300_000);
      const clients = ['core-jms', 'qpid-jms', 'openwire'];
      const batches = clients.map((client) => ({
        client,
        address: source,
        transaction: 'commit',
        messages: [{ text: client }, { text: large }],
      }));

      await sendJava(broker, batches);
      await expect.poll(() => live.texts().length).toBe(6);
      expect(live.texts()).toEqual(clients.flatMap((client) => [client, large]));
      expect(await live.settledGaps()).toEqual([]);

      await first.stop();
      await sendNumbers(broker, source, 1, 1000);
      await expect.poll(() => readQueue(broker, names.address, names.queue, 'MessageCount')).toBe(100);
      const second = await gatewayForTest(config);
      const again = await second.watch(name);
      await expect.poll(() => again.texts().slice(6)).toEqual(numbers(901, 1000));
      expect(await again.settledGaps()).toMatchObject([{ reason: 'OVERFLOW', missed: '900', accuracy: 'EXACT' }]);

      await second.stop();
      await byHand(broker).deleteAddress(names.address);
      await sendJava(broker, batches);
      expect(await depth(source)).toBe(1012);
    },
  );

  test.each(hasTaps ? [version] : [])("each divert that a tap's new filter makes again is in a gap", async () => {
    const remade = [];
    // Each answer to a `createDivert` with the new filter is held back, so that a reading falls between them.
    const managementUrl = await proxyTo(broker.managementUrl, (client, server) =>
      client.on('data', (bytes) => {
        if (!/createDivert.*n = 1/.test(bytes)) return;
        server.unpipe(client);
        remade.push({ at: Date.now(), answer: () => server.pipe(client) });
      }),
    );
    const gateway = await gatewayForTest(await configFor({ ...broker, managementUrl }));
    const address = await newQueue(broker);
    // A short age makes readings frequent.
    const buffer = { maxAge: '3s' };
    const name = await gateway.installTap(address, { buffer });
    const watch = await gateway.watch(name);
    expect(await watch.settledGaps()).toEqual([]);

    const changed = gateway.installTap(address, { name, buffer, filter: 'n = 1' });
    for (const index of [0, 1, 2]) {
      await expect.poll(() => remade.length).toBe(index + 1);
      const { at, answer } = remade[index];
      await expect
        .poll(() => watch.gaps().some(({ from, to }) => Date.parse(from) <= at && at <= Date.parse(to)))
        .toBe(true);
      answer();
    }
    await changed;
    expect(new Set((await watch.settledGaps()).map(({ reason }) => reason))).toEqual(new Set(['TAP_ABSENT']));
    await gateway.removeTap(name);
  });

  test.each(hasTaps ? [version] : [])('what was changed or removed stays so over a restart', async () => {
    const gateway = await start();
    const routing = routingOf(gateway);
    const [address, forwardingAddress] = [await newQueue(broker), await newQueue(broker)];
    const [kept, gone] = [await gateway.installTap(address), await gateway.installTap(address)];
    const goneAddress = namesOf(await gateway.tap(gone)).address;
    const divert = (name, more) => routing.installDivert({ name, address, forwardingAddress, ...more });
    expect([await divert('kept'), await divert('gone')]).toMatchObject([READY, READY]);

    expect(await divert('kept', { filter: 'n = 1' })).toMatchObject({ code: 'CONFIRMATION_REQUIRED' });
    expect(await divert('kept', { filter: 'n = 1', acceptHazards: ['DIVERT_RECREATED'] })).toMatchObject(READY);
    await gateway.installTap(address, { name: kept, filter: 'n = 1' });
    // Its diverts were made anew. The number of gaps depends on how many readings fell between them.
    expect(new Set((await gateway.settledGaps(kept)).map(({ reason }) => reason))).toEqual(new Set(['TAP_ABSENT']));
    const keptNames = namesOf(await gateway.tap(kept));
    await routing.removeDivert({ name: 'gone' });
    await gateway.removeTap(gone);
    await expect.poll(() => gateway.stateOf(gone)).toBe('STOPPED');
    await gateway.stop();
    const listed = async () =>
      [...(await read(broker, 'DivertNames')), ...(await read(broker, 'AddressNames'))]
        .filter((name) => !name.startsWith('$'))
        .sort();
    const before = await listed();

    await restart();
    expect(await listed()).toEqual(before);
    expect(before.filter((name) => name === 'gone' || name.startsWith(goneAddress))).toEqual([]);
    expect(await byHand(broker).settings(goneAddress)).toEqual(await byHand(broker).settings('other'));
    await sendAmqp(
      broker,
      address,
      [1, 2].map((n) => ({ body: 'x', application_properties: { n } })),
    );
    expect([
      await depth(forwardingAddress),
      await readQueue(broker, keptNames.address, keptNames.queue, 'MessageCount'),
    ]).toEqual([1, 1]);
  });

  test.each(hasTaps ? [] : [version])(
    'a removed setting stays away over a restart, and a destroyed divert does not',
    async () => {
      const hand = byHand(broker);
      await hand.createDivert({ name: 'stubborn', address: await newQueue(broker), 'forwarding-address': 'DLQ' });
      await hand.destroyDivert('stubborn');
      expect(await read(broker, 'DivertNames')).toEqual([]);
      const routing = routingOf(await start());
      for (const match of ['kept', 'gone'])
        await routing.installAddressSetting({ match, values: { maxDeliveryAttempts: 3 } });
      await routing.removeAddressSetting({ match: 'gone' });
      await restart();
      expect([await hand.settings('kept'), await hand.settings('gone')]).toMatchObject([
        { maxDeliveryAttempts: 3 },
        { maxDeliveryAttempts: 10 },
      ]);
      expect(await read(broker, 'DivertNames')).toEqual(['stubborn']);
    },
  );
});
