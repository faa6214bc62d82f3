import type { Divert } from '../routing/divert-model.ts';
import type { SettingValues } from '../settings/address-settings.ts';
import type { Grant } from '../settings/grant.ts';
import type { Topology } from '../topology/model.ts';

/** A setting's name is its match. */
export type Exportable =
  | ({ kind: 'DIVERT' } & Divert)
  | { kind: 'ADDRESS_SETTING'; name: string; values: SettingValues }
  | { kind: 'SECURITY_SETTING'; name: string; grants: readonly Grant[] };

/** What is known of the broker that is to read the file. */
export interface ExportTarget {
  versions: readonly string[];
  bridgeNames: readonly string[];
}

export interface Export {
  /** Null when the one object that was asked for cannot be written. */
  text: string | null;
  /** Why not, what was left out, and what else the reader must know. Each is a whole sentence or more. */
  notes: string[];
}

/** One kind of configuration file. Its writers take only objects that have no obstacle. */
export interface Spelling {
  /** Why such a file would stop the broker or mean something else, as a sentence; null if it would not. */
  obstacle(object: Exportable, target: ExportTarget): string | null;
  /** To be pasted into an existing file. */
  fragment(object: Exportable): Export;
  /** A whole document that explains itself, with the notes as comments. */
  document(objects: readonly Exportable[], notes: readonly string[], topology?: readonly Topology[]): Export;
}

export type ExportFormat = 'xml' | 'properties';
