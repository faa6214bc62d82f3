import { isDeepStrictEqual } from 'node:util';
import { type Hazard, hazard } from '../../model/hazard.ts';
import { counted } from '../../model/plural.ts';
import type { Replay } from '../../store/replays.ts';

type Course = Pick<Replay, 'broker' | 'destination' | 'selection' | 'through'>;

const timeOf = (ms: number | undefined): string | undefined => (ms === undefined ? ms : new Date(ms).toISOString());

/** Through JSON, since one may be stored and the other not. */
function isSameCourse(one: Course, other: Course): boolean {
  const plain = ({ broker, destination, selection, through }: Course): unknown =>
    JSON.parse(JSON.stringify([broker, destination, selection?.filter, selection?.includesReplays, through]));
  return isDeepStrictEqual(plain(one), plain(other));
}

function continues(later: Replay, earlier: Replay): boolean {
  return later.sequence > earlier.sequence && later.selection?.after === earlier.cursor && isSameCourse(later, earlier);
}

/** The input that goes on from where a replay ended. Null if nothing is left, or another of its tap's has gone on. */
export function remainderOf(replay: Replay, tap: string, ofTap: readonly Replay[]): object | null {
  const { state, selection, total, sent, inDoubt, cursor, through, broker, node, destination, perSecond } = replay;
  if (state === 'RUNNING' || sent >= total || cursor === through || !selection) return null;
  if (ofTap.some((other) => continues(other, replay))) return null;
  const { filter, includesReplays, isNodeChosen } = selection;
  return {
    ...{ tap, after: cursor, through, broker, ...(isNodeChosen && { node }), to: destination, perSecond },
    filter: filter && {
      ...filter,
      capturedFrom: timeOf(filter.capturedFrom),
      capturedBefore: timeOf(filter.capturedBefore),
    },
    includeReplays: includesReplays,
    // `sent` also counts what the broker accepted behind a refused message.
    maxMessages: Math.min(total - sent + inDoubt, total),
  };
}

/** What a new replay may send twice if it goes on from where one of its tap's ended. Those come newest first. */
export function repeatsOf(
  next: Course & Pick<Replay, 'cursor' | 'total'>,
  ofTap: readonly Replay[],
): { inDoubt: number; hazards: Hazard[] } {
  const ended = ofTap.find(
    (each) => each.state !== 'RUNNING' && each.cursor === next.cursor && isSameCourse(each, next),
  );
  const successor = ended && ofTap.find((each) => continues(each, ended));
  const inDoubt = Math.min(ended?.inDoubt ?? 0, next.total);
  const message = successor
    ? `The replay ${successor.id} has already gone on from here, so up to ${counted(next.total, 'message')} would arrive twice.`
    : `Up to ${counted(inDoubt, 'message')} would arrive twice, since the replay ${ended?.id} ended in the middle of a burst.`;
  const mayRepeat = (successor ? next.total : inDoubt) > 0;
  return { inDoubt, hazards: mayRepeat ? [hazard('HARMFUL', 'DELIVERED_AGAIN', message)] : [] };
}
