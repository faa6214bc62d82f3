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
  query: `query ($text: String!) { ${Array.from({ length: 50 }, (_, n) => `a${n}: echo(text: $text)`).join(' ')} }`,
  variables: { text: 'x'.repeat(1_000_000) },
};

/** Each asks for 50 MB and reads none. What it gives reads on, and tells whether all of it came. */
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
  const [overJson, overSse] = [overHttp('application/json'), overHttp('text/event-stream')];
  const readers = [];
  for (const stall of [overWebSocket, overJson, overSse, ...Array(4).fill(overJson)]) readers.push(await stall(url));

  clock.mockReturnValue(performance.now() + 2001);
  expect((await request(url, LARGE.query, LARGE.variables)).data.a49).toHaveLength(1_000_000);
  expect(await Promise.all(readers.map((read) => read()))).toEqual([false, false, false, true, true, true, true]);
});
