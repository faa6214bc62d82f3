import { chosenRoutingName } from '../../../model/divert.ts';
import type { DivertItem, InventoryFacet, ItemKind, Items } from '../../../model/inventory.ts';
import { remember } from '../../../model/memo.ts';
import { type DivertRow, divertFrom, readDiverts } from '../diverts.ts';
import { effectiveGrants, effectiveSettings } from '../effective.ts';
import type { ArtemisNode } from '../node.ts';
import { listAddresses } from './addresses.ts';
import { listBridges } from './bridges.ts';
import { readPattern } from './patterns.ts';
import { pooling } from './pooling.ts';
import { listQueues } from './queues.ts';
import { listAttendance, listSubscriptions } from './subscriptions.ts';

async function listDiverts(node: ArtemisNode): Promise<DivertItem[]> {
  return (await readPattern<DivertRow>(node, readDiverts)).map((row) => {
    const divert = divertFrom(row);
    return { ...divert, routingName: chosenRoutingName(divert), retroactive: row.RetroactiveResource, counters: {} };
  });
}

const LISTS: { [Kind in ItemKind]: (node: ArtemisNode, name?: string) => Promise<Items[Kind][]> } = {
  diverts: listDiverts,
  bridges: listBridges,
  addresses: listAddresses,
  queues: listQueues,
  topicSubscriptions: listSubscriptions,
};

export function artemisInventory(nodeNamed: (name: string) => ArtemisNode): InventoryFacet {
  const pooled = remember((node: string) => pooling(nodeNamed(node)));
  return {
    list: (node, kind, name) => LISTS[kind](nodeNamed(node), name),
    attendance: (node) => listAttendance(nodeNamed(node)),
    addressSettings: (node, address) => effectiveSettings(pooled(node), address),
    grants: (node, address) => effectiveGrants(pooled(node), address),
  };
}
