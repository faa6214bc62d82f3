import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse, validate } from 'graphql';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { schema } from '../../scripts/docs/pages.ts';
import { program } from '../../src/cli/program.ts';
import { loadConfig } from '../../src/config/load.ts';
import { compileViews } from '../../src/views/graphql/schema.ts';
import { temporaryDirectory } from '../support/directories.ts';
import { blocksOf, PAGES, RECIPES, read, TUTORIAL } from './blocks.ts';

/** For a block that shows other keys only. */
const BROKERS = `brokers:
  - { name: main, kind: artemis, username: u, password: p, nodes: [{ name: n, management: "http://mq", amqp: "amqp://mq" }] }`;

const [ORDER_SDL, VIEW] = blocksOf('docs/guides/views.md').map(({ code }) => code);

for (const command of program.commands.flatMap((each) => (each.commands.length > 0 ? each.commands : each)))
  command.action(() => {}).configureOutput({ writeErr() {} });

async function checkConfiguration(code: string) {
  const directory = await temporaryDirectory();
  const file = join(directory, 'tapline.yaml');
  await writeFile(join(directory, 'order.graphql'), ORDER_SDL);
  await writeFile(join(directory, 'persisted-documents.json'), '{}');
  await writeFile(file, /^brokers:/m.test(code) ? code : code + BROKERS);
  const variables = [...code.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => [
    name,
    name === 'DATABASE_URL' ? 'postgres://db/tapline' : createHash('sha256').update(name).digest('hex'),
  ]);
  return compileViews((await loadConfig(file, Object.fromEntries(variables))).views).schema;
}

function checkShell(code: string) {
  execFileSync('sh', ['-n'], { input: code, stdio: 'pipe' });
  for (const [, line] of code.matchAll(/^ *tapline ((?:'[^']*'|[^#|>\n])*)/gm)) {
    program.parse(
      line.match(/'[^']*'|\S+/g).map((word) => word.replace(/^'|'$/g, '')),
      { from: 'user' },
    );
  }
}

/** A program is run by its page's own test. Elsewhere, code is quoted from the file that its first line names. */
function checkProgram(code: string, page: string) {
  if ([TUTORIAL, RECIPES].includes(page)) return;
  const [, path, excerpt] = /^\/\/ (\S+)\n(.*)/s.exec(code) ?? [];
  if (!path) throw new Error('The first line must name the file that this is quoted from.');
  expect(read(path).replace(/\s+/g, ' ')).toContain(excerpt.replace(/\s+/g, ' ').trim());
}

const CHECKS = {
  graphql: (code) => expect(validate(schema, parse(code))).toEqual([]),
  'graphql sdl': (code) => parse(code),
  'graphql views': async (code) => expect(validate(await checkConfiguration(VIEW), parse(code))).toEqual([]),
  yaml: checkConfiguration,
  'yaml prometheus': (code) => parseYaml(code),
  // test/versions/containers.test.ts gives these to Helm.
  'yaml helm': (code) => parseYaml(code),
  // test/docs/git.slow.test.ts runs these.
  'yaml resources': (code) => parseYaml(code),
  'yaml workflow': (code) => parseYaml(code),
  sh: checkShell,
  js: checkProgram,
  ts: checkProgram,
  // Nothing here can read these.
  nginx() {},
  text() {},
};

async function check({ kind, code, page }) {
  if (!Object.hasOwn(CHECKS, kind)) throw new Error(`No check knows a block of the kind "${kind}".`);
  await CHECKS[kind](code, page);
}

test.each(PAGES.flatMap(blocksOf))('the $kind block at $page:$line is right', async (block) => {
  await expect(check(block)).resolves.toBeUndefined();
});

test.each([
  ['graphql', '{ tap(name: "orders") { colour } }', /colour/],
  ['yaml', 'listen: { prot: 1 }\n', /listen\.prot: unknown key/],
  ['sh', 'tapline tail orders --follow', /unknown option '--follow'/],
  ['sh', 'tapline backup --broker main', /required option/],
  ['sh', 'echo "open', /sh -n/],
  ['ts', '// src/gateway.ts\nnot in the file', /not in the file/],
  ['python', 'print(1)', /No check knows/],
])('a wrong %s block fails: %s', async (kind, code, cause) => {
  const error = await check({ kind, code, page: 'README.md' }).catch((error) => error);
  expect(`${error?.message} ${error?.actual}`).toMatch(cause);
});
