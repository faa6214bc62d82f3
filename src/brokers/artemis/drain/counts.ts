import type { Gap } from '../../../model/log.ts';
import type { Reading } from './reading.ts';

export type Loss = Omit<Gap, 'from' | 'to'>;

/** How far each of the broker's counters is accounted for. */
export interface Counts {
  evicted: number;
  expired: number;
  killed: number;
  unadded: number;
  /** What the broker's count of acknowledgements will be once all of ours have reached it. */
  accepted: number;
  /** The broker's counters at the last reading. */
  acknowledged: number;
  routed: number;
  /** One reading showed copies that were routed but not added; if the next does too, it is a gap. */
  suspectsDrops: boolean;
  /** Copies that we stored may have outlived the old counters unacknowledged, and be among those lost. */
  mayCountStored: boolean;
}

/** What the drain knows that the counters do not show. */
export interface DrainFacts {
  /** At the first reading of an attachment: how many copies have come again that were stored before. */
  opening: { redelivered: number } | null;
  /** False when the address provably had room since the last reading. */
  mayHaveDropped: boolean;
  /** No copy has arrived since the reading began. */
  isQuiet: boolean;
  /** The broker kills an unreadable copy again at each attachment, until it restarts. */
  mayRecountKills: boolean;
  isRetiring: boolean;
}

/** For a new queue or a restarted broker. A gap covers the time before, so only a first install counts drops from 0. */
export function freshCounts(previous: Counts | null, reading: Reading): Counts {
  return {
    evicted: 0,
    expired: 0,
    killed: 0,
    unadded: previous ? reading.unadded.high : 0,
    accepted: 0,
    acknowledged: 0,
    routed: reading.routed,
    suspectsDrops: false,
    mayCountStored: previous !== null && previous.accepted > previous.acknowledged,
  };
}

function drops(
  before: Counts,
  reading: Reading,
  facts: DrainFacts,
): Pick<Counts, 'unadded' | 'suspectsDrops'> & { missed: number } {
  const { low, high } = reading.unadded;
  const unadded = Math.min(before.unadded, high);
  if (low <= unadded) return { unadded, suspectsDrops: false, missed: 0 };
  if (before.suspectsDrops || (facts.mayHaveDropped && facts.isRetiring)) {
    return { unadded: high, suspectsDrops: false, missed: high - unadded };
  }
  if (facts.mayHaveDropped) return { unadded, suspectsDrops: true, missed: 0 };
  // There was room, so these are transactions. Only those older than the last reading are written off as rolled back.
  return { unadded: Math.max(unadded, before.routed - reading.added), suspectsDrops: false, missed: 0 };
}

export function countLosses(before: Counts, reading: Reading, facts: DrainFacts): { counts: Counts; losses: Loss[] } {
  const evicted = Math.max(0, reading.evicted.low - before.evicted);
  const expired = Math.max(0, reading.expired - before.expired);
  const killed = Math.max(0, reading.killed - before.killed);
  const taken = Math.max(0, reading.acknowledged - before.accepted);
  const { missed: dropped, ...dropCounts } = drops(before, reading, facts);

  // Copies stored just before a crash were never acknowledged. Those that did not come again were evicted or
  // expired, and are no loss.
  const unacknowledged = facts.opening ? Math.max(0, before.accepted - reading.acknowledged) : 0;
  const redelivered = Math.min(unacknowledged, facts.opening?.redelivered ?? 0);
  const storedEvicted = Math.min(evicted, unacknowledged - redelivered);
  const storedExpired = Math.min(expired, unacknowledged - redelivered - storedEvicted);

  const isStill = reading.evicted.low === reading.evicted.high;
  const exact = before.mayCountStored ? 'AT_MOST' : 'EXACT';
  const losses: Loss[] = [
    {
      reason: 'OVERFLOW',
      missed: evicted - storedEvicted,
      accuracy: isStill ? exact : 'ESTIMATE',
      detail: isStill
        ? 'The buffer was at its message limit, and let its oldest copies go.'
        : 'The buffer is at its message limit, and still letting its oldest copies go. Any more are in the next gap.',
    },
    {
      reason: 'EXPIRED',
      missed: expired - storedExpired,
      accuracy: exact,
      detail: "Copies reached the buffer's age limit before they were read.",
    },
    {
      reason: 'UNREADABLE',
      missed: killed,
      accuracy: facts.mayRecountKills ? 'AT_MOST' : 'EXACT',
      detail: "The broker could not convert copies to AMQP, and discarded them. The broker's log has the cause.",
    },
    {
      reason: 'TAKEN',
      missed: taken,
      accuracy: exact,
      detail: "Someone else consumed, moved or purged copies in the tap's queue.",
    },
    {
      reason: 'OVERFLOW',
      missed: dropped,
      accuracy: 'AT_MOST',
      detail:
        'The buffer or the broker may have been at its size limit, and dropped the newest copies. Sends in open or rolled-back transactions are in this count too.',
    },
  ];

  const isSettled = facts.isQuiet && reading.held === 0 && isStill && evicted === 0;
  const counts: Counts = {
    evicted: before.evicted + evicted,
    expired: before.expired + expired,
    killed: before.killed + killed,
    ...dropCounts,
    accepted: isSettled ? reading.acknowledged : before.accepted + taken - redelivered - storedEvicted - storedExpired,
    acknowledged: reading.acknowledged,
    routed: reading.routed,
    mayCountStored: false,
  };
  return { counts, losses: losses.filter(({ missed }) => missed !== 0) };
}
