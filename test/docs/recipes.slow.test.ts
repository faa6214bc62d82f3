import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import WebSocket from 'ws';
import { parse } from 'yaml';
import { proxyTo } from '../durable/proxy.ts';
import { clientOf, configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { type ArtemisEndpoints, sharedArtemis, uniqueName } from '../support/servers.ts';
import { newQueue, numbers, sendNumbers } from '../support/traffic.ts';
import { RECIPES, runnablePage } from './blocks.ts';
import { createProject } from './project.ts';

const page = runnablePage(RECIPES);
const { block } = page;
const TOKEN = uniqueName('a-token-long-enough-for-the-gateway');
const COMMANDS = {
  codegen: block('npx graphql-codegen'),
  follow: block('npx tsx src/follow.ts'),
  urql: block('npx tsx src/urql.ts'),
  curl: block('curl'),
};

let broker: ArtemisEndpoints;
let gateway: TestGateway;
let api: ReturnType<typeof clientOf>;
let project: Awaited<ReturnType<typeof createProject>>;

beforeAll(async () => {
  broker = await sharedArtemis('2.57.0');
  const { listen, auth } = parse(block('listen:').replace(/\$\{TAPLINE_TOKEN\}/, TOKEN));
  gateway = await startTestGateway(await configFor(broker, { listen: { ...listen, port: 0 }, auth }));
  api = clientOf(gateway.url, TOKEN);
  project = await createProject(page);
});
afterAll(() => gateway?.stop());

/** Runs a command of the page. Only the gateway's port and the shared broker's address differ from what it prints. */
async function run(command, { url = gateway.url, address = 'ORDERS', env = {} } = {}) {
  const adapt = (code) => code.replaceAll('127.0.0.1:4000', new URL(url).host).replaceAll('ORDERS', address);
  await project.writeFiles(adapt);
  return project.start(adapt(command), { TAPLINE_TOKEN: TOKEN, ...env });
}

/** An address for the tap "orders", whose name is free again when the test ends. */
function newOrders() {
  onTestFinished(async () => void (await api.removeTap('orders', { deleteMessages: true })));
  return newQueue(broker);
}

const readers = async () => (await api.data('{ tap(name: "orders") { readers } }')).tap.readers;

test('the page has no code that this file leaves out', () => {
  const used = [
    ...Object.values(COMMANDS),
    ...page.files.map(({ code }) => code),
    block('npm install'),
    block('listen:'),
  ];
  expect(page.codes.toSorted()).toEqual(used.sort());
});

// The programs below import what this generates.
test('the types are generated from the installed schema, and the recipes compile against them', async () => {
  expect(await (await run(COMMANDS.codegen)).ended).toMatchObject({ status: 0 });
  expect(await (await run('node_modules/.bin/tsc')).ended).toEqual({ status: 0, stdout: '', stderr: '' });
});

describe('graphql-ws', () => {
  test('it resumes after a cut with nothing lost or repeated, shows a gap, and ends with the tap', async () => {
    const address = await newOrders();
    await api.installTap(address, { name: 'orders' });
    const proxy = await proxyTo(gateway.url);
    const follower = await run(COMMANDS.follow, { url: proxy.url });
    await expect.poll(readers).toBe(1);
    await sendNumbers(broker, address, 1, 3);
    await expect.poll(follower.lines).toEqual(numbers(1, 3));

    await Promise.all([proxy.swallow('gateway'), sendNumbers(broker, address, 4, 6)]);
    await api.removeTap('orders');
    await api.installTap(address, { name: 'orders' });
    await sendNumbers(broker, address, 7, 9);
    expect(follower.lines()).toEqual(numbers(1, 3));
    proxy.cut();

    await expect.poll(follower.lines).toContain('9');
    expect(follower.lines()).toEqual([...numbers(1, 6), 'gap: TAP_ABSENT, unknown missed', ...numbers(7, 9)]);
    await api.removeTap('orders');
    await expect.poll(() => follower.output).toMatchObject({ status: 0, stderr: 'The stream broke. Trying again.\n' });
  });

  test('it does not retry with a wrong token', async () => {
    const follower = await run(COMMANDS.follow, { env: { TAPLINE_TOKEN: 'wrong' } });
    expect(await follower.ended).toMatchObject({ status: 1, stderr: expect.stringContaining('"UNAUTHENTICATED"') });
  });
});

test('urql installs a tap, lists it and streams from it', async () => {
  const address = await newOrders();
  const urql = await run(COMMANDS.urql, { address });
  await expect.poll(() => urql.output).toMatchObject({ stdout: 'orders is READY\n', stderr: '' });
  await expect.poll(readers).toBe(1);
  await sendNumbers(broker, address, 1, 3);
  await expect.poll(urql.lines).toEqual(['orders is READY', ...numbers(1, 3)]);
  expect(urql.output.stderr).toBe('');
});

test('curl streams from the oldest message, or after a cursor', async () => {
  const batches = (curl) =>
    curl.lines().flatMap((line) => (line.startsWith('data: {') ? JSON.parse(line.slice(6)).data.capturedMessages : []));
  const texts = (curl) => batches(curl).flatMap(({ messages }) => messages.map(({ body }) => body.text));
  const address = await newOrders();
  await api.installTap(address, { name: 'orders' });
  await sendNumbers(broker, address, 1, 3);

  const first = await run(COMMANDS.curl, { env: { CURSOR: '' } });
  await expect.poll(() => texts(first)).toEqual(numbers(1, 3));
  expect(first.lines()).toContain('event: next');
  const CURSOR = batches(first).at(-1).cursor;
  await sendNumbers(broker, address, 4, 6);
  await expect.poll(() => texts(first)).toEqual(numbers(1, 6));

  const second = await run(COMMANDS.curl, { env: { CURSOR } });
  await expect.poll(() => texts(second)).toEqual(numbers(4, 6));
});

describe('another origin', () => {
  const LISTED = 'http://localhost:5173';

  /** How a page's preflight, query, query with a wrong token, and WebSocket are answered. */
  async function answersTo(origin) {
    const post = (token) => ({
      method: 'POST',
      headers: { origin, authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify({ query: '{ brokers { name } }' }),
    });
    const preflight = {
      method: 'OPTIONS',
      headers: {
        origin,
        'access-control-request-method': 'POST',
        'access-control-request-headers': 'authorization,content-type',
      },
    };
    const responses = await Promise.all(
      [preflight, post(TOKEN), post('wrong')].map((init) => fetch(gateway.url, init)),
    );
    const socket = new WebSocket(gateway.url.replace('http', 'ws'), 'graphql-transport-ws', { origin });
    const webSocket = await once(socket, 'open').then(
      () => 'open',
      ({ message }) => message,
    );
    socket.terminate();
    return {
      statuses: responses.map(({ status }) => status),
      allowedOrigins: responses.map(({ headers }) => headers.get('access-control-allow-origin')),
      allowedHeaders: responses[0].headers.get('access-control-allow-headers'),
      webSocket,
    };
  }

  test('the listed one gets CORS headers, on errors too, and a WebSocket', async () => {
    expect(await answersTo(LISTED)).toEqual({
      statuses: [204, 200, 401],
      allowedOrigins: [LISTED, LISTED, LISTED],
      allowedHeaders: 'authorization,content-type',
      webSocket: 'open',
    });
  });

  test('any other is refused', async () => {
    expect(await answersTo('http://127.0.0.1:5173')).toEqual({
      statuses: [403, 403, 403],
      allowedOrigins: [null, null, null],
      allowedHeaders: null,
      webSocket: 'Unexpected server response: 403',
    });
  });
});
