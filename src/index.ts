// All that the package exports. Its declarations are made from this file alone, so they name no other.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { createLogger } from './cli/logging.ts';
import { loadConfig, parseConfig } from './config/load.ts';
import { startBehind } from './gateway.ts';
import { createRoutes } from './server/routes.ts';

type Role = 'viewer' | 'reader' | 'operator' | 'admin';
/** Such as `10s`. */
type Duration = string;

interface Grant {
  role?: Role;
  views?: string[];
  brokers?: string[];
  addresses?: string[];
  vhosts?: string[];
}

/** The keys of the configuration file. Paths are relative to the working directory, and nothing is substituted. */
export interface GatewayConfig {
  brokers: {
    name: string;
    kind: string;
    username?: string;
    password?: string;
    nodes: { name: string; management: string; amqp: string; [more: string]: unknown }[];
    [more: string]: unknown;
  }[];
  views?: {
    name: string;
    tap: string;
    schema: string;
    type?: string;
    where?: string;
    key?: string;
    typePrefix?: string;
    trustedDocuments?: string;
  }[];
  auth?: {
    tokens?: (Grant & { name: string; token?: string; sha256?: string; claims?: Record<string, unknown> })[];
    oidc?: {
      issuer: string;
      audience: string;
      jwksUrl?: string;
      claim?: string;
      grants: (Grant & { claim?: string; value: string })[];
      dashboard?: {
        clientId: string;
        label?: string;
        scope?: string;
        parameters?: Record<string, string>;
        origins?: string[];
      };
    }[];
  };
  listen?: { allowedHosts?: string[]; allowedOrigins?: string[] };
  store?: { url?: string; directory?: string; installationId?: string };
  secretKey?: string;
  reconcileInterval?: Duration;
  leaseTime?: Duration;
  audit?: { retention?: Duration };
  capture?: { maxBodyBytes?: number | string };
  limits?: Record<string, number | string>;
  log?: { level?: 'debug' | 'info' | 'warn' | 'error' | 'silent' };
}

export interface Gateway {
  /** Answers the gateway's paths over HTTP and SSE. Nothing may have read the request's body. */
  handler(request: IncomingMessage, response: ServerResponse): void;
  /** For the server's `upgrade` event, which opens WebSockets. */
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
  /** Applies other `auth` and `views`, or rejects and changes nothing. */
  reload(config: GatewayConfig | string): Promise<void>;
  /** Ends streams and capture, and closes the store. */
  stop(): Promise<void>;
}

const read = async (config: GatewayConfig | string) =>
  typeof config === 'string' ? loadConfig(config, process.env) : parseConfig(config);

/** Starts a gateway that listens nowhere, for a server of your own. A string is the path of a configuration file. */
export async function createGateway(config: GatewayConfig | string): Promise<Gateway> {
  const checked = await read(config);
  const gateway = await startBehind(createRoutes, checked, createLogger(checked.log.level));
  return { ...gateway, reload: async (next) => gateway.reload(await read(next)) };
}
