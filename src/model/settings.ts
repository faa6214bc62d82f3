import type { Role } from './principal.ts';

export interface NodeSettings {
  name: string;
  /** An http: or https: URL without credentials. */
  management: string;
  /** An amqp: or amqps: URL without credentials. */
  amqp: string;
}

export interface BrokerSettings {
  name: string;
  kind: 'artemis';
  username: string;
  password: string;
  /** The only broker role that may read tap queues. */
  tapRole: string;
  /** The Origin header that Jolokia's access policy expects. */
  origin: string;
  /** PEM certificates that sign the nodes' HTTPS and AMQPS certificates, in place of the system's. */
  tls: { ca?: string | undefined };
  requestTimeoutMs: number;
  /** For each node. */
  maxRequestsPerSecond: number;
  nodes: NodeSettings[];
}

export interface TokenSettings {
  name: string;
  /** The token's SHA-256, whether the file gave it plain or hashed. */
  sha256: Buffer;
  role: Role;
}

export type StoreSettings = { url: string } | { directory: string };
