import fc from 'fast-check';
import { expect, test } from 'vitest';
import { indentXml } from '../../dashboard/src/message/xml.ts';
import { missedIn } from '../../dashboard/src/tail/missed.ts';
import { indentJson } from '../../dashboard/src/ui/json.ts';

const SEEDED = { seed: 9, numRuns: 200 };

test('JSON is laid out as JSON.stringify does it', () => {
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 5 }), (value) => {
      expect(indentJson(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
    }),
    SEEDED,
  );
});

test('XML is indented between elements, and nowhere that holds text', () => {
  const lines = [
    '<?xml version="1.0"?>',
    '<!DOCTYPE a [<!ENTITY e "x">]>',
    '<a note="1 > 0">',
    '  <!-- <b> -->',
    '  <p>one <b>two</b> <i/></p>',
    '  <blank> </blank>',
    '  <c><![CDATA[ </c> ]]></c>',
    '  <kept xml:space="preserve"><d/> <d/></kept>',
    '  <list>',
    '    <item/>',
    '  </list>',
    '</a>',
  ];
  expect(indentXml(lines.map((line) => line.trim()).join(''))).toBe(lines.join('\n'));
});

test.each(['text', '<a>', '<a></b>', '<a/><b/>', '<a/>text', '<a b="></a>', '<a><!-- </a>'])('%s is no XML', (text) =>
  expect(indentXml(text)).toBeUndefined(),
);

test('any XML keeps its tokens and its texts, and is laid out the same a second time', () => {
  const text = fc.string({ unit: fc.constantFrom(' ', '\n', '\u00a0', '>', '"', '&lt;') }).map((rest) => `t${rest}`);
  const { element } = fc.letrec<{ element: string }>((tie) => ({
    element: fc
      .array(fc.oneof({ maxDepth: 3 }, text, fc.constantFrom('<e/>', '<!--c-->', '<e></e>'), tie('element')), {
        maxLength: 3,
      })
      .map((children) => `<n k='>'>${children.join('')}</n>`),
  }));
  fc.assert(
    fc.property(element, (xml) => {
      const indented = indentXml(xml);
      expect(indented.replace(/(?<=<[^<>]*(?:'>')?>)\n *(?=<)/g, '')).toBe(xml);
      expect(indentXml(indented)).toBe(indented);
    }),
    SEEDED,
  );
});

test('a sum of gaps is as sure as the least sure of them', () => {
  const [exact, most, guess] = ['EXACT', 'AT_MOST', 'ESTIMATE'].map((accuracy) => ({ missed: '600', accuracy }));
  const unknown = { missed: null, accuracy: 'UNKNOWN' };
  const sets = [[exact, exact], [exact, most], [most, guess], [exact, unknown], [unknown]];
  expect(sets.map((gaps) => missedIn(gaps))).toEqual([
    '1,200 messages missing',
    'at most 1,200 messages missing',
    'about 1,200 messages missing',
    '600 messages missing, and an unknown number in 1 gap',
    'an unknown number of messages may be missing',
  ]);
});
