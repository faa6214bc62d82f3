import type { Hazard } from '../model/hazard.ts';
import type { Resource } from '../model/resource.ts';

/** What a backup's bytes hold. No part of it is secret. */
export interface Contents {
  /** Only one vhost's objects, as opposed to a whole broker's. */
  isVhost: boolean;
  /** Null unless the file names its one vhost. */
  vhost: string | null;
  brokerVersion: string | null;
  /** Every section of the format, empty ones too, with a name for each of its objects. */
  sections: { name: string; names: string[] }[];
  /** Such as `vhosts=2 queues=14`. */
  summary: string;
  /** How many of its objects a broker that was never used would not have. */
  ownObjects: number;
  /** What it lacks, a sentence each. */
  omitted: string[];
  containsCredentials: boolean;
}

/** What is shown in place of a secret. */
export const MASK = '***';

export interface ComparedField {
  /** Equal for equal values. It is shown as it is, unless it holds a secret: then `masked` is shown. */
  value: string;
  masked?: string;
}

/** One object of a backup, as a difference sees it. */
export interface ComparedObject {
  /** Equal for the same object in two backups. */
  key: string;
  section: string;
  name: string;
  fields: ReadonlyMap<string, ComparedField>;
}

/** One vendor's kind of backup. It needs no broker. Its errors quote no secret. */
export interface BackupFormat {
  /** As a broker's. */
  kind: string;
  /** `text` is the file, decoded and without its byte order mark. Null if it is not of this format. Throws INVALID_INPUT. */
  describe(text: string): Contents | null;
  /** For a text that `describe` has accepted. */
  objects(text: string): ComparedObject[];
  /** The backup as the broker's own configuration file, where that can hold one, and notes on what it leaves out. */
  asConfigFile?(text: string): { xml: string; notes: string[] };
}

export const RESTORE_ACTIONS = {
  CREATE: 'The broker lacks it.',
  OVERWRITE: 'The broker has it differently, and will take the one in the backup.',
  UNCHANGED: 'The broker has it just so.',
  CONFLICT: 'The broker has it differently, and it cannot be changed.',
  SKIP: 'It is in the backup, and is left out on purpose.',
  EXTRA: 'It is only on the broker, and stays.',
  DELETE: 'It is only on the broker, and pruning deletes it.',
} as const;

export const RESTORE_OUTCOMES = {
  RESTORED: 'It was written, and read back as the backup has it.',
  UNCHANGED: 'The broker had it just so.',
  CONFLICT: 'The broker has it differently, and it cannot be changed.',
  SKIPPED: 'It was left out on purpose.',
  DELETED: 'Pruning deleted it, and it was seen gone.',
  FAILED: 'It is not as planned.',
} as const;

/** One object of a restore. `detail` names fields and causes, never a secret. */
export interface RestoreObject {
  section: string;
  name: string;
  detail: string | null;
}

export type PlannedObject = RestoreObject & { action: keyof typeof RESTORE_ACTIONS };
export type Outcome = keyof typeof RESTORE_OUTCOMES;
export type ReportedObject = RestoreObject & { outcome: Outcome };

export interface RestoreRequest {
  /** As stored, and decoded. */
  bytes: Buffer;
  text: string;
  /** The target of a vhost's backup; null for a whole broker's. */
  vhost: string | null;
  prune: boolean;
  /** Pruning also deletes queues with messages or consumers. */
  force: boolean;
  /** What Tapline owns on the target, which a restore writes only as recorded. */
  owned: readonly Resource[];
}

export interface RestoreRun {
  /** Every write to the broker goes through this. */
  write(node: string, description: string, work: () => Promise<void>): Promise<void>;
  progress(phase: string, done: number, total: number): void;
  signal: AbortSignal;
}

export interface PreparedRestore {
  /** The same broker state and request give the same objects and hazards, with no counter or time in them: they are digested. */
  objects: PlannedObject[];
  hazards: Hazard[];
  /** Writes, waits for the broker to settle, and reads back. It rejects only if it cannot tell what happened. */
  apply(run: RestoreRun): Promise<ReportedObject[]>;
}

/** `nodes` are the active ones. */
export interface DefinitionsFacet {
  export(nodes: readonly string[], vhost: string | null, owned: readonly Resource[]): Promise<Buffer>;
  /** Checks and compares; it writes nothing. */
  prepare(nodes: readonly string[], request: RestoreRequest): Promise<PreparedRestore>;
}
