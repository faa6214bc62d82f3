import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { configurationSchema } from '../../scripts/configuration-schema.ts';
import { starterConfig } from '../../src/config/template.ts';
import { vendors } from '../../src/port/registry.ts';
import { blocksOf, PAGES, read } from '../docs/blocks.ts';

const PUBLISHED = read('schema/tapline.schema.json');
const validator = z.fromJSONSchema(JSON.parse(PUBLISHED));

/** As an editor reads it: with YAML's own types, and with no variable replaced. */
const problemsOf = (text: string) => validator.safeParse({ brokers: [], ...parse(text) }).error?.issues ?? [];

test('the schema is as `npm run schema` writes it', () => {
  expect(PUBLISHED).toBe(configurationSchema());
});

test('a key has its meaning, range and default', () => {
  expect(JSON.parse(PUBLISHED).properties.listen.properties.port).toMatchObject({
    description: '0 takes any free port. It takes a whole number from 0 to 65535.',
    default: 4000,
  });
});

const starters = vendors.map(({ kind, config }) => [kind, starterConfig({ kind, username: 'u', ...config.stock })]);

test.each([
  ...PAGES.flatMap(blocksOf)
    .filter(({ kind }) => kind === 'yaml')
    .map(({ page, line, code }) => [`${page}:${line}`, code]),
  ...['examples/order-tracking/tapline.yaml', 'test/config/example.yaml'].map((file) => [file, read(file)]),
  ...starters.map(([kind, text]) => [`the starter for ${kind}`, text.replace(/^( *)# /gm, '$1')]),
  ['variables for a number and a choice', `listen: { port: "\${PORT}" }\nlog: { level: "\${LEVEL}" }`],
  ['an empty section', 'listen:\nviews:\n'],
])('it accepts %s', (_, text) => {
  expect(problemsOf(text)).toEqual([]);
});

const BROKER = 'name: a, kind: artemis, nodes: [{ name: n, management: m, amqp: a }]';

test.each([
  ['lisen: {}', 'lisen'],
  ['listen: { prot: 1 }', 'prot'],
  [`brokers: [{ ${BROKER}, metrics: { queus: [a] } }]`, 'queus'],
  ['brokers: [{ name: a, kind: artemis }]', 'nodes'],
  ['log: { level: loud }', 'level'],
  ['listen: { port: [1] }', 'port'],
])('it rejects %s', (text, key) => {
  expect(JSON.stringify(problemsOf(text))).toContain(`"${key}"`);
});
