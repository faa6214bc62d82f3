import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, posix, resolve } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';

const FEATURES = ['reconcile', 'ingest', 'stream', 'queues', 'backup'];
const BOTTOM = ['jobs', 'access', 'store', 'message', 'port', 'model'];
const CORE = ['server', 'graphql', ...FEATURES, ...BOTTOM];
const CLIENTS = ['rhea', 'amqplib', 'undici'];
const DATABASE = ['drizzle-orm', 'postgres', '@electric-sql/pglite'];
const IO = ['node:fs', 'node:fs/promises', 'node:net'];
const PACKAGES = [...CLIENTS, ...DATABASE, ...IO, '@pothos/core'];
const below = (layer: string) => CORE.slice(CORE.indexOf(layer) + 1);

/** What each place may import beside itself. Every other place and package must fail. */
const ALLOWED: Record<string, string[]> = {
  'cli/demo.ts': ['cli', 'gateway.ts', 'vendors/index.ts', 'config', 'sandbox', ...CORE, ...IO],
  cli: ['cli/demo.ts', 'gateway.ts', 'vendors/index.ts', 'config', ...CORE, ...IO],
  'gateway.ts': ['vendors/index.ts', 'config', ...CORE, ...IO],
  'vendors/index.ts': ['vendors/a', 'vendors/b', 'config', ...CORE, ...CLIENTS, ...IO],
  'vendors/a': ['config', ...CORE, ...CLIENTS, ...IO],
  'vendors/b': ['config', ...CORE, ...CLIENTS, ...IO],
  server: [...below('server'), ...IO],
  graphql: [...below('graphql'), '@pothos/core', ...IO],
  ...Object.fromEntries(FEATURES.map((feature) => [feature, [...BOTTOM, ...IO]])),
  jobs: [...below('jobs'), ...IO],
  access: [...below('access'), ...IO],
  store: [...below('store'), 'store/engines', ...DATABASE, ...IO],
  'store/engines': [...below('access'), ...DATABASE, ...IO],
  message: below('message'),
  port: ['model', ...IO],
  model: [],
  config: ['port', 'model', ...IO],
  sandbox: ['port', 'model', ...DATABASE, ...CLIENTS, ...IO],
};
const PLACES = Object.keys(ALLOWED);
const fileIn = (place: string, name: string) => `src/${place.endsWith('.ts') ? place : `${place}/deep/${name}.ts`}`;

const sources = new Map(PLACES.map((place) => [fileIn(place, 'target'), '']));
const add = (file: string, code: string) => sources.set(file, `${sources.get(file) ?? ''}${code}\n`);
function specifier(file: string, target: string) {
  if (PACKAGES.includes(target)) return target;
  return posix.relative(dirname(file), fileIn(target, 'target')).replace(/^(?!\.)/, './');
}
for (const place of PLACES) {
  const file = fileIn(place, 'importer');
  for (const [index, target] of [...PLACES, ...PACKAGES].entries())
    if (target !== place) add(file, `import type { T${index} } from '${specifier(file, target)}';`);
}

const CASES = [
  ['a value import against the direction', 'src/store/a.ts', "import { x } from '../access/deep/target.ts';", 'layers'],
  ['a re-export against the direction', 'src/store/b.ts', "export { y } from '../access/deep/target.ts';", 'layers'],
  ['a star export against the direction', 'src/store/c.ts', "export * from '../access/deep/target.ts';", 'layers'],
  ['a dynamic import against the direction', 'src/store/d.ts', "import('../access/deep/target.ts');", 'layers'],
  ['an import in a folder that has no layer', 'src/utils/a.ts', "import '../model/deep/target.ts';", 'layers'],
  ['a circle of types', 'src/model/egg.ts', "import type { Hen } from './hen.ts';", 'no-circles'],
  ['a bare fs', 'src/model/bare.ts', "import { read } from 'fs';", 'lint/style/useNodejsImportProtocol'],
  ['a floating promise', 'src/model/float.ts', 'async function f() {} f();', 'lint/nursery/noFloatingPromises'],
];
for (const [, file, code] of CASES) add(file, code);
add('src/model/hen.ts', "import type { Egg } from './egg.ts';");
add('src/model/pure.ts', "import { createHash } from 'node:crypto';\nimport 'graphql';");
add('bench/a.ts', "import '../src/sandbox/deep/target.ts';");

let copy: string;
const broken: { file: string; module?: string; rule: string }[] = [];

beforeAll(() => {
  copy = mkdtempSync(join(tmpdir(), 'tapline-layout-'));
  for (const file of ['biome.json', '.gitignore', '.dependency-cruiser.cjs']) copyFileSync(file, join(copy, file));
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'));
  for (const [file, code] of sources) {
    mkdirSync(dirname(join(copy, file)), { recursive: true });
    writeFileSync(join(copy, file), code);
  }
  const report = (program: string, ...flags: string[]) =>
    JSON.parse(spawnSync(resolve('node_modules/.bin', program), flags, { cwd: copy, maxBuffer: 2 ** 28 }).stdout);

  for (const { source: file, dependencies } of report('depcruise', '-T', 'json', 'src', 'bench').modules) {
    for (const { module, protocol = '', rules = [] } of dependencies) {
      const errors = rules.filter(({ severity }) => severity === 'error');
      broken.push(...errors.map(({ name }) => ({ file, module: protocol + module, rule: name })));
    }
  }
  const flags = ['--reporter=json', '--diagnostic-level=error', 'src/model/bare.ts', 'src/model/float.ts'];
  for (const { category, location } of report('biome', 'lint', ...flags).diagnostics)
    broken.push({ file: location.path, rule: category });
});

afterAll(() => rmSync(copy, { recursive: true, force: true }));

test.each(PLACES)('%s may import what lies below it and nothing else, even as a type', (place) => {
  const file = fileIn(place, 'importer');
  const refused = broken.filter((each) => each.file === file && each.rule !== 'no-circles').map(({ module }) => module);
  const others = [...PLACES, ...PACKAGES].filter((target) => target !== place);
  const passed = others.filter((target) => !refused.includes(specifier(file, target)));
  expect(passed.sort()).toEqual(ALLOWED[place].toSorted());
});

test.each(CASES)('%s fails the lint', (_, file, __, rule) => {
  expect(broken).toContainEqual(expect.objectContaining({ file, rule }));
});

test('pure built-ins and packages in model, and the sandbox in the benchmark, pass', () => {
  expect(broken.filter(({ file }) => file === 'src/model/pure.ts' || file === 'bench/a.ts')).toEqual([]);
});
