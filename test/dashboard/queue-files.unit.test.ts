import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exportLine } from '../../dashboard/src/queues/export-line.ts';
import {
  draftOf,
  fieldsOfBody,
  fieldsOfHeaders,
  fieldsOfJson,
  isChanged,
  jsonOf,
} from '../../dashboard/src/queues/fields.ts';
import { jsonLine } from '../../src/cli/tail-format.ts';
import { printable } from '../../src/cli/terminal.ts';
import { parsePath } from '../../src/message/json-path.ts';
import { setInJson, setInXml } from '../../src/message/mend/text.ts';

const SEEDED = { seed: 1, numRuns: 200 };

test("each field's path makes the gateway set that value, and no other", () => {
  const documents = fc.tuple(fc.jsonValue({ maxDepth: 3, stringUnit: 'grapheme' }), fc.constantFrom(0, 2));
  fc.assert(
    fc.property(documents, ([value, indent]) => {
      const text = JSON.stringify(value, null, indent);
      const fields = fieldsOfJson(text);
      for (const field of fields) {
        const edited = setInJson(text, parsePath(field.name), '9007199254740993');
        expect(fieldsOfJson(edited)).toEqual(
          fields.map((each) => (each === field ? { ...each, json: '9007199254740993' } : each)),
        );
      }
    }),
    SEEDED,
  );
});

test('a value keeps its spelling, and of a repeated key the last counts', () => {
  expect(fieldsOfJson('{"id": 9007199254740993, "a.b": [1.50, "x\\":"], "k": {"x": 1}, "k": {"0": null}}')).toEqual([
    { name: 'id', json: '9007199254740993' },
    { name: '["a.b"][0]', json: '1.50' },
    { name: '["a.b"][1]', json: '"x\\":"' },
    { name: 'k["0"]', json: 'null' },
  ]);
});

test('a value that was not touched is no edit, and is the same value', () => {
  fc.assert(
    fc.property(fc.oneof(fc.string({ unit: 'binary' }), fc.double({ noNaN: true }), fc.boolean()), (value) => {
      const json = JSON.stringify(value);
      expect([isChanged({ name: 'a', json }, draftOf(json)), jsonOf(draftOf(json))]).toEqual([false, json]);
    }),
    SEEDED,
  );
  expect(draftOf('"two\\nlines"').type).toBe('json');
});

test('XML, maps and headers give the values that can be set', () => {
  const xml = { kind: 'TEXT', text: '<o><n>1</n><n>2</n></o>', json: { o: { n: ['1', '2'] } } };
  expect(fieldsOfBody(xml).map(({ name }) => name)).toEqual(['o.n[0]', 'o.n[1]']);
  const price = { kind: 'TEXT', text: '<o><p unit="EUR">1</p></o>', json: { o: { p: { unit: 'EUR', '#text': '1' } } } };
  expect(fieldsOfBody(price).map(({ name }) => setInXml(price.text, parsePath(name), '"x"'))).toEqual([
    '<o><p unit="x">1</p></o>',
    '<o><p unit="EUR">x</p></o>',
  ]);
  expect(fieldsOfBody({ kind: 'MAP', text: null, json: { id: '9007199254740993', zip: '12345' } })).toEqual([
    { name: 'id', json: '"9007199254740993"' },
    { name: 'zip', json: '"12345"' },
  ]);
  expect(fieldsOfBody({ kind: 'TEXT', text: 'words', json: null })).toEqual([]);
  const headers = Object.entries({ LONG: '9007199254740993', DOUBLE: 'NaN', BINARY: 'AA==', STRING: '7' });
  expect(fieldsOfHeaders(headers.map(([type, value]) => ({ name: type, type, value })))).toEqual([
    { name: 'LONG', json: '9007199254740993' },
    { name: 'STRING', json: '"7"' },
  ]);
});

test("an exported line is the command's", () => {
  const texts = fc.string({ unit: 'binary' });
  const bodies = fc.oneof(
    texts.map((text) => ({ text, base64: Buffer.from(text).toString('base64') })),
    fc.record({ text: fc.option(texts), base64: fc.base64String() }),
  );
  fc.assert(
    fc.property(texts, bodies, (messageId, views) => {
      const body = { kind: 'BYTES', truncated: false, ...views, decodeError: null };
      const line = exportLine('DLQ', { messageId, body: { ...body, json: {}, rendering: null } });
      expect(line).toBe(`${printable(jsonLine({ address: 'DLQ', messageId, body }))}\n`);
    }),
    SEEDED,
  );
});
