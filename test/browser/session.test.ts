import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { providerForDashboard } from '../access/identity-provider.ts';
import { proxyTo } from '../durable/proxy.ts';
import {
  clientOf,
  configFor,
  gatewayForTest,
  spawnGateway,
  startTestGateway,
  type TestGateway,
} from '../support/gateway.ts';
import { type ArtemisEndpoints, sharedArtemis } from '../support/servers.ts';
import { newQueue, sendNumbers } from '../support/traffic.ts';
import { auditPage, button, chromiumForFile, pollNow, routeTo, tailOf, textOf } from './support.ts';

const tokens = ['operator', 'reader', 'viewer'].map((role) => ({ name: role, token: `${role}-secret`, role }));

const open = chromiumForFile();
let broker: ArtemisEndpoints;
let gateway: TestGateway;
let tap: string;
beforeAll(async () => {
  broker = await sharedArtemis('2.57.0');
  gateway = await startTestGateway(await configFor(broker, { auth: { tokens } }));
  const address = await newQueue(broker);
  tap = await clientOf(gateway.url, 'operator-secret').installTap(address);
  await sendNumbers(broker, address, 1, 2);
});
afterAll(() => gateway?.stop());

async function signIn(page, token: string) {
  await page.getByLabel('Access token').fill(token);
  await button(page, 'Sign in').click();
}

it('refuses a wrong token, keeps a right one over a reload and out of URLs, and forgets it on sign-out', async () => {
  const urls: string[] = [];
  const page = await open(gateway, routeTo('tap', { name: tap }), async (page) => {
    page.on('request', (request) => urls.push(request.url())).on('websocket', (socket) => urls.push(socket.url()));
  });
  await button(page, 'Sign in').waitFor();
  expect(await page.getByRole('alert').count()).toBe(0);
  await signIn(page, 'wrong');
  await textOf(page.getByRole('alert')).toContain('refused the token');
  await auditPage(page, 'sign-in');

  await signIn(page, 'reader-secret');
  await tailOf(page).lines().toEqual(['1', '2']);
  await page.reload();
  await tailOf(page).lines().toEqual(['1', '2']);
  expect(await page.getByRole('button', { name: /New tap|Remove tap/ }).count()).toBe(0);
  expect([...urls, await page.evaluate(() => JSON.stringify(localStorage))].join()).not.toContain('secret');

  await button(page, 'Sign out').click();
  await button(page, 'Sign in').waitFor();
  expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
});

it('shows a viewer the tap and its rate, and no message', async () => {
  const page = await open(gateway, routeTo('tap', { name: tap }));
  await signIn(page, 'viewer-secret');
  await textOf(page.getByRole('main')).toMatch(/2 messages stored.*peak.*Reading messages needs the role reader/);
  expect(await tailOf(page).list.count()).toBe(0);
});

it('takes the buttons away from a token that is demoted, and tails on for as long as it may read', async () => {
  const config = await configFor(broker, { auth: { tokens } });
  const own = await gatewayForTest(config);
  const address = await newQueue(broker);
  const name = await clientOf(own.url, 'operator-secret').installTap(address);
  const page = await open(own, routeTo('tap', { name }));
  async function demote(role: string) {
    own.reload(parseConfig({ ...config, auth: { tokens: [{ ...tokens[0], role }] } }));
    await pollNow(page);
  }
  await signIn(page, 'operator-secret');
  await button(page, 'New tap').waitFor();
  await tailOf(page).reaches('live');
  await demote('reader');
  await button(page, 'New tap').waitFor({ state: 'detached' });
  await sendNumbers(broker, address, 7, 7);
  await tailOf(page).lines().toEqual(['7']);
  await demote('viewer');
  await textOf(page.getByRole('complementary')).toContain('token:operator · viewer');
});

it('says that a gateway hangs once a check has waited five seconds, and takes that back', async () => {
  const own = await spawnGateway(await configFor(broker));
  const page = await open(own);
  const brokers = page.getByRole('navigation', { name: 'Brokers' });
  await brokers.getByRole('img', { name: 'up' }).waitFor();
  own.freeze();
  const reads = [];
  page.on('request', (request) => /query (?!Viewer)/.test(request.postData() ?? '') && reads.push(request));
  await pollNow(page);
  // Well short of the minute for which any other request waits.
  const soon = { timeout: 25_000 };
  await page.getByText('What this page shows may be out of date').waitFor(soon);
  await brokers.getByText('unknown').waitFor(soon);
  // The overview has more to ask, which would leave the check none of the browser's six connections.
  expect(reads.length).toBeLessThanOrEqual(4);
  own.thaw();
  await brokers.getByRole('img', { name: 'up' }).waitFor();
  await textOf(page.getByRole('main')).not.toContain('does not answer');
});

it('signs in at a real OIDC provider with PKCE, returns to the page, and renews the token', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const dashboard = {
    clientId: 'dashboard',
    label: 'Example',
    scope: 'openid offline_access',
    parameters: { prompt: 'consent' },
  };
  const oidc = [{ issuer, audience: 'tapline', dashboard, grants: [{ value: 'staff', role: 'operator' }] }];
  const own = await gatewayForTest(await configFor(broker, { auth: { tokens, oidc } }));
  server.on('request', await providerForDashboard(issuer, new URL(own.url).origin, 5));
  const address = await newQueue(broker);
  const name = await clientOf(own.url, 'operator-secret').installTap(address);
  const asked: URL[] = [];
  const grants: string[] = [];
  const page = await open({ ...own, issuer }, routeTo('tap', { name }), async (page) => {
    page.on('request', (request) => {
      asked.push(new URL(request.url()));
      if (request.url() === `${issuer}/token`) grants.push(new URLSearchParams(request.postData()).get('grant_type'));
    });
  });

  await button(page, 'Sign in with Example').click();
  await page.getByRole('link', { name: 'Cancel' }).click();
  await textOf(page.getByRole('alert')).toContain('The sign-in with Example failed');
  await button(page, 'Sign in with Example').click();
  await page.getByPlaceholder('Enter any login').fill('ops');
  await page.getByPlaceholder('and password').fill('any');
  await button(page, 'Sign-in').click();
  await button(page, 'Continue').click();
  await tailOf(page).reaches('live');
  expect(page.url()).toBe(new URL(`/${routeTo('tap', { name })}`, own.url).href);
  expect(asked.find(({ pathname }) => pathname === '/auth').searchParams.get('code_challenge_method')).toBe('S256');
  await textOf(page.getByRole('complementary')).toContain(`oidc:${issuer}#ops · operator`);

  // GraphiQL's own page is tested elsewhere, and takes seconds to start.
  await page.context().route(
    (url) => url.pathname === '/graphql',
    async (route) => {
      if (!route.request().isNavigationRequest()) return route.fallback();
      const html = await (await route.fetch()).text();
      await route.fulfill({ contentType: 'text/html', body: html.slice(0, html.indexOf('<title>')) });
    },
  );
  const [graphiql] = await Promise.all([
    page.waitForEvent('popup'),
    page.getByRole('link', { name: 'GraphiQL' }).click(),
  ]);
  const field = graphiql.getByLabel('Access token for all tabs');
  const copied = await field.inputValue();
  const kept = () => graphiql.evaluate(() => ({ ...sessionStorage }));
  expect([copied.split('.').length, Object.keys(await kept()).sort()]).toEqual([
    3,
    ['tapline:channel', 'tapline:token'],
  ]);
  await page.evaluate(() => Object.defineProperty(document, 'hidden', { value: true }));
  await expect.poll(async () => (await kept())['tapline:token']).not.toBe(copied);

  // By the third renewal, the token that opened the stream has expired.
  await expect.poll(() => grants.slice(0, 4)).toEqual(['authorization_code', ...Array(3).fill('refresh_token')]);
  await sendNumbers(broker, address, 7, 7);
  await tailOf(page).lines().toEqual(['7']);
  await button(page, 'Sign out').click();
  await button(page, 'Sign in with Example').waitFor();
  await expect.poll(() => page.evaluate(() => sessionStorage.length)).toBe(0);
  await expect.poll(() => field.inputValue()).toBe('');
  expect(await kept()).toEqual({});
});

it('asks for a token again when the gateway no longer takes it', async () => {
  const proxy = await proxyTo(gateway.url);
  const page = await open(proxy, routeTo('tap', { name: tap }));
  await signIn(page, 'reader-secret');
  await tailOf(page).reaches('live');
  const rotated = await gatewayForTest(await configFor(broker, { brokers: [], auth: { tokens: tokens.slice(0, 1) } }));
  proxy.retarget(rotated.url);
  proxy.cut();
  await textOf(page.getByRole('main')).toMatch(/refused the token.*Sign in/);
});

it('needs no sign-in without auth, works under a path prefix, and remembers the theme', async () => {
  const { url } = await gatewayForTest(await configFor(broker, { brokers: [] }));
  const proxy = createServer((incoming, outgoing) => {
    const { method, headers, url: path } = incoming;
    if (!path.startsWith('/ops/')) return void outgoing.writeHead(404).end();
    const forwarded = request(new URL(path.slice('/ops'.length), url), { method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => void proxy.close());

  const page = await open({ url: `http://127.0.0.1:${proxy.address().port}/ops/graphql` });
  await textOf(page.getByRole('main')).toContain('There is no broker');
  expect(await button(page, 'Sign out').count()).toBe(0);
  expect(await page.getByRole('link', { name: 'GraphiQL' }).evaluate((link) => link.pathname)).toBe('/ops/graphql');

  const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  await expect.poll(background).not.toBe(light);
  await page.getByLabel('Theme').selectOption('light');
  await page.reload();
  await expect.poll(background).toBe(light);
});
