import { type Drift, noun, type Resource, type ResourceState } from '../model/resource.ts';
import type { Health } from '../port/health.ts';
import type { GatewayClient } from './client.ts';
import { CommandError, quoted } from './terminal.ts';

export interface OwnedRow {
  id: string;
  brokerName: string;
  kind: Resource['kind'];
  name: string;
  generation: number;
  adoptedAt: string | null;
  driftNotice: string;
  status: { state: ResourceState; detail: string | null; drift: Drift[] };
}

export interface BrokerRow {
  name: string;
  health: Health;
  warnings: string[];
}

const OWNED = `query Owned($broker: String, $after: String) {
  page: ownedResources(broker: $broker, first: 100, after: $after) {
    nodes {
      id brokerName kind name generation adoptedAt driftNotice
      status { state detail drift { node kind name field expected actual } }
    }
    pageInfo { hasNextPage endCursor }
  }
}`;

const BROKER = 'fragment Row on Broker { name health { state detail } warnings }';

/** On one broker, or on all. */
export function ownedResources(gateway: GatewayClient, broker: string | undefined): Promise<OwnedRow[]> {
  return gateway.all(OWNED, { broker });
}

/** One broker, or all. Empty if none has the name. */
export async function brokersNamed(gateway: GatewayClient, name: string | undefined): Promise<BrokerRow[]> {
  const query =
    name === undefined
      ? '{ found: brokers { ...Row } }'
      : 'query ($name: String!) { found: broker(name: $name) { ...Row } }';
  const { found } = await gateway.request<{ found: BrokerRow[] | BrokerRow | null }>(`${query} ${BROKER}`, { name });
  return [found ?? []].flat();
}

export async function unknownBroker(gateway: GatewayClient, name: string): Promise<CommandError> {
  const { brokers } = await gateway.request<{ brokers: { name: string }[] }>('{ brokers { name } }');
  const known = brokers.map((broker) => quoted(broker.name)).join(', ') || 'none';
  return new CommandError(`No broker is named ${quoted(name)}. The gateway has: ${known}.`);
}

/** `address setting "orders.#"` */
export function label({ kind, name }: { kind: Parameters<typeof noun>[0]; name: string }): string {
  return `${noun(kind)} ${quoted(name)}`;
}
