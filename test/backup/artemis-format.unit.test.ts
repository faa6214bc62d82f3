import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { create } from 'xmlbuilder2';
import { readBackup } from '../../src/vendors/artemis/definitions/document.ts';
import { artemisFormat } from '../../src/vendors/artemis/definitions/facet.ts';

const ADDRESS = { name: 'orders', routingTypes: ['ANYCAST'], settings: 0, grants: 0 };
const DIVERT = {
  name: 'copy',
  address: 'orders',
  forwardingAddress: 'audit',
  filter: null,
  exclusive: false,
  routingType: 'STRIP',
  routingName: null,
  transformer: { className: 'Sign', properties: { key: 'hunter2' } },
};

const file = (fields = {}) =>
  JSON.stringify(
    {
      format: 'tapline-artemis-backup',
      version: 1,
      brokerVersion: '2.57.0',
      addresses: [ADDRESS],
      effectiveSettings: [{ maxDeliveryAttempts: 3 }],
      effectiveGrants: [[]],
      ...fields,
    },
    null,
    2,
  );

describe('an Artemis backup', () => {
  it('is told from other files', () => {
    expect(artemisFormat.describe('{"rabbit_version":"4.2.5","queues":[]}')).toBeNull();
    expect(artemisFormat.describe('{"nested":{"format":"tapline-artemis-backup"}}')).toBeNull();
    expect(artemisFormat.describe(file())).toMatchObject({
      summary: 'addresses=1 queues=0 diverts=0 addressSettings=0 securitySettings=0',
      ownObjects: 1,
      containsCredentials: false,
    });
  });

  it('says that it is a union of nodes', () => {
    const { omitted } = artemisFormat.describe(file({ nodes: ['a', 'b'], differing: ['orders'] }));
    expect(omitted.at(-1)).toMatch(/union of "a", "b". They disagree on "orders"/);
  });

  it.each([
    [{ version: 2, future: true }, /format version 2.*Upgrade/],
    [{ addresses: [ADDRESS, ADDRESS] }, /"orders" twice/],
    [{ effectiveGrants: [] }, /points past/],
    [{ effectiveSettings: [{ maxSizeBytes: '10M' }] }, /effectiveSettings.0.maxSizeBytes/],
    [{ effectiveSettings: [{ maxSizeBytes: '9223372036854775808' }] }, /maxSizeBytes/],
    [{ divert: [] }, /divert/],
  ])('is refused with the cause: %j', (fields, cause) => {
    expect(() => artemisFormat.describe(file(fields))).toThrow(cause);
  });

  it('quotes no secret when its JSON is broken', () => {
    const broken = file({ diverts: [DIVERT] }).replace('"hunter2"', '"hunter2" x');
    expect(() => artemisFormat.describe(broken)).toThrow(/^[^"]*JSON is broken on line \d+\.$/);
  });

  it('keeps every 64-bit number, bare or quoted', () => {
    const property = fc.property(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.constantFrom('', '"'), (value, quote) => {
      const text = file({ effectiveSettings: [{ expiryDelay: 'N' }] }).replace('"N"', `${quote}${value}${quote}`);
      expect(readBackup(text).effectiveSettings).toEqual([{ expiryDelay: String(value) }]);
    });
    fc.assert(property, { seed: 6, numRuns: 50 });
  });
});

describe('its broker.xml', () => {
  it("has a transformer's properties", () => {
    const text = file({ diverts: [DIVERT] });
    expect(artemisFormat.asConfigFile(text).xml).toContain('hunter2');
  });

  it.each([
    [{ effectiveSettings: [{ pageSizeBytes: 0 }] }, 'address-setting'],
    [{ diverts: [{ ...DIVERT, name: '1st' }] }, 'divert'],
    [{ diverts: [{ ...DIVERT, filter: 'a = = 1' }] }, 'divert'],
    [{ diverts: [DIVERT], bridges: ['copy'] }, 'divert'],
  ])('leaves out what would stop a broker: %j', (fields, element) => {
    const { xml, notes } = artemisFormat.asConfigFile(file(fields));
    expect(xml).not.toContain(`<${element} `);
    expect(notes).toEqual([expect.stringMatching(/^Left out/)]);
  });

  it('is well-formed ASCII, and holds an address or says why not', () => {
    const property = fc.property(fc.string({ unit: 'binary', minLength: 1 }), (name) => {
      const { xml, notes } = artemisFormat.asConfigFile(file({ addresses: [{ ...ADDRESS, name }] }));
      expect(xml).toMatch(/^[\n -~]*$/);
      const isHeld = create(xml).find(({ node }) => node.nodeName === 'address', false, true) !== undefined;
      expect(isHeld).toBe(!notes.some((note) => note.startsWith('Left out: the address "')));
    });
    fc.assert(property, { seed: 6, numRuns: 50 });
  });
});
