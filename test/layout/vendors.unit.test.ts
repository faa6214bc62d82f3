import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { vendors } from '../../src/port/registry.ts';
import { TESTED } from '../../src/sandbox/versions.ts';
import { TESTED as ARTEMIS } from '../../src/vendors/artemis/doctor/checks.ts';
import { TESTED as RABBITMQ } from '../../src/vendors/rabbitmq/doctor/checks.ts';

const OUTSIDE_THE_CORE = /^(vendors|sandbox)\/|^cli\/demo/;
/** Comments, and strings with a blank in them: text may mention a vendor. */
const TEXT = /\/\*[\s\S]*?\*\/|\/\/.*|'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|`(?:[^`\\]|\\.)*`/g;

function vendorWordsIn(source: string) {
  const code = source.replace(TEXT, (text) => (/\s/.test(text) ? (text.match(/\$\{.*?\}/g)?.join('') ?? '') : text));
  const names = vendors.map(({ kind }) => kind.replace(/mq$/, '')).join('|');
  const kinds = vendors.flatMap((each) => Object.keys({ ...each.resourceKinds, ...each.objectKinds })).join('|');
  return [...(code.match(new RegExp(names, 'gi')) ?? []), ...(code.match(new RegExp(`'(${kinds})'`, 'g')) ?? [])];
}

test("the core's code names no vendor, and none of a vendor's kinds", () => {
  const files = readdirSync('src', { recursive: true }).filter((file) => file.endsWith('.ts'));
  const core = files.filter((file) => !OUTSIDE_THE_CORE.test(file));
  expect(core.length).toBeGreaterThan(100);
  const found = core.flatMap((file) => vendorWordsIn(readFileSync(`src/${file}`, 'utf8')).map((word) => [file, word]));
  expect(found).toEqual([]);
});

test.each([
  ["if (kind === 'RABBITMQ') stop();", ['RABBIT']],
  ['const { address } = source.artemis;', ['artemis']],
  ["step.kind === 'DIVERT'", ["'DIVERT'"]],
  ["const description = 'Null on Artemis.'; // RabbitMQ differs", []],
])('the search finds in `%s` just %j', (code, words) => {
  expect(vendorWordsIn(code)).toEqual(words);
});

test('doctor names the ends of the table of tested versions', () => {
  const ends = (versions) => [versions[0], versions.at(-1)];
  expect([ARTEMIS, RABBITMQ]).toEqual([ends(TESTED.Artemis), ends(TESTED.RabbitMQ)]);
});
