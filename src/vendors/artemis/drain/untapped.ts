import type { Gap } from '../../../model/log.ts';
import { uncounted } from '../../../port/losses.ts';
import type { DrainFacts } from './counts.ts';
import type { Reading } from './reading.ts';

/** Set while the cluster has a member that the tap is not on. */
export interface Untapped {
  /** Gaps cover its time up to here. */
  reportedThrough: number;
  cause: string;
}

/**
 * Nothing tells what such a member is sent, so gaps cover all of its time: one when it is first seen, one after
 * another while it stays, and one when it goes or the tap does. `completeThrough` is a time before it was there.
 */
export function followUntapped(
  previous: Untapped | null,
  reading: Reading,
  completeThrough: number,
  context: DrainFacts,
): { untapped: Untapped | null; gaps: Gap[] } {
  const now = context.isRetiring ? '' : reading.untapped.join(' ');
  const cause = now || previous?.cause;
  const isEarly = now && previous && reading.endedAt - previous.reportedThrough < context.gapSpacingMs;
  if (!cause || isEarly) return { untapped: previous, gaps: [] };
  const gap = {
    ...uncounted('TAP_ABSENT', cause),
    from: previous?.reportedThrough ?? completeThrough,
    to: reading.endedAt,
  };
  return { untapped: now ? { reportedThrough: reading.endedAt, cause } : null, gaps: [gap] };
}
