// A failover to a standby that was behind sets a log back, and the same sequence numbers then go to other entries. So
// the first claim on a new timeline records where the log stood: a fork. What follows belongs to a new era, which
// cursors and ids name. One of an earlier era that lies past the fork is known to be of an entry that was lost.
import type { Position } from '../../model/log.ts';
import type { Fork, Tap } from '../../model/resource.ts';

export type Forked = Pick<Tap, 'id' | 'forks'>;

/** That of the entry with this number, or else the newest. It is 0 before any fork. */
export function eraOf({ forks }: Pick<Tap, 'forks'>, sequence = Number.POSITIVE_INFINITY): number {
  return forks?.findLast((fork) => fork.sequence < sequence)?.era ?? 0;
}

/** Where the log went another way before it reached this place; null if the place is still in it. */
export function forkBefore({ forks }: Pick<Tap, 'forks'>, era: number, sequence: number): Position | null {
  const fork = forks?.find((each) => each.era > era);
  return fork && fork.sequence < sequence ? { sequence: fork.sequence, messages: fork.messages } : null;
}

/** An era is a time, not a count, since a second failover may lose the record of the first. */
export function forkAt(tap: Pick<Tap, 'forks'>, head: Position): Fork {
  return { ...head, era: Math.max(Date.now(), eraOf(tap) + 1) };
}
