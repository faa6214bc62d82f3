export const SLOT_MS = 10_000;
export const HOUR_MS = 3_600_000;
export const SLOTS_KEPT_HOURS = 48;
export const HOURS_KEPT_DAYS = 90;

/** What a tap's log took in during some time. */
export interface Tally {
  messages: number;
  bytes: number;
  gaps: number;
  /** The sum over those gaps that have a number. */
  missed: number;
}

export function floorTo(ms: number, stepMs: number): number {
  return Math.floor(ms / stepMs) * stepMs;
}

/** Before this time, only whole hours are known. */
export function coarseBefore(now: number): number {
  return floorTo(now - SLOTS_KEPT_HOURS * HOUR_MS, HOUR_MS);
}

/** Before this time, nothing is known. */
export function keptFrom(now: number): number {
  return floorTo(now - HOURS_KEPT_DAYS * 24 * HOUR_MS, HOUR_MS);
}
