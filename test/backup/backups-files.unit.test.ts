import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeFile, decodeStored, redacted, requireJson } from '../../src/backup/file.ts';
import { describeError } from '../../src/cli/logging.ts';

const SEEDED = { seed: 6, numRuns: 200 };
const ENCODINGS = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(text, 'utf16le'),
  (text) => Buffer.from(text, 'utf16le').swap16(),
];

function refusalOf(work: () => unknown) {
  try {
    work();
  } catch (error) {
    expect(error).toMatchObject({ code: 'INVALID_INPUT', cause: undefined });
    return error.message;
  }
}

test('UTF-8 and UTF-16 of either order give the same text; once stored, also without a byte order mark', () => {
  const cases = [fc.string({ unit: 'binary' }), fc.constantFrom(...ENCODINGS), fc.constantFrom('', '\ufeff')] as const;
  fc.assert(
    fc.property(...cases, (name, encode, mark) => {
      const text = `${JSON.stringify({ name })}\r\n`;
      const bytes = encode(mark + text);
      expect(decodeStored(bytes)).toBe(text);
      if (mark || encode === ENCODINGS[0]) expect(decodeFile(bytes)).toBe(text);
      else expect(refusalOf(() => requireJson(decodeFile(bytes)))).toContain('as UTF-8');
      expect(bytes).toEqual(encode(mark + text));
    }),
    SEEDED,
  );
});

test.each([
  [Buffer.from('{\r\n"a":\r\n"caf\xe9"}', 'latin1'), 'not valid UTF-8 at line 3, column 5'],
  [Buffer.concat([Buffer.from('{"\ufffd":\n"'), Buffer.of(0xef, 0xbf)]), 'not valid UTF-8'],
  [Buffer.from('\ufeff{\n"\ud800"}', 'utf16le'), 'not valid UTF-16LE at line 2'],
  [Buffer.from('\ufeff{"a":1}', 'utf16le').subarray(0, -1), 'not valid UTF-16LE at line 1, column 7'],
  [Buffer.from('{"a":1}', 'utf16le'), 'without a byte order mark'],
  [Buffer.from('fffe00007b000000', 'hex'), 'UTF-32'],
  [gzipSync('{}'), 'gzip'],
])('bytes that are no text are refused, not mended (%#)', (bytes, message) => {
  expect(refusalOf(() => requireJson(decodeFile(bytes)))).toContain(message);
});

test.each([
  ['{\n"password": hunter2\n}', 'line 2, column 13'],
  ['{\r\n"password": "hunter2",\r\n}', 'line 3, column 1'],
  ['{\r"a": 1,\r"a": 2,\r"b": [hunter2]}', 'line 4'],
  ['{\n"a": 1\n"password": "hunter2"}', 'line 3'],
  ['{"users": [\n{"password": "hunter2', 'line 2, column 22. It ends too early'],
  ['{"users": [\n{"password": "hunter2"},\n', 'ends too early'],
  ['{}\nhunter2 at position 0', 'line 2'],
  [`${'['.repeat(100_000)}hunter2`, 'not valid JSON'],
  [' \r\n', 'empty'],
  ['<configuration password="hunter2"/>', 'XML'],
])('broken JSON is placed, and not quoted (%#)', (text, place) => {
  const message = refusalOf(() => requireJson(text));
  expect(message).toContain(place);
  expect(message).not.toContain('hunter2');
});

test('a stray character outside a string is found on its line', () => {
  fc.assert(
    fc.property(fc.array(fc.jsonValue({ maxDepth: 2 }), { minLength: 1 }), fc.nat(), (values, choice) => {
      const lines = JSON.stringify(values, null, 1).split('\n');
      const line = choice % lines.length;
      lines[line] = `?${lines[line]}`;
      expect(refusalOf(() => requireJson(lines.join('\n')))).toBe(
        `The file is not valid JSON at line ${line + 1}, column 1.`,
      );
    }),
    SEEDED,
  );
});

test("a parser's own error is logged with its frames and without its quotation", async () => {
  const error = await Promise.resolve('{"p": hunter2}')
    .then((text) => JSON.parse(text))
    .catch((thrown) => thrown);
  expect(error.message).toContain('hunter2');
  const logged = JSON.stringify(describeError(redacted(error)));
  expect(logged).toContain('backups-files.unit.test.ts');
  expect(logged).not.toContain('hunter2');
});
