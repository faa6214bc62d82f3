import { Failure } from '../../../model/failure.ts';
import type { ClientItems, ClientKind, ClientsFacet } from '../../../port/clients.ts';
import type { Management } from '../management.ts';
import type { RabbitNode } from '../node.ts';

// All three come from the broker's statistics, which are some seconds behind, and lack fields for a new client.

interface ConnectionRow {
  name: string;
  vhost?: string;
  protocol?: string;
  peer_host?: string;
  peer_port?: number;
  user?: string;
  connected_at?: number;
  client_properties?: { connection_name?: unknown; client_id?: unknown };
}

interface ConsumerRow {
  consumer_tag: string;
  prefetch_count?: number;
  queue: { name: string; vhost: string };
  channel_details?: { name?: string; connection_name?: string };
}

interface ChannelRow {
  name: string;
  vhost: string;
  connection_details?: { name?: string };
  message_stats?: { publish?: number };
}

async function rowsOf<Row>(management: Management, path: string): Promise<Row[]> {
  const rows = await management.get<Row[]>([path]);
  if (Array.isArray(rows)) return rows;
  throw management.notManagement();
}

/** Any other user is shown only its own connections, which would pass for all. */
async function requireMonitoring(management: Management): Promise<void> {
  const tags = await management.tags();
  if (tags.includes('monitoring') || tags.includes('administrator')) return;
  throw new Failure(
    'BROKER_UNAUTHORIZED',
    "To see other users' clients, give Tapline's broker user the tag `monitoring`.",
  );
}

const LISTS: { [Kind in ClientKind]: (management: Management) => Promise<ClientItems[Kind][]> } = {
  connections: async (management) =>
    (await rowsOf<ConnectionRow>(management, 'connections')).map((row) => {
      const clientId = row.client_properties?.connection_name ?? row.client_properties?.client_id;
      return {
        ...{ key: row.name, name: row.name, vhost: row.vhost ?? null, counters: {} },
        protocol: row.protocol ?? null,
        remoteAddress: row.peer_host && row.peer_port ? `${row.peer_host}:${row.peer_port}` : null,
        user: row.user ?? null,
        clientId: typeof clientId === 'string' ? clientId : null,
        connectedAt: row.connected_at ?? null,
      };
    }),
  consumers: async (management) =>
    (await rowsOf<ConsumerRow>(management, 'consumers')).map(({ consumer_tag: tag, queue, ...row }) => ({
      key: JSON.stringify([tag, row.channel_details?.name, queue.vhost, queue.name]),
      ...{ name: String(tag), vhost: queue.vhost, queue: queue.name, counters: {} },
      ...{ placeName: queue.name, filter: null, browseOnly: false, createdAt: null, lastAcknowledgedAt: null },
      connectionKey: row.channel_details?.connection_name ?? null,
      prefetch: row.prefetch_count ?? null,
    })),
  producers: async (management) =>
    (await rowsOf<ChannelRow>(management, 'channels')).flatMap(({ name, vhost, connection_details, message_stats }) =>
      message_stats?.publish
        ? {
            ...{ key: name, name, vhost, address: null, queue: null, createdAt: null },
            connectionKey: connection_details?.name ?? null,
            counters: { messagesSent: BigInt(message_stats.publish) },
          }
        : [],
    ),
};

export function rabbitClients(named: (node: string) => RabbitNode): ClientsFacet {
  return {
    async list(node, kind) {
      const { management } = named(node);
      const [rows] = await Promise.all([LISTS[kind](management), requireMonitoring(management)]);
      return rows;
    },
  };
}
