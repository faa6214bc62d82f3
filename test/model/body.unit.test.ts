import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Decoded } from '../../src/message/decode/decoded.ts';
import { bin, hex, list, long, map, nestedLists, str } from '../support/amqp-bytes.ts';

const bodyText = (message) => new Decoded(message).text;
const bodyJson = (message) => new Decoded(message).json ?? null;

function message(bodyKind, content, truncated = undefined) {
  const body = Buffer.from(content);
  return { envelope: { headers: [], brokerHeaders: [], bodyKind, bodySize: body.length, truncated }, body };
}

describe('bodyText', () => {
  it('keeps a byte order mark and NUL', () => {
    expect(bodyText(message('BYTES', '\uFEFFa\0'))).toBe('\uFEFFa\0');
  });

  it('is null for bytes that are not UTF-8, cut or not', () => {
    expect(bodyText(message('TEXT', hex('61 e282')))).toBeNull();
    expect(bodyText(message('TEXT', hex('ff 61 e282'), true))).toBeNull();
    expect(bodyText(message('TEXT', hex('61 ff'), true))).toBeNull();
  });

  it.each(['MAP', 'LIST', 'OBJECT', 'EMPTY'])('is null for %s', (kind) => {
    expect(bodyText(message(kind, 'E'))).toBeNull();
  });

  it('drops only the character that a cut split', () => {
    fc.assert(
      fc.property(fc.string({ unit: 'binary' }), fc.nat(40), (rest, cut) => {
        const characters = ['\uFEFF', ...rest];
        const bytes = Buffer.from(characters.join('')).subarray(0, cut);
        while (Buffer.byteLength(characters.join('')) > cut) characters.pop();
        expect(bodyText(message('TEXT', bytes, true))).toBe(characters.join(''));
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});

describe('bodyJson', () => {
  it.each([
    ['\uFEFF{"a": 1}\r\n', { a: 1 }],
    ['[9007199254740991, 9007199254740993]', [9007199254740991, '9007199254740993']],
    ['-12345678901234567890', '-12345678901234567890'],
    ['[1e30, 1e999, 9007199254740993.0, 0.1]', [1e30, '1e999', '9007199254740993.0', 0.1]],
    ['["\\\\", "\\" 12345678901234567890 ["]', ['\\', '" 12345678901234567890 [']],
    ['{12345678901234567890: 1}', null],
    [
      '[1234567890.123456789012, 1.50, 1e-400, 0.30000000000000004]',
      ['1234567890.123456789012', 1.5, '1e-400', 0.30000000000000004],
    ],
    ['not JSON', null],
    ['', null],
  ])('reads %j', (text, expected) => {
    expect(bodyJson(message('BYTES', text))).toEqual(expected);
  });

  it('agrees with JSON.parse and rounds no integer', () => {
    const value = fc.jsonValue().filter((value) => !/\d{16}/.test(JSON.stringify(value)));
    fc.assert(
      fc.property(value, fc.bigInt(), (value, integer) => {
        const [first, second] = bodyJson(message('TEXT', `[${JSON.stringify(value)},${integer}]`));
        expect(JSON.stringify(first)).toBe(JSON.stringify(value));
        expect(BigInt(second)).toBe(integer);
      }),
      { seed: 2, numRuns: 500 },
    );
  });

  it('decodes maps and lists', () => {
    const body = map(str('id'), long(2n ** 60n), str('raw'), list(bin(hex('00ff')), long(5n)));
    expect(bodyJson(message('MAP', body))).toEqual({ id: '1152921504606846976', raw: ['AP8=', 5] });
    expect(bodyJson(message('MAP', body.subarray(0, -1)))).toBeNull();
  });

  it('keeps __proto__ as an ordinary key', () => {
    const text = '{"__proto__":{"a":"12345678901234567890"}}';
    const fromText = bodyJson(message('TEXT', '{"__proto__":{"a":12345678901234567890}}'));
    const fromMap = bodyJson(message('MAP', map(str('__proto__'), map(str('a'), str('12345678901234567890')))));
    expect([JSON.stringify(fromText), JSON.stringify(fromMap)]).toEqual([text, text]);
  });

  it('is null for a cut body, even if the part is JSON, and for an object', () => {
    expect(bodyJson(message('TEXT', '123', true))).toBeNull();
    expect(bodyJson(message('OBJECT', '123'))).toBeNull();
  });

  it('is null beyond 128 levels', () => {
    const nested = (depth) => `${'['.repeat(depth)}${']'.repeat(depth)}`;
    expect(JSON.stringify(bodyJson(message('TEXT', nested(128))))).toBe(nested(128));
    expect(bodyJson(message('TEXT', nested(129)))).toBeNull();
    expect(bodyJson(message('TEXT', nested(130_000)))).toBeNull();
    expect(bodyJson(message('LIST', nestedLists(20_000)))).toBeNull();
  });
});
