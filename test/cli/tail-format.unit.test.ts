import fc from 'fast-check';
import { expect, it } from 'vitest';
import { JSON_LINES, READABLE } from '../../src/cli/tail-format.ts';
import { printable } from '../../src/cli/terminal.ts';

const SEEDED = { seed: 5, numRuns: 300 };
const CONTROLS = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/u;

const awkward = fc.constantFrom(...'\0\x1b\x7f\x9b\r\n\\"\u202e\u2066\u2028\ufeff', 'GAP ');
const text = fc.string({ unit: fc.oneof(awkward, fc.string({ unit: 'binary', maxLength: 1 })) });
const bytes = fc.oneof(
  fc.uint8Array().map((array) => Buffer.from(array)),
  fc.tuple(text, fc.nat(2)).map(([each, cut]) => Buffer.from(each).subarray(0, cut === 0 ? undefined : -cut)),
);
const message = fc.record({
  cursor: fc.constant('c'),
  capturedAt: fc.constant('2026-01-01T00:00:00.000Z'),
  address: text,
  messageId: text,
  correlationId: text,
  damage: fc.option(text),
  headers: fc.array(fc.record({ name: text, type: fc.constantFrom('STRING', 'SYMBOL'), value: text })),
  body: fc
    .record({
      kind: fc.constantFrom('TEXT', 'BYTES', 'MAP', 'LIST', 'OBJECT'),
      sizeBytes: fc.constant('9'),
      truncated: fc.boolean(),
      base64: bytes.map((each) => each.toString('base64')),
      text: fc.option(text),
      decodeError: fc.option(fc.record({ message: text })),
    })
    .chain((body) => fc.constantFrom(body, { ...body, text: Buffer.from(body.base64, 'base64').toString() })),
});

it('prints any message as one line of JSON that gives back its bytes and fields', () => {
  const property = fc.property(message, (sent) => {
    const [line, ...more] = JSON_LINES.message(sent).map(printable);
    expect(more).toEqual([]);
    expect(line).not.toMatch(CONTROLS);
    const { body, ...fields } = JSON.parse(line);
    expect(fields).toEqual({ type: 'message', ...sent, body: undefined });
    expect(body.base64 ?? Buffer.from(body.text).toString('base64')).toBe(sent.body.base64);
  });
  fc.assert(property, SEEDED);
});

it('indents all that a producer controls, so that it cannot pass for a message or a gap', () => {
  const property = fc.property(message, (sent) => {
    const [first, ...rest] = READABLE.message(sent).map(printable);
    expect([first, ...rest].join('')).not.toMatch(CONTROLS);
    expect(rest.filter((line) => !line.startsWith('  '))).toEqual([]);
  });
  fc.assert(property, SEEDED);
});

it.each([
  ['EXACT', '3', 'missed 3,'],
  ['AT_MOST', '3', 'missed at most 3,'],
  ['ESTIMATE', '3', 'missed about 3,'],
  ['UNKNOWN', null, 'missed an unknown number,'],
])('says how far the size of an %s gap is known', (accuracy, missed, words) => {
  expect(READABLE.gap({ reason: 'OVERFLOW', accuracy, missed, node: null })[0]).toContain(words);
});
