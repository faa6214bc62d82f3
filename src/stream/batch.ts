import type { Matcher } from '../message/filter/matcher.ts';
import {
  isGap,
  type LogEntry,
  type LogExtent,
  type LoggedGap,
  type LoggedMessage,
  type Position,
} from '../model/log.ts';
import type { Tap } from '../model/resource.ts';
import { Turn } from '../model/turns.ts';

/** Everything in a tap's log between two positions that passes the filter. Its gaps come before its messages. */
export interface Batch {
  /** Its spec is the present one, but its status may be old. */
  tap: Tap;
  from: Position;
  to: Position;
  gaps: LoggedGap[];
  messages: LoggedMessage[];
  /** How many were passed over because what would decide could not be read. */
  unsearched: number;
}

export function retentionGap(
  tap: Tap,
  from: Position,
  { trimmed, trimmedThrough }: LogExtent,
  isFiltered: boolean,
): LoggedGap {
  const missed = Math.max(0, trimmed.messages - from.messages);
  const gapsTrimmed = trimmed.sequence - from.sequence - missed;
  const detail = [
    "The tap's retention took these messages before they were read.",
    isFiltered && 'How many of them matched the filter is not known.',
    gapsTrimmed > 0 && `It also took ${gapsTrimmed} gaps, whose losses are not counted here.`,
  ];
  return {
    position: trimmed,
    node: null,
    reason: 'RETENTION',
    missed,
    accuracy: gapsTrimmed > 0 ? 'ESTIMATE' : isFiltered ? 'AT_MOST' : 'EXACT',
    // When they were sent went with them.
    from: tap.createdAt.getTime(),
    to: trimmedThrough?.getTime() ?? Date.now(),
    detail: detail.filter(Boolean).join(' '),
  };
}

/** Takes entries until a gap follows a message, or `room` messages are taken. */
export async function toBatch(
  tap: Tap,
  from: Position,
  entries: readonly LogEntry[],
  matcher: Matcher | null,
  room: number,
): Promise<Batch> {
  const turn = new Turn();
  const batch: Batch = { tap, from, to: from, gaps: [], messages: [], unsearched: 0 };
  for (const entry of entries) {
    if (isGap(entry)) {
      if (batch.messages.length > 0) break;
      batch.gaps.push(entry);
    } else {
      if (batch.messages.length >= room) break;
      const verdict = matcher ? matcher(entry, tap.spec) : 'MATCH';
      if (verdict === 'MATCH') batch.messages.push(entry);
      else if (verdict === 'UNSURE') batch.unsearched++;
      if (matcher && turn.isOver) await turn.next();
    }
    batch.to = entry.position;
  }
  return batch;
}

/** Two batches that follow one another and hold the same entries. Null if it has only one. */
export function splitBatch(batch: Batch): [Batch, Batch] | null {
  const { gaps, messages } = batch;
  const half = Math.floor((gaps.length + messages.length) / 2);
  const last = gaps[half - 1] ?? messages[half - 1 - gaps.length];
  if (!last) return null;
  const cut = Math.max(0, half - gaps.length);
  // Where the unsearched lay is not known. Counted in the first, a reader that resumes between the two misses none.
  return [
    { ...batch, to: last.position, gaps: gaps.slice(0, half), messages: messages.slice(0, cut) },
    { ...batch, from: last.position, gaps: gaps.slice(half), messages: messages.slice(cut), unsearched: 0 },
  ];
}
