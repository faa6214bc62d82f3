import type { MessageFilter } from '../../message/filter/filter.ts';
import { Failure } from '../../model/failure.ts';
import { invalid, type Maybe } from '../../model/input.ts';
import type { LogExtent, LoggedGap, LoggedMessage, Position } from '../../model/log.ts';
import type { Tap } from '../../model/resource.ts';
import { encodeCursor, positionOf } from '../../store/log/cursor.ts';

export interface LogPage {
  messages: LoggedMessage[];
  gaps: LoggedGap[];
  /** Cut bodies of which the filter could not tell. */
  unsearched: number;
  end: Position;
  hasNextPage: boolean;
}

/** What a replay needs of the taps' logs. */
export interface Logs {
  extent(tap: Tap): Promise<LogExtent | null>;
  /** A page, which may be short, of what lies strictly between two cursors. */
  stretch(tap: Tap, after: string, before: string | null, filter: MessageFilter | null): Promise<LogPage>;
}

export interface RangeInput {
  from?: Maybe<string>;
  after?: Maybe<string>;
  through?: Maybe<string>;
}

/** Its end is fixed at the start, since replays are captured again and would otherwise feed themselves. */
export interface Range {
  tap: Tap;
  after: Position;
  through: Position;
  /** The cursor of the entry past its end, if there was one. */
  before: string | null;
  filter: MessageFilter | null;
}

export async function rangeOf(logs: Logs, tap: Tap, input: RangeInput, filter: MessageFilter | null): Promise<Range> {
  const extent = await logs.extent(tap);
  if (!extent) throw new Failure('NOT_FOUND', 'The tap was deleted just now, with its messages.', { field: 'tap' });
  const given = (field: keyof RangeInput): Position | null => {
    const cursor = input[field];
    return typeof cursor === 'string' ? positionOf(tap, extent, cursor, field) : null;
  };
  const [from, through] = [given('from'), given('through') ?? extent.head];
  if (from && given('after')) throw invalid('from', 'cannot go with `after`');
  const after = from
    ? { sequence: Math.max(0, from.sequence - 1), messages: Math.max(0, from.messages - 1) }
    : (given('after') ?? (through.sequence > extent.trimmed.sequence ? extent.trimmed : { sequence: 0, messages: 0 }));
  if (after.sequence > through.sequence) throw invalid('through', 'lies before the start of the range');
  const isInside = through.sequence < extent.head.sequence;
  const before = isInside ? encodeCursor(tap, { ...through, sequence: through.sequence + 1 }) : null;
  return { tap, after, through, before, filter };
}

export async function* pagesOf(logs: Logs, { tap, after, through, before, filter }: Range): AsyncGenerator<LogPage> {
  const isWithin = ({ position }: { position: Position }): boolean => position.sequence <= through.sequence;
  for (let position = after; position.sequence < through.sequence; ) {
    const page = await logs.stretch(tap, encodeCursor(tap, position), before, filter);
    yield { ...page, messages: page.messages.filter(isWithin), gaps: page.gaps.filter(isWithin) };
    if (!page.hasNextPage) return;
    position = page.end;
  }
}
