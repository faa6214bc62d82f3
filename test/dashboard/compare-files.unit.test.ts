import fc from 'fast-check';
import { expect, it } from 'vitest';
import { gather } from '../../dashboard/src/compare/gather.ts';
import { placesOf } from '../../dashboard/src/compare/includes.ts';
import { readProperties, readXml } from '../../dashboard/src/compare/read.ts';
import { placesOf as placesOfCommand } from '../../src/cli/broker-files.ts';
import { includesIn } from '../../src/cli/xincludes.ts';
import { decodeXml } from '../../src/cli/xml-file.ts';

const SEED = { seed: 1, numRuns: 200 };
const including = (...hrefs) => `<diverts>${hrefs.map((href) => `<xi:include href="${href}"/>`).join('')}</diverts>`;

function gathered(texts: Record<string, string>, absent = []) {
  const files = new Map(Object.entries(texts).map(([path, text]) => [path, new File([text], path)]));
  return gather({ files, main: Object.keys(texts)[0], properties: [], absent });
}

it('reads or refuses the bytes of a file just as the command does', async () => {
  const start = fc
    .constantFrom('', '\ufeff')
    .chain((mark) =>
      fc
        .constantFrom('', 'UTF-8', 'UTF-16', 'ISO-8859-2', 'ISO-2022-KR', 'klingon')
        .map((name) => mark + (name && `<?xml version="1.0" encoding="${name}"?>`)),
    );
  const encoding = fc.constantFrom('utf8', 'utf16le', 'latin1');
  await fc.assert(
    fc.asyncProperty(
      start,
      fc.string({ unit: fc.constantFrom(...'aé漢😀<\r\n') }),
      encoding,
      async (head, text, name) => {
        const bytes = Buffer.from(`${head}<a>${text}</a>`, name);
        const [page, command] = await Promise.allSettled([
          readXml(new File([bytes], 'a')),
          (async () => decodeXml(bytes))(),
        ]);
        expect([page.status, page.value]).toEqual([command.status, command.value]);
      },
    ),
    SEED,
  );
});

it.each([
  ['utf8', ''],
  ['utf8', '\ufeff'],
  ['utf16le', '\ufeff'],
  ['latin1', ''],
])('reads properties in %s after %j', async (encoding, mark) => {
  expect(await readProperties(new File([Buffer.from(`${mark}a=é\r\n`, encoding)], 'a'))).toBe('a=é\r\n');
});

it('looks for an include where the command does', () => {
  const start = fc.constantFrom(
    '',
    './',
    'file:',
    `\${artemis.instance}/`,
    `\${artemis.instance.etc}/`,
    `\${UNSET_HERE:sub}/`,
  );
  const words = fc.array(fc.constantFrom('etc', 'sub', 'a%20b'), { maxLength: 3 });
  fc.assert(
    fc.property(start, words, fc.constantFrom(null, 'top/etc/sub/in.xml'), (head, middle, from) => {
      const href = head + [...middle, 'a.xml'].join('/');
      const expected = placesOfCommand(href, 'top/etc', from).paths;
      expect([...new Set(placesOf(href, 'top/etc', from))]).toEqual([...new Set(expected)]);
    }),
    SEED,
  );
});

it('finds includes in any text without failing', () => {
  const part = fc.constantFrom(
    '<core>',
    '</core>',
    '<xi:include href="a">',
    '</xi:include>',
    '<xi:fallback>',
    '<',
    '&',
    '<!--',
  );
  fc.assert(
    fc.property(fc.array(part), (parts) => {
      expect(includesIn(parts.join('')).length).toBeLessThanOrEqual(
        parts.filter((each) => each.includes('href')).length,
      );
    }),
    SEED,
  );
});

it('follows nested includes through a folder, and sends none that holds nothing to compare', async () => {
  const { sent } = await gathered({
    'etc/broker.xml': `<core><acceptors><xi:include href="secret.xml"/></acceptors>${including('/conf/sub/a.xml')}</core>`,
    'etc/secret.xml': '<acceptor/>',
    'etc/sub/a.xml': including('b.xml'),
    'etc/b.xml': '<wrong/>',
    'etc/sub/b.xml': '<divert/>',
  });
  expect(sent.includes.map(({ from, name }) => [from, name])).toEqual([
    [null, 'etc/sub/a.xml'],
    ['etc/sub/a.xml', 'etc/sub/b.xml'],
  ]);
});

it('does not take one loose file for two of its name', async () => {
  const files = { 'broker.xml': including('eu/a.xml', 'us/a.xml'), 'a.xml': '<divert/>' };
  await expect(gathered(files)).rejects.toThrow('Choose the folder');
});

it("applies a fallback only on the user's word, since the file may just not have been given", async () => {
  const files = { 'broker.xml': '<core><xi:include href="a.xml"><xi:fallback/></xi:include></core>' };
  const { sent, rows } = await gathered(files);
  expect([sent.includes, rows[0].hasFallback]).toEqual([[], true]);
  expect((await gathered(files, [rows[0].id])).sent.includes).toMatchObject([{ href: 'a.xml', xml: null }]);
});
