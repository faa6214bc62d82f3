import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import WebSocket from 'ws';
import { backupClient, fileOf, SECRET_KEY } from '../backup/backups-support.ts';
import { gatewayForTest } from '../support/gateway.ts';
import { request } from '../support/graphql.ts';
import { freshDatabase } from '../support/servers.ts';
import { startToy } from './toy.ts';

function open(url, options = {}) {
  const outgoing = httpRequest(url, { agent: false, ...options }).on('error', () => undefined);
  onTestFinished(() => outgoing.destroy());
  return outgoing;
}

test('stalled uploads and downloads of backups hold up no other', async () => {
  const store = { url: await freshDatabase() };
  const { url } = await gatewayForTest({ listen: { port: 0 }, store, secretKey: SECRET_KEY, brokers: [] });
  const { http } = backupClient(url);
  const upload = (body) => http('/backups', { method: 'POST', body });
  const { id } = await (await upload(fileOf('large').padEnd(16_000_000))).json();

  const stalled = [];
  for (let count = 0; count < 3; count++) {
    const sending = open(new URL('/backups', url), { method: 'POST', headers: { 'content-length': 9e6 } });
    await new Promise((resolve) => sending.write(Buffer.alloc(2e6), resolve));
    const receiving = open(new URL(`/backups/${id}`, url)).end();
    await once(receiving, 'response');
    stalled.push(sending, receiving);
  }
  const small = await upload(fileOf('small'));
  expect(await (await http(`/backups/${(await small.json()).id}`)).text()).toBe(fileOf('small'));
  expect(stalled.filter(({ destroyed }) => destroyed)).toHaveLength(0);
});

const LARGE = {
  query: `query ($text: String!) { ${Array.from({ length: 15 }, (_, n) => `a${n}: echo(text: $text)`).join(' ')} }`,
  variables: { text: 'x'.repeat(1_000_000) },
};

/** Each asks for 15 MB and reads none. What it gives reads on, and tells whether all of it came. */
const overHttp = (accept) => async (url) => {
  const outgoing = open(url, { method: 'POST', headers: { accept, 'content-type': 'application/json' } });
  const [response] = await once(outgoing.end(JSON.stringify(LARGE)), 'response');
  return () => once(response.resume(), 'end').then(Boolean, () => false);
};

async function overWebSocket(url) {
  const socket = new WebSocket(url.replace('http', 'ws'), 'graphql-transport-ws');
  onTestFinished(() => socket.terminate());
  await once(socket, 'open');
  socket.send('{"type":"connection_init"}');
  await once(socket, 'message');
  socket.send(JSON.stringify({ id: '1', type: 'subscribe', payload: LARGE }));
  await once(socket._socket, 'data');
  socket.pause();
  return () => {
    socket.resume();
    return Promise.race([once(socket, 'message').then(() => true), once(socket, 'close').then(() => false)]);
  };
}

test("a caller's unread responses are bounded together, on any transport, and the oldest make room", async () => {
  const { url, close } = await startToy();
  onTestFinished(close);
  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
  onTestFinished(() => clock.mockRestore());
  const readers = [];
  for (const stall of [overWebSocket, overHttp('application/json'), overHttp('text/event-stream'), overWebSocket]) {
    readers.push(await stall(url));
  }
  // A request counts twice. With the responses, these come to 264 MB, just within the bound.
  for (let count = 0; count < 4; count++) {
    const sending = open(url, { method: 'POST', headers: { 'content-type': 'application/json' } });
    await new Promise((resolve) => sending.write(Buffer.alloc(25_500_000), resolve));
  }

  clock.mockReturnValue(performance.now() + 2001);
  const file = { xml: 'x'.repeat(23_000_000) };
  expect((await request(url, 'query ($xml: String!) { compareBrokerXml(xml: $xml) }', file)).errors).toBeUndefined();
  expect(await Promise.all(readers.map((read) => read()))).toEqual([false, false, false, true]);
});

test('a WebSocket that asks without reading is not heard until it reads', async () => {
  const { url, close } = await startToy();
  onTestFinished(close);
  const socket = new WebSocket(url.replace('http', 'ws'), 'graphql-transport-ws');
  onTestFinished(() => socket.terminate());
  await once(socket, 'open');
  socket.send('{"type":"connection_init"}');
  await once(socket, 'message');
  socket.pause();
  const count = { sent: 0, answered: 0 };
  socket.on('message', () => count.answered++);
  const ping = JSON.stringify({ type: 'ping', payload: { text: 'x'.repeat(1_000_000) } });
  const sendNext = () => count.sent < 100 && socket.send(ping, () => sendNext(count.sent++));
  sendNext();
  // Each of these requests gives the server several turns to read in.
  for (let before = -1; before !== count.sent; ) {
    before = count.sent;
    for (let turn = 0; turn < 10; turn++) await request(url, '{ caller }');
  }
  expect(count.sent).toBeLessThan(100);
  socket.resume();
  await expect.poll(() => count.answered).toBe(100);
});
