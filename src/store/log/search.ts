import { and, asc, desc, eq, getTableColumns, gt, inArray, lte, not, type SQL, sql } from 'drizzle-orm';
import type { MessageFilter } from '../../message/filter/filter.ts';
import type { LogEntry, Position } from '../../model/log.ts';
import type { Database } from '../engines/engine.ts';
import { entries } from '../tables.ts';
import { decodeEntry, keysOf } from './entry-codec.ts';
import type { LogState, PageLimits } from './reader.ts';
import { ENTRY_BYTES, IdIndex } from './search-ids.ts';
import { prefilterOf } from './search-prefilter.ts';

/** The entries of a log that follow `after`, up to `through`, and the end from which they are read. */
export interface Range {
  log: number;
  after: number;
  through: number;
  isBackward: boolean;
}

/** How a range's messages are found: by looking at each, from the index of ids, or not at all. */
export type Method = 'SCAN' | 'INDEX' | 'SKIP';

/** An entry without its content. */
export interface Mark {
  position: Position;
  isGap: boolean;
  capturedAt: Date;
  /** The running total. */
  bytes: number;
}

export interface Candidates {
  /** In the order of reading. */
  found: { entry: LogEntry; bytes: number }[];
  /** A limit was reached, so the range is read only up to the last of them. */
  isPartial: boolean;
}

/** No statement looks at more than this, so that none holds up capture. */
const WINDOW: PageLimits = { entries: 5000, bytes: 8 * 1024 * 1024 };

function hasKey(filter: MessageFilter): SQL {
  const { messageKey, correlationKey } = keysOf(filter);
  if (messageKey !== null) return eq(entries.messageKey, messageKey);
  return correlationKey === null ? sql`false` : eq(entries.correlationKey, correlationKey);
}

/** The statements behind history. Each is short, whatever the size of the log. */
export class LogSearch {
  readonly ids: IdIndex;
  readonly #db: Database;

  constructor(db: Database) {
    this.ids = new IdIndex(db);
    this.#db = db;
  }

  /** The place just before the first kept entry that was captured at or after the time; the head if there is none. */
  async positionAt(state: LogState, time: Date): Promise<Position> {
    let found = state.trimmed;
    for (let low = found.sequence, high = state.head.sequence; low < high; ) {
      const sequence = Math.ceil((low + high) / 2);
      const [mark] = await this.marks(state.key, [sequence]);
      if (mark && mark.capturedAt >= time) {
        high = sequence - 1;
      } else {
        low = sequence;
        // An entry that retention has deleted meanwhile leaves the answer earlier, where reading gives a gap.
        found = mark?.position ?? found;
      }
    }
    return found;
  }

  /** Undefined for an entry that has been deleted. */
  async marks(log: number, sequences: number[]): Promise<(Mark | undefined)[]> {
    const { sequence, messages, isGap, capturedAt, bytes } = entries;
    const rows = await this.#db
      .select({ position: { sequence, messages }, isGap, capturedAt, bytes })
      .from(entries)
      .where(and(eq(entries.log, log), inArray(sequence, sequences)));
    return sequences.map((wanted) => rows.find(({ position }) => position.sequence === wanted));
  }

  /** The first part of a range that one statement may scan. */
  async window(range: Range): Promise<Range> {
    const { log, after, through, isBackward } = range;
    for (let length = Math.min(through - after, WINDOW.entries); ; ) {
      const part = isBackward ? { ...range, after: through - length } : { ...range, through: after + length };
      const [first, last] = await this.marks(log, [part.after + 1, part.through]);
      const bytes = first && last ? last.bytes - first.bytes : 0;
      if (bytes <= WINDOW.bytes) return part;
      length = Math.max(1, Math.floor(length * Math.min(0.75, WINDOW.bytes / bytes)));
    }
  }

  /** Every gap of the range, and the messages that may match. */
  async candidates(range: Range, method: Method, filter: MessageFilter, limits: PageLimits): Promise<Candidates> {
    const inLog = eq(entries.log, range.log);
    const inRange = and(inLog, gt(entries.sequence, range.after), lte(entries.sequence, range.through));
    const order = (range.isBackward ? desc : asc)(entries.sequence);
    const pick = (condition: SQL | undefined): SQL =>
      sql`(select ${entries.sequence} from ${entries} where ${and(inRange, condition)} order by ${order} limit ${limits.entries})`;
    const picks = [pick(sql`${entries.isGap}`)];
    if (method === 'SCAN') picks.push(pick(and(not(entries.isGap), prefilterOf(filter))));
    if (method === 'INDEX') picks.push(pick(hasKey(filter)));
    const bytesBefore = sql`sum(${ENTRY_BYTES}) over (order by ${order}) - ${ENTRY_BYTES}`;
    const sized = this.#db
      .select({ ...getTableColumns(entries), bytesBefore: bytesBefore.as('bytes_before') })
      .from(entries)
      .where(and(inLog, sql`${entries.sequence} = any(array(${sql.join(picks, sql` union all `)}))`))
      .orderBy(order)
      .limit(limits.entries)
      .as('sized');
    const rows = await this.#db
      .select()
      .from(sized)
      .where(sql`${sized.bytesBefore} < ${limits.bytes}`)
      .orderBy((range.isBackward ? desc : asc)(sized.sequence));
    const found = rows.map((row) => ({ entry: decodeEntry(row), bytes: row.envelope.length + row.body.length }));
    const bytes = found.reduce((sum, each) => sum + each.bytes, 0);
    return { found, isPartial: found.length === limits.entries || bytes >= limits.bytes };
  }

  async countGaps({ key, trimmed }: LogState): Promise<number> {
    const isKept = and(eq(entries.log, key), gt(entries.sequence, trimmed.sequence));
    return this.#db.$count(entries, and(isKept, sql`${entries.isGap}`));
  }
}
