import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { resourcesSchema } from '../../scripts/resources-schema.ts';
import { yamlOf } from '../../src/cli/export.ts';
import { readResourceFile } from '../../src/cli/resource-file.ts';
import { schema } from '../../src/gateway.ts';
import { temporaryDirectory } from '../support/directories.ts';

const variable = (name) => `\${${name}}`;

async function read(text: string | Buffer, options = {}) {
  const file = join(await temporaryDirectory(), 'r.yaml');
  await writeFile(file, text);
  return readResourceFile({ file, ...options });
}

async function mistakesIn(text: string, options = {}) {
  const written = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  await expect(read(text, options)).rejects.toThrow('nothing was changed');
  const lines = written.mock.calls.map(([line]) =>
    String(line)
      .replace(/.*r\.yaml:/, '')
      .trim(),
  );
  written.mockRestore();
  return lines;
}

test('the published JSON Schema is what the code builds', () => {
  expect(JSON.parse(readFileSync('schema/resources.schema.json', 'utf8'))).toEqual(resourcesSchema(schema));
});

test("values get their input's types, in a file as Windows saves it too", async () => {
  vi.stubEnv('TTL', '500');
  const text = `set: 007
diverts:
  - { broker: main, name: 0123, address: true, forwardingAddress: B, exclusive: True, routingType: anycast, filter: }
policies:
  - &base { broker: r, name: p, pattern: "1", priority: "2", definition: { message-ttl: ${variable('TTL')}, a: "5", b: [true, 007] } }
  - { <<: *base, name: q }
taps:
`;
  const policy = {
    broker: 'r',
    pattern: '1',
    priority: 2,
    definition: { 'message-ttl': 500, a: '5', b: [true, '007'] },
  };
  for (const saved of [text, `\uFEFF${text.replaceAll('\n', '\r\n')}`, Buffer.from(`\uFEFF${text}`, 'utf16le')]) {
    const { set, brokers, lists } = await read(saved);
    expect([set, brokers]).toEqual(['007', ['main', 'r']]);
    expect(lists).toEqual({
      diverts: [
        {
          broker: 'main',
          name: '0123',
          address: 'true',
          forwardingAddress: 'B',
          exclusive: true,
          routingType: 'ANYCAST',
        },
      ],
      policies: ['p', 'q'].map((name) => ({ ...policy, name })),
    });
  }
});

test('every mistake is named at once, with its line', async () => {
  const text = `divert: []
diverts:
  - broker: main
    name: a
    adress: A
  - { broker: main, name: b, address: A }
  - { broker: main, name: c, address: ${variable('TAPLINE_UNSET')}, forwardingAddress: B, exclusive: yes, set: x }
taps:
  - { broker: main, name: t, source: {}, buffer: { maxAge: 5, maxBytes: 1MB } }
policies: { name: p }
`;
  expect(await mistakesIn(text)).toEqual([
    '1: divert: unknown key. Did you mean diverts?',
    '5: diverts[0].adress: unknown key. Did you mean address?',
    '6: diverts[1].forwardingAddress: missing.',
    '7: diverts[2].address: the environment variable TAPLINE_UNSET is not set.',
    '7: diverts[2].exclusive: expected true or false.',
    expect.stringMatching(/^7: diverts\[2\]\.set: unknown key/),
    expect.stringMatching(/^9: taps\[0\]\.source: expected one of /),
    '9: taps[0].buffer.maxAge: expected a duration with its unit, such as 90s or 7d.',
    '9: taps[0].buffer.maxBytes: expected a whole number, with no unit.',
    '10: policies: expected a list.',
  ]);
});

test('--broker stands for the one broker of a file, and never merges two', async () => {
  const file = (...brokers) => `queues:\n${brokers.map((each) => `  - { name: q, broker: ${each} }\n`).join('')}`;
  expect((await read(file('a', 'null'), { broker: 'live' })).brokers).toEqual(['live']);
  expect(await mistakesIn(file('a', 'null'))).toEqual(['3: queues[1].broker: missing. Name one, or give --broker.']);
  expect(await mistakesIn(file('a', 'b'), { broker: 'live' })).toEqual([expect.stringContaining('several brokers')]);
});

test('what is exported reads back the same, whatever its text', async () => {
  const pieces = [
    'a',
    ' ',
    '\n',
    '\r',
    '\t',
    '#',
    ': ',
    '"',
    "'",
    '\\',
    '$',
    '${',
    '}',
    'X',
    '1',
    'true',
    'null',
    '~',
    '- ',
    '<<',
    'é',
    '\u0085',
    '\u2028',
    '\u202e',
    '\u001b',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((parts) => parts.join(''));
  const definition = fc.dictionary(text, fc.oneof(text, fc.integer(), fc.boolean()), {
    maxKeys: 3,
    noNullPrototype: true,
  });
  const policy = fc.record({ broker: text, name: text, pattern: text, definition }, { noNullPrototype: true });
  const policies = fc.sample(policy, { seed: 20, numRuns: 1000 });
  expect((await read((await yamlOf({ policies })).join('\n'))).lists).toEqual({ policies });
});
