import fc from 'fast-check';
import { expect, test } from 'vitest';
import { valueOfHeader } from '../../src/message/header-values.ts';
import { browseCursor } from '../../src/queues/queues.ts';
import { decodeCopy } from '../../src/vendors/artemis/copy/copy.ts';
import { pageHolding } from '../../src/vendors/artemis/queues/browser.ts';
import { bodyFrom } from '../../src/vendors/artemis/queues/shown-body.ts';
import { encodeMessage } from '../../src/vendors/artemis/sending/encode.ts';

const SEEDED = { seed: 9, numRuns: 300 };
const text = fc.string({ unit: 'grapheme' });
const bytes = fc.uint8Array({ maxLength: 120 }).map((array) => Buffer.from(array));

test('one page holds any window', () => {
  const property = fc.property(fc.nat(1_000_000), fc.integer({ min: 1, max: 1002 }), (offset, size) => {
    const { page, pageSize, skip } = pageHolding(offset, size);
    expect((page - 1) * pageSize + skip).toBe(offset);
    expect(skip + size).toBeLessThanOrEqual(pageSize);
  });
  fc.assert(property, SEEDED);
});

test('a browse cursor reads back, and nothing else passes for one', () => {
  const property = fc.property(
    fc.integer({ min: 1, max: 1e8 }),
    fc.bigInt(1n, 2n ** 63n - 1n),
    text,
    (offset, id, other) => {
      const place = { offset, id: String(id) };
      const cursor = browseCursor.encode(place.offset, place.id);
      expect(browseCursor.decode(cursor)).toEqual([String(place.offset), place.id]);
      expect(() => browseCursor.decode(`${cursor}!${other}`)).toThrow('not a cursor');
    },
  );
  fc.assert(property, SEEDED);
});

test('bytes that the broker spelt and cut anywhere come back as their start, marked as cut', () => {
  const spelt = (byte) =>
    byte > 31 && byte < 127 && byte !== 92 ? String.fromCharCode(byte) : `\\x${byte.toString(16).padStart(2, '0')}`;
  const property = fc.property(bytes, fc.integer({ min: 5, max: 300 }), (body, limit) => {
    const whole = `Data{${[...body].map(spelt).join('')}}`;
    const isCut = whole.length > limit;
    const shown = isCut ? `${whole.slice(0, limit)}, + ${whole.length - limit} more` : whole;
    const found = bodyFrom({ protocol: 'AMQP', type: 4, largeMessage: false, text: shown }, {}, limit);
    expect(found).toMatchObject({ isCut, bytes: isCut ? body.subarray(0, found.bytes.length) : body });
  });
  fc.assert(property, SEEDED);
});

test('an encoded message decodes as itself', () => {
  const typed = (type, values) => fc.record({ name: text, type: fc.constant(type), value: values.map(String) });
  const header = fc.oneof(
    typed('STRING', text),
    typed('BOOLEAN', fc.boolean()),
    typed('BYTE', fc.integer({ min: -128, max: 127 })),
    typed('UINT', fc.nat()),
    typed('LONG', fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)),
    typed('ULONG', fc.bigInt(0n, 2n ** 64n - 1n)),
    typed('DOUBLE', fc.double()),
    typed('UUID', fc.uuid()),
    typed(
      'BINARY',
      bytes.map((value) => value.toString('base64')),
    ),
  );
  const property = fc.property(
    fc.array(header),
    text,
    bytes,
    fc.constantFrom('TEXT', 'BYTES'),
    (headers, subject, body, bodyKind) => {
      const envelope = {
        headers,
        brokerHeaders: [],
        subject,
        durable: true,
        priority: 4,
        bodyKind,
        bodySize: body.length,
      };
      const encoded = encodeMessage({ envelope, body }, 'orders', 'ANYCAST');
      const options = { totalSize: encoded.length, maxBodyBytes: 1000, tapPrefix: 'tapline.x' };
      expect(decodeCopy(encoded, options).message).toEqual({ envelope, body });
    },
  );
  fc.assert(property, SEEDED);
});

test.each([
  ['BYTE', '128'],
  ['UINT', '-1'],
  ['LONG', '9223372036854775808'],
  ['INT', '1.5'],
  ['INT', ''],
  ['DOUBLE', ' '],
  ['DOUBLE', 'nan'],
  ['BOOLEAN', 'yes'],
  ['STRING', null],
  ['STRING', '\ud800'],
  ['NULL', 'x'],
  ['CHAR', 'ab'],
  ['BINARY', '*'],
  ['MAP', '1'],
  ['LIST', '['.repeat(200) + ']'.repeat(200)],
])('a %s header spelt %j has no value', (type, value) => {
  expect(valueOfHeader({ name: 'n', type, value })).toBeNull();
});
