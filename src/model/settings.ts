import type { BackupSettings } from './backup.ts';
import type { Principal } from './principal.ts';

/** A vendor may add keys that override the broker's. */
export interface NodeSettings {
  name: string;
  /** An http: or https: URL without credentials. */
  management: string;
  /** An amqp: or amqps: URL without credentials. */
  amqp: string;
}

/** The queues that have metrics. In each pattern, `*` stands for any text. */
export interface QueueMetricsSettings {
  queues: string[];
  deadLetterQueues: string[];
  vhosts?: string[] | undefined;
  maxQueues: number;
}

/** A vendor adds its own keys. */
export interface BrokerSettings {
  name: string;
  kind: string;
  /** Each is empty where the vendor's other login spares it. */
  username: string;
  password: string;
  /** As PEM, under the names of Node's TLS options. */
  tls: {
    /** What signs the nodes' HTTPS and AMQPS certificates, in place of the system's CAs. */
    ca?: string | undefined;
    /** The client certificate, and its key, decrypted. */
    cert?: string;
    key?: string;
  };
  requestTimeoutMs: number;
  /** For each node. */
  maxRequestsPerSecond: number;
  metrics?: QueueMetricsSettings | undefined;
  backups: BackupSettings;
  nodes: NodeSettings[];
}

export type GrantSettings = Pick<Principal, 'role' | 'narrowing' | 'views'>;

export interface TokenSettings extends GrantSettings, Pick<Principal, 'claims'> {
  name: string;
  /** The token's SHA-256, whether the file gave it plain or hashed. */
  sha256: Buffer;
}

/** The grant for tokens whose claim is, or lists, the value. */
export interface ClaimGrantSettings extends GrantSettings {
  claim: string;
  value: string;
}

export interface IssuerSettings {
  /** As tokens spell it in `iss`. */
  issuer: string;
  audience: string;
  /** Null to take it from the issuer's discovery document. */
  jwksUrl: string | null;
  grants: ClaimGrantSettings[];
  /** The public client by which the dashboard signs people in. */
  dashboard?: {
    clientId: string;
    label: string;
    scope: string;
    parameters?: Record<string, string>;
    origins: string[];
  };
}

export type StoreSettings = ({ url: string } | { directory: string }) & {
  /** What a new store takes in place of a random id. */
  installationId?: string;
};

export interface AuthSettings {
  tokens: TokenSettings[];
  oidc: IssuerSettings[];
}

export interface TextFile {
  path: string;
  text: string;
}

export interface ViewSettings {
  name: string;
  tap: string;
  schema: TextFile;
  type?: string | undefined;
  typePrefix?: string | undefined;
  key?: string | undefined;
  where?: string | undefined;
  trustedDocuments?: TextFile | undefined;
}

export interface ViewsSettings {
  list: ViewSettings[];
  /** For each view of a file, the file and line of each of its keys. */
  lines: Record<string, string>[];
}

export interface ListenSettings {
  host: string;
  /** 0 takes any free port. */
  port: number;
  /** Lower-case names without a port, accepted in a Host header beside the gateway's own. `*` accepts any. */
  allowedHosts: string[];
  /** Origins of other sites whose pages may call the gateway. */
  allowedOrigins: string[];
  /** False without `auth`, where reaching loopback is all that makes a caller the admin. */
  allowsProxies: boolean;
}

export interface LimitSettings {
  /** For an HTTP body and a WebSocket frame alike. */
  maxRequestBytes: number;
  /** For a query's or mutation's result, and each of a stream's. */
  maxResponseBytes: number;
  maxDepth: number;
  maxAliases: number;
  maxTokens: number;
  maxCost: number;
  maxOperationsPerSocket: number;
  maxSubscriptionsPerPrincipal: number;
  /** For each principal. */
  maxRequestsPerMinute: number;
  /** For each client address. */
  maxFailedLoginsPerMinute: number;
  /** How long a client may leave what was sent to it unread. */
  maxStallMs: number;
}
