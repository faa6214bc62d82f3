import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { encode as toMessagePack } from '@msgpack/msgpack';
import { encode as toCbor } from 'cborg';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { create } from 'xmlbuilder2';
import { Decoded } from '../../src/message/decode/decoded.ts';
import { decodingFrom } from '../../src/message/decode/spec.ts';
import { matcherOf } from '../../src/message/filter/matcher.ts';
import { maskerOf } from '../../src/message/mask/mask.ts';
import { maskFrom } from '../../src/message/mask/spec.ts';
import { hex } from '../support/amqp-bytes.ts';
import { AVRO, AVSC, BYTES, bytesMessage, CARD, DECLARED, decoded, ORDER, PROTO, PROTOBUF } from './support.ts';

const SEEDED = { seed: 16, numRuns: 200 };
const [JSON_TYPE, XML, CBOR, MSGPACK] = ['json', 'xml', 'cbor', 'msgpack'].map((name) => ({
  contentType: `application/${name}`,
}));
const GZIP = { contentEncoding: 'gzip' };
const withHeader = (name, value) => ({ headers: [{ name, type: 'STRING', value }] });
const avroOf = (schema) => ({ avro: { schema: JSON.stringify(schema) } });
const FROM_PROTOBUF = {
  ...ORDER,
  ...{ state: 'PAID', placed_at: '2023-11-14T22:13:20Z', points: 7, notes: { '-5': 'x' }, labels: { a: 1 } },
  ...{ extra: { '@type': 'type.googleapis.com/shop.Card', number: '5500' }, weight: 0.1, seal: '/w==', express: false },
};

const protoOf = (fields) => ({ protobuf: { proto: `syntax = "proto3"; message A { ${fields} }` } });

describe('what a message declares', () => {
  test("XML's charset is not taken from what looks like HTML in it", () => {
    expect(decoded('<a><meta charset="iso-8859-1"/><n>Müller</n></a>', XML).json.a.n).toBe('Müller');
  });

  test.each(DECLARED)('%s as %s with the encoding %s is the order', (name, contentType, contentEncoding) => {
    const { json, text, error } = decoded(BYTES[name], { contentType, contentEncoding });
    expect([json, error]).toEqual([ORDER, null]);
    expect(text).toContain('Köln');
  });

  test('XML is read in the charset of its declaration, by local names', () => {
    const { json, text } = decoded(BYTES.xml, { contentType: 'application/soap+xml' });
    const items = [{ sku: 'MUG' }, { sku: 'TEA' }];
    expect(json).toEqual({
      order: { order_id: 'A-1', city: 'Köln', street: 'Straße', total: '120.5', card: { number: CARD }, items },
    });
    expect(text).toContain('<street>Straße</street>');
    expect(decoded('\uFEFF<!DOCTYPE a>\r\n<a __proto__="1">x</a>', XML).jsonText).toBe(
      '{"a":{"__proto__":"1","#text":"x"}}',
    );
  });

  test("CBOR's tags and chunked strings are read", () => {
    expect(decoded(BYTES.cborTags, CBOR).json).toEqual({
      1: '1234567890.123456789012',
      big: '-1180591620717411303424',
      raw: '/w==',
      set: [3],
    });
    expect(decoded(hex('bf 6161 7f 6162 6163 ff ff'), CBOR).json).toEqual({ a: 'bc' });
  });

  test('nothing is guessed', () => {
    for (const name of ['gzip', 'latin1', 'utf16', 'cbor', 'protobuf']) {
      expect(decoded(BYTES[name])).toMatchObject({ text: null, json: undefined, error: { code: 'UNDECLARED' } });
    }
    expect(decoded('<a/>')).toMatchObject({ text: '<a/>', json: undefined, error: null });
  });

  test('text stays UTF-8 whatever it declares, and so do bytes in an unknown encoding, with an error', () => {
    const declared = { bodyKind: 'TEXT', contentType: 'application/json; charset=UTF-16' };
    expect(decoded(BYTES.utf8, declared, { compression: 'GZIP', ...PROTOBUF })).toMatchObject({
      json: ORDER,
      error: null,
    });
    expect(decoded(BYTES.utf8, { contentEncoding: 'snappy' })).toMatchObject({
      json: ORDER,
      error: { code: 'UNSUPPORTED' },
    });
  });

  test('any value comes back from each format and compression', () => {
    const values = fc
      .jsonValue({ maxDepth: 3 })
      .map((value) => JSON.parse(JSON.stringify(value).replaceAll('__proto__', '')));
    const formats = [
      [JSON_TYPE, JSON.stringify],
      [CBOR, toCbor],
      [MSGPACK, toMessagePack],
    ];
    const compressions = [
      ['gzip', gzipSync],
      ['deflate', deflateSync],
      ['br', brotliCompressSync],
      ['', (bytes) => bytes],
    ];
    const isExact = (value) => !/\d{16}/.test(JSON.stringify(value));
    fc.assert(
      fc.property(
        values.filter(isExact),
        fc.constantFrom(...formats),
        fc.constantFrom(...compressions),
        (value, [type, encode], [contentEncoding, compress]) => {
          expect(decoded(compress(encode(value)), { ...type, contentEncoding }).json).toEqual(value);
        },
      ),
      SEEDED,
    );
  });

  test('any text comes back from XML', () => {
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom('a', '<', '>', '"', "'", ']]>', 'é', '😀', ' ') }), (text) => {
        expect(decoded(create().ele('a').att('b', text).ele('c').txt(text).end(), XML).json).toEqual({
          a: { b: text, c: text },
        });
      }),
      SEEDED,
    );
  });
});

describe("a tap's decode", () => {
  test.each([
    ['gzip', { compression: 'GZIP' }],
    ['gzipLatin1', { compression: 'GZIP', charset: 'ISO8859_1' }],
    ['zstd', { compression: 'ZSTD', format: 'JSON' }],
    ['messagePack', { format: 'MESSAGEPACK' }],
  ])('reads %s by %j', (name, decode) => expect(decoded(BYTES[name], {}, decode).json).toEqual(ORDER));

  test('gives way to what the message says, step by step', () => {
    expect(decoded(BYTES.shiftJis, JSON_TYPE, { charset: 'Shift_JIS' }).json).toEqual({ city: '東京' });
    expect(
      decoded(BYTES.utf8, { contentType: 'text/plain; charset=utf-8' }, { charset: 'Shift_JIS', ...AVRO }).json,
    ).toEqual(ORDER);
    for (const name of ['utf8', 'gzip'])
      expect(decoded(BYTES[name], JSON_TYPE, { compression: 'GZIP', ...PROTOBUF }).json).toEqual(ORDER);
    expect(
      decoded(gzipSync(BYTES.protobuf), { ...GZIP, contentType: 'application/x-protobuf' }, PROTOBUF).json,
    ).toEqual(FROM_PROTOBUF);
  });

  test.each([
    ['text', { proto: PROTO }],
    ['text as Windows saves it', { proto: `\uFEFF${PROTO.replaceAll('\n', '\r\n')}` }],
    ['a descriptor set', { descriptorSet: BYTES.descriptorSet.toString('base64') }],
    ['a descriptor set without the well-known files', { descriptorSet: BYTES.descriptorSetAlone.toString('base64') }],
  ])('reads Protobuf by %s', (_, schema) => {
    expect(decoded(BYTES.protobuf, {}, { protobuf: { ...schema, type: 'Order' } }).json).toEqual(FROM_PROTOBUF);
  });

  test('reads no bytes as a Protobuf message of defaults', () => {
    expect(decoded('', { bodyKind: 'EMPTY' }, PROTOBUF).json).toMatchObject({
      order_id: '',
      serial: 0,
      items: [],
      state: 'NEW',
      seal: '',
    });
  });

  test("reads Avro, plain and after Confluent's prefix", () => {
    const order = { ...ORDER, total: '1234567890.123456789012', notes: { kg: 0.1 }, previous: null };
    const framed = Buffer.concat([hex('00 0000002a'), BYTES.avro]);
    const confluent = { avro: { schema: `\uFEFF${AVSC.replaceAll('\n', '\r\n')}`, confluentPrefix: true } };
    expect([decoded(BYTES.avro, {}, AVRO).json, decoded(framed, {}, confluent).json]).toEqual([order, order]);
    expect([decoded(framed, {}, AVRO).error.code, decoded(BYTES.avro, {}, confluent).error.code]).toEqual([
      'MALFORMED',
      'MALFORMED',
    ]);
  });

  test('picks the type by a header', () => {
    const decode = { protobuf: { proto: PROTO, typeHeader: 'Type', types: [{ value: 'paid', type: 'Card' }] } };
    for (const envelope of [
      withHeader('type', 'shop.Card'),
      withHeader('TYPE', 'paid'),
      { subject: 'example.com/shop.Card' },
    ]) {
      expect(decoded(BYTES.protobufCard, envelope, decode).json).toEqual({ number: '5500' });
    }
    for (const envelope of [{}, withHeader('type', 'constructor')])
      expect(decoded('', envelope, decode).error.code).toBe('NO_SCHEMA');
    expect(decoded(hex('0237'), withHeader('t', 'Card'), { avro: { schema: AVSC, typeHeader: 't' } }).json).toEqual({
      number: '7',
    });
  });

  const proto = (text, type = 'A') => ({ protobuf: { proto: `syntax = "proto3";\n${text}`, type } });
  test.each([
    [proto('message A {\n string a 1;\n}'), 'protobuf.proto', /line 3: illegal token/],
    [proto('message A {\n\n Missing a = 1;\n}'), 'protobuf.proto', /line 4: .*Missing/],
    [proto('message A {}\nmessage A {}'), 'protobuf.proto', /line 3: duplicate/],
    [proto('import "../../package.json";\nmessage A {}'), 'protobuf.proto', /line 2: it imports/],
    [proto('\nimport "http://127.0.0.1:1/a.proto";'), 'protobuf.proto', /line 3: it imports/],
    [proto('message B {}'), 'protobuf.type', /"A".* It has B/],
    [{ protobuf: { proto: PROTO } }, 'protobuf.type', /must name .*shop.Order/],
    [{ protobuf: { descriptorSet: 'AAAA', type: 'A' } }, 'protobuf.descriptorSet', /cannot be read/],
    [{ protobuf: { type: 'A' } }, 'protobuf', /either/],
    [{ avro: { schema: '{\n"type": "record",\n"name" "A"}' } }, 'avro.schema', /line 3/],
    [
      { avro: { schema: AVSC.replace('"float"', '"Flaot"') } },
      'avro.schema',
      /line \d\d: undefined type name: shop.Flaot/,
    ],
    [{ avro: { schema: './order.avsc' } }, 'avro.schema', /line 1/],
    [{ charset: 'EBCDIC' }, 'charset', /does not know/],
  ])('bad schema %# is refused, with its line', (decode, field, message) => {
    expect(() => decodingFrom(decode)).toThrow(
      expect.objectContaining({
        code: 'INVALID_INPUT',
        field: `decode.${field}`,
        message: expect.stringMatching(message),
      }),
    );
  });

  test('may import the descriptors, for options of its own', () => {
    const text =
      'import "google/protobuf/descriptor.proto";\nextend google.protobuf.FieldOptions { bool pii = 5000; }\nmessage A { string a = 1 [(pii) = true]; }';
    expect(decoded(hex('0a0178'), {}, proto(text, null)).json).toEqual({ a: 'x' });
  });
});

describe('a bad body says why', () => {
  const zeros = Buffer.alloc(5 * 2 ** 20);
  const repeated = (text, count) => hex(text.repeat(count));
  const boxes = (depth) =>
    depth === 0 ? [] : ((inner) => [0x0a, 0x80 | (inner.length & 0x7f), inner.length >> 7, ...inner])(boxes(depth - 1));
  const BOX = { protobuf: { proto: PROTO, type: 'Box' } };
  const LINKED = avroOf({ type: 'record', name: 'A', fields: [{ name: 'next', type: ['null', 'A'] }] });

  test.each([
    ['gzip bomb', 'TOO_LARGE', gzipSync(zeros), GZIP],
    ['gzip bomb in gzip', 'TOO_LARGE', gzipSync(gzipSync(zeros)), { contentEncoding: 'gzip, gzip' }],
    ['deflate bomb', 'TOO_LARGE', deflateSync(zeros), { contentEncoding: 'deflate' }],
    ['brotli bomb', 'TOO_LARGE', brotliCompressSync(zeros, { params: { 1: 1 } }), { contentEncoding: 'br' }],
    ['zstd bomb', 'TOO_LARGE', BYTES.zstdBomb, { contentEncoding: 'zstd' }],
    ['zstd bomb that states no size', 'TOO_LARGE', BYTES.zstdStreamBomb, { contentEncoding: 'zstd' }],
    ['gzip without its end', 'MALFORMED', BYTES.gzip.subarray(0, 50), GZIP],
    ['zstd without its end', 'MALFORMED', BYTES.zstd.subarray(0, 50), { contentEncoding: 'zstd' }],
    ['cut gzip', 'CUT', BYTES.gzip.subarray(0, 50), { ...GZIP, truncated: true }],
    ['broken JSON', 'MALFORMED', '{"a":', JSON_TYPE],
    ['Latin-1 declared as UTF-8', 'MALFORMED', BYTES.latin1, { contentEncoding: 'UTF-8' }],
    ['deep JSON', 'TOO_DEEP', '['.repeat(100_000), {}],
    ['deep XML', 'TOO_DEEP', '<a>'.repeat(50_000), XML],
    ['deep CBOR', 'TOO_DEEP', repeated('81', 100_000), CBOR],
    ['deep MessagePack', 'TOO_DEEP', hex(`${'91'.repeat(100_000)}00`), MSGPACK],
    ['deep Protobuf', 'TOO_DEEP', boxes(200), {}, BOX],
    ['deep Avro', 'TOO_DEEP', repeated('02', 100_000), {}, LINKED],
    ['XML with an entity', 'XML_ENTITIES', '<!DOCTYPE a [<!ENTITY b SYSTEM "file:///dev/null">]><a>&b;</a>', XML],
    ['MessagePack that states huge lists', 'TOO_LARGE', repeated('dd00020000', 1000), MSGPACK],
    ['CBOR of many maps', 'TOO_LARGE', hex(`9f${'a0'.repeat(300_000)}ff`), CBOR],
    ['Protobuf of many messages', 'TOO_LARGE', repeated('0a00', 300_000), {}, BOX],
    ['Avro that states a huge list', 'MALFORMED', hex('feffffff0f'), {}, avroOf({ type: 'array', items: 'null' })],
    ['Avro of many nulls', 'TOO_LARGE', repeated('80c205', 10), {}, avroOf({ type: 'array', items: 'null' })],
    [
      'Protobuf of many packed integers',
      'TOO_LARGE',
      hex(`0a808020${'01'.repeat(2 ** 19)}`),
      {},
      protoOf('repeated int64 a = 1;'),
    ],
    ['Protobuf of another schema', 'MALFORMED', hex('0a0431323334'), {}, protoOf('int32 a = 1;')],
    ['XML in an unknown charset', 'UNSUPPORTED', '<?xml version="1.0" encoding="IBM850"?><a/>', XML],
    ['Protobuf without a schema', 'NO_SCHEMA', BYTES.protobuf, { contentType: 'application/protobuf' }],
    ['a Java object', 'UNSUPPORTED', hex('aced'), { bodyKind: 'OBJECT' }],
  ])('%s is %s', (_, code, bytes, envelope, decode = null) => {
    expect(decoded(bytes, envelope, decode)).toMatchObject({ json: undefined, error: { code } });
  });

  test('any damage gives JSON or an error, and never throws', () => {
    const cases = [
      ...DECLARED.map(([name, contentType, contentEncoding]) => [name, { contentType, contentEncoding }]),
      ...[
        ['xml', XML],
        ['protobuf', {}, PROTOBUF],
        ['avro', {}, AVRO],
      ],
    ];
    fc.assert(
      fc.property(
        fc.constantFrom(...cases),
        fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 4 }),
        ([name, envelope, decode], changes) => {
          const bytes = Buffer.from(BYTES[name]);
          for (const [at, byte] of changes) bytes[at % bytes.length] = byte;
          const { json, text, error } = decoded(bytes, envelope, decode);
          if (json === undefined) expect(error ?? text).not.toBeNull();
          else expect(JSON.stringify(JSON.parse(JSON.stringify(json)))).toBe(JSON.stringify(json));
        },
      ),
      { ...SEEDED, numRuns: 2000 },
    );
  });
});

describe('a mask', () => {
  function through(paths, bytes, envelope = {}, decode = null) {
    const spec = decodingFrom(decode) ?? undefined;
    const stored = maskerOf(maskFrom({ jsonPaths: paths }), spec, {}, 2 ** 18)(bytesMessage(bytes, envelope));
    return { ...stored, json: new Decoded(stored, spec).json };
  }

  test.each([
    ...DECLARED.map(([name, contentType, contentEncoding]) => [name, { contentType, contentEncoding }, null]),
    ...[
      ['xml', XML, null],
      ['protobuf', {}, PROTOBUF],
      ['avro', {}, AVRO],
      ['gzip', {}, { compression: 'GZIP' }],
    ],
  ])('hides its path in %s with %j, and leaves the rest readable', (name, envelope, decode) => {
    const { body, json } = through(['card.number'], BYTES[name], envelope, decode);
    expect(JSON.stringify(json)).toBe(JSON.stringify(decoded(BYTES[name], envelope, decode).json).replace(CARD, '***'));
    expect(body.toString()).toMatch(/^\{.*"\*\*\*".*\}$/);
    expect(through(['other'], BYTES[name], envelope, decode).body).toEqual(BYTES[name]);
  });

  test('keeps no field that the schema lacks, and looks into bytes', () => {
    const older = { protobuf: { proto: 'syntax = "proto3"; message Order { string order_id = 1; }' } };
    expect(through(['card.number'], BYTES.protobuf, {}, older).body.toString()).toBe('{"order_id":"A-1"}');
    const nested = toCbor({ card: hex('0102'), inner: Buffer.from('{"card":{"number":1}}') });
    expect(through(['card.number'], nested, CBOR).json).toEqual({
      card: '***',
      inner: btoa('{"card":{"number":"***"}}'),
    });
  });

  test.each([
    ['text beside an attribute', `<card t="j">{"number":${CARD}}</card>`, XML],
    ['XML in XML', `<p><![CDATA[<card><number>${CARD}</number></card>]]></p>`, XML],
    ['XML in JSON', `{"card":"<number>${CARD}</number>"}`, {}],
    ['a comment', `<p><!-- <card><number>${CARD}</number></card> --></p>`, XML],
    ['a repeated key', Buffer.from(`\x82\xa4card\x81\xa6number\xb0${CARD}\xa4card\xc0`, 'latin1'), MSGPACK],
    ['a oneof that is set twice', `\n\x10${CARD}\x12\x01x`, {}, protoOf('oneof o { string pan = 1; string b = 2; }')],
  ])('leaves nothing of its value in %s', (_, bytes, envelope, decode = null) => {
    const { body, json } = through(['card.number', 'pan'], bytes, envelope, decode);
    expect([body.includes(CARD), typeof json]).toEqual([false, 'object']);
  });

  test('leaves XML to be searched as XML', () => {
    const xml = (items) => `<o><card><number>1</number></card>${'<item><sku>A</sku></item>'.repeat(items)}</o>`;
    for (const filter of [
      { where: 'body.o.item.exists(i, i.sku == "A")' },
      { json: [{ path: 'o.item.sku', equals: 'A' }] },
    ])
      for (const items of [1, 2])
        expect(matcherOf(filter)({ capturedAt: new Date(), ...through(['card.number'], xml(items), XML) }, {})).toBe(
          'MATCH',
        );
  });

  test('withholds a body whose JSON would be too deep or too large', () => {
    const deep = `<r>${'<a/><a>'.repeat(70)}<pan>1</pan>${'</a>'.repeat(70)}</r>`;
    expect(through(['pan'], deep, XML).envelope.withheld).toBe('UNPARSABLE');
    expect(through(['pan'], gzipSync(`{"pan":1,"pad":"${'a'.repeat(1e6)}"}`), GZIP).envelope.withheld).toBe('CUT');
  });

  test('withholds what cannot be decoded', () => {
    expect(through(['a'], BYTES.gzip)).toMatchObject({ body: Buffer.alloc(0), envelope: { withheld: 'UNPARSABLE' } });
  });
});

describe('a Protobuf message with 20,000 fields', () => {
  const wide = Array.from({ length: 20_000 }, (_, index) => `bool f${index}=${index + 20_000};`).join('');

  test('is read', () => {
    // Field 39,999 is true.
    expect(decoded(hex('f8c313 01'), {}, protoOf(wide)).json).toMatchObject({ f0: false, f19999: true });
  });

  test.each([
    'bool again = 20007;',
    'oneof either { bool again = 20007; }',
    'oneof either { bool a = 1; } bool b = 1;',
  ])('is refused with a number that comes twice: %s', (more) =>
    expect(() => decodingFrom(protoOf(wide + more))).toThrow('duplicate id'),
  );
});
