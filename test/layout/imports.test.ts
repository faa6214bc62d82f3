import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join, posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const BIOME = createRequire(import.meta.url).resolve('@biomejs/biome/bin/biome');
const RESTRICTED = 'lint/style/noRestrictedImports';

const FEATURES = ['reconcile', 'capture', 'operate', 'backup'];
const BELOW_FEATURES = ['access', 'store', 'brokers', 'model'];
const BELOW_SERVER = ['graphql', ...FEATURES, ...BELOW_FEATURES];
const BELOW_CLI = ['gateway.ts', 'config', 'server', ...BELOW_SERVER];
const CONCRETE = ['store/engines', 'brokers/artemis', 'brokers/rabbitmq'];
const DATABASE = ['drizzle-orm', 'drizzle-orm/pg-core', 'postgres', '@electric-sql/pglite'];
const ARTEMIS_CLIENTS = ['rhea', 'rhea/lib/types.js', 'undici'];
const PACKAGES = [...DATABASE, ...ARTEMIS_CLIENTS, 'amqplib', '@pothos/core'];

/** What each place may import beside itself. Every other place, and every other one of PACKAGES, must fail. */
const ALLOWED: Record<string, string[]> = {
  'cli/demo.ts': ['cli', 'sandbox', ...BELOW_CLI],
  cli: ['cli/demo.ts', ...BELOW_CLI],
  'gateway.ts': ['config', 'server', ...BELOW_SERVER, ...CONCRETE],
  server: ['config', ...BELOW_SERVER],
  graphql: [...FEATURES, 'access', 'brokers', 'model', '@pothos/core'],
  ...Object.fromEntries(FEATURES.map((feature) => [feature, BELOW_FEATURES])),
  access: ['store', 'brokers', 'model'],
  store: ['store/engines', 'model', ...DATABASE],
  'store/engines': ['store', 'model', ...DATABASE],
  brokers: ['model'],
  'brokers/artemis': ['brokers', 'model', ...ARTEMIS_CLIENTS],
  'brokers/rabbitmq': ['brokers', 'model', 'amqplib', 'undici'],
  config: ['model'],
  sandbox: ['config', 'model', 'postgres', ...ARTEMIS_CLIENTS],
  model: [],
};
const PLACES = Object.keys(ALLOWED);

/** A folder's rule must hold in its subfolders too; those of brokers are the adapters. */
function filesIn(place: string, name: string) {
  if (place.endsWith('.ts')) return [`src/${place}`];
  return place === 'brokers' ? [`src/brokers/${name}`] : [`src/${place}/${name}`, `src/${place}/deep/${name}`];
}

function specifiersOf(target: string, importer: string) {
  if (PACKAGES.includes(target)) return [target];
  return filesIn(target, 'target.ts').map((file) => posix.relative(dirname(importer), file).replace(/^(?!\.)/, './'));
}

const sources = new Map<string, string[]>();
/** Adds a line to a file of the copy, and returns a function that gives the lint rules which the line breaks. */
function line(file: string, code: string) {
  const lines = sources.get(file) ?? [];
  sources.set(file, lines);
  const number = lines.push(code.replace('NAME', `Name${lines.length}`));
  return () => findings.filter((found) => found.file === file && found.line === number).map(({ rule }) => rule);
}

const directions = PLACES.map((place) => ({
  place,
  imports: filesIn(place, 'importer.ts').flatMap((file) =>
    [...PLACES, ...PACKAGES].flatMap((target) =>
      specifiersOf(target, file).map((specifier) => ({
        label: `${file} imports ${specifier}`,
        isAllowed: target === place || ALLOWED[place]?.includes(target),
        broken: line(file, `import type { NAME } from '${specifier}';`),
      })),
    ),
  ),
}));

const cases = (
  [
    ['a value import against the direction', 'src/store/a.ts', "import { x } from '../access/x.ts';", RESTRICTED],
    ['a re-export against the direction', 'src/store/a.ts', "export { y } from '../access/y.ts';", RESTRICTED],
    ['a star export against the direction', 'src/store/a.ts', "export * from '../access/z.ts';", RESTRICTED],
    ['a dynamic import against the direction', 'src/store/a.ts', "await import('../access/x.ts');", RESTRICTED],
    ['a function from config in server', 'src/server/a.ts', "import { loadConfig } from '../config/a.ts';", RESTRICTED],
    ['node:fs in model', 'src/model/a.ts', "import { open } from 'node:fs';", RESTRICTED],
    ['node:fs/promises in model', 'src/model/a.ts', "import { rm } from 'node:fs/promises';", RESTRICTED],
    ['node:net in model', 'src/model/a.ts', "import type { Socket } from 'node:net';", RESTRICTED],
    ['a bare fs in model', 'src/model/a.ts', "import { read } from 'fs';", 'lint/style/useNodejsImportProtocol'],
    ['an import in a folder that has no layer', 'src/utils/a.ts', "import { x } from '../store/x.ts';", RESTRICTED],
    ['an import cycle', 'src/model/hen.ts', "import './egg.ts';", 'lint/suspicious/noImportCycles'],
    ['a floating promise', 'src/model/float.ts', 'async function f() {} f();', 'lint/nursery/noFloatingPromises'],
  ] as const
).map(([title, file, code, rule]) => ({ title, rule, broken: line(file, code) }));
line('src/model/egg.ts', "import './hen.ts';");

const harmless = [
  line('src/model/a.ts', "import { createHash } from 'node:crypto';"),
  line('src/capture/a.ts', "import { GraphQLError } from 'graphql/error/index.js';"),
  line('test/a.ts', "import { start } from '../src/sandbox/a.ts';"),
  line('bench/a.ts', "import { start } from '../src/sandbox/a.ts';"),
];

let copy: string;
let findings: { file: string; line: number; rule: string }[];
let exitCode: number | null;

beforeAll(() => {
  copy = mkdtempSync(join(tmpdir(), 'tapline-layout-'));
  for (const file of ['biome.json', '.gitignore']) copyFileSync(join(ROOT, file), join(copy, file));
  for (const [file, lines] of sources) {
    mkdirSync(dirname(join(copy, file)), { recursive: true });
    writeFileSync(join(copy, file), lines.join('\n'));
  }
  const flags = ['--reporter=json', '--max-diagnostics=none', '--diagnostic-level=error'];
  const lint = spawnSync(process.execPath, [BIOME, 'lint', ...flags, '.'], { cwd: copy, maxBuffer: 2 ** 28 });
  exitCode = lint.status;
  findings = JSON.parse(lint.stdout.toString()).diagnostics.map(({ category, location }) => ({
    file: location.path,
    line: location.start.line,
    rule: category,
  }));
});

afterAll(() => rmSync(copy, { recursive: true, force: true }));

test.each(directions)('$place may import what lies below it and nothing else, even as a type', ({ imports }) => {
  const refused = imports.filter(({ broken }) => broken().includes(RESTRICTED));
  const wrong = imports.filter(({ isAllowed }) => !isAllowed);
  expect(refused.map(({ label }) => label)).toEqual(wrong.map(({ label }) => label));
});

test.each(cases)('$title fails the lint', ({ rule, broken }) => {
  expect(broken()).toContain(rule);
  expect(exitCode).toBe(1);
});

test('pure built-ins in model, the graphql package, and the sandbox in tests and the benchmark all pass', () => {
  expect(harmless.flatMap((broken) => broken())).toEqual([]);
});

test('everything at the top of src has a place in the layout', () => {
  expect(PLACES).toEqual(expect.arrayContaining(readdirSync(join(ROOT, 'src'))));
});
