import type { Routing } from './resource.ts';

/** Reads an operator's configuration file, and compares it with the running broker. */
export interface ComparisonFacet {
  /** Why the file cannot stand in for this resource; null if it defines it just so. Throws if the file is unreadable. */
  whyNotInFile(xml: string, resource: Routing): string | null;
}
