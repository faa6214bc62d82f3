import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ALL_PERMISSIONS } from '../../src/vendors/artemis/settings/grant.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { CONTRACT } from '../support/contract.ts';
import { configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { codesOf, READY, routingOf } from '../support/routing.ts';
import { ARTEMIS_VERSIONS, type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand, newQueue } from '../support/traffic.ts';

const acceptHazards = ['LOCKS_OUT_ROLES'];

describe.each(ARTEMIS_VERSIONS)('settings on Artemis %s', (version) => {
  let broker: ArtemisEndpoints;
  let gateway: TestGateway;
  let api: ReturnType<typeof routingOf>;
  let hand: ReturnType<typeof byHand>;
  beforeAll(async () => {
    broker = await sharedArtemis(version);
    gateway = await startTestGateway(await configFor(broker));
    api = routingOf(gateway);
    hand = byHand(broker);
  });
  afterAll(() => gateway.stop());

  test("the contract's address setting needs no acceptance, and its removal restores every value", async () => {
    const word = uniqueName('orders');
    const [match, address] = [`${word}.#`, `${word}.eu`];
    const before = await hand.settings(address);
    const input = { broker: 'main', match, values: { maxDeliveryAttempts: 3, addressFullMessagePolicy: 'DROP' } };
    const plan = await api.plan('installAddressSetting', input);
    expect([plan.steps, codesOf(plan)]).toEqual([
      [`Create address setting ${match} on node primary`],
      ['NOTICE REPLACES_ENTRY'],
    ]);

    const { installAddressSetting } = await gateway.data(CONTRACT.InstallAddressSetting, { input });
    expect(installAddressSetting).toEqual({ __typename: 'InstallAddressSettingSuccess' });
    expect(await hand.settings(address)).toEqual({ ...before, ...input.values });
    await hand.addSettings(match, { ...input.values, expiryDelay: 5 });
    expect(await api.installAddressSetting(input)).toMatchObject({
      resource: { generation: 1 },
      changes: [{ field: 'expiryDelay', before: '5' }],
    });

    const replaced = await api.installAddressSetting({ match, values: { maxSizeBytes: '9007199254740993' } });
    expect(replaced).toMatchObject(READY);
    expect(replaced.changes).toEqual([
      { node: 'primary', field: 'addressFullMessagePolicy', before: 'DROP', after: 'PAGE' },
      { node: 'primary', field: 'maxDeliveryAttempts', before: '3', after: null },
      { node: 'primary', field: 'maxSizeBytes', before: '-1', after: '9007199254740993' },
    ]);

    expect(await api.removeAddressSetting({ match })).toMatchObject({
      removed: [{ kind: 'ADDRESS_SETTING', name: match }],
      pending: [],
      hazards: [],
      changes: [{ field: 'maxSizeBytes', after: '-1' }],
    });
    expect([await hand.settings(address), await api.owned(match)]).toEqual([before, []]);
  });

  test('a setting is written even where a wider match gives the same values today', async () => {
    const word = uniqueName('orders');
    await hand.addSettings(`${word}.#`, { maxDeliveryAttempts: 3 });
    const installed = await api.installAddressSetting({ match: `${word}.*.eu`, values: { maxDeliveryAttempts: 3 } });
    expect(installed).toMatchObject({ ...READY, changes: [] });
    await hand.removeSettings(`${word}.#`);
    expect((await hand.settings(`${word}.new.eu`)).maxDeliveryAttempts).toBe(3);
  });

  test("values that come from wider matches are not taken for the entry's own", async () => {
    const [first, last] = [uniqueName('orders'), uniqueName('eu')];
    await hand.addSettings(`${first}.${last}.#`, { redeliveryDelay: 500 });
    await hand.addSettings(`*.${last}`, { maxRedeliveryDelay: 900 });
    await hand.addSettings(`${first}.*`, { expiryDelay: 700 });
    const installed = await api.installAddressSetting({
      match: `${first}.${last}`,
      values: { maxDeliveryAttempts: 3 },
    });
    expect(installed).toMatchObject({ ...READY, changes: [{ field: 'maxDeliveryAttempts' }] });
  });

  test("replacing somebody's entry names the values that would be lost", async () => {
    const match = uniqueName('orders');
    await hand.addSettings(match, { redeliveryDelay: 500, maxDeliveryAttempts: 9 });
    const input = { match, values: { maxDeliveryAttempts: 3 } };
    expect(await api.installAddressSetting(input)).toMatchObject({
      code: 'CONFIRMATION_REQUIRED',
      message: expect.stringContaining('lost: redeliveryDelay "500". '),
    });
    expect(await api.plan('installAddressSetting', { ...input, match: '#' })).toMatchObject({
      hazards: [{ severity: 'HARMFUL', message: expect.stringContaining('deadLetterAddress "DLQ"') }],
    });
    const installed = await api.installAddressSetting({ ...input, acceptHazards: ['REPLACES_ENTRY'] });
    expect(installed.changes).toMatchObject([
      { field: 'maxDeliveryAttempts' },
      { field: 'redeliveryDelay', after: '0' },
    ]);
  });

  test('a key that this version ignores, and a match that it would misread, are refused', async () => {
    const ignored = version !== '2.57.0' ? { diskFullMessagePolicy: 'DROP' } : { dropMessagesWhenFull: true };
    expect(await api.installAddressSetting({ match: 'refused', values: ignored })).toMatchObject({
      code: 'INVALID_INPUT',
      field: `values.${Object.keys(ignored)}`,
      message: expect.stringContaining(version),
    });
    for (const match of ['', 'a.#.b', 'a*', 'a(b', 'a\\b', 'a::b', 'tapline.#', ' a', `\${a}`]) {
      const result = await api.installAddressSetting({ match, values: { maxDeliveryAttempts: 3 } });
      expect(result, match).toMatchObject({ code: 'INVALID_INPUT', field: 'match' });
    }
    for (const deadLetterAddress of ['tapline.x', 'a.#']) {
      expect(await api.installAddressSetting({ match: 'refused', values: { deadLetterAddress } })).toMatchObject({
        field: 'values.deadLetterAddress',
      });
    }
    for (const grants of [[], [{ role: 'a', permissions: [] }], [{ role: 'a,b', permissions: ['SEND'] }]]) {
      expect(await api.installSecuritySetting({ match: 'refused', grants })).toMatchObject({ code: 'INVALID_INPUT' });
    }
    expect(await api.owned('refused')).toEqual([]);
  });

  test('an awkward match works exactly', async () => {
    const word = uniqueName(`a&b<c"d'e/f:g=h,i$j ü€`);
    const match = `${word}.*`;
    const grants = [{ role: `r&<"'\\/:=ü`, permissions: ['SEND'] }];
    expect(await api.installAddressSetting({ match, values: { expiryAddress: word } })).toMatchObject(READY);
    expect(await api.installSecuritySetting({ match, grants, acceptHazards })).toMatchObject(READY);
    expect((await hand.settings(`${word}.x`)).expiryAddress).toBe(word);
    expect(await hand.roles(`${word}.x`)).toMatchObject([{ name: grants[0].role, send: true }]);
    expect((await hand.settings(word)).expiryAddress).toBe('ExpiryQueue');
  });

  test('drift compares only the keys that we set, and REPAIR puts them back', async () => {
    const word = uniqueName('orders');
    const [reported, repaired] = [`${word}.a`, `${word}.b`];
    const values = { maxDeliveryAttempts: 3 };
    await api.installAddressSetting({ match: reported, values });
    await api.installAddressSetting({ match: repaired, values, onDrift: 'REPAIR' });
    const events = await api.watchStatus(reported);

    await hand.addSettings(`${word}.#`, { redeliveryDelay: 77 });
    await hand.removeSettings(repaired);
    await expect
      .poll(() => api.statusOf(repaired))
      .toMatchObject({ state: 'READY', lastRepair: { drift: [{ field: 'maxDeliveryAttempts', actual: null }] } });
    expect((await hand.settings(repaired)).maxDeliveryAttempts).toBe(3);
    expect(events()).toMatchObject([{ state: 'READY' }]);

    await hand.addSettings(reported, { maxDeliveryAttempts: 4, expiryDelay: 5 });
    await expect
      .poll(() => events().at(-1))
      .toMatchObject({ state: 'DEGRADED', drift: [{ field: 'maxDeliveryAttempts', expected: '3', actual: '4' }] });
    expect((await hand.settings(reported)).maxDeliveryAttempts).toBe(4);
  });

  test('a security setting locks out the roles of wider matches, and says so first', async () => {
    const match = await newQueue(broker);
    const send = () => sendAmqp(broker, match, [{ body: 'x' }]);
    const input = { broker: 'main', match, grants: [{ role: 'billing', permissions: ['SEND', 'CONSUME'] }] };
    const { installSecuritySetting: refusal } = await gateway.data(CONTRACT.InstallSecuritySetting, { input });
    expect(refusal).toMatchObject({
      code: 'CONFIRMATION_REQUIRED',
      message: expect.stringMatching(/"amq" \(SEND.*"app" \(SEND/),
    });
    await send();

    const installed = await api.installSecuritySetting({ ...input, acceptHazards });
    expect(installed).toMatchObject(READY);
    expect(installed.changes).toMatchObject([
      { field: 'grants.amq', after: null },
      { field: 'grants.app', after: null },
      { field: 'grants.billing', before: null, after: 'SEND, CONSUME' },
    ]);
    await expect(send()).rejects.toThrow(/permission|unauthorized/);

    await hand.removeRoles(match);
    await expect
      .poll(async () => (await api.statusOf(match)).drift)
      .toContainEqual(expect.objectContaining({ field: 'grants.billing', expected: 'SEND, CONSUME', actual: null }));
    await api.installSecuritySetting({ ...input, acceptHazards });
    expect(await api.removeSecuritySetting({ match })).toMatchObject({ removed: { length: 1 }, hazards: [] });
    await send();
  });

  test('roles that an overlapping match gives, or that a removal takes, are named too', async () => {
    const [first, last] = [uniqueName('payments'), uniqueName('eu')];
    const stock = ['amq', 'app'].map((role) => ({ role, permissions: ALL_PERMISSIONS.slice(0, 10) }));
    await api.installSecuritySetting({
      match: `${first}.#`,
      grants: [{ role: 'teller', permissions: ['SEND'] }],
      acceptHazards,
    });
    const input = { match: `*.${last}`, grants: stock };
    expect(codesOf(await api.plan('installSecuritySetting', input))).toEqual(['NOTICE REPLACES_ENTRY']);
    await newQueue(broker, `${first}.${last}`);
    expect(await api.installSecuritySetting(input)).toMatchObject({
      code: 'CONFIRMATION_REQUIRED',
      message: expect.stringContaining('"teller" (SEND)'),
    });
    expect((await api.plan('removeSecuritySetting', { match: `${first}.#` })).hazards[0].message).toContain(
      'lost: "teller" (SEND).',
    );
  });

  test("each of the twelve permissions is granted alone, and Tapline's own role is not locked out unawares", async () => {
    const word = uniqueName('billing');
    const grants = ALL_PERMISSIONS.map((permission, index) => ({ role: `r${index}x`, permissions: [permission] }));
    const installed = await api.installSecuritySetting({
      match: `${word}.#`,
      grants: [...grants, { role: 'tapline', permissions: ['CONSUME'] }],
      acceptHazards,
    });
    expect(installed).toMatchObject(READY);
    expect(codesOf(installed)).toContain('NOTICE VIEW_EDIT_LOST');
    const roles = await hand.roles(word);
    const held = grants.map(({ role }) =>
      Object.entries(roles.find(({ name }) => name === role) ?? {}).flatMap(([key, has]) => (has === true ? key : [])),
    );
    const kept =
      'send consume createDurableQueue deleteDurableQueue createNonDurableQueue deleteNonDurableQueue manage browse createAddress deleteAddress';
    expect(held).toEqual([
      ...kept.split(' ').map((key) => [key]),
      ...(version !== '2.57.0' ? [[], []] : [['view'], ['edit']]),
    ]);

    expect(await api.installSecuritySetting({ match: `${word}.eu`, grants })).toMatchObject({
      message: expect.stringContaining(`"tapline" is Tapline's own role`),
    });
  });
});
