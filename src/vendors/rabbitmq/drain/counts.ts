import type { Gap } from '../../../model/log.ts';
import { uncounted } from '../../../port/losses.ts';
import type { DropReason } from '../taps/witness.ts';
import type { Reading } from './reading.ts';

/**
 * The witness says that copies were dropped, but not how many, and it misses purges. Both come from a sum: what a queue
 * was given, less what came and what waits, is what it lost. As the first number lags, that is never too high.
 */
export interface Counts {
  /** Copies stored, repeats included. */
  received: number;
  /** Redeliveries since the counter last settled. Each may be a repeat, and would then hide one loss. */
  redelivered?: number;
  /** Reported as lost; less what the counter is known to have missed. */
  writtenOff: number;
  published: number;
  fetched: number;
  /** What came and what waits add up to this at least, unless some were lost. It needs no statistics. */
  floor?: number;
  /** A loss that one reading showed. It counts once the next shows it too. */
  hint: number;
  /** When the counter last added up. */
  balancedAt: number;
  /** Since when neither side of the sum has moved. */
  still: { since: number; accounted: number };
  /** All that the queue was given before this time has left it. */
  emptiedThrough: number;
  /** What waited at `at` has left once `received` reaches `through`. */
  backlog: { at: number; through: number } | null;
  /** A gap that waits for its number. */
  doubt: (Drop & { from: number; raisedAt: number }) | null;
  /** The last drop that the witness saw. The statistics can show one in several parts. */
  cause: { reason: DropReason; at: number } | null;
}

export interface Drop {
  reason: DropReason;
  /** Set if the witness did not see it, so that perhaps nothing was lost. */
  detail?: string;
}

export interface CountsContext {
  /** Copies that had come by the reading, and are not in `received`. Negative if later ones already are. */
  unstored: number;
  drop: Drop | null;
  /** The queue is about to be left, so no doubt can wait. */
  isLeaving: boolean;
}

/** Two rounds of the broker's statistics, at their default interval. */
const SETTLE_MS = 12_000;
/** Far longer than statistics can lag. */
const REBASE_MS = 10 * 60_000;

const CAUSES: Record<DropReason, string> = {
  OVERFLOW: "The tap's queue dropped its oldest copies: it was full, or was given a body larger than the buffer.",
  EXPIRED: "Copies waited for longer than the buffer's age limit, or their own expiration.",
  TAKEN: "Someone else fetched copies from the tap's queue.",
  DROPPED: "Copies left the tap's queue unread, as by a purge or another consumer.",
};

export function newCounts(since: number): Counts {
  return {
    received: 0,
    writtenOff: 0,
    published: 0,
    fetched: 0,
    hint: 0,
    balancedAt: since,
    still: { since, accounted: 0 },
    emptiedThrough: since,
    backlog: null,
    doubt: null,
    cause: null,
  };
}

function progress(counts: Counts, reading: Reading, received: number): Pick<Counts, 'emptiedThrough' | 'backlog'> {
  if (reading.ready === 0) return { emptiedThrough: reading.startedAt, backlog: null };
  const { backlog, emptiedThrough } = counts;
  if (backlog && received < backlog.through) return { emptiedThrough, backlog };
  return {
    emptiedThrough: backlog?.at ?? emptiedThrough,
    backlog: { at: reading.startedAt, through: received + reading.ready },
  };
}

export function followCounts(last: Counts, reading: Reading, context: CountsContext): { counts: Counts; gaps: Gap[] } {
  const { startedAt, endedAt: to, published } = reading;
  const received = last.received + context.unstored;
  const accounted = received + reading.ready;
  const doubt = last.doubt ?? (context.drop && { ...context.drop, from: last.emptiedThrough, raisedAt: to });
  const recent =
    last.cause && (to - last.cause.at < 2 * SETTLE_MS || last.balancedAt < last.cause.at) ? last.cause : null;
  const isStill = accounted === last.still.accounted && published === last.published;
  const counts: Counts = {
    ...last,
    ...progress(last, reading, received),
    published: published ?? last.published,
    still: isStill ? last.still : { since: to, accounted },
    doubt,
    cause: reading.dropped ? { reason: reading.dropped, at: to } : recent,
  };

  const shortfall = published === null ? null : published - accounted - last.writtenOff;
  const seen = Math.max(shortfall ?? 0, (last.floor ?? 0) - accounted, 0);
  const missed = context.isLeaving ? seen : Math.min(seen, last.hint);
  counts.hint = seen - missed;
  counts.writtenOff += missed;
  counts.floor = Math.max((last.floor ?? 0) - missed, accounted - reading.twice);
  // Under traffic the counter's lag can be just as large as a loss, so only a sum that has stood still shows none.
  const hasStood = to - counts.still.since > SETTLE_MS / 2;
  if (shortfall === missed && (missed > 0 || hasStood)) counts.balancedAt = startedAt;
  // The counter misses what arrives by dead-lettering, and would hide as many losses for ever.
  if (shortfall !== null && shortfall < 0 && to - counts.still.since > REBASE_MS) counts.writtenOff += shortfall;

  if (last.redelivered && !doubt && seen === 0 && shortfall !== null && to - counts.still.since > SETTLE_MS) {
    const hidden = shortfall < 0 ? last.redelivered + shortfall : 0;
    const settled = { ...counts, redelivered: 0, writtenOff: last.writtenOff + shortfall, balancedAt: startedAt };
    const detail = 'Some copies came twice, so the statistics cannot say whether as many others were lost.';
    const gap: Gap = {
      reason: 'DROPPED',
      missed: hidden,
      accuracy: 'AT_MOST',
      from: last.balancedAt - SETTLE_MS,
      to,
      detail,
    };
    return { counts: settled, gaps: hidden > 0 ? [gap] : [] };
  }
  if (missed > 0) {
    const reason = doubt?.reason ?? (reading.fetched > last.fetched ? 'TAKEN' : (recent?.reason ?? 'DROPPED'));
    const from = Math.min(doubt?.from ?? to, last.balancedAt - SETTLE_MS);
    const detail = `${CAUSES[reason]} The number comes from the broker's counts, which lag and can miss messages.`;
    const gap: Gap = { reason, missed, accuracy: 'ESTIMATE', from, to, detail };
    return { counts: { ...counts, doubt: null, fetched: reading.fetched }, gaps: [gap] };
  }
  const waitMs = reading.hasStatistics ? SETTLE_MS : 0;
  const isDue = doubt && (context.isLeaving || (to - doubt.raisedAt >= waitMs && counts.hint === 0));
  if (!isDue) return { counts, gaps: [] };
  const detail = doubt.detail ?? `${CAUSES[doubt.reason]} The broker does not say how many.`;
  return { counts: { ...counts, doubt: null }, gaps: [{ ...uncounted(doubt.reason, detail), from: doubt.from, to }] };
}
