import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readValue } from '../../src/message/amqp/reader.ts';
import { writeValue } from '../../src/message/amqp/writer.ts';
import { Decoded } from '../../src/message/decode/decoded.ts';
import { matcherOf } from '../../src/message/filter/matcher.ts';
import { spellPath } from '../../src/message/json-path.ts';
import { maskerOf } from '../../src/message/mask/mask.ts';
import { maskFrom, maskHazards } from '../../src/message/mask/spec.ts';
import { previewerOf } from '../../src/message/preview.ts';
import { decodeCopy } from '../../src/vendors/artemis/copy/copy.ts';
import * as amqp from '../support/amqp-bytes.ts';

const SEEDED = { seed: 7, numRuns: 300 };
const SECRET = 'hunter2hunter2';

const messageOf = (body, fields = {}) => ({
  envelope: { headers: [], brokerHeaders: [], bodyKind: 'BYTES', bodySize: Buffer.from(body).length, ...fields },
  body: Buffer.from(body),
});
const through = (mask, message) => maskerOf(maskFrom(mask))(message);
const bodyJson = (message) => new Decoded(message).json;
const copyOf = (bytes) =>
  decodeCopy(bytes, { totalSize: bytes.length, maxBodyBytes: 4096, tapPrefix: 'tapline.x' }).message;
const storedBytes = ({ envelope, body }) => Buffer.concat([Buffer.from(JSON.stringify(envelope)), body]);

const key = fc
  .oneof(fc.string({ unit: 'binary', maxLength: 4 }), fc.constantFrom('__proto__', '"', '\\', 'a.b', '0'))
  .map((text) => `${text}~`);
const escaped = (text) =>
  `"${text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)}"`;
const level = fc.record({
  key,
  step: fc.constantFrom('key', 'escaped', 'repeated', 'index', 'any'),
  // A path is looked for at every depth, so the rest of the document must have none of its keys.
  other: fc.json({ maxDepth: 2 }).map((text) => text.replaceAll('~', '')),
  space: fc.constantFrom('', ' ', '\r\n\t'),
});

/** A document with the value at the end of the levels' path. */
function documentOf(levels, value) {
  return levels.reduceRight((inner, { key, step, other, space }) => {
    if (step === 'index') return `[${other},${space}${inner}${space}]`;
    if (step === 'any') return `[${inner}${space},${inner}]`;
    const member = `${step === 'escaped' ? escaped(key) : JSON.stringify(key)}${space}:${space}${inner}`;
    return `{${space}"neighbour":${other},${member}${step === 'repeated' ? `,${member}` : ''}${space}}`;
  }, value);
}
const pathOf = (levels) =>
  spellPath(levels.map(({ key, step }) => (step === 'any' ? null : step === 'index' ? '1' : key)));
const levels = fc.array(level, { minLength: 1, maxLength: 4 });
const secretValue = fc.constantFrom(`"${SECRET}"`, `{"a":["]\\"}","${SECRET}"]}`, '4111111111111111111111');

test('a masked value is replaced, and every other byte stays', () => {
  const property = fc.property(levels, secretValue, fc.constantFrom('', '\uFEFF'), (path, value, mark) => {
    const { body, envelope } = through({ jsonPaths: [pathOf(path)] }, messageOf(mark + documentOf(path, value)));
    expect(body.toString()).toBe(mark + documentOf(path, '"***"'));
    expect(envelope.maskedBody).toBe(true);
  });
  fc.assert(property, SEEDED);
});

test("a masked value's bytes reach the store from no body, however it is cut or wrapped", () => {
  const wrappings = [
    (text) => messageOf(text),
    (text, at) => messageOf(text.slice(0, at), { truncated: true }),
    (text, at) => messageOf(text.slice(0, at)),
    (text) => messageOf(`${text}\n${text}`),
    (text) => messageOf(JSON.stringify(text)),
    (text) => messageOf(Buffer.from(text, 'utf16le')),
    (text) => messageOf(gzipSync(text, { level: 0 })),
    (text) => messageOf(text, { bodyKind: 'OBJECT' }),
    (text) => messageOf(text, { bodyKind: 'MAP' }),
  ];
  const property = fc.property(levels, fc.constantFrom(...wrappings), fc.nat(200), (path, wrap, at) => {
    const bytes = storedBytes(through({ jsonPaths: [pathOf(path)] }, wrap(documentOf(path, `"${SECRET}"`), at)));
    expect(bytes.includes('hunter') || bytes.includes('hunter', 0, 'utf16le')).toBe(false);
  });
  fc.assert(property, SEEDED);
});

test("a masked header's bytes reach the store from no copy, wherever its framing is broken", () => {
  const secret = amqp.str(SECRET);
  const head = amqp.headers({ region: amqp.str('EU'), PIN: secret, table: amqp.map(amqp.str('Pin'), secret) });
  const whole = Buffer.concat([amqp.annotations({ pin: secret }), head, amqp.value(amqp.str('text'))]);
  expect(storedBytes(copyOf(whole)).includes(SECRET)).toBe(true);
  expect(through({ headers: ['pin'] }, copyOf(whole))).toMatchObject({
    body: Buffer.from('text'),
    envelope: { headers: [{ value: 'EU' }, { value: '***' }, { value: '{"Pin":"***"}' }] },
  });
  const property = fc.property(fc.nat(whole.length - 1), fc.nat(255), (at, byte) => {
    for (const bytes of [whole.subarray(0, at), Buffer.from(whole).fill(byte, at, at + 1)]) {
      const copy = copyOf(bytes);
      // A changed name is another header.
      if (!copy.envelope.damage || !/^pin,PIN,Pin$/.test(bytes.toString('latin1').match(/pin/gi)?.join())) continue;
      expect(storedBytes(through({ headers: ['pin'] }, copy)).includes('hunter')).toBe(false);
    }
  });
  fc.assert(property, SEEDED);
});

test.each([
  [['a', 'a.b'], '{"a":{"b":1},"n":12345678901234567890.10}', '{"a":"***","n":12345678901234567890.10}'],
  [['users[*].pin'], '{"users":{"x":{"pin":1},"y":{}}}', '{"users":{"x":{"pin":"***"},"y":{}}}'],
  [['payload.pin'], '{"payload":"{\\"pin\\":1}"}', '{"payload":"{\\"pin\\":\\"***\\"}"}'],
  [['payload.pin'], '{"payload":"{pin=1}"}', '{"payload":"***"}'],
  [['card.number'], '[{"card":{"number":1}}]', '[{"card":{"number":"***"}}]'],
  [['card.number'], '{"Card":{"NUMBER":1}}', '{"Card":{"NUMBER":"***"}}'],
  [['card.number'], '{"order":{"card":{"number":1}},"number":2}', '{"order":{"card":{"number":"***"}},"number":2}'],
  [['card.number'], '{"card":[{"number":1},[{"number":2}]]}', '{"card":[{"number":"***"},[{"number":"***"}]]}'],
  [['card.number'], '{"card":{"card":{"number":1}}}', '{"card":{"card":{"number":"***"}}}'],
  [['card.number'], '{"a.card[0].number.last":1}', '{"a.card[0].number.last":"***"}'],
  [['card.number'], '{"card":{"holder":{"number":1}},"x":""}', '{"card":{"holder":{"number":1}},"x":""}'],
  [['card.number'], '{"log":"got {\\"card\\":{\\"number\\":1"}', '{"log":"***"}'],
  [['card.number'], '{"log":"[INFO] no card number"}', '{"log":"[INFO] no card number"}'],
  [['["card.number"]'], '{"card":{"number":1}}', '{"card":{"number":"***"}}'],
  [['[*].card'], '{"card":1}', '{"card":"***"}'],
  [['items[*].pin'], '{"items":{"pin":1,"a.b":{"pin":2}}}', '{"items":{"pin":"***","a.b":{"pin":"***"}}}'],
  [['items[0].pin'], '{"items":[{"pin":1},{"pin":2}]}', '{"items":[{"pin":"***"},{"pin":2}]}'],
  [['cards[*].number'], '{"cards.number":1}', '{"cards.number":"***"}'],
  [['cards[0].pin'], '{"cards.pin":1,"cards.1.pin":2}', '{"cards.pin":"***","cards.1.pin":2}'],
  [['byId.42'], '{"byId":[{"42":1}]}', '{"byId":[{"42":"***"}]}'],
  [['[1]'], '[[0,1],2]', '[[0,1],"***"]'],
  [['straße'], '{"STRASSE":1}', '{"STRASSE":"***"}'],
  [['a.pin'], '{"a":"text","pin":1}', '{"a":"text","pin":1}'],
])('the paths %j turn %s into %s', (jsonPaths, sent, stored) => {
  const { body, envelope } = through({ jsonPaths }, messageOf(sent));
  expect([body.toString(), envelope.maskedBody ?? false]).toEqual([stored, sent !== stored]);
});

test('a path hides its value however a producer nests and spells its keys', () => {
  const between = {
    object: (key, inner) => ({ [key]: inner }),
    upperCase: (key, inner) => ({ [key.toUpperCase()]: inner }),
    array: (key, inner) => ({ [key]: [0, inner] }),
    numbered: (key, inner) => ({ [key]: { 7: inner } }),
    text: (key, inner) => ({ [key]: JSON.stringify(inner) }),
    twiceText: (key, inner) => ({ [key]: JSON.stringify(JSON.stringify(inner)) }),
    dotted: (key, inner) =>
      typeof inner === 'object'
        ? Object.fromEntries(Object.entries(inner).map(([next, value]) => [`${key}.${next}`, value]))
        : { [key]: inner },
  };
  const asAmqp = (value) =>
    typeof value !== 'object'
      ? amqp.str(String(value))
      : Array.isArray(value)
        ? amqp.list(...value.map(asAmqp))
        : amqp.map(...Object.entries(value).flat().map(asAmqp));
  const nested = (minLength) =>
    fc.array(fc.tuple(fc.constantFrom('a', 'b', 'card'), fc.constantFrom(...Object.values(between))), {
      minLength,
      maxLength: 3,
    });
  const property = fc.property(nested(0), nested(1), (above, path) => {
    const inner = [...above, ...path].reduceRight((value, [key, wrap]) => wrap(key, value), SECRET);
    const mask = { jsonPaths: [path.map(([key]) => key).join('.')] };
    const text = JSON.stringify({ inner, kept: 'visible' });
    const messages = [
      messageOf(text),
      messageOf(asAmqp(JSON.parse(text)), { bodyKind: 'MAP' }),
      messageOf('', { headers: [{ name: 'copy', type: 'STRING', value: text }] }),
    ];
    const [bytes] = through(mask, messageOf('', { headers: [{ name: 'copy', type: 'BINARY', value: btoa(text) }] }))
      .envelope.headers;
    expect([atob(bytes.value).includes(SECRET), atob(bytes.value).includes('visible')]).toEqual([false, true]);
    for (const message of messages) {
      const stored = storedBytes(through(mask, message));
      expect([stored.includes(SECRET), stored.includes('visible')]).toEqual([false, true]);
    }
  });
  fc.assert(property, SEEDED);
});

test('a body that is nested without end is masked all the same', () => {
  const deep = (value) => `${'{"a":['.repeat(20_000)}{"pin":${value}}${']}'.repeat(20_000)}`;
  expect(through({ jsonPaths: ['a.pin'] }, messageOf(deep(1))).body.toString()).toBe(deep('"***"'));
});

test('a map is masked under each spelling of its key, and its other values keep their types', () => {
  const others = `40 41 42 50ff 51ff 60ffff 61ffff 70ffffffff 71ffffffff 723dcccccd 730001f600 80${'ff'.repeat(8)}
    81${'fe'.repeat(8)} 82${'3f'.repeat(8)} 83${'01'.repeat(8)} 98${'ab'.repeat(16)} 74${'01'.repeat(4)} 84${'02'.repeat(8)}
    94${'03'.repeat(16)} a001ff a30161 00530140`;
  const rest = amqp.list(...others.split(/\s+/).map(amqp.hex));
  const mapWith = (pin) => amqp.map(amqp.str('pin'), pin, amqp.sym('pin'), pin, amqp.str('rest'), rest);
  const stored = through({ jsonPaths: ['pin'] }, messageOf(mapWith(amqp.str(SECRET)), { bodyKind: 'MAP' }));
  expect(readValue(stored.body)).toEqual(readValue(mapWith(amqp.str('***'))));
  expect(readValue(writeValue(readValue(rest)))).toEqual(readValue(rest));
  const list = messageOf(amqp.list(amqp.long(1n), amqp.str(SECRET)), { bodyKind: 'LIST' });
  expect(bodyJson(through({ jsonPaths: ['[1]'] }, list))).toEqual([1, '***']);
});

test('a masked id leaves neither its text, its copies nor its index key', () => {
  const withId = (id) =>
    messageOf('', { correlationId: id, brokerHeaders: [{ name: 'mqtt.correlation.data', type: 'BINARY', value: id }] });
  const [one, other] = ['one', 'another'].map((id) =>
    storedBytes(through({ headers: ['JMSCorrelationID'] }, withId(id))),
  );
  expect(one).toEqual(other);
});

test('keys are masked in tables at any depth and in pairs, and a table that is too deep is masked whole', () => {
  const values = [
    '[{"a":{"PIN":[1,{"b":"]"}]},"b":"pin"}]',
    '[["pin",1],[1,2]]',
    `${'['.repeat(32)}"cGlu"${']'.repeat(32)}`,
  ];
  const headers = values.map((value) => ({ name: 'table', type: 'LIST', value }));
  expect(through({ headers: ['pin'] }, messageOf('', { headers })).envelope.headers.map(({ value }) => value)).toEqual([
    '[{"a":{"PIN":"***"},"b":"pin"}]',
    '[["pin","***"],[1,2]]',
    '***',
  ]);
});

test('a search is unsure of a withheld body', () => {
  const stored = through({ dropBodies: true }, messageOf('{"a":1}'));
  for (const filter of [{ bodyContains: 'a' }, { json: [{ path: 'a', equals: '1' }] }])
    expect(matcherOf(filter)({ ...stored, capturedAt: new Date() }, {})).toBe('UNSURE');
});

test('a mask that names nothing is none', () => {
  expect(maskFrom({ headers: [], dropBodies: false })).toBeNull();
});

test.each([
  [{ headers: ['a'] }, null, ['MASK_DROPPED']],
  [{ headers: ['a'] }, { dropBodies: true }, ['MASK_DROPPED', 'UNMASKED_COPIES']],
  [{ headers: ['correlationId', 'A'] }, { headers: ['a', 'correlation-id'] }, []],
  [{ jsonPaths: ['a[0].b'] }, { jsonPaths: ['$.a[*]'] }, ['UNMASKED_COPIES']],
  [{ jsonPaths: ['a'] }, { jsonPaths: ['a[*]'] }, ['MASK_DROPPED']],
  [{ jsonPaths: ['a'] }, { dropBodies: true }, ['UNMASKED_COPIES']],
  [{ dropBodies: true }, { jsonPaths: ['a'] }, ['MASK_DROPPED']],
  [{ jsonPaths: ['order.Card.number'] }, { jsonPaths: ['card'] }, ['UNMASKED_COPIES']],
  [{ jsonPaths: ['card'] }, { jsonPaths: ['[*]'] }, ['MASK_DROPPED', 'UNMASKED_COPIES']],
])('going from %j to %j gives %j', (before, after, codes) => {
  expect(maskHazards(maskFrom(before), maskFrom(after) ?? undefined).map(({ code }) => code)).toEqual(codes);
});

test.each([
  [{ headers: ['a', 'x-*'] }, 'mask.headers.1', 'INVALID_INPUT'],
  [{ headers: ['a\0'] }, 'mask.headers.0', 'INVALID_INPUT'],
  [{ jsonPaths: ['$'] }, 'mask.jsonPaths.0', 'INVALID_INPUT'],
  [{ jsonPaths: ['$..pin'] }, 'mask.jsonPaths.0', 'INVALID_INPUT'],
  [{ headers: Array(65).fill('') }, 'mask.headers', 'LIMIT_EXCEEDED'],
])('the mask %j is refused at %s', (mask, field, code) => {
  expect(() => maskFrom(mask)).toThrow(expect.objectContaining({ field, code }));
});

test("the subject is masked by RabbitMQ's own name for it", () => {
  const { envelope } = through({ headers: ['type'] }, messageOf('{}', { subject: SECRET }));
  expect(envelope).toMatchObject({ subject: '***', maskedHeaders: true });
});

test.each([
  [{ jsonPaths: ['card', 'crad'] }, ['the header "pin"', 'the path crad']],
  [{ dropBodies: true }, ['the header "pin"']],
])('under the saved mask %j, a preview does not say that a hidden path finds nothing', (saved, unmatched) => {
  const mask = { headers: ['pin'], jsonPaths: ['card.number', 'crad'] };
  const preview = previewerOf({ mask: maskFrom(saved) }, { mask });
  const sent = messageOf('{"card":{"number":1}}');
  for (const stored of [sent, through(saved, sent)]) expect(preview(stored).unmatched).toEqual(unmatched);
});
