import type { Narrowing, Role } from './principal.ts';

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

export interface RabbitMqSettings extends Omit<BrokerSettings, 'kind' | 'tapRole' | 'origin'> {
  kind: 'rabbitmq';
}

export interface TokenSettings {
  name: string;
  /** The token's SHA-256, whether the file gave it plain or hashed. */
  sha256: Buffer;
  role: Role;
  /** Present when the grant covers only some brokers, addresses or vhosts. */
  narrowing?: Narrowing;
}

export type StoreSettings = { url: string } | { directory: string };

export interface AuthSettings {
  tokens: TokenSettings[];
}

export interface ListenSettings {
  host: string;
  /** 0 takes any free port. */
  port: number;
  /** Lower-case names without a port, accepted in a Host header beside the gateway's own. `*` accepts any. */
  allowedHosts: string[];
  /** Origins of other sites whose pages may call the gateway. */
  allowedOrigins: string[];
}

export interface LimitSettings {
  /** For an HTTP body and a WebSocket frame alike. */
  maxRequestBytes: number;
  maxDepth: number;
  maxAliases: number;
  maxTokens: number;
  maxOperationsPerSocket: number;
}
