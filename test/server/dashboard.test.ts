import { once } from 'node:events';
import { mkdir, mkdtemp, rm, truncate, writeFile } from 'node:fs/promises';
import { createServer, request } from 'node:http';
import { tmpdir } from 'node:os';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { serveDashboard } from '../../src/server/http/dashboard.ts';
import { startToy, type Toy } from './toy.ts';

let gateway: Toy;
beforeAll(async () => {
  const auth = { tokens: [{ name: 'ops', token: 'ops-token', role: 'admin' }] };
  gateway = await startToy({ auth, listen: { allowedHosts: ['tapline.test'] } });
});
afterAll(() => gateway.close());

/** Unlike fetch, this sends the path as it is written, and can set Host. */
async function get(path: string, options = {}, url = gateway.url) {
  const [response] = await once(request(url, { path, agent: false, ...options }).end(), 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

const assetsOf = (page: string) => [...page.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, url]) => url);

it('serves the page without a token, never from a cache, under a policy that allows only its own files', async () => {
  const { status, headers, body } = await get('/?from=mail', { headers: { 'sec-fetch-site': 'cross-site' } });
  expect(status).toBe(200);
  expect(body).toContain('<title>Tapline</title>');
  expect(headers).toMatchObject({
    'content-type': 'text/html; charset=utf-8',
    'cache-control': 'no-cache',
    'x-content-type-options': 'nosniff',
  });
  const policy = headers['content-security-policy'].split('; ');
  expect(policy).toEqual(expect.arrayContaining(["default-src 'none'", "frame-ancestors 'none'"]));
  expect(policy.filter((directive) => !/^[a-z-]+ '(self|none|script)'$/.test(directive))).toEqual([]);
});

it('serves each asset at a relative URL, with its type, to be cached for good', async () => {
  const urls = assetsOf((await get('/')).body);
  expect(urls.filter((url) => !url.startsWith('./assets/'))).toEqual([]);
  const answers = await Promise.all(urls.map((url) => get(url.slice(1))));
  expect([...new Set(answers.map(({ headers }) => headers['content-type']))].sort()).toEqual([
    'image/svg+xml',
    'text/css; charset=utf-8',
    'text/javascript; charset=utf-8',
  ]);
  for (const { headers } of answers) expect(headers['cache-control']).toBe('public, max-age=31536000, immutable');
});

it.each([
  '/assets',
  '/assets/missing.js',
  '/assets/../index.html',
  '/assets/../../../package.json',
  '/assets/..%2f..%2f..%2fpackage.json',
  '/assets/%00',
  '/package.json',
])('has nothing at %s', async (path) => {
  expect(await get(path)).toMatchObject({ status: 404, headers: { 'cache-control': 'no-store' } });
});

it('checks the Host for the page and its assets', async () => {
  const [asset] = assetsOf((await get('/')).body);
  for (const path of ['/', asset.slice(1)]) {
    expect((await get(path, { headers: { host: 'other.test' } })).status).toBe(403);
    expect((await get(path, { headers: { host: 'tapline.test' } })).status).toBe(200);
  }
});

it('answers HEAD without a body, and sends a POST on to /graphql in words', async () => {
  expect(await get('/', { method: 'HEAD' })).toMatchObject({ status: 200, body: '' });
  expect(await get('/', { method: 'POST' })).toMatchObject({
    status: 405,
    headers: { allow: 'GET, HEAD' },
    body: expect.stringContaining('/graphql'),
  });
});

it('refuses a POST to an asset, and knows no other path under /assets by any method', async () => {
  const [asset] = assetsOf((await get('/')).body);
  expect((await get(asset.slice(1), { method: 'POST' })).status).toBe(405);
  for (const path of ['/assets/missing.js', '/assets/..']) {
    expect((await get(path, { method: 'POST' })).status).toBe(404);
  }
});

it('says how to build it when it is not built', async () => {
  const server = createServer((incoming, response) => {
    serveDashboard(incoming, response, '', { directory: `${import.meta.dirname}/not-built` });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  expect(await get('/', {}, `http://127.0.0.1:${server.address().port}`)).toMatchObject({
    status: 503,
    body: expect.stringContaining('npm run build'),
  });
});

it('closes a file whose client has gone', async () => {
  const directory = await mkdtemp(`${tmpdir()}/tapline-dashboard-`);
  onTestFinished(() => rm(directory, { recursive: true }));
  await mkdir(`${directory}/assets`);
  await writeFile(`${directory}/assets/large.js`, '');
  // More than the buffers of a loopback connection hold.
  await truncate(`${directory}/assets/large.js`, 64 * 2 ** 20);
  const files = [];
  const server = createServer((incoming, response) => {
    response.once('pipe', (file) => files.push(file));
    serveDashboard(incoming, response, '/assets/large.js', { directory });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const [response] = await once(
    request(`http://127.0.0.1:${server.address().port}`, { agent: false }).end(),
    'response',
  );
  response.destroy();
  await expect.poll(() => files.map(({ closed }) => closed), { timeout: 10_000 }).toEqual([true]);
});

it('sends a whole file, whatever range is asked for', async () => {
  const { status, body } = await get('/', { headers: { range: 'bytes=10-5' } });
  expect([status, body]).toEqual([200, (await get('/')).body]);
});
