import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';
import { freePort } from '../../../src/sandbox/server.ts';

interface Link {
  sockets: [client: Socket, server: Socket];
  /** What came during a silence, in order. Null while the link carries. */
  held: (() => void)[] | null;
  /** Carries nothing ever again; with `tellsServer`, but for the client's hanging up. */
  lost?: { tellsServer: boolean };
}

/** The network between the gateways and one of the run's own servers, on loopback. */
export async function wireTo(serverUrl: string) {
  const url = new URL(serverUrl);
  const port = Number(url.port);
  const links = new Set<Link>();
  let isSilent = false;
  let impostor: string | null = null;
  let lastWord: string | null = null;

  function carry(link: Link, from: Socket, to: Socket) {
    const pass = (deliver: () => void) => (link.lost ? undefined : link.held ? link.held.push(deliver) : deliver());
    const isClient = from === link.sockets[0];
    from.on('error', () => undefined);
    from.on('data', (bytes) => (impostor && isClient ? from.end(impostor) : pass(() => to.write(bytes))));
    from.on('data', (bytes) => {
      if (!lastWord || !bytes.includes(lastWord)) return;
      lastWord = null;
      link.lost = { tellsServer: false };
    });
    from.on('close', () => {
      if (link.lost?.tellsServer && isClient) to.destroy();
      pass(() => to.destroySoon());
      if (to.destroyed) links.delete(link);
    });
  }

  const listener = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: '127.0.0.1', port, noDelay: true });
    const link: Link = { sockets: [client, server], held: isSilent ? [] : null };
    links.add(link);
    carry(link, client, server);
    carry(link, server, client);
  });
  url.port = `${await freePort()}`;
  await once(listener.listen(Number(url.port), '127.0.0.1'), 'listening');

  function cut() {
    for (const { sockets } of links) for (const socket of sockets) socket.destroy();
  }
  onTestFinished(() => {
    listener.close();
    cut();
  });

  return {
    url: url.href,
    cut,

    /** Nothing passes, on old connections or new, and neither end is told. */
    silence() {
      isSilent = true;
      for (const link of links) link.held ??= [];
    },

    /** The open connections are silent for good, as when a firewall forgets them. New ones work. */
    lose(tellsServer: boolean) {
      for (const link of links) link.lost ??= { tellsServer };
    },

    /** The next connection to carry this text is silent for good after it. */
    loseAt(text: string) {
      lastWord = text;
    },

    /** Each request gets these bytes, and never reaches the server. */
    answer(reply: string) {
      impostor = reply;
    },

    /** What a silence held back arrives late. */
    mend() {
      isSilent = false;
      impostor = null;
      for (const link of links) {
        for (const deliver of link.held ?? []) deliver();
        link.held = null;
      }
    },
  };
}

export type Wire = Awaited<ReturnType<typeof wireTo>>;
