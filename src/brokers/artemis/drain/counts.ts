import type { Gap } from '../../../model/log.ts';
import type { Reading } from './reading.ts';

export type Loss = Omit<Gap, 'from' | 'to'>;

/** How far each of the broker's counters is accounted for. */
export interface Counts {
  evicted: number;
  expired: number;
  /** Distinct copies. */
  killed: number;
  /** The broker kills an unreadable copy again at each attachment, and takes it off its message count again. */
  rekilled: number;
  unadded: number;
  /** What the broker's count of acknowledgements will be once all of ours have reached it. */
  accepted: number;
  /** The broker's counters at the last reading. */
  acknowledged: number;
  routed: number;
  /** Set while moving counters hint at a loss that may yet turn out to be none. */
  doubt: { since: number; isAboutDrops: boolean } | null;
  /** Copies that we stored may have outlived the old counters unacknowledged, and be among those lost. */
  mayCountStored: boolean;
}

/** What the drain knows that the counters do not show. */
export interface DrainFacts {
  /** Taken just before this attachment. */
  before: Pick<Reading, 'killed' | 'hasUnreadable'>;
  /** At the first reading of an attachment: how many copies have come again that were stored before. */
  opening: { redelivered: number } | null;
  /** False when the address provably had room since the last reading. */
  mayHaveDropped: boolean;
  /** No copy has arrived or been killed since the last reading. */
  isQuiet: boolean;
}

/** A doubt that traffic keeps open for this long is reported as a possible loss. */
const LONGEST_DOUBT_MS = 30_000;

/** For a new queue or a restarted broker. A gap covers the time before, so only a first install counts drops from 0. */
export function freshCounts(previous: Counts | null, reading: Reading): Counts {
  return {
    evicted: 0,
    expired: 0,
    killed: 0,
    rekilled: 0,
    unadded: previous ? reading.unadded.high : 0,
    accepted: 0,
    acknowledged: 0,
    routed: reading.routed,
    doubt: null,
    mayCountStored: previous !== null && previous.accepted > previous.acknowledged,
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

/** A copy that is routed but not added was dropped, or is on its way to the journal, or is in a transaction. */
function findDrops(counts: Counts, reading: Reading, facts: DrainFacts, isOverdue: boolean): Finding {
  const { low, high } = reading.unadded;
  const accounted = Math.min(counts.unadded, high);
  if (low <= accounted) return { accounted, missed: 0, isInDoubt: false };
  // These were routed by the last reading and are still not added, so they are not merely on their way.
  const lasting = counts.routed - reading.added;
  if (counts.doubt?.isAboutDrops) {
    const isConfirmed = lasting > accounted || isOverdue;
    return isConfirmed
      ? { accounted: high, missed: high - accounted, isInDoubt: false }
      : { accounted, missed: 0, isInDoubt: true };
  }
  if (facts.mayHaveDropped) return { accounted, missed: 0, isInDoubt: true };
  return { accounted: Math.max(accounted, lasting), missed: 0, isInDoubt: false };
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
  const isOverdue = counts.doubt !== null && reading.endedAt - counts.doubt.since >= LONGEST_DOUBT_MS;
  const evicted = Math.max(0, reading.evicted.low - counts.evicted);
  const expired = Math.max(0, reading.expired - counts.expired);
  const consumed = Math.max(0, reading.acknowledged - counts.accepted);
  // A purge counts as killing too; with nothing unreadable, that is all it can have been.
  const purged = facts.opening && !facts.before.hasUnreadable ? Math.max(0, facts.before.killed - counts.killed) : 0;
  const rekilled = facts.before.hasUnreadable ? Math.max(counts.rekilled, -reading.held) : counts.rekilled;
  const kills = findKills(counts.killed + purged, reading.killed - rekilled, facts, isOverdue);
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
        'The buffer or the broker may have been at its size limit, and dropped the newest copies. Sends in open or rolled-back transactions are in this count too.',
    },
  ];

  const isSettled = facts.isQuiet && reading.held + rekilled === 0 && isStill && evicted === 0;
  const isInDoubt = drops.isInDoubt || kills.isInDoubt;
  const next: Counts = {
    evicted: counts.evicted + evicted,
    expired: counts.expired + expired,
    killed: kills.accounted,
    rekilled,
    unadded: drops.accounted,
    // What is still unexplained may be an acknowledgement on its way.
    accepted: isSettled ? reading.acknowledged : counts.accepted + consumed - unacknowledged + unexplained,
    acknowledged: reading.acknowledged,
    routed: reading.routed,
    doubt: isInDoubt ? { since: counts.doubt?.since ?? reading.endedAt, isAboutDrops: drops.isInDoubt } : null,
    mayCountStored: false,
  };
  return { counts: next, losses: losses.filter(({ missed }) => missed !== 0) };
}
