import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { remember } from '../../../model/memo.ts';
import type { BrokerObject } from '../../../port/broker.ts';
import { exec, parseExact } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { divertPayload } from '../payloads.ts';
import { type DivertBindings, type DivertRow, divertFrom } from '../routing/read-diverts.ts';
import { BUFFER_STAGE, DIVERT_STAGE } from './recipe.ts';

// What the broker has, put in the recipe's terms so that the two can be compared.

/** The keys of a queue's spec, and the attributes of its MBean that hold them. */
const QUEUE_SPEC = {
  address: 'Address',
  routingType: 'RoutingType',
  durable: 'Durable',
  lastValue: 'LastValue',
  lastValueKey: 'LastValueKey',
  filter: 'Filter',
  ringSize: 'RingSize',
  maxConsumers: 'MaxConsumers',
  purgeOnNoConsumers: 'PurgeOnNoConsumers',
  exclusive: 'Exclusive',
  groupBuckets: 'GroupBuckets',
  groupRebalance: 'GroupRebalance',
  enabled: 'Enabled',
  paused: 'Paused',
} as const;

export interface QueueRow extends Record<(typeof QUEUE_SPEC)[keyof typeof QUEUE_SPEC], unknown> {
  Name: string;
  Address: string;
  ConsumerCount: number;
  MessageCount: number;
}

export const QUEUE_ATTRIBUTES = ['Name', ...Object.values(QUEUE_SPEC), 'ConsumerCount', 'MessageCount'];

export type RoleRow = { name: string } & Record<string, boolean | string>;

/** The merged result of every match that applies: Artemis shows nothing else. */
export interface Effective {
  settings: Record<string, unknown>;
  roles: RoleRow[];
}

/** Most addresses have the same settings, which then compare by identity. */
const parsed = remember((json: string) => parseExact(json) as object, new LRUCache({ max: 100 }));

export async function readEffective(node: ArtemisNode, address: string): Promise<Effective> {
  const { answers } = await node.query(({ broker }) => ({
    settings: exec(broker, 'getAddressSettingsAsJSON', address),
    roles: exec(broker, 'getRolesAsJSON', address),
  }));
  const roles = (parsed(answers.roles.value()) as RoleRow[]).toSorted((a, b) => (a.name < b.name ? -1 : 1));
  return { settings: parsed(answers.settings.value()) as Effective['settings'], roles };
}

export function rolesThatMay({ roles }: Effective, ...permissions: string[]): string[] {
  return roles.filter((role) => permissions.every((permission) => role[permission])).map(({ name }) => name);
}

/** Matches cannot be listed. An address has its own where it differs from a sibling that certainly has none. */
export function foundSettings(
  address: string,
  own: Effective,
  sibling: Effective,
  wanted: readonly BrokerObject[],
): BrokerObject[] {
  const found: BrokerObject[] = [];
  if (!isDeepStrictEqual(own.settings, sibling.settings)) {
    const entry = wanted.find(({ kind, name }) => kind === 'ADDRESS_SETTING' && name === address);
    const values = Object.keys(entry?.spec ?? {}).map((key) => [key, own.settings[key] ?? null]);
    found.push({ kind: 'ADDRESS_SETTING', name: address, stage: BUFFER_STAGE, spec: Object.fromEntries(values) });
  }
  if (!isDeepStrictEqual(own.roles, sibling.roles)) {
    const spec = {
      consume: rolesThatMay(own, 'consume'),
      browse: rolesThatMay(own, 'browse'),
      send: rolesThatMay(own, 'send'),
      recreate: rolesThatMay(own, 'createDurableQueue', 'createAddress'),
    };
    found.push({ kind: 'SECURITY_SETTING', name: address, stage: BUFFER_STAGE, spec });
  }
  return found;
}

export function foundAddress(name: string): BrokerObject {
  return { kind: 'ADDRESS', name, stage: BUFFER_STAGE, spec: {} };
}

export function foundQueue(row: QueueRow): BrokerObject {
  const values = Object.fromEntries(Object.entries(QUEUE_SPEC).map(([key, attribute]) => [key, row[attribute]]));
  const spec = { ...values, lastValueKey: row.LastValueKey || null, filter: row.Filter || null };
  return { kind: 'QUEUE', name: row.Name, stage: BUFFER_STAGE, spec, messages: row.MessageCount };
}

export function foundDivert(row: DivertRow, bindings: DivertBindings | undefined): BrokerObject {
  const spec = {
    routingName: row.RoutingName,
    address: row.Address,
    forwardingAddress: row.ForwardingAddress,
    exclusive: row.Exclusive,
    routingType: row.RoutingType,
    filter: row.Filter,
    transformer: row.TransformerClassName ?? null,
    isBound: bindings?.has(row.UniqueName) ?? false,
  };
  return { kind: 'DIVERT', name: row.UniqueName, stage: DIVERT_STAGE, spec, payload: divertPayload(divertFrom(row)) };
}
