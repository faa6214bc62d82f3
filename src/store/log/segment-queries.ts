import { and, asc, between, desc, eq, getTableColumns, gt, lt, lte, type SQL, type SQLWrapper, sql } from 'drizzle-orm';
import type { Database } from '../engines/engine.ts';
import { prepared } from '../engines/prepared.ts';
import { segments } from '../tables.ts';
import type { Content, Span } from './segment.ts';

/** The entries of a log that follow `after`, up to `through`, and the end from which they are read. */
export interface Range {
  log: number;
  after: number;
  through: number;
  isBackward?: boolean;
}

/** The most that one statement looks at. */
export const MAX_SEGMENTS = 1000;

const { log: _, idKeys: __, envelopes, bodies, ...span } = getTableColumns(segments);
export const SPAN = span;
export const WITH_CONTENT = { ...span, envelopes, bodies };

export type Value = number | SQLWrapper;

/** The first sequence number of the segment that has this one, or else of the last before it; 0 if there is none. */
export function startOf(log: Value, sequence: Value): SQL {
  return sql`coalesce((select near.first_sequence from tapline.segments near
    where near.log = ${log} and near.first_sequence <= ${sequence} order by 1 desc limit 1), 0)`;
}

export function overlaps({ log, after, through }: Range): SQL {
  const { firstSequence: first, lastSequence: last } = segments;
  return and(eq(segments.log, log), between(first, startOf(log, after + 1), through), gt(last, after)) as SQL;
}

export const inOrder = ({ isBackward }: Range): SQL => (isBackward ? desc : asc)(segments.firstSequence);

/** The range's segments that meet the condition, in the order of reading, up to the one that reaches a limit. */
export function readSegments(
  db: Database,
  range: Range,
  limits: { rows: number; bytes: number },
  condition?: SQL,
): Promise<(Span & Content)[]> {
  const earlier = sql<number>`sum(${segments.size}) over (order by ${inOrder(range)}) - ${segments.size}`.as('earlier');
  const counted = db
    .select({ ...WITH_CONTENT, earlier })
    .from(segments)
    .where(and(overlaps(range), condition))
    .orderBy(inOrder(range))
    .limit(limits.rows)
    .as('counted');
  return db.select().from(counted).where(lt(counted.earlier, limits.bytes)).orderBy(counted.earlier);
}

/** Finds the segment that has an entry; none once that is deleted. */
function finderOf<Row extends Span>(columns: typeof SPAN) {
  const query = prepared((db) =>
    db
      .select(columns)
      .from(segments)
      .where(and(eq(segments.log, sql.placeholder('log')), lte(segments.firstSequence, sql.placeholder('sequence'))))
      .orderBy(desc(segments.firstSequence))
      .limit(1),
  );
  return async (db: Database, log: number, sequence: number): Promise<Row | undefined> => {
    const [row] = await query(db).execute({ log, sequence });
    return row && row.lastSequence >= sequence ? (row as Row) : undefined;
  };
}

export const spanAt = finderOf<Span>(SPAN);
export const segmentAt = finderOf<Span & Content>(WITH_CONTENT);
