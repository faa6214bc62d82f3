import type { Decoding } from './decoding.ts';
import { Failure } from './failure.ts';
import type { VendorTypes } from './vendor-types.ts';

export interface Bounds {
  maxMessages: number;
  maxBytes: number;
  maxAgeMs: number;
}

/** It has one field, named for its vendor. */
export type TapSource = { [Kind in keyof VendorTypes]?: VendorTypes[Kind]['tapSource'] };

/** What is kept out of the store. Both lists are sorted. */
export interface Mask {
  /** In lower case. */
  headers: string[];
  /** As `spellPath` spells them. */
  jsonPaths: string[];
  dropBodies: boolean;
}

/** Whether each entry of a mask has ever hidden anything. One that has met no message is absent. */
export type MaskMatches = Record<string, boolean>;

/** What else identifies a message. Both lists are as in a `Mask`. */
export interface TapIds {
  headers: string[];
  jsonPaths: string[];
  /** A positive hash of all that decides a message's ids. */
  version: number;
}

export interface TapSpec {
  source: TapSource;
  /** What the broker holds while Tapline is slow or away. */
  buffer: Bounds;
  /** What the store holds. */
  retention: Bounds;
  /** ISO 8601. */
  removeAt: string | null;
  /** Absent if nothing is masked. */
  mask?: Mask;
  decode?: Decoding;
  ids?: TapIds;
}

const MIB = 1024 * 1024;
const DAY_MS = 24 * 60 * 60 * 1000;

export const DEFAULT_BUFFER: Bounds = { maxMessages: 10_000, maxBytes: 64 * MIB, maxAgeMs: DAY_MS };
export const DEFAULT_RETENTION: Bounds = { maxMessages: 1_000_000, maxBytes: 1024 * MIB, maxAgeMs: 7 * DAY_MS };

/** Every name that Tapline makes on a broker starts with this, and no user's name may. */
export const RESERVED_PREFIX = 'tapline.';

/** Only a record whose broker's name has since been given to a broker of another kind gets this far. */
export function wrongSource(kind: string): Failure {
  return new Failure('UNSUPPORTED', `A tap's source is not for ${kind}, which its broker now is.`);
}

/** A copy comes through an exchange of Tapline's, and as its user. Headers that start so say what was before. */
export const KEPT_PREFIX = 'x-tapline-';
