import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Decoded } from '../../src/message/decode/decoded.ts';
import { decodeCopy } from '../../src/vendors/artemis/copy/copy.ts';
import {
  annotations,
  bin,
  data,
  footer,
  headers,
  hex,
  list,
  long,
  map,
  NULL,
  nestedLists,
  properties,
  sequence,
  str,
  value,
} from '../support/amqp-bytes.ts';

// Cuts, forgeries and malformed input, which a real broker cannot be made to deliver at will.

const tapPrefix = 'tapline.abcdefgh.0123456789';
const divert = (suffix) => str(`${tapPrefix}.1a2b3c4d.${suffix}`);

function decode(sections, { maxBodyBytes = 1000, atHand = Infinity } = {}) {
  const bytes = Buffer.concat(sections);
  const options = { totalSize: bytes.length, maxBodyBytes, tapPrefix };
  const { message, originId } = decodeCopy(bytes.subarray(0, atHand), options);
  return {
    ...message.envelope,
    body: message.body,
    json: new Decoded(message).json ?? null,
    originId,
    delivery: bytes,
  };
}

describe('the origin of a copy', () => {
  const inAnnotations = (name, id) => ({ 'x-opt-ORIG-QUEUE': name, 'x-opt-ORIG-MESSAGE-ID': long(id) });
  const inProperties = (name, id) => ({ _AMQ_ORIG_QUEUE: name, _AMQ_ORIG_MESSAGE_ID: long(id) });
  const converter = { 'x-opt-jms-msg-type': hex('5105'), 'x-opt-jms-dest': hex('5100') };

  it('is read exactly from annotations, whatever an AMQP producer forged in properties', () => {
    const copy = decode([
      annotations(inAnnotations(divert('s'), 2n ** 62n + 1n)),
      headers(inProperties(divert('s'), 5n)),
    ]);
    expect(copy.originId).toBe('4611686018427387905');
    expect(copy.headers.map(({ name }) => name)).toEqual(['_AMQ_ORIG_QUEUE', '_AMQ_ORIG_MESSAGE_ID']);
    expect(copy.brokerHeaders).toEqual([]);
  });

  it('is read from properties when the annotations name another divert', () => {
    const copy = decode([annotations(inAnnotations(str('other'), 5n)), headers(inProperties(divert('s'), 6n))]);
    expect(copy).toMatchObject({ originId: '6', headers: [], brokerHeaders: [] });
  });

  it.each([
    ['s', 0],
    ['m', 3],
  ])('is unknown when either kind of marker could be the forged one (.%s)', (suffix, producerHeaders) => {
    const copy = decode([
      annotations({ ...converter, ...inAnnotations(divert(suffix), 5n) }),
      headers({ JMSXDeliveryCount: NULL, ...inProperties(divert('s'), 6n) }),
    ]);
    expect(copy.originId).toBeNull();
    expect(copy.headers).toHaveLength(producerHeaders);
  });

  it('is unknown when the markers are missing, mistyped or of a tap whose name only starts the same', () => {
    expect(decode([value(NULL)]).originId).toBeNull();
    expect(decode([annotations(inAnnotations(str(`${tapPrefix}0.n.s`), 5n))]).originId).toBeNull();
    expect(decode([headers({ _AMQ_ORIG_QUEUE: divert('s'), _AMQ_ORIG_MESSAGE_ID: str('5') })]).originId).toBeNull();
  });
});

describe('a body', () => {
  it('is whole at the limit, and cut one byte above it', () => {
    expect(decode([data(Buffer.alloc(1000))]).truncated).toBeUndefined();
    expect(decode([data(Buffer.alloc(1001))])).toMatchObject({ truncated: true, body: Buffer.alloc(1000) });
  });

  it('does not keep the delivery in memory once cut', () => {
    const { body, delivery } = decode([data(Buffer.alloc(1_000_000))], { maxBodyBytes: 100_000 });
    expect(body.buffer).not.toBe(delivery.buffer);
    expect(body.buffer.byteLength).toBe(100_000);
  });

  const large = Buffer.alloc(50_000, 'a');
  it.each([
    ['text', [value(str(large))], 'TEXT', 50_000],
    ['data with a footer', [data(large), footer({ a: NULL })], 'BYTES', 50_000],
    ['two data sections', [data(large), data(large)], 'BYTES', 100_000],
    ['two sequence sections', [sequence(bin(large)), sequence(bin(large))], 'LIST', 100_019],
    ['a map', [value(map(str('k'), bin(large)))], 'MAP', 50_020],
  ])('of %s reads the same from the first part of its delivery', (_, sections, bodyKind, bodySize) => {
    const part = decode([headers({ a: NULL }), ...sections], { atHand: 2000 });
    const whole = decode(sections);
    for (const copy of [part, whole]) expect(copy).toMatchObject({ bodyKind, bodySize, truncated: true });
    expect(part.body.subarray(9)).toEqual(whole.body.subarray(9));
    expect(part.damage).toBeUndefined();
  });

  it('is the same however it is split into data sections', () => {
    fc.assert(
      fc.property(fc.array(fc.uint8Array(), { minLength: 1 }), fc.nat(60), (chunks, maxBodyBytes) => {
        const all = Buffer.concat(chunks);
        const sections = chunks.map((chunk) => data(Buffer.from(chunk)));
        const { body, bodySize, truncated = false, damage } = decode(sections, { maxBodyBytes });
        expect(body).toEqual(all.subarray(0, maxBodyBytes));
        expect([bodySize, truncated, damage]).toEqual([all.length, all.length > maxBodyBytes, undefined]);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it('joins sequence sections of every list encoding', () => {
    expect(decode([hex('005376 c0 03 01 5401'), hex('005376 45'), sequence(str('a'))]).json).toEqual([1, 'a']);
  });

  it('is found behind a symbolic or a wide descriptor', () => {
    expect(decode([hex('00 a3 10'), Buffer.from('amqp:data:binary'), hex('a0 01 07')]).body).toEqual(hex('07'));
    expect(decode([hex('00 80 0000000000000077'), str('a')]).bodyKind).toBe('TEXT');
  });

  it('is kept whole however deeply it is nested', () => {
    const deep = nestedLists(10_000);
    const copy = decode([value(deep)], { maxBodyBytes: 100_000 });
    expect([copy.bodyKind, copy.body.equals(deep), copy.json, copy.damage]).toEqual(['LIST', true, null, undefined]);
  });
});

describe('a malformed copy', () => {
  it('is kept as its raw bytes when nothing in it is AMQP', () => {
    const copy = decode([Buffer.from('plain')]);
    expect(copy).toMatchObject({ bodyKind: 'BYTES', body: Buffer.from('plain'), originId: null });
    expect(copy.damage).toMatch(/could not be read/);
  });

  it('keeps its body and other headers when one header cannot be decoded', () => {
    const copy = decode([headers({ a: long(1n), deep: nestedLists(200), z: long(2n) }), value(str('body'))]);
    expect(copy.headers.map(({ type }) => type)).toEqual(['LONG', 'BINARY', 'LONG']);
    expect(copy).toMatchObject({ body: Buffer.from('body'), damage: expect.stringMatching(/Some headers/) });
  });

  it.each([
    ['in the middle', 'c1 10 04 a10161 a104783f a10162 a10179', ['x?', 'y']],
    ['at the end', 'c1 10 04 a10161 a10179 a10162 a104783f', ['y', 'x?']],
  ])('recovers from a header %s that overstates its size', (_, entries, values) => {
    for (const body of ['body', '']) {
      const copy = decode([hex(`005374 ${entries}`), ...(body ? [value(str(body))] : [])]);
      expect(copy.headers.map((header) => header.value)).toEqual(values);
      expect(copy).toMatchObject({ body: Buffer.from(body), damage: expect.stringMatching(/Some headers/) });
    }
  });

  it('is flagged when its headers outgrow the part at hand', () => {
    const copy = decode([headers({ a: long(1n), b: str('x'.repeat(5000)) }), value(str('body'))], { atHand: 2000 });
    expect(copy.headers).toEqual([{ name: 'a', type: 'LONG', value: '1' }]);
    expect(copy).toMatchObject({ truncated: true, damage: expect.stringMatching(/too large/) });
  });

  it('is flagged when other bytes follow its body', () => {
    expect(decode([data(hex('01')), hex('ffff')])).toMatchObject({ body: hex('01'), damage: expect.any(String) });
  });

  it('keeps a time that no date can hold out of sentAt', () => {
    const copy = decode([properties(...Array(9).fill(NULL), hex('83 7fffffffffffffff'))]);
    expect(copy.sentAt).toBeUndefined();
    expect(copy.brokerHeaders).toEqual([{ name: 'creation-time', type: 'TIMESTAMP', value: '9223372036854775807' }]);
  });

  it('keeps what comes before the damage, and a consistent body, wherever it is changed or cut', () => {
    const intact = annotations({ 'x-opt-ORIG-QUEUE': divert('s'), 'x-opt-ORIG-MESSAGE-ID': long(7n) });
    const start = Buffer.concat([intact, properties(str('id'))]);
    const rest = Buffer.concat([headers({ a: list(long(1n)), b: str('é') }), sequence(NULL), sequence(str('ab'))]);
    const edits = fc.array(fc.tuple(fc.nat(rest.length - 1), fc.nat(255)), { maxLength: 4 });
    fc.assert(
      fc.property(edits, fc.nat(rest.length * 2), fc.nat(30), (changes, seen, maxBodyBytes) => {
        const changed = Buffer.from(rest);
        for (const [at, byte] of changes) changed[at] = byte;
        const copy = decode([start, changed], { maxBodyBytes, atHand: start.length + seen });
        expect([copy.originId, copy.messageId]).toEqual(['7', 'id']);
        expect(copy.body.length).toBeLessThanOrEqual(Math.min(maxBodyBytes, copy.bodySize));
        expect(copy.truncated ?? false).toBe(copy.body.length < copy.bodySize);
      }),
      { seed: 2, numRuns: 5000 },
    );
  });
});
