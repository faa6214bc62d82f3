import { spawnSync } from 'node:child_process';
import { copyFile, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { clientOf, configFor } from '../support/gateway.ts';
import { ARTEMIS_VERSIONS, sharedArtemis } from '../support/servers.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';
import { installPackage, ROOT, startTapline } from './install.ts';

const STALE = 'left-by-an-earlier-build.js';

let project: string;
const installed = (path: string) => join(project, 'node_modules/tapline', path);

beforeAll(async () => {
  await mkdir(join(ROOT, 'dist'), { recursive: true });
  await writeFile(join(ROOT, 'dist', STALE), '');
  project = await installPackage();
});

test('it holds a fresh build, the migrations, the schema and the manual, and no sources', async () => {
  expect((await readdir(installed(''))).sort()).toEqual([
    'CHANGELOG.md',
    'CONTRIBUTING.md',
    'LICENSE',
    'README.md',
    'dist',
    'docs',
    'drizzle',
    'monitoring',
    'node_modules',
    'package.json',
    'schema',
  ]);
  expect(await readdir(installed('dist'))).not.toContain(STALE);
  expect(await readdir(installed('schema'))).toEqual([
    'resources.schema.json',
    'schema.graphql',
    'tapline.schema.json',
  ]);
  const schema = 'schema/schema.graphql';
  expect(await readFile(installed(schema), 'utf8')).toBe(await readFile(join(ROOT, schema), 'utf8'));
});

test('every link in its manual leads to something that it holds', () => {
  const plugin = `${join(ROOT, 'node_modules/remark-validate-links/index.js')}=repository:false`;
  const pages = ['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', 'docs'];
  const { status, stderr } = spawnSync(
    join(ROOT, 'node_modules/.bin/remark'),
    ['--use', plugin, '--frail', '--no-stdout', '--no-color', ...pages],
    { cwd: installed(''), encoding: 'utf8' },
  );
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.stringContaining('docs/tutorial.md: no issues') });
});

test('its dependencies are the locked ones, and none is for development', async () => {
  const packagesIn = async (file: string) => Object.entries(JSON.parse(await readFile(file, 'utf8')).packages);
  const locked = (await packagesIn(join(ROOT, 'package-lock.json')))
    .filter(([, { dev }]) => !dev)
    .map(([path, { version }]) => `${join('node_modules/tapline', path)}@${version}`);
  const present = (await packagesIn(join(project, 'node_modules/.package-lock.json'))).map(
    ([path, { version }]) => `${path}@${version}`,
  );
  expect(present.sort()).toEqual(locked.sort());
});

test('`tapline serve` captures on the embedded store, and serves the dashboard and GraphiQL', async () => {
  const broker = await sharedArtemis(ARTEMIS_VERSIONS[0]);
  const config = await configFor(broker, { store: { directory: join(project, 'data') } });
  await writeFile(join(project, 'tapline.json'), JSON.stringify(config));
  const { url, stop } = await startTapline(project, ['serve', '--config', 'tapline.json'], /"listening"/);

  const gateway = clientOf(url);
  const address = await newQueue(broker);
  const tap = await gateway.installTap(address);
  const stream = await gateway.watch(tap);
  await sendNumbers(broker, address, 1, 3);
  await expect.poll(stream.texts).toEqual(numbers(1, 3));
  await gateway.removeTap(tap);

  const page = await fetch(new URL('/', url));
  expect(page.status).toBe(200);
  const assets = [...(await page.text()).matchAll(/(?:src|href)="([^"]+)"/g)].map(([, path]) => path);
  expect(assets).toContainEqual(expect.stringMatching(/\.js$/));
  for (const path of assets) {
    const asset = await fetch(new URL(path, page.url));
    expect(await asset.text(), path).toBe(await readFile(installed(join('dist/dashboard', path)), 'utf8'));
  }
  expect(await (await fetch(url, { headers: { accept: 'text/html' } })).text()).toContain('renderYogaGraphiQL');

  expect(await stop()).toBe(0);
});

test('`createGateway` has types, and gives a handler for a server of your own', async () => {
  await writeFile(join(project, 'order.graphql'), 'type Order { id: ID! }');
  await copyFile(join(import.meta.dirname, 'mount.mts'), join(project, 'mount.mts'));
  const options = { cwd: project, encoding: 'utf8', env: { ...process.env, NODE_ENV: undefined } };
  const flags = [
    '--strict',
    '--module',
    'nodenext',
    '--types',
    'node',
    '--typeRoots',
    join(ROOT, 'node_modules/@types'),
  ];
  expect(spawnSync(join(ROOT, 'node_modules/.bin/tsc'), [...flags, 'mount.mts'], options)).toMatchObject({
    stdout: '',
    status: 0,
  });
  expect(spawnSync(process.execPath, ['mount.mjs'], options)).toMatchObject({
    stdout: '{"data":{"__type":{"name":"Order"}}} undefined\n',
    status: 0,
  });
});

test('`tapline demo` streams orders, and stops on Ctrl-C', async () => {
  const { url, stop } = await startTapline(project, ['demo', '--port', '0', '--no-rabbitmq'], /Ctrl-C/);
  const orders = await clientOf(url).watch('orders');
  await expect.poll(orders.texts).toContainEqual(expect.stringContaining('orderId'));
  expect(await stop()).toBe(0);
});
