import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { compress as zstd } from '@bokuweb/zstd-wasm';
import { encode as toMessagePack } from '@msgpack/msgpack';
import avro from 'avsc';
import { encode as toCbor } from 'cborg';
import fc from 'fast-check';
import protobuf from 'protobufjs';
import { expect, test } from 'vitest';
import { readValue } from '../../src/message/amqp/reader.ts';
import { writeValue } from '../../src/message/amqp/writer.ts';
import { editsFrom, Unmendable } from '../../src/message/mend/edits.ts';
import { mendingOf } from '../../src/message/mend/mend.ts';
import { KeySet } from '../../src/queues/reading/key.ts';

function mended(body, about, path, json, decoding = undefined) {
  const envelope = { headers: [], brokerHeaders: [], bodyKind: 'BYTES', bodySize: body.length, ...about };
  return mendingOf({ envelope, body: Buffer.from(body) }, decoding, editsFrom({ set: [{ path, json }] })).body;
}

const PROTO = 'syntax = "proto3"; message Order { string currency = 1; int64 id = 2; }';
const Order = protobuf.parse(PROTO).root.lookupType('Order');
const AVRO = {
  type: 'record',
  name: 'Order',
  fields: [
    { name: 'currency', type: ['null', 'string'] },
    { name: 'id', type: 'long' },
  ],
};
const json = (currency) => `{ "id": 1.50, "currency" : "${currency}" }`;
const text = (currency) => json(`é${currency}`);

test.each([
  ['JSON', json, {}],
  ['JSON with a mark', (value) => `\uFEFF${json(value)}`, {}],
  ['gzip', (value) => gzipSync(json(value)), { contentEncoding: 'gzip' }],
  ['deflate', (value) => deflateSync(json(value)), { contentEncoding: 'deflate' }],
  ['raw deflate', (value) => deflateRawSync(json(value)), { contentEncoding: 'deflate' }],
  ['Brotli', (value) => brotliCompressSync(json(value)), { contentEncoding: 'br' }],
  ['Zstandard', (value) => zstd(Buffer.from(json(value))), { contentEncoding: 'zstd' }],
  ['Latin-1', (value) => Buffer.from(`{"é":0,"currency":"${value}"}`, 'latin1'), { contentEncoding: 'ISO-8859-1' }],
  [
    'UTF-16 from Java',
    (value) => Buffer.from(`\uFEFF${json(value)}`, 'utf16le').swap16(),
    { contentEncoding: 'UTF-16' },
  ],
  ['UTF-16 from .NET', (value) => Buffer.from(json(value), 'utf16le'), { contentEncoding: 'utf-16' }],
  ['CBOR', (currency) => toCbor({ id: 1.1, currency }), { contentType: 'application/cbor' }],
  ['MessagePack', (currency) => toMessagePack({ id: 1.5, currency }), { contentType: 'application/msgpack' }],
  [
    'Protobuf',
    (currency) => Order.encode(Order.fromObject({ currency, id: '9007199254740993' })).finish(),
    {},
    { protobuf: { proto: PROTO } },
  ],
  [
    'Avro',
    (currency) => Buffer.concat([Buffer.of(0, 0, 0, 0, 9), avro.Type.forSchema(AVRO).toBuffer({ currency, id: 1 })]),
    {},
    { avro: { schema: JSON.stringify(AVRO), confluentPrefix: true } },
  ],
])('%s is mended into what its producer would have sent', (_name, encode, about, decoding = undefined) => {
  expect(mended(encode('EURO'), about, 'currency', '"EUR"', decoding)).toEqual(Buffer.from(encode('EUR')));
});

test.each([
  ['a.b', '<?xml version="1.0"?>\n<n:a xmlns:n="u"><!-- c --><n:b k="1">x&#60;</n:b><b>x&#60;</b></n:a>'],
  ['a.b[1]', '<?xml version="1.0"?>\n<n:a xmlns:n="u"><!-- c --><n:b k="1">old</n:b><b>x&#60;</b></n:a>'],
  ['a.b.k', '<?xml version="1.0"?>\n<n:a xmlns:n="u"><!-- c --><n:b k="x&#60;">old</n:b><b/></n:a>'],
])('in XML, %s changes nothing else', (path, expected) => {
  const xml = '<?xml version="1.0"?>\n<n:a xmlns:n="u"><!-- c --><n:b k="1">old</n:b><b/></n:a>';
  expect(String(mended(xml, { contentType: 'text/xml' }, path, '"x<"'))).toBe(expected);
});

const map = (item) => ({ type: 'MAP', value: [[{ type: 'STRING', value: 'n' }, item]] });
const setInMap = (old, value) => readValue(mended(writeValue(map(old)), { bodyKind: 'MAP' }, 'n', value));
const [BIG, BIGGER] = [9007199254740993n, 9007199254740995n];

test.each([
  ['STRING', '89445001021983048261', '89445001021983048262'],
  ['LONG', BIG, BIGGER],
  ['LONG', BIG, 5n],
  ['ULONG', 2n ** 64n - 1n, 2n ** 64n - 2n],
  ['BINARY', Buffer.from('a'), Buffer.from('b')],
  ['UUID', '00000000-0000-0000-0000-000000000001', '00000000-0000-0000-0000-000000000002'],
])("a map's %s that shows as text is set by text", (type, old, value) => {
  const json = JSON.stringify(value.toString(type === 'BINARY' ? 'base64' : undefined));
  expect(setInMap({ type, value: old }, json)).toEqual(map({ type, value }));
});

test('a map takes no integer that it cannot hold', () => {
  const old = { type: 'LONG', value: BIG };
  expect(() => setInMap(old, '"89445001021983048261"')).toThrow(/type that it replaces/);
  for (const json of ['89445001021983048261', `[${BIG}]`]) expect(() => setInMap(old, json)).toThrow(/lose digits/);
});

const CBOR = [(id) => toCbor({ id }), { contentType: 'application/cbor' }];
const MESSAGEPACK = [(id) => toMessagePack({ id }, { useBigInt64: true }), { contentType: 'application/msgpack' }];

test.each([
  ['CBOR', ...CBOR],
  ['MessagePack', ...MESSAGEPACK],
  ['Protobuf', (id) => Order.encode(Order.fromObject({ id: String(id) })).finish(), {}, { protobuf: { proto: PROTO } }],
])('in %s, an integer past 2^53 keeps its type and digits', (_name, encode, about, decoding = undefined) => {
  const set = (old, json) => mended(encode(old), about, 'id', json, decoding);
  for (const body of [set(BIG, `"${BIGGER}"`), set(BIG, `${BIGGER}`), set(1, `${BIGGER}`)])
    expect(body).toEqual(Buffer.from(encode(BIGGER)));
  for (const json of [`"${2n ** 64n + 1n}"`, `${2n ** 64n + 1n}`, `[${BIG}]`])
    expect(() => set(BIG, json)).toThrow(Unmendable);
});

test.each([
  ['CBOR', 'digits', ...CBOR, `${BIG}`, `"${BIGGER}"`, `${BIGGER}`],
  ['CBOR', 'bytes', ...CBOR, Buffer.from('a'), '"Yg=="', Buffer.from('b')],
  ['MessagePack', 'a time', ...MESSAGEPACK, new Date(0), '"1970-01-01T00:00:01.000Z"', new Date(1000)],
  ['MessagePack', 'an integer of over 32 bits', ...MESSAGEPACK, 1, '5000000000', 5000000000n],
])('%s keeps the type of %s', (_name, _what, encode, about, old, json, value) => {
  expect(mended(encode(old), about, 'id', json)).toEqual(Buffer.from(encode(value)));
});

test("Avro's library cannot write an integer past 2^53, so it is refused where text would fit", () => {
  const schema = { ...AVRO, fields: [{ name: 'id', type: ['long', 'string'] }] };
  const body = avro.Type.forSchema(schema).toBuffer({ id: 1 });
  expect(() => mended(body, {}, 'id', `${BIG}`, { avro: { schema: JSON.stringify(schema) } })).toThrow(/cannot hold/);
});

test("a map's number keeps its type while it fits", () => {
  const set = (value) => setInMap({ type: 'SHORT', value: 1 }, value);
  expect([set('2'), set('70000'), set('0.5')]).toEqual(
    [
      { type: 'SHORT', value: 2 },
      { type: 'LONG', value: 70000n },
      { type: 'DOUBLE', value: 0.5 },
    ].map(map),
  );
});

test.each([
  ['a path that leads nowhere', json('x'), {}, 'order.currency', /nothing at a path/],
  [
    'a character that the charset lacks',
    Buffer.from(text('x'), 'latin1'),
    { contentEncoding: 'latin1' },
    'currency',
    /charset/,
  ],
  [
    'a float that would become an integer',
    Buffer.from('81a161cb3ff0000000000000', 'hex'),
    { contentType: 'application/msgpack' },
    'b',
    /other values/,
  ],
  [
    'a field that the schema lacks',
    Buffer.from('0a01781801', 'hex'),
    {},
    'currency',
    /other values/,
    { protobuf: { proto: PROTO } },
  ],
  [
    'a key that the schema lacks',
    Buffer.from('0a0178', 'hex'),
    {},
    'colour',
    /schema cannot/,
    { protobuf: { proto: PROTO } },
  ],
])('%s is refused', (_name, body, about, path, cause, decoding = undefined) => {
  expect(() => mended(body, about, path, '"円"', decoding)).toThrow(cause);
});

test('any key of any JSON can be set, and the rest stays', () => {
  const property = fc.property(
    fc.dictionary(fc.string(), fc.jsonValue()),
    fc.string(),
    fc.jsonValue(),
    fc.nat(2),
    (object, key, value, indent) => {
      const body = mended(
        JSON.stringify({ list: [object, object] }, null, indent),
        {},
        `list[*][${JSON.stringify(key)}]`,
        JSON.stringify(value),
      );
      const expected = { ...object, [key]: value };
      expect(JSON.parse(String(body))).toEqual(JSON.parse(JSON.stringify({ list: [expected, expected] })));
    },
  );
  fc.assert(property, { seed: 18, numRuns: 300 });
});

test('a key can be taken as often as it was counted', () => {
  const keys = fc.array(fc.constantFrom('0', '7', '8', 'f').map((digit) => digit.repeat(16)));
  const property = fc.property(keys, keys, (counted, met) => {
    const [set, left] = [new KeySet(Buffer.from(counted.join(''), 'hex')), [...counted]];
    for (const key of met)
      expect(set.take(key)).toBe(left.includes(key) && left.splice(left.indexOf(key), 1).length > 0);
    expect(set.size).toBe(left.length);
  });
  fc.assert(property, { seed: 18, numRuns: 300 });
});
