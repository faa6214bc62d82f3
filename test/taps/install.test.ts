import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { consumeAmqp, sendAmqp } from '../support/clients/amqp.ts';
import { read } from '../support/clients/management.ts';
import { CONTRACT } from '../support/contract.ts';
import { brokerEntry, configFor, gatewayForTest, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, namesOf, newQueue, numbers, prefixOf, sendNumbers } from '../support/traffic.ts';

describe.each(ARTEMIS_VERSIONS)('installing a tap on Artemis %s', (version) => {
  let broker: ArtemisEndpoints;
  let hand: ReturnType<typeof byHand>;
  let gateway: TestGateway;
  let prefix: string;
  beforeAll(async () => {
    broker = await sharedArtemis(version);
    hand = byHand(broker);
    gateway = await startTestGateway(await configFor(broker));
    prefix = await prefixOf(gateway);
  });
  afterAll(() => gateway?.stop());

  const ours = async () => {
    const lists = await Promise.all(['DivertNames', 'AddressNames', 'QueueNames'].map((list) => read(broker, list)));
    return lists
      .flat()
      .filter((name) => name.startsWith(prefix))
      .sort();
  };

  /** The install fails, its plan has the same hazard, and neither leaves anything behind. */
  async function expectRefusal(address, options, code, hazard, words) {
    const before = await ours();
    const input = gateway.tapInput(address, options);
    const { plan } = await gateway.data(CONTRACT.Plan, { change: { installTap: input } });
    const { installTap } = await gateway.data(CONTRACT.InstallTap, { input });
    expect(installTap).toMatchObject({ __typename: 'Failure', code, message: expect.stringMatching(words) });
    expect(installTap.hazards.map((each) => each.code)).toContain(hazard);
    expect(plan.hazards).toEqual(installTap.hazards);
    expect(await gateway.tap(input.name)).toBeNull();
    expect(await ours()).toEqual(before);
  }

  test.each([
    ['orders.#', 'WILDCARD_SOURCE', /one for each address/],
    ['a*b', 'WILDCARD_SOURCE', /wildcards/],
    ['tapline.x', 'RESERVED_NAME', /Tapline's own/],
    ['activemq.notifications', 'RESERVED_NAME', /internal/],
    ['a::b', 'UNSAFE_NAME', /splits/],
    ['a?b', 'UNSAFE_NAME', /options/],
    [' a', 'UNSAFE_NAME', /trim/],
    ['a\0b', 'UNSAFE_NAME', /control character/],
    ['[null]', 'UNSAFE_NAME', /empty value/],
    ['', 'UNSAFE_NAME', /empty/],
  ])('the source %j is refused as %s', (address, hazard, words) =>
    expectRefusal(address, {}, 'INVALID_INPUT', hazard, words),
  );

  test.each(["region = 'EU", 'region =', 'region = "EU"', '1=1) OR (1=1'])('the filter %j is refused', (filter) =>
    expectRefusal('orders', { filter }, 'INVALID_INPUT', 'INVALID_FILTER', /filter is not valid/),
  );

  test.each([
    [{ name: '' }, 'name'],
    [{ name: 'tapline.mine' }, 'name'],
    [{ buffer: { maxMessages: 0 } }, 'buffer.maxMessages'],
    [{ buffer: { maxBytes: '9223372036854775807' } }, 'buffer.maxBytes'],
    [{ retention: { maxAge: '0s' } }, 'retention.maxAge'],
    [{ removeAt: '2020-01-01T00:00:00Z' }, 'removeAt'],
    [{ filter: "a = '\0'" }, 'source.artemis.filter'],
  ])('%j fails and names %s', async (options, field) => {
    expect(await gateway.tryInstallTap('orders', options)).toMatchObject({ code: 'INVALID_INPUT', field });
  });

  test.each(['a&b <c> "d" \'e\' \\f/g:h=i', 'bestellungen.größe.注文', 'a,b', 'a(b[c{d', '$x.{y}'])(
    'the address %j is tapped exactly',
    async (text) => {
      const address = await newQueue(broker, `${uniqueName('x')}${text}`);
      const name = await gateway.installTap(address, { name: uniqueName(text) });
      const watch = await gateway.watch(name);
      await sendNumbers(broker, address, 1, 2);
      await expect.poll(watch.texts).toEqual(['1', '2']);
      expect(await gateway.removeTap(name)).toMatchObject({ removed: { length: 10 }, pending: [] });
      expect(await watch.settledGaps()).toEqual([]);
    },
  );

  test('an exclusive divert refuses the tap, also from a wildcard; one with a filter needs acceptance', async () => {
    const family = uniqueName('family');
    const [address, target] = [await newQueue(broker, `${family}.in`), await newQueue(broker)];
    const divert = { name: uniqueName('taker'), 'forwarding-address': target, exclusive: true };
    for (const source of [address, `${family}.#`]) {
      await hand.createDivert({ ...divert, address: source });
      await expectRefusal(address, { acceptHazards: ['EXCLUSIVE_DIVERT'] }, 'REFUSED', 'EXCLUSIVE_DIVERT', target);
      await hand.destroyDivert(divert.name);
    }

    await hand.createDivert({ ...divert, address, 'filter-string': 'vip = true' });
    await expectRefusal(address, {}, 'CONFIRMATION_REQUIRED', 'PARTLY_DIVERTED', /acceptHazards: \[PARTLY_DIVERTED\]/);
    await gateway.installTap(address, { acceptHazards: ['PARTLY_DIVERTED'] });
  });

  test('a source that dead-letters what has no route is refused where a tap would switch that off', async () => {
    const address = uniqueName('routed');
    await hand.addSettings(address, { sendToDLAOnNoRoute: true });
    const result = await gateway.tryInstallTap(address);
    const isRefused = result.hazards.some(({ code }) => code === 'DISABLES_NO_ROUTE_DEAD_LETTERS');
    expect([result.__typename, isRefused]).toEqual(
      version !== '2.57.0' ? ['Failure', true] : ['InstallTapSuccess', false],
    );
  });

  test('other hazards are reported with their severity', async () => {
    const hazardsOf = async (address, options) => {
      const { plan } = await gateway.data(CONTRACT.Plan, {
        change: { installTap: gateway.tapInput(address, options) },
      });
      return plan.hazards.map(({ severity, code }) => `${severity} ${code}`);
    };
    const forced = uniqueName('forced');
    await hand.addSettings(forced, { configDeleteDiverts: 'FORCE', autoDeleteAddresses: true });

    expect(await hazardsOf(await newQueue(broker))).toEqual([]);
    expect(await hazardsOf('DLQ')).toEqual(['NOTICE DEAD_LETTER_SOURCE']);
    expect(await hazardsOf(forced)).toEqual([
      'NOTICE SOURCE_MISSING',
      'NOTICE SOURCE_PINNED',
      'NOTICE DELETED_ON_RELOAD',
    ]);
    expect(await hazardsOf('DLQ', { buffer: { maxBytes: '100000000000' } })).toContain('HARMFUL LARGE_BUFFER');
  });

  test('an address that does not exist yet is not created, and is copied once it is there', async () => {
    const address = uniqueName('later');
    const result = await gateway.tryInstallTap(address);
    const detail = expect.stringContaining('does not exist');
    expect(result).toMatchObject({
      tap: { status: { state: 'READY', detail } },
      hazards: [{ code: 'SOURCE_MISSING' }],
    });
    expect(await read(broker, 'AddressNames')).not.toContain(address);

    const watch = await gateway.watch(result.tap.name);
    await sendNumbers(broker, address, 1, 3);

    await expect.poll(watch.texts).toEqual(numbers(1, 3));
    await expect.poll(async () => (await gateway.tap(result.tap.name)).status.detail).toBeNull();
    await gateway.removeTap(result.tap.name);
    await expect.poll(() => watch.stream.isDone).toBe(true);
    expect(watch.gaps()).toEqual([]);
  });

  test('the status of a tap on a misspelt address suggests the one that exists', async () => {
    const address = await newQueue(broker, uniqueName('ORDERS'));
    for (const name of [`jms.queue.${address}`, address.toLowerCase(), address.replace('-', '/')]) {
      const { tap } = await gateway.tryInstallTap(name);
      expect(tap.status.detail).toContain(`The address "${name}" does not exist. Did you mean "${address}"?`);
      await gateway.removeTap(tap.name);
    }
  });

  test("only the tap role can read the tap's queue, and nobody can send to it", async () => {
    const name = await gateway.installTap(await newQueue(broker));
    const { address, queue } = namesOf(await gateway.tap(name));
    for (const user of [broker.users.app, broker.users.admin]) {
      const options = { user, routing: 'multicast' };
      await expect(consumeAmqp(broker, `${address}::${queue}`, options)).rejects.toThrow(/unauthorized/);
      await expect(sendAmqp(broker, address, [{ body: 'forged' }], options)).rejects.toThrow(/unauthorized/);
    }
  });

  test('a user without the tap role can neither install a tap nor replace one', async () => {
    const config = await configFor(broker);
    const entitled = await gatewayForTest(config);
    const address = await newQueue(broker);
    const name = await entitled.installTap(address);
    const own = await prefixOf(entitled);
    await entitled.stop();
    const objects = async () => (await read(broker, 'AddressNames')).filter((each) => each.startsWith(own)).sort();
    const before = await objects();
    const roleless = await gatewayForTest({ ...config, brokers: [brokerEntry(broker, broker.users.admin)] });
    const cause = expect.stringContaining('the role named in `tapRole`');

    const refusal = await roleless.tryInstallTap(address, { name: 'new' });
    expect(refusal).toMatchObject({ code: 'BROKER_UNAUTHORIZED', message: cause });
    expect([refusal.message, await roleless.tap('new')]).toEqual([expect.stringMatching(/was undone/), null]);
    expect(await objects()).toEqual(before);

    expect(await roleless.tryInstallTap(address, { name, filter: 'a = 1' })).toMatchObject({
      code: 'REFUSED',
      hazards: [{ code: 'MISSING_RIGHTS', message: cause }],
    });
    await expect.poll(async () => (await roleless.tap(name)).status).toEqual({ state: 'DEGRADED', detail: cause });
  });

  test('installs are idempotent, guarded by generation, and cannot move a tap', async () => {
    const address = await newQueue(broker);
    const name = uniqueName('tap');
    const install = (options) => gateway.tryInstallTap(address, { name, ...options });

    const [first, ...others] = await Promise.all([install(), install(), install()]);

    expect(others).toEqual([first, first]);
    expect(first.tap.generation).toBe(1);
    expect(await install({ ifGeneration: 0 })).toMatchObject({ code: 'CONFLICT', field: 'ifGeneration' });
    expect(await install({ filter: 'a =' })).toMatchObject({ code: 'INVALID_INPUT' });
    expect(await gateway.tryInstallTap('elsewhere', { name })).toMatchObject({ code: 'SOURCE_CHANGED' });
    expect(await install({ broker: 'nowhere' })).toMatchObject({ code: 'NOT_FOUND', field: 'broker' });
    expect((await install({ ifGeneration: 1, filter: 'a = 1' })).tap).toMatchObject({
      id: first.tap.id,
      generation: 2,
    });
    expect(await gateway.removeTap(name, { ifGeneration: 1 })).toMatchObject({ code: 'CONFLICT' });
    expect(await gateway.removeTap('unheard-of')).toMatchObject({ code: 'NOT_FOUND' });
  });

  test('a removed tap stays readable, resumes after a gap, and frees its name when deleted', async () => {
    const address = await newQueue(broker);
    const name = await gateway.installTap(address);
    const { id } = await gateway.tap(name);
    await sendNumbers(broker, address, 1, 500);
    await gateway.removeTap(name);
    await sendNumbers(broker, address, 501, 510);

    expect(await gateway.tap(name)).toMatchObject({ status: { state: 'STOPPED' }, brokerObjects: [] });
    expect(await gateway.removeTap(name)).toMatchObject({ removed: [], pending: [] });
    expect((await gateway.watch(name, { start: 'NOW' })).stream.errors).toMatchObject([
      { extensions: { code: 'TAP_STOPPED' } },
    ]);
    const kept = await gateway.watch(name);
    await expect.poll(() => kept.stream.isDone).toBe(true);
    expect([kept.texts(), kept.gaps()]).toEqual([numbers(1, 500), []]);

    await gateway.installTap(address, { name });
    await sendNumbers(broker, address, 511, 512);
    const after = kept.batches().at(-1).cursor;
    const resumed = await gateway.watch(name, { after });
    await expect.poll(resumed.texts).toEqual(['511', '512']);
    expect(resumed.gaps()).toMatchObject([
      { reason: 'TAP_ABSENT', accuracy: 'UNKNOWN', missed: null, node: 'primary' },
    ]);

    expect(await gateway.removeTap(name, { deleteMessages: true })).toMatchObject({ removed: { length: 10 } });
    await expect.poll(() => resumed.stream.errors).toMatchObject([{ extensions: { code: 'TAP_STOPPED' } }]);
    await gateway.installTap(await newQueue(broker), { name });
    expect((await gateway.tap(name)).id).not.toBe(id);
    expect((await gateway.watch(name, { after })).stream.errors).toMatchObject([
      { extensions: { code: 'INVALID_CURSOR' } },
    ]);
  });

  test('a running gateway removes a tap at its removeAt', async () => {
    const source = await newQueue(broker);
    const name = await gateway.installTap(source);
    const { address } = namesOf(await gateway.tap(name));
    let removeAt: Date;
    const schedule = () => {
      removeAt = new Date(Date.now() + 2000);
      return gateway.tryInstallTap(source, { name, removeAt: removeAt.toISOString() });
    };
    // On a slow machine the time may have passed before the gateway sees it.
    await expect.poll(schedule).toHaveProperty('tap');

    await expect.poll(() => gateway.stateOf(name)).toBe('STOPPED');

    expect(Date.now()).toBeGreaterThanOrEqual(removeAt.getTime());
    expect((await ours()).filter((each) => each.startsWith(address))).toEqual([]);
  });
});
