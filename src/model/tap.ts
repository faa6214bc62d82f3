export interface Bounds {
  maxMessages: number;
  maxBytes: number;
  maxAgeMs: number;
}

export interface TapSpec {
  source: { artemis: { address: string; filter: string | null } };
  /** What the broker holds while Tapline is slow or away. */
  buffer: Bounds;
  /** What the store holds. */
  retention: Bounds;
  /** ISO 8601. */
  removeAt: string | null;
}

const MIB = 1024 * 1024;
const DAY_MS = 24 * 60 * 60 * 1000;

export const DEFAULT_BUFFER: Bounds = { maxMessages: 10_000, maxBytes: 64 * MIB, maxAgeMs: DAY_MS };
export const DEFAULT_RETENTION: Bounds = { maxMessages: 1_000_000, maxBytes: 1024 * MIB, maxAgeMs: 7 * DAY_MS };

/** Every name that Tapline makes on a broker starts with this, and no user's name may. */
export const RESERVED_PREFIX = 'tapline.';

export function sourceAddress(spec: TapSpec): string {
  return spec.source.artemis.address;
}
