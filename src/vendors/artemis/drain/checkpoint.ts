import type { Gap } from '../../../model/log.ts';
import { type Bypass, followBypass } from './bypass.ts';
import { type Continuity, followContinuity } from './continuity.ts';
import { type Counts, countLosses, type DrainFacts, freshCounts, heldCopies } from './counts.ts';
import type { Reading } from './reading.ts';
import { followUntapped, type Untapped } from './untapped.ts';

/**
 * Turns readings into gaps. A message is lost if the tap was not there (continuity.ts), its buffer never got a copy or
 * let it go (counts.ts), it passed no divert (bypass.ts), or it went to a cluster member without the tap (untapped.ts).
 * A checkpoint says what has been reported so far; it is stored with the gaps and messages that it accounts for, so
 * that each loss is reported once, whenever the gateway dies.
 */
export interface Checkpoint {
  version: 1;
  continuity: Continuity;
  counts: Counts;
  /** Older checkpoints lack these two. */
  bypass?: Bypass | null;
  untapped?: Untapped | null;
  /** All that was sent to this node before this time is stored or covered by a gap, so the next gap starts here. */
  completeThrough: number;
  /** `completeThrough` moves here once this many copies have left the queue. */
  mark: { at: number; added: number } | null;
}

export interface Accounted {
  checkpoint: Checkpoint;
  gaps: Gap[];
}

function advance(
  from: number,
  mark: Checkpoint['mark'],
  reading: Reading,
): Pick<Checkpoint, 'completeThrough' | 'mark'> {
  if (reading.held === 0) return { completeThrough: reading.startedAt, mark: null };
  const now = { at: reading.startedAt, added: reading.added };
  if (!mark) return { completeThrough: from, mark: now };
  const hasPassed = reading.added - reading.held >= mark.added;
  return hasPassed ? { completeThrough: mark.at, mark: now } : { completeThrough: from, mark };
}

export function accountFor(previous: Checkpoint | null, reading: Reading, context: DrainFacts): Accounted {
  const { continuity, loss, hasNewCounters } = followContinuity(previous?.continuity ?? null, reading, context);
  const kept = previous && !hasNewCounters ? previous.counts : freshCounts(previous?.counts ?? null, reading);
  const before = loss?.reason === 'BROKER_RESTART' ? { ...kept, skipped: 0 } : kept;
  const { counts, losses } = countLosses(before, reading, context);
  const isBroken = hasNewCounters || loss !== null || continuity.absence !== null;
  const { bypass, losses: bypassed } = followBypass(previous?.bypass ?? null, reading, { ...context, isBroken });

  const from = previous?.completeThrough ?? context.tapCreatedAt;
  const gaps = [...(loss ? [loss] : []), ...losses, ...bypassed].map((each) => ({
    ...each,
    from,
    to: reading.endedAt,
  }));
  const { untapped, gaps: elsewhere } = followUntapped(previous?.untapped ?? null, reading, from, context);
  // While a loss may be under way and not yet reported, its gap still has to start from here.
  const isInDoubt =
    continuity.absence !== null ||
    counts.doubtedSince !== null ||
    reading.filters === null ||
    Boolean(bypass?.unreported);
  const mark = hasNewCounters ? null : (previous?.mark ?? null);
  const progress = isInDoubt
    ? { completeThrough: from, mark }
    : advance(from, mark, { ...reading, held: heldCopies(counts, reading) });
  return {
    checkpoint: { version: 1, continuity, counts, bypass, untapped, ...progress },
    gaps: [...gaps, ...elsewhere],
  };
}

/** The checkpoint to store with copies that are about to be acknowledged. */
export function withAccepted(checkpoint: Checkpoint, copies: number): Checkpoint {
  return { ...checkpoint, counts: { ...checkpoint.counts, accepted: checkpoint.counts.accepted + copies } };
}

/** After a failover, accounting goes on from the partner's checkpoint. */
export function latestCheckpoint(
  stored: ReadonlyMap<string, unknown>,
  node: string,
  identity: string,
): Checkpoint | null {
  const sameJournal = ([...stored.values()] as Checkpoint[])
    .filter(({ continuity }) => continuity.identity === identity)
    .sort((a, b) => b.continuity.readAt - a.continuity.readAt);
  return sameJournal[0] ?? (stored.get(node) as Checkpoint | undefined) ?? null;
}
