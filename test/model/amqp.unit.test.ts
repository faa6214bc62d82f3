import fc from 'fast-check';
import rhea from 'rhea';
import { describe, expect, it } from 'vitest';
import { readValue } from '../../src/message/amqp/reader.ts';
import { toHeader, toJson } from '../../src/message/amqp/spelling.ts';
import { MAX_NESTING, MalformedAmqp } from '../../src/message/amqp/value.ts';
import { array, hex, list, long, map, NULL, nestedLists, str } from '../support/amqp-bytes.ts';

const json = (bytes) => toJson(readValue(bytes));

function encodeWithRhea(value) {
  const writer = new rhea.types.Writer();
  writer.write(rhea.types.wrap(value));
  return writer.toBuffer();
}

describe('the AMQP reader', () => {
  it.each([
    ['40', 'NULL', null],
    ['41', 'BOOLEAN', 'true'],
    ['42', 'BOOLEAN', 'false'],
    ['56 01', 'BOOLEAN', 'true'],
    ['50 ff', 'UBYTE', '255'],
    ['51 ff', 'BYTE', '-1'],
    ['60 ffff', 'USHORT', '65535'],
    ['61 8000', 'SHORT', '-32768'],
    ['43', 'UINT', '0'],
    ['52 ff', 'UINT', '255'],
    ['70 ffffffff', 'UINT', '4294967295'],
    ['54 ff', 'INT', '-1'],
    ['71 80000000', 'INT', '-2147483648'],
    ['44', 'ULONG', '0'],
    ['53 ff', 'ULONG', '255'],
    ['80 ffffffffffffffff', 'ULONG', '18446744073709551615'],
    ['55 ff', 'LONG', '-1'],
    ['81 0020000000000001', 'LONG', '9007199254740993'],
    ['83 7fffffffffffffff', 'TIMESTAMP', '9223372036854775807'],
    ['72 3dcccccd', 'FLOAT', '0.1'],
    ['72 7fc00000', 'FLOAT', 'NaN'],
    ['82 8000000000000000', 'DOUBLE', '-0'],
    ['82 fff0000000000000', 'DOUBLE', '-Infinity'],
    ['74 01020304', 'DECIMAL', 'AQIDBA=='],
    ['73 0001f600', 'CHAR', '😀'],
    ['73 0000d800', 'BINARY', 'AADYAA=='],
    ['98 00112233445566778899aabbccddeeff', 'UUID', '00112233-4455-6677-8899-aabbccddeeff'],
    ['a0 02 00ff', 'BINARY', 'AP8='],
    ['a1 07 efbbbf 00 efbfbd', 'STRING', '\uFEFF\0\uFFFD'],
    ['a1 02 61ff', 'BINARY', 'Yf8='],
    ['a3 01 61', 'SYMBOL', 'a'],
    ['45', 'LIST', '[]'],
    ['e0 04 02 54 01 02', 'LIST', '[1,2]'],
    ['e0 02 02 41', 'LIST', '[true,true]'],
    ['c1 05 02 a10161 40', 'MAP', '{"a":null}'],
    ['00 a30178 5401', 'MAP', '{"descriptor":"x","value":1}'],
    ['e0 08 02 00 a30178 54 01 02', 'MAP', '{"descriptor":"x","value":[1,2]}'],
  ])('reads %s as the %s %j', (bytes, type, value) => {
    expect(toHeader('h', readValue(hex(bytes)))).toEqual({ name: 'h', type, value });
  });

  it('keeps every entry of a map whose keys collide or are compound', () => {
    expect(JSON.stringify(json(map(long(1n), str('a'), str('1'), str('b'))))).toBe('[[1,"a"],["1","b"]]');
    expect(json(map(list(NULL), str('a')))).toEqual([[[null], 'a']]);
    expect(json(map(long(7n), str('a')))).toEqual({ 7: 'a' });
  });

  it('reads what another encoder wrote', () => {
    const text = fc.string({ unit: 'binary', maxLength: 100 });
    const { tree } = fc.letrec((tie) => ({
      tree: fc.oneof(
        { maxDepth: 3 },
        fc.oneof(fc.constant(null), fc.boolean(), fc.integer(), text),
        fc.array(tie('tree')),
        fc.dictionary(fc.stringMatching(/^[a-z]{1,3}$/), tie('tree'), { noNullPrototype: true }),
      ),
    }));
    fc.assert(
      fc.property(tree, (value) => void expect(json(encodeWithRhea(value))).toEqual(value)),
      { seed: 1, numRuns: 300 },
    );
  });

  it('spells every float and long so that it reads back the same', () => {
    fc.assert(
      fc.property(fc.float(), fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), (float, integer) => {
        const bytes = Buffer.alloc(5, 0x72);
        bytes.writeFloatBE(float, 1);
        expect(Math.fround(Number(toHeader('h', readValue(bytes)).value))).toBe(float);
        expect(BigInt(json(long(integer)))).toBe(integer);
      }),
      { seed: 2, numRuns: 500 },
    );
  });

  it('reads values nested up to the limit', () => {
    expect(JSON.stringify(json(nestedLists(MAX_NESTING)))).toBe(`${'['.repeat(128)}null${']'.repeat(128)}`);
  });

  it.each([
    ['lists nested too deep', nestedLists(MAX_NESTING + 1), /nested/],
    ['endless descriptors', Buffer.alloc(100_000), /nested/],
    ['a list that claims four billion items', hex('d0 00000005 ffffffff 40'), /missing/],
    ['an array of four billion nulls', array(0xffffffff, NULL), /too many/],
    ['many arrays of many nulls', list(...Array(1000).fill(array(5000, NULL))), /too many/],
    ['a string that claims four gigabytes', hex('b1 ffffffff 61'), /longer than/],
    ['a key without a value', map(NULL), /without a value/],
    ['a size that disagrees with the count', hex('c0 03 01 40 40'), /disagrees/],
    ['an unknown type', hex('57 00'), /0x57/],
    ['bytes after the value', hex('40 40'), /follow/],
  ])('refuses %s', (_, bytes, reason) => {
    expect(() => readValue(bytes)).toThrow(reason);
  });

  it('throws nothing but MalformedAmqp on damaged input', () => {
    const sample = list(map(str('k'), long(1n)), array(2, hex('a1 0161 0162')), hex('00 5301 c0 02 01 40'));
    const edits = fc.array(fc.tuple(fc.nat(sample.length - 1), fc.nat(255)), { minLength: 1, maxLength: 3 });
    const outcomes = fc.sample(edits, { seed: 3, numRuns: 5000 }).map((changes) => {
      const bytes = Buffer.from(sample);
      for (const [at, byte] of changes) bytes[at] = byte;
      try {
        return JSON.stringify(json(bytes)) && 'read';
      } catch (error) {
        return error instanceof MalformedAmqp ? 'refused' : error;
      }
    });
    expect(new Set(outcomes)).toEqual(new Set(['read', 'refused']));
  });
});
