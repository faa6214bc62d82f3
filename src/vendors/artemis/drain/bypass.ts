import type { Loss } from '../../../port/losses.ts';
import type { Reading } from './reading.ts';

/**
 * Some messages reach an address without passing its diverts. They show as a rise in how far the source's count is
 * ahead of the tap's. That lead has no known start, so the first reading sets it, and later ones narrow it down.
 */
export interface Bypass {
  /** How much of the lead is explained. */
  accounted: number;
  /** The tap's count, and since when it has stood there. */
  tapped: number;
  stillSince: number;
  unreported: number;
  reportedAt: number;
}

/** The tap counts a message just before the source does. More than this many are never between the two. */
const MAX_BEING_ROUTED = 100;
/** Nor is any there for this long. */
const ROUTING_MS = 1000;

function lossOf(missed: number): Loss[] {
  const detail =
    "These messages reached the address without passing its diverts: sent straight to one of its queues, moved there, mirrored, or taken by an exclusive divert. The count is the difference of two of the broker's counters.";
  return missed > 0 ? [{ reason: 'SKIPPED', missed, accuracy: 'ESTIMATE', detail }] : [];
}

/** `isBroken` says that the tap was interrupted or its counters began anew, so that earlier leads mean nothing. */
export function followBypass(
  last: Bypass | null,
  { sourceLead: lead, startedAt, endedAt }: Reading,
  context: { isBroken: boolean; gapSpacingMs: number },
): { bypass: Bypass | null; losses: Loss[] } {
  if (!lead) return { bypass: null, losses: lossOf(last?.unreported ?? 0) };
  const previous = context.isBroken ? null : last;
  const { tapped } = lead;
  const stillSince = previous?.tapped === tapped ? previous.stillSince : endedAt;
  const most = lead.high + (tapped === 0 || startedAt - stillSince >= ROUTING_MS ? 0 : MAX_BEING_ROUTED);
  const known = Math.min(previous?.accounted ?? most, most);
  // The range is upside down if the source was deleted, with its count, in mid-reading.
  const accounted = Math.max(known, Math.min(lead.low, most));
  const unreported = (last?.unreported ?? 0) + accounted - known;
  const bypass = { accounted, tapped, stillSince, unreported, reportedAt: last?.reportedAt ?? 0 };
  if (unreported === 0 || endedAt - bypass.reportedAt < context.gapSpacingMs) return { bypass, losses: [] };
  return { bypass: { ...bypass, unreported: 0, reportedAt: endedAt }, losses: lossOf(unreported) };
}
