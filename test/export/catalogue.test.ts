import { describe, expect, it, onTestFinished } from 'vitest';
import { brokerXml } from '../../src/vendors/artemis/export/xml.ts';
import { parseExact } from '../../src/vendors/artemis/jolokia/protocol.ts';
import { ADDRESS_SETTINGS, settingValuesFrom } from '../../src/vendors/artemis/settings/address-settings.ts';
import { ignoredKeys, settingsFromBroker, settingsToJson } from '../../src/vendors/artemis/settings/jolokia.ts';
import { exec } from '../support/clients/management.ts';
import { ARTEMIS_VERSIONS, sharedArtemis, uniqueName } from '../support/servers.ts';
import { byHand } from '../support/traffic.ts';
import { parserErrors } from './java.ts';
import { everySetting } from './samples.ts';

const S = 'java.lang.String';

describe.each(ARTEMIS_VERSIONS)('the catalogue on Artemis %s', (version) => {
  async function roundTrip(values) {
    const broker = await sharedArtemis(version);
    const match = uniqueName('catalogue');
    onTestFinished(() => byHand(broker).removeSettings(match));
    await exec(broker, `addAddressSettings(${S},${S})`, match, settingsToJson(values));
    return settingsFromBroker(parseExact(await exec(broker, `getAddressSettingsAsJSON(${S})`, match)));
  }

  it('gets back every value exactly, but for the keys that it knows this version to ignore', async () => {
    const values = everySetting();
    const ignored = ignoredKeys(values, version);
    expect(ignored).toEqual([version === '2.40.0' ? 'diskFullMessagePolicy' : 'dropMessagesWhenFull']);
    expect(await roundTrip(values)).toStrictEqual(everySetting((key) => !ignored.includes(key)));
  });

  it('has only enum values that the broker takes', async () => {
    for (const index of [0, 1, 2, 3]) {
      const values = {};
      for (const [key, setting] of Object.entries(ADDRESS_SETTINGS)) {
        const value = Object.keys(setting.enum?.values ?? {})[index];
        if (value && ignoredKeys({ [key]: value }, version).length === 0) values[key] = value;
      }
      expect(await roundTrip(values)).toMatchObject(values);
    }
  });

  it("takes no number that stops this version's broker.xml from being read", async () => {
    const edges = [-(2n ** 63n), -(2n ** 31n), -2, -1, 0, 0.5, 1, 3, 2 ** 30, 2 ** 31 - 1, 2 ** 31, 2n ** 63n - 1n];
    const entries = Object.keys(ADDRESS_SETTINGS).flatMap((key) =>
      edges.flatMap((edge) => {
        try {
          return { kind: 'ADDRESS_SETTING', name: `${key}.${edge}`, values: settingValuesFrom({ [key]: edge }) };
        } catch {
          return [];
        }
      }),
    );
    expect(entries.length).toBeGreaterThan(200);
    const outOfRange = { kind: 'ADDRESS_SETTING', name: 'm', values: { maxSizeMessages: String(2 ** 31) } };
    const cores = [entries, [outOfRange]].map((each) => /<core .*<\/core>/s.exec(brokerXml.document(each, []).text)[0]);
    expect(await parserErrors(version, cores)).toEqual([null, expect.stringContaining('max-size-messages')]);
  });

  it('draws the line between page size and limit where the broker does', async () => {
    for (const values of [{ maxSizeBytes: '10485760' }, { maxSizeBytes: '4096', pageSizeBytes: 4096 }]) {
      expect(await roundTrip(settingValuesFrom(values))).toMatchObject(values);
    }
    for (const values of [{ maxSizeBytes: '10485759' }, { maxSizeBytes: '4096', pageSizeBytes: 4097 }]) {
      expect(() => settingValuesFrom(values)).toThrow(/give the same entry a `pageSizeBytes` of at most/);
      await expect(roundTrip(values)).rejects.toThrow(/pageSize has to be lower/);
    }
  });
});

describe("a caller's values", () => {
  it('lose their nulls, and keep 64 bits as text', () => {
    const input = { maxDeliveryAttempts: 3, expiryDelay: -(2n ** 63n), expiryAddress: null, redeliveryMultiplier: -0 };
    expect(settingValuesFrom(input)).toStrictEqual({
      maxDeliveryAttempts: 3,
      expiryDelay: '-9223372036854775808',
      redeliveryMultiplier: 0,
    });
  });

  it('must set something', () => {
    expect(() => settingValuesFrom({ expiryAddress: null })).toThrow('Give at least one setting.');
  });

  it.each([
    ['expiryDelay', 2n ** 63n, /64 bits/],
    ['maxDeliveryAttempts', 1.5, /whole number/],
    ['maxSizeMessages', 2n ** 31n, /to 2147483647/],
    ['maxSizeBytes', -2n, /-1 or more/],
    ['pageSizeBytes', 0, /above 0/],
    ['pageLimitBytes', 0n, /-1 or above 0/],
    ['idCacheSize', -1, /0 or more/],
    ['initialQueueBufferSize', 100, /power of two/],
    ['redeliveryCollisionAvoidanceFactor', 1.01, /from 0 to 1/],
    ['redeliveryMultiplier', Number.POSITIVE_INFINITY, /finite/],
    ['noExpiry', 'true', /true or false/],
    ['pageFullMessagePolicy', 'PAGE', /one of DROP, FAIL/],
    ['expiryAddress', 'a\0b', /U\+0000/],
    ['expiryAddress', 'a\ud800', /U\+D800/],
    ['expiryAddress', `$${'{home}'}`, /placeholder/],
    ['expiryAddress', 'padded ', /white space/],
    ['constructor', 1, /not an address setting/],
  ])('are refused with %s = %o', (key, value, message) => {
    expect(() => settingValuesFrom({ [key]: value })).toThrow(
      expect.objectContaining({
        code: 'INVALID_INPUT',
        field: `values.${key}`,
        message: expect.stringMatching(message),
      }),
    );
  });
});

it("keeps a newer broker's keys", () => {
  expect(settingsFromBroker({ novel: 2n ** 60n, other: true })).toEqual({ novel: '1152921504606846976', other: true });
});
