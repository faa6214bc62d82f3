import type { InventoryFacet } from '../../../model/inventory.ts';
import type { ArtemisNode } from '../node.ts';

export function artemisInventory(_nodeNamed: (name: string) => ArtemisNode): InventoryFacet {
  return {};
}
