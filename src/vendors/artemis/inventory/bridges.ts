import { read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import type { BridgeItem } from './model.ts';
import { readPattern } from './patterns.ts';

interface BridgeRow {
  Name: string;
  QueueName: string;
  ForwardingAddress: string | null;
  FilterString: string | null;
  TransformerClassName: string | null;
  TransformerProperties: Record<string, string> | null;
  StaticConnectors: string[] | null;
  DiscoveryGroupName: string | null;
  RetryInterval: number | bigint;
  RetryIntervalMultiplier: number;
  MaxRetryInterval: number | bigint;
  ReconnectAttempts: number;
  UseDuplicateDetection: boolean;
  HA: boolean;
  Started: boolean;
  /** Absent on 2.40. */
  Connected?: boolean;
  MessagesAcknowledged: number | bigint;
  MessagesPendingAcknowledgement: number | bigint;
}

// None of them holds the bridge's user or password, or a connector's URL.
const ATTRIBUTES: (keyof BridgeRow)[] = [
  'Name',
  'QueueName',
  'ForwardingAddress',
  'FilterString',
  'TransformerClassName',
  'TransformerProperties',
  'StaticConnectors',
  'DiscoveryGroupName',
  'RetryInterval',
  'RetryIntervalMultiplier',
  'MaxRetryInterval',
  'ReconnectAttempts',
  'UseDuplicateDetection',
  'HA',
  'Started',
  'Connected',
  'MessagesAcknowledged',
  'MessagesPendingAcknowledgement',
];

function bridgeFrom(row: BridgeRow): BridgeItem {
  const className = row.TransformerClassName;
  return {
    name: row.Name,
    queue: row.QueueName,
    forwardingAddress: row.ForwardingAddress || null,
    filter: row.FilterString || null,
    transformer: className ? { className, properties: { ...row.TransformerProperties } } : null,
    staticConnectors: row.StaticConnectors ?? [],
    discoveryGroup: row.DiscoveryGroupName || null,
    retryIntervalMs: Number(row.RetryInterval),
    retryIntervalMultiplier: row.RetryIntervalMultiplier,
    maxRetryIntervalMs: Number(row.MaxRetryInterval),
    reconnectAttempts: row.ReconnectAttempts,
    duplicateDetection: row.UseDuplicateDetection,
    highAvailability: row.HA,
    started: row.Started,
    connected: row.Connected ?? null,
    counters: {
      messagesAcknowledged: BigInt(row.MessagesAcknowledged),
      // Despite its name, an acknowledgement does not lower it.
      messagesSent: BigInt(row.MessagesPendingAcknowledgement),
    },
  };
}

export async function listBridges(node: ArtemisNode): Promise<BridgeItem[]> {
  const rows = await readPattern<BridgeRow>(node, {
    what: 'bridges',
    rows: ({ allBridges }) => read(allBridges, ATTRIBUTES),
    key: 'Name',
    names: 'BridgeNames',
  });
  return rows.map(bridgeFrom);
}
