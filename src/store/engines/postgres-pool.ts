import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import postgres, { type Sql } from 'postgres';
import type { Logger } from '../../model/logger.ts';
import { TIME_TYPES } from './driver.ts';

export interface PoolLimits {
  connections: number;
  connectMs: number;
  /** A connection that carries nothing for this long is given up, by us and by the server. */
  silenceMs: number;
}

type Settings = Record<string, string | number>;

/** Drizzle hands over JSON and times as text. The defaults would encode the JSON again, into a JSON string. */
const TYPES = {
  json: {
    to: 3802,
    from: [114, 3802],
    serialize: (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value)),
    parse: (text: string): unknown => JSON.parse(text),
  },
  time: {
    to: 1184,
    from: TIME_TYPES,
    serialize: (value: unknown): string => (value instanceof Date ? value.toISOString() : String(value)),
    parse: (text: string): string => text,
  },
};

/** What Tapline relies on, whatever the server's defaults and the URL say. */
const REQUIRED = {
  synchronous_commit: 'on',
  default_transaction_isolation: 'read committed',
  DateStyle: 'ISO',
  TimeZone: 'UTC',
  bytea_output: 'hex',
};

function preferred({ silenceMs }: PoolLimits): Settings {
  return {
    // A plan kept from when a table was empty would scan all of it once it is full.
    plan_cache_mode: 'force_custom_plan',
    // Every statement is short, but one that the planner overrates would be compiled, for up to a second.
    jit: 'off',
    // These free the locks of a gateway that vanished in mid-transaction.
    statement_timeout: silenceMs,
    idle_in_transaction_session_timeout: silenceMs,
  };
}

/** Neither timeout fires while the server waits for the rest of a COPY message; then only TCP notices. */
const KEEPALIVES = { tcp_keepalives_idle: 15, tcp_keepalives_interval: 5, tcp_keepalives_count: 3 };

export function settingsOf(limits: PoolLimits, session: string): Settings {
  return { ...preferred(limits), ...REQUIRED, application_name: session };
}

/** Without a `session`, its connections start with no setting of ours, as a pooler needs them. */
export function createPool(
  url: string,
  limits: PoolLimits,
  logger: Logger,
  session: string | null,
  onSocket: (socket: Socket) => void,
): Sql {
  const silenceSeconds = limits.silenceMs / 1000;
  const pool = postgres(url, {
    // The driver's `read-write` accepts a standby.
    target_session_attrs: 'primary',
    max: limits.connections,
    // No query waits behind a blocked one, and new ones do not keep a silent socket looking busy.
    max_pipeline: 1,
    connect_timeout: limits.connectMs / 1000,
    queue_timeout: silenceSeconds,
    idle_timeout: silenceSeconds * 0.8,
    backoff: (failures) => Math.min(failures / 10, 1),
    fetch_types: false,
    types: TYPES,
    socket: ({ path }, host, port) => openSocket(path ? { path } : { host, port }, limits, onSocket),
    onnotice: ({ severity, message }) =>
      (severity === 'WARNING' ? logger.warn : logger.debug).call(logger, { notice: message }, 'PostgreSQL notice'),
    connection: session ? { ...preferred(limits), ...KEEPALIVES } : {},
  }) as unknown as Sql;
  // The driver lets the URL's parameters win, in any case of their letters.
  const { connection } = pool.options;
  const ours = Object.keys({ ...REQUIRED, application_name: null }).map((name) => name.toLowerCase());
  for (const name of Object.keys(connection)) if (ours.includes(name.toLowerCase())) delete connection[name];
  Object.assign(connection, session && REQUIRED, { application_name: session ?? 'tapline' });
  if (!session) Object.assign(pool.options, { target_session_attrs: null, prepare: false });
  return pool;
}

/** The driver's `query_timeout` does not cover COPY; a timeout on the socket covers everything. */
async function openSocket(
  target: { path: string } | { host: string; port: number },
  limits: PoolLimits,
  onSocket: (socket: Socket) => void,
): Promise<postgres.SocketLike> {
  const socket = connect({ ...target, noDelay: true, timeout: limits.connectMs });
  onSocket(socket);
  socket.on('timeout', () => {
    const silence = new Error(`no answer for ${(socket.timeout ?? 0) / 1000} s`);
    socket.destroy(Object.assign(silence, { code: 'ETIMEDOUT' }));
  });
  await once(socket, 'connect');
  return socket.setTimeout(limits.silenceMs) as postgres.SocketLike;
}
