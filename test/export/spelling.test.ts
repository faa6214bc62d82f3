import fc from 'fast-check';
import { SaxesParser } from 'saxes';
import { describe, expect, it } from 'vitest';
import { whyNotXmlName } from '../../src/vendors/artemis/export/names.ts';
import { brokerProperties as properties } from '../../src/vendors/artemis/export/properties.ts';
import { brokerXml as xml } from '../../src/vendors/artemis/export/xml.ts';
import { ARTEMIS_VERSIONS } from '../support/servers.ts';
import { loadProperties, schemaErrors } from './java.ts';
import { divert, PLACEHOLDER } from './samples.ts';

const ANY_BROKER = { versions: [], bridgeNames: [] };

const AWKWARD = [
  ...'&<>"\'\\/:=,.#!$ {}-\t\n\r\u0085\u2028é漢😀a',
  '&amp;',
  '&#10;',
  '&foo;',
  ']]>',
  '--',
  '-->',
  '\\u0041',
];
const text = fc.string({
  unit: fc.oneof(
    { weight: 12, arbitrary: fc.constantFrom(...AWKWARD) },
    fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code)),
  ),
  maxLength: 8,
});

/** Sets of five texts, each of which goes into several places. */
const SAMPLES = fc.sample(fc.tuple(text, text, text, text, text), { seed: 4, numRuns: 400 });

function objectsOf([address, filter, key, value, match]: string[]) {
  return [
    divert({ address, filter, transformer: { className: 'C', properties: { [key]: value } } }),
    { kind: 'ADDRESS_SETTING', name: match, values: { expiryAddress: value } },
    { kind: 'SECURITY_SETTING', name: match, grants: [{ role: key, permissions: ['SEND'] }] },
  ];
}

function expressible(spelling) {
  const samples = SAMPLES.filter((texts) => objectsOf(texts).every((each) => !spelling.obstacle(each, ANY_BROKER)));
  expect(samples.length).toBeGreaterThan(80);
  return samples;
}

/** Each element's content by its name, and each attribute as `element@attribute`. */
function valuesIn(document: string) {
  const values = {};
  const parser = new SaxesParser();
  let content = '';
  parser.on('opentag', ({ name, attributes }) => {
    content = '';
    for (const [key, value] of Object.entries(attributes)) values[`${name}@${key}`] = value;
  });
  parser.on('text', (more) => (content += more));
  parser.on('closetag', ({ name }) => (values[name] = content));
  parser.write(document).close();
  return values;
}

describe('any text', () => {
  it('comes back from XML as it went in', () => {
    for (const texts of expressible(xml)) {
      const [address, filter, key, value, match] = texts;
      expect(valuesIn(xml.document(objectsOf(texts), texts).text)).toMatchObject({
        address,
        'filter@string': filter,
        'property@key': key,
        'property@value': value,
        'expiry-address': value,
        'address-setting@match': match,
        'security-setting@match': match,
        'permission@roles': key,
      });
    }
  });

  it("comes back from Java's properties as it went in", async () => {
    const samples = expressible(properties);
    const files = await loadProperties(samples.map((texts) => properties.document(objectsOf(texts), texts).text));
    for (const [index, [address, filter, key, value, match]] of samples.entries()) {
      const { 'key.surround': quote = '"', ...entries } = files[index];
      expect(match + key).not.toContain(quote);
      const ofDivert = `divertConfigurations.${quote}d${quote}`;
      expect(entries).toEqual({
        [`${ofDivert}.address`]: address,
        [`${ofDivert}.forwardingAddress`]: 'to',
        [`${ofDivert}.filterString`]: filter,
        [`${ofDivert}.exclusive`]: 'false',
        [`${ofDivert}.routingType`]: 'STRIP',
        [`${ofDivert}.transformerConfiguration.className`]: 'C',
        [`${ofDivert}.transformerConfiguration.properties(${key})`]: value,
        [`addressSettings.${quote}${match}${quote}.expiryAddress`]: value,
        [`securityRoles.${quote}${match}${quote}.${quote}${key}${quote}.send`]: 'true',
      });
    }
  });

  it('stays inside a comment, as ASCII without a placeholder', () => {
    for (const texts of SAMPLES) {
      const notes = [...texts, PLACEHOLDER];
      const document = xml.document([], notes).text;
      const file = properties.document([], notes).text;
      expect(Object.keys(valuesIn(document))).toEqual(['configuration@xmlns', 'core@xmlns', 'core', 'configuration']);
      expect(file).toMatch(/^(?:#.*\n)+$/);
      expect(document + file).not.toMatch(/[^\n -~]|\$\{/);
    }
  });
});

describe.each(ARTEMIS_VERSIONS)("Artemis %s's schema", (version) => {
  const named = (...names: string[]) =>
    `<diverts xmlns="urn:activemq:core">${names.map((name) => `<divert name="${[...name].map((each) => `&#${each.codePointAt(0)};`).join('')}"><address/><forwarding-address/></divert>`).join('')}</diverts>`;

  it('takes every document and fragment', async () => {
    const documents = expressible(xml).flatMap((texts) => [
      xml.document(objectsOf(texts), texts).text,
      ...objectsOf(texts).map((object) => xml.fragment(object).text),
    ]);
    const errors = await schemaErrors(version, [named('a', 'a'), xml.document([], []).text, ...documents]);
    expect(errors).toEqual([expect.stringContaining('cvc-id'), null, ...documents.map(() => null)]);
  });

  it('takes the divert names that Tapline takes, and none of their neighbours', async () => {
    const characters = Array.from({ length: 0x10100 }, (_, code) => String.fromCodePoint(code));
    const accepted = [];
    const neighbours = [];
    for (const nameWith of [(each) => `${each}1`, (each) => `_${each}_`]) {
      const isName = characters.map((each) => whyNotXmlName(nameWith(each)) === null);
      accepted.push(...characters.filter((_, code) => isName[code]).map(nameWith));
      neighbours.push(
        ...characters.filter((_, code) => !isName[code] && (isName[code - 1] || isName[code + 1])).map(nameWith),
      );
    }
    expect(accepted).toEqual(expect.arrayContaining(['é1', '漢1', 'Ж1', '_·_']));
    const [all, ...each] = await schemaErrors(version, [named(...accepted), ...neighbours.map((name) => named(name))]);
    expect(all).toBeNull();
    expect(neighbours.filter((_, index) => each[index] === null)).toEqual([]);
  });
});

describe('what a file cannot say', () => {
  const setting = (values, name = 'm') => ({ kind: 'ADDRESS_SETTING', name, values });
  const grant = (role, permissions = ['SEND']) => ({
    kind: 'SECURITY_SETTING',
    name: 'm',
    grants: [{ role, permissions }],
  });
  const given = (properties) => divert({ transformer: { className: 'C', properties } });
  const target = { versions: ['2.57.0', '2.40.0'], bridgeNames: ['bridge'] };

  it.each([
    ['a leading digit', divert({ name: '1st' }), /not an XML ID/, null],
    ['a name that differs only in padding', divert({ name: ' d' }), /not an XML ID/, null],
    ["a bridge's name", divert({ name: 'bridge' }), /A bridge has the same name/, null],
    ['a placeholder', divert({ filter: `a = '${PLACEHOLDER}'` }), /filter holds `\$\{`/, /filter holds `\$\{`/],
    ['padding', divert({ address: 'a ' }), /address starts or ends with white space/, null],
    ['a control character', divert({ filter: "a = '\u0001'" }), /U\+0001/, null],
    ['no target', divert({ forwardingAddress: '' }), /is empty/, /is empty/],
    ['a dash', divert({ address: '-' }), null, /order to remove/],
    ['a masked value', given({ password: 'ENC(1a)' }), null, /masked password/],
    ['a bracket', given({ 'a)': 'b' }), null, /ends a key/],
    ['a class', setting({ expiryAddress: 'first.class' }), null, /Java class/],
    ['a class as match', setting({ noExpiry: true }, 'first.class'), null, /Java class/],
    ['a key with no element', setting({ queuePrefetch: 0 }), /no element for its `queuePrefetch`/, null],
    ['a key with no spelling', setting({ dropMessagesWhenFull: true }), /no element/, /no property/],
    ['a newer key', setting({ diskFullMessagePolicy: 'FAIL' }), /2.40.0 does not know/, /2.40.0 does not know/],
    ['a comma in a role', grant('a,b'), /comma/, null],
    ['no grant', grant('a', []), null, /grants nothing/],
  ])('includes %s', (_, object, inXml, inProperties) => {
    const reason = (pattern) => pattern && expect.stringMatching(pattern);
    expect([xml.obstacle(object, target), properties.obstacle(object, target)]).toEqual([
      reason(inXml),
      reason(inProperties),
    ]);
  });
});
