import { INSTALL_MS, type Loss, REPORT_ABSENCE_AFTER_MS, uncounted } from '../../../port/losses.ts';
import type { DrainFacts } from './counts.ts';
import type { Reading } from './reading.ts';

/** What shows, at the next reading, whether the tap has been in place all along. */
export interface Continuity {
  /** Older checkpoints lack it. */
  node?: string;
  identity: string;
  queueId: string;
  readAt: number;
  readTookMs: number;
  uptimeMs: number;
  /** As they were when the tap last worked. */
  bindingIds: string[];
  filters: string[] | null;
  absence: { since: number; isReported: boolean } | null;
}

const CLOCK_SLACK_MS = 1000;

const RESTARTED = uncounted(
  'BROKER_RESTART',
  'The broker restarted or failed over. Durable copies in the buffer were kept; any others were lost uncounted.',
);
const ABSENT = uncounted(
  'TAP_ABSENT',
  'For part of this time the tap was not on this node: not yet installed, removed, changed by hand, starved by an exclusive divert, keeping only last values, or being rebuilt for a reload or a new filter.',
);

function startsLate(reading: Reading, { tapCreatedAt, hasJoinedLate }: DrainFacts): Loss | null {
  const ageMs = reading.startedAt - tapCreatedAt;
  if (reading.uptimeMs + CLOCK_SLACK_MS < ageMs) return RESTARTED;
  return hasJoinedLate || ageMs > INSTALL_MS ? ABSENT : null;
}

/** The two that copy, and the one that counts if it has ever been seen. A tap may gain that one later, with no loss. */
function divertsExpected(previous: Continuity | null, reading: Reading): number {
  return Math.min(previous?.filters?.length ?? 2, reading.wantedFilters.length);
}

/** A restart, a reload and a repair all bind the diverts anew. */
function keepsBindings(previous: Continuity, reading: Reading): boolean {
  return (
    reading.bindingIds.filter((id) => previous.bindingIds.includes(id)).length >= divertsExpected(previous, reading)
  );
}

export function hasRestarted(previous: Continuity, reading: Reading): boolean {
  if (previous.identity !== reading.identity) return true;
  // Unchanged bindings rule a restart out, whatever the two clocks have done.
  if (keepsBindings(previous, reading)) return false;
  // The halves of a pair may have been started at the same moment.
  if (previous.node !== undefined && previous.node !== reading.node) return true;
  const expectedUptimeMs = previous.uptimeMs + (reading.startedAt - previous.readAt);
  // A promoted backup has an uptime of its own, which may well be longer.
  const longestUptimeMs = expectedUptimeMs + reading.endedAt - reading.startedAt + previous.readTookMs;
  return reading.uptimeMs < expectedUptimeMs - CLOCK_SLACK_MS || reading.uptimeMs > longestUptimeMs + CLOCK_SLACK_MS;
}

export function followContinuity(
  previous: Continuity | null,
  reading: Reading,
  context: DrainFacts,
): { continuity: Continuity; loss: Loss | null; hasNewCounters: boolean } {
  const { node, identity, queueId, uptimeMs, endedAt: readAt, bindingIds, filters } = reading;
  const seen = { node, identity, queueId, uptimeMs, readAt, readTookMs: readAt - reading.startedAt };
  const isRestart = previous !== null && hasRestarted(previous, reading);
  const hasNewCounters = previous === null || isRestart || previous.queueId !== queueId;
  // While a new spec is being applied, one divert after the other, the filter that worked before is still right.
  const isWorking =
    filters !== null &&
    filters.length >= divertsExpected(previous, reading) &&
    filters.every((filter, at) => filter === reading.wantedFilters[at] || filter === previous?.filters?.[at]);

  if (isWorking) {
    const continuity = { ...seen, bindingIds, filters, absence: null };
    if (!previous) return { continuity, loss: startsLate(reading, context), hasNewCounters };
    const wasAbsent = hasNewCounters || previous.absence !== null || !keepsBindings(previous, reading);
    return { continuity, loss: isRestart ? RESTARTED : wasAbsent ? ABSENT : null, hasNewCounters };
  }

  const last = { ...seen, bindingIds: previous?.bindingIds ?? [], filters: previous?.filters ?? null };
  if (context.isRetiring) {
    const loss = isRestart ? RESTARTED : hasNewCounters || previous?.absence ? ABSENT : null;
    return { continuity: { ...last, absence: null }, loss, hasNewCounters };
  }
  const { since, isReported } = previous?.absence ?? { since: readAt, isReported: false };
  const isDue = !isReported && readAt - since >= REPORT_ABSENCE_AFTER_MS;
  const continuity = { ...last, absence: { since, isReported: isReported || isDue } };
  return { continuity, loss: isRestart ? RESTARTED : isDue ? ABSENT : null, hasNewCounters };
}
