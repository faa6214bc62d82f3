import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

type Side = 'client' | 'gateway';

/** A bad network in front of a test's gateway, on loopback, until the test ends. */
export async function proxyTo(gatewayUrl: string) {
  let port = Number(new URL(gatewayUrl).port);
  const sockets = new Set<Socket>();
  const links = new Set<Record<Side, Socket> & { isAbandoned?: boolean }>();

  const server = createServer({ noDelay: true }, (client) => {
    const link = { client, gateway: connect({ host: '127.0.0.1', port, noDelay: true }), isAbandoned: false };
    links.add(link);
    for (const [from, to] of [
      [link.client, link.gateway],
      [link.gateway, link.client],
    ]) {
      sockets.add(from);
      from.on('error', () => undefined).pipe(to);
      from.once('close', () => {
        sockets.delete(from);
        links.delete(link);
        if (!link.isAbandoned) to.destroy();
      });
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });

  return {
    url: `http://127.0.0.1:${server.address().port}/graphql`,

    /** For a gateway that came back on another port. */
    retarget(url: string) {
      port = Number(new URL(url).port);
    },

    /** From now on, what this side sends on the open connections is lost. Resolves once something has been. */
    async swallow(side: Side) {
      await Promise.any([...links].map((link) => once(link[side].unpipe().resume(), 'data')));
    },

    /** Resets the open connections. With `unnoticed`, the gateway's ends stay open. */
    cut({ unnoticed = false } = {}) {
      for (const link of links) {
        link.isAbandoned = unnoticed;
        link.client.resetAndDestroy();
      }
    },
  };
}
