/** Reads what a broker has, whoever made it. */
export type InventoryFacet = Record<string, never>;
