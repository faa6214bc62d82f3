import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import WebSocket, { WebSocketServer } from 'ws';
import { SharedResult } from '../../src/server/streams/channels.ts';
import { sendShared } from '../../src/server/streams/frames.ts';

test('shared results of every length of frame head arrive whole, in turn with other messages', async () => {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  const client = new WebSocket(`ws://127.0.0.1:${server.address().port}`);
  onTestFinished(() => {
    client.terminate();
    server.close();
  });
  const received = [];
  client.on('message', (data, isBinary) => received.push(isBinary ? null : String(data)));
  const [socket, request] = await once(server, 'connection');
  const id = 'é"payload":null';
  const send = (payload) =>
    new Promise((done) => sendShared(socket, request.socket, id, new SharedResult(payload), done));

  const bare = Buffer.byteLength(JSON.stringify({ id, type: 'next', payload: { data: 'ü' } }));
  const expected = [];
  const sends = [];
  for (const length of [bare, 125, 126, 127, 65_535, 65_536, 3_000_000]) {
    const payload = { data: 'ü'.padEnd(length - bare + 1, 'x') };
    sends.push(send(payload));
    socket.send('{"type":"pong"}');
    expected.push(JSON.stringify({ id, type: 'next', payload }), '{"type":"pong"}');
  }
  expect((await Promise.all(sends)).filter(Boolean)).toEqual([]);
  await expect.poll(() => received.length).toBe(expected.length);
  expect(received).toEqual(expected);

  socket.close();
  expect(await send({ data: 1 })).toBeInstanceOf(Error);
});
