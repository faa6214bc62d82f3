import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readDocument } from '../../src/vendors/rabbitmq/definitions/document.ts';
import { needsOf } from '../../src/vendors/rabbitmq/definitions/entry.ts';
import { exactJson, parseStrictly } from '../../src/vendors/rabbitmq/definitions/json.ts';
import { inParts } from '../../src/vendors/rabbitmq/definitions/parts.ts';

const read = (text) => readDocument(parseStrictly(text), null);

/** Each name is a vhost, with one of everything. The lists are in the worst order. */
function fileOf(names) {
  const each = (fields) => names.map((name) => ({ vhost: name, ...fields(name) }));
  const made = { durable: true, auto_delete: false, arguments: { id: 'EXACT' } };
  const bound = { destination_type: 'queue', routing_key: '', arguments: { id: 'EXACT' } };
  const text = JSON.stringify({
    rabbit_version: '3.5.7',
    parameters: ['shovel', 'vhost-limits', 'operator_policy'].flatMap((component) =>
      each((name) => ({ component, name, value: {} })),
    ),
    bindings: each((name) => ({ source: name, destination: name, ...bound })),
    queues: each((name) => ({ name, ...made })),
    exchanges: each((name) => ({ name, type: 'headers', ...made })),
    permissions: each((user) => ({ user })),
    users: names.map((name) => ({ name })),
    vhosts: names.map((name) => ({ name })),
  });
  return read(text.replaceAll('"EXACT"', '[9007199254740993,1.0]'));
}

test('parts keep the limit, hold every object once and exactly, and need nothing of a later part', () => {
  const names = fc.uniqueArray(fc.string({ unit: 'grapheme', minLength: 1, maxLength: 30 }), { minLength: 1 });
  fc.assert(
    fc.property(names, fc.integer({ min: 1, max: 6000 }), (names, mostBytes) => {
      const file = fileOf(names);
      const parts = inParts(file, file.entries, mostBytes);
      const sent = parts.map(({ body }) => read(body.toString()));
      const spelt = (entries) => entries.map(({ list, fields }) => list + exactJson(fields)).sort();
      expect(spelt(sent.flatMap(({ entries }) => entries))).toEqual(spelt(file.entries));
      expect(sent.every(({ version }) => version === '3.5.7')).toBe(true);
      expect(parts.filter(({ body, entries }) => body.length > mostBytes && entries.length > 1)).toEqual([]);

      const placed = sent.flatMap(({ entries }, part) => entries.map((entry) => ({ ...entry, part })));
      const partOf = new Map(placed.map(({ key, part }) => [key, part]));
      expect(placed.filter((entry) => needsOf(entry).some((key) => partOf.get(key) > entry.part))).toEqual([]);
      const lastBinding = placed.findLast(({ list }) => list === 'bindings').part;
      const late = placed.filter(({ fields }) => fields.component === 'shovel');
      expect(parts.length === 1 || late.every(({ part }) => part > lastBinding)).toBe(true);
    }),
    { seed: 1 },
  );
});
