import { LosslessNumber, stringify } from 'lossless-json';
import type {
  BindingItem,
  ExchangeItem,
  InVhost,
  PermissionItem,
  PolicyItem,
  RabbitQueueItem,
  ShovelEnd,
  ShovelItem,
  Table,
  TopicPermissionItem,
  UpstreamItem,
  UserItem,
  VhostItem,
} from './model.ts';
import { shownUris } from './uris.ts';

// The management API's rows as items. Each field is picked by name, so that a hash or a password has no way through.

/** Its numbers are `LosslessNumber`s. */
export type Raw = Record<string, unknown>;

const textOf = (value: unknown): string | null =>
  value === undefined || value === null || value === '' ? null : String(value);

function integerOf(value: unknown): bigint | null {
  return value instanceof LosslessNumber && /^-?\d+$/.test(value.value) ? BigInt(value.value) : null;
}

/** 3.10 can spell an empty table `[]`. */
function rawOf(value: unknown): Raw {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Raw) : {};
}

function plain(value: unknown): unknown {
  if (value instanceof LosslessNumber) {
    const number = Number(value.value);
    return integerOf(value) === null || Number.isSafeInteger(number) ? number : value.value;
  }
  if (Array.isArray(value)) return value.map(plain);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, plain(each)]));
}

function tableOf(value: unknown): Table {
  const raw = rawOf(value);
  return { value: plain(raw) as Raw, text: stringify(raw) as string };
}

function tagsOf(tags: unknown): string[] {
  return (Array.isArray(tags) ? tags.map(String) : String(tags ?? '').split(',')).filter(Boolean);
}

/** JSON holds no bare NUL, so no two identities share a key. */
export function identity(name: unknown, vhost: unknown, ...rest: unknown[]): InVhost {
  return {
    name: String(name),
    vhost: String(vhost),
    key: `${name}\0${JSON.stringify([vhost, ...rest])}`,
    counters: {},
  };
}

export function vhostOf(row: Raw): VhostItem {
  const defaultQueueType = textOf(row.default_queue_type);
  return {
    ...identity(row.name, row.name),
    description: textOf(row.description),
    tags: tagsOf(row.tags),
    // Erlang's `undefined` arrives as a word.
    defaultQueueType: defaultQueueType === 'undefined' ? null : defaultQueueType,
    tracing: row.tracing === true,
  };
}

export function exchangeOf(row: Raw): ExchangeItem {
  return {
    ...identity(row.name, row.vhost),
    type: String(row.type),
    durable: row.durable === true,
    autoDelete: row.auto_delete === true,
    internal: row.internal === true,
    arguments: tableOf(row.arguments),
    policy: textOf(row.policy),
  };
}

/** A stream gives no totals of its own. */
export function queueOf(row: Raw, statistics: Raw = {}): RabbitQueueItem {
  const counts = {
    messageCount: integerOf(row.messages ?? statistics.messages),
    readyCount: integerOf(row.messages_ready ?? statistics.messages_ready),
    deliveringCount: integerOf(row.messages_unacknowledged ?? statistics.messages_unacknowledged),
    consumerCount: integerOf(statistics.consumers),
  };
  return {
    ...identity(row.name, row.vhost),
    counters: Object.fromEntries(Object.entries(counts).filter(([, count]) => count !== null)),
    type: textOf(row.type),
    state: textOf(row.state),
    durable: row.durable === true,
    autoDelete: row.auto_delete === true,
    exclusive: row.exclusive === true,
    arguments: tableOf(row.arguments),
    policy: textOf(row.policy),
    operatorPolicy: textOf(statistics.operator_policy),
    effectivePolicy: statistics.effective_policy_definition ? tableOf(statistics.effective_policy_definition) : null,
  };
}

/** Two bindings can differ in no more than the width of an integer, which JSON does not show; they are numbered. */
export function bindingsOf(rows: readonly Raw[]): BindingItem[] {
  const seen = new Map<string, number>();
  return rows.map((row) => {
    const own = {
      destination: String(row.destination),
      destinationType: row.destination_type === 'exchange' ? 'EXCHANGE' : 'QUEUE',
      routingKey: String(row.routing_key),
      arguments: tableOf(row.arguments),
    } as const;
    const parts = [own.destination, own.destinationType, own.routingKey, own.arguments.text];
    const { key } = identity(row.source, row.vhost, ...parts);
    const twins = seen.get(key) ?? 0;
    seen.set(key, twins + 1);
    return { ...identity(row.source, row.vhost, ...parts, twins), ...own };
  });
}

export function policyOf(row: Raw, isOperator: boolean): PolicyItem {
  return {
    ...identity(row.name, row.vhost, isOperator),
    isOperator,
    pattern: String(row.pattern),
    applyTo: String(row['apply-to']),
    priority: integerOf(row.priority) ?? 0n,
    definition: tableOf(row.definition),
  };
}

function endOf(value: Raw, side: 'src' | 'dest'): ShovelEnd {
  return {
    protocol: textOf(value[`${side}-protocol`]) ?? 'amqp091',
    uris: shownUris(value[`${side}-uri`]),
    queue: textOf(value[`${side}-queue`]),
    exchange: textOf(value[`${side}-exchange`]),
    routingKey: textOf(value[`${side}-exchange-key`]),
    address: textOf(value[`${side}-address`]),
  };
}

export function shovelOf(row: Raw, status: Raw = {}): ShovelItem {
  const value = rawOf(row.value);
  return {
    ...identity(row.name, row.vhost),
    source: endOf(value, 'src'),
    destination: endOf(value, 'dest'),
    ackMode: textOf(value['ack-mode']),
    deleteAfter: textOf(value['src-delete-after'] ?? value['delete-after']),
    state: textOf(status.state),
  };
}

export function upstreamOf(row: Raw): UpstreamItem {
  const value = rawOf(row.value);
  return {
    ...identity(row.name, row.vhost),
    uris: shownUris(value.uri),
    exchange: textOf(value.exchange),
    queue: textOf(value.queue),
    ackMode: textOf(value['ack-mode']),
    maxHops: integerOf(value['max-hops']),
    prefetchCount: integerOf(value['prefetch-count']),
    expiresMs: integerOf(value.expires),
    messageTtlMs: integerOf(value['message-ttl']),
  };
}

export function userOf(row: Raw): UserItem {
  const name = String(row.name);
  return { name, key: name, counters: {}, tags: tagsOf(row.tags), limits: tableOf(row.limits) };
}

export function permissionOf({ user, vhost, configure, write, read }: Raw): PermissionItem {
  return { ...identity(user, vhost), configure: String(configure), write: String(write), read: String(read) };
}

export function topicPermissionOf({ user, vhost, exchange, write, read }: Raw): TopicPermissionItem {
  return { ...identity(user, vhost, exchange), exchange: String(exchange), write: String(write), read: String(read) };
}
