import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { operations, textsOf } from '../operate/support.ts';
import { brokerEntry } from '../support/gateway.ts';
import { newQueue, sendNumbers } from '../support/traffic.ts';

/** A tap that has captured the numbers up to `count`, and an empty queue to replay them to. */
export async function captured(broker, gateway, count: number) {
  const [source, target] = [await newQueue(broker), await newQueue(broker)];
  const tap = await gateway.installTap(source);
  const input = { tap, to: { artemis: { address: target } } };
  async function capture(first: number, last: number) {
    await sendNumbers(broker, source, first, last);
    await expect.poll(async () => (await operations(gateway).plan('replayMessages', input)).messages.count).toBe(last);
  }
  await capture(1, count);
  return {
    source,
    target,
    input,
    capture,
    arrived: async (through) => textsOf((await operations(through).browse(target, { first: 1000 })).nodes),
  };
}

/** Resolves once the broker has accepted some of the replay. */
export async function underWay(gateway, input) {
  const api = operations(gateway);
  const started = await api.run('replayMessages', input);
  expect(started).toHaveProperty('replay');
  await expect.poll(async () => (await api.replay(started.replay.id)).sent, { interval: 20 }).toBeGreaterThan(0);
  return started;
}

/** The URL of a proxy to this one. `meddle` gets the two ends of each connection. */
export async function proxyTo(url: string, meddle) {
  const { hostname, port } = new URL(url);
  const proxy = createServer((client) => {
    const server = connect(Number(port), hostname);
    client.pipe(server).pipe(client);
    for (const socket of [client, server]) socket.on('error', () => {});
    client.on('close', () => server.destroy());
    meddle(client, server);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  return url.replace(`${hostname}:${port}`, `127.0.0.1:${proxy.address().port}`);
}

/** The broker's entry, behind a proxy that passes no answers back once a connection has sent `mark`. */
export async function deafAfter(broker, mark: string) {
  const amqpUrl = await proxyTo(broker.amqpUrl, (client, server) =>
    client.on('data', (bytes) => bytes.includes(mark) && server.unpipe(client)),
  );
  return [brokerEntry({ ...broker, amqpUrl })];
}
