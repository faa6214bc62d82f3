import { checkedText } from '../../message/filter/filter.ts';
import { cursorCodec, NUMBER } from '../../model/cursor.ts';
import type { LoggedMessage } from '../../model/log.ts';
import { remember } from '../../model/memo.ts';
import type { Tap } from '../../model/resource.ts';
import type { Hit, Moment } from '../../store/log/search-ids.ts';
import { ID_FIELDS, type IdField } from '../../store/log/segment.ts';
import type { Store } from '../../store/store.ts';
import { PAGE_BYTES, type SearchLimits } from './limits.ts';

export interface IdRequest {
  id: string;
  /** Null for any. */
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
  const id = checkedText(request.id, 'id');
  const fields = request.field ? [request.field] : ID_FIELDS;
  const tapOf = remember((tapId: string) => store.resources.withIds([tapId]).then(([tap]) => tap as Tap | undefined));
  let at = request.after === null ? null : decodeMoment(request.after);

  const kept: (NonNullable<Hit['found']> & { moment: Moment })[] = [];
  let bytes = 0;
  const take = ({ moment, found }: Hit): boolean => {
    if (found) {
      if (kept.length === request.size || bytes >= PAGE_BYTES || limits.isFull) return false;
      kept.push({ ...found, moment });
      bytes += found.bytes;
      limits.noteReturned(found.bytes);
    }
    at = moment;
    limits.noteStep();
    return Boolean(found) || !limits.isLate;
  };
  let hasNextPage = limits.isLate || limits.isFull;
  for await (const hit of hasNextPage ? [] : store.ids.find({ id, fields, tapOf, tapIds: request.tapIds }, at)) {
    hasNextPage = !take(hit);
    if (hasNextPage) break;
  }

  const found = kept.map(({ message, tap, moment }) => ({ message, tap, cursor: encodeMoment(moment) }));
  return { found, endCursor: at && encodeMoment(at), hasNextPage };
}
