import type { Disk } from './disk.ts';

export interface Connection {
  /** Gives each row as an array or as an object. Both drivers give 64-bit integers and times as text. */
  query(text: string, parameters?: unknown[], rowMode?: RowMode): Promise<unknown[]>;
}

export type RowMode = 'array' | 'object';

export interface TransactionConnection extends Connection {
  /** Runs a `COPY … FROM` in binary format. `target` is the table and its column list. */
  copy(target: string, data: Buffer): Promise<void>;
}

export interface Transactional {
  transaction<Result>(work: (connection: TransactionConnection) => Promise<Result>): Promise<Result>;
}

/** Connections of their own for heartbeats and notices, so that neither waits behind a busy pool. */
export interface HeartbeatPool extends Connection {
  /** Resolves once it listens, and listens again after any interruption. */
  listen(channel: string, listener: (payload: string) => void): Promise<void>;
  close(): Promise<void>;
}

/** What only an engine that several gateways can use has. */
export interface Sharing {
  /** The `application_name` of this driver's connections, and of no other's. */
  session: string;
  /** Behind a pooler no session is ours for longer than a transaction, so none can listen. */
  isPooled: boolean;
  /** From a write that was refused for that reason, until a server takes writes. */
  isReadOnly(): boolean;
  openHeartbeatPool(silenceMs: number): HeartbeatPool;
}

/** What differs between the engines. Whatever fails below this line leaves it as a `StoreError`. */
export interface Driver extends Connection, Transactional {
  /** The store, as messages name it. Holds no password. */
  description: string;
  /** For migrations, which may take far longer than a query is allowed to. */
  maintenance: Transactional;
  sharing?: Sharing;
  /** Only the embedded engine can see its own. */
  disk?: Pick<Disk, 'space'>;
  /** Makes the space of deleted rows reusable and, where the engine does not by itself, recycles its write-ahead log. */
  reclaim(): Promise<void>;
  /** Gives a table's unused space back to the disk. Nobody can use the table meanwhile. */
  rewrite(table: string): Promise<void>;
  /** As `reclaim`, for one table. Its empty end goes back to the disk. */
  vacuum(table: string): Promise<void>;
  close(): Promise<void>;
}

/** date, timestamp, timestamptz and interval: Drizzle's columns parse these themselves. */
export const TIME_TYPES = [1082, 1114, 1184, 1186];
