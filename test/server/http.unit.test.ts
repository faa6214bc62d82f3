import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { getOperationAST, parse } from 'graphql';
import { auditServer } from 'graphql-http';
import { createServer } from 'vite';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import WebSocket from 'ws';
import dashboard from '../../dashboard/vite.config.ts';
import { EXAMPLES } from '../../src/server/http/examples.ts';
import { startToy, type Toy } from './toy.ts';

const DASHBOARD = 'https://dash.example.com';
const auth = { tokens: [{ name: 'ops', token: 'ops-token', role: 'admin' }] };
const bearer = { authorization: 'Bearer ops-token' };

let open: Toy;
let guarded: Toy;
beforeAll(async () => {
  open = await startToy({
    listen: { allowedHosts: ['Tapline.test'], allowedOrigins: [`${DASHBOARD}/`] },
    limits: { maxRequestBytes: '16KiB' },
  });
  guarded = await startToy({ auth });
});
afterAll(() => Promise.all([open.close(), guarded.close()]));

/** Unlike fetch, this can set Host, and sends a body in chunks. */
async function call(url, { method = 'GET', headers = {}, body = '' } = {}) {
  const outgoing = request(url, { method, headers, agent: false });
  if (body) outgoing.write(body);
  const [response] = await once(outgoing.end(), 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

const codeOf = ({ body }) => JSON.parse(body).errors[0].extensions.code;

async function httpStatus(url, headers) {
  return (await call(`${url}?query={caller}`, { headers })).status;
}

function upgradeStatus(url, headers) {
  const socket = new WebSocket(url.replace('http', 'ws'), 'graphql-transport-ws', { headers });
  return new Promise((resolve) => {
    socket.on('open', () => resolve(200)).on('unexpected-response', (_, response) => resolve(response.statusCode));
  }).finally(() => socket.on('error', () => undefined).terminate());
}

describe.each([
  ['a request', httpStatus],
  ['an upgrade', upgradeStatus],
])('%s', (_, statusOf) => {
  it.each([
    [200, { host: 'localhost:8080' }],
    [200, { host: '[::1]:4000' }],
    [200, { host: 'tapline.TEST' }],
    [200, { host: 'localhost:4000', origin: 'http://localhost:4000' }],
    [200, { host: 'tapline.test', origin: 'https://tapline.test' }],
    [200, { origin: DASHBOARD, 'sec-fetch-site': 'cross-site' }],
    [403, { host: 'rebound.example.com', origin: 'http://rebound.example.com' }],
    [403, { host: '127.0.0.1.example.com' }],
    [403, { host: 'localhost@example.com' }],
    [403, { host: 'localhost:99999' }],
    [403, { host: 'localhost:4000', origin: 'http://localhost:3000' }],
    [403, { origin: `${DASHBOARD}.example.org` }],
    [403, { origin: 'null' }],
    [403, { 'sec-fetch-site': 'cross-site' }],
  ])('gets %i without auth for %j', async (status, headers) => {
    expect(await statusOf(open.url, headers)).toBe(status);
  });

  it('may use any name with auth, but not any origin', async () => {
    expect(await statusOf(guarded.url, { ...bearer, host: 'gateway:4000' })).toBe(200);
    expect(await statusOf(guarded.url, { ...bearer, origin: DASHBOARD })).toBe(403);
  });

  it('is held to allowedHosts with auth too, once they are listed', async () => {
    const toy = await startToy({ auth, listen: { allowedHosts: ['tapline.test'] } });
    onTestFinished(() => toy.close());
    expect(await statusOf(toy.url, { ...bearer, host: 'tapline.test' })).toBe(200);
    expect(await statusOf(toy.url, { ...bearer, host: 'gateway:4000' })).toBe(403);
  });

  it('gets 404 on another path', async () => {
    expect(await statusOf(`${open.url}/more`, {})).toBe(404);
  });
});

describe('a request that came through a proxy', () => {
  it.each([
    ...['Forwarded', 'Via', 'X-Forwarded-For', 'X-Forwarded-Proto', 'X-Forwarded-Host', 'X_Forwarded_For', 'X-Real-IP'],
    ...['X-Client-IP', 'True-Client-IP', 'CF-Connecting-IP', 'X-Original-URL', 'X-Envoy-External-Address', 'CDN-Loop'],
  ])('is refused without auth for %s, even an empty one, and served with auth', async (name) => {
    for (const statusOf of [httpStatus, upgradeStatus]) {
      expect(await statusOf(open.url, { [name]: '' })).toBe(403);
      expect(await statusOf(guarded.url, { ...bearer, [name]: '192.0.2.1' })).toBe(200);
    }
  });

  it('is told the remedy on every route but the probes', async () => {
    const ask = (path, accept = '*/*') => call(new URL(path, open.url), { headers: { via: '1.1 edge', accept } });
    const answers = await Promise.all([
      ...['/', '/metrics', '/backups/one', '/nothing'].map((path) => ask(path)),
      ...['text/html', 'text/event-stream'].map((accept) => ask('/graphql?query={caller}', accept)),
    ]);
    for (const answer of answers) {
      expect(answer).toMatchObject({ status: 403, body: expect.stringMatching(/header via .* Add auth/) });
    }
    expect([(await ask('/healthz')).status, (await ask('/readyz')).status]).toEqual([200, 200]);
  });

  it("is served if that is the dashboard's development server, which listens on loopback", async () => {
    const { host, proxy } = dashboard.server;
    const server = { host, port: 0, ws: false, watch: null };
    server.proxy = { '/graphql': { ...proxy['/graphql'], target: new URL(open.url).origin } };
    const vite = await createServer({ configFile: false, server, optimizeDeps: { noDiscovery: true, include: [] } });
    onTestFinished(() => vite.close());
    const url = `${(await vite.listen()).resolvedUrls.local[0]}graphql`;
    expect([host, await httpStatus(url, {}), await upgradeStatus(url, {})]).toEqual(['127.0.0.1', 200, 200]);
  });
});

describe('GraphQL over HTTP', () => {
  it('passes the whole graphql-http audit', async () => {
    const results = await auditServer({ url: open.url });
    expect(results.length).toBeGreaterThan(50);
    expect(results.filter(({ status }) => status !== 'ok').map(({ name }) => name)).toEqual([]);
  });

  it('gives CORS headers to an allowed origin only', async () => {
    const preflight = (origin) => call(open.url, { method: 'OPTIONS', headers: { origin } });
    expect(await preflight(DASHBOARD)).toMatchObject({
      status: 204,
      headers: {
        'access-control-allow-origin': DASHBOARD,
        'access-control-allow-headers': 'authorization, content-type',
      },
    });
    const answer = await call(`${open.url}?query={caller}`, { headers: { origin: DASHBOARD } });
    expect(answer.headers['access-control-allow-origin']).toBe(DASHBOARD);
    expect((await preflight('https://example.org')).headers).not.toHaveProperty('access-control-allow-origin');
  });

  it('answers 401 without a token, whatever the body', async () => {
    const answer = await call(guarded.url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: '{',
    });
    expect(answer).toMatchObject({ status: 401, headers: { 'www-authenticate': 'Bearer' } });
    expect(codeOf(answer)).toBe('UNAUTHENTICATED');
  });

  it.each([
    ['a body that is not JSON', '', '{"query":', 400, 'INVALID_INPUT'],
    ['a body without a query', '', '{}', 400, 'INVALID_INPUT'],
    ['a batch', '', '[{"query":"{caller}"}]', 400, 'INVALID_INPUT'],
    ['a chunked body past the limit', '', JSON.stringify({ query: ' '.repeat(200_000) }), 413, 'LIMIT_EXCEEDED'],
    ['variables that are not JSON', '?query={caller}&variables={', '', 400, 'INVALID_INPUT'],
    ['a mutation by GET', '?query=mutation{change}', '', 405, 'INVALID_INPUT'],
  ])('refuses %s', async (_, search, body, status, code) => {
    const headers = { 'content-type': 'application/json', accept: 'application/graphql-response+json' };
    const answer = await call(open.url + search, { method: body ? 'POST' : 'GET', headers, body });
    expect([answer.status, codeOf(answer)]).toEqual([status, code]);
  });

  it('answers a client that offers HTTP/2, as Java does, in HTTP/1.1', async () => {
    const post = [
      '-s',
      '--noproxy',
      '*',
      '--http2',
      '-H',
      'content-type: application/json',
      '-d',
      '{"query":"{caller}"}',
    ];
    const { stdout } = await promisify(execFile)('curl', [...post, open.url, open.url]);
    expect(stdout).toBe('{"data":{"caller":"local as admin"}}'.repeat(2));
  });

  it('refuses brackets that nest deeper than the stack', async () => {
    const toy = await startToy({ limits: { maxTokens: 100_000 } });
    onTestFinished(() => toy.close());
    const body = JSON.stringify({ query: `{ echo(text: ${'['.repeat(90_000)}` });
    const answer = await call(toy.url, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
    expect(codeOf(answer)).toBe('LIMIT_EXCEEDED');
  });

  it('streams to curl by GET', async () => {
    const flags = ['-sNG', '--noproxy', '*', '-H', 'accept: text/event-stream', '--data-urlencode'];
    const { stdout } = await promisify(execFile)('curl', [
      ...flags,
      'query=subscription{count(to:1){number}}',
      open.url,
    ]);
    expect(stdout).toContain('event: next\ndata: {"data":{"count":{"number":1}}}\n\n');
    expect(stdout).toMatch(/event: complete\ndata:\n\n$/);
  });
});

it('/metrics answers a GET, under the same names as the rest', async () => {
  const url = new URL('/metrics', open.url);
  expect(await call(url)).toMatchObject({ status: 200, body: 'toy_up 1\n', headers: { 'content-type': 'text/plain' } });
  expect((await call(url, { headers: { host: 'rebound.example.com' } })).status).toBe(403);
  expect((await call(url, { method: 'POST' })).status).toBe(405);
});

describe('without a token', () => {
  it('/healthz answers while /readyz follows the store', async () => {
    const statuses = () => Promise.all(['/healthz', '/readyz'].map((path) => httpStatus(new URL(path, guarded.url))));
    expect(await statuses()).toEqual([200, 200]);
    guarded.state.isReady = async () => false;
    expect(await statuses()).toEqual([200, 503]);
    guarded.state.isReady = () => Promise.reject(new Error('no store'));
    expect(await statuses()).toEqual([200, 503]);
  });

  it('the endpoint gives a browser a GraphiQL that may load nothing from outside', async () => {
    const response = await fetch(guarded.url, { headers: { accept: 'text/html' } });
    const page = await response.text();
    expect(response.headers.get('content-security-policy')).toMatch(/^default-src 'none'/);
    expect(page.match(/<(script|link)[^>]+(src|href)="(https?:)?\/\/.{0,50}/g)).toBeNull();
    expect(EXAMPLES.filter(({ query }) => !page.includes(JSON.stringify(query)))).toEqual([]);
  });
});

it.each(EXAMPLES)('the example $name is one operation of that name', ({ name, query }) => {
  expect(getOperationAST(parse(query)).name.value).toBe(name);
});
