import type { BrokerKind, CallerRole, ChangeInput, ReleasableKind, ResourceKind } from '../generated/graphql.ts';
import { hrefOf } from '../routes.ts';
import { present } from '../ui/format.ts';
import type { Input } from './draft.ts';

export type InstallMutation = Exclude<Extract<keyof ChangeInput, `install${string}`>, 'installTap'>;

interface KindOf<Mutation extends InstallMutation, Field = keyof NonNullable<ChangeInput[Mutation]>> {
  vendor: BrokerKind;
  noun: string;
  mutation: Mutation;
  /** The fields that say which one it is, so that an edit cannot change them. */
  identity: Field[];
  fields: Field[];
  /** Those that are folded away unless one has a value. */
  more?: Field[];
  /** `OPERATOR` unless given. */
  role?: CallerRole;
  /** Artemis lists no settings, so there are none to adopt. */
  isUnlisted?: true;
}

export type Kind = { [Mutation in InstallMutation]: KindOf<Mutation> }[InstallMutation];

const BINDING = ['source', 'destination', 'routingKey', 'vhost', 'arguments'] as const;

/** Which fields each form has, and in what order. Their types and descriptions come from the schema. */
export const KINDS: Record<ReleasableKind, Kind> = {
  DIVERT: {
    vendor: 'ARTEMIS',
    noun: 'divert',
    mutation: 'installDivert',
    identity: ['name'],
    fields: ['address', 'forwardingAddress', 'filter', 'exclusive'],
    more: ['routingType', 'routingName', 'transformer'],
  },
  ADDRESS_SETTING: {
    vendor: 'ARTEMIS',
    noun: 'address setting',
    mutation: 'installAddressSetting',
    identity: ['match'],
    fields: ['values'],
    isUnlisted: true,
  },
  SECURITY_SETTING: {
    vendor: 'ARTEMIS',
    noun: 'security setting',
    mutation: 'installSecuritySetting',
    identity: ['match'],
    fields: ['grants'],
    role: 'ADMIN',
    isUnlisted: true,
  },
  ADDRESS: {
    vendor: 'ARTEMIS',
    noun: 'address',
    mutation: 'installAddress',
    identity: ['name'],
    fields: ['routingTypes'],
  },
  ARTEMIS_QUEUE: {
    vendor: 'ARTEMIS',
    noun: 'queue',
    mutation: 'installQueue',
    identity: ['name'],
    fields: ['address', 'routingType', 'filter'],
    more: ['durable', 'enabled', 'exclusive', 'purgeOnNoConsumers', 'maxConsumers', 'ringSize', 'lastValueKey'],
  },
  BRIDGE: {
    vendor: 'ARTEMIS',
    noun: 'bridge',
    mutation: 'installBridge',
    identity: ['name'],
    fields: ['queue', 'staticConnectors', 'forwardingAddress', 'filter', 'user', 'passwordEnv'],
    more: [
      'retryInterval',
      'maxRetryInterval',
      'retryIntervalMultiplier',
      'reconnectAttempts',
      'duplicateDetection',
      'highAvailability',
    ],
  },
  EXCHANGE: {
    vendor: 'RABBITMQ',
    noun: 'exchange',
    mutation: 'installExchange',
    identity: ['name', 'vhost'],
    fields: ['type', 'arguments'],
    more: ['durable', 'autoDelete', 'internal'],
  },
  RABBITMQ_QUEUE: {
    vendor: 'RABBITMQ',
    noun: 'queue',
    mutation: 'installQueue',
    identity: ['name', 'vhost'],
    fields: ['type', 'arguments'],
    more: ['durable', 'autoDelete'],
  },
  QUEUE_BINDING: {
    vendor: 'RABBITMQ',
    noun: 'binding',
    mutation: 'installBinding',
    identity: [...BINDING],
    fields: [],
  },
  EXCHANGE_BINDING: {
    vendor: 'RABBITMQ',
    noun: 'exchange binding',
    mutation: 'installExchangeBinding',
    identity: [...BINDING],
    fields: [],
  },
  POLICY: {
    vendor: 'RABBITMQ',
    noun: 'policy',
    mutation: 'installPolicy',
    identity: ['name', 'vhost'],
    fields: ['pattern', 'applyTo', 'priority', 'definition'],
  },
};

export function isDeclared(kind: string | undefined): kind is ReleasableKind {
  return kind !== undefined && Object.hasOwn(KINDS, kind);
}

export function kindsOf(vendor: BrokerKind): ReleasableKind[] {
  return (Object.keys(KINDS) as ReleasableKind[]).filter((kind) => KINDS[kind].vendor === vendor);
}

export function nounOf(kind: ResourceKind): string {
  return kind === 'TAP' ? 'tap' : KINDS[kind].noun;
}

export interface Named {
  kind: ResourceKind;
  name: string;
}

export function hrefOfResource(broker: string, { kind, name }: Named): string {
  return hrefOf(kind === 'TAP' ? { view: 'tap', name } : { view: 'resources', name: broker, kind, resource: name });
}

/** A RabbitMQ record's name has its parts between slashes, the vhost first, with `%` and `/` escaped. */
function partsOf({ kind, name }: Named): string[] | undefined {
  if (kind === 'TAP' || KINDS[kind].vendor !== 'RABBITMQ') return;
  return name.split('/').map((part) => part.replace(/%2[5F]/g, decodeURIComponent));
}

export function titleOf(named: Named): string {
  const [, name = named.name, destination, key] = partsOf(named) ?? [];
  return destination === undefined ? name : `${name} → ${destination}${key ? ` by ${key}` : ''}`;
}

/** What tells it from its like in a list. */
export function summaryOf(named: Named, input: Input | null): string {
  const { address, queue, forwardingAddress, filter, type, pattern, routingTypes, values, grants } = input ?? {};
  const [vhost] = partsOf(named) ?? [];
  return present(
    present(address ?? queue, forwardingAddress).join(' → '),
    filter,
    type,
    pattern,
    (routingTypes as string[] | undefined)?.join(', '),
    Object.keys(values ?? {}).join(', '),
    (grants as { role: string }[] | undefined)?.map(({ role }) => role).join(', '),
    input?.arguments && JSON.stringify(input.arguments),
    vhost && `vhost ${vhost}`,
  ).join(' · ');
}
