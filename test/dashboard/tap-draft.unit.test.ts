import fc from 'fast-check';
import { expect, test } from 'vitest';
import { boundInWords, draftOf, edited, holdsEdits, LABELS } from '../../dashboard/src/taps/draft.ts';
import { formatDuration, parseDuration } from '../../src/model/duration.ts';

const SEEDED = { seed: 7, numRuns: 20 };

const text = fc.string({ unit: fc.constantFrom(...'aB.,"\\ =\né'), maxLength: 5 }).map((middle) => `a${middle}z`);
const list = fc.array(text, { minLength: 1, maxLength: 3 });
const name = fc.stringMatching(/^[a-z]{1,4}\.[A-Z]{1,4}$/);
const amount = fc
  .tuple(fc.integer({ min: 1, max: 9999 }), fc.constantFrom(1, 1000, 1024, 60_000))
  .map(([a, b]) => a * b);
const bounds = fc.record({ maxMessages: amount, maxBytes: amount, maxAge: amount.map(formatDuration) });
const choice = {
  type: name,
  typeHeader: text,
  types: fc.array(fc.record({ value: text, type: name }), { maxLength: 3 }),
};

const FORMATS = {
  JSON: { format: fc.constantFrom('JSON', 'XML', 'CBOR') },
  Avro: { avro: fc.record({ schema: text, confluentPrefix: fc.boolean(), ...choice }) },
  'a .proto': { protobuf: fc.record({ proto: text, ...choice }) },
  'a descriptor set': { protobuf: fc.record({ descriptorSet: fc.base64String({ minLength: 4 }), ...choice }) },
};
const SOURCES = {
  artemis: fc.record({ address: text, filter: text }),
  rabbitmq: fc.record({ vhost: text, exchange: text, bindingKeys: list, keepBuffer: fc.boolean() }),
};

const tapOf = (format, vendor) =>
  fc.record({
    name: text,
    reason: text,
    source: fc.record({ [vendor]: SOURCES[vendor] }),
    mask: fc.record({ headers: list, jsonPaths: list, dropBodies: fc.boolean() }),
    decode: fc.record({ compression: fc.constantFrom('GZIP', 'ZSTD'), charset: name, ...FORMATS[format] }),
    ids: fc.record({ headers: list, jsonPaths: list }),
    retention: bounds,
    buffer: bounds,
    removeAt: fc.date({ noInvalidDate: true }).map((date) => date.toISOString()),
  });

/** Where a field lies in the input, unless that is its name. */
const PLACES = {
  maskHeaders: /^mask\.headers$/,
  maskPaths: /^mask\.jsonPaths$/,
  idHeaders: /^ids\.headers$/,
  idPaths: /^ids\.jsonPaths$/,
  schema: /\.(schema|proto|descriptorSet)$/,
};

/** Each value by its path, with ages in milliseconds. An empty list is as good as none. */
function leavesOf(value, path = '') {
  if (value === undefined || value.length === 0) return [];
  if (path.endsWith('maxAge')) return [[path, parseDuration(value)]];
  if (typeof value !== 'object' || Array.isArray(value)) return [[path, JSON.stringify(value)]];
  return Object.entries(value).flatMap(([key, each]) => leavesOf(each, path ? `${path}.${key}` : key));
}

test.each(Object.keys(FORMATS).flatMap((format) => Object.keys(SOURCES).map((vendor) => [format, vendor])))(
  'with %s on %s, an edit of one field sets that field and keeps all else',
  (format, vendor) => {
    const property = fc.property(tapOf(format, vendor), tapOf(format, vendor), (tap, other) => {
      const [draft, typed] = [draftOf(tap, tap), draftOf(other, other)];
      for (const field of Object.keys(LABELS)) {
        const isEdited = ([path]) => (PLACES[field] ?? new RegExp(`(^|\\.)${field}$`)).test(path);
        const wanted = [...leavesOf(tap).filter((leaf) => !isEdited(leaf)), ...leavesOf(other).filter(isEdited)];
        const saved = edited(tap, { ...draft, [field]: typed[field] }, [field]);
        expect(Object.fromEntries(leavesOf(saved)), field).toEqual(Object.fromEntries(wanted));
      }
    });
    fc.assert(property, SEEDED);
  },
);

test.each([
  ['retention.maxAge', '6m', '6 minutes'],
  ['retention.maxAge', '24 h', '1 day'],
  ['retention.maxBytes', '2047 B', '2,047 bytes'],
  ['buffer.maxBytes', '1gib', '1 GiB'],
  ['buffer.maxMessages', '100000', '100,000 messages'],
])('%s of %j is shown as %j', (field, typed, words) => expect(boundInWords(field, typed)).toBe(words));

test('a saved tap holds an edit in another spelling, and no other edit', () => {
  const saved = { maskHeaders: 'a\npin', maskPaths: 'card', 'retention.maxAge': '2 d' };
  expect(holdsEdits(saved, { maskHeaders: 'PIN, a,', 'retention.maxAge': '48h' })).toBe(true);
  expect(holdsEdits(saved, { maskHeaders: 'a\npin', maskPaths: 'card, iban' })).toBe(false);
  expect(holdsEdits(saved, { 'retention.maxAge': '2 h' })).toBe(false);
});
