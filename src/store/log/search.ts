import { and, type SQL, sql } from 'drizzle-orm';
import type { MessageFilter } from '../../message/filter/filter.ts';
import type { Position } from '../../model/log.ts';
import type { TapSpec } from '../../model/tap.ts';
import type { Database } from '../engines/engine.ts';
import { segments } from '../tables.ts';
import { SEGMENTS_FOUND, segmentsWith } from './id-index.ts';
import type { LogState } from './reader.ts';
import { prefilterOf } from './search-prefilter.ts';
import { previewOf } from './search-preview.ts';
import {
  type Content,
  contentInBackground,
  contentOf,
  entriesOf,
  idKey,
  positionIn,
  type RawEntry,
  type Span,
  totalSize,
} from './segment.ts';
import {
  inOrder,
  MAX_SEGMENTS,
  overlaps,
  type Range,
  readSegments,
  segmentAt,
  spanAt,
  startOf,
} from './segment-queries.ts';

/** How a range's messages are found: by looking at each, from an index, or not at all. */
export type Method = 'SCAN' | 'INDEX' | 'SKIP';

/** An entry without its content. */
export interface Mark {
  position: Position;
  isGap: boolean;
}

export interface Step extends Range {
  /** The sequence numbers of the only messages that may match, from a view's index. */
  only?: number[];
}

export interface Candidates {
  /** Segment by segment, in the order of reading. */
  found: AsyncGenerator<{ entries: RawEntry[]; preview: ReturnType<typeof previewOf> }, void>;
  /** The last entry that was looked at, unless that is known to be the range's last. */
  stop: Mark | undefined;
}

/** No statement reads much more than this, so that none holds up capture. */
const STEP_BYTES = 4 * 1024 * 1024;

const markIn = (span: Span, sequence: number): Mark => ({ position: positionIn(span, sequence), isGap: span.isGap });

function segmentsFor(range: Step, { messageId, correlationId = '' }: MessageFilter): SQL {
  if (range.only)
    return sql`select ${startOf(range.log, sql`place`)} from unnest(${`{${range.only}}`}::text::bigint[]) place`;
  const key = messageId === undefined ? idKey('correlationId', correlationId) : idKey('messageId', messageId);
  return segmentsWith(`{${key}}`, range);
}

function conditionOf(range: Step, method: Method, filter: MessageFilter): SQL | undefined {
  if (method === 'SCAN') return undefined;
  const isGap = sql`${segments.isGap}`;
  if (method === 'SKIP') return isGap;
  return sql`${segments.firstSequence} = any(array(
    (select first_sequence from ${segments} where ${and(overlaps(range), isGap)} order by ${inOrder(range)} limit ${SEGMENTS_FOUND})
    union all ${segmentsFor(range, filter)}))`;
}

/** The statements behind history. Each is short, whatever the size of the log. */
export class LogSearch {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** The place just before the first kept entry that was captured at or after the time; the head if there is none. */
  async positionAt({ key: log, trimmed, head }: LogState, time: Date): Promise<Position> {
    let found = trimmed;
    for (let low = found.sequence, high = head.sequence; low < high; ) {
      const middle = Math.ceil((low + high) / 2);
      const span = await spanAt(this.#db, log, middle);
      if (!span) {
        // An entry that retention has deleted meanwhile leaves the answer earlier, where reading gives a gap.
        low = middle;
      } else if (span.firstAt >= time) {
        high = span.firstSequence - 1;
      } else if (span.lastAt < time) {
        low = Math.min(span.lastSequence, high);
        found = positionIn(span, low);
      } else {
        const segment = await segmentAt(this.#db, log, middle);
        const last = segment && entriesOf(segment).findLast((entry) => entry.time < time.getTime());
        return last && last.sequence > low ? positionIn(segment, Math.min(last.sequence, high)) : found;
      }
    }
    return found;
  }

  /** Undefined for an entry that has been deleted. */
  async mark(log: number, sequence: number): Promise<Mark | undefined> {
    const span = await spanAt(this.#db, log, sequence);
    return span && markIn(span, sequence);
  }

  /** Of the first part of the range, every gap and the messages that may match. */
  async candidates(range: Step, method: Method, filter: MessageFilter, spec: TapSpec): Promise<Candidates> {
    const { after, through, isBackward, only } = range;
    const limits = { rows: method === 'INDEX' ? SEGMENTS_FOUND : MAX_SEGMENTS, bytes: STEP_BYTES };
    const rows = await readSegments(this.#db, range, limits, conditionOf(range, method, filter));
    const prefilter = prefilterOf(filter, spec);
    const contents = rows.map((row) => (rows.length > 1 ? contentInBackground(row) : Promise.resolve(contentOf(row))));
    // The search may stop before it gets to some.
    void Promise.allSettled(contents);
    async function* found(): Candidates['found'] {
      for (const [index, segment] of rows.entries()) {
        const content = (await contents[index]) as Content;
        const mayMatch = segment.isGap ? () => true : prefilter(content);
        if (!mayMatch) continue;
        const entries = entriesOf(segment, content).filter(
          (entry) =>
            entry.sequence > after &&
            entry.sequence <= through &&
            mayMatch(entry) &&
            (!only || entry.isGap || only.includes(entry.sequence)),
        );
        const preview = filter.where && !segment.isGap ? previewOf(segment, content) : null;
        yield { entries: isBackward ? entries.reverse() : entries, preview };
      }
    }
    const last = rows.at(-1);
    const isCut = rows.length === limits.rows || totalSize(rows) >= STEP_BYTES;
    if (!last || !(isCut || method === 'SCAN')) return { found: found(), stop: undefined };
    const sequence = isBackward ? Math.max(last.firstSequence, after + 1) : Math.min(last.lastSequence, through);
    return { found: found(), stop: markIn(last, sequence) };
  }
}
