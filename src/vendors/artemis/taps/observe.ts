import { LRUCache } from 'lru-cache';
import { unaccepted } from '../../../model/hazard.ts';
import { remember } from '../../../model/memo.ts';
import type { Tap } from '../../../model/resource.ts';
import type { BrokerObject, Observation, Observed, Unmatched } from '../../../port/broker.ts';
import { sourceAddress } from '../../../port/registry.ts';
import { addressesStarting } from '../inventory/addresses.ts';
import { readPattern } from '../inventory/patterns.ts';
import { queuesOfAddressesStarting } from '../inventory/queues.ts';
import { exec, read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { DivertBindings, type DivertRow, listDiverts, readBindings } from '../routing/read-diverts.ts';
import { deadlockHazards } from '../settings/deadlock.ts';
import {
  foundAddress,
  foundDivert,
  foundQueue,
  foundSettings,
  QUEUE_ATTRIBUTES,
  type QueueRow,
  readEffective,
  rolesThatMay,
} from './found.ts';
import { type BrokerTraits, tapHazards } from './hazards.ts';
import { JOURNAL_ATTRIBUTES, type JournalFacts, journalRecordLimit } from './journal.ts';
import { counterOf, installationPrefix, ownerOf, tapNames } from './names.ts';
import { tapObjects } from './recipe.ts';
import { needsSettingWrite, withoutSettingWrites } from './waiting.ts';

export interface Installation {
  id: string;
  tapRole: string;
}

/** All that a node has under one tap id. */
interface TapObjects {
  /** Those that exist, and those that a queue or divert points to: each may have settings. */
  settingMatches: Set<string>;
  addresses: string[];
  queues: QueueRow[];
  diverts: DivertRow[];
}

interface Listing {
  traits: BrokerTraits;
  journalRecordLimit: number | null;
  diverts: DivertRow[];
  /** Every address of the node. It is read once, and only for a tap whose source is missing. */
  addresses(): Promise<string[]>;
  byTap: Map<string, TapObjects>;
}

const MIRROR_QUEUES = JSON.stringify({ field: 'name', operation: 'CONTAINS', value: '$ACTIVEMQ_ARTEMIS_MIRROR_' });

function noObjects(): TapObjects {
  return { settingMatches: new Set(), addresses: [], queues: [], diverts: [] };
}

async function readAddressNames(node: ArtemisNode): Promise<string[]> {
  return (await node.query(({ broker }) => ({ names: read(broker, 'AddressNames') }))).answers.names.value();
}

async function list(node: ArtemisNode, installationId: string): Promise<Listing> {
  const prefix = installationPrefix(installationId);
  // The broker's names do not say which address a queue is on, but a buffer's own name does.
  const isBuffer = (name: string): boolean =>
    name === `${ownerOf(installationId, name)?.address}.q` && name.startsWith(prefix);
  const [{ facts, answers }, diverts, addresses, queues] = await Promise.all([
    node.query(({ broker }) => ({
      broker: read(broker, ['SecurityEnabled', 'GlobalMaxSize', ...JOURNAL_ATTRIBUTES]),
      mirrors: exec(broker, 'listQueues', MIRROR_QUEUES, 1, 1),
    })),
    listDiverts(node),
    readPattern<{ Address: string }>(node, addressesStarting(prefix)),
    readPattern<QueueRow>(node, { ...queuesOfAddressesStarting(prefix, QUEUE_ATTRIBUTES), covers: isBuffer }),
  ]);
  const byTap = new Map<string, TapObjects>();
  const objectsOf = (name: string): TapObjects | undefined => {
    const owner = ownerOf(installationId, name);
    if (!owner) return undefined;
    const held = byTap.get(owner.tapId) ?? noObjects();
    byTap.set(owner.tapId, held);
    held.settingMatches.add(owner.address);
    return held;
  };
  for (const { Address } of addresses) objectsOf(Address)?.addresses.push(Address);
  for (const queue of queues) objectsOf(queue.Address)?.queues.push(queue);
  for (const divert of diverts) objectsOf(divert.UniqueName)?.diverts.push(divert);

  const broker = answers.broker.value<JournalFacts & { SecurityEnabled: boolean; GlobalMaxSize: number }>();
  const traits = {
    ...facts,
    isSecured: broker.SecurityEnabled,
    globalMaxBytes: Number(broker.GlobalMaxSize),
    hasMirror: answers.mirrors.json<{ count: number }>().count > 0,
  };
  const addressNames = remember(readAddressNames);
  return {
    traits,
    journalRecordLimit: journalRecordLimit(facts, broker),
    diverts,
    addresses: () => addressNames(node),
    byTap,
  };
}

async function readSettings(node: ArtemisNode, held: TapObjects): Promise<(wanted: BrokerObject[]) => BrokerObject[]> {
  const matches = [...held.settingMatches].flatMap((address) => [address, counterOf(address)]);
  const pairs = await Promise.all(
    matches.map(async (address) => {
      const [own, sibling] = await Promise.all([readEffective(node, address), readEffective(node, `${address}_`)]);
      return { address, own, sibling };
    }),
  );
  return (wanted) => pairs.flatMap(({ address, own, sibling }) => foundSettings(address, own, sibling, wanted));
}

function listedObjects(held: TapObjects, bindings?: DivertBindings): BrokerObject[] {
  return [
    ...held.addresses.toSorted().map(foundAddress),
    ...held.queues.map(foundQueue),
    ...held.diverts.map((divert) => foundDivert(divert, bindings)).sort((a, b) => (a.name < b.name ? -1 : 1)),
  ];
}

const recipes = new LRUCache<string, BrokerObject[], Parameters<typeof tapObjects>>({
  max: 1000,
  memoMethod: (_key, _stale, { context }) => tapObjects(...context),
});
/** Each pass would otherwise make every tap's anew. */
const recipeOf: typeof tapObjects = (names, spec, surroundings) =>
  recipes.memo(JSON.stringify([names, spec.source, spec.buffer, surroundings]), {
    context: [names, spec, surroundings],
  });

async function observeTap(
  node: ArtemisNode,
  installation: Installation,
  listing: Listing,
  tap: Tap,
): Promise<Observed> {
  const address = sourceAddress(tap.spec);
  const names = tapNames(installation.id, tap.id, listing.traits.NodeID);
  const held = listing.byTap.get(tap.id) ?? noObjects();
  held.settingMatches.add(names.address);
  const [source, { answers }, settingsFound] = await Promise.all([
    readEffective(node, address),
    node.query((mbeans) => readBindings(mbeans, address)),
    readSettings(node, held),
  ]);
  const bindings = new DivertBindings(answers, listing.diverts);
  const whole = recipeOf(names, tap.spec, {
    version: listing.traits.Version,
    tapRole: installation.tapRole,
    senders: rolesThatMay(source, 'send'),
    journalRecordLimit: listing.journalRecordLimit,
  });
  const found = [...settingsFound(whole), ...listedObjects(held, bindings)];
  const deadlock = needsSettingWrite(whole, found)
    ? deadlockHazards(node, listing.traits.Version, listing.diverts)
    : [];
  const mustWait = unaccepted(deadlock, tap.acceptedHazards).length > 0;
  const wanted = mustWait ? withoutSettingWrites(names, whole, found) : whole;
  const hazards = tapHazards(tap.spec, listing.traits, {
    otherAddresses: bindings.addressExists ? null : await listing.addresses(),
    settings: source.settings,
    diverts: listing.diverts,
  });
  // The diverts themselves do this harm, so if the setting comes after them, they go for as long as it holds.
  const harmsProduction = hazards.some(({ code }) => code === 'DISABLES_NO_ROUTE_DEAD_LETTERS');
  return {
    wanted: harmsProduction ? wanted.filter(({ kind }) => kind !== 'DIVERT') : wanted,
    found,
    hazards: [...hazards, ...deadlock],
  };
}

function unmatchedOf(node: ArtemisNode, resourceId: string, held: TapObjects): Unmatched {
  return {
    resourceId,
    hasConsumer: held.queues.some((queue) => queue.ConsumerCount > 0),
    objects: async () => [...(await readSettings(node, held))([]), ...listedObjects(held)],
  };
}

/** Two rounds of bulk requests, however many taps there are. */
export async function observeTaps(
  node: ArtemisNode,
  installation: Installation,
  taps: readonly Tap[],
): Promise<Observation> {
  const listing = await list(node, installation.id);
  const asked = new Set(taps.map(({ id }) => id));
  const others = [...listing.byTap].filter(([id]) => !asked.has(id));
  const byResource = await Promise.all(
    taps.map(async (tap) => [tap.id, await observeTap(node, installation, listing, tap)] as const),
  );
  return { byResource: new Map(byResource), unmatched: others.map(([id, held]) => unmatchedOf(node, id, held)) };
}
