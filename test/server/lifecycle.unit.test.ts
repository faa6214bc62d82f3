import { once } from 'node:events';
import { get } from 'node:http';
import { createClient } from 'graphql-ws';
import { describe, expect, it, onTestFinished } from 'vitest';
import WebSocket from 'ws';
import { request, subscribeSse, subscribeWs } from '../support/graphql.ts';
import { FLOOD, startToy } from './toy.ts';

const QUIET = 'subscription { quiet { number } }';
const FLOODING = 'subscription { flood { number padding } }';
const CURL_PARTIAL_TRANSFER = 18;

async function start(settings) {
  const toy = await startToy(settings);
  onTestFinished(() => toy.close());
  return toy;
}

async function openSocket(url) {
  const socket = new WebSocket(url.replace('http', 'ws'), 'graphql-transport-ws');
  await once(socket, 'open');
  socket.send(JSON.stringify({ type: 'connection_init' }));
  await once(socket, 'message');
  onTestFinished(() => socket.terminate());
  return socket;
}

describe.each([
  ['SSE', subscribeSse, CURL_PARTIAL_TRANSFER],
  ['WebSocket', subscribeWs, 1001],
])('a waiting source over %s', (_, subscribe, cutWith) => {
  it('is closed when its client leaves', async () => {
    const { url, state } = await start();
    const stream = subscribe(url, QUIET);
    await expect.poll(() => stream.results).toHaveLength(1);
    expect(state.returned).toBe(0);
    await stream.close();
    await expect.poll(() => state.returned).toBe(1);
  });

  it('is closed when its client left before it was open', async () => {
    const { url, state } = await start();
    const stream = subscribe(url, 'subscription { quiet(isHeld: true) { number } }');
    await expect.poll(() => state.held).toBe(1);
    await stream.close();
    await request(url, '{ caller }');
    state.letGo();
    await expect.poll(() => state).toMatchObject({ opened: 1, returned: 1 });
  });

  it('is closed by the time the server is, and its client sees a cut, not a completion', async () => {
    const { url, state, close, logs } = await start();
    const stream = subscribe(url, QUIET);
    await expect.poll(() => stream.results).toHaveLength(1);
    await close();
    expect(state.returned).toBe(1);
    await expect.poll(() => stream).toMatchObject({ isDone: true, cutWith });
    expect(logs).toEqual([]);
  });
});

async function stalledSse(url) {
  const call = get(`${url}?query=${encodeURIComponent(FLOODING)}`, { headers: { accept: 'text/event-stream' } });
  const [response] = await once(call, 'response');
  response.on('error', () => undefined);
  onTestFinished(() => void call.destroy());
  return response;
}

async function stalledSocket(url) {
  const socket = await openSocket(url);
  socket.pause();
  socket.send(JSON.stringify({ id: '1', type: 'subscribe', payload: { query: FLOODING } }));
  return socket;
}

describe.each([
  ['SSE', stalledSse],
  ['WebSocket', stalledSocket],
])('a client that stops reading over %s', (_, stall) => {
  async function standstill({ url, state }) {
    let before = -1;
    await expect
      .poll(async () => {
        before = state.pulled;
        for (let trip = 0; trip < 10; trip++) await request(url, '{ caller }');
        return before > 0 && state.pulled === before;
      })
      .toBe(true);
  }

  it('holds its source back until it reads again', async () => {
    const toy = await start();
    const client = await stall(toy.url);
    await standstill(toy);
    expect(toy.state.pulled).toBeLessThan(FLOOD / 2);
    client.resume();
    await expect.poll(() => toy.state.pulled).toBeGreaterThan(FLOOD);
  });

  it('is cut off after limits.maxStall, and its source closed', async () => {
    const toy = await start({ limits: { maxStall: '200ms' } });
    const client = await stall(toy.url);
    const closed = new Promise((resolve) => client.once('close', resolve));
    await expect.poll(() => toy.state.returned).toBe(1);
    client.resume();
    await closed;
    expect(toy.state.pulled).toBeLessThan(FLOOD);
  });

  it('does not keep the server from closing', async () => {
    const toy = await start();
    await stall(toy.url);
    await standstill(toy);
    await toy.close();
    expect(toy.state.returned).toBe(1);
  });
});

describe('one WebSocket', () => {
  function connect(url) {
    const closes = [];
    const on = { closed: ({ code }) => closes.push(code) };
    const client = createClient({ url: url.replace('http', 'ws'), webSocketImpl: WebSocket, lazy: false, on });
    onTestFinished(() => client.dispose());
    const first = (query) =>
      client
        .iterate({ query })
        .next()
        .then(
          ({ value }) => value,
          (errors) => ({ errors }),
        );
    return { client, closes, first };
  }

  it('gives each operation a fresh context, and outlives those that fail', async () => {
    const { url } = await start({ limits: { maxRequestBytes: '1KiB' } });
    const { first, closes } = connect(url);
    const { data } = await first('{ contextNumber }');
    for (const query of [
      '{',
      `{ echo(text: "${'x'.repeat(2000)}") }`,
      'subscription { refuse(with: ERROR) { number } }',
      'subscription { count(to: 0, thenFail: ERROR) { number } }',
    ]) {
      expect((await first(query)).errors).toHaveLength(1);
    }
    expect((await first('{ contextNumber }')).data.contextNumber).toBeGreaterThan(data.contextNumber);
    expect(closes).toEqual([]);
  });

  it('runs a bounded number of operations, and one that is stopped makes room', async () => {
    const { url, state } = await start({ limits: { maxOperationsPerSocket: 1 } });
    const { client, first } = connect(url);
    const quiet = client.iterate({ query: QUIET });
    await quiet.next();
    expect((await first('{ caller }')).errors).toMatchObject([{ extensions: { code: 'LIMIT_EXCEEDED' } }]);
    await quiet.return();
    await expect.poll(() => state.returned).toBe(1);
    expect(await first('{ caller }')).toEqual({ data: { caller: 'local as admin' } });
  });

  it.each([
    ['a frame far past the limit', 'x'.repeat(5000), 1009],
    ['a frame that is not JSON', 'hello', 4400],
    ["a server's message", JSON.stringify({ type: 'connection_ack' }), 4400],
  ])('is closed for %s, and its sources with it', async (_, frame, code) => {
    const { url, state } = await start({ limits: { maxRequestBytes: '1KiB' } });
    const socket = await openSocket(url);
    socket.send(JSON.stringify({ id: '1', type: 'subscribe', payload: { query: QUIET } }));
    await once(socket, 'message');
    socket.send(frame);
    expect((await once(socket, 'close'))[0]).toBe(code);
    expect(state.returned).toBe(1);
  });
});

describe('the server', () => {
  it('lets a running mutation answer before it closes', async () => {
    const { url, state, close } = await start();
    const answer = request(url, 'mutation { held }');
    await expect.poll(() => state.held).toBe(1);
    const closed = close();
    await expect(request(url, '{ caller }')).rejects.toThrow();
    state.letGo();
    expect(await answer).toEqual({ data: { held: true } });
    await closed;
  });

  it('closes a source whose client cannot take a stream', async () => {
    const { url, state } = await start();
    const response = await fetch(`${url}?query=${QUIET}`, { headers: { accept: 'application/json' } });
    expect(response.status).toBe(406);
    await expect.poll(() => state.returned).toBe(1);
  });

  it('says so when its port is in use', async () => {
    const { port } = new URL((await start()).url);
    await expect(startToy({ listen: { port } })).rejects.toMatchObject({
      name: 'StartupError',
      message: expect.stringContaining(`127.0.0.1:${port}: the port is in use`),
    });
  });
});
