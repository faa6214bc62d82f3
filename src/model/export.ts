/** Spells diverts and settings as the broker's own configuration files do. */
export type ExportFacet = Record<string, never>;
