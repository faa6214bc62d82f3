import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { readBrokerFiles } from '../../src/cli/broker-files.ts';
import { readBrokerFile } from '../../src/vendors/artemis/comparison/file.ts';
import { findingsInFile } from '../../src/vendors/artemis/comparison/findings.ts';
import { pairsIn } from '../../src/vendors/artemis/comparison/properties.ts';
import { brokerProperties } from '../../src/vendors/artemis/export/properties.ts';
import { temporaryDirectory } from '../support/directories.ts';
import { divertXml, settingXml } from './support.ts';

const placeholder = (name) => `\${${name}}`;
const include = (href, body = '', more = '') => `<xi:include href="${href}" ${more}>${body}</xi:include>`;
const core = (body) => `<configuration><core><name>a</name>${body}</core></configuration>`;
const diverts = (body) => core(`<diverts>${body}</diverts>`);
const FALLBACK = `<xi:fallback>${divertXml('fallback')}</xi:fallback>`;

async function checkout(files: Record<string, string | Buffer>) {
  const directory = join(await temporaryDirectory(), 'conf');
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(directory, name)), { recursive: true });
    await writeFile(join(directory, name), content);
  }
  return directory;
}

/** What the gateway makes of what the command sends. */
async function read(files: Record<string, string | Buffer>) {
  const { sent, rows } = await readBrokerFiles(join(await checkout(files), 'broker.xml'));
  const file = readBrokerFile(sent.xml, false, sent);
  const doubts = findingsInFile(file).differences.map(({ message }) => message);
  return { sent, rows, file, doubts, names: [...file.sections.DIVERT.entries.keys()] };
}

describe('XIncludes', () => {
  it.each([
    ['parts/d.xml', 'parts/d.xml'],
    ['./etc/d.xml', 'd.xml'],
    ['conf/d.xml', 'd.xml'],
    ['file:d.xml', 'd.xml'],
    ['my%20d.xml', 'my d.xml'],
    [`${placeholder('artemis.instance')}/etc/parts/d.xml`, 'parts/d.xml'],
    [`file://${placeholder('artemis.instance')}/shared/d.xml`, '../shared/d.xml'],
    [`${placeholder('artemis.instance.etc')}/d.xml`, 'd.xml'],
    [`${placeholder('TAPLINE_UNSET')}/parts/d.xml`, 'parts/d.xml'],
    [`${placeholder('TAPLINE_UNSET:dev')}.xml`, 'dev.xml'],
    [`${placeholder('TAPLINE_STAGE:dev')}.xml`, 'live.xml'],
    ['/tapline-no-such-host/etc/parts/d.xml', 'parts/d.xml'],
    ['file:///C:/tapline/etc/d.xml', 'd.xml'],
  ])('finds %s at %s', async (href, name) => {
    vi.stubEnv('TAPLINE_STAGE', 'live');
    expect(await read({ 'broker.xml': diverts(include(href, FALLBACK)), [name]: divertXml('d') })).toMatchObject({
      names: ['d'],
      doubts: [],
      rows: [{ name }],
    });
  });

  it('takes the file of a checkout before the deployed one at an absolute path', async () => {
    const deployed = join(await checkout({ 'd.xml': divertXml('deployed') }), 'd.xml');
    const { names } = await read({ 'broker.xml': diverts(include(deployed)), 'd.xml': divertXml('edited') });
    expect(names).toEqual(['edited']);
  });

  it('refuses properties in JSON, whatever their name', async () => {
    const files = { 'broker.xml': core(''), 'broker.properties': '\n{ "addressSettings": {} }' };
    await expect(read(files)).rejects.toThrow('Properties in JSON are not read');
  });

  it('reads the same href from each file’s own directory, in that file’s encoding', async () => {
    const { names } = await read({
      'broker.xml': `<configuration>${include('a/core.xml')}</configuration>`,
      'a/core.xml': `<core>${include('d.xml')}</core>`,
      'a/d.xml': `<diverts>${include('../b/chain.xml')}</diverts>`,
      'b/chain.xml': include('d.xml'),
      'b/d.xml': Buffer.from(`\ufeff${divertXml('é')}\r\n`, 'utf16le'),
    });
    expect(names).toEqual(['é']);
  });

  it('takes the fallback of a file that is missing, and follows the includes in it', async () => {
    const xml = diverts(
      include('no.xml', `<xi:fallback>${include('d.xml')}</xi:fallback>`) + include('no2.xml', '<xi:fallback/>'),
    );
    expect(await read({ 'broker.xml': xml, 'd.xml': divertXml('d') })).toMatchObject({ names: ['d'], doubts: [] });
  });

  it.each([
    [include('no.xml'), 'There is no no.xml'],
    [include('/tapline-no-such-host/no.xml', FALLBACK), 'No file here'],
    [include('/tapline-no-such-host/broker.xml'), 'No file here'],
    [include(`${placeholder('TAPLINE_UNSET:hunter2')}/no.xml`, FALLBACK), 'No file here'],
    [include('https://user:hunter2@example.invalid/d.xml', FALLBACK), 'no local file'],
    [include('d.xml', '', 'xpointer="element(/1)"'), 'xpointer'],
    [include('d.xml', '', 'parse="text"'), 'parse'],
    [include('d.xml', '', 'xml:base="other/"'), 'xml:base'],
  ])('leaves %s open, and says why', async (xml, why) => {
    const { names, doubts, rows } = await read({ 'broker.xml': diverts(xml), 'd.xml': divertXml('d') });
    expect([names, doubts]).toEqual([[], ['The XInclude on line 1 was not followed.']]);
    expect(rows).toMatchObject([{ name: null, note: expect.stringContaining(why) }]);
    expect(JSON.stringify(rows)).not.toContain('hunter2');
  });

  it('sends no file that holds nothing to compare, and takes an included value for unknown', async () => {
    const { sent, file } = await read({
      'broker.xml': core(
        `<acceptors>${include('a.xml')}</acceptors><diverts>${divertXml('d', '', include('a.xml', '', 'parse="text"'))}</diverts>`,
      ),
      'a.xml': '<acceptor/>',
    });
    expect(sent.includes).toEqual([]);
    expect([...file.sections.DIVERT.entries.get('d').unknown]).toEqual(['address']);
  });

  const chain = (length, copies) =>
    Object.fromEntries(
      Array.from({ length }, (_, at) => [`${at}.xml`, `<diverts>${include(`${at + 1}.xml`).repeat(copies)}</diverts>`]),
    );

  it.each([
    [
      'a cycle',
      { '0.xml': `<diverts>\n${include('1.xml')}</diverts>`, '1.xml': include('0.xml') },
      /line 1 of 1.xml: .* leads back/,
    ],
    ['a cycle through broker.xml', { '0.xml': include('broker.xml') }, /leads back/],
    ['a broken file', { '0.xml': '<diverts>\n<divert>' }, /line 2 of 0.xml/],
    ['two roots', { '0.xml': divertXml('a') + divertXml('b') }, /one root element, and this one has 2/],
    ['a file that is no XML', { '0.xml': 'hunter2' }, /0.xml: It is not XML/],
    ['a directory', { '0.xml/a': '' }, /not a regular file/],
    ['a deep chain', chain(21, 1), /more than 20 deep/],
    ['files that multiply', chain(12, 3), /more than 1000 XIncludes/],
    ['11 MB in all', { ...chain(1, 11), '1.xml': `<a>${' '.repeat(1e6)}</a>` }, /10 MB/],
  ])('refuses %s', async (_, files, error) => {
    await expect(read({ 'broker.xml': core(include('0.xml')), ...files })).rejects.toThrow(error);
  });

  it('counts a file each time that it is included', () => {
    const includes = [{ href: 'a', xml: `<a>${' '.repeat(1e6)}</a>` }];
    expect(() => readBrokerFile(core(include('a').repeat(11)), false, { includes })).toThrow('10 MB');
  });

  it('follows the links of a mounted ConfigMap', async () => {
    const directory = await checkout({
      '..data/broker.xml': diverts(include('d.xml')),
      '..data/d.xml': divertXml('d'),
    });
    for (const name of ['broker.xml', 'd.xml']) await symlink(join('..data', name), join(directory, name));
    expect((await readBrokerFiles(join(directory, 'broker.xml'))).rows).toMatchObject([{ name: 'd.xml' }]);
  });
});

describe('broker properties', () => {
  const laidOver = (xml, ...texts) =>
    readBrokerFile(xml, false, { properties: texts.map((text, index) => ({ name: `p${index}`, text })) });
  const fieldsOf = ({ entries }) =>
    Object.fromEntries([...entries].map(([name, { fields }]) => [name, Object.fromEntries(fields)]));
  const settings = core(`<address-settings>${settingXml('a', '<expiry-delay>1</expiry-delay>')}</address-settings>`);

  it('reads back whatever the export writes', () => {
    const text = fc.string({ unit: fc.constantFrom(...'a.#*:= \\"\'!(é漢\n\t'), minLength: 1 });
    fc.assert(
      fc.property(text, text, (name, expiryAddress) => {
        const exported = brokerProperties.fragment({ kind: 'ADDRESS_SETTING', name, values: { expiryAddress } });
        expect(fieldsOf(laidOver(core(''), exported.text).sections.ADDRESS_SETTING)).toEqual({
          [name]: { expiryAddress },
        });
      }),
      { seed: 19, numRuns: 500 },
    );
  });

  it('reads comments, separators and continued lines as Java does', () => {
    const text = '\ufeffa=1\r\n  ! c=\\\r\nb : 2\\\\\rc\t3\\\n   #4 \nd\na==5\\';
    const pairs = [...pairsIn({ name: 'p', text })].map(([key, { value }]) => [key, value]);
    expect(pairs).toEqual([
      ['a', '=5'],
      ['b', '2\\'],
      ['c', '3#4 '],
      ['d', ''],
    ]);
    expect(() => pairsIn({ name: 'p', text: '\na=C:\\users' })).toThrow('line 2 of p');
  });

  it.each([
    ['utf8', '\ufeff'],
    ['utf8', ''],
    ['latin1', ''],
    ['utf16le', '\ufeff'],
  ])('reads %s', async (encoding, mark) => {
    const bytes = Buffer.from(`${mark}addressSettings.a.expiryAddress=é\r\n`, encoding);
    const { file } = await read({ 'broker.xml': settings, 'broker.properties': bytes });
    expect(fieldsOf(file.sections.ADDRESS_SETTING)).toEqual({ a: { expiryDelay: '1', expiryAddress: 'é' } });
  });

  it('applies files in order, each with its own marks', () => {
    const { sections } = laidOver(
      settings,
      'remove.value=X\naddressSettings.a=X\naddressSettings.b.expiryAddress=-\naddressSettings.c.expiryDelay=2',
      'addressSettings.a.redeliveryDelay=1K\naddressSettings.c=-',
    );
    expect(fieldsOf(sections.ADDRESS_SETTING)).toEqual({ a: { redeliveryDelay: '1024' }, b: { expiryAddress: '-' } });
  });

  it('changes only the entries that a fragment names', () => {
    const { sections } = laidOver(
      settingXml('a', ''),
      'addressSettings.a.expiryDelay=2\naddressSettings.b.expiryDelay=2',
    );
    expect(fieldsOf(sections.ADDRESS_SETTING)).toEqual({ a: { expiryDelay: '2' } });
  });

  it.each([
    'addressSettings.a.misspelt=hunter2',
    'addressSettings.a.pageSizeBytes=hunter2',
    'addressSettings.a.enableMetrics=true ',
    'addressSettings.a.expiryAddress=ENC(hunter2)',
    `addressSettings.a.expiryDelay=${placeholder('x:hunter2')}`,
    `addressSettings.${placeholder('x.y\\:hunter2')}.expiryDelay=2`,
    'addressSettings(a).expiryDelay=2',
    `${placeholder('x')}.a.expiryDelay=2`,
  ])('leaves %s open, and repeats none of it', (text) => {
    const { entries, doubts } = laidOver(settings, text).sections.ADDRESS_SETTING;
    const { doubt, unknown, fields } = entries.get('a');
    const open = [doubt ?? [], ...unknown, ...doubts].flat();
    expect(open).not.toEqual([]);
    expect([open, ...fields].join()).not.toContain('hunter2');
  });

  it('sees another wildcard syntax', () => {
    const xml = core('<wildcard-addresses><delimiter>/</delimiter></wildcard-addresses>');
    expect(laidOver(xml, 'wildcardConfiguration.delimiter=.')).toEqual(laidOver(core('')));
    expect(laidOver(core(''), 'wildcardConfiguration.delimiter=/')).not.toEqual(laidOver(core('')));
  });
});
