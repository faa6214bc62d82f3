import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { messageOf, StartupError } from '../model/failure.ts';
import type { ListenSettings } from '../model/settings.ts';

const REMEDIES: Record<string, string> = {
  EADDRINUSE: 'the port is in use. Stop the program that holds it, or choose another port (listen.port).',
  EACCES: 'this user may not open the port. Choose one above 1023 (listen.port).',
  EADDRNOTAVAIL: 'this machine has no such address. Check listen.host.',
  ENOTFOUND: 'the name does not resolve. Check listen.host.',
};

/** A client on this machine reaches a wildcard address through loopback. */
const REACHED_AT: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

export interface Listener {
  origin: string;
  /** Cuts every connection, upgraded ones included. */
  cutConnections(): void;
}

export async function listenOn(server: Server, { host, port }: ListenSettings): Promise<Listener> {
  const connections = new Set<Socket>();
  server.on('connection', (socket) => {
    connections.add(socket);
    socket.once('close', () => connections.delete(socket));
  });
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const reason = REMEDIES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    throw new StartupError(`Cannot listen on ${authority(host, port)}: ${reason}`, { cause: error });
  }
  return {
    origin: `http://${authority(REACHED_AT[host] ?? host, (server.address() as AddressInfo).port)}`,
    cutConnections() {
      for (const socket of connections) socket.destroy();
    },
  };
}

function authority(host: string, port: number): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}
