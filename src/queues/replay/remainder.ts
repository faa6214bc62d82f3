import type { Replay } from '../../store/replays.ts';

const timeOf = (ms: number | undefined): string | undefined => (ms === undefined ? ms : new Date(ms).toISOString());

/** The input that sends what an ended replay left unsent. Null if there is none, or its filter is not on record. */
export function remainderOf(replay: Replay, tap: string): object | null {
  const { state, selection, total, sent, cursor, through, broker, destination, perSecond } = replay;
  if (state === 'RUNNING' || sent >= total || !selection) return null;
  const { filter, includesReplays } = selection;
  return {
    ...{ tap, after: cursor, through, broker, to: destination, perSecond },
    filter: filter && {
      ...filter,
      capturedFrom: timeOf(filter.capturedFrom),
      capturedBefore: timeOf(filter.capturedBefore),
    },
    includeReplays: includesReplays,
    maxMessages: total - sent,
  };
}
