import { once } from 'node:events';
import { connect } from 'node:net';
import { Failure, messageOf } from '../model/failure.ts';
import type { BrokerSettings, NodeSettings } from '../model/settings.ts';
import { pause } from '../model/waiting.ts';
import type { CallMeter, Meters } from './meters.ts';

const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443, 'amqp:': 5672, 'amqps:': 5671 };

/** A client for each of a broker's nodes, and the way to find one. */
export function connectNodes<Node extends { name: string }>(
  broker: BrokerSettings,
  meters: Meters | undefined,
  connectTo: (node: NodeSettings, meter: CallMeter | undefined) => Node,
): { nodes: Node[]; named(name: string): Node } {
  const nodes = broker.nodes.map((node) => connectTo(node, meters?.brokerCalls(broker.name, node.name)));
  function named(name: string): Node {
    const node = nodes.find((each) => each.name === name);
    if (!node) throw new Failure('NOT_FOUND', `Broker ${broker.name} has no node ${JSON.stringify(name)}.`);
    return node;
  }
  return { nodes, named };
}

export function addressOf({ hostname, port, protocol }: URL): { host: string; port: number } {
  return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port) || Number(DEFAULT_PORTS[protocol]) };
}

/** The server's own reason, out of OpenSSL's long message. */
export function alertIn(message: string): string | undefined {
  return / alert ([a-z ]+):/.exec(message)?.[1];
}

export function explainConnectionError(error: unknown): string {
  const message = messageOf(error);
  const alert = alertIn(message);
  if (alert) return `it sent the TLS alert "${alert}"`;
  return /certificate/i.test(message) ? `${message} (for a private CA, set the broker's \`tls.caFile\`)` : message;
}

/** Why nothing accepts a connection at the address, or null. It sends nothing. */
export async function whyPortIsClosed(url: string, timeoutMs: number): Promise<string | null> {
  const socket = connect(addressOf(new URL(url)));
  const late = AbortSignal.timeout(timeoutMs);
  try {
    await once(socket, 'connect', { signal: late });
    return null;
  } catch (error) {
    return late.aborted ? `no answer within ${timeoutMs} ms` : explainConnectionError(error);
  } finally {
    socket.destroy();
  }
}

/** Spaces one node's requests evenly. */
export class Pacer {
  readonly #spacingMs: number;
  /** When the requests so far would have been sent, had they been evenly spaced. */
  #paidUntil = 0;

  constructor(maxRequestsPerSecond: number) {
    this.#spacingMs = 1000 / maxRequestsPerSecond;
  }

  /** Always waits past the present tick, so that its reads can still join a bulk request. */
  async wait(): Promise<void> {
    const now = performance.now();
    const waitMs = this.#paidUntil - now;
    this.#paidUntil = Math.max(this.#paidUntil, now) + this.#spacingMs;
    await (waitMs > 0 ? pause(waitMs) : new Promise(setImmediate));
  }
}
