import { remember } from '../../../model/memo.ts';
import type { ArtemisNode } from '../node.ts';
import { chosenRoutingName } from '../routing/divert-model.ts';
import { divertFrom, listDiverts } from '../routing/read-diverts.ts';
import { effectiveGrants, effectiveSettings } from '../settings/effective.ts';
import { listAddresses } from './addresses.ts';
import { listBridges } from './bridges.ts';
import { deadLetterAddressesOf } from './dead-letters.ts';
import type { DivertItem, InventoryFacet, ItemKind, Items } from './model.ts';
import { pooling } from './pooling.ts';
import { listQueues } from './queues.ts';
import { listSubscriptions, listUsage } from './subscriptions.ts';

async function divertItems(node: ArtemisNode): Promise<DivertItem[]> {
  return (await listDiverts(node)).map((row) => {
    const divert = divertFrom(row);
    return { ...divert, routingName: chosenRoutingName(divert), retroactive: row.RetroactiveResource, counters: {} };
  });
}

const LISTS: { [Kind in ItemKind]: (node: ArtemisNode, name?: string) => Promise<Items[Kind][]> } = {
  diverts: divertItems,
  bridges: listBridges,
  addresses: listAddresses,
  queues: listQueues,
  topicSubscriptions: listSubscriptions,
};

export function artemisInventory(nodeNamed: (name: string) => ArtemisNode): InventoryFacet {
  const pooled = remember((node: string) => pooling(nodeNamed(node)));
  const deadLetters = remember((node: string) => deadLetterAddressesOf(pooled(node)));
  return {
    list: (node, kind, name) => LISTS[kind](nodeNamed(node), name),
    usage: (node) => listUsage(nodeNamed(node)),
    addressSettings: (node, address) => effectiveSettings(pooled(node), address),
    grants: (node, address) => effectiveGrants(pooled(node), address),
    deadLetterAddresses: (node) => deadLetters(node)(),
  };
}
