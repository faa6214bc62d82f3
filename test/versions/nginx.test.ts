import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createClient } from 'graphql-ws';
import { Agent, fetch } from 'undici';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import WebSocket from 'ws';
import { launchChromium } from '../browser/chromium.ts';
import { button, routeTo, tailOf, textOf } from '../browser/support.ts';
import { CONTRACT } from '../support/contract.ts';
import { temporaryDirectory } from '../support/directories.ts';
import { clientOf, configFor, startTestGateway } from '../support/gateway.ts';
import { sharedArtemis } from '../support/servers.ts';
import { newQueue, sendNumbers } from '../support/traffic.ts';
import { fileWith } from '../views/support.ts';
import { startNginx } from './nginx.ts';

const MAIN = join(import.meta.dirname, '../../dist/cli/main.js');
/** 9 KiB, which is past what nginx takes by default. */
const TOKEN = randomBytes(4608).toString('hex');
const authorization = `Bearer ${TOKEN}`;

let broker: Awaited<ReturnType<typeof sharedArtemis>>;
let gateway: Awaited<ReturnType<typeof startTestGateway>>;
let nginx: Awaited<ReturnType<typeof startNginx>>;
let ca: Buffer;
let dispatcher: Agent;

beforeAll(async () => {
  broker = await sharedArtemis('2.40.0');
  const views = [{ name: 'orders', tap: 'orders', schema: await fileWith('type Order { id: ID }') }];
  const auth = { tokens: [{ name: 'ops', token: TOKEN, role: 'admin' }] };
  gateway = await startTestGateway(
    await configFor(broker, { auth, views, secretKey: randomBytes(32).toString('hex') }),
  );
  nginx = await startNginx(gateway.url);
  ca = await readFile(nginx.certificate);
  dispatcher = new Agent({ connect: { ca } });
}, 600_000);
afterAll(() => Promise.all([dispatcher?.destroy(), nginx?.destroy(), gateway?.stop()]));

const call = (path: string, { headers = {}, ...rest } = {}) =>
  fetch(nginx.base + path, { dispatcher, headers: { authorization, ...headers }, ...rest });

const post = (path: string, body: object, headers = {}) =>
  call(path, {
    method: 'POST',
    body: JSON.stringify(body),
    headers: { 'content-type': 'application/json', ...headers },
  });

async function tapped() {
  const address = await newQueue(broker);
  const tap = await clientOf(gateway.url, TOKEN).installTap(address);
  const operation = { query: CONTRACT.Captured, variables: { tap, start: 'OLDEST' } };
  return { tap, operation, send: (number: number) => sendNumbers(broker, address, number, number) };
}

test.each(['graphql', 'views/graphql'])(
  'a query to %s passes, with its token repeated as a proxy may',
  async (path) => {
    const repeats = { 'x-forwarded-access-token': TOKEN, cookie: `session=${TOKEN}` };
    const response = await post(path, { query: '{ __typename }' }, { ...repeats, origin: new URL(nginx.base).origin });
    expect(await response.json()).toEqual({ data: { __typename: 'Query' } });
    expect((await post(path, { query: '{ __typename }' }, { authorization: `${authorization}x` })).status).toBe(401);
  },
);

test("the gateway keeps an idle connection for longer than a load balancer's 60 s", async () => {
  const { headers } = await fetch(new URL('/healthz', gateway.url));
  expect(Number(/timeout=(\d+)/.exec(headers.get('keep-alive'))[1])).toBeGreaterThan(60);
});

test.each(['a header', 'connectionParams'])('a WebSocket streams, with the token in %s', async (place) => {
  const { operation, send } = await tapped();
  const headers = place === 'a header' ? { authorization } : {};
  const client = createClient({
    url: `${nginx.base.replace('http', 'ws')}graphql`,
    connectionParams: place === 'a header' ? {} : { authorization },
    retryAttempts: 0,
    webSocketImpl: class extends WebSocket {
      constructor(url, protocol) {
        super(url, protocol, { ca, headers, origin: new URL(nginx.base).origin });
      }
    },
  });
  onTestFinished(() => client.dispose());
  const batches = client.iterate(operation);
  expect((await batches.next()).value.data.capturedMessages.messages).toEqual([]);
  await send(4471);
  expect((await batches.next()).value.data.capturedMessages.messages).toMatchObject([{ body: { text: '4471' } }]);
});

test('each server-sent event arrives by itself, and an idle stream is pinged', async () => {
  // Under test, Yoga pings at another rate than users get.
  vi.stubEnv('NODE_ENV', 'production');
  const { operation, send } = await tapped();
  const { body } = await post('graphql', operation, { accept: 'text/event-stream' });
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  onTestFinished(() => reader.cancel());
  async function readUntil(ending: RegExp) {
    let text = '';
    while (!ending.test(text)) text += (await reader.read()).value ?? expect.fail(`The stream ended after ${text}`);
    return text;
  }
  expect(await readUntil(/data: .*\n\n/)).toContain('"messages":[]');
  expect(await readUntil(/\n\n/)).toBe(':\n\n');
  await send(4471);
  expect(await readUntil(/data: .*\n\n/)).toContain('"text":"4471"');
});

test('a backup goes out by the command, and comes in and out again at 20 MB', async () => {
  const file = join(await temporaryDirectory(), 'main.json');
  const env = { TAPLINE_URL: `${nginx.base}graphql`, TAPLINE_TOKEN: TOKEN, NODE_EXTRA_CA_CERTS: nginx.certificate };
  await newQueue(broker);
  await promisify(execFile)(process.execPath, [MAIN, 'backup', '--broker', 'main', '--out', file], { env });
  const body = Buffer.concat([await readFile(file), Buffer.alloc(20e6, ' ')]);
  const uploaded = await call('backups', { method: 'POST', body });
  expect(uploaded.status).toBe(201);
  const downloaded = await fetch(new URL(uploaded.headers.get('location'), uploaded.url), {
    dispatcher,
    headers: { authorization },
  });
  expect(Buffer.from(await downloaded.arrayBuffer()).equals(body)).toBe(true);
});

test('the dashboard and GraphiQL work, and ask for nothing outside the prefix', async () => {
  const { tap, send } = await tapped();
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const context = await browser.newContext({ ignoreHTTPSErrors: true });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  // Without its final slash, as people type it.
  await page.goto(nginx.base.slice(0, -1) + routeTo('tap', { name: tap }));
  const asked: string[] = [];
  context.on('request', (request) => asked.push(request.url()));
  page.on('websocket', (socket) => asked.push(socket.url().replace('ws', 'http')));
  await page.reload();

  await page.getByLabel('Access token').fill(TOKEN);
  await button(page, 'Sign in').click();
  await tailOf(page).reaches('live');
  await send(4471);
  await tailOf(page).lines().toEqual(['4471']);

  await context.setExtraHTTPHeaders({ authorization });
  await page.goto(await page.getByRole('link', { name: 'GraphiQL' }).evaluate((link) => link.href));
  await textOf(page.locator('.graphiql-query-editor')).toContain('LiveMessages');
  await page.locator('.graphiql-execute-button').click();
  await textOf(page.locator('.result-window')).toContain('NOT_FOUND');
  expect(asked.filter((url) => url.startsWith('http') && !url.startsWith(nginx.base))).toEqual([]);
});
