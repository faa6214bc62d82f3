import { type Loss, uncounted } from '../../../port/losses.ts';
import type { Reading } from './reading.ts';

const RISING = ['added', 'acknowledged', 'expired', 'killed'] as const;

/** How far each of the broker's counters is accounted for. */
export interface Counts {
  evicted: number;
  expired: number;
  /** Distinct copies. */
  killed: number;
  /** The broker kills an unreadable copy again at each attachment, and takes it off its message count again. */
  rekilled: number;
  unadded: number;
  /** The least that was unadded at the last reading of an empty address. Older checkpoints lack it. */
  unaddedWhenEmpty?: number;
  /** Older checkpoints lack it. */
  skipped?: number;
  /** What the broker's count of acknowledgements will be once all of ours have reached it. */
  accepted: number;
  /** The broker's counters at the last reading. */
  last: Pick<Reading, (typeof RISING)[number]>;
  /** Set while moving counters hint at a loss that may yet turn out to be none. */
  doubtedSince: number | null;
  dropsReportedAt: number;
  /** Copies that we stored may have outlived the old counters unacknowledged, and be among those lost. */
  mayCountStored: boolean;
}

/** What the drain knows that the counters do not show. */
export interface DrainFacts {
  /** Taken just before this attachment. */
  before: Pick<Reading, 'killed' | 'hasUnreadable'>;
  /** At the first reading of an attachment: how many copies have come again that were stored before. */
  opening: { redelivered: number } | null;
  isRetiring: boolean;
  /** No copy has arrived or been killed since the last reading. */
  isQuiet: boolean;
  tapCreatedAt: number;
  /** Other nodes had the tap before this one did. */
  hasJoinedLate: boolean;
  /** How long the gap of a loss that goes on may grow before it is reported. */
  gapSpacingMs: number;
}

/** A doubt that traffic keeps open for this long is reported as a possible loss. */
const LONGEST_DOUBT_MS = 10 * 60_000;
const LONGEST_DOUBT_AT_REMOVAL_MS = 5000;
/** Every rollback looks like a drop, so these gaps are merged. */
const DROP_GAP_SPACING_MS = 60_000;

const COUNTERS_RESET = uncounted(
  'OVERFLOW',
  "Someone reset the counters of the tap's queue, so whether it let copies go cannot be told.",
);

/** For a new queue or a restarted broker. A gap covers the time before, so only a first install counts drops from 0. */
export function freshCounts(previous: Counts | null, reading: Reading): Counts {
  return {
    evicted: 0,
    expired: 0,
    killed: 0,
    rekilled: 0,
    unadded: previous ? reading.unadded.high : 0,
    // The counting address outlives the queue.
    skipped: previous?.skipped,
    accepted: 0,
    last: { added: 0, acknowledged: 0, expired: 0, killed: 0 },
    doubtedSince: null,
    dropsReportedAt: 0,
    mayCountStored: previous !== null && previous.accepted > previous.last.acknowledged,
  };
}

export function heldCopies({ rekilled }: Counts, { held }: Reading): number {
  return held + rekilled;
}

interface Finding {
  /** The new value for `Counts`. */
  accounted: number;
  missed: number;
  isInDoubt: boolean;
}

/**
 * A copy that is routed but not added was dropped or rolled back, or is still on its way: in an open transaction or a
 * journal write. Those on their way take the address's memory, but only a moment after they are counted as routed. So
 * it takes two readings of an empty address to rule them out.
 */
function findDrops(counts: Counts, reading: Reading, facts: DrainFacts, isOverdue: boolean): Finding {
  const { low, high } = reading.unadded;
  const accounted = Math.min(counts.unadded, high);
  if (low <= accounted) return { accounted, missed: 0, isInDoubt: false };
  const isSpaced = facts.isRetiring || reading.endedAt - counts.dropsReportedAt >= DROP_GAP_SPACING_MS;
  const isSure = reading.fill === 'full' || (reading.fill === 'empty' && (counts.unaddedWhenEmpty ?? 0) > accounted);
  const isDue = isOverdue || (isSpaced && isSure);
  return isDue
    ? { accounted: high, missed: high - accounted, isInDoubt: false }
    : { accounted, missed: 0, isInDoubt: true };
}

/** Repeated kills show as a message count below zero, so their number is only sure once the queue has run dry. */
function findKills(alreadyAccounted: number, distinct: number, facts: DrainFacts, isOverdue: boolean): Finding {
  const accounted = Math.min(alreadyAccounted, distinct);
  const isInDoubt = distinct > accounted && facts.before.hasUnreadable && !facts.isQuiet && !isOverdue;
  return isInDoubt
    ? { accounted, missed: 0, isInDoubt }
    : { accounted: distinct, missed: distinct - accounted, isInDoubt };
}

export function countLosses(counts: Counts, reading: Reading, facts: DrainFacts): { counts: Counts; losses: Loss[] } {
  const last = {
    added: reading.added,
    acknowledged: reading.acknowledged,
    expired: reading.expired,
    killed: reading.killed,
  };
  if (RISING.some((counter) => last[counter] < counts.last[counter])) {
    const { evicted, expired, killed, acknowledged: accepted } = reading;
    const rebased = { last, evicted: evicted.high, expired, killed: killed - counts.rekilled, accepted };
    return {
      counts: { ...freshCounts(counts, reading), ...rebased, rekilled: counts.rekilled },
      losses: [COUNTERS_RESET],
    };
  }
  const patienceMs = facts.isRetiring ? LONGEST_DOUBT_AT_REMOVAL_MS : LONGEST_DOUBT_MS;
  const isOverdue = counts.doubtedSince !== null && reading.endedAt - counts.doubtedSince >= patienceMs;
  // A full ring evicts high priorities first, so with mixed ones a gap's count holds, but its place and `from` may not.
  const evicted = Math.max(0, reading.evicted.low - counts.evicted);
  const expired = Math.max(0, reading.expired - counts.expired);
  const consumed = Math.max(0, reading.acknowledged - counts.accepted);
  // A counting address that was made again starts at zero.
  const skipped = reading.skipped - (reading.skipped < (counts.skipped ?? 0) ? 0 : (counts.skipped ?? 0));
  // A purge counts as killing too; with nothing unreadable, that is all it can have been.
  const purged = facts.opening && !facts.before.hasUnreadable ? Math.max(0, facts.before.killed - counts.killed) : 0;
  const rekilled = facts.before.hasUnreadable ? Math.max(counts.rekilled, -reading.held) : counts.rekilled;
  // A count that repeated kills have bent cannot show our copies in delivery, so their acknowledgements are waited for.
  const isAckOnItsWay = facts.before.hasUnreadable && reading.acknowledged < counts.accepted && !isOverdue;
  const isQuiet = facts.isQuiet && !isAckOnItsWay;
  const kills = findKills(counts.killed + purged, reading.killed - rekilled, { ...facts, isQuiet }, isOverdue);
  const drops = findDrops(counts, reading, facts, isOverdue);

  // Copies stored just before a crash were never acknowledged. Those that did not come again went first, as the
  // oldest, and are no loss.
  const unacknowledged = facts.opening ? Math.max(0, counts.accepted - reading.acknowledged) : 0;
  let unexplained = unacknowledged - Math.min(unacknowledged, facts.opening?.redelivered ?? 0);
  const lessStored = (gone: number): number => {
    const stored = Math.min(gone, unexplained);
    unexplained -= stored;
    return gone - stored;
  };

  const isStill = reading.evicted.low === reading.evicted.high;
  const exact = counts.mayCountStored ? 'AT_MOST' : 'EXACT';
  const losses: Loss[] = [
    {
      reason: 'OVERFLOW',
      missed: lessStored(evicted),
      accuracy: isStill ? exact : 'ESTIMATE',
      detail: isStill
        ? 'The buffer was at its message limit, and let its oldest copies go.'
        : 'The buffer is at its message limit, and still letting its oldest copies go. Any more are in the next gap.',
    },
    {
      reason: 'EXPIRED',
      missed: lessStored(expired),
      accuracy: exact,
      detail: "Copies reached the buffer's age limit before they were read.",
    },
    {
      reason: 'TAKEN',
      missed: consumed + lessStored(purged),
      accuracy: exact,
      detail: "Someone else consumed, moved or purged copies in the tap's queue.",
    },
    {
      reason: 'UNREADABLE',
      missed: kills.missed,
      accuracy: facts.before.hasUnreadable ? 'AT_MOST' : 'EXACT',
      detail: 'The broker discarded copies: it could not convert them to AMQP, or an operator deleted them just then.',
    },
    {
      reason: 'OVERFLOW',
      missed: drops.missed,
      accuracy: 'AT_MOST',
      detail:
        'These sends never reached the buffer. Either it or the broker was at its size limit and dropped the copies, or the producer rolled them back; the broker does not say which.',
    },
    {
      reason: 'SKIPPED',
      missed: skipped,
      accuracy: 'AT_MOST',
      detail:
        "These durable messages were so close to the journal's record limit that a copy could have failed their producer. The count includes any that were rolled back.",
    },
  ];

  const isSettled = isQuiet && reading.held + rekilled === 0 && isStill && evicted === 0;
  const isInDoubt = drops.isInDoubt || kills.isInDoubt;
  const next: Counts = {
    evicted: counts.evicted + evicted,
    expired: counts.expired + expired,
    killed: kills.accounted,
    rekilled,
    unadded: drops.accounted,
    unaddedWhenEmpty: reading.fill === 'empty' ? reading.unadded.low : counts.unaddedWhenEmpty,
    skipped: reading.skipped,
    // What is still unexplained may be an acknowledgement on its way.
    accepted: isSettled ? reading.acknowledged : counts.accepted + consumed - unacknowledged + unexplained,
    last,
    doubtedSince: isInDoubt ? (counts.doubtedSince ?? reading.endedAt) : null,
    dropsReportedAt: drops.missed > 0 ? reading.endedAt : counts.dropsReportedAt,
    mayCountStored: false,
  };
  return { counts: next, losses: losses.filter(({ missed }) => missed !== 0) };
}
