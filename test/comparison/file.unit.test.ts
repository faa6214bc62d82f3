import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Failure } from '../../src/model/failure.ts';
import { readBrokerFile } from '../../src/vendors/artemis/comparison/file.ts';
import { whyNotInFile } from '../../src/vendors/artemis/comparison/findings.ts';
import { divertXml, settingXml } from './support.ts';

const SEEDED = { seed: 4, numRuns: 300 };
const INCLUDE = '<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="more.xml"/>';
const placeholder = (name: string) => `\${${name}}`;

const fieldsOf = (xml, kind, name) => Object.fromEntries(readBrokerFile(xml).sections[kind].entries.get(name).fields);
const settingOf = (body) => fieldsOf(settingXml('a', body), 'ADDRESS_SETTING', 'a');

function failureOf(xml) {
  try {
    readBrokerFile(xml);
  } catch (error) {
    return error;
  }
}

describe('a file', () => {
  const text = fc
    .array(fc.constantFrom(...'ab &<>"\'\\/:=,;#]é漢😀\u00a0'), { minLength: 1, maxLength: 12 })
    .map((characters) => `x${characters.join('')}x`);
  const style = fc.record({
    prefix: fc.constantFrom('', 'core:', 'ns0:'),
    newline: fc.constantFrom('\n', '\r\n', '\r', ''),
    start: fc.constantFrom('', '\ufeff', '\ufeff<?xml version="1.0"?>', "<?xml version='1.0' encoding='UTF-16'?>"),
    comment: fc.constantFrom('', '<!-- <divert name="no"> & -->', '<?editor fold?>'),
    quote: fc.constantFrom('"', "'"),
    isCdata: fc.boolean(),
    wrappers: fc.constantFrom([], ['diverts'], ['diverts', 'core'], ['diverts', 'core', 'configuration']),
  });

  function written(address, filter, { prefix, newline, start, comment, quote, isCdata, wrappers }) {
    const escaped = (value) => value.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
    const content = isCdata ? `<![CDATA[${address.replaceAll(']]>', ']]]]><![CDATA[>')}]]>` : escaped(address);
    const element = (name, body, attributes = '') =>
      `<${prefix}${name}${newline}${attributes}>${newline}${comment} ${body}\t${newline}</${prefix}${name}>`;
    const body = [
      element('filter', '', ` string=${quote}${escaped(filter)}${quote}`),
      element('forwarding-address', 'out'),
      element('address', content),
    ];
    const divert = element('divert', body.join(newline), ` name=${quote}d${quote}`);
    return start + newline + comment + wrappers.reduce((inner, name) => element(name, inner), divert);
  }

  it('means the same however it is written', () => {
    fc.assert(
      fc.property(text, text, style, (address, filter, how) => {
        expect(fieldsOf(written(address, filter, how), 'DIVERT', 'd')).toEqual({
          address,
          filter,
          forwardingAddress: 'out',
          exclusive: 'false',
          routingType: 'STRIP',
        });
      }),
      SEEDED,
    );
  });

  it('is read or refused when damaged, and no error repeats a password', () => {
    const xml = `<core>\n<cluster-password>hunter2hunter2</cluster-password>\n<diverts>${divertXml('d')}</diverts>\n</core>`;
    const damage = fc.tuple(fc.nat(xml.length), fc.nat(3), fc.constantFrom(...'<>&"/ \0', '</', '<!--', ']]>', ''));
    fc.assert(
      fc.property(damage, ([at, cut, added]) => {
        const failure = failureOf(xml.slice(0, at) + added + xml.slice(at + cut));
        expect(failure === undefined || failure instanceof Failure).toBe(true);
        expect(failure?.message ?? '').not.toContain('unter');
      }),
      { ...SEEDED, numRuns: 2000 },
    );
  });

  it.each([
    ['<?xml version="1.0"?>\r\n<core>\r\n<diverts>\r\n</core>', /line 4: .* opened on line 3/],
    ['<core>\n<diverts>\n', /ends inside the element opened on line 2/],
    ['<core>\n<name>a & b</name>\n\n<x>;</x></core>', /line 2: an `&`/],
    ['<core>\n<a b=c/></core>', /line 2: unquoted/],
    ['<diverts/>\n\nstray', /line 3: there is text outside/],
    ['<!DOCTYPE core [\n<!ENTITY e SYSTEM "secret.txt">]>\n<core><name>&e;</name></core>', /line 3: .*never resolved/],
    ['<diverts>\n<divert\nname="d"/></diverts>', /line 2: <divert> needs <address>/],
    [`${divertXml('d')}\n${divertXml('d')}`, /line 2: the divert on line 1 has the same name/],
    [settingXml('a', '\n<max-size-bytes>1.5MB</max-size-bytes>'), /line 2: <max-size-bytes> must be a whole number/],
    [`<core>${divertXml('d')}</core>`, /belongs inside <diverts>/],
    ['<broker><server configuration="broker.xml"/></broker>', /has no <core>/],
    ['<configuration><appender/></configuration>', /has no <core>/],
    ['', /has no <core>/],
  ])('is refused with the cause: %j', (xml, words) => {
    expect(failureOf(xml)).toMatchObject({ code: 'INVALID_INPUT', message: expect.stringMatching(words) });
  });

  it.each([
    ['10 MB', `<core><!--${'é'.repeat(5_000_000)}--></core>`],
    ['100 elements deep', '<core>'.repeat(1_000_000)],
    ['10,000 <address-setting>', settingXml('a', '').repeat(10_001)],
    [
      '500000 permissions',
      `<security-settings>${Array.from({ length: 1000 }, (_, index) => `<role-mapping from="r${index}" to="a"/>`).join('')}
        <security-setting match="a">${'<permission type="send" roles="a"/>'.repeat(1000)}</security-setting></security-settings>`,
    ],
  ])('is refused past %s', (words, xml) => {
    expect(failureOf(xml)).toMatchObject({ code: 'LIMIT_EXCEEDED', message: expect.stringContaining(words) });
  });

  it('may have a DTD that it does not use', () => {
    expect(fieldsOf(`<!DOCTYPE divert SYSTEM "absent.dtd">${divertXml('d')}`, 'DIVERT', 'd').address).toBe('d.in');
  });

  it.each([
    ['10MB', 10_485_760],
    [' 10 MiB\n', 10_485_760],
    ['10k', 10_240],
    ['8GiB', 8_589_934_592],
    ['0100b', 100],
    ['-1', -1],
    ['9223372036854775807', 9_223_372_036_854_775_807n],
  ])('has the size %j as the broker reads it', (size, bytes) => {
    expect(settingOf(`<max-size-bytes>${size}</max-size-bytes>`)).toEqual({ maxSizeBytes: String(bytes) });
  });

  it.each([
    ['<configuration><core><name>a</name></core></configuration>', false, 'COMPLETE COMPLETE COMPLETE'],
    ['<configuration><core><diverts/></core></configuration>', true, 'COMPLETE COMPLETE COMPLETE'],
    ['<core><name>a</name></core>', true, 'COMPLETE COMPLETE COMPLETE'],
    ['<diverts/><addresses/><security-settings/>', true, 'COMPLETE NONE COMPLETE'],
    [divertXml('d') + settingXml('a', ''), true, 'NAMED NAMED NONE'],
  ])('has the scope of its outer elements: %s', (xml, isFragment, coverages) => {
    const file = readBrokerFile(xml);
    const found = Object.values(file.sections).map(({ coverage }) => coverage);
    expect([file.isFragment, found.join(' ')]).toEqual([isFragment, coverages]);
  });

  it('takes no divert from a federation, and no doubt from an include among the acceptors', () => {
    const xml = `<core><federations>${divertXml('d')}</federations><acceptors>${INCLUDE}</acceptors></core>`;
    expect(readBrokerFile(xml).sections.DIVERT).toMatchObject({ entries: new Map(), doubts: [] });
  });
});

describe('as evidence for a release, a file', () => {
  const setting = { kind: 'ADDRESS_SETTING', name: 'a', spec: { values: { maxSizeBytes: '10485760' } } };
  const size = (value) => `<max-size-bytes>${value}</max-size-bytes>`;

  it('must define the resource just so', () => {
    expect(whyNotInFile(settingXml('a', size('10M')), setting)).toBeNull();
    const grants = [{ role: 'r', permissions: ['SEND', 'VIEW'] }];
    const permissions = '<permission type="view" roles="r"/><permission type="send" roles=" r"/>';
    const xml = `<security-setting match="a">${permissions}</security-setting>`;
    expect(whyNotInFile(xml, { kind: 'SECURITY_SETTING', name: 'a', spec: { grants } })).toBeNull();
  });

  it.each([
    [settingXml('a.#', size('10M')), 'shows no address setting "a"'],
    [settingXml('a', size('11M')), 'in maxSizeBytes'],
    [settingXml('a', `${size('10M')}<expiry-delay>1</expiry-delay>`), 'in expiryDelay'],
    [settingXml('a', size(placeholder('size:10M'))), 'placeholder'],
    [settingXml('a', size('10M') + INCLUDE), 'XInclude'],
    [settingXml('a', size('1M')) + settingXml('a', size('10M')), 'in maxSizeBytes'],
  ])('is not enough: %s', (xml, words) => {
    expect(whyNotInFile(xml, setting)).toContain(words);
  });
});
