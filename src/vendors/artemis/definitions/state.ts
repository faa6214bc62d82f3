import { RESERVED_PREFIX } from '../../../model/tap.ts';
import { isInternal } from '../address-names.ts';
import { listAddresses } from '../inventory/addresses.ts';
import type { AddressItem, RoutingType } from '../inventory/model.ts';
import { pooling } from '../inventory/pooling.ts';
import { type QueueRow, queueRows } from '../inventory/queues.ts';
import type { ArtemisNode, NodeFacts } from '../node.ts';
import { targetsOf } from '../places.ts';
import { chosenRoutingName, type Divert } from '../routing/divert-model.ts';
import { divertFrom, listDiverts } from '../routing/read-diverts.ts';
import type { SettingValues } from '../settings/address-settings.ts';
import { effectiveGrants, effectiveSettings } from '../settings/effective.ts';
import type { Grant } from '../settings/grant.ts';
import type { SavedQueue } from './document.ts';

/** `isSaved` is false for what no backup holds and no restore touches. */
export interface NodeState {
  facts: NodeFacts;
  addresses: Map<string, Pick<AddressItem, 'name' | 'routingTypes'> & { isSaved: boolean }>;
  queues: Map<string, { queue: SavedQueue; isSaved: boolean; isInUse: boolean }>;
  diverts: Map<string, { divert: Divert; isSaved: boolean }>;
  /** What results for an address, whether or not it exists. */
  settings: Map<string, SettingValues>;
  grants: Map<string, Grant[]>;
}

/** Tapline's or the broker's own. Only the start of the name decides, whatever else is wrong with it. */
export function isReserved(name: string): boolean {
  return isInternal(name);
}

export function isReservedDivert(divert: Divert): boolean {
  return isReserved(divert.name) || [divert.address, ...targetsOf(divert)].some((it) => it.startsWith(RESERVED_PREFIX));
}

export function isInUse({ messageCount, consumerCount }: QueueRow): boolean {
  return messageCount !== '0' || consumerCount !== '0';
}

function savedQueue(row: QueueRow): SavedQueue {
  return {
    name: row.name,
    address: row.address,
    routingType: row.routingType as RoutingType,
    filter: row.filter || null,
    maxConsumers: Number(row.maxConsumers),
    ringSize: row.ringSize,
    purgeOnNoConsumers: row.purgeOnNoConsumers === 'true',
    enabled: row.enabled === 'true',
    exclusive: row.exclusive === 'true',
    autoDelete: row.autoDelete === 'true',
    lastValue: row.lastValue === 'true',
    lastValueKey: row.lastValueKey || null,
    groupRebalance: row.groupRebalance === 'true',
    groupRebalancePauseDispatch: row.groupRebalancePauseDispatch === 'true',
    groupBuckets: Number(row.groupBuckets),
    groupFirstKey: row.groupFirstKey || null,
    consumersBeforeDispatch: Number(row.consumersBeforeDispatch),
    delayBeforeDispatch: row.delayBeforeDispatch,
  };
}

/** In the order of the names, so that equal brokers give equal files and plans. */
export function byName<Value>(entries: Iterable<[string, Value]>): Map<string, Value> {
  return new Map([...entries].sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Adds what results for these addresses. */
export async function readEffective(node: ArtemisNode, state: NodeState, addresses: readonly string[]): Promise<void> {
  const pooled = pooling(node);
  const unread = [...new Set(addresses)].filter((address) => !state.settings.has(address));
  await Promise.all(
    unread.flatMap((address) => [
      effectiveSettings(pooled, address).then((values) => state.settings.set(address, values)),
      effectiveGrants(pooled, address).then((grants) => state.grants.set(address, grants)),
    ]),
  );
}

export async function readState(node: ArtemisNode): Promise<NodeState> {
  const [{ facts }, addressItems, queues, diverts] = await Promise.all([
    node.query(() => ({})),
    listAddresses(node),
    queueRows(node, null),
    listDiverts(node),
  ]);
  const addresses = byName(
    addressItems.map(({ name, routingTypes, temporary, internal }) => [
      name,
      { name, routingTypes, isSaved: !temporary && !internal && !isReserved(name) },
    ]),
  );
  const isSaved = (row: QueueRow): boolean =>
    row.durable === 'true' &&
    row.temporary !== 'true' &&
    row.internalQueue !== 'true' &&
    !isReserved(row.name) &&
    (addresses.get(row.address)?.isSaved ?? false);
  const state: NodeState = {
    facts,
    addresses,
    queues: byName(
      queues.map((row) => [row.name, { queue: savedQueue(row), isSaved: isSaved(row), isInUse: isInUse(row) }]),
    ),
    diverts: byName(
      diverts.map((row) => {
        const found = divertFrom(row);
        const divert = { ...found, routingName: chosenRoutingName(found) };
        return [divert.name, { divert, isSaved: !row.RetroactiveResource && !isReservedDivert(divert) }];
      }),
    ),
    settings: new Map(),
    grants: new Map(),
  };
  const saved = [...addresses.values()].filter((address) => address.isSaved).map(({ name }) => name);
  await readEffective(node, state, saved);
  return state;
}
