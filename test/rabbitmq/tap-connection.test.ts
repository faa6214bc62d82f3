import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { createCertificates } from '../../src/sandbox/artemis/certificates.ts';
import { createWorkspace } from '../../src/sandbox/workspace.ts';
import { lifeOf } from '../../src/vendors/rabbitmq/drain/reading.ts';
import { RabbitNode } from '../../src/vendors/rabbitmq/node.ts';
import { Dialer } from '../../src/vendors/rabbitmq/taps/dialer.ts';
import { gatewayForTest } from '../support/gateway.ts';
import { rabbitConfigFor, rabbitEntry } from '../support/rabbitmq.ts';
import { sharedRabbitMq } from '../support/servers.ts';
import { numbers } from '../support/traffic.ts';
import { productionOn } from './tap-support.ts';

/** Stands in front of the broker's AMQP port. */
async function relay(broker, tls?) {
  const sockets = [];
  const forward = (client) => {
    const upstream = connect(Number(new URL(broker.amqpUrl).port), '127.0.0.1');
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ])
      from
        .on('error', () => {})
        .on('close', () => to.destroy())
        .pipe(to);
    sockets.push(client);
  };
  const server = (tls ? createTlsServer(tls, forward) : createServer(forward)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    server.close();
    cut();
  });
  return { amqpUrl: `${tls ? 'amqps' : 'amqp'}://127.0.0.1:${server.address().port}`, sockets, cut };
}

const dialerFor = (amqpUrl, credentials) =>
  new Dialer({ amqpUrl, settings: { ...credentials, tls: {}, requestTimeoutMs: 20_000 } });

test('a tap is read over TLS with a private CA, and a cut connection loses nothing', async () => {
  const broker = await sharedRabbitMq();
  const workspace = await createWorkspace('tapline-certificates');
  onTestFinished(() => workspace.destroy());
  const { caFile, keyStore, password } = await createCertificates(workspace);
  const { amqpUrl, cut } = await relay(broker, { pfx: keyStore, passphrase: password });
  await expect(dialerFor(amqpUrl, broker.admin).open('/')).rejects.toThrow(/tls\.caFile/);

  const { declare, publish, source } = await productionOn(broker);
  await declare('orders', 'fanout', ['']);
  const brokers = [rabbitEntry({ ...broker, amqpUrl }, { tls: { caFile } })];
  const gateway = await gatewayForTest(await rabbitConfigFor(broker, { brokers }));
  const watch = await gateway.watch(await gateway.installTap('orders', source('orders')));
  await publish('orders', '', numbers(1, 300));
  cut();
  await publish('orders', '', numbers(301, 600));

  await expect.poll(() => [...new Set(watch.texts())]).toEqual(numbers(1, 600));
  const unflagged = watch.messages().filter(({ possibleDuplicate }) => !possibleDuplicate);
  expect(new Set(unflagged.map(({ body }) => body.text)).size).toBe(unflagged.length);
  expect(await watch.settledGaps()).toEqual([]);
  await gateway.stop();
});

test('refused credentials are sent once', async () => {
  const broker = await sharedRabbitMq();
  const { amqpUrl, sockets } = await relay(broker);
  const dialer = dialerFor(amqpUrl, { username: broker.admin.username, password: 'mistyped' });
  for (let tries = 0; tries < 3; tries++)
    await expect(dialer.open('/')).rejects.toMatchObject({
      code: 'BROKER_UNAUTHORIZED',
      message: expect.stringContaining('refused the credentials'),
    });
  expect(sockets).toHaveLength(1);
});

test('the broker shows the process and uptime by which a restart is told', async () => {
  const broker = await sharedRabbitMq();
  const settings = { ...broker.admin, tls: {}, requestTimeoutMs: 20_000, maxRequestsPerSecond: 100 };
  const node = new RabbitNode(rabbitEntry(broker).nodes[0], settings);
  onTestFinished(() => node.management.close());
  const { node: name } = await node.overview();
  await expect
    .poll(() => lifeOf(node.management, name))
    .toMatchObject({ process: expect.stringMatching(/ \d+$/), uptimeMs: expect.any(Number) });
});
