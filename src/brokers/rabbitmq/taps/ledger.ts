import type { Gap } from '../../../model/log.ts';
import { type Counts, type CountsContext, followCounts, newCounts } from './counts.ts';
import { type Coverage, type CoverageContext, followCoverage, newCoverage } from './coverage.ts';
import type { Life, Reading } from './reading.ts';

/** Stored with each batch, so that the next drain, in any gateway, accounts for the time between. */
export interface Checkpoint {
  /** Of the queue that is being read. */
  birth: string;
  readAt: number;
  /** `through` is how far the server is known not to have lost anything by a restart. */
  life: (Life & { through: number }) | null;
  counts: Counts;
  coverage: Coverage;
  /** The births of the last queues that were left: emptied, or given up within a gap. */
  emptied: string[];
  /** So many of the next copies were waiting while an earlier queue was fed too. */
  overlap: number;
}

export interface AuditContext extends CountsContext, CoverageContext {
  tapCreatedAt: number;
}

/** An install reaches its first reading sooner than this, unless something went wrong. */
const INSTALL_MS = 60_000;
/** The uptime is a statistic, and lags like the rest. */
const UPTIME_SLACK_MS = 120_000;

const RESTART_LOSES = 'Persistent copies in the buffer are kept over a restart; any others are lost uncounted.';
const RESTARTED = `The broker restarted. ${RESTART_LOSES}`;
const MAY_HAVE_RESTARTED = `Capture was interrupted, and without the monitoring tag Tapline cannot tell whether the broker restarted. ${RESTART_LOSES}`;
const ABSENT =
  "For part of this time the tap's queue was not there: removed, deleted by hand, expired, or on a node that was down.";

/** Every node of a cluster shows the same queues, so the newest counts, whichever node it came through. */
export function latestCheckpoint(checkpoints: ReadonlyMap<string, unknown>): Checkpoint | null {
  const all = [...checkpoints.values()] as Checkpoint[];
  return all.sort((a, b) => a.readAt - b.readAt).at(-1) ?? null;
}

export function completeThrough({ counts, coverage }: Checkpoint): number {
  return Math.min(counts.doubt?.from ?? counts.emptiedThrough, coverage.wholeAt);
}

function leaving(last: Checkpoint, nextBirth: string): string[] {
  return [...last.emptied.slice(-20), last.birth].filter((birth) => birth !== nextBirth);
}

function isAnotherLife(last: Life | null, now: Reading['life']): boolean {
  if (!last || !now || now === 'forbidden') return false;
  const expectedMs = last.uptimeMs + now.readAt - last.readAt;
  return now.process !== last.process || now.uptimeMs < Math.max(last.uptimeMs, expectedMs - UPTIME_SLACK_MS);
}

function restartDetail(last: Checkpoint, reading: Reading, { isOpening }: AuditContext): string | null {
  const hasNewCounter = isOpening && (reading.published ?? 0) < last.counts.published;
  if (hasNewCounter || isAnotherLife(last.life, reading.life)) return RESTARTED;
  return isOpening && reading.life === 'forbidden' ? MAY_HAVE_RESTARTED : null;
}

export function audit(
  previous: Checkpoint | null,
  reading: Reading,
  context: AuditContext,
): { checkpoint: Checkpoint; gaps: Gap[] } {
  const { birth, endedAt: to } = reading;
  const { tapCreatedAt } = context;
  const gaps: Gap[] = [];
  const uncounted = (reason: Gap['reason'], from: number, detail: string): number =>
    gaps.push({ reason, missed: null, accuracy: 'UNKNOWN', from, to, detail });

  const since = previous ? completeThrough(previous) : tapCreatedAt;
  let last = previous;
  if (last?.birth !== birth) {
    const isLate = previous !== null || to - tapCreatedAt > INSTALL_MS;
    if (isLate) uncounted('TAP_ABSENT', since, ABSENT);
    const counts = newCounts(isLate ? to : since);
    // The gap covers what the last queue held. Should it come back with its node, it is not read again.
    const emptied = previous ? leaving(previous, birth) : [];
    last = { birth, readAt: to, life: null, counts, coverage: newCoverage(reading), emptied, overlap: 0 };
    context = { ...context, rebound: [], isOpening: false };
  }
  const restart = restartDetail(last, reading, context);
  if (restart) uncounted('BROKER_RESTART', Math.min(since, last.life?.through ?? since), restart);
  // Found any later, the new counter has begun with copies that are already stored.
  if (restart === RESTARTED && context.isOpening) {
    // The counter starts again, and a doubt from before is covered by this gap.
    last = { ...last, life: null, counts: { ...newCounts(to), emptiedThrough: last.counts.emptiedThrough } };
  }

  const counted = followCounts(last.counts, reading, context);
  const covered = followCoverage(last.coverage, reading, context);
  const next = { ...last, readAt: to, counts: counted.counts, coverage: covered.coverage };
  const { life } = reading;
  return {
    checkpoint: life && life !== 'forbidden' ? { ...next, life: { ...life, through: completeThrough(next) } } : next,
    gaps: [...gaps, ...counted.gaps, ...covered.gaps].map((gap) => ({
      ...gap,
      from: Math.max(gap.from, tapCreatedAt),
    })),
  };
}

/** For the queue that took over, which held `waiting` copies when the last one had been unbound and emptied. */
export function handedOver(last: Checkpoint, birth: string, waiting: number): Checkpoint {
  const emptied = leaving(last, birth);
  return { ...last, birth, counts: newCounts(last.counts.emptiedThrough), emptied, overlap: waiting };
}
