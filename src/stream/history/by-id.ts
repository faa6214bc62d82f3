import { checkedText } from '../../message/filter/filter.ts';
import { cursorCodec, NUMBER } from '../../model/cursor.ts';
import type { LoggedMessage } from '../../model/log.ts';
import type { Tap } from '../../model/resource.ts';
import type { Hit, IdField, Moment } from '../../store/log/search-ids.ts';
import type { Store } from '../../store/store.ts';
import { FETCH_LIMITS, PAGE_BYTES, type SearchLimits } from './limits.ts';

export interface IdRequest {
  id: string;
  /** Null for either. */
  field: IdField | null;
  after: string | null;
  size: number;
  /** Only the messages of these taps. */
  tapIds?: readonly string[];
}

export interface IdPage {
  found: { message: LoggedMessage; tap: Tap; cursor: string }[];
  endCursor: string | null;
  hasNextPage: boolean;
}

const codec = cursorCodec(
  'id1',
  [NUMBER, /0|[1-9]\d{0,8}/, NUMBER],
  'This is not a cursor of `messagesById`. Pass `pageInfo.endCursor` as it came.',
);

export function encodeMoment({ time, log, sequence }: Moment): string {
  return codec.encode(time, log, sequence);
}

export function decodeMoment(cursor: string): Moment {
  const [time, log, sequence] = codec.decode(cursor);
  return { time: Number(time), log: Number(log), sequence: Number(sequence) };
}

export async function findById(store: Store, request: IdRequest, limits: SearchLimits): Promise<IdPage> {
  const { ids } = store.search;
  const id = checkedText(request.id, 'id');
  const fields: IdField[] = request.field ? [request.field] : ['messageId', 'correlationId'];
  let at = request.after === null ? null : decodeMoment(request.after);

  const kept: Hit[] = [];
  let bytes = 0;
  const take = (hit: Hit): boolean => {
    if (fields.some((field) => hit.message?.envelope[field] === id)) {
      if (kept.length === request.size || bytes >= PAGE_BYTES || limits.isFull) return false;
      kept.push(hit);
      bytes += hit.bytes;
      limits.noteReturned(hit.bytes);
    }
    at = hit.moment;
    return true;
  };
  let hasNextPage = true;
  while (hasNextPage && !limits.isLate && !limits.isFull) {
    const entries = Math.min(request.size - kept.length + 1, FETCH_LIMITS.entries);
    const { hits, isPartial } = await ids.find(id, fields, at, { ...FETCH_LIMITS, entries }, request.tapIds);
    limits.noteStep();
    if (!hits.every(take)) break;
    hasNextPage = isPartial;
  }

  const taps = kept.length > 0 ? await store.resources.withIds([...new Set(kept.map(({ tapId }) => tapId))]) : [];
  const found = kept.flatMap(({ message, tapId, moment }) => {
    const tap = taps.find((each) => each.id === tapId) as Tap | undefined;
    return tap && message ? [{ message, tap, cursor: encodeMoment(moment) }] : [];
  });
  return { found, endCursor: at && encodeMoment(at), hasNextPage };
}
