import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { asNew, entriesOf, idKey, sizeOf, toSegments } from '../../src/store/log/segment.ts';

const text = fc.string({ unit: fc.constantFrom('a', '\0', 'é', '😀'), maxLength: 3 });
const parts = fc.record({
  isGap: fc.nat(5).map((number) => number === 0),
  skips: fc.nat(9).map((number) => number === 0),
  later: fc.integer({ min: -1, max: 9 }),
  node: text,
  messageId: fc.option(text, { nil: undefined }),
  body: fc.tuple(fc.uint8Array(), fc.nat(300)).map(([bytes, times]) => Buffer.concat(Array(times).fill(bytes))),
});

function numbered(all) {
  let [sequence, messages, bytes, time] = [2 ** 40, 2 ** 39, 2 ** 50, 1.8e12];
  return all.map(({ isGap, skips, later, node, messageId, body }) => {
    const ids = { messageId };
    const envelope = Buffer.from(JSON.stringify(ids));
    sequence += skips ? 2 : 1;
    messages += Number(!isGap) + Number(skips);
    bytes += envelope.length + body.length + (skips ? 7 : 0);
    time += later;
    return { sequence, messages, bytes, isGap, time, node, envelope, body, ids };
  });
}

const withIds = (entry) => ({ ...asNew(entry), ids: entry.ids ?? {} });

test('any entries come back from their segments, which keep to their size and list their ids', () => {
  const kinds = new Set();
  const property = fc.property(
    fc.array(parts, { maxLength: 30 }).map(numbered),
    fc.nat(20_000),
    (entries, maxBytes) => {
      const segments = toSegments(entries.map(withIds), maxBytes);
      const comparable = ({ ids: _, envelope, body, ...rest }) => ({
        ...rest,
        bytes64: [envelope.toString('base64'), body.toString('base64')],
      });
      expect(segments.flatMap((segment) => entriesOf(segment)).map(comparable)).toEqual(entries.map(comparable));
      for (const segment of segments) {
        const own = entries.filter(
          ({ sequence }) => sequence >= segment.firstSequence && sequence <= segment.lastSequence,
        );
        const times = own.map(({ time }) => time);
        const ids = own.map(({ ids }) => ids.messageId).filter((id) => id !== undefined);
        expect(segment).toMatchObject({
          size: own.reduce((sum, entry) => sum + sizeOf(entry), 0),
          firstAt: new Date(Math.min(...times)),
          lastAt: new Date(Math.max(...times)),
          idKeys: [...new Set(ids.map((id) => idKey('messageId', id)))],
        });
        expect(own.length === 1 || segment.size <= maxBytes).toBe(true);
        kinds.add(segment.bodiesCompressed);
      }
    },
  );
  fc.assert(property, { seed: 3 });
  expect(kinds.size).toBe(2);
});

test('the layout of a segment is pinned, since stores hold it, and an unknown one is refused', () => {
  const entry = { sequence: 1, messages: 1, bytes: 4, isGap: false, time: 2, node: 'n' };
  const [segment] = toSegments([withIds({ ...entry, envelope: Buffer.from('{}'), body: Buffer.from('hi') })]);
  expect([segment.format, segment.envelopes.toString('hex'), segment.bodies.toString()]).toEqual([
    2,
    ['4000000000000000', '00000001', '00000002', '00000002', '6e', '7b7d'].join(''),
    'hi',
  ]);
  expect(() => entriesOf({ ...segment, format: 3 })).toThrow('unknown');
});

test('bodies are compressed only if that saves space, and their envelopes either way', () => {
  const flagsFor = (bodyOf) => {
    const entries = numbered(
      Array.from({ length: 100 }, () => ({ isGap: false, later: 0, node: 'n', body: bodyOf() })),
    );
    return toSegments(entries.map(withIds)).map((segment) => [segment.envelopesCompressed, segment.bodiesCompressed]);
  };
  expect(flagsFor(() => randomBytes(1000))).toEqual([[true, false]]);
  expect(flagsFor(() => Buffer.from(randomBytes(500).toString('hex')))).toEqual([[true, true]]);
});
